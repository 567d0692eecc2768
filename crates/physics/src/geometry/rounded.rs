//! A convex sub-shape or a triangle as a core with a radius around it, which is the form that sweeps work on.

use glam::{Quat, Vec3};
use topple_gjk::{self as gjk, Hull, Support};

use super::{SubShape, SubShapeKind};
use crate::tuning::impacts::MAX_TOLERANCE_SIZE;
use crate::{Aabb, Transform};

/// All points within `radius` of a convex core.
///
/// Two cores stay apart while their shapes touch or overlap a little, so the normal between them is well defined.
#[derive(Clone, Copy)]
pub(crate) struct Rounded<'a> {
    core: Core<'a>,
    pub radius: f32,
    /// The origin of the core, in its body's frame.
    position: Vec3,
    rotation: Quat,
}

#[derive(Clone, Copy)]
enum Core<'a> {
    /// A box with these half extents. A sphere's are all zero, and a capsule's are zero across its axis.
    Cuboid(Vec3),
    /// A cylinder along Y.
    Cylinder {
        radius: f32,
        half_height: f32,
    },
    Hull {
        hull: &'a Hull,
        scale: Vec3,
    },
    Triangle([Vec3; 3]),
}

/// The nearest approach of two rounded shapes.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// In metres. It is negative for an overlap.
    pub distance: f32,
    /// From the first shape to the second.
    pub normal: Vec3,
    /// The nearest point of each core.
    pub core_points: [Vec3; 2],
    /// Halfway between the two surfaces.
    pub point: Vec3,
}

impl Support for Core<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.core_support(direction)
    }

    fn bounds(&self) -> Aabb {
        let around = |half: Vec3| Aabb { min: -half, max: half };
        match *self {
            Self::Cuboid(half) => around(half),
            Self::Cylinder { radius, half_height } => around(Vec3::new(radius, half_height, radius)),
            Self::Hull { hull, scale } => {
                let Aabb { min, max } = hull.bounds();
                Aabb { min: (min * scale).min(max * scale), max: (min * scale).max(max * scale) }
            }
            Self::Triangle([a, b, c]) => Aabb { min: a.min(b).min(c), max: a.max(b).max(c) },
        }
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        match *self {
            Self::Cuboid(half) => half.copysign(direction),
            Self::Cylinder { radius, half_height } => {
                (direction.with_y(0.0).normalize_or_zero() * radius).with_y(half_height.copysign(direction.y))
            }
            Self::Hull { hull, scale } => hull.core_support(direction * scale) * scale,
            Self::Triangle([a, b, c]) => {
                let farther = |p: Vec3, q: Vec3| if p.dot(direction) >= q.dot(direction) { p } else { q };
                farther(farther(a, b), c)
            }
        }
    }

    fn core_box(&self) -> Option<Vec3> {
        if let Self::Cuboid(half) = self { Some(*half) } else { None }
    }
}

/// A core for `gjk::distance`, which takes its tolerance from the bounds. Those of a floor would hide a coin's gap.
struct Nearby<'a>(&'a Core<'a>);

impl Support for Nearby<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.0.core_support(direction)
    }

    fn bounds(&self) -> Aabb {
        let bounds = self.0.bounds();
        let half = bounds.half_size().min(Vec3::splat(MAX_TOLERANCE_SIZE));
        Aabb { min: bounds.center() - half, max: bounds.center() + half }
    }

    #[inline]
    fn core_support(&self, direction: Vec3) -> Vec3 {
        self.0.core_support(direction)
    }

    fn core_box(&self) -> Option<Vec3> {
        self.0.core_box().filter(|half| half.max_element() <= MAX_TOLERANCE_SIZE)
    }
}

impl<'a> Rounded<'a> {
    /// `frame` is the pose of the sub-shape's entity in its body. `None` for a triangle mesh.
    pub fn of(sub_shape: &'a SubShape, frame: &Transform) -> Option<Self> {
        let (core, radius) = match &sub_shape.kind {
            SubShapeKind::Cuboid(half) => (Core::Cuboid(*half), 0.0),
            SubShapeKind::Sphere(radius) => (Core::Cuboid(Vec3::ZERO), *radius),
            SubShapeKind::Capsule { radius, half } => (Core::Cuboid(Vec3::Y * *half), *radius),
            SubShapeKind::Convex(_, scale) if sub_shape.is_cylinder() => {
                (Core::Cylinder { radius: scale.x, half_height: scale.y }, 0.0)
            }
            SubShapeKind::Convex(mesh, scale) => (Core::Hull { hull: mesh.hull(), scale: *scale }, 0.0),
            SubShapeKind::Triangles(..) => return None,
        };
        let position = frame.position + frame.rotation * sub_shape.position;
        Some(Self { core, radius, position, rotation: frame.rotation * sub_shape.rotation })
    }

    /// A triangle whose corners are given in its body's frame.
    pub fn triangle(corners: [Vec3; 3]) -> Self {
        let core = Core::Triangle(corners.map(|corner| corner - corners[0]));
        Self { core, radius: 0.0, position: corners[0], rotation: Quat::IDENTITY }
    }

    pub fn ball(centre: Vec3, radius: f32) -> Self {
        Self { core: Core::Cuboid(Vec3::ZERO), radius, position: centre, rotation: Quat::IDENTITY }
    }

    pub fn is_ball(&self) -> bool {
        self.core.core_box() == Some(Vec3::ZERO)
    }

    /// Whether it has flat faces, which can lie flush with those of a neighbour.
    pub fn has_faces(&self) -> bool {
        self.radius == 0.0
    }

    /// The shape with its surface moved `depth` inwards, and its edges rounded by at least `rounding`.
    ///
    /// The sum of the two must be less than `inner_radius`, which is that of the largest sphere about `centroid`.
    pub fn shrunk(&self, depth: f32, rounding: f32, centroid: Vec3, inner_radius: f32) -> Self {
        if !self.has_faces() {
            return Self { radius: self.radius - depth, ..*self };
        }
        let inset = depth + rounding;
        let mut shrunk = Self { radius: rounding, ..*self };
        match &mut shrunk.core {
            Core::Cuboid(half) => *half -= inset,
            Core::Cylinder { radius, half_height } => {
                *radius -= inset;
                *half_height -= inset;
            }
            Core::Hull { scale, .. } => {
                // Each axis shrinks by about the same length, so that a plank keeps its ends.
                let size = self.core.bounds().size().max(Vec3::splat(inner_radius));
                let factors = 1.0 - inset / inner_radius * size.min_element() / size;
                let local_centroid = self.rotation.inverse() * (centroid - self.position);
                shrunk.position += self.rotation * (local_centroid * (1.0 - factors));
                *scale *= factors;
            }
            Core::Triangle(_) => {}
        }
        shrunk
    }

    /// The point of the core that is farthest along `direction`, with the body at `pose`.
    #[inline]
    pub fn core_point(&self, pose: &Transform, direction: Vec3) -> Vec3 {
        let rotation = pose.rotation * self.rotation;
        let local = self.core.core_support(rotation.inverse() * direction);
        pose.position + pose.rotation * self.position + rotation * local
    }

    /// The bounds of the shape, with the body at `pose`.
    pub fn bounds(&self, pose: &Transform) -> Aabb {
        let local = self.core.bounds();
        let axes = glam::Mat3::from_quat(pose.rotation * self.rotation);
        let centre = pose.position + pose.rotation * self.position + axes * local.center();
        let half = axes.abs() * local.half_size() + self.radius;
        Aabb { min: centre - half, max: centre + half }
    }

    /// An upper bound on the distance from `point`, in the body's frame, to any point of the core.
    pub fn core_reach(&self, point: Vec3) -> f32 {
        let local = self.rotation.inverse() * (point - self.position);
        let Aabb { min, max } = self.core.bounds();
        (max - local).max(local - min).length()
    }

    /// The gap to `other`, with the two bodies at `poses`. `None` if the cores overlap.
    pub fn gap(&self, other: &Rounded<'_>, poses: &[Transform; 2]) -> Option<Gap> {
        // The points are found relative to the first shape, where they have the most digits.
        let origin = poses[0].position + poses[0].rotation * self.position;
        let other_position = poses[1].position - origin + poses[1].rotation * other.position;
        let own_pose = gjk::Pose::new(Vec3::ZERO, poses[0].rotation * self.rotation, Vec3::ONE);
        let other_pose = gjk::Pose::new(other_position, poses[1].rotation * other.rotation, Vec3::ONE);
        let nearest = gjk::distance(&Nearby(&self.core), &own_pose, &Nearby(&other.core), &other_pose);
        let normal = (nearest.point_b - nearest.point_a).try_normalize().filter(|_| nearest.distance > 0.0)?;
        let distance = nearest.distance - self.radius - other.radius;
        let core_points = [nearest.point_a + origin, nearest.point_b + origin];
        Some(Gap { distance, normal, core_points, point: core_points[0] + normal * (self.radius + 0.5 * distance) })
    }
}
