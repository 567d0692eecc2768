//! `topple-gjk`.

use glam::{Quat, Vec3};
use std::fmt::{Debug, Display};
use topple_gjk::*;

use super::Auto;

use topple_gjk::glam as _;
fn aabb_(a: &(impl Support + ?Sized), b: &Pose) -> Aabb { aabb(a, b) }
fn aabb_intersect_(a: &(impl Support + ?Sized), b: &Pose, c: &(impl Support + ?Sized), d: &Pose) -> bool {
    aabb_intersect(a, b, c, d) }
fn cast_ray_(a: &(impl Support + ?Sized), b: &Pose, c: Vec3, d: Vec3, e: f32) -> Option<Hit> { cast_ray(a, b, c, d, e) }
fn distance_(a: &(impl Support + ?Sized), b: &Pose, c: &(impl Support + ?Sized), d: &Pose) -> Distance { distance(a,
    b, c, d) }
fn has_intersect_(a: &(impl Support + ?Sized), b: &Pose, c: &(impl Support + ?Sized), d: &Pose) -> bool {
    has_intersect(a, b, c, d) }
fn penetration_(a: &(impl Support + ?Sized), b: &Pose, c: &(impl Support + ?Sized),
    d: &Pose) -> Option<Penetration> { penetration(a, b, c, d) }
fn time_of_impact_(a: &(impl Support + ?Sized), b: &Pose, c: Vec3, d: &(impl Support + ?Sized), e: &Pose, f: Vec3,
    g: f32) -> Option<Hit> { time_of_impact(a, b, c, d, e, f, g) }

traits!(Aabb: Auto + Clone + Copy + Debug + PartialEq);
fields!(Aabb { min: Vec3, max: Vec3 });
const _: fn(Vec3, Vec3) -> Aabb = |min, max| Aabb { min, max };
fn aabb_from_points(a: impl IntoIterator<Item = Vec3>) -> Option<Aabb> { Aabb::from_points(a) }
const _: fn(&Aabb) -> Vec3 = Aabb::center;
const _: fn(&Aabb) -> Vec3 = Aabb::size;
const _: fn(Aabb, Aabb) -> Aabb = Aabb::union;
const _: fn(Aabb, Aabb) -> bool = Aabb::intersects;
const _: fn(Aabb, f32) -> Aabb = Aabb::grown;
const _: fn(&Aabb) -> Vec3 = Aabb::half_size;

traits!(Capsule: Auto + Clone + Copy + Debug + PartialEq + Support);
const _: fn(f32, f32) -> Result<Capsule, ShapeError> = Capsule::new;

traits!(Cuboid: Auto + Clone + Copy + Debug + PartialEq + Support);
const _: fn(Vec3) -> Result<Cuboid, ShapeError> = Cuboid::new;

traits!(Cylinder: Auto + Clone + Copy + Debug + PartialEq + Support);
const _: fn(f32, f32) -> Result<Cylinder, ShapeError> = Cylinder::new;

traits!(Distance: Auto + Clone + Copy + Debug + PartialEq);
fields!(Distance { distance: f32, point_a: Vec3, point_b: Vec3 });

traits!(Hit: Auto + Clone + Copy + Debug + PartialEq);
fields!(Hit { t: f32, point: Vec3, normal: Vec3 });

traits!(Hull: Auto + Clone + Support + Debug);
const _: fn(&[Vec3]) -> Result<Hull, ShapeError> = Hull::new;
const _: fn(&Hull) -> &[Vec3] = Hull::vertices;
const _: fn(&Hull) -> &[[u32; 3]] = Hull::triangles;
const _: fn(&Hull) -> f32 = Hull::volume;

traits!(PairCache: Auto + Clone + Copy + Debug + Default);
const fn pair_cache_new() -> PairCache { PairCache::new() }
fn pair_cache_has_intersect(a: &mut PairCache, b: &(impl Support + ?Sized), c: &Pose, d: &(impl Support + ?Sized),
    e: &Pose) -> bool { PairCache::has_intersect(a, b, c, d, e) }
fn pair_cache_distance(a: &mut PairCache, b: &(impl Support + ?Sized), c: &Pose, d: &(impl Support + ?Sized),
    e: &Pose) -> Distance { PairCache::distance(a, b, c, d, e) }
fn pair_cache_penetration(a: &mut PairCache, b: &(impl Support + ?Sized), c: &Pose, d: &(impl Support + ?Sized),
    e: &Pose) -> Option<Penetration> { PairCache::penetration(a, b, c, d, e) }

traits!(Penetration: Auto + Clone + Copy + Debug + PartialEq);
fields!(Penetration { depth: f32, normal: Vec3, point_a: Vec3, point_b: Vec3 });

traits!(Pose: Auto + Clone + Copy + Debug + PartialEq + Default);
fields!(Pose { position: Vec3, rotation: Quat, scale: Vec3 });
const _: Pose = Pose::IDENTITY;
const fn pose_new(a: Vec3, b: Quat, c: Vec3) -> Pose { Pose::new(a, b, c) }
const fn pose_from_position(a: Vec3) -> Pose { Pose::from_position(a) }

traits!(ShapeError: Auto + Clone + Copy + Debug + PartialEq + std::error::Error + Display);
patterns!(ShapeError: ShapeError::Empty, ShapeError::NonFinitePoint { .. }, ShapeError::BadLength { .. },
    ShapeError::CapsuleTooShort { .. }, _);
const _: fn(ShapeError) -> Option<(usize, Vec3,)> = |it| match it { ShapeError::NonFinitePoint { index, point,
    .. } => Some((index, point,)), _ => None };
const _: fn(ShapeError) -> Option<(&'static str, f32,)> = |it| match it { ShapeError::BadLength { name, value,
    .. } => Some((name, value,)), _ => None };
const _: fn(ShapeError) -> Option<(f32, f32,)> = |it| match it { ShapeError::CapsuleTooShort { radius, height,
    .. } => Some((radius, height,)), _ => None };

traits!(Sphere: Auto + Clone + Copy + Debug + PartialEq + Support);
const _: fn(f32) -> Result<Sphere, ShapeError> = Sphere::new;

#[derive(Clone)] struct OwnSupport;
impl Support for OwnSupport {
    fn support(&self, _: Vec3) -> Vec3 { unreachable!() }
}
fn support_support<T: Support>(a: &T, b: Vec3) -> Vec3 { T::support(a, b) }
fn support_bounds<T: Support>(a: &T) -> Aabb { T::bounds(a) }
fn support_rounding<T: Support>(a: &T) -> f32 { T::rounding(a) }
fn support_core_support<T: Support>(a: &T, b: Vec3) -> Vec3 { T::core_support(a, b) }
fn support_core_box<T: Support>(a: &T) -> Option<Vec3> { T::core_box(a) }
const _: Option<&dyn Support> = None;

traits!(Triangle: Auto + Clone + Copy + Debug + PartialEq + Support);
const _: fn(Vec3, Vec3, Vec3) -> Result<Triangle, ShapeError> = Triangle::new;
traits!(&'static dyn Support: Support);
traits!(Box<dyn Support>: Support);
traits!(std::rc::Rc<dyn Support>: Support);
traits!(std::sync::Arc<dyn Support>: Support);
