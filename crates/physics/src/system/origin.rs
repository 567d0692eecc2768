//! Shifts the origin of the world.

use glam::{DVec3, Vec3};
use hecs::{Entity, World};

use super::PhysicsSystem;
use crate::bodies::origin;
use crate::rules::{Faults, POSITION};
use crate::simulation::Change;
use crate::{Error, Invalid, Joint, Parent, TransformComponent};

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Makes the point `to` the origin, so that everything near it has small, and therefore precise, coordinates.
    ///
    /// It applies gameplay's changes, and then subtracts `to` from the position of each entity that has a transform and
    /// no parent, with physics or without. Nothing wakes, and contacts, joints, interpolation and the history are kept.
    /// A rewind to before the shift undoes it: see [`origin`](Self::origin). The cost is linear in the entities.
    ///
    /// It is an error, and shifts nothing, if anything would end up out of range.
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::default())?, World::new());
    /// let ship = world.spawn((Transform::from_xyz(5001.0, 0.0, 0.0), RigidBody::dynamic(), Collider::sphere(1.0)));
    /// physics.shift_origin(&mut world, Vec3::X * 5000.0)?;
    /// assert_eq!((world.get::<&Transform>(ship)?.position.x, physics.origin().x), (1.0, 5000.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "floating_origin", alias = "rebase", alias = "shiftOrigin")]
    pub fn shift_origin(&mut self, world: &mut World, to: Vec3) -> Result<(), Error> {
        Faults::first(|faults| faults.test("origin", &to, &POSITION))?;
        self.apply_edits(world)?;
        self.publish(world);
        self.record_synced_poses();
        if !origin::can_shift(self.bodies(), to) {
            return Err(Invalid::new("origin", format!("of {to} would leave an entity more than 1e7 m away")).into());
        }
        let old_origin = self.origin();
        self.changes.extend([Change::Origin(to), Change::Flush]);
        self.simulation.apply(&self.changes, |_, entity| entity);
        self.history.record_batch(&self.simulation, &mut self.changes);
        self.publish(world);
        for joint in world.query_mut::<&mut Joint>() {
            joint.shift_origin(to);
        }
        self.shift_untracked(world, old_origin);
        if let Some(poses) = &mut *self.poses {
            poses.set_origin(self.simulation.origin());
        }
        Ok(())
    }

    /// Converts the positions of untracked root entities from `old_origin` to the present origin.
    pub(super) fn shift_untracked(&self, world: &mut World, old_origin: DVec3) {
        let shift = (self.origin() - old_origin).as_vec3();
        if shift == Vec3::ZERO {
            return;
        }
        for (entity, component) in world.query_mut::<(Entity, &mut T)>().without::<&Parent>() {
            if self.bodies().find(entity).is_none() {
                let mut transform = component.to_transform();
                transform.position -= shift;
                component.set_transform(transform);
            }
        }
    }
}

impl<T> PhysicsSystem<T> {
    /// The position of the present origin in the initial coordinates: the sum of all [shifts](Self::shift_origin).
    /// Saves, recordings and the history hold it.
    pub fn origin(&self) -> DVec3 {
        self.simulation.origin()
    }
}
