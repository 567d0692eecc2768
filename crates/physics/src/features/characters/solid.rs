//! The gap between an upright capsule and one convex solid. All else in the controller is built on it.

use glam::{Quat, Vec3, Vec3Swizzles};

use crate::geometry::triangle::{front, is_within};
use crate::{Aabb, Mesh, gjk};

/// Upright, with `half` from its centre to the centre of each cap.
#[derive(Clone, Copy)]
pub(super) struct Capsule {
    pub centre: Vec3,
    pub half: f32,
    pub radius: f32,
}

impl Capsule {
    pub fn foot(&self) -> Vec3 {
        self.centre - Vec3::Y * (self.half + self.radius)
    }

    pub fn moved(self, by: Vec3) -> Self {
        Self { centre: self.centre + by, ..self }
    }

    pub fn bounds(&self) -> Aabb {
        let reach = Vec3::Y * self.half + self.radius;
        Aabb { min: self.centre - reach, max: self.centre + reach }
    }

    /// The point of its axis that is nearest to `point`.
    fn axis_near(&self, point: Vec3) -> Vec3 {
        self.centre.with_y(point.y.max(self.centre.y - self.half).min(self.centre.y + self.half))
    }

    /// The point of the segment from `a` to `b` that is nearest to its axis, and the way from there to the axis.
    fn segment_near(&self, a: Vec3, b: Vec3) -> (Vec3, Vec3) {
        let along = b - a;
        let on = |over: f32, under: f32| if under > 0.0 { a + along * (over / under).clamp(0.0, 1.0) } else { a };
        let first = on((self.centre - a).xz().dot(along.xz()), along.xz().length_squared());
        let point = on((self.axis_near(first) - a).dot(along), along.length_squared());
        (point, self.axis_near(point) - point)
    }
}

/// Where a solid is nearest to a capsule.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Below zero, the depth of an overlap.
    pub distance: f32,
    /// On the solid.
    pub point: Vec3,
    /// Towards the capsule.
    pub normal: Vec3,
    /// Whether `normal` is known to be the surface's own, which on an edge it is not.
    pub on_face: bool,
}

pub(super) enum Solid {
    Triangle {
        corners: [Vec3; 3],
        normal: Vec3,
    },
    Cuboid {
        centre: Vec3,
        rotation: Quat,
        half: Vec3,
    },
    /// A capsule at any angle, or a ball.
    Round {
        ends: [Vec3; 2],
        radius: f32,
    },
    Hull {
        mesh: Mesh,
        pose: gjk::Pose,
    },
}

impl Solid {
    /// `None` if it has no area.
    pub fn triangle(corners: [Vec3; 3]) -> Option<Self> {
        Some(Self::Triangle { corners, normal: front(&corners)? })
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Triangle { corners: [a, b, c], .. } => Aabb { min: a.min(*b).min(*c), max: a.max(*b).max(*c) },
            Self::Cuboid { centre, rotation, half } => {
                let reach = glam::Mat3::from_quat(*rotation).abs() * *half;
                Aabb { min: centre - reach, max: centre + reach }
            }
            Self::Round { ends: [a, b], radius } => Aabb { min: a.min(*b), max: a.max(*b) }.grown(*radius),
            Self::Hull { mesh, pose } => gjk::aabb(mesh.hull(), pose),
        }
    }

    #[inline]
    pub fn gap(&self, capsule: &Capsule) -> Gap {
        let to_axis = match self {
            Self::Triangle { corners, normal } => triangle(capsule, corners, *normal),
            Self::Cuboid { centre, rotation, half } => cuboid(capsule, *centre, *rotation, *half),
            Self::Round { ends: [a, b], radius } => {
                let (point, way) = capsule.segment_near(*a, *b);
                let normal = way.normalize_or((*b - *a).cross(Vec3::Y).normalize_or(Vec3::X));
                Gap { distance: way.length() - radius, point: point + normal * radius, normal, on_face: true }
            }
            Self::Hull { mesh, pose } => convex(capsule, mesh.hull(), pose),
        };
        Gap { distance: to_axis.distance - capsule.radius, ..to_axis }
    }
}

/// Both sides are solid, but an axis that passes through it is sent to the front.
fn triangle(capsule: &Capsule, corners @ &[a, b, c]: &[Vec3; 3], normal: Vec3) -> Gap {
    let (height, reach) = (normal.dot(capsule.centre - a), capsule.half * normal.y.abs());
    if height.abs() > reach {
        let outward = normal * height.signum();
        let (end, distance) = (capsule.centre - Vec3::Y * capsule.half.copysign(outward.y), height.abs() - reach);
        if is_within(corners, normal, end) {
            return Gap { distance, point: end - outward * distance, normal: outward, on_face: true };
        }
    } else {
        let point = capsule.centre - Vec3::Y * if reach > 0.0 { height / normal.y } else { 0.0 };
        if is_within(corners, normal, point) {
            return Gap { distance: height - reach, point, normal, on_face: true };
        }
    }
    let nearer = |x: (Vec3, Vec3), y: (Vec3, Vec3)| if y.1.length_squared() < x.1.length_squared() { y } else { x };
    let (point, way) =
        nearer(nearer(capsule.segment_near(a, b), capsule.segment_near(b, c)), capsule.segment_near(c, a));
    Gap { distance: way.length(), point, normal: way.normalize_or(normal), on_face: false }
}

fn cuboid(capsule: &Capsule, centre: Vec3, rotation: Quat, half: Vec3) -> Gap {
    let undo = rotation.inverse();
    let (middle, up) = (undo * (capsule.centre - centre), undo * Vec3::Y);
    let outside = |t: f32| middle + up * t - (middle + up * t).clamp(-half, half);
    // Along the axis, the slope of the squared distance only rises, and is linear between the planes of the faces.
    let slope = |t: f32| (t, outside(t).dot(up));
    let (mut low, mut high) = (slope(-capsule.half), slope(capsule.half));
    let t = if low.1 >= 0.0 {
        low.0
    } else if high.1 < 0.0 {
        high.0
    } else {
        for t in [(half - middle) / up, (-half - middle) / up].into_iter().flat_map(|planes| planes.to_array()) {
            if t > low.0 && t < high.0 {
                let here = slope(t);
                *(if here.1 < 0.0 { &mut low } else { &mut high }) = here;
            }
        }
        low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1)
    };
    let way = outside(t);
    let distance = way.length();
    if distance <= 0.01 * capsule.radius {
        let pose = gjk::Pose::new(centre, rotation, Vec3::ONE);
        if let Ok(shape) = gjk::Cuboid::new(2.0 * half) {
            return convex(capsule, &shape, &pose);
        }
    }
    let normal = (rotation * way).normalize_or(Vec3::Y);
    let on_face = way.cmpne(Vec3::ZERO).bitmask().count_ones() == 1;
    Gap { distance, point: capsule.centre + Vec3::Y * t - normal * distance, normal, on_face }
}

fn convex(capsule: &Capsule, shape: &impl gjk::Support, pose: &gjk::Pose) -> Gap {
    let nowhere = Gap { distance: f32::INFINITY, point: pose.position, normal: Vec3::Y, on_face: false };
    let at = gjk::Pose::from_position(capsule.centre);
    let with_radius = |radius: f32| gjk::Capsule::new(radius, 2.0 * (capsule.half + radius));
    let (Ok(axis), Ok(whole)) = (with_radius(0.0), with_radius(capsule.radius)) else { return nowhere };
    let near = gjk::distance(shape, pose, &axis, &at);
    if near.distance > 0.01 * capsule.radius {
        let normal = (near.point_b - near.point_a).normalize_or(Vec3::Y);
        return Gap { distance: near.distance, point: near.point_a, normal, on_face: false };
    }
    gjk::penetration(shape, pose, &whole, &at).map_or(nowhere, |sunk| Gap {
        distance: capsule.radius - sunk.depth,
        point: near.point_a,
        normal: sunk.normal,
        on_face: false,
    })
}
