//! Round shapes as point sets.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::{LazyLock, Mutex, PoisonError};

use glam::Vec3;

use crate::Mesh;

fn point_set(points: impl Iterator<Item = Vec3>) -> Mesh {
    Mesh::new(points.collect(), Vec::new()).expect("the points are finite")
}

fn ring(sides: u32, y: f32) -> impl Iterator<Item = Vec3> {
    (0..sides).map(move |side| (side as f32 * TAU / sides as f32).sin_cos()).map(move |(z, x)| Vec3::new(x, y, z))
}

/// A ball of radius 1: a divided octahedron, which reaches its full size along each axis. Its 200 faces are as
/// many as PhysX takes.
pub(super) static BALL: LazyLock<Mesh> = LazyLock::new(|| {
    const DIVISIONS: i32 = 5;
    let range = || -DIVISIONS..=DIVISIONS;
    let lattice = range().flat_map(move |x| range().flat_map(move |y| range().map(move |z| glam::IVec3::new(x, y, z))));
    // The sine spaces the points evenly along each quarter circle.
    let spread = |n: i32| (n as f32 * TAU / (4 * DIVISIONS) as f32).sin();
    let surface = lattice.filter(|point| point.abs().element_sum() == DIVISIONS);
    point_set(surface.map(|point| Vec3::from_array(point.to_array().map(spread)).normalize()))
});

/// A cylinder along Y, of radius 1 and from −1 to 1.
pub(super) static CYLINDER: LazyLock<Mesh> = LazyLock::new(|| point_set(ring(64, -1.0).chain(ring(64, 1.0))));

/// A cone with a base of radius 1 at −1, and its tip at 1.
pub(super) static CONE: LazyLock<Mesh> = LazyLock::new(|| point_set(ring(64, -1.0).chain([Vec3::Y])));

/// A box from −1 to 1.
pub(super) static CUBE: LazyLock<Mesh> = LazyLock::new(|| {
    let side = |corner: u32, bit: u32| if corner & bit == 0 { -1.0 } else { 1.0 };
    point_set((0..8).map(|corner| Vec3::new(side(corner, 1), side(corner, 2), side(corner, 4))))
});

/// A capsule along Y, with `half` from the middle to the centre of each cap.
pub(super) fn capsule(radius: f32, half: f32) -> Mesh {
    let cap = |side: f32| {
        let points = BALL.positions().iter().filter(move |point| point.y * side >= 0.0);
        points.map(move |point| *point * radius + Vec3::Y * half * side)
    };
    point_set(cap(1.0).chain(cap(-1.0)))
}

/// A capsule of radius 1 whose tips are within 1% of `reach` from its middle. Each is made and cooked once, and
/// there are 128 to a doubling.
pub(super) fn capsule_of_about(reach: f32) -> Mesh {
    static MADE: Mutex<BTreeMap<u32, Mesh>> = Mutex::new(BTreeMap::new());
    let rounded = reach.to_bits() & !0xFFFF;
    let half = f32::from_bits(rounded) - 1.0;
    let make = || if half > 0.0 { capsule(1.0, half) } else { BALL.clone() };
    MADE.lock().unwrap_or_else(PoisonError::into_inner).entry(rounded).or_insert_with(make).clone()
}
