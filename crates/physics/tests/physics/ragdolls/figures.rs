//! Skinned figures of tubes. Their bones have random axes, as no two rigs agree on those.

use std::f32::consts::TAU;

use fastrand::Rng;
use topple_physics::ragdoll::{RagdollDesc, Skeleton};

use crate::fixture::*;

pub struct Figure {
    pub skeleton: Skeleton,
    /// Each bone at rest: its name, its parent, and its place in the model.
    pub bones: Vec<(String, Option<usize>, Transform)>,
    /// From the space in which it stands along +Y, faces +Z and is in metres.
    pub space: Transform,
    random: Rng,
}

/// How a person is rigged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    /// A bone beside each forearm has its weights.
    TwistBones,
    /// Each long bone is two.
    Divided,
    /// The arms and the feet hang from the root, as from inverse kinematics.
    Controls,
}

pub fn any_turn(random: &mut Rng) -> Quat {
    Quat::from_array([(); 4].map(|()| random.f32() - 0.5)).normalize()
}

impl Figure {
    fn new(space: Transform, seed: u64) -> Self {
        let skeleton = Skeleton::new().with_up(space.rotation * Vec3::Y);
        Self { skeleton, bones: Vec::new(), space, random: Rng::with_seed(seed) }
    }

    /// With a `radius` of zero it has no vertices.
    fn bone(&mut self, name: &str, parent: Option<usize>, [from, to]: [Vec3; 2], radius: f32) -> usize {
        let place =
            Transform::from_position(self.space.transform_point(from)).with_rotation(any_turn(&mut self.random));
        let rest = parent.map_or(place, |parent| place.relative_to(&self.bones[parent].2));
        let bone = self.skeleton.add_bone(name, parent, rest);
        self.bones.push((name.into(), parent, place));
        let (u, v) = (to - from).normalize().any_orthonormal_pair();
        for (along, width) in [(0.0, 0.6), (0.15, 1.0), (0.85, 1.0), (1.0, 0.6)].into_iter().filter(|_| radius > 0.0) {
            for around in (0..8).map(|n| Vec2::from_angle(n as f32 * TAU / 8.0) * radius * width) {
                let vertex = from.lerp(to, along) + u * around.x + v * around.y;
                self.skeleton.add_vertex(self.space.transform_point(vertex), [(bone, 1.0)]);
            }
        }
        bone
    }

    /// 1.8 m tall, with its arms out and all its limbs straight.
    pub fn person(style: Style, space: Transform, seed: u64) -> Self {
        let mut figure = Self::new(space, seed);
        let root = figure.bone("root", None, [Vec3::ZERO, Vec3::Y], 0.0);
        let (mut trunk, mut above) = (Vec::new(), root);
        for (name, from, to, radius) in [
            ("pelvis", 0.92, 1.08, 0.14),
            ("belly", 1.08, 1.25, 0.13),
            ("chest", 1.25, 1.5, 0.15),
            ("neck", 1.5, 1.58, 0.05),
            ("head", 1.58, 1.8, 0.1),
        ] {
            above = figure.bone(name, Some(above), [Vec3::Y * from, Vec3::Y * to], radius);
            trunk.push(above);
        }
        figure.bone("jaw", Some(above), [vec3(0.0, 1.63, 0.02), vec3(0.0, 1.6, 0.09)], 0.03);
        for (side, x) in [("left", 1.0), ("right", -1.0)] {
            let mut add = |name: &str, parent: usize, [from, to]: [Vec3; 2], radius: f32, is_long: bool| {
                let ([from, to], name) = ([from, to].map(|end| end * vec3(x, 1.0, 1.0)), format!("{side} {name}"));
                match style {
                    Style::Divided if is_long => {
                        let first = figure.bone(&name, Some(parent), [from, from.midpoint(to)], radius);
                        figure.bone(&format!("{name} 2"), Some(first), [from.midpoint(to), to], radius)
                    }
                    Style::TwistBones if is_long => {
                        let bare = figure.bone(&name, Some(parent), [from, to], 0.0);
                        figure.bone(&format!("{name} twist"), Some(bare), [from, to], radius);
                        bare
                    }
                    _ => figure.bone(&name, Some(parent), [from, to], radius),
                }
            };
            let loose = |parent: usize| if style == Style::Controls { root } else { parent };
            let out = |from: f32, to: f32| [vec3(from, 1.43, 0.0), vec3(to, 1.43, 0.0)];
            let collar = add("collar", loose(trunk[2]), out(0.04, 0.19), 0.04, false);
            let arm = add("arm", collar, out(0.19, 0.47), 0.048, true);
            let forearm = add("forearm", arm, out(0.47, 0.72), 0.04, true);
            let hand = add("hand", forearm, out(0.72, 0.81), 0.035, false);
            for finger in 0..4 {
                let ends = out(0.81, 0.9).map(|end| end.with_z(0.02 * finger as f32 - 0.03));
                add(&format!("finger {finger}"), hand, ends, 0.009, false);
            }
            let down = |from: f32, to: f32| [vec3(0.1, from, 0.0), vec3(0.1, to, 0.0)];
            let thigh = add("thigh", trunk[0], down(0.92, 0.5), 0.075, true);
            let shin = add("shin", thigh, down(0.5, 0.08), 0.055, true);
            let foot = add("foot", loose(shin), [vec3(0.1, 0.08, 0.0), vec3(0.1, 0.04, 0.13)], 0.04, false);
            add("toes", foot, [vec3(0.1, 0.03, 0.13), vec3(0.1, 0.025, 0.2)], 0.025, false);
        }
        figure
    }

    /// With straight front legs, and hind ones that zigzag.
    pub fn dog(space: Transform, seed: u64) -> Self {
        let mut figure = Self::new(space, seed);
        let mut chain = |names: &[String], mut parent: Option<usize>, x: f32, path: &[(f32, f32)], radius: f32| {
            let add = |(name, ends): (&String, &[(f32, f32)])| {
                *parent.insert(figure.bone(name, parent, [ends[0], ends[1]].map(|(y, z)| vec3(x, y, z)), radius))
            };
            names.iter().zip(path.windows(2)).map(add).collect::<Vec<_>>()
        };
        let named = |side: &str, names: &[&str]| names.iter().map(|name| format!("{side}{name}")).collect::<Vec<_>>();
        let back = chain(&named("", &["hips", "chest"]), None, 0.0, &[(0.55, -0.3), (0.55, 0.0), (0.55, 0.3)], 0.12);
        chain(&named("", &["neck", "head"]), Some(back[1]), 0.0, &[(0.58, 0.3), (0.7, 0.42), (0.68, 0.64)], 0.07);
        chain(&named("", &["tail", "tip"]), Some(back[0]), 0.0, &[(0.6, -0.32), (0.75, -0.45), (0.9, -0.5)], 0.02);
        for (side, x) in [("left ", 0.09), ("right ", -0.09)] {
            let front = [(0.5, 0.24), (0.3, 0.24), (0.13, 0.24), (0.0, 0.24)];
            chain(&named(side, &["arm", "forearm", "paw"]), Some(back[1]), x, &front, 0.03);
            let hind = [(0.5, -0.25), (0.32, -0.17), (0.17, -0.3), (0.0, -0.27)];
            chain(&named(side, &["thigh", "shin", "hock"]), Some(back[0]), x, &hind, 0.03);
        }
        figure
    }

    pub fn fit(&self) -> RagdollDesc {
        RagdollDesc::fit(&self.skeleton, 70.0).unwrap()
    }

    /// The pose in which each bone is turned at its origin by `turn` of its name, about axes that its parent carries.
    pub fn posed(&self, turn: impl Fn(&str) -> Quat) -> Vec<Transform> {
        let local = |(name, parent, place): &(String, Option<usize>, Transform)| {
            let turned =
                place.with_rotation(self.space.rotation * turn(name) * self.space.rotation.inverse() * place.rotation);
            parent.map_or(turned, |parent| turned.relative_to(&self.bones[parent].2))
        };
        self.bones.iter().map(local).collect()
    }

    /// A person who takes two steps a second.
    pub fn walking(&self, time: f32) -> Vec<Transform> {
        self.posed(|name| {
            let side = if name.starts_with("left") { 1.0 } else { -1.0 };
            let (swing, lift) = (side * (time * TAU).sin(), side * (time * TAU).cos());
            match name.rsplit(' ').next().unwrap() {
                "thigh" => Quat::from_rotation_x(-0.15 - 0.4 * swing),
                "shin" => Quat::from_rotation_x(0.55 + 0.5 * lift),
                "foot" => Quat::from_rotation_x(0.2 * swing),
                "arm" => Quat::from_rotation_x(0.5 * swing) * Quat::from_rotation_z(-1.3 * side),
                "forearm" => Quat::from_rotation_y(-side * (0.5 - 0.3 * swing)),
                "chest" => Quat::from_rotation_y(0.15 * swing),
                _ => Quat::IDENTITY,
            }
        })
    }
}

pub fn person() -> Figure {
    Figure::person(Style::Plain, Transform::IDENTITY, 0)
}
