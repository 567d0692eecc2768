//! The shapes and poses that both libraries are given.

use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{Quat, Vec3};
use parry3d::shape::SharedShape;
use topple_gjk::{Capsule, Cuboid, Cylinder, Hull, Pose, Sphere, Support, Triangle, time_of_impact};

/// One shape, in each library's representation.
pub struct BenchShape<S> {
    pub topple: S,
    pub parry: SharedShape,
}

pub fn direction(rng: &mut Rng) -> Vec3 {
    let z = rng.f32() * 2.0 - 1.0;
    let angle = rng.f32() * TAU;
    let ring = (1.0 - z * z).sqrt();
    Vec3::new(ring * angle.cos(), ring * angle.sin(), z)
}

fn rotation(rng: &mut Rng) -> Quat {
    let fraction = rng.f32();
    let first = (rng.f32() * TAU).sin_cos();
    let second = (rng.f32() * TAU).sin_cos();
    let p = fraction.sqrt();
    let q = (1.0 - fraction).sqrt();
    Quat::from_xyzw(p * first.0, p * first.1, q * second.0, q * second.1)
}

/// Random points on a unit sphere, so that every point is a vertex.
pub fn hull(vertices: usize, seed: u64) -> BenchShape<Hull> {
    let mut rng = Rng::with_seed(seed);
    let points: Vec<Vec3> = (0..vertices).map(|_| direction(&mut rng)).collect();
    BenchShape { topple: Hull::new(&points).unwrap(), parry: SharedShape::convex_hull(&points).unwrap() }
}

pub fn cuboid() -> BenchShape<Cuboid> {
    BenchShape { topple: Cuboid::new(Vec3::new(1.0, 1.4, 2.0)).unwrap(), parry: SharedShape::cuboid(0.5, 0.7, 1.0) }
}

pub fn sphere() -> BenchShape<Sphere> {
    BenchShape { topple: Sphere::new(0.8).unwrap(), parry: SharedShape::ball(0.8) }
}

pub fn capsule() -> BenchShape<Capsule> {
    BenchShape { topple: Capsule::new(0.4, 2.0).unwrap(), parry: SharedShape::capsule_y(0.6, 0.4) }
}

pub fn cylinder() -> BenchShape<Cylinder> {
    BenchShape { topple: Cylinder::new(0.6, 1.6).unwrap(), parry: SharedShape::cylinder(0.8, 0.6) }
}

pub fn triangle() -> BenchShape<Triangle> {
    let a = Vec3::new(1.0, 0.0, 0.0);
    let b = Vec3::new(-0.5, 0.9, 0.0);
    let c = Vec3::new(-0.5, -0.9, 0.0);
    BenchShape { topple: Triangle::new(a, b, c).unwrap(), parry: SharedShape::triangle(a, b, c) }
}

/// Random rotations, with B in a random direction from A, at `distance_factor` times the contact distance.
pub fn near_contact(a: &impl Support, b: &impl Support, distance_factor: Range<f32>, count: usize) -> Vec<[Pose; 2]> {
    let mut rng = Rng::with_seed(7);
    let poses = std::iter::repeat_with(|| {
        let origin = direction(&mut rng) * 5.0;
        let away = direction(&mut rng);
        let pose_a = Pose::new(origin, rotation(&mut rng), Vec3::ONE);
        let mut pose_b = Pose::new(origin + away * 4.0, rotation(&mut rng), Vec3::ONE);
        let contact_distance = 4.0 - time_of_impact(a, &pose_a, Vec3::ZERO, b, &pose_b, -away, 4.0)?.t;
        pose_b.position = origin
            + away
                * contact_distance
                * (distance_factor.start + (distance_factor.end - distance_factor.start) * rng.f32());
        Some([pose_a, pose_b])
    });
    poses.flatten().take(count).collect()
}

/// The poses some frames later: each frame, B rotates by half a degree and moves 2 mm.
pub fn drifted(poses: &[[Pose; 2]], frames: usize) -> impl Iterator<Item = [Pose; 2]> {
    let mut rng = Rng::with_seed(8);
    poses.iter().map(move |&[a, mut b]| {
        b.position += direction(&mut rng) * 0.002 * frames as f32;
        b.rotation *= Quat::from_axis_angle(direction(&mut rng), 0.5f32.to_radians() * frames as f32);
        [a, b]
    })
}

pub fn parry_pose(pose: &Pose) -> parry3d::math::Pose {
    parry3d::math::Pose::from_parts(pose.position, pose.rotation.normalize())
}
