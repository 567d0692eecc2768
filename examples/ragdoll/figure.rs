//! A figure as a game's own loader would give it: bones, weighted vertices and a walk.

use std::f32::consts::TAU;

use topple::glam::{Quat, Vec2, Vec3, vec3};
use topple::physics::Transform;
use topple::physics::ragdoll::Skeleton;

/// In metres a second, at which the feet do not slide.
pub const PACE: f32 = 1.2;

/// A name, the name of its parent, where it starts and ends in the model, and its half width and depth.
type Bone = (&'static str, &'static str, [Vec3; 2], [f32; 2]);

const TRUNK: [Bone; 4] = [
    ("pelvis", "", [vec3(0.0, 0.9, 0.0), vec3(0.0, 1.07, 0.0)], [0.17, 0.11]),
    ("belly", "pelvis", [vec3(0.0, 1.07, 0.0), vec3(0.0, 1.24, 0.0)], [0.15, 0.1]),
    ("chest", "belly", [vec3(0.0, 1.24, 0.0), vec3(0.0, 1.53, 0.0)], [0.19, 0.12]),
    ("head", "chest", [vec3(0.0, 1.54, 0.0), vec3(0.0, 1.8, 0.02)], [0.1, 0.11]),
];
/// The left ones. The right ones mirror them.
const LIMBS: [Bone; 6] = [
    ("arm", "chest", [vec3(0.22, 1.45, 0.0), vec3(0.49, 1.45, 0.0)], [0.05; 2]),
    ("forearm", "arm", [vec3(0.49, 1.45, 0.0), vec3(0.74, 1.45, 0.0)], [0.04; 2]),
    ("hand", "forearm", [vec3(0.74, 1.45, 0.0), vec3(0.91, 1.45, 0.0)], [0.025, 0.05]),
    ("thigh", "pelvis", [vec3(0.1, 0.92, 0.0), vec3(0.1, 0.5, 0.0)], [0.075; 2]),
    ("shin", "thigh", [vec3(0.1, 0.5, 0.0), vec3(0.1, 0.08, 0.0)], [0.055; 2]),
    ("foot", "shin", [vec3(0.1, 0.06, -0.04), vec3(0.1, 0.04, 0.2)], [0.05, 0.04]),
];

pub struct Figure {
    pub skeleton: Skeleton,
    /// Each bone's name with no side, its side as 1 or −1, and its rest transform.
    bones: Vec<(&'static str, f32, Transform)>,
}

impl Figure {
    pub fn new() -> Self {
        let sides = [("left ", 1.0), ("right ", -1.0)].into_iter().flat_map(|side| LIMBS.map(|bone| (side, bone)));
        let (mut figure, mut origins) = (Self { skeleton: Skeleton::new(), bones: Vec::new() }, Vec::<Vec3>::new());
        for ((prefix, side), (name, parent, ends, girth)) in
            TRUNK.map(|bone| (("", 1.0), bone)).into_iter().chain(sides)
        {
            let [from, to] = ends.map(|end| end * vec3(side, 1.0, 1.0));
            let parent = figure.bones.iter().rposition(|bone| bone.0 == parent);
            let rest = Transform::from_position(from - parent.map_or(Vec3::ZERO, |parent| origins[parent]));
            let bone = figure.skeleton.add_bone(format!("{prefix}{name}"), parent, rest);
            figure.bones.push((name, side, rest));
            origins.push(from);

            // A tube with narrowed ends.
            let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
            for (along, width) in [(0.0, 0.65), (0.2, 1.0), (0.8, 1.0), (1.0, 0.65)] {
                for ring in (0..12).map(|n| Vec2::from_angle(n as f32 * TAU / 12.0) * Vec2::from(girth) * width) {
                    figure.skeleton.add_vertex(from.lerp(to, along) + turn * vec3(ring.x, 0.0, ring.y), [(bone, 1.0)]);
                }
            }
        }
        figure
    }

    /// Each bone relative to its parent, `time` seconds into the walk.
    pub fn walk(&self, time: f32) -> Vec<Transform> {
        let pose = |&(name, side, rest): &(&str, f32, Transform)| {
            let (swing, lift) = (side * (time * TAU).sin(), side * (time * TAU).cos());
            rest.with_rotation(match name {
                "thigh" => Quat::from_rotation_x(-0.12 - 0.36 * swing),
                "shin" => Quat::from_rotation_x(0.1 + 0.25 * (1.0 + lift).powi(2)),
                "foot" => Quat::from_rotation_x(-0.12),
                "arm" => Quat::from_rotation_x(0.45 * swing) * Quat::from_rotation_z(-1.35 * side),
                "forearm" => Quat::from_rotation_y(-side * (0.45 - 0.25 * swing)),
                "chest" => Quat::from_rotation_y(0.12 * swing),
                _ => Quat::IDENTITY,
            })
        };
        self.bones.iter().map(pose).collect()
    }
}
