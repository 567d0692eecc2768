//! Joints: PhysX's distance joint for those with a length, its cheaper spherical joint for a free ball, and its
//! six-axis joint for the rest.

use std::f32::consts::PI;
use std::ptr::{NonNull, null_mut};

use glam::{Quat, Vec3};
use physx_sys::*;

use super::Actor;
use super::convert::{px_pose, px_vec};
use super::runtime::{physics, tolerances};
use crate::{JointKind, Transform};

pub(crate) struct Joint {
    raw: NonNull<PxJoint>,
    kind: JointKind,
    free_ball: bool,

    /// Its frame in `b`, before any turn to the middle of its limits.
    frame: Transform,
}

// SAFETY: a joint is changed only through `&mut` of the system that owns it and its scene.
unsafe impl Send for Joint {}
// SAFETY: `&self` only reads.
unsafe impl Sync for Joint {}

/// A motor's acceleration for each unit of speed that it lacks: so high that only its force limit holds it back.
const MOTOR_GAIN: f32 = 1e6;

/// Half of a range of angles, kept clear of the wrap.
fn half_turn([low, high]: [f32; 2]) -> f32 {
    (0.5 * (high - low)).min(PI - 0.01)
}

// In each method below the joint is alive, since `self` owns it, and `kind` and `free_ball` say which class it is of.
impl Joint {
    /// Each end is an actor, or the world, and a frame in it whose X is the axis. One must be dynamic.
    pub fn new(joint: &crate::Joint, a: (Option<&Actor>, Transform), b: (Option<&Actor>, Transform)) -> Option<Self> {
        let (kind, free_ball) = (joint.kind, joint.is_free_ball());

        let raw = |actor: Option<&Actor>| actor.map_or(null_mut(), Actor::rigid);
        // PhysX measures its second actor against its first.
        let (first, from, second, to) = (raw(b.0), px_pose(&b.1), raw(a.0), px_pose(&a.1));
        // SAFETY: the actors are alive and the frames are validated. Joints inherit singly from PxJoint.
        let joint: *mut PxJoint = unsafe {
            if kind.has_length() {
                phys_PxDistanceJointCreate(physics(), first, &from, second, &to).cast()
            } else if free_ball {
                phys_PxSphericalJointCreate(physics(), first, &from, second, &to).cast()
            } else {
                phys_PxD6JointCreate(physics(), first, &from, second, &to).cast()
            }
        };
        NonNull::new(joint).map(|raw| Self { raw, kind, free_ball, frame: b.1 })
    }

    /// Sets all that can change in place. With a `spring`, a stiffness and a damping, the length is soft.
    pub fn configure(&mut self, joint: &crate::Joint, length: f32, spring: Option<[f32; 2]>) {
        let raw = self.raw.as_ptr();
        // SAFETY: see above.
        unsafe {
            PxJoint_setBreakForce_mut(raw, joint.break_force.unwrap_or(f32::MAX), f32::MAX);
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::CollisionEnabled, joint.collide);
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::DriveLimitsAreForces, true);
        }
        if self.kind.has_length() {
            self.configure_distance(length, spring);
        } else if !self.free_ball {
            self.configure_axes(joint);
        }
    }

    fn configure_distance(&mut self, length: f32, spring: Option<[f32; 2]>) {
        let [stiffness, damping] = spring.unwrap_or_default();
        let raw: *mut PxDistanceJoint = self.raw.as_ptr().cast();
        let mut flags = PxDistanceJointFlags::MaxDistanceEnabled;
        flags.set(PxDistanceJointFlags::MinDistanceEnabled, self.kind != JointKind::Rope);
        flags.set(PxDistanceJointFlags::SpringEnabled, spring.is_some());
        // SAFETY: see above.
        unsafe {
            PxDistanceJoint_setMinDistance_mut(raw, if self.kind == JointKind::Rope { 0.0 } else { length });
            PxDistanceJoint_setMaxDistance_mut(raw, length);
            PxDistanceJoint_setTolerance_mut(raw, 0.0);
            // A rope's limit is in the solver before it is reached, so that a falling load does not overshoot.
            PxDistanceJoint_setContactDistance_mut(raw, length);
            PxDistanceJoint_setStiffness_mut(raw, stiffness);
            PxDistanceJoint_setDamping_mut(raw, damping);
            PxDistanceJoint_setDistanceJointFlags_mut(raw, flags);
        }
    }

    fn configure_axes(&mut self, joint: &crate::Joint) {
        let raw: *mut PxD6Joint = self.raw.as_ptr().cast();
        let (axis, drive) = match self.kind {
            JointKind::Fixed => return,
            JointKind::Slider => (PxD6Axis::X, PxD6Drive::X),
            _ => (PxD6Axis::Twist, PxD6Drive::Twist),
        };
        let motion = |limited: bool| if limited { PxD6Motion::Limited } else { PxD6Motion::Free };
        // PhysX's angle wraps at half a turn, so it is measured from the middle of the limits.
        let middle =
            joint.limits.filter(|_| self.kind != JointKind::Slider).map_or(0.0, |[low, high]| 0.5 * (low + high));
        let frame = self.frame * Transform::IDENTITY.with_rotation(Quat::from_rotation_x(middle));
        let gain = if joint.motor_speed.is_some() { MOTOR_GAIN } else { 0.0 };
        // SAFETY: see above. Each limit is given a reach that keeps it in the solver, so a fast body meets it in time.
        unsafe {
            PxJoint_setLocalPose_mut(raw.cast(), PxJointActorIndex::Actor0, &px_pose(&frame));
            PxD6Joint_setMotion_mut(raw, axis, motion(joint.limits.is_some()));
            match joint.limits {
                Some([low, high]) if self.kind == JointKind::Slider => {
                    let limit = PxJointLinearLimitPair_new(&tolerances(), low, high, high - low + 1.0);
                    PxD6Joint_setLinearLimit_mut(raw, axis, &limit);
                }
                Some(limits) => {
                    let half = half_turn(limits);
                    PxD6Joint_setTwistLimit_mut(raw, &PxJointAngularLimitPair_new(-half, half, 2.0 * half + 0.1));
                }
                None => {}
            }
            if self.kind == JointKind::Ball {
                PxD6Joint_setMotion_mut(raw, PxD6Axis::Swing1, motion(joint.swing_limit.is_some()));
                PxD6Joint_setMotion_mut(raw, PxD6Axis::Swing2, motion(joint.swing_limit.is_some()));
                if let Some(angle) = joint.swing_limit {
                    PxD6Joint_setSwingLimit_mut(raw, &PxJointLimitCone_new(angle, angle, angle * 0.49));
                }
            }
            let motor = PxD6JointDrive_new_1(0.0, gain, joint.motor_force.unwrap_or(f32::MAX), true);
            PxD6Joint_setDrive_mut(raw, drive, &motor);
        }
        self.drive(joint.motor_speed.unwrap_or(0.0));
    }

    fn drive(&mut self, speed: f32) {
        let (raw, speed) = (self.raw.as_ptr().cast(), Vec3::X * speed);
        // SAFETY: see above. PhysX takes the turning speed, unlike the sliding one, as that of its first actor
        // against its second.
        unsafe { PxD6Joint_setDriveVelocity_mut(raw, &px_vec(speed), &px_vec(-speed), false) }
    }

    /// Slows the motor so that the next step ends at a limit at most, since a strong one would push through it.
    /// False if it had to.
    pub fn run_motor(&mut self, joint: &crate::Joint, dt: f32) -> bool {
        let has_motor = matches!(self.kind, JointKind::Ball | JointKind::Hinge | JointKind::Slider) && !self.free_ball;
        let (true, Some(limits), Some(speed)) = (has_motor, joint.limits, joint.motor_speed) else { return true };
        // SAFETY: see above.
        let (travel, [low, high]) = unsafe {
            match self.kind {
                JointKind::Slider => (PxJoint_getRelativeTransform(self.raw.as_ptr()).p.x, limits),
                _ => (PxD6Joint_getTwistAngle(self.raw.as_ptr().cast()), [-half_turn(limits), half_turn(limits)]),
            }
        };
        let eased = speed.max((low - travel) / dt).min((high - travel) / dt);
        self.drive(eased);
        eased == speed
    }

    pub fn is_broken(&self) -> bool {
        // SAFETY: see above.
        unsafe { PxJoint_getConstraintFlags(self.raw.as_ptr()) }.contains(PxConstraintFlags::Broken)
    }
}

impl Drop for Joint {
    fn drop(&mut self) {
        // SAFETY: we own the joint, and PhysX keeps it valid after its actors or scene have gone.
        unsafe { PxJoint_release_mut(self.raw.as_ptr()) }
    }
}
