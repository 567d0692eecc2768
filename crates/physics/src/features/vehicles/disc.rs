//! A wheel that is lowered along its suspension onto one triangle or one round shape.
//!
//! The tyre is three discs: its middle, and two smaller shoulders. A disc meets a triangle only where that crosses
//! its plane, which leaves a circle and a line.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use crate::{Aabb, gjk};

/// A surface that is steeper to the wheel than this cosine is a wall, which is the body's to meet.
const WALL: f32 = 0.3;
/// How much smaller a shoulder is, as a share of the half width.
const CROWN: f32 = 0.3;

/// A wheel, fully compressed.
#[derive(Clone, Copy)]
pub(super) struct Disc {
    pub centre: Vec3A,
    /// Its axle, up and ahead.
    pub axes: Mat3A,
    pub radius: f32,
    pub half_width: f32,
    pub travel: f32,
    /// How far down it looks.
    pub reach: f32,
}

/// Where it comes to rest.
#[derive(Clone, Copy)]
pub(super) struct Rest {
    /// How far it has sunk. Below zero it is pressed past its stop.
    pub drop: f32,
    /// In the wheel's own axes.
    pub normal: Vec3A,
    /// Whether the ground falls away beyond the contact, as it does behind the edge of a kerb.
    pub on_edge: bool,
}

pub(super) struct Face {
    pub corners: [Vec3A; 3],
    pub normal: Vec3A,
}

impl Disc {
    pub fn bounds(&self) -> Aabb {
        let half = Vec3A::new(self.half_width, 0.5 * (self.reach + self.radius), self.radius);
        let (middle, half) = (self.centre - self.axes.y_axis * half.y, self.axes.abs() * half);
        Aabb { min: (middle - half).into(), max: (middle + half).into() }
    }

    /// The point of the tread's middle that is on the ground.
    pub fn contact(&self, rest: &Rest) -> Vec3A {
        self.centre - self.axes * (rest.normal.with_x(0.0).normalize() * self.radius + Vec3A::Y * rest.drop)
    }

    /// If it rests on `face` before it has sunk by `most`.
    #[inline]
    pub fn meet_face(&self, face: &Face, mut most: f32) -> Option<Rest> {
        let inverse = self.axes.transpose();
        let normal = inverse * face.normal;
        if normal.y < WALL {
            return None;
        }
        let corners = face.corners.map(|corner| inverse * (corner - self.centre));
        let (level, upright) = (face.normal.dot(face.corners[0] - self.centre), normal.with_x(0.0).length());
        let shoulder = (self.radius - CROWN * self.half_width).max(0.5 * self.radius);
        let mut found = None;
        for (side, radius) in [(0.0, self.radius), (self.half_width, shoulder), (-self.half_width, shoulder)] {
            let level = level - normal.x * side;
            // The face's whole plane is met no later than the face.
            if -(radius * upright + level) >= most * normal.y {
                continue;
            }
            let (mut back, mut front) = (f32::MAX, f32::MIN);
            for (from, to) in [(corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])] {
                if (from.x <= side) != (to.x <= side) {
                    let z = from.z + (to.z - from.z) * (side - from.x) / (to.x - from.x);
                    (back, front) = (back.min(z), front.max(z));
                }
            }
            let tangent = -radius * normal.z / upright;
            let z = tangent.max(back).min(front);
            let (height, rise) = ((level - normal.z * z) / normal.y, (radius * radius - z * z).max(0.0).sqrt());
            let drop = -(height + rise);
            if back <= front && height <= 0.0 && rise * upright >= WALL * radius && drop < most {
                let normal = Vec3A::new(normal.x, rise * upright / radius, -z * upright / radius);
                (most, found) = (drop, Some(Rest { drop, normal, on_edge: z != tangent }));
            }
        }
        found
    }

    /// The same for a ball or a capsule.
    pub fn meet_round(&self, shape: &gjk::Capsule, pose: &gjk::Pose, most: f32) -> Option<Rest> {
        let (tyre, lift) = (gjk::Cylinder::new(self.radius, 2.0 * self.half_width).ok()?, 0.5 * self.radius);
        let up = Vec3::from(self.axes.y_axis);
        let turn = Quat::from_mat3a(&self.axes) * Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
        let start = gjk::Pose::new(Vec3::from(self.centre) + up * lift, turn.normalize(), Vec3::ONE);
        let hit = gjk::time_of_impact(shape, pose, Vec3::ZERO, &tyre, &start, -up, most + lift)?;
        let rest = Rest { drop: hit.t - lift, normal: self.axes.transpose() * Vec3A::from(hit.normal), on_edge: true };
        (rest.normal.y >= WALL && rest.drop < most).then_some(rest)
    }
}
