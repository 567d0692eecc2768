//! Kinematic, driven and limp.

use glam::Vec3;
use hecs::World;

use super::handle::Ragdoll;
use super::joints::Socket;
use super::pose::RagdollPose;
use crate::rules::{Faults, Rule};
use crate::{BodyKind, Error, Joint, PhysicsSystem, RigidBody, Transform, TransformComponent};

/// What moves one part of a [`Ragdoll`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "active ragdoll", alias = "PhysicalAnimation")]
pub enum Control {
    /// It is where the pose says, as a hit box. It pushes things, and nothing pushes it.
    Kinematic,
    /// Its joint pulls it towards the pose, with a strength from 0 to 10. At 1 it follows a brisk animation, at 0.1 it
    /// sags, and at 0 it is limp. The root has no joint, so it falls.
    Driven(f32),
    /// Only its limits and its friction hold it.
    Limp,
}

const STRENGTH: Rule<f32> = Rule::new(|v| (0.0..=10.0).contains(v), "from 0 to 10");
/// A lesser strength would hold nothing.
const FEEBLE: f32 = 1e-3;

impl<T: TransformComponent> Ragdoll<T> {
    /// Has every part follow a pose exactly in the next step. Call it in each tick.
    pub fn follow(&self, world: &World, physics: &PhysicsSystem<T>, pose: &RagdollPose) -> Result<(), Error> {
        self.control(world, physics, pose, |_| Control::Kinematic)
    }

    /// Holds the root to a pose, and drives each other part towards it with the strength for its index. Call it in each
    /// tick, with a pose that knows its [motion](RagdollPose::after), or it will lag.
    pub fn drive(
        &self,
        world: &World,
        physics: &PhysicsSystem<T>,
        pose: &RagdollPose,
        strength: impl Fn(usize) -> f32,
    ) -> Result<(), Error> {
        self.control(
            world,
            physics,
            pose,
            |part| if part == 0 { Control::Kinematic } else { Control::Driven(strength(part)) },
        )
    }

    /// Lets it fall, with the motion that it had in the last step.
    pub fn go_limp(&self, world: &World, physics: &PhysicsSystem<T>) {
        self.apply(world, physics, &self.desc().pose(&[]), &vec![Control::Limp; self.parts().len()]);
    }

    /// Says what moves each part, by its index, until the next call. One that stops being kinematic keeps the motion
    /// that it had in the last step, and one that starts to be jumps to the pose.
    ///
    /// It is an error, and nothing changes, if a strength is out of range or the pose is not one for this ragdoll.
    pub fn control(
        &self,
        world: &World,
        physics: &PhysicsSystem<T>,
        pose: &RagdollPose,
        control: impl Fn(usize) -> Control,
    ) -> Result<(), Error> {
        self.check(pose)?;
        let controls: Vec<Control> = (0..self.parts().len()).map(control).collect();
        for control in &controls {
            if let Control::Driven(strength) = control {
                Faults::first(|faults| faults.test("strength", strength, &STRENGTH))?;
            }
        }
        self.apply(world, physics, pose, &controls);
        Ok(())
    }

    fn apply(&self, world: &World, physics: &PhysicsSystem<T>, pose: &RagdollPose, controls: &[Control]) {
        let is_held = |&entity| world.get::<&RigidBody>(entity).is_ok_and(|body| body.kind != BodyKind::Dynamic);
        let held: Vec<bool> = self.parts().iter().map(is_held).collect();
        let root = self.place(world);
        let scale = root.scale;
        // The joints first, while the parts are still where the last step left them.
        for (index, part) in self.desc().parts.iter().enumerate() {
            let joint = self.joint(index).and_then(|entity| Some(*world.get::<&Joint>(entity).ok()?));
            let (Some(parent), Some(joint)) = (part.joint.map(|joint| joint.parent), joint) else { continue };
            if [index, parent].iter().all(|&end| controls[end] == Control::Kinematic) {
                continue;
            }
            let anchor = joint.frame_b.map(|frame| frame.position).filter(|_| !(held[index] && held[parent]));
            match controls[index] {
                Control::Driven(strength) if strength > FEEBLE => {
                    let Some(anchor) = anchor.or_else(|| Some(self.within_parent(world, index)?.position)) else {
                        continue;
                    };
                    let turn = |parts: &[Transform]| parts[parent].rotation.inverse() * parts[index].rotation;
                    let earlier = pose.earlier.as_ref().map(|(parts, seconds)| (turn(parts), *seconds));
                    let driven = |socket: Socket| socket.driven(turn(&pose.parts), earlier, strength);
                    self.set_joint(world, index, scale, anchor, driven);
                }
                _ if anchor.is_none() || joint.motor_rotation.is_some() => self.slacken(world, index, scale, anchor),
                _ => {}
            }
        }
        for (index, &entity) in self.parts().iter().enumerate() {
            let Ok(mut body) = world.get::<&mut RigidBody>(entity) else { continue };
            if controls[index] == Control::Kinematic {
                self.put(world, index, pose.parts[index]);
                if !held[index] {
                    (body.kind, body.velocity, body.angular_velocity) = (BodyKind::Kinematic, Vec3::ZERO, Vec3::ZERO);
                    body.teleport();
                }
            } else if held[index] {
                let motion = physics.velocity(entity).unwrap_or_default();
                // That is of its origin, and a dynamic body's is of its centre of mass.
                let place = root * self.local(world, index).unwrap_or_default();
                let linear = motion.linear + motion.angular.cross(place.rotation * (place.scale * self.centre(index)));
                (body.kind, body.velocity, body.angular_velocity) = (BodyKind::Dynamic, linear, motion.angular);
            }
        }
    }
}
