//! The gap between an upright capsule and one convex shape. The rest of the controller is built on this query.

use glam::{Mat3, Quat, Vec3, Vec3Swizzles};

use crate::geometry::triangle::{front, is_within};
use crate::tuning::characters::MIN_AXIS_DISTANCE;
use crate::{Aabb, Character, Mesh, gjk};

/// A capsule whose axis is along Y.
#[derive(Clone, Copy)]
pub(super) struct Capsule {
    pub centre: Vec3,
    /// The distance from `centre` to the centre of each cap.
    pub half_length: f32,
    pub radius: f32,
}

/// The closest approach of a segment to a capsule's axis.
#[derive(Clone, Copy)]
struct Closest {
    /// On the segment.
    point: Vec3,
    /// From `point` to the nearest point of the axis.
    to_axis: Vec3,
}

impl Closest {
    fn nearer(self, other: Self) -> Self {
        if other.to_axis.length_squared() < self.to_axis.length_squared() { other } else { self }
    }
}

impl Capsule {
    /// The character's capsule at its current height, centred on the origin.
    pub fn of(character: &Character) -> Self {
        let half_length = (0.5 * character.current_height() - character.radius).max(0.0);
        Self { centre: Vec3::ZERO, half_length, radius: character.radius }
    }

    /// The capsule's lowest point.
    pub fn foot(&self) -> Vec3 {
        self.centre - Vec3::Y * (self.half_length + self.radius)
    }

    pub fn moved(self, offset: Vec3) -> Self {
        Self { centre: self.centre + offset, ..self }
    }

    pub fn bounds(&self) -> Aabb {
        let half_size = Vec3::Y * self.half_length + self.radius;
        Aabb { min: self.centre - half_size, max: self.centre + half_size }
    }

    /// The point of the axis that is nearest to `point`.
    fn closest_on_axis(&self, point: Vec3) -> Vec3 {
        let bottom = self.centre.y - self.half_length;
        let top = self.centre.y + self.half_length;
        self.centre.with_y(point.y.max(bottom).min(top))
    }

    /// Where the segment from `a` to `b` comes closest to the axis.
    fn closest_on_segment(&self, a: Vec3, b: Vec3) -> Closest {
        let edge = b - a;
        let point_at = |projection: f32, length_squared: f32| {
            if length_squared > 0.0 { a + edge * (projection / length_squared).clamp(0.0, 1.0) } else { a }
        };
        // First as if the axis were endless, and then from the point of the true axis that this gives.
        let estimate = point_at((self.centre - a).xz().dot(edge.xz()), edge.xz().length_squared());
        let point = point_at((self.closest_on_axis(estimate) - a).dot(edge), edge.length_squared());
        Closest { point, to_axis: self.closest_on_axis(point) - point }
    }
}

/// The closest approach of a shape to a capsule.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Negative for an overlap, and then its depth.
    pub distance: f32,
    /// The closest point on the shape.
    pub point: Vec3,
    /// The unit direction from the shape to the capsule.
    pub normal: Vec3,
    /// Whether `normal` is known to be the normal of the shape's surface. On an edge or a corner it is not.
    pub on_face: bool,
}

/// A convex shape, in the same axes as the capsule.
pub(super) enum Convex {
    Triangle {
        corners: [Vec3; 3],
        normal: Vec3,
    },
    Cuboid {
        centre: Vec3,
        rotation: Quat,
        half_size: Vec3,
    },
    /// A capsule at any angle. With equal ends it is a sphere.
    Capsule {
        ends: [Vec3; 2],
        radius: f32,
    },
    Hull {
        mesh: Mesh,
        pose: gjk::Pose,
    },
}

impl Convex {
    /// `None` if the triangle has no area.
    pub fn triangle(corners: [Vec3; 3]) -> Option<Self> {
        Some(Self::Triangle { corners, normal: front(&corners)? })
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Triangle { corners: [a, b, c], .. } => Aabb { min: a.min(*b).min(*c), max: a.max(*b).max(*c) },
            Self::Cuboid { centre, rotation, half_size } => {
                let extent = Mat3::from_quat(*rotation).abs() * *half_size;
                Aabb { min: centre - extent, max: centre + extent }
            }
            Self::Capsule { ends: [a, b], radius } => Aabb { min: a.min(*b), max: a.max(*b) }.grown(*radius),
            Self::Hull { mesh, pose } => gjk::aabb(mesh.hull(), pose),
        }
    }

    /// The gap between this shape and the capsule's surface.
    #[inline]
    pub fn gap(&self, capsule: &Capsule) -> Gap {
        let to_axis = match self {
            Self::Triangle { corners, normal } => triangle_to_axis(capsule, corners, *normal),
            Self::Cuboid { centre, rotation, half_size } => cuboid_to_axis(capsule, *centre, *rotation, *half_size),
            Self::Capsule { ends: [a, b], radius } => {
                let Closest { point, to_axis } = capsule.closest_on_segment(*a, *b);
                let normal = to_axis.normalize_or((*b - *a).cross(Vec3::Y).normalize_or(Vec3::X));
                Gap { distance: to_axis.length() - radius, point: point + normal * radius, normal, on_face: true }
            }
            Self::Hull { mesh, pose } => support_shape_to_axis(capsule, mesh.hull(), pose),
        };
        Gap { distance: to_axis.distance - capsule.radius, ..to_axis }
    }
}

/// The gap from a triangle to the capsule's axis. Both sides are solid, but an axis that passes through the triangle
/// is pushed to its front.
fn triangle_to_axis(capsule: &Capsule, corners: &[Vec3; 3], normal: Vec3) -> Gap {
    let [a, b, c] = *corners;
    // Both are measured along the normal.
    let centre_height = normal.dot(capsule.centre - a);
    let axis_extent = capsule.half_length * normal.y.abs();
    if centre_height.abs() > axis_extent {
        // The axis is on one side of the plane, so its nearer end may be over the face.
        let outward = normal * centre_height.signum();
        let nearer_end = capsule.centre - Vec3::Y * capsule.half_length.copysign(outward.y);
        let distance = centre_height.abs() - axis_extent;
        if is_within(corners, normal, nearer_end) {
            return Gap { distance, point: nearer_end - outward * distance, normal: outward, on_face: true };
        }
    } else {
        let crossing_depth = if axis_extent > 0.0 { centre_height / normal.y } else { 0.0 };
        let crossing = capsule.centre - Vec3::Y * crossing_depth;
        if is_within(corners, normal, crossing) {
            return Gap { distance: centre_height - axis_extent, point: crossing, normal, on_face: true };
        }
    }
    let Closest { point, to_axis } = capsule
        .closest_on_segment(a, b)
        .nearer(capsule.closest_on_segment(b, c))
        .nearer(capsule.closest_on_segment(c, a));
    Gap { distance: to_axis.length(), point, normal: to_axis.normalize_or(normal), on_face: false }
}

/// The gap from a cuboid to the capsule's axis.
fn cuboid_to_axis(capsule: &Capsule, centre: Vec3, rotation: Quat, half_size: Vec3) -> Gap {
    let to_cuboid = rotation.inverse();
    let axis =
        AxisInCuboid { centre: to_cuboid * (capsule.centre - centre), direction: to_cuboid * Vec3::Y, half_size };
    let height = axis.closest_height(capsule.half_length);
    let offset = axis.offset_from_cuboid(height);
    let distance = offset.length();
    if distance <= MIN_AXIS_DISTANCE * capsule.radius
        && let Ok(shape) = gjk::Cuboid::new(2.0 * half_size)
    {
        return support_shape_to_axis(capsule, &shape, &gjk::Pose::new(centre, rotation, Vec3::ONE));
    }
    let normal = (rotation * offset).normalize_or(Vec3::Y);
    let on_face = offset.cmpne(Vec3::ZERO).bitmask().count_ones() == 1;
    Gap { distance, point: capsule.centre + Vec3::Y * height - normal * distance, normal, on_face }
}

/// A capsule's axis in the local space of a cuboid. A height is a distance along the axis from its centre.
struct AxisInCuboid {
    centre: Vec3,
    direction: Vec3,
    /// The cuboid's.
    half_size: Vec3,
}

/// Half the derivative of the squared distance to a cuboid, at a height on the axis.
#[derive(Clone, Copy)]
struct Slope {
    height: f32,
    value: f32,
}

impl AxisInCuboid {
    /// The vector from the cuboid to the point of the axis at `height`. It is zero inside the cuboid.
    fn offset_from_cuboid(&self, height: f32) -> Vec3 {
        let point = self.centre + self.direction * height;
        point - point.clamp(-self.half_size, self.half_size)
    }

    fn slope_at(&self, height: f32) -> Slope {
        Slope { height, value: self.offset_from_cuboid(height).dot(self.direction) }
    }

    /// The height within `half_length` of the centre at which the axis is closest to the cuboid.
    ///
    /// The slope only rises along the axis, and is linear between the planes of the faces. So this brackets its zero
    /// between two of those planes, and interpolates.
    fn closest_height(&self, half_length: f32) -> f32 {
        let mut low = self.slope_at(-half_length);
        let mut high = self.slope_at(half_length);
        if low.value >= 0.0 {
            return low.height;
        }
        if high.value < 0.0 {
            return high.height;
        }
        for face_planes in [self.half_size, -self.half_size] {
            for height in ((face_planes - self.centre) / self.direction).to_array() {
                if height > low.height && height < high.height {
                    let slope = self.slope_at(height);
                    if slope.value < 0.0 {
                        low = slope;
                    } else {
                        high = slope;
                    }
                }
            }
        }
        low.height + (high.height - low.height) * low.value / (low.value - high.value)
    }
}

/// The gap from any convex shape to the capsule's axis, by GJK. It is infinite if GJK finds no answer.
fn support_shape_to_axis(capsule: &Capsule, shape: &impl gjk::Support, pose: &gjk::Pose) -> Gap {
    let no_gap = Gap { distance: f32::INFINITY, point: pose.position, normal: Vec3::Y, on_face: false };
    let capsule_pose = gjk::Pose::from_position(capsule.centre);
    let with_radius = |radius: f32| gjk::Capsule::new(radius, 2.0 * (capsule.half_length + radius));
    let Ok(axis) = with_radius(0.0) else { return no_gap };
    let Ok(whole) = with_radius(capsule.radius) else { return no_gap };

    let closest = gjk::distance(shape, pose, &axis, &capsule_pose);
    let point = closest.point_a;
    if closest.distance > MIN_AXIS_DISTANCE * capsule.radius {
        let normal = (closest.point_b - point).normalize_or(Vec3::Y);
        return Gap { distance: closest.distance, point, normal, on_face: false };
    }
    let Some(penetration) = gjk::penetration(shape, pose, &whole, &capsule_pose) else { return no_gap };
    Gap { distance: capsule.radius - penetration.depth, point, normal: penetration.normal, on_face: false }
}
