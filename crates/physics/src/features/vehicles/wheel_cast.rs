//! Casts a wheel down its suspension onto one triangle, sphere or capsule.
//!
//! Against triangles the tyre is three discs: one in its middle, and a smaller one at each shoulder. A triangle cuts
//! a disc's plane in a line segment, so each test is of a circle against a segment.
//!
//! In wheel space, x is the axle, y is up and z is forward.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use crate::tuning::vehicles::{MIN_GROUND_COSINE, SHOULDER_INSET};
use crate::{Aabb, gjk};

/// A wheel at full compression, in world space, from where it is cast down.
#[derive(Clone, Copy)]
pub(super) struct WheelCast {
    pub centre: Vec3A,
    /// The columns are the axle, up and forward.
    pub axes: Mat3A,
    pub radius: f32,
    pub half_width: f32,
    /// The suspension's travel.
    pub travel: f32,
    /// The length of the cast.
    pub max_distance: f32,
}

/// Where a wheel first touches a surface.
#[derive(Clone, Copy)]
pub(super) struct WheelHit {
    /// How far the wheel is below full compression. It is negative if the wheel is pressed past its bump stop.
    pub distance: f32,
    /// In wheel space.
    pub normal: Vec3A,
    /// Whether the ground falls away beyond the contact, as it does behind the edge of a kerb.
    pub on_edge: bool,
}

/// A triangle of the ground, in world space.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [Vec3A; 3],
    pub normal: Vec3A,
    /// Its index in its mesh, if its collider is made of triangles.
    pub index: Option<u32>,
}

impl WheelCast {
    /// The bounds of what the lower half of the wheel sweeps through.
    pub fn bounds(&self) -> Aabb {
        let local_half = Vec3A::new(self.half_width, 0.5 * (self.max_distance + self.radius), self.radius);
        let centre = self.centre - self.axes.y_axis * local_half.y;
        let half = self.axes.abs() * local_half;
        Aabb { min: (centre - half).into(), max: (centre + half).into() }
    }

    /// The contact point of `hit` in world space, on the centre line of the tread.
    pub fn contact_point(&self, hit: &WheelHit) -> Vec3A {
        self.centre - self.axes * (hit.normal.with_x(0.0).normalize() * self.radius + Vec3A::Y * hit.distance)
    }

    /// The hit on `triangle`, if there is one nearer than `max_distance`.
    #[inline]
    pub fn against_triangle(&self, triangle: &Triangle, mut max_distance: f32) -> Option<WheelHit> {
        let to_wheel = self.axes.transpose();
        let normal = to_wheel * triangle.normal;
        if normal.y < MIN_GROUND_COSINE {
            return None;
        }
        let corners = triangle.corners.map(|corner| to_wheel * (corner - self.centre));
        let plane_offset = triangle.normal.dot(triangle.corners[0] - self.centre);
        let camber_cosine = normal.with_x(0.0).length();
        let shoulder_radius = (self.radius - SHOULDER_INSET * self.half_width).max(0.5 * self.radius);
        let discs = [(0.0, self.radius), (self.half_width, shoulder_radius), (-self.half_width, shoulder_radius)];
        let mut nearest = None;
        for (x, radius) in discs {
            let plane_offset = plane_offset - normal.x * x;
            // The disc cannot hit the triangle before it hits the triangle's plane.
            if -(radius * camber_cosine + plane_offset) >= max_distance * normal.y {
                continue;
            }
            let [min_z, max_z] = section_at(&corners, x);
            // The disc would touch an endless plane at `tangent_z`. If the triangle ends sooner, it touches that edge.
            let tangent_z = -radius * normal.z / camber_cosine;
            let z = tangent_z.max(min_z).min(max_z);
            let ground_y = (plane_offset - normal.z * z) / normal.y;
            let rim_depth = (radius * radius - z * z).max(0.0).sqrt();
            let distance = -(ground_y + rim_depth);
            let is_ground =
                min_z <= max_z && ground_y <= 0.0 && rim_depth * camber_cosine >= MIN_GROUND_COSINE * radius;
            if is_ground && distance < max_distance {
                let normal = Vec3A::new(normal.x, rim_depth * camber_cosine / radius, -z * camber_cosine / radius);
                nearest = Some(WheelHit { distance, normal, on_edge: z != tangent_z });
                max_distance = distance;
            }
        }
        nearest
    }

    /// The hit on a capsule or a sphere at `pose`, if there is one nearer than `max_distance`.
    pub fn against_capsule(&self, capsule: &gjk::Capsule, pose: &gjk::Pose, max_distance: f32) -> Option<WheelHit> {
        let tyre = gjk::Cylinder::new(self.radius, 2.0 * self.half_width).ok()?;
        // The cast starts higher up, so that it also finds a hit past the bump stop.
        let lift = 0.5 * self.radius;
        let up = Vec3::from(self.axes.y_axis);
        let rotation = Quat::from_mat3a(&self.axes) * Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
        let start = gjk::Pose::new(Vec3::from(self.centre) + up * lift, rotation.normalize(), Vec3::ONE);
        let impact = gjk::time_of_impact(capsule, pose, Vec3::ZERO, &tyre, &start, -up, max_distance + lift)?;
        let normal = self.axes.transpose() * Vec3A::from(impact.normal);
        let hit = WheelHit { distance: impact.t - lift, normal, on_edge: true };
        (hit.normal.y >= MIN_GROUND_COSINE && hit.distance < max_distance).then_some(hit)
    }
}

/// The least and the greatest z of a triangle's section by the plane at `x`. If it has none, the least is the greater.
#[inline]
fn section_at(&[a, b, c]: &[Vec3A; 3], x: f32) -> [f32; 2] {
    let mut min_z = f32::MAX;
    let mut max_z = f32::MIN;
    for (from, to) in [(a, b), (b, c), (c, a)] {
        if (from.x <= x) != (to.x <= x) {
            let z = from.z + (to.z - from.z) * (x - from.x) / (to.x - from.x);
            min_z = min_z.min(z);
            max_z = max_z.max(z);
        }
    }
    [min_z, max_z]
}
