//! Random posed shapes of every kind, each with formulas of its own to check answers by.

use fastrand::Rng;
use topple_gjk::glam::{DAffine3, DVec3, Quat, Vec3, Vec3Swizzles};
use topple_gjk::{Capsule, Cuboid, Cylinder, Hull, Pose, Sphere, Support, Triangle};

pub fn direction(rng: &mut Rng) -> Vec3 {
    let (z, angle) = (rng.f32() * 2.0 - 1.0, rng.f32() * std::f32::consts::TAU);
    let ring = (1.0 - z * z).sqrt();
    Vec3::new(ring * angle.cos(), ring * angle.sin(), z)
}

pub fn rotation(rng: &mut Rng) -> Quat {
    Quat::from_axis_angle(direction(rng), rng.f32() * std::f32::consts::TAU)
}

pub fn at(x: f32, y: f32, z: f32) -> Pose {
    Pose::from_position(Vec3::new(x, y, z))
}

/// A shape as a user would write it: tip at +Y, base of radius 1 at the origin.
pub struct Cone;

impl Support for Cone {
    fn support(&self, direction: Vec3) -> Vec3 {
        assert!(direction.is_normalized(), "{direction}");
        let rim = direction.with_y(0.0).normalize_or_zero();
        if rim.dot(direction) > direction.y { rim } else { Vec3::Y }
    }
}

#[derive(Debug)]
enum Form {
    /// A box's half size, with a radius around it: also a sphere and a capsule.
    Rounded(DVec3, f64),
    Cylinder(f64, f64),
    Cone,
    /// Corners, and outward planes.
    Polytope(Vec<DVec3>, Vec<(DVec3, f64)>),
}

pub struct Model {
    pub shape: Box<dyn Support>,
    pub pose: Pose,
    form: Form,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.form {
            Form::Polytope(corners, _) => write!(f, "{} corners at {:?}", corners.len(), self.pose),
            form => write!(f, "{form:?} at {:?}", self.pose),
        }
    }
}

impl Model {
    /// About 2 wide, within `spread` of the origin. A quarter are not rotated, which gives parallel faces.
    pub fn random(rng: &mut Rng, spread: f32) -> Self {
        let [x, y, z] = [(); 3].map(|()| 0.2 + 0.8 * rng.f32());
        let (shape, form): (Box<dyn Support>, _) = match rng.u8(..7) {
            0 => (Box::new(Sphere::new(x).unwrap()), Form::Rounded(DVec3::ZERO, x.into())),
            1 => (Box::new(Capsule::new(x, 2.0 * (x + y)).unwrap()), Form::Rounded(DVec3::Y * f64::from(y), x.into())),
            2 => {
                let half = Vec3::new(x, y, z);
                (Box::new(Cuboid::new(half * 2.0).unwrap()), Form::Rounded(half.as_dvec3(), 0.0))
            }
            3 => (Box::new(Cylinder::new(x, 2.0 * y).unwrap()), Form::Cylinder(x.into(), y.into())),
            4 => (Box::new(Cone), Form::Cone),
            5 => {
                let corners = [(); 3].map(|()| direction(rng));
                let [a, b, c] = corners.map(|corner| corner.as_dvec3());
                let up = (b - a).cross(c - a);
                let sides = [(up, a), (-up, a), ((b - a).cross(up), a), ((c - b).cross(up), b), ((a - c).cross(up), c)];
                let planes = sides.map(|(normal, point)| (normal.normalize(), normal.normalize().dot(point)));
                let triangle = Triangle::new(corners[0], corners[1], corners[2]).unwrap();
                (Box::new(triangle), Form::Polytope(vec![a, b, c], planes.to_vec()))
            }
            _ => {
                let points: Vec<_> = (0..[6, 30, 150][rng.usize(..3)]).map(|_| direction(rng)).collect();
                let hull = Hull::new(&points).unwrap();
                let planes = hull.triangles().iter().map(|triangle| {
                    let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize].as_dvec3());
                    let normal = (b - a).cross(c - a).normalize();
                    (normal, normal.dot(a))
                });
                let form = Form::Polytope(points.iter().map(|point| point.as_dvec3()).collect(), planes.collect());
                (Box::new(hull), form)
            }
        };
        let mirror = Vec3::from_array([(); 3].map(|()| if rng.u8(..4) == 0 { -1.0 } else { 1.0 }));
        let stretch = Vec3::from_array([(); 3].map(|()| 0.4 + 1.2 * rng.f32()));
        let scale = mirror * if rng.bool() { stretch } else { stretch.xxx() };
        let rotation = if rng.u8(..4) == 0 { Quat::IDENTITY } else { rotation(rng) };
        Self { shape, pose: Pose::new(direction(rng) * spread * rng.f32(), rotation, scale), form }
    }

    fn affine(&self) -> DAffine3 {
        let Pose { position, rotation, scale, .. } = self.pose;
        DAffine3::from_scale_rotation_translation(
            scale.as_dvec3(),
            rotation.as_dquat().normalize(),
            position.as_dvec3(),
        )
    }

    /// The shape's greatest height along a direction in the world.
    pub fn reach(&self, direction: DVec3) -> f64 {
        let affine = self.affine();
        let d = affine.matrix3.transpose() * direction;
        affine.translation.dot(direction)
            + match &self.form {
                Form::Rounded(half, radius) => half.dot(d.abs()) + radius * d.length(),
                Form::Cylinder(radius, half) => radius * d.xz().length() + half * d.y.abs(),
                Form::Cone => d.xz().length().max(d.y),
                Form::Polytope(corners, _) => corners.iter().map(|corner| corner.dot(d)).fold(f64::MIN, f64::max),
            }
    }

    /// About how far a point in the world is outside the shape; not positive if it is inside.
    pub fn outside(&self, point: Vec3) -> f64 {
        let p = self.affine().inverse().transform_point3(point.as_dvec3());
        match &self.form {
            Form::Rounded(half, radius) => (p.abs() - *half).max(DVec3::ZERO).length() - radius,
            Form::Cylinder(radius, half) => (p.xz().length() - radius).max(p.y.abs() - half),
            Form::Cone => (p.xz().length() + p.y - 1.0).max(-p.y),
            Form::Polytope(_, planes) => {
                planes.iter().map(|(normal, top)| normal.dot(p) - top).fold(f64::MIN, f64::max)
            }
        }
    }
}

/// How far B must move along a unit direction for its shadow on it to clear A's; negative if it is clear already.
pub fn overlap_along(a: &Model, b: &Model, direction: DVec3) -> f64 {
    a.reach(direction) + b.reach(-direction)
}
