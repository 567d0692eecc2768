//! The lines drawn over the scene: tethers, the physics overlays, and a body's trail.

use std::collections::HashSet;
use std::f32::consts::TAU;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{
    DebugLine, DebugOptions, Joint, JointKind, LineKind, Mesh, PhysicsSystem, Transform, world_transform,
};

use super::arrows::arrow;
use super::vehicles::draw_forces;
use crate::render::{DrawList, Line};
use crate::{Hidden, Visual};

const SELECTED: [u8; 4] = [130, 255, 150, 255];
const TRAIL: [u8; 4] = [104, 170, 250, 255];
const VELOCITY: [u8; 4] = [255, 176, 64, 255];
/// A velocity arrow is as long as the distance covered in this many seconds.
const ARROW_SECONDS: f32 = 0.25;

/// The cracks and anchors of at most this many selected entities are shown, since they are worked out in each frame.
const MAX_BREAKING_PREVIEWS: usize = 16;

/// Which overlays are on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Overlays {
    pub colliders: bool,
    pub aabbs: bool,
    pub contacts: bool,
    pub joints: bool,
    pub sleep: bool,
}

/// The lines of the overlays.
#[derive(Default)]
pub(crate) struct OverlayLines {
    /// Lines that geometry in front of them hides.
    pub depth_tested: Vec<Line>,
    /// Lines that are drawn over everything.
    pub on_top: Vec<Line>,
}

impl Line {
    pub fn new(start: Vec3, end: Vec3, color: [f32; 3]) -> Self {
        let [r, g, b] = color.map(|channel| (channel * 255.0) as u8);
        Self { start, end, color: [r, g, b, 255] }
    }
}

impl Overlays {
    /// Builds the lines of the overlays that are on. A selected joint is always shown, and so is the collider of a
    /// selected entity that is drawn as something else.
    pub fn lines(self, world: &World, physics: &PhysicsSystem, selected: &HashSet<Entity>) -> OverlayLines {
        let has_other_visual =
            |&entity: &Entity| world.satisfies::<hecs::Or<&Mesh, hecs::Or<&Visual, &Hidden>>>(entity);
        let mut options = DebugOptions::NONE;
        options.shapes = self.colliders || selected.iter().any(has_other_visual);
        options.aabbs = self.aabbs;
        options.contacts = self.contacts;
        options.joints = self.joints || selected.iter().any(|&entity| world.satisfies::<&Joint>(entity));
        let mut found = Vec::<DebugLine>::new();
        let mut lines = Vec::new();
        let mut on_top = Vec::new();
        if options.shapes || options.aabbs || options.contacts || options.joints {
            physics.debug_lines(options, &mut found);
        }
        for &entity in selected.iter().take(MAX_BREAKING_PREVIEWS) {
            physics.breaking_lines(entity, &mut found);
        }
        for found in found {
            let line = Line::new(found.from, found.to, found.kind.color());
            let is_selected = selected.contains(&found.entity);
            match found.kind {
                LineKind::Aabb | LineKind::Crack => lines.push(line),
                LineKind::Contact | LineKind::Anchor => on_top.push(line),
                LineKind::Joint if is_selected => on_top.push(Line { color: SELECTED, ..line }),
                LineKind::Joint if self.joints => on_top.push(line),
                LineKind::Joint => {}
                _ if is_selected && has_other_visual(&found.entity) => {
                    // The collider is faint where it is inside or behind the mesh, which shows how well it fits.
                    lines.push(Line { color: SELECTED, ..line });
                    on_top.push(Line { color: [SELECTED[0], SELECTED[1], SELECTED[2], 50], ..line });
                }
                _ if self.colliders => lines.push(line),
                _ => {}
            }
        }
        draw_forces(&mut on_top, world, |entity| self.contacts || selected.contains(&entity));
        OverlayLines { depth_tested: lines, on_top }
    }
}

/// Draws rods, ropes, springs and pulleys. They are part of the scene's appearance, and not an overlay.
pub(crate) fn draw_tethers(list: &mut DrawList, world: &World, pose_override: impl Fn(Entity) -> Option<Transform>) {
    for joint in world.query::<&Joint>().without::<&Hidden>().iter().filter(|joint| joint.kind.has_length()) {
        let end = |entity: Option<Entity>, anchor| match entity {
            Some(entity) => pose_override(entity)
                .or_else(|| world_transform(world, entity))
                .map(|pose| pose.transform_point(anchor)),
            None => Some(anchor),
        };
        let (Some(a), Some(b)) = (end(Some(joint.a), joint.anchor_a), end(joint.b, joint.anchor_b)) else { continue };
        let is_rope = matches!(joint.kind, JointKind::Rope | JointKind::Pulley);
        let color = if is_rope { [0.90, 0.78, 0.55] } else { [0.88, 0.90, 0.94] };
        if joint.kind == JointKind::Pulley {
            let points = [a, joint.over_a, joint.over_b, b];
            list.lines.extend(points.windows(2).map(|ends| Line::new(ends[0], ends[1], color)));
            continue;
        }
        let segments = if joint.kind == JointKind::Spring { 64 } else { 1 };
        let length = a.distance(b);
        let (u, v) = (b - a).normalize_or(Vec3::Y).any_orthonormal_pair();
        let point = |segment: u32| {
            let (sin, cos) = (segment as f32 * TAU / 8.0).sin_cos();
            let radius = if segment.is_multiple_of(segments) { 0.0 } else { (length * 0.1).min(0.08) };
            a.lerp(b, segment as f32 / segments as f32) + (u * cos + v * sin) * radius
        };
        list.lines.extend((0..segments).map(|segment| Line::new(point(segment), point(segment + 1), color)));
    }
}

/// Draws a body's trail up to `position`, and an arrow for its velocity.
pub(crate) fn draw_motion(list: &mut DrawList, trail: impl Iterator<Item = Vec3>, position: Vec3, velocity: Vec3) {
    let points: Vec<_> = trail.chain([position]).collect();
    list.lines.extend(points.windows(2).map(|ends| Line { start: ends[0], end: ends[1], color: TRAIL }));
    if velocity.length() > 0.02 {
        list.top_lines.extend(arrow(position, position + velocity * ARROW_SECONDS, VELOCITY));
    }
}
