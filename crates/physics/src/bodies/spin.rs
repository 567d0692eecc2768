//! Gyroscopic motion: how the spin of a body changes with no torque on it.
//!
//! PhysX's own is one explicit step, in which a disc gains energy. Here the spin follows the midpoint rule, which keeps
//! the energy, and the body is then tipped by the little that keeps its angular momentum as it was.

use glam::{Quat, Vec3, Vec3Swizzles};

/// The most that the spin may turn in one part of a step, in radians, for the rule's iteration to converge quickly.
const STRIDE: f32 = 0.25;
const MOST_STRIDES: f32 = 256.0;
/// Smaller tips are not worth a move: they cancel out as the body turns.
const LEAST_TIP: f32 = 5e-5;

/// `spin` after `dt` by Euler's equations, for a body that it has just turned to these principal `axes`, and any turn
/// that the body must be given. Without that, a top would lean further in each step.
#[inline]
pub(super) fn precess(spin: Vec3, axes: Quat, moments: Vec3, dt: f32) -> (Vec3, Option<Quat>) {
    let rates = (moments.yzx() - moments.zxy()) / moments;
    let strides = (spin.length() * rates.abs().max_element() * dt / STRIDE).ceil().clamp(1.0, MOST_STRIDES);
    let (before, half) = (axes.inverse() * spin, rates * (0.5 * dt / strides));
    let mut own = before;
    for _ in 0..strides as u32 {
        let middle = (0..4).fold(own, |middle, _| own + half * middle.yzx() * middle.zxy());
        own = 2.0 * middle - own;
    }
    let weights = moments / moments.max_element();
    own *= (before.dot(before * weights) / own.dot(own * weights)).sqrt();
    let [from, to] = [own, before].map(|spin| axes * (spin * weights).normalize());
    // The momentum is as it was before the step turned the body.
    let to = Quat::from_scaled_axis(-spin * dt) * to;
    let (tip, after) = (Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to))).normalize(), axes * own);
    match tip.xyz().length() {
        _ if !(tip.is_finite() && after.is_finite()) => (spin, None),
        half_angle if half_angle < LEAST_TIP => (after, None),
        _ => (tip * after, Some(tip)),
    }
}
