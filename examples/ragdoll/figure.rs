//! A figure as a game's own loader would give it: bones, weighted vertices and a walk.

use std::f32::consts::TAU;

use topple::glam::{Quat, Vec2, Vec3, vec3};
use topple::physics::Transform;
use topple::physics::ragdoll::Skeleton;

/// The walking speed at which the feet do not slide, in m/s.
pub const WALK_SPEED: f32 = 1.2;

/// A bone and the tube of vertices around it.
#[derive(Clone, Copy)]
struct Bone {
    name: &'static str,
    /// The parent's name, or "" for the root.
    parent: &'static str,
    /// Where the bone starts and ends, in model space.
    ends: [Vec3; 2],
    /// Half the tube's width and depth.
    half_size: [f32; 2],
}

const fn bone(name: &'static str, parent: &'static str, ends: [Vec3; 2], half_size: [f32; 2]) -> Bone {
    Bone { name, parent, ends, half_size }
}

const TRUNK: [Bone; 4] = [
    bone("pelvis", "", [vec3(0.0, 0.9, 0.0), vec3(0.0, 1.07, 0.0)], [0.17, 0.11]),
    bone("belly", "pelvis", [vec3(0.0, 1.07, 0.0), vec3(0.0, 1.24, 0.0)], [0.15, 0.1]),
    bone("chest", "belly", [vec3(0.0, 1.24, 0.0), vec3(0.0, 1.53, 0.0)], [0.19, 0.12]),
    bone("head", "chest", [vec3(0.0, 1.54, 0.0), vec3(0.0, 1.8, 0.02)], [0.1, 0.11]),
];
/// The bones of the left limbs. The right limbs mirror them.
const LIMBS: [Bone; 6] = [
    bone("arm", "chest", [vec3(0.22, 1.45, 0.0), vec3(0.49, 1.45, 0.0)], [0.05; 2]),
    bone("forearm", "arm", [vec3(0.49, 1.45, 0.0), vec3(0.74, 1.45, 0.0)], [0.04; 2]),
    bone("hand", "forearm", [vec3(0.74, 1.45, 0.0), vec3(0.91, 1.45, 0.0)], [0.025, 0.05]),
    bone("thigh", "pelvis", [vec3(0.1, 0.92, 0.0), vec3(0.1, 0.5, 0.0)], [0.075; 2]),
    bone("shin", "thigh", [vec3(0.1, 0.5, 0.0), vec3(0.1, 0.08, 0.0)], [0.055; 2]),
    bone("foot", "shin", [vec3(0.1, 0.06, -0.04), vec3(0.1, 0.04, 0.2)], [0.05, 0.04]),
];

pub struct Figure {
    pub skeleton: Skeleton,
    bones: Vec<RestBone>,
}

/// A bone of the skeleton in the rest pose.
struct RestBone {
    /// The name without "left " or "right ".
    name: &'static str,
    /// −1 for the right side, otherwise 1.
    side: f32,
    /// Where the bone starts, in model space.
    origin: Vec3,
    /// The transform relative to the parent.
    rest: Transform,
}

impl Figure {
    pub fn new() -> Self {
        let mut figure = Self { skeleton: Skeleton::new(), bones: Vec::new() };
        for bone in TRUNK {
            figure.add_bone(bone, "", 1.0);
        }
        for bone in LIMBS {
            figure.add_bone(bone, "left ", 1.0);
        }
        for bone in LIMBS {
            figure.add_bone(bone, "right ", -1.0);
        }
        figure
    }

    fn add_bone(&mut self, bone: Bone, prefix: &str, side: f32) {
        let [from, to] = bone.ends.map(|end| end * vec3(side, 1.0, 1.0));
        // The latest bone with the parent's name is the one on this side.
        let parent = self.bones.iter().rposition(|other| other.name == bone.parent);
        let parent_origin = parent.map_or(Vec3::ZERO, |parent| self.bones[parent].origin);
        let rest = Transform::from_position(from - parent_origin);
        let index = self.skeleton.add_bone(format!("{prefix}{}", bone.name), parent, rest);
        self.bones.push(RestBone { name: bone.name, side, origin: from, rest });

        // The vertices form a tube with narrowed ends.
        let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        for (fraction, width) in [(0.0, 0.65), (0.2, 1.0), (0.8, 1.0), (1.0, 0.65)] {
            for n in 0..12 {
                let offset = Vec2::from_angle(n as f32 * TAU / 12.0) * Vec2::from(bone.half_size) * width;
                let position = from.lerp(to, fraction) + rotation * vec3(offset.x, 0.0, offset.y);
                self.skeleton.add_vertex(position, [(index, 1.0)]);
            }
        }
    }

    /// Each bone's transform relative to its parent, `time` seconds into the walk.
    pub fn walk(&self, time: f32) -> Vec<Transform> {
        let pose = |&RestBone { name, side, rest, .. }: &RestBone| {
            let swing = side * (time * TAU).sin();
            let lift = side * (time * TAU).cos();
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
