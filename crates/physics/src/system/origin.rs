//! Moves the origin.

use glam::{DVec3, Vec3};
use hecs::{Entity, World};

use super::PhysicsSystem;
use crate::rules::{Faults, PLACE};
use crate::simulation::Change;
use crate::{Error, Invalid, Joint, Parent, TransformComponent};

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Makes the point `to` the origin, so that all which is near it has small coordinates, and so precise ones.
    ///
    /// It takes in what gameplay changed, and then takes `to` off the position of each entity that has a transform and
    /// no parent, with physics or without. Nothing wakes, and contacts, joints, interpolation and the history are kept.
    /// A rewind to before the shift takes it back: see [`origin`](Self::origin). The cost is linear in the entities.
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
        Faults::first(|faults| faults.test("origin", &to, &PLACE))?;
        self.take_in(world)?;
        self.publish(world);
        self.record_synced_poses();
        if !self.bodies().can_shift_origin(to) {
            return Err(Invalid::new("origin", format!("of {to} would leave an entity more than 1e7 m away")).into());
        }
        let before = self.origin();
        self.changes.extend([Change::Origin(to), Change::Settle]);
        self.simulation.apply(&self.changes, |_, entity| entity);
        self.history.note(&self.simulation, &mut self.changes);
        self.publish(world);
        world.query_mut::<&mut Joint>().into_iter().for_each(|joint| joint.shift_origin(to));
        self.shift_untracked(world, before);
        self.poses.iter_mut().for_each(|poses| poses.shift_to(self.simulation.origin()));
        Ok(())
    }

    /// Brings the entities that physics does not track from the origin `before` to the present one.
    pub(super) fn shift_untracked(&self, world: &mut World, before: DVec3) {
        let shift = (self.origin() - before).as_vec3();
        if shift == Vec3::ZERO {
            return;
        }
        for (entity, held) in world.query_mut::<(Entity, &mut T)>().without::<&Parent>() {
            if self.bodies().find(entity).is_none() {
                let mut transform = held.to_transform();
                transform.position -= shift;
                held.set_transform(transform);
            }
        }
    }
}

impl<T> PhysicsSystem<T> {
    /// Where the origin is, as seen from the first one: the sum of all [shifts](Self::shift_origin). Saves, recordings
    /// and the history hold it.
    pub fn origin(&self) -> DVec3 {
        self.simulation.origin()
    }
}
