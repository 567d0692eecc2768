//! Point sets for the hulls of the basic shapes, at unit size.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::{LazyLock, Mutex, PoisonError};

use glam::Vec3;

use crate::Mesh;

fn point_set(points: impl Iterator<Item = Vec3>) -> Mesh {
    Mesh::new(points.collect(), Vec::new()).expect("the points are finite")
}

/// The corners of a regular polygon of radius 1, around the Y axis and at the height `y`.
fn ring(sides: u32, y: f32) -> impl Iterator<Item = Vec3> {
    (0..sides).map(move |side| (side as f32 * TAU / sides as f32).sin_cos()).map(move |(z, x)| Vec3::new(x, y, z))
}

/// A sphere of radius 1. It is a subdivided octahedron, which reaches its full size along each axis. One more
/// subdivision would take its 200 faces past PhysX's limit.
pub(super) static SPHERE: LazyLock<Mesh> = LazyLock::new(|| {
    const DIVISIONS: i32 = 5;
    let range = || -DIVISIONS..=DIVISIONS;
    let lattice = range().flat_map(move |x| range().flat_map(move |y| range().map(move |z| glam::IVec3::new(x, y, z))));
    // The sine spaces the points evenly along each quarter circle.
    let coordinate = |n: i32| (n as f32 * TAU / (4 * DIVISIONS) as f32).sin();
    let surface = lattice.filter(|point| point.abs().element_sum() == DIVISIONS);
    point_set(surface.map(|point| Vec3::from_array(point.to_array().map(coordinate)).normalize()))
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

/// A capsule along Y. `half_length` is the distance from its centre to the centre of each cap.
pub(super) fn capsule(radius: f32, half_length: f32) -> Mesh {
    let cap = |side: f32| {
        let points = SPHERE.positions().iter().filter(move |point| point.y * side >= 0.0);
        points.map(move |point| *point * radius + Vec3::Y * half_length * side)
    };
    point_set(cap(1.0).chain(cap(-1.0)))
}

/// A capsule of radius 1 whose half height is within 1% of `half_height`.
///
/// The height is rounded to one of 128 values per doubling, so that each such capsule is made and cooked only once.
pub(super) fn approximate_capsule(half_height: f32) -> Mesh {
    static CACHE: Mutex<BTreeMap<u32, Mesh>> = Mutex::new(BTreeMap::new());
    let rounded = half_height.to_bits() & !0xFFFF;
    let half_length = f32::from_bits(rounded) - 1.0;
    let make = || if half_length > 0.0 { capsule(1.0, half_length) } else { SPHERE.clone() };
    CACHE.lock().unwrap_or_else(PoisonError::into_inner).entry(rounded).or_insert_with(make).clone()
}
