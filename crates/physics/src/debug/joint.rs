//! Draws a joint as lines: its frames and its limits.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::marks::{MARK_SIZE, cross, curve};
use crate::bodies::{Bodies, Node};
use crate::{Freedom, Joint, Transform};

/// The radius of the fans and cones that show angular limits, in metres.
const LIMIT_RADIUS: f32 = 5.0 * MARK_SIZE;

/// Draws the node's joint, if it has one that is bound.
pub(super) fn draw(bodies: &Bodies, node: &Node, line: &mut impl FnMut(Vec3, Vec3)) {
    let Some(record) = node.parts.joint.as_deref() else { return };
    let Some(binding) = record.binding else { return };
    let ends = [Some(record.a), record.b].map(|end| end.map(|id| bodies[id].world.rigid()));
    let frames = [0, 1].map(|side| ends[side].unwrap_or(Transform::IDENTITY) * binding.frames[side]);
    line(frames[0].position, frames[1].position);
    if record.joint.kind.has_length() {
        for frame in frames {
            cross(frame.position, line);
        }
        return;
    }
    for (end, frame) in ends.into_iter().zip(frames) {
        if let Some(end) = end {
            line(end.position, frame.position);
        }
        draw_axes(&frame, line);
    }
    draw_limits(&record.joint, &frames, line);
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
    let rim = |fraction: f32| Quat::from_axis_angle(Vec3::AXES[axis], low + (high - low) * fraction) * pointer;
    curve(rim, line);
    for tip in [rim(0.0), rim(1.0), rotation * pointer * 1.2] {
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
