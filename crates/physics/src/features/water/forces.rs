//! The buoyancy and the drag on a body, from its immersion.

use glam::{Mat3, Quat, Vec3};

use super::immersion::{Immersion, Skin, WetPart, up};
use super::volumes::Volumes;
use crate::bodies::{Bodies, Id, Inertia, damping};
use crate::tuning::water::{ADDED_MASS_RATIO, HEAVE_DAMPING_RATIO, MAX_BROADSIDE_DRAG};
use crate::{BodyProperties, Cause, px};

/// A force at the centre of mass, and a torque.
#[derive(Default)]
struct Wrench {
    force: Vec3,
    torque: Vec3,
}

/// What the water in one [`WetPart`] is like, and how hard it drags.
struct PartWater {
    density: f32,
    velocity: Vec3,
    spin: Vec3,
    /// The part's share of the mass on which the field's drag acts.
    dragged_mass: f32,
    /// In N·s/m.
    drag: f32,
    /// The rate at which the body's spin decays, per second.
    angular_drag: f32,
}

/// Sums over the wet parts of a body or of one of its pieces.
#[derive(Default)]
struct Totals {
    volume: f32,
    displaced_mass: f32,
    dragged_mass: f32,
    drag: f32,
    angular_drag: f32,
    /// Means by volume.
    centre: Vec3,
    water_velocity: Vec3,
    water_spin: Vec3,
}

/// A wet dynamic body at the start of a step.
struct WetBody<'a> {
    bodies: &'a Bodies,
    volumes: &'a Volumes,
    immersion: &'a Immersion,
    body: &'a BodyProperties,
    /// The centre of mass, in world space.
    centre: Vec3,
    /// The mass on which drag acts, for each cubic metre that is wet.
    dragged_density: f32,
    /// The principal axes in world space, and the moments about them.
    axes: Quat,
    moments: Vec3,
}

/// Gives a dynamic body the forces of the water that it is in, through the coming step.
pub(super) fn apply(bodies: &mut Bodies, id: Id, immersion: &Immersion, volumes: &Volumes) {
    let Some(largest) = immersion.parts.iter().max_by(|a, b| a.volume.total_cmp(&b.volume)) else { return };
    let node = &bodies[id];
    let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return };
    let (_, axes, moments) = actor.inertia();
    let axes = node.world.rotation * axes;
    let dragged_density = dragged_density(bodies, body, immersion, volumes);
    let wet = WetBody { bodies, volumes, immersion, body, centre: node.centre(), dragged_density, axes, moments };

    let mut wrench = Wrench::default();
    let totals = wet.totals(&immersion.parts);
    wet.add_lift_and_drag(&mut wrench);
    // Each stage gives the inertia below which its forces would overshoot within one step.
    let for_broadside = wet.add_broadside_drag(&totals, &mut wrench);
    let for_bobbing = wet.damp_fast_bobbing(&totals, &mut wrench);
    let needed_mass = totals.drag * bodies.dt() + for_broadside.mass + for_bobbing.mass;
    let needed_moments = moments * totals.angular_drag * bodies.dt() + for_broadside.moments + for_bobbing.moments;

    // A body must also push water aside to speed up. That keeps one which is far lighter than water from shooting out.
    let pushed_aside = ADDED_MASS_RATIO * (totals.displaced_mass - body.total_mass).max(0.0);
    let added = Inertia {
        mass: (needed_mass - body.total_mass).max(pushed_aside),
        moments: (needed_moments - moments).max(moments * (pushed_aside / body.total_mass)),
    };
    let acceleration = node.response(wrench.force, None, wrench.torque);
    let source = volumes.water[largest.water].id;
    bodies.accelerate(id, Cause::Field, Some(source), acceleration);
    bodies.add_inertia(id, Cause::Field, source, added);
}

/// The mass on which drag acts, for each cubic metre of the body that is wet.
///
/// That is all of a body that floats or is all under, and the wet fraction of one that is only dipped in. A light body
/// that is pressed down drags the water that it pushes aside as well.
fn dragged_density(bodies: &Bodies, body: &BodyProperties, immersion: &Immersion, volumes: &Volumes) -> f32 {
    let density_in =
        |part: &WetPart| bodies[volumes.water[part.water].id].parts.field.as_ref().map_or(0.0, |field| field.density);
    let volume: f32 = immersion.parts.iter().map(|part| part.volume).sum();
    let displaced_mass: f32 = immersion.parts.iter().map(|part| density_in(part) * part.volume).sum();
    let wet_mass = body.total_mass * volume / immersion.total_volume;
    wet_mass.max(displaced_mass.min(body.total_mass)).max(ADDED_MASS_RATIO * displaced_mass) / volume
}

fn trace(matrix: Mat3) -> f32 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

impl WetBody<'_> {
    fn gravity(&self) -> Vec3 {
        self.bodies.gravity() * self.body.gravity_scale
    }

    fn water_in(&self, part: &WetPart) -> Option<PartWater> {
        let region = self.volumes.water[part.water].id;
        let field = self.bodies[region].parts.field.as_deref()?;
        let dragged_mass = self.dragged_density * part.volume;
        let dt = self.bodies.dt();
        let (carried_velocity, spin) = self.bodies.carried_velocity(region, self.centre + part.centre);
        Some(PartWater {
            density: field.density,
            velocity: carried_velocity + field.flow + part.orbital_velocity,
            spin,
            dragged_mass,
            drag: damping(field.drag, dt) * dragged_mass,
            angular_drag: damping(field.angular_drag, dt) * dragged_mass / self.body.total_mass,
        })
    }

    fn totals(&self, parts: &[WetPart]) -> Totals {
        let mut totals = Totals { volume: parts.iter().map(|part| part.volume).sum(), ..Totals::default() };
        for part in parts {
            let Some(water) = self.water_in(part) else { continue };
            let fraction = part.volume / totals.volume;
            totals.displaced_mass += water.density * part.volume;
            totals.dragged_mass += water.dragged_mass;
            totals.drag += water.drag;
            totals.angular_drag += water.angular_drag;
            totals.centre += part.centre * fraction;
            totals.water_velocity += water.velocity * fraction;
            totals.water_spin += water.spin * fraction;
        }
        totals
    }

    /// Adds the buoyancy, and the drag that is the same in every direction.
    fn add_lift_and_drag(&self, wrench: &mut Wrench) {
        for part in &self.immersion.parts {
            let Some(water) = self.water_in(part) else { continue };
            let lift = -self.gravity() * water.density * part.volume;
            let spin = self.axes.inverse() * (self.body.angular_velocity - water.spin);
            wrench.force += lift + (water.velocity - self.body.velocity) * water.drag;
            wrench.torque += part.centre.cross(lift) - self.axes * (spin * self.moments) * water.angular_drag;
        }
    }

    /// The lift that each square metre of waterplane gains for each metre that it sinks.
    fn lift_gradient(&self, totals: &Totals) -> f32 {
        totals.displaced_mass / totals.volume * self.gravity().length()
    }

    /// The lift that the body gains for each metre that it sinks.
    fn heave_stiffness(&self, totals: &Totals) -> f32 {
        self.lift_gradient(totals) * self.immersion.skins.iter().map(|skin| skin.waterplane).sum::<f32>().max(0.0)
    }

    /// Adds the further drag that each piece has in the directions in which more of it faces the flow.
    ///
    /// It acts at the piece, so a keel holds a course and a fin at the stern turns the bow into the flow.
    fn add_broadside_drag(&self, totals: &Totals, wrench: &mut Wrench) -> Inertia {
        let Immersion { parts, skins, .. } = self.immersion;
        let facing_area = skins.iter().fold(Mat3::ZERO, |sum, skin| sum + skin.facing_area);
        let total_area = trace(facing_area);
        let mut needed = Inertia::default();
        if !total_area.is_normal() {
            return needed;
        }
        let least_area = px::principal_axes(facing_area).1.min_element().max(1e-6 * total_area);
        let up = up(self.bodies);
        let stiffness = self.heave_stiffness(totals);
        let is_afloat = stiffness > 1e-3 * total_area * self.lift_gradient(totals);
        // More vertical drag than this would make a floating body creep to its waterline.
        let heave_drag = (2.0 * HEAVE_DAMPING_RATIO * (stiffness * totals.dragged_mass).sqrt() - totals.drag).max(0.0);

        for parts in parts.chunk_by(|a, b| a.skin == b.skin) {
            let piece_area = skins[parts[0].skin].facing_area;
            let share = trace(piece_area) / total_area;
            let (axes, areas) = px::principal_axes(piece_area);
            let ratios = ((areas - areas.min_element()) / least_area).min(Vec3::splat(MAX_BROADSIDE_DRAG * share));
            let piece = self.totals(parts);
            let velocity = self.body.velocity + self.body.angular_velocity.cross(piece.centre) - piece.water_velocity;
            for (axis, drag) in
                Vec3::AXES.into_iter().zip((ratios * totals.drag).to_array()).filter(|pair| pair.1 > 0.0)
            {
                let vertical_scale = if is_afloat { (heave_drag * share / drag).sqrt().min(1.0) } else { 1.0 };
                let direction = axes * axis - up * up.dot(axes * axis) * (1.0 - vertical_scale);
                let force = -direction * direction.dot(velocity) * drag;
                wrench.force += force;
                wrench.torque += piece.centre.cross(force);
                let lever = self.axes.inverse() * piece.centre.cross(direction);
                needed.mass += direction.length_squared() * drag * self.bodies.dt();
                needed.moments += lever * lever * drag * self.bodies.dt();
            }
        }
        needed
    }

    /// Damps the heave, pitch and roll of a body so light that it would bob faster than the steps can follow.
    fn damp_fast_bobbing(&self, totals: &Totals, wrench: &mut Wrench) -> Inertia {
        let dt = self.bodies.dt();
        let add_moment = |sum: Mat3, skin: &Skin| sum + skin.waterplane_moment;
        let moment = self.immersion.skins.iter().fold(Mat3::ZERO, add_moment);
        let about_axes = Vec3::AXES.map(|axis| self.axes * axis).map(|axis| axis.dot(moment * axis).max(0.0));
        // These are the inertias that would swing through one radian in a step.
        let critical_mass = self.heave_stiffness(totals) * dt * dt;
        let critical_moments = Vec3::from_array(about_axes) * self.lift_gradient(totals) * dt * dt;
        let missing_mass = (critical_mass - self.body.total_mass).max(0.0);
        let missing_moments = (critical_moments - self.moments).max(Vec3::ZERO);

        let velocity = (self.body.velocity - totals.water_velocity).project_onto_normalized(up(self.bodies));
        let spin = self.axes.inverse() * (self.body.angular_velocity - totals.water_spin);
        wrench.force -= velocity * missing_mass / dt;
        wrench.torque -= self.axes * (spin * missing_moments) / dt;
        Inertia { mass: critical_mass + missing_mass, moments: critical_moments + missing_moments }
    }
}
