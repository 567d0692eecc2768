//! Draws a joint as lines: its frames and its limits.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::marks::{MARK_SIZE, cross, curve};
use crate::bodies::{Bodies, JointRecord, Node};
use crate::{Freedom, Joint, JointKind, Transform};

/// The radius of the fans and cones that show angular limits, in metres.
const LIMIT_RADIUS: f32 = 5.0 * MARK_SIZE;

/// Draws the node's joint, if it has one that is bound.
pub(crate) fn draw(bodies: &Bodies, node: &Node, line: &mut impl FnMut(Vec3, Vec3)) {
    let Some(record) = node.parts.joint.as_deref() else { return };
    if record.is_coupling() {
        return draw_coupling(bodies, record, line);
    }
    let Some(frames) = world_frames(bodies, record) else { return };
    if record.joint.kind == JointKind::Pulley {
        return draw_pulley(&record.joint, &frames, line);
    }
    line(frames[0].position, frames[1].position);
    if record.joint.kind.has_length() {
        for frame in frames {
            cross(frame.position, line);
        }
        return;
    }
    for (end, frame) in [Some(record.a), record.b].into_iter().zip(frames) {
        if let Some(end) = end {
            line(bodies[end].world.position, frame.position);
        }
        draw_axes(&frame, line);
    }
    draw_limits(&record.joint, &frames, line);
}

/// The frames of a bound joint in `a` and in `b`, in world space.
fn world_frames(bodies: &Bodies, record: &JointRecord) -> Option<[Transform; 2]> {
    let binding = record.binding?;
    let ends = [Some(record.a), record.b].map(|end| end.map_or(Transform::IDENTITY, |id| bodies[id].world.rigid()));
    Some([0, 1].map(|side| ends[side] * binding.frames[side]))
}

/// The rope, with a cross at each anchor and at each point that it runs over.
fn draw_pulley(joint: &Joint, frames: &[Transform; 2], line: &mut impl FnMut(Vec3, Vec3)) {
    let points = [frames[0].position, joint.over_a, joint.over_b, frames[1].position];
    points.windows(2).for_each(|ends| line(ends[0], ends[1]));
    points.into_iter().for_each(|point| cross(point, line));
}

/// A line between the two joints, with a wheel on each hinge and a bar on each slider.
/// The radii of two wheels are in the coupling's ratio, and each has a spoke that turns with it.
fn draw_coupling(bodies: &Bodies, coupling: &JointRecord, line: &mut impl FnMut(Vec3, Vec3)) {
    let joint_at = |id| {
        let record = bodies[id].parts.joint.as_deref()?;
        Some((record.joint.turns(), world_frames(bodies, record)?[0]))
    };
    let (Some((a_turns, a)), Some((b_turns, b))) = (joint_at(coupling.a), coupling.b.and_then(joint_at)) else {
        return;
    };
    line(a.position, b.position);
    let span = a.position.distance(b.position).max(LIMIT_RADIUS);
    let ratio = if a_turns && b_turns { coupling.joint.ratio.abs() } else { 1.0 };
    let radius_a = span / (1.0 + ratio);
    for (turns, frame, radius) in [(a_turns, a, radius_a), (b_turns, b, span - radius_a)] {
        if turns {
            let rim = |fraction: f32| frame.transform_point(Quat::from_rotation_x(fraction * TAU) * Vec3::Y * radius);
            curve(rim, line);
            line(frame.position, rim(0.0));
        } else {
            line(frame.transform_point(Vec3::NEG_X * radius), frame.transform_point(Vec3::X * radius));
        }
    }
}

/// The axes are told apart by their lengths: X is the longest and Z the shortest.
fn draw_axes(frame: &Transform, line: &mut impl FnMut(Vec3, Vec3)) {
    for (axis, length) in [(Vec3::X, 1.2 * LIMIT_RADIUS), (Vec3::Y, 2.0 * MARK_SIZE), (Vec3::Z, MARK_SIZE)] {
        line(frame.position, frame.transform_point(axis * length));
    }
}

/// Limits are drawn in the joint's frame in `b`.
fn draw_limits(joint: &Joint, [frame_a, frame_b]: &[Transform; 2], line: &mut impl FnMut(Vec3, Vec3)) {
    let mut line_in_b = |from: Vec3, to: Vec3| line(frame_b.transform_point(from), frame_b.transform_point(to));
    let rotation = frame_b.rotation.inverse() * frame_a.rotation;
    for (axis, freedom) in joint.freedoms().to_array().into_iter().enumerate() {
        let Freedom::Limited(limits) = freedom else { continue };
        if axis < 3 {
            draw_linear_limits(axis, limits, &mut line_in_b);
        } else {
            draw_angular_limits(axis - 3, limits, rotation, &mut line_in_b);
        }
    }
    if let Some(half_angles) = joint.cone() {
        draw_cone(half_angles.into(), &mut line_in_b);
    }
}

/// A line from one limit to the other, with a cross at each.
fn draw_linear_limits(axis: usize, limits: [f32; 2], line: &mut impl FnMut(Vec3, Vec3)) {
    let [low, high] = limits.map(|limit| Vec3::AXES[axis] * limit);
    line(low, high);
    cross(low, line);
    cross(high, line);
}

/// A fan from one limit to the other, with a pointer at the present angle.
/// The pointer is the Y axis of the frame in `a` for a twist, and its X axis for a swing.
fn draw_angular_limits(axis: usize, [low, high]: [f32; 2], rotation: Quat, line: &mut impl FnMut(Vec3, Vec3)) {
    let pointer = if axis == 0 { Vec3::Y } else { Vec3::X } * LIMIT_RADIUS;
    let at = |angle: f32| Quat::from_axis_angle(Vec3::AXES[axis], angle) * pointer;
    curve(|fraction| at(low + (high - low).min(TAU) * fraction), line);
    for tip in [at(low), at(high), rotation * pointer * 1.2] {
        line(Vec3::ZERO, tip);
    }
}

/// The rim of a swing cone, and four lines to it from the apex.
fn draw_cone(half_angles: Vec2, line: &mut impl FnMut(Vec3, Vec3)) {
    let rim = |fraction: f32| {
        let swing = Vec2::from_angle(fraction * TAU) * half_angles;
        Quat::from_scaled_axis(Vec3::new(0.0, swing.x, swing.y)) * Vec3::X * LIMIT_RADIUS
    };
    curve(rim, line);
    for fraction in [0.0, 0.25, 0.5, 0.75] {
        line(Vec3::ZERO, rim(fraction));
    }
}
