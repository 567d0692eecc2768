//! The lines over the scene: tethers, the physics overlays, and a body's trail.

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
/// A velocity's arrow is the way that it goes in this many seconds.
const ARROW_SECONDS: f32 = 0.25;

/// Which overlays are on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Overlays {
    pub colliders: bool,
    pub aabbs: bool,
    pub contacts: bool,
    pub joints: bool,
    pub sleep: bool,
}

impl Line {
    pub fn new(start: Vec3, end: Vec3, color: [f32; 3]) -> Self {
        let [r, g, b] = color.map(|channel| (channel * 255.0) as u8);
        Self { start, end, color: [r, g, b, 255] }
    }
}

impl Overlays {
    /// The lines that are hidden by what is in front, and those that are not. A selected joint always shows,
    /// and so does a selected collider that is not what the entity is drawn as.
    pub fn lines(self, world: &World, physics: &PhysicsSystem, selected: &HashSet<Entity>) -> [Vec<Line>; 2] {
        let unseen = |&entity: &Entity| world.satisfies::<hecs::Or<&Mesh, hecs::Or<&Visual, &Hidden>>>(entity);
        let mut options = DebugOptions::NONE;
        options.shapes = self.colliders || selected.iter().any(unseen);
        options.aabbs = self.aabbs;
        options.contacts = self.contacts;
        options.joints = self.joints || selected.iter().any(|&entity| world.satisfies::<&Joint>(entity));
        let (mut found, mut lines, mut on_top) = (Vec::<DebugLine>::new(), Vec::new(), Vec::new());
        if options.shapes || options.aabbs || options.contacts || options.joints {
            physics.debug_lines(options, &mut found);
        }
        for found in found {
            let (line, is_selected) =
                (Line::new(found.from, found.to, found.kind.color()), selected.contains(&found.entity));
            match found.kind {
                LineKind::Aabb => lines.push(line),
                LineKind::Contact => on_top.push(line),
                LineKind::Joint if is_selected => on_top.push(Line { color: SELECTED, ..line }),
                LineKind::Joint => on_top.extend(self.joints.then_some(line)),
                _ if is_selected && unseen(&found.entity) => {
                    // Faint where it is inside the mesh or behind it, so that the fit can be judged.
                    lines.push(Line { color: SELECTED, ..line });
                    on_top.push(Line { color: [SELECTED[0], SELECTED[1], SELECTED[2], 50], ..line });
                }
                _ => lines.extend(self.colliders.then_some(line)),
            }
        }
        draw_forces(&mut on_top, world, |entity| self.contacts || selected.contains(&entity));
        [lines, on_top]
    }
}

/// Rods, ropes and springs, which are part of what a scene looks like.
pub(crate) fn draw_tethers(list: &mut DrawList, world: &World, posed: impl Fn(Entity) -> Option<Transform>) {
    for joint in world.query::<&Joint>().without::<&Hidden>().iter().filter(|joint| joint.kind.has_length()) {
        let end = |entity: Option<Entity>, anchor| match entity {
            Some(entity) => {
                posed(entity).or_else(|| world_transform(world, entity)).map(|pose| pose.transform_point(anchor))
            }
            None => Some(anchor),
        };
        let (Some(a), Some(b)) = (end(Some(joint.a), joint.anchor_a), end(joint.b, joint.anchor_b)) else { continue };
        let color = if joint.kind == JointKind::Rope { [0.90, 0.78, 0.55] } else { [0.88, 0.90, 0.94] };
        let (pieces, length) = (if joint.kind == JointKind::Spring { 64 } else { 1 }, a.distance(b));
        let (u, v) = (b - a).normalize_or(Vec3::Y).any_orthonormal_pair();
        let point = |piece: u32| {
            let (sin, cos) = (piece as f32 * TAU / 8.0).sin_cos();
            let radius = if piece.is_multiple_of(pieces) { 0.0 } else { (length * 0.1).min(0.08) };
            a.lerp(b, piece as f32 / pieces as f32) + (u * cos + v * sin) * radius
        };
        list.lines.extend((0..pieces).map(|piece| Line::new(point(piece), point(piece + 1), color)));
    }
}

/// The way that a body has come to `here`, and its velocity there.
pub(crate) fn draw_motion(list: &mut DrawList, trail: impl Iterator<Item = Vec3>, here: Vec3, velocity: Vec3) {
    let points: Vec<_> = trail.chain([here]).collect();
    list.lines.extend(points.windows(2).map(|ends| Line { start: ends[0], end: ends[1], color: TRAIL }));
    if velocity.length() > 0.02 {
        list.top_lines.extend(arrow(here, here + velocity * ARROW_SECONDS, VELOCITY));
    }
}
