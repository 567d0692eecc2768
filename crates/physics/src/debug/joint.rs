//! A joint as lines: its frames, and how far it may move.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use super::marks::{MARK, cross, curve};
use crate::bodies::{Bodies, Id, Node};
use crate::{Freedom, Transform};

/// The radius of the fans and cones that show limits, in metres.
const REACH: f32 = 5.0 * MARK;

pub(super) fn draw(bodies: &Bodies, node: &Node, line: &mut impl FnMut(Vec3, Vec3)) {
    let Some((record, binding)) = node.parts.joint.as_deref().and_then(|record| Some((record, record.binding?))) else {
        return;
    };
    let ends = [Some(record.a), record.b].map(|id: Option<Id>| id.map(|id| bodies[id].world.rigid()));
    let [a, b] = [0, 1].map(|side| ends[side].unwrap_or(Transform::IDENTITY) * binding.frames[side]);
    line(a.position, b.position);
    if record.joint.kind.has_length() {
        return [a, b].iter().for_each(|frame| cross(frame.position, line));
    }
    for (end, frame) in ends.into_iter().zip([a, b]) {
        end.into_iter().for_each(|end| line(end.position, frame.position));
        // X is the longest and Z the shortest.
        for (axis, length) in [(Vec3::X, 1.2 * REACH), (Vec3::Y, 2.0 * MARK), (Vec3::Z, MARK)] {
            line(frame.position, frame.transform_point(axis * length));
        }
    }
    let mut in_b = |from: Vec3, to: Vec3| line(b.transform_point(from), b.transform_point(to));
    let turn = b.rotation.inverse() * a.rotation;
    for (axis, freedom) in record.joint.freedoms().to_array().into_iter().enumerate() {
        match (axis, freedom) {
            (0..3, Freedom::Limited(limits)) => rail(axis, limits, &mut in_b),
            (_, Freedom::Limited(limits)) => fan(axis - 3, limits, turn, &mut in_b),
            _ => {}
        }
    }
    record.joint.cone().into_iter().for_each(|reach| cone(reach.into(), &mut in_b));
}

fn rail(axis: usize, limits: [f32; 2], line: &mut impl FnMut(Vec3, Vec3)) {
    let [low, high] = limits.map(|limit| Vec3::AXES[axis] * limit);
    line(low, high);
    [low, high].into_iter().for_each(|end| cross(end, line));
}

/// With a hand that shows where it is: Y for a twist, and X for a swing.
fn fan(axis: usize, [low, high]: [f32; 2], turn: Quat, line: &mut impl FnMut(Vec3, Vec3)) {
    let hand = if axis == 0 { Vec3::Y } else { Vec3::X } * REACH;
    let rim = |part: f32| Quat::from_axis_angle(Vec3::AXES[axis], low + (high - low) * part) * hand;
    curve(rim, line);
    [rim(0.0), rim(1.0), turn * hand * 1.2].into_iter().for_each(|tip| line(Vec3::ZERO, tip));
}

fn cone(reach: Vec2, line: &mut impl FnMut(Vec3, Vec3)) {
    let rim = |part: f32| {
        let swing = Vec2::from_angle(part * TAU) * reach;
        Quat::from_scaled_axis(Vec3::new(0.0, swing.x, swing.y)) * Vec3::X * REACH
    };
    curve(rim, line);
    [0.0, 0.25, 0.5, 0.75].into_iter().for_each(|part| line(Vec3::ZERO, rim(part)));
}
