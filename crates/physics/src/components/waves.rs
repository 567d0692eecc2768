use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::extra::Extra;
use super::table::{Repair, Table, Unit, row};
use crate::Invalid;
use crate::rules::{Faults, LENGTH, NON_NEGATIVE, SIGNED};

/// The most sine waves on one surface. Each is evaluated many times for each floating body.
const MAX_SINES: usize = 64;

table! {
    /// Shapes the surface of the entity's water [`Field`](crate::Field) into a sum of travelling sine waves.
    ///
    /// The waves are in metres along the entity's own axes, whatever its scale. Each step advances their phases.
    ///
    /// ```
    /// use topple_physics::{Collider, Field, Transform, Wave, Waves, glam::vec3, hecs::World};
    ///
    /// let swell = Waves::new([Wave::new(0.4, 25.0), Wave::new(0.1, 6.0).with_heading(0.7)]);
    /// let sea = Collider::cuboid(vec3(500.0, 20.0, 500.0));
    /// World::new().spawn((Transform::from_xyz(0.0, -10.0, 0.0), sea, Field::water(), swell));
    /// ```
    #[derive(Clone, Debug, PartialEq)]
    #[doc(alias = "ocean", alias = "swell")]
    pub struct Waves as _waves, built by Waves, then Self::repair_count;

    /// The waves that are added up, at most 64.
    pub sines: Vec<Wave> = Vec::new() => { row: row("Sine waves") }
}

table! {
    /// One sine wave of [`Waves`]. At a distance *d* along its heading, it raises the surface by
    /// `amplitude` · sin(2π *d* / `wavelength` − `phase`).
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Wave as _wave, built by Wave;

    /// The height of a crest above the still surface, 0.25 m by default.
    pub amplitude: f32 = 0.25 => {
        with: with_amplitude(f32),
        rule: NON_NEGATIVE,
        row: row("Amplitude").unit(Unit::METRES),
    }
    /// The distance between two crests, 10 m by default.
    pub wavelength: f32 = 10.0 => { with: with_wavelength(f32), rule: LENGTH, row: row("Wavelength").unit(Unit::METRES) }
    /// The direction of travel, in radians from the entity's +Z towards its +X.
    pub heading: f32 = 0.0 => { with: with_heading(f32), rule: SIGNED, row: row("Heading").unit(Unit::ANGLE) }
    /// The speed of the crests, in m/s. `None` is that of deep water, √(*g* · `wavelength` / 2π).
    pub speed: Option<f32> = None => {
        with: with_speed(f32),
        rule: NON_NEGATIVE,
        row: row("Speed").unit(Unit::SPEED).optional("as in deep water", 4.0),
    }
    /// How far the wave has travelled, in radians. Each step advances it, and keeps it within one turn.
    pub phase: f32 = 0.0 => { with: with_phase(f32), rule: SIGNED, row: row("Phase").unit(Unit::ANGLE) }
}

impl Wave {
    /// A wave that travels along +Z.
    pub fn new(amplitude: f32, wavelength: f32) -> Self {
        Self { amplitude, wavelength, ..Self::blank() }
    }

    /// In radians a metre. The bound keeps the wave finite at any wavelength.
    pub(crate) fn wave_number(&self) -> f32 {
        TAU / self.wavelength.max(1e-6)
    }

    /// The unit direction of travel.
    pub(crate) fn direction(&self) -> Vec3 {
        let Vec2 { x: cosine, y: sine } = Vec2::from_angle(self.heading);
        Vec3::new(sine, 0.0, cosine)
    }

    /// The argument of the sine at a point in the entity's unscaled frame.
    pub(crate) fn angle_at(&self, point: Vec3) -> f32 {
        self.wave_number() * self.direction().dot(point) - self.phase
    }

    /// In radians a second, under a gravity of this strength.
    pub(crate) fn frequency(&self, gravity: f32) -> f32 {
        self.speed.map_or_else(|| (gravity * self.wave_number()).sqrt(), |speed| speed * self.wave_number())
    }
}

impl Waves {
    /// The sum of these waves.
    pub fn new(sines: impl IntoIterator<Item = Wave>) -> Self {
        Self { sines: sines.into_iter().collect() }
    }

    /// How far the waves now raise the surface, at `x` and `z` metres from the entity's origin along its own axes.
    pub fn height_at(&self, x: f32, z: f32) -> f32 {
        self.sines.iter().map(|wave| wave.amplitude * wave.angle_at(Vec3::new(x, 0.0, z)).sin()).sum()
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    /// The most that the waves can raise or lower the surface.
    pub(crate) fn greatest_height(&self) -> f32 {
        self.sines.iter().map(|wave| wave.amplitude).sum()
    }

    fn repair_count(&mut self, good: &Self, faults: &mut Faults) {
        if self.sines.len() > MAX_SINES {
            faults.add("sines", format!("must be at most {MAX_SINES}, not {}", self.sines.len()));
            self.sines.clone_from(&good.sines);
        }
    }
}

impl Default for Waves {
    fn default() -> Self {
        Self::blank()
    }
}

impl Extra for Waves {
    type Edit = Self;

    fn edit(&mut self, good: Option<&Self>, faults: &mut Faults) -> Option<Self> {
        // Waves that the game has left alone are not copied, so that a step allocates nothing.
        if good == Some(&*self) {
            return None;
        }
        let mut new = self.clone();
        new.repair(good.unwrap_or(&Self::blank()), faults);
        (good != Some(&new)).then_some(new)
    }

    fn copy_results(&mut self, simulated: &Self) {
        for (wave, simulated) in self.sines.iter_mut().zip(&simulated.sines) {
            wave.phase = simulated.phase;
        }
    }

    fn keep_writes(&mut self, before: &Self, written: &Self) {
        for (index, (wave, written)) in self.sines.iter_mut().zip(&written.sines).enumerate() {
            if before.sines.get(index).is_none_or(|before| before.phase != written.phase) {
                wave.phase = written.phase;
            }
        }
    }
}
