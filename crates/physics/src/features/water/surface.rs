//! The surface of waves over a small cell, as a plane. All is in the unscaled frame of the water's entity.

use glam::Vec3;

use crate::geometry::Plane;
use crate::tuning::water::SURFACE_COSINE;
use crate::{Aabb, Wave, Waves};

/// The plane that best fits the waves over a cell.
pub(super) struct Surface {
    /// The height of the plane above the still surface, over the entity's origin.
    height: f32,
    /// Its gradient, which is horizontal.
    slope: Vec3,
}

/// The amplitude of a wave's mean over a cell. Waves that are shorter than the cell cancel out.
fn mean_amplitude(wave: &Wave, cell: Aabb) -> f32 {
    let half_angles = wave.direction() * wave.wave_number() * cell.half_size();
    let sinc = |angle: f32| if angle.abs() < 1e-3 { 1.0 } else { angle.sin() / angle };
    wave.amplitude * sinc(half_angles.x) * sinc(half_angles.z)
}

impl Surface {
    pub fn over(cell: Aabb, waves: &Waves) -> Self {
        let mut height_at_cell = 0.0;
        let mut slope = Vec3::ZERO;
        for wave in &waves.sines {
            let amplitude = mean_amplitude(wave, cell);
            let (sine, cosine) = wave.angle_at(cell.center()).sin_cos();
            height_at_cell += amplitude * sine;
            slope += wave.direction() * (amplitude * wave.wave_number() * cosine);
        }
        Self { height: height_at_cell - slope.dot(cell.center()), slope }
    }

    /// Raises and tilts a face of the water's collider by the waves, if it is one of the top faces.
    pub fn displace(&self, plane: Plane) -> Plane {
        if plane.normal.y < SURFACE_COSINE {
            return plane;
        }
        Plane::new(plane.normal - self.slope * plane.normal.y, plane.offset + self.height * plane.normal.y)
    }
}

/// The mean velocity of the water in a cell, at `depth` below the still surface.
///
/// Water under a wave moves in circles, which shrink with depth.
pub(super) fn orbital_velocity(waves: &Waves, cell: Aabb, depth: f32, gravity: f32) -> Vec3 {
    let velocity_of = |wave: &Wave| {
        let (sine, cosine) = wave.angle_at(cell.center()).sin_cos();
        let radius = mean_amplitude(wave, cell) * (-wave.wave_number() * depth.max(0.0)).exp();
        (wave.direction() * sine - Vec3::Y * cosine) * radius * wave.frequency(gravity)
    };
    waves.sines.iter().map(velocity_of).sum()
}
