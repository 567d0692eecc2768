//! Joints: PhysX's distance joint for those with a length, and its six-axis joint for the rest.

use std::f32::consts::PI;
use std::ptr::{NonNull, null_mut};

use glam::{Quat, Vec3};
use physx_sys::*;

use super::Actor;
use super::convert::{px_pose, px_vec, vec};
use super::runtime::{physics, tolerances};
use crate::{Freedom, Transform};

#[derive(Clone, Copy)]
pub(crate) struct JointDesc {
    pub form: JointForm,
    pub collide: bool,
    pub break_force: Option<f32>,
    pub break_torque: Option<f32>,
}

#[derive(Clone, Copy)]
pub(crate) enum JointForm {
    /// With no `least` it may go slack. With a `spring`, a stiffness and a damping, it is soft.
    Distance {
        least: Option<f32>,
        most: f32,
        spring: Option<[f32; 2]>,
    },
    SixAxes(SixAxes),
}

/// What the frame in `a` may do in the frame in `b`.
#[derive(Clone, Copy)]
pub(crate) struct SixAxes {
    /// Along X, Y and Z, and then about them.
    pub axes: [Freedom; 6],
    /// How far X may swing about Y and about Z.
    pub cone: Option<[f32; 2]>,
    pub drive: Drive,
    pub friction: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Drive {
    pub axis: usize,
    pub target: Option<f32>,
    pub rotation: Option<Quat>,
    pub speed: Option<f32>,
    pub stiffness: f32,
    pub damping: f32,
    pub force: f32,
}

pub(crate) struct Joint {
    raw: NonNull<PxJoint>,
    /// As last set. It never turns into another variant.
    form: JointForm,
    /// Its frame in `b`, before any turn to the middle of its limits.
    frame: Transform,
    /// Whether `b` is the world.
    is_anchored: bool,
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
                JointForm::SixAxes(_) => phys_PxD6JointCreate(physics(), first, &from, second, &to).cast(),
            }
        };
        NonNull::new(joint).map(|raw| Self { raw, form, frame: b.1, is_anchored: b.0.is_none() })
    }

    /// Follows a shift of its scene's origin.
    pub fn shift_origin(&mut self, to: Vec3) {
        if self.is_anchored {
            self.frame.position -= to;
        }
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
            PxJoint_setBreakForce_mut(raw, desc.break_force.unwrap_or(f32::MAX), desc.break_torque.unwrap_or(f32::MAX));
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::CollisionEnabled, desc.collide);
            PxJoint_setConstraintFlag_mut(raw, PxConstraintFlag::DriveLimitsAreForces, true);
        }
        self.form = desc.form;
        match desc.form {
            JointForm::Distance { least, most, spring } => self.configure_distance(least, most, spring),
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

    fn configure_axes(&mut self, &SixAxes { axes, cone, drive, friction }: &SixAxes) {
        use PxD6Axis::*;
        let raw: *mut PxD6Joint = self.raw.as_ptr().cast();
        // PhysX's angle wraps at half a turn, so it is measured from the middle of the limits.
        let middle = if let Freedom::Limited([low, high]) = axes[3] { 0.5 * (low + high) } else { 0.0 };
        let frame = self.frame * Transform::IDENTITY.with_rotation(Quat::from_rotation_x(middle));
        let range = |axis: usize| if let Freedom::Limited(range) = axes[axis] { range } else { [-3.1, 3.1] };
        let swings = cone.is_some() || axes[4..].iter().any(|axis| matches!(axis, Freedom::Limited(_)));
        let mut target = [0.0; 6];
        target[drive.axis] = drive.target.unwrap_or(0.0);
        let turn = drive.rotation.unwrap_or(Quat::from_scaled_axis(Vec3::from_slice(&target[3..])));
        let target =
            Transform::from_position(Vec3::from_slice(&target)).with_rotation(Quat::from_rotation_x(-middle) * turn);
        // SAFETY: see above. Each limit is given a reach that keeps it in the solver, so a fast body meets it in time.
        unsafe {
            PxJoint_setLocalPose_mut(raw.cast(), PxJointActorIndex::Actor0, &px_pose(&frame));
            for (index, axis) in [X, Y, Z, Twist, Swing1, Swing2].into_iter().enumerate() {
                let motion = match axes[index] {
                    Freedom::Locked => PxD6Motion::Locked,
                    Freedom::Free if index < 4 || !swings => PxD6Motion::Free,
                    _ => PxD6Motion::Limited,
                };
                PxD6Joint_setMotion_mut(raw, axis, motion);
                if let (0..3, Freedom::Limited([low, high])) = (index, axes[index]) {
                    let limit = PxJointLinearLimitPair_new(&tolerances(), low, high, high - low + 1.0);
                    PxD6Joint_setLinearLimit_mut(raw, axis, &limit);
                }
            }
            let half = half_turn(range(3));
            PxD6Joint_setTwistLimit_mut(raw, &PxJointAngularLimitPair_new(-half, half, 2.0 * half + 0.1));
            if let Some([y, z]) = cone {
                PxD6Joint_setSwingLimit_mut(raw, &PxJointLimitCone_new(y, z, y.min(z) * 0.49));
            } else if swings {
                let [y, z] = [range(4), range(5)];
                PxD6Joint_setPyramidSwingLimit_mut(raw, &PxJointLimitPyramid_new(y[0], y[1], z[0], z[1], 7.0));
            }
            let spring = |stiffness| PxD6JointDrive_new_1(stiffness, drive.damping, drive.force, false);
            let brake = || PxD6JointDrive_new_1(0.0, if friction > 0.0 { MOTOR_GAIN } else { 0.0 }, friction, true);
            let slots = [PxD6Drive::X, PxD6Drive::Y, PxD6Drive::Z, PxD6Drive::Twist, PxD6Drive::Swing];
            for (index, slot) in slots.into_iter().enumerate() {
                let motor = match (index == drive.axis.min(4), drive.target, drive.speed) {
                    _ if index >= 3 && drive.rotation.is_some() => spring(drive.stiffness),
                    (true, Some(_), _) => spring(drive.stiffness),
                    (true, _, Some(_)) if drive.damping > 0.0 => spring(0.0),
                    (true, _, Some(_)) => PxD6JointDrive_new_1(0.0, MOTOR_GAIN, drive.force, true),
                    _ => brake(),
                };
                PxD6Joint_setDrive_mut(raw, slot, &motor);
            }
            PxD6Joint_setDrivePosition_mut(raw, &px_pose(&target), false);
        }
        self.drive(drive.axis, drive.speed.unwrap_or(0.0));
    }

    fn drive(&mut self, axis: usize, speed: f32) {
        let (raw, speed) = (self.raw.as_ptr().cast(), Vec3::AXES[axis % 3] * speed);
        let [linear, angular] = if axis < 3 { [speed, Vec3::ZERO] } else { [Vec3::ZERO, -speed] };
        // SAFETY: see above. PhysX takes the turning speed, unlike the sliding one, as that of its first actor
        // against its second.
        unsafe { PxD6Joint_setDriveVelocity_mut(raw, &px_vec(linear), &px_vec(angular), false) }
    }

    pub fn has_running_motor(&self) -> bool {
        matches!(self.form, JointForm::SixAxes(axes) if axes.drive.speed.is_some_and(|speed| speed != 0.0))
    }

    /// The force and the torque that it put on `a` in the last step.
    pub fn load(&self) -> [Vec3; 2] {
        let [mut force, mut torque] = [px_vec(Vec3::ZERO); 2];
        // SAFETY: see above.
        unsafe { PxConstraint_getForce(PxJoint_getConstraint(self.raw.as_ptr()), &mut force, &mut torque) };
        [-vec(force), -vec(torque)]
    }

    /// Slows the motor so that the next step ends at a limit at most, since a strong one would push through it.
    /// False if it had to.
    pub fn run_motor(&mut self, dt: f32) -> bool {
        let JointForm::SixAxes(SixAxes { axes, drive: Drive { speed: Some(speed), axis, .. }, .. }) = self.form else {
            return true;
        };
        // SAFETY: see above.
        let (travel, [low, high]) = unsafe {
            match (axis, axes[axis]) {
                (3, Freedom::Limited(limits)) => {
                    (PxD6Joint_getTwistAngle(self.raw.as_ptr().cast()), [-half_turn(limits), half_turn(limits)])
                }
                (0, Freedom::Limited(limits)) => (PxJoint_getRelativeTransform(self.raw.as_ptr()).p.x, limits),
                _ => return true,
            }
        };
        let eased = speed.max((low - travel) / dt).min((high - travel) / dt);
        self.drive(axis, eased);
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
