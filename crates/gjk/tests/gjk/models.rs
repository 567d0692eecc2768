//! Random posed shapes of every kind, each with independent formulas for checking the queries' answers.

use fastrand::Rng;
use topple_gjk::glam::{DAffine3, DVec3, Quat, Vec3, Vec3Swizzles};
use topple_gjk::{Capsule, Cuboid, Cylinder, Hull, Pose, Sphere, Support, Triangle};

pub fn direction(rng: &mut Rng) -> Vec3 {
    let z = rng.f32() * 2.0 - 1.0;
    let angle = rng.f32() * std::f32::consts::TAU;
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
enum Geometry {
    /// A box with a radius around it, which also describes a sphere and a capsule.
    Rounded {
        half_size: DVec3,
        radius: f64,
    },
    Cylinder {
        radius: f64,
        half_height: f64,
    },
    Cone,
    /// Each plane is an outward normal and its distance from the origin.
    Polytope {
        corners: Vec<DVec3>,
        planes: Vec<(DVec3, f64)>,
    },
}

pub struct Model {
    pub shape: Box<dyn Support>,
    pub pose: Pose,
    geometry: Geometry,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.geometry {
            Geometry::Polytope { corners, .. } => write!(f, "{} corners at {:?}", corners.len(), self.pose),
            geometry => write!(f, "{geometry:?} at {:?}", self.pose),
        }
    }
}

impl Model {
    /// A shape about 2 wide, within `spread` of the origin. A quarter are not rotated, which gives parallel faces.
    pub fn random(rng: &mut Rng, spread: f32) -> Self {
        let [x, y, z] = [(); 3].map(|()| 0.2 + 0.8 * rng.f32());
        let (shape, geometry): (Box<dyn Support>, _) = match rng.u8(..7) {
            0 => (Box::new(Sphere::new(x).unwrap()), Geometry::Rounded { half_size: DVec3::ZERO, radius: x.into() }),
            1 => (
                Box::new(Capsule::new(x, 2.0 * (x + y)).unwrap()),
                Geometry::Rounded { half_size: DVec3::Y * f64::from(y), radius: x.into() },
            ),
            2 => {
                let half = Vec3::new(x, y, z);
                (
                    Box::new(Cuboid::new(half * 2.0).unwrap()),
                    Geometry::Rounded { half_size: half.as_dvec3(), radius: 0.0 },
                )
            }
            3 => (
                Box::new(Cylinder::new(x, 2.0 * y).unwrap()),
                Geometry::Cylinder { radius: x.into(), half_height: y.into() },
            ),
            4 => (Box::new(Cone), Geometry::Cone),
            5 => {
                let corners = [(); 3].map(|()| direction(rng));
                let [a, b, c] = corners.map(|corner| corner.as_dvec3());
                let up = (b - a).cross(c - a);
                let sides = [(up, a), (-up, a), ((b - a).cross(up), a), ((c - b).cross(up), b), ((a - c).cross(up), c)];
                let planes = sides.map(|(normal, point)| (normal.normalize(), normal.normalize().dot(point)));
                let triangle = Triangle::new(corners[0], corners[1], corners[2]).unwrap();
                (Box::new(triangle), Geometry::Polytope { corners: vec![a, b, c], planes: planes.to_vec() })
            }
            _ => {
                let points: Vec<_> = (0..[6, 30, 150][rng.usize(..3)]).map(|_| direction(rng)).collect();
                let hull = Hull::new(&points).unwrap();
                let planes = hull.triangles().iter().map(|triangle| {
                    let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize].as_dvec3());
                    let normal = (b - a).cross(c - a).normalize();
                    (normal, normal.dot(a))
                });
                let geometry = Geometry::Polytope {
                    corners: points.iter().map(|point| point.as_dvec3()).collect(),
                    planes: planes.collect(),
                };
                (Box::new(hull), geometry)
            }
        };
        let mirror = Vec3::from_array([(); 3].map(|()| if rng.u8(..4) == 0 { -1.0 } else { 1.0 }));
        let stretch = Vec3::from_array([(); 3].map(|()| 0.4 + 1.2 * rng.f32()));
        let scale = mirror * if rng.bool() { stretch } else { stretch.xxx() };
        let rotation = if rng.u8(..4) == 0 { Quat::IDENTITY } else { rotation(rng) };
        Self { shape, pose: Pose::new(direction(rng) * spread * rng.f32(), rotation, scale), geometry }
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
    pub fn support_height(&self, direction: DVec3) -> f64 {
        let affine = self.affine();
        let d = affine.matrix3.transpose() * direction;
        affine.translation.dot(direction)
            + match &self.geometry {
                Geometry::Rounded { half_size, radius } => half_size.dot(d.abs()) + radius * d.length(),
                Geometry::Cylinder { radius, half_height } => radius * d.xz().length() + half_height * d.y.abs(),
                Geometry::Cone => d.xz().length().max(d.y),
                Geometry::Polytope { corners, .. } => {
                    corners.iter().map(|corner| corner.dot(d)).fold(f64::MIN, f64::max)
                }
            }
    }

    /// About how far a point in the world is outside the shape; not positive if it is inside.
    pub fn distance_outside(&self, point: Vec3) -> f64 {
        let p = self.affine().inverse().transform_point3(point.as_dvec3());
        match &self.geometry {
            Geometry::Rounded { half_size, radius } => (p.abs() - *half_size).max(DVec3::ZERO).length() - radius,
            Geometry::Cylinder { radius, half_height } => (p.xz().length() - radius).max(p.y.abs() - half_height),
            Geometry::Cone => (p.xz().length() + p.y - 1.0).max(-p.y),
            Geometry::Polytope { planes, .. } => {
                planes.iter().map(|(normal, top)| normal.dot(p) - top).fold(f64::MIN, f64::max)
            }
        }
    }
}

/// How far B must move along a unit direction for the shapes' projections to separate. Negative if they are apart.
pub fn overlap_along(a: &Model, b: &Model, direction: DVec3) -> f64 {
    a.support_height(direction) + b.support_height(-direction)
}
