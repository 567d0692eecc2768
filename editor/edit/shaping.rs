//! The handles at work on a collider: they change its offset, rotation and size, and leave the entity where it is.

use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{Collider, Shape, Transform, world_transform};

use super::gizmo::Delta;
use super::session::Session;

/// A collider as it was when a drag began.
pub(super) struct HeldCollider {
    entity: Entity,
    collider: Collider,
    pose: Transform,
}

fn round(value: f32) -> f32 {
    if value.abs() < 100.0 { (value * 1e5).round() / 1e5 } else { value }
}

/// `None` for a shape that takes its size from a mesh.
fn resized(shape: &Shape, by: Vec3) -> Option<Shape> {
    // A round shape follows whichever handle is being dragged.
    let most = |a: f32, b: f32| if (a - 1.0).abs() > (b - 1.0).abs() { a } else { b };
    let across = most(by.x, by.z);
    Some(match *shape {
        Shape::Cuboid { size } => Shape::Cuboid { size: (size * by).map(round) },
        Shape::Sphere { radius } => Shape::Sphere { radius: round(radius * most(across, by.y)) },
        Shape::Cylinder { radius, height } => {
            Shape::Cylinder { radius: round(radius * across), height: round(height * by.y) }
        }
        Shape::Cone { radius, height } => Shape::Cone { radius: round(radius * across), height: round(height * by.y) },
        Shape::Capsule { radius, height } => {
            let radius = round(radius * across);
            Shape::Capsule { radius, height: round(height * by.y).max(2.0 * radius) }
        }
        _ => return None,
    })
}

impl HeldCollider {
    pub fn pivot(&self) -> (Vec3, Quat) {
        let frame = self.collider.shape_transform(&self.pose);
        (frame.position, frame.rotation.normalize())
    }

    fn after(&self, delta: Delta) -> Result<Collider, String> {
        let (mut collider, inverse) = (self.collider.clone(), self.pose.rotation.normalize().inverse());
        match delta {
            Delta::Move(Vec3::ZERO) | Delta::Turn(_, 0.0) | Delta::Scale(Vec3::ONE) => {}
            Delta::Move(by) => collider.offset = (collider.offset + inverse * by / self.pose.scale).map(round),
            Delta::Turn(axis, angle) => {
                // A mirror turns an axis of rotation the other way from a direction.
                let signs = self.pose.scale.signum();
                let axis = inverse * axis * signs * signs.element_product();
                collider.rotation = (Quat::from_axis_angle(axis, angle) * collider.rotation).normalize();
            }
            Delta::Scale(by) => {
                collider.shape = resized(&collider.shape, by).ok_or(
                    "This collider has its mesh's size. Choose a box, sphere, capsule, cylinder or cone to resize",
                )?
            }
        }
        collider.validate().map_err(|error| error.to_string())?;
        Ok(collider)
    }
}

impl Session {
    /// The collider that the handles work on, if they are set to.
    pub(super) fn held_collider(&self) -> Option<HeldCollider> {
        let entity = *self.unlocked_selection().last().filter(|_| self.shapes_collider)?;
        let collider = Collider::clone(&*self.world.get::<&Collider>(entity).ok()?);
        Some(HeldCollider { entity, collider, pose: world_transform(&self.world, entity)? })
    }

    pub(super) fn reshape(&mut self, held: &HeldCollider, delta: Delta) {
        let Some(collider) = self.report(held.after(delta)) else { return };
        self.edit("Shape the collider", |edit| {
            edit.change(held.entity, |record| record.collider = Some(collider));
            None
        });
    }
}
