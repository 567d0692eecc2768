//! Joints: PhysX's distance joint for those with a length, its cheaper spherical joint for a free ball, and its
//! six-axis joint for the rest.

use std::f32::consts::PI;
use std::ptr::{NonNull, null_mut};

use glam::{Quat, Vec3};
use physx_sys::*;

use super::Actor;
use super::convert::{px_pose, px_vec};
use super::runtime::{physics, tolerances};
use crate::Transform;

#[derive(Clone, Copy)]
pub(crate) struct JointDesc {
    pub form: JointForm,
    pub collide: bool,
    pub break_force: Option<f32>,
}

#[derive(Clone, Copy)]
pub(crate) enum JointForm {
    /// With no `least` it may go slack. With a `spring`, a stiffness and a damping, it is soft.
    Distance {
        least: Option<f32>,
        most: f32,
        spring: Option<[f32; 2]>,
    },
    Spherical,
    SixAxes(SixAxes),
}

/// What the frame in `a` may do in the frame in `b`.
#[derive(Clone, Copy)]
pub(crate) struct SixAxes {
    /// Along X, Y and Z.
    pub linear: [Motion<[f32; 2]>; 3],
    /// About X.
    pub twist: Motion<[f32; 2]>,
    /// Of X, within a cone of this half angle.
    pub swing: Motion<f32>,
    /// It drives the twist or, where that is locked, the move along X.
    pub motor: Option<Motor>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Motion<Limit> {
    Locked,
    Free,
    Limited(Limit),
}

#[derive(Clone, Copy)]
pub(crate) struct Motor {
    pub speed: f32,
    pub force: Option<f32>,
}

impl SixAxes {
    pub const LOCKED: Self =
        Self { linear: [Motion::Locked; 3], twist: Motion::Locked, swing: Motion::Locked, motor: None };

    fn slides(&self) -> bool {
        self.twist == Motion::Locked
    }
}

impl<Limit> Motion<Limit> {
    pub fn within(limit: Option<Limit>) -> Self {
        limit.map_or(Self::Free, Self::Limited)
    }

    fn raw(&self) -> PxD6Motion {
        match self {
            Self::Locked => PxD6Motion::Locked,
            Self::Free => PxD6Motion::Free,
            Self::Limited(_) => PxD6Motion::Limited,
        }
    }
}

pub(crate) struct Joint {
    raw: NonNull<PxJoint>,
    /// As last set. It never turns into another variant.
    form: JointForm,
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

// In each method below the joint is alive, since `self` owns it, and `form` says which class it is of.
impl Joint {
    /// Each end is an actor, or the world, and a frame in it whose X is the axis. One must be dynamic.
    /// [`Self::configure`] it before the next step.
    pub fn new(form: JointForm, a: (Option<&Actor>, Transform), b: (Option<&Actor>, Transform)) -> Option<Self> {
        let raw = |actor: Option<&Actor>| actor.map_or(null_mut(), Actor::rigid);
        // PhysX measures its second actor against its first.
        let (first, from, second, to) = (raw(b.0), px_pose(&b.1), raw(a.0), px_pose(&a.1));
        // SAFETY: the actors are alive and the frames are validated. Joints inherit singly from PxJoint.
        let joint: *mut PxJoint = unsafe {
            match form {
                JointForm::Distance { .. } => phys_PxDistanceJointCreate(physics(), first, &from, second, &to).cast(),
                JointForm::Spherical => phys_PxSphericalJointCreate(physics(), first, &from, second, &to).cast(),
                JointForm::SixAxes(_) => phys_PxD6JointCreate(physics(), first, &from, second, &to).cast(),
            }
        };
        NonNull::new(joint).map(|raw| Self { raw, form, frame: b.1 })
    }

    /// Whether it can take this form in place.
    pub fn can_take(&self, form: &JointForm) -> bool {
        std::mem::discriminant(&self.form) == std::mem::discriminant(form)
    }

    /// Does nothing with a form that it cannot take.
    pub fn configure(&mut self, desc: &JointDesc) {
        if !self.can_take(&desc.form) {
            return;
        }
        let raw = self.raw.as_ptr();
        // SAFETY: see above.
        unsafe {
            PxJoint_setBreakForce_mut(raw, desc.break_force.unwrap_or(f32::MAX), f32::MAX);
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::CollisionEnabled, desc.collide);
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::DriveLimitsAreForces, true);
        }
        self.form = desc.form;
        match desc.form {
            JointForm::Distance { least, most, spring } => self.configure_distance(least, most, spring),
            JointForm::Spherical => {}
            JointForm::SixAxes(axes) => self.configure_axes(&axes),
        }
    }

    fn configure_distance(&mut self, least: Option<f32>, most: f32, spring: Option<[f32; 2]>) {
        let [stiffness, damping] = spring.unwrap_or_default();
        let raw: *mut PxDistanceJoint = self.raw.as_ptr().cast();
        let mut flags = PxDistanceJointFlags::MaxDistanceEnabled;
        flags.set(PxDistanceJointFlags::MinDistanceEnabled, least.is_some());
        flags.set(PxDistanceJointFlags::SpringEnabled, spring.is_some());
        // SAFETY: see above.
        unsafe {
            PxDistanceJoint_setMinDistance_mut(raw, least.unwrap_or(0.0));
            PxDistanceJoint_setMaxDistance_mut(raw, most);
            PxDistanceJoint_setTolerance_mut(raw, 0.0);
            // A rope's limit is in the solver before it is reached, so that a falling load does not overshoot.
            PxDistanceJoint_setContactDistance_mut(raw, most);
            PxDistanceJoint_setStiffness_mut(raw, stiffness);
            PxDistanceJoint_setDamping_mut(raw, damping);
            PxDistanceJoint_setDistanceJointFlags_mut(raw, flags);
        }
    }

    fn configure_axes(&mut self, axes: &SixAxes) {
        if axes.linear == SixAxes::LOCKED.linear && axes.twist == Motion::Locked && axes.swing == Motion::Locked {
            return;
        }
        let raw: *mut PxD6Joint = self.raw.as_ptr().cast();
        // PhysX's angle wraps at half a turn, so it is measured from the middle of the limits.
        let middle = if let Motion::Limited([low, high]) = axes.twist { 0.5 * (low + high) } else { 0.0 };
        let frame = self.frame * Transform::IDENTITY.with_rotation(Quat::from_rotation_x(middle));
        let (gain, force) = axes.motor.map_or((0.0, None), |motor| (MOTOR_GAIN, motor.force));
        // SAFETY: see above. Each limit is given a reach that keeps it in the solver, so a fast body meets it in time.
        unsafe {
            PxJoint_setLocalPose_mut(raw.cast(), PxJointActorIndex::Actor0, &px_pose(&frame));
            for (axis, motion) in [PxD6Axis::X, PxD6Axis::Y, PxD6Axis::Z].into_iter().zip(axes.linear) {
                PxD6Joint_setMotion_mut(raw, axis, motion.raw());
                if let Motion::Limited([low, high]) = motion {
                    let limit = PxJointLinearLimitPair_new(&tolerances(), low, high, high - low + 1.0);
                    PxD6Joint_setLinearLimit_mut(raw, axis, &limit);
                }
            }
            PxD6Joint_setMotion_mut(raw, PxD6Axis::Twist, axes.twist.raw());
            if let Motion::Limited(limits) = axes.twist {
                let half = half_turn(limits);
                PxD6Joint_setTwistLimit_mut(raw, &PxJointAngularLimitPair_new(-half, half, 2.0 * half + 0.1));
            }
            PxD6Joint_setMotion_mut(raw, PxD6Axis::Swing1, axes.swing.raw());
            PxD6Joint_setMotion_mut(raw, PxD6Axis::Swing2, axes.swing.raw());
            if let Motion::Limited(angle) = axes.swing {
                PxD6Joint_setSwingLimit_mut(raw, &PxJointLimitCone_new(angle, angle, angle * 0.49));
            }
            let motor = PxD6JointDrive_new_1(0.0, gain, force.unwrap_or(f32::MAX), true);
            PxD6Joint_setDrive_mut(raw, if axes.slides() { PxD6Drive::X } else { PxD6Drive::Twist }, &motor);
        }
        self.drive(axes.motor.map_or(0.0, |motor| motor.speed));
    }

    fn drive(&mut self, speed: f32) {
        let (raw, speed) = (self.raw.as_ptr().cast(), Vec3::X * speed);
        // SAFETY: see above. PhysX takes the turning speed, unlike the sliding one, as that of its first actor
        // against its second.
        unsafe { PxD6Joint_setDriveVelocity_mut(raw, &px_vec(speed), &px_vec(-speed), false) }
    }

    pub fn has_running_motor(&self) -> bool {
        matches!(self.form, JointForm::SixAxes(SixAxes { motor: Some(motor), .. }) if motor.speed != 0.0)
    }

    /// Slows the motor so that the next step ends at a limit at most, since a strong one would push through it.
    /// False if it had to.
    pub fn run_motor(&mut self, dt: f32) -> bool {
        let JointForm::SixAxes(axes @ SixAxes { motor: Some(Motor { speed, .. }), .. }) = self.form else {
            return true;
        };
        // SAFETY: see above.
        let (travel, [low, high]) = unsafe {
            match (axes.twist, axes.linear[0]) {
                (Motion::Limited(limits), _) => {
                    (PxD6Joint_getTwistAngle(self.raw.as_ptr().cast()), [-half_turn(limits), half_turn(limits)])
                }
                (Motion::Locked, Motion::Limited(limits)) => {
                    (PxJoint_getRelativeTransform(self.raw.as_ptr()).p.x, limits)
                }
                _ => return true,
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
