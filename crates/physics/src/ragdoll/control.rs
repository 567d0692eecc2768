//! Makes each part of a ragdoll kinematic, driven or limp.

use glam::Vec3;
use hecs::World;

use super::handle::Ragdoll;
use super::joints::JointBuilder;
use super::pose::RagdollPose;
use crate::rules::{Faults, Rule};
use crate::{BodyKind, Breakable, Error, Joint, PhysicsSystem, RigidBody, Transform, TransformComponent};

/// What moves one part of a [`Ragdoll`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "active ragdoll", alias = "PhysicalAnimation")]
pub enum Control {
    /// The part follows the pose exactly, as a hit box does. It pushes other bodies, and nothing pushes it.
    Kinematic,
    /// The part's joint pulls it towards the pose, with a strength from 0 to 10. At 1 the part follows a brisk
    /// animation, at 0.1 it sags, and at 0 it is limp. The root part has no joint, so a driven root falls.
    Driven(f32),
    /// Only the limits and the friction of its joint hold the part.
    Limp,
}

const STRENGTH: Rule<f32> = Rule::new(|v| (0.0..=10.0).contains(v), "from 0 to 10");
/// A part that is driven with this strength or less is made limp, since so weak a motor would hold nothing.
const MIN_STRENGTH: f32 = 1e-3;

impl<T: TransformComponent> Ragdoll<T> {
    /// Makes every part kinematic, so that it follows `pose` exactly in the next step. Call this in each tick.
    pub fn follow(&self, world: &World, physics: &PhysicsSystem<T>, pose: &RagdollPose) -> Result<(), Error> {
        self.control(world, physics, pose, |_| Control::Kinematic)
    }

    /// Makes the root part follow `pose` exactly, and drives the other parts towards `pose`.
    ///
    /// `strength` gives each part's strength by its index. Call this in each tick. Give the pose its velocities with
    /// [`RagdollPose::after`], or the parts will lag behind it.
    pub fn drive(
        &self,
        world: &World,
        physics: &PhysicsSystem<T>,
        pose: &RagdollPose,
        strength: impl Fn(usize) -> f32,
    ) -> Result<(), Error> {
        let control = |part| if part == 0 { Control::Kinematic } else { Control::Driven(strength(part)) };
        self.control(world, physics, pose, control)
    }

    /// Makes every part limp. Each keeps the velocity that it had in the last step.
    pub fn go_limp(&self, world: &World, physics: &PhysicsSystem<T>) {
        self.apply(world, physics, &self.desc().pose(&[]), &vec![Control::Limp; self.parts().len()]);
    }

    /// Sets what moves each part, by its index, until the next call.
    ///
    /// A part that stops being kinematic keeps the velocity that it had in the last step. A part that becomes kinematic
    /// jumps to the pose.
    ///
    /// It is an error, and nothing changes, if a strength is out of range or the pose is for another ragdoll.
    pub fn control(
        &self,
        world: &World,
        physics: &PhysicsSystem<T>,
        pose: &RagdollPose,
        control: impl Fn(usize) -> Control,
    ) -> Result<(), Error> {
        self.validate_pose(pose)?;
        let controls: Vec<Control> = (0..self.parts().len()).map(control).collect();
        for control in &controls {
            if let Control::Driven(strength) = control {
                Faults::first(|faults| faults.test("strength", strength, &STRENGTH))?;
            }
        }
        if self.is_knocked_down(world, physics) {
            self.go_limp(world, physics);
        } else {
            self.apply(world, physics, pose, &controls);
        }
        Ok(())
    }

    /// Sets the most impulse that a part takes from one contact in one step, in N·s. `None` takes any.
    ///
    /// A harder hit makes the whole ragdoll limp, so that it does not stop a car. It then stays limp, whatever
    /// [`follow`](Self::follow) or [`control`](Self::control) ask, until this is called again.
    pub fn set_strength(&self, world: &mut World, strength: Option<f32>) -> Result<(), Error> {
        let breakable = strength.map(|strength| Breakable::new(strength).with_whole(true));
        breakable.as_ref().map(Breakable::validate).transpose()?;
        for &part in self.parts() {
            match breakable {
                Some(breakable) => _ = world.insert_one(part, breakable),
                None => _ = world.remove_one::<Breakable>(part),
            }
        }
        Ok(())
    }

    /// Whether a hit has been above the [strength](Self::set_strength).
    pub fn is_knocked_down(&self, world: &World, physics: &PhysicsSystem<T>) -> bool {
        self.parts().iter().any(|&part| {
            world.get::<&Breakable>(part).is_ok_and(|breakable| breakable.gave_way || physics.is_giving_way(part))
        })
    }

    fn apply(&self, world: &World, physics: &PhysicsSystem<T>, pose: &RagdollPose, controls: &[Control]) {
        let is_kinematic = |&entity| world.get::<&RigidBody>(entity).is_ok_and(|body| body.kind != BodyKind::Dynamic);
        let was_kinematic: Vec<bool> = self.parts().iter().map(is_kinematic).collect();
        let root = self.root_transform(world);
        // The joints are updated first, while the parts are still where the last step left them.
        self.update_joints(world, pose, controls, &was_kinematic, root.scale);
        for (index, &entity) in self.parts().iter().enumerate() {
            let Ok(mut body) = world.get::<&mut RigidBody>(entity) else { continue };
            if controls[index] == Control::Kinematic {
                self.set_part_transform(world, index, pose.parts[index]);
                if !was_kinematic[index] {
                    body.kind = BodyKind::Kinematic;
                    body.velocity = Vec3::ZERO;
                    body.angular_velocity = Vec3::ZERO;
                    body.teleport();
                }
            } else if was_kinematic[index] {
                // A kinematic body's velocity is that of its origin, and a dynamic body's that of its centre of mass.
                let velocity = physics.velocity(entity).unwrap_or_default();
                let transform = root * self.part_transform(world, index).unwrap_or_default();
                let to_centre = transform.rotation * (transform.scale * self.centre_of_mass(index));
                body.kind = BodyKind::Dynamic;
                body.velocity = velocity.linear + velocity.angular.cross(to_centre);
                body.angular_velocity = velocity.angular;
            }
        }
    }

    /// Gives each driven part's joint its motor, and makes the other joints limp. `scale` is the root's world scale.
    fn update_joints(
        &self,
        world: &World,
        pose: &RagdollPose,
        controls: &[Control],
        was_kinematic: &[bool],
        scale: Vec3,
    ) {
        for (index, part) in self.desc().parts.iter().enumerate() {
            let Some(parent) = part.joint.map(|joint| joint.parent) else { continue };
            let Some(joint) = self.joint(index).and_then(|entity| Some(*world.get::<&Joint>(entity).ok()?)) else {
                continue;
            };
            if controls[index] == Control::Kinematic && controls[parent] == Control::Kinematic {
                continue;
            }
            // An animation can move two kinematic parts apart, so the anchor between them is out of date.
            let is_anchor_stale = was_kinematic[index] && was_kinematic[parent];
            let anchor = if is_anchor_stale { None } else { joint.frame_b.map(|frame| frame.position) };
            match controls[index] {
                Control::Driven(strength) if strength > MIN_STRENGTH => {
                    let anchor = anchor.or_else(|| Some(self.relative_to_parent(world, index)?.position));
                    let Some(anchor) = anchor else { continue };
                    let rotation = |parts: &[Transform]| parts[parent].rotation.inverse() * parts[index].rotation;
                    let earlier = pose.earlier.as_ref().map(|earlier| (rotation(&earlier.parts), earlier.seconds_ago));
                    let driven = |builder: JointBuilder| builder.driven(rotation(&pose.parts), earlier, strength);
                    self.set_joint(world, index, scale, anchor, driven);
                }
                _ if anchor.is_none() || joint.motor_rotation.is_some() => {
                    self.make_joint_limp(world, index, scale, anchor)
                }
                _ => {}
            }
        }
    }
}
