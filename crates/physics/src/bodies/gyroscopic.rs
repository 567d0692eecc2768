//! Gyroscopic motion: how the spin of a body changes with no torque on it.
//!
//! PhysX's own is one explicit step, in which a disc gains energy. Here the spin follows the midpoint rule, which keeps
//! the energy. The body is then tilted by the small angle that keeps its angular momentum as it was.

use glam::{Quat, Vec3, Vec3Swizzles};

use crate::tuning::spin::{MAX_SUBSTEPS, MIN_TILT, SUBSTEP_ANGLE};

pub(super) struct Precession {
    /// The angular velocity after the step.
    pub spin: Vec3,
    /// A rotation that the body must be given. Without it, a top would lean further in each step.
    pub tilt: Option<Quat>,
}

/// Advances `spin` by `dt` with Euler's equations, for a body that it has just turned to these principal `axes`.
#[inline]
pub(super) fn precess(spin: Vec3, axes: Quat, moments: Vec3, dt: f32) -> Precession {
    let rates = (moments.yzx() - moments.zxy()) / moments;
    let substeps = (spin.length() * rates.abs().max_element() * dt / SUBSTEP_ANGLE).ceil().clamp(1.0, MAX_SUBSTEPS);
    let half_substep = rates * (0.5 * dt / substeps);
    let local_before = axes.inverse() * spin;
    let mut local = local_before;
    for _ in 0..substeps as u32 {
        let midpoint = (0..4).fold(local, |midpoint, _| local + half_substep * midpoint.yzx() * midpoint.zxy());
        local = 2.0 * midpoint - local;
    }
    // Four rounds leave a little error, so the energy is set exactly.
    let weights = moments / moments.max_element();
    local *= (local_before.dot(local_before * weights) / local.dot(local * weights)).sqrt();
    let new_spin = axes * local;

    // The angular momentum must point as it did before the step turned the body.
    let momentum_direction = |local_spin: Vec3| axes * (local_spin * weights).normalize();
    let from = momentum_direction(local);
    let to = Quat::from_scaled_axis(-spin * dt) * momentum_direction(local_before);
    let tilt = Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to))).normalize();
    if !(tilt.is_finite() && new_spin.is_finite()) {
        Precession { spin, tilt: None }
    } else if tilt.xyz().length() < MIN_TILT {
        Precession { spin: new_spin, tilt: None }
    } else {
        Precession { spin: tilt * new_spin, tilt: Some(tilt) }
    }
}
