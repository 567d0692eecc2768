//! The handles that drag the limits of a joint: where they are on screen, and what dragging one does.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use hecs::Entity;
use topple_physics::{Joint, JointKind, Transform};

use super::parts::RagdollPart;
use super::session::Session;
use crate::space::Screen;

/// The radius of the arc of an angle's limits on screen, in points. It clears the gizmo.
const RADIUS: f32 = 115.0;
/// The radius of a ball joint's twist arc, as a fraction of that of its cone.
const TWIST_SCALE: f32 = 0.5;
/// How near to a handle the pointer must be to grab it, in points.
const PICK_RADIUS: f32 = 9.0;
/// The least and the greatest swing limit, in degrees.
const SWING_RANGE: [f32; 2] = [1.0, 179.0];

/// One number that limits a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    Low,
    High,
    /// A ball joint's swing about its frame's Y.
    SwingY,
    SwingZ,
}

/// The limits of a hinge, a slider or a ball joint, as they are seen on screen.
pub(crate) struct LimitHandles {
    pub entity: Entity,
    joint: Joint,
    /// The joint's frame in `b`, which the limits are fixed in.
    frame: Transform,
    /// The direction in that frame that shows an angle of zero.
    zero: Vec3,
    /// The direction in that frame that shows where the joint is now.
    needle: Vec3,
    screen: Screen,
}

impl LimitHandles {
    /// The handles of the only selected entity, if that is a joint with limits, or a part of a ragdoll.
    pub fn of(session: &Session, screen: Screen) -> Option<Self> {
        let [selected] = session.selection[..] else { return None };
        let world = &session.world;
        let part_joint = || RagdollPart::of(world, selected)?.joint(world);
        let entity = if world.satisfies::<&Joint>(selected) { selected } else { part_joint()? };
        let joint = *world.get::<&Joint>(entity).ok()?;
        let state = session.physics.joint_state(entity)?;

        // An arc is easiest to read where the body itself is, as along a door or a shin.
        let centre = session.physics.body_of(joint.a).and_then(|body| session.physics.center_of_mass(body));
        let arm =
            centre.map_or(Vec3::ZERO, |centre| state.frame_a.rotation.inverse() * (centre - state.frame_a.position));
        let is_off_axis = joint.kind == JointKind::Hinge && arm.with_x(0.0).length() > 0.1 * arm.length().max(1e-3);
        let zero = if is_off_axis { arm.with_x(0.0).normalize() } else { Vec3::Y };
        let needle = state.rotation() * if joint.kind == JointKind::Hinge { zero } else { Vec3::X };
        let handles = Self { entity, joint, frame: state.frame_b, zero, needle, screen };
        (!handles.limits().is_empty()).then_some(handles)
    }

    /// Each limit that the joint has, in radians or metres.
    fn limits(&self) -> Vec<(Limit, f32)> {
        let mut limits = Vec::new();
        if let (JointKind::Hinge | JointKind::Slider | JointKind::Ball, Some([low, high])) =
            (self.joint.kind, self.joint.limits)
        {
            limits.extend([(Limit::Low, low), (Limit::High, high)]);
        }
        if let Some(swing) = self.swing() {
            limits.extend([(Limit::SwingY, swing.x), (Limit::SwingZ, swing.y)]);
        }
        limits
    }

    /// The half angles of a ball joint's cone, about Y and about Z.
    fn swing(&self) -> Option<Vec2> {
        let about_y = self.joint.swing_limit.filter(|_| self.joint.kind == JointKind::Ball)?;
        Some(Vec2::new(about_y, self.joint.swing_limit_z.unwrap_or(about_y)))
    }

    fn is_linear(&self) -> bool {
        self.joint.kind == JointKind::Slider
    }

    /// Where a direction in the joint's frame ends on screen, at the arc's radius.
    fn on_screen(&self, direction: Vec3) -> Option<Vec2> {
        let radius = RADIUS * self.screen.metres_per_point(self.frame.position);
        self.screen.project(self.frame.position + self.frame.rotation * direction * radius)
    }

    /// Where the handle of `limit` is on screen when it has this `value`.
    pub fn position(&self, limit: Limit, value: f32) -> Option<Vec2> {
        let scale = if self.joint.kind == JointKind::Ball { TWIST_SCALE } else { 1.0 };
        match limit {
            Limit::SwingY => self.on_screen(Quat::from_rotation_y(value) * Vec3::X),
            Limit::SwingZ => self.on_screen(Quat::from_rotation_z(value) * Vec3::X),
            _ if self.is_linear() => self.screen.project(self.frame.position + self.frame.rotation * Vec3::X * value),
            _ => self.on_screen(Quat::from_rotation_x(value) * self.zero * scale),
        }
    }

    /// Each handle with its place on screen.
    pub fn handles(&self) -> Vec<(Limit, Vec2)> {
        self.limits().into_iter().filter_map(|(limit, value)| Some((limit, self.position(limit, value)?))).collect()
    }

    /// A limit's value in degrees or metres, and the symbol of that unit.
    pub fn reading(&self, limit: Limit) -> Option<(f32, &'static str)> {
        let (_, value) = self.limits().into_iter().find(|&(other, _)| other == limit)?;
        Some(if self.is_linear() { (value, " m") } else { (value.to_degrees(), "°") })
    }

    /// The lines on screen that show the joint's range: from one limit to the other, and around a cone.
    pub fn outlines(&self) -> Vec<Vec<Vec2>> {
        let fractions = || (0..=48).map(|step| step as f32 / 48.0);
        let mut outlines = Vec::new();
        if let Some([low, high]) = self.joint.limits {
            outlines.push(
                fractions().filter_map(|fraction| self.position(Limit::Low, low + (high - low) * fraction)).collect(),
            );
        }
        if let Some(half_angles) = self.swing() {
            let rim = |fraction: f32| {
                let swing = Vec2::from_angle(fraction * TAU) * half_angles;
                self.on_screen(Quat::from_scaled_axis(Vec3::new(0.0, swing.x, swing.y)) * Vec3::X)
            };
            outlines.push(fractions().filter_map(rim).collect());
        }
        outlines
    }

    /// The joint's anchor on screen, and the tip of the needle that shows its present angle.
    pub fn needle(&self) -> Option<[Vec2; 2]> {
        let needle = if self.is_linear() { Vec3::ZERO } else { self.needle };
        Some([self.on_screen(Vec3::ZERO)?, self.on_screen(needle)?])
    }

    pub fn handle_at(&self, pointer: Vec2) -> Option<Limit> {
        let distances = self.handles().into_iter().map(|(limit, at)| (limit, at.distance(pointer)));
        distances
            .filter(|&(_, distance)| distance < PICK_RADIUS)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(limit, _)| limit)
    }

    /// The whole number of degrees within `[min, max]` that brings a handle nearest to `pointer`, in radians.
    ///
    /// The search goes downhill from the present angle, so the handle never jumps to the far side of an arc that is
    /// seen edge-on.
    fn nearest_angle(&self, limit: Limit, angle: f32, [min, max]: [f32; 2], pointer: Vec2) -> f32 {
        let distance =
            |degrees: f32| self.position(limit, degrees.to_radians()).map_or(f32::MAX, |at| at.distance(pointer));
        let mut degrees = angle.to_degrees().round();
        for step in [1.0, -1.0] {
            while (min..=max).contains(&(degrees + step)) && distance(degrees + step) < distance(degrees) {
                degrees += step;
            }
        }
        // In double precision, as a scene file converts it, so that the file gets the whole number too.
        f64::from(degrees).to_radians() as f32
    }

    /// The joint with `limit` dragged to `pointer`.
    fn dragged(&self, limit: Limit, pointer: Vec2) -> Option<Joint> {
        let mut joint = self.joint;
        let (_, value) = self.limits().into_iter().find(|&(other, _)| other == limit)?;
        if matches!(limit, Limit::SwingY | Limit::SwingZ) {
            let angle = Some(self.nearest_angle(limit, value, SWING_RANGE, pointer));
            let is_second = limit == Limit::SwingZ && joint.swing_limit_z.is_some();
            *(if is_second { &mut joint.swing_limit_z } else { &mut joint.swing_limit }) = angle;
            return Some(joint);
        }
        let [low, high] = joint.limits?;
        let value = if self.is_linear() {
            let travel = self.screen.ray(pointer).along_line(self.frame.position, self.frame.rotation * Vec3::X)?;
            (travel * 1e3).round() / 1e3
        } else {
            // The two limits stay within a full turn of each other, and of zero.
            let range = [(high.to_degrees() - 359.0).max(-359.0), (low.to_degrees() + 359.0).min(359.0)];
            self.nearest_angle(limit, value, range, pointer)
        };
        joint.limits = Some(if limit == Limit::Low { [value.min(high), high] } else { [low, value.max(low)] });
        Some(joint)
    }

    /// Drags the handle of `limit` to `pointer`.
    pub fn drag(&self, session: &mut Session, limit: Limit, pointer: Vec2) {
        if let Some(joint) = self.dragged(limit, pointer).filter(|joint| joint.validate().is_ok()) {
            session.edit("Drag a limit", |edit| {
                edit.change(self.entity, |record| record.joint = Some(joint));
                None
            });
        }
    }
}
