//! Editing a collider's offset, rotation and size with the gizmo. The entity's transform does not change.

use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{Collider, Shape, Transform, world_transform};

use super::gizmo::Delta;
use super::session::Session;

/// A collider as it was when a drag began.
pub(super) struct ColliderDrag {
    entity: Entity,
    collider: Collider,
    pose: Transform,
}

/// Rounds to five decimals, to keep the file's numbers short.
fn round(value: f32) -> f32 {
    if value.abs() < 100.0 { (value * 1e5).round() / 1e5 } else { value }
}

/// Scales a primitive shape. Returns `None` for a shape that takes its size from a mesh.
fn resized(shape: &Shape, amount: Vec3) -> Option<Shape> {
    // A radius follows whichever axis is being dragged.
    let most_changed = |a: f32, b: f32| if (a - 1.0).abs() > (b - 1.0).abs() { a } else { b };
    let radial = most_changed(amount.x, amount.z);
    Some(match *shape {
        Shape::Cuboid { size } => Shape::Cuboid { size: (size * amount).map(round) },
        Shape::Sphere { radius } => Shape::Sphere { radius: round(radius * most_changed(radial, amount.y)) },
        Shape::Cylinder { radius, height } => {
            Shape::Cylinder { radius: round(radius * radial), height: round(height * amount.y) }
        }
        Shape::Cone { radius, height } => {
            Shape::Cone { radius: round(radius * radial), height: round(height * amount.y) }
        }
        Shape::Capsule { radius, height } => {
            let radius = round(radius * radial);
            Shape::Capsule { radius, height: round(height * amount.y).max(2.0 * radius) }
        }
        _ => return None,
    })
}

impl ColliderDrag {
    /// Captures the collider that the gizmo edits. `None` unless the gizmo is in collider mode.
    pub fn begin(session: &Session) -> Option<Self> {
        if !session.edits_collider {
            return None;
        }
        let entity = *session.marks.unlocked(&session.world, &session.selection).last()?;
        let collider = Collider::clone(&*session.world.get::<&Collider>(entity).ok()?);
        Some(Self { entity, collider, pose: world_transform(&session.world, entity)? })
    }

    /// Applies `delta`, the whole drag so far, to the collider as it was when the drag began.
    pub fn apply(&self, session: &mut Session, delta: Delta) {
        let Some(collider) = session.status.report(self.dragged_collider(delta)) else { return };
        session.edit("Edit the collider", |edit| {
            edit.change(self.entity, |record| record.collider = Some(collider));
            None
        });
    }

    pub fn pivot(&self) -> (Vec3, Quat) {
        let frame = self.collider.shape_transform(&self.pose);
        (frame.position, frame.rotation.normalize())
    }

    /// The collider after the whole drag `delta`, or the reason why that is invalid.
    fn dragged_collider(&self, delta: Delta) -> Result<Collider, String> {
        let mut collider = self.collider.clone();
        let inverse = self.pose.rotation.normalize().inverse();
        match delta {
            Delta::Move(Vec3::ZERO) | Delta::Rotate(_, 0.0) | Delta::Scale(Vec3::ONE) => {}
            Delta::Move(amount) => collider.offset = (collider.offset + inverse * amount / self.pose.scale).map(round),
            Delta::Rotate(axis, angle) => {
                // A rotation axis is a pseudovector: a mirroring scale flips it once more than it flips a direction.
                let signs = self.pose.scale.signum();
                let axis = inverse * axis * signs * signs.element_product();
                collider.rotation = (Quat::from_axis_angle(axis, angle) * collider.rotation).normalize();
            }
            Delta::Scale(amount) => collider.shape = resized(&collider.shape, amount).ok_or(
                "This collider takes its size from the mesh. Choose a box, sphere, capsule, cylinder or cone to resize",
            )?,
        }
        collider.validate().map_err(|error| error.to_string())?;
        Ok(collider)
    }
}
