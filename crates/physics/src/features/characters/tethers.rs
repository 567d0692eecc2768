//! Tethers: the ropes, rods and springs that pull a character with a mass. The controller solves them without PhysX.

use glam::Vec3;

use super::controller::Controller;
use super::frame::horizontal_direction;
use super::riding::{Platform, inverse_mass_at};
use crate::bodies::{Bodies, Id, JointRecord};
use crate::{Character, Joint, JointKind, Transform, limits};

/// The most speed at which a rope or a rod corrects a wrong length, in m/s, so that it does not throw the character.
const MAX_CORRECTION_SPEED: f32 = 3.0;
/// How many times the tethers are solved in a step, so that several on one character converge.
const ITERATIONS: usize = 4;
/// The acceleration that a hanging character gets from its walk, in m/s² for each m/s.
const SWING_ACCELERATION: f32 = 0.4;
/// A body that other joints also hold is treated as having at least this fraction of the character's mass. A light
/// link of a chain would otherwise yield to every pull.
const MIN_MASS_RATIO: f32 = 0.25;

/// The character's side of its tethers, in one step.
#[derive(Clone, Copy)]
pub(super) struct Tethered<'a> {
    pub id: Id,
    pub origin: Vec3,
    pub mass: f32,
    /// The acceleration along up, from gravity and fields.
    pub vertical_acceleration: f32,
    pub platform: Option<&'a Platform>,
}

/// One tether, measured for this step. Vectors are in the frame's axes unless they say otherwise.
struct Tether<'a> {
    joint: &'a Joint,
    /// The body at the far end, or `None` for the world.
    other: Option<Id>,
    /// The anchor at the far end, in world space.
    far_anchor: Vec3,
    /// From the far anchor to the character's.
    span: Vec3,
    /// The unit direction of `span`.
    outward: Vec3,
    /// How much longer `span` is than the joint's length.
    stretch: f32,
    /// The velocity that the character has in this step besides its own: from its platform, and from falling.
    added_velocity: Vec3,
    far_velocity: Vec3,
    /// The inverse mass of the far end along the tether.
    far_inverse_mass: f32,
    /// The fraction of the impulse that the far end gets. See [`MIN_MASS_RATIO`].
    reaction_fraction: f32,
    dt: f32,
}

impl Tether<'_> {
    /// The character's velocity relative to the far anchor.
    fn relative_velocity(&self, character: &Character) -> Vec3 {
        character.velocity + character.walk.with_y(0.0) + self.added_velocity - self.far_velocity
    }

    /// The outward speed that must be removed for a rope or a rod to have the right length at the end of the step.
    ///
    /// It is measured along the span as it is now, which keeps the energy of a swing.
    fn excess_speed(&self, character: &Character) -> f32 {
        let max_correction = MAX_CORRECTION_SPEED * self.dt;
        let mut target_length = self.span.length() - self.stretch.min(max_correction);
        if self.joint.kind != JointKind::Rope {
            target_length = target_length.min(self.span.length() + max_correction);
        }
        let next_span = self.span + self.relative_velocity(character) * self.dt;
        let sideways_squared = next_span.reject_from_normalized(self.outward).length_squared();
        let target_outward = (target_length * target_length - sideways_squared).max(0.0).sqrt();
        (next_span.dot(self.outward) - target_outward) / self.dt
    }

    /// The inward impulse of a spring over the step, by implicit Euler, which is stable at any stiffness.
    fn spring_impulse(&self, character: &Character, inverse_mass: f32) -> f32 {
        let damping = (self.joint.damping + self.joint.stiffness * self.dt) * self.dt;
        let outward_speed = self.relative_velocity(character).dot(self.outward);
        (self.joint.stiffness * self.stretch * self.dt + damping * outward_speed) / (1.0 + damping * inverse_mass)
    }
}

/// The record of a joint, if it can pull a character: a rope, a rod or a spring.
fn tether_record(bodies: &Bodies, joint: Id) -> Option<&JointRecord> {
    bodies[joint].parts.joint.as_deref().filter(|record| matches!(record.joint.kind, JointKind::Rope | JointKind::Rod | JointKind::Spring))
}

impl Controller<'_> {
    /// Keeps a hanging character swinging, or ends the swing.
    ///
    /// A character hangs from when a rope or a rod catches it in the air until it lands or lets go. Meanwhile all of
    /// its motion is in its velocity, and its walk only pumps the swing.
    pub(super) fn update_hanging(&self, id: Id, character: &mut Character, is_standing: bool) {
        if !character.state.hanging {
            return;
        }
        let mut is_tied = false;
        self.bodies.joints_of(id, |joint| {
            let kind = tether_record(self.bodies, joint).map(|record| record.joint.kind);
            is_tied |= matches!(kind, Some(JointKind::Rope | JointKind::Rod));
        });
        let walk = character.walk.with_y(0.0);
        if is_tied && !is_standing && !character.state.swimming {
            character.velocity += walk * SWING_ACCELERATION * self.bodies.dt();
            character.walk -= walk;
        } else {
            // The walk replaces the part of the velocity that is in its direction, so that the two do not add up.
            let direction = horizontal_direction(walk);
            character.velocity -= direction * direction.dot(character.velocity).clamp(0.0, walk.length());
            character.state.hanging = false;
        }
    }

    /// Applies the impulses of all of the character's tethers.
    pub(super) fn solve_tethers(&mut self, character: &mut Character, tethered: Tethered<'_>) {
        let bodies = self.bodies;
        for iteration in 0..ITERATIONS {
            bodies.joints_of(tethered.id, |joint| {
                let Some(record) = tether_record(bodies, joint) else { return };
                // A dynamic body gets its impulse only after the step, so solving its tether again would pull twice.
                let is_fixed = record.ends().all(|end| bodies[bodies.body_of(end)].dynamic().is_none());
                if iteration == 0 || (is_fixed && record.joint.kind != JointKind::Spring) {
                    self.solve_tether(record, character, tethered);
                }
            });
        }
    }

    fn solve_tether(&mut self, record: &JointRecord, character: &mut Character, tethered: Tethered<'_>) {
        let is_standing = tethered.platform.is_some() && character.velocity.y <= 0.0;
        let Some(tether) = self.measure_tether(record, tethered, is_standing) else { return };
        let inverse_mass = tethered.mass.recip() + tether.far_inverse_mass * tether.reaction_fraction;
        let inward_impulse = match record.joint.kind {
            JointKind::Spring => tether.spring_impulse(character, inverse_mass),
            JointKind::Rope if tether.excess_speed(character) <= 0.0 => return,
            kind => {
                if is_standing || character.state.swimming {
                    self.restrain_walk(character, &tether);
                } else {
                    start_hanging(character);
                }
                let excess = tether.excess_speed(character);
                let corrected = if kind == JointKind::Rope { excess.max(0.0) } else { excess };
                corrected / inverse_mass
            }
        };
        let impulse = -tether.outward * inward_impulse.clamp(-limits::FORCE, limits::FORCE);
        if !impulse.is_finite() {
            return;
        }
        // An upward pull that is less than the character's weight leaves it standing.
        let stays_down = is_standing && impulse.y / tethered.mass <= -tethered.vertical_acceleration * tether.dt;
        let own_impulse = if stays_down { impulse.with_y(0.0) } else { impulse };
        character.velocity += own_impulse / tethered.mass;
        if let Some(body) = tether.other {
            self.apply_reaction(body, tether.far_anchor, impulse * tether.reaction_fraction);
        }
    }

    /// `None` if the joint is not bound, has both ends on the character, or has its anchors at one point.
    fn measure_tether<'r>(
        &self,
        record: &'r JointRecord,
        tethered: Tethered<'_>,
        is_standing: bool,
    ) -> Option<Tether<'r>> {
        let bodies = self.bodies;
        let dt = bodies.dt();
        let binding = record.binding?;
        let ends = [Some(record.a), record.b];
        let own_side = usize::from(bodies.body_of(record.a) != tethered.id);
        let far_side = 1 - own_side;
        let other = ends[far_side].map(|end| bodies.body_of(end));
        if other == Some(tethered.id) {
            return None;
        }

        let start_pose = |node: Id| {
            let is_dynamic = bodies[bodies.body_of(node)].dynamic().is_some();
            if is_dynamic { bodies[node].world } else { bodies[node].world_before(bodies.tick()) }
        };
        let anchor = |side: usize| {
            let pose = ends[side].map_or(Transform::IDENTITY, start_pose);
            (pose.rigid() * binding.frames[side]).position
        };
        let far_anchor = anchor(far_side);
        let own_anchor = anchor(own_side) - start_pose(tethered.id).position + tethered.origin;
        let span = self.frame.to_local(own_anchor - far_anchor);
        let outward = span.try_normalize()?;

        let platform_velocity = tethered.platform.map_or(Vec3::ZERO, |platform| platform.velocity(dt));
        let mean_fall_speed = if is_standing { 0.0 } else { 0.5 * tethered.vertical_acceleration * dt };
        let awake_other = other.and_then(|body| bodies[body].awake());
        let far_fall = awake_other.map_or(Vec3::ZERO, |body| bodies.gravity() * body.gravity_scale * dt);
        let far_velocity = other.map_or(Vec3::ZERO, |body| bodies.velocity_at(body, far_anchor)) + far_fall;

        let far_inverse_mass =
            other.map_or(0.0, |body| inverse_mass_at(&bodies[body], far_anchor, self.frame.to_world(outward)));
        let has_other_joints = other.is_some_and(|body| bodies.joint_count(body) > 1);
        let reaction_fraction =
            if has_other_joints { (MIN_MASS_RATIO * tethered.mass * far_inverse_mass).recip().min(1.0) } else { 1.0 };
        Some(Tether {
            joint: &record.joint,
            other,
            far_anchor,
            span,
            outward,
            stretch: span.length() - record.joint.length.unwrap_or(binding.distance),
            added_velocity: platform_velocity + Vec3::Y * mean_fall_speed,
            far_velocity: self.frame.to_local(far_velocity),
            far_inverse_mass,
            reaction_fraction,
            dt,
        })
    }

    /// Removes the part of the walk that a rope or a rod does not allow, and tugs the far end by up to `push_force`.
    ///
    /// An impulse against the walk would instead stay in the velocity, and throw the character back when the walk ends.
    fn restrain_walk(&mut self, character: &mut Character, tether: &Tether<'_>) {
        let excess = tether.excess_speed(character);
        let horizontal_part = tether.outward.with_y(0.0).length();
        let backwards = -horizontal_direction(tether.outward) * excess.signum();
        let removed_speed = (excess.abs() / horizontal_part).min(-character.walk.dot(backwards));
        if removed_speed > 0.0 {
            character.walk += backwards * removed_speed;
            let tug = (removed_speed * horizontal_part / tether.far_inverse_mass).min(character.push_force * tether.dt);
            if let Some(body) = tether.other {
                self.apply_reaction(body, tether.far_anchor, tether.outward * -tug.copysign(excess));
            }
        }
    }
}

/// Turns the character's horizontal walk into velocity, for a swing.
fn start_hanging(character: &mut Character) {
    character.velocity += character.walk.with_y(0.0);
    character.walk = Vec3::Y * character.walk.y;
    character.state.hanging = true;
}
