//! Tethers: the joints that hold a character. The controller solves them, since PhysX would take it for immovable.

use glam::Vec3;

use super::controller::{Controller, Pull, inverse_mass_at};
use super::frame::horizontal_direction;
use super::riding::Platform;
use super::tether_rows::{Ends, Row, RowKind, Rows, rows};
use crate::bodies::{Id, JointRecord};
use crate::tuning::characters::{
    BREAKING_MARGIN, MAX_CORRECTION_SPEED, MAX_RAIL_SLOPE, MIN_MASS_RATIO, SWING_ACCELERATION, TETHER_ITERATIONS,
};
use crate::{Character, Joint, JointKind, Transform, limits};

/// The character's side of its tethers, in one step.
#[derive(Clone, Copy)]
pub(super) struct Tethered<'a> {
    pub origin: Vec3,
    /// The acceleration along up, from gravity and fields.
    pub vertical_acceleration: f32,
    pub platform: Option<&'a Platform>,
}

/// A joint that holds the character.
#[derive(Clone, Copy)]
struct Link<'a> {
    /// The joint's node.
    id: Id,
    record: &'a JointRecord,
    /// Whether the character is the joint's `a`.
    is_a: bool,
    /// The body at the far end, or `None` for the world.
    other: Option<Id>,
}

/// One row of a tether, measured for this step. Vectors are in the frame's axes, but for those in `row`.
struct Tether<'a> {
    link: Link<'a>,
    row: Row,
    outward: Vec3,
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

    /// The outward speed that must be removed for the row to hold at the end of the step.
    ///
    /// It is measured along the row as it is now, which keeps the energy of a swing.
    fn excess_speed(&self, character: &Character) -> f32 {
        let max_correction = MAX_CORRECTION_SPEED * self.dt;
        let mut correction = self.row.stretch.min(max_correction);
        if self.row.kind == RowKind::Rigid {
            correction = correction.max(-max_correction);
        }
        let motion = self.relative_velocity(character) * self.dt;
        if let Some(radius) = self.row.radius {
            let target_length = radius - correction;
            let sideways_squared = motion.reject_from_normalized(self.outward).length_squared();
            correction = radius - (target_length * target_length - sideways_squared).max(0.0).sqrt();
        }
        (motion.dot(self.outward) + correction) / self.dt
    }

    /// The inward impulse of a spring over the step, by implicit Euler, which is stable at any stiffness.
    fn spring_impulse(&self, character: &Character, inverse_mass: f32) -> f32 {
        let Joint { stiffness, damping, .. } = self.link.record.joint;
        let damping = (damping + stiffness * self.dt) * self.dt;
        let outward_speed = self.relative_velocity(character).dot(self.outward);
        (stiffness * self.row.stretch * self.dt + damping * outward_speed) / (1.0 + damping * inverse_mass)
    }

    /// Whether the row only guides the character sideways, as a rail does, and so bears none of its weight.
    fn is_rail(&self) -> bool {
        self.row.radius.is_none() && self.outward.y.abs() < MAX_RAIL_SLOPE
    }
}

impl<'a> Controller<'a> {
    /// The joint on the node `id`, if it holds the character.
    ///
    /// A joint to a dynamic body may instead carry that body, as a hand does a lantern. PhysX solves such a joint.
    fn link(&self, character: &Character, id: Id) -> Option<Link<'a>> {
        let bodies = self.bodies;
        let record = bodies[id].parts.joint.as_deref().filter(|record| record.binding.is_some())?;
        let is_a = bodies.body_of(record.a) == self.id;
        let other = if is_a { record.b } else { Some(record.a) }.map(|end| bodies.body_of(end));
        let holds = other.is_none_or(|other| match (character.mass, bodies[other].parts.character.as_deref()) {
            _ if other == self.id => false,
            (Some(mass), _) => record.joint.kind.has_length() || self.is_anchored(other, mass),
            (None, Some(other)) => other.mass.is_none(),
            (None, None) => self.is_anchored(other, f32::INFINITY),
        });
        holds.then_some(Link { id, record, is_a, other })
    }

    /// Keeps a hanging character swinging, or ends the swing.
    ///
    /// A character hangs from when a tether catches it in the air until it lands or lets go. Meanwhile all of its motion
    /// is in its velocity, and its walk only pumps the swing.
    pub(super) fn update_hanging(&self, character: &mut Character, is_standing: bool) {
        if !character.state.hanging {
            return;
        }
        let mut is_tied = false;
        self.bodies.joints_of(self.id, |joint| {
            is_tied |= self.link(character, joint).is_some_and(|link| link.record.joint.kind != JointKind::Spring);
        });
        let walk = character.walk.with_y(0.0);
        if is_tied && !is_standing && !character.state.swimming {
            character.velocity += walk * SWING_ACCELERATION * self.bodies.dt();
            character.walk -= walk;
        } else {
            // The walk replaces the part of the velocity that is in its direction, so that the two do not add up.
            let direction = horizontal_direction(walk);
            let base = self.ground_velocity(character).filter(|_| !character.is_grounded()).unwrap_or_default();
            character.velocity -= direction * direction.dot(character.velocity - base).clamp(0.0, walk.length());
            character.state.hanging = false;
        }
    }

    /// Applies the impulses of all of the character's tethers.
    pub(super) fn solve_tethers(&mut self, character: &mut Character, tethered: Tethered<'_>) {
        let bodies = self.bodies;
        for iteration in 0..TETHER_ITERATIONS {
            bodies.joints_of(self.id, |joint| {
                let Some(link) = self.link(character, joint) else { return };
                if iteration == 0 {
                    self.effects.pulls.push(Pull { joint, impulse: Vec3::ZERO });
                }
                // A spring has given its whole impulse, and other joints may yet undo what a dynamic body was given.
                let is_fixed = link.other.is_none_or(|other| bodies[other].dynamic().is_none());
                if iteration == 0 || (is_fixed && link.record.joint.kind != JointKind::Spring) {
                    for row in self.rows_of(link, tethered.origin).into_iter().flatten().flatten() {
                        self.solve_row(link, row, character, tethered);
                    }
                }
            });
            if self.effects.pulls.is_empty() {
                break;
            }
        }
    }

    fn rows_of(&self, link: Link<'_>, origin: Vec3) -> Rows {
        let Link { record, is_a, .. } = link;
        let binding = record.binding.unwrap_or_default();
        let start_pose = |node: Id| {
            let is_dynamic = self.bodies[self.bodies.body_of(node)].dynamic().is_some();
            if is_dynamic { self.bodies[node].world } else { self.bodies[node].world_before(self.bodies.tick()) }
        };
        let on_a = start_pose(record.a).rigid() * binding.frames[0];
        let on_b = record.b.map_or(Transform::IDENTITY, start_pose).rigid() * binding.frames[1];
        let (mut own, far) = if is_a { (on_a, on_b) } else { (on_b, on_a) };
        own.position += origin - start_pose(self.id).position;
        rows(&record.joint, record.joint.length.unwrap_or(binding.distance), &Ends { own, far, centre: origin, is_a })
    }

    fn solve_row(&mut self, link: Link<'_>, row: Row, character: &mut Character, tethered: Tethered<'_>) {
        let is_standing = tethered.platform.is_some() && character.velocity.y <= 0.0;
        let tether = self.measure(link, row, tethered, is_standing);
        let inverse_mass = self.mass.recip() + tether.far_inverse_mass * tether.reaction_fraction;
        let inward_impulse = match row.kind {
            RowKind::Spring => tether.spring_impulse(character, inverse_mass),
            RowKind::Limit if tether.excess_speed(character) <= 0.0 => return,
            kind => {
                if is_standing || character.state.swimming || tether.is_rail() {
                    self.restrain_walk(character, &tether, tethered);
                } else {
                    start_hanging(character);
                }
                let excess = tether.excess_speed(character);
                let corrected = if kind == RowKind::Limit { excess.max(0.0) } else { excess };
                corrected / inverse_mass
            }
        };
        let wanted = -tether.outward * inward_impulse.clamp(-limits::FORCE, limits::FORCE);
        if !wanted.is_finite() {
            return;
        }
        // An upward pull that is less than the character's weight leaves it standing.
        let stays_down = is_standing && wanted.y / self.mass <= -tethered.vertical_acceleration * tether.dt;
        let is_solved_once = row.kind == RowKind::Spring || tether.far_inverse_mass > 0.0;
        // The part that the ground takes would be found again in each iteration.
        let impulse = self.bear(link, &row, if stays_down && !is_solved_once { wanted.with_y(0.0) } else { wanted });
        character.velocity += if stays_down { impulse.with_y(0.0) } else { impulse } / self.mass;
        if let Some(body) = link.other {
            self.pull_far_end(body, &row, impulse * tether.reaction_fraction);
        }
    }

    /// Gives the body at the far end of a row the reaction to an `impulse` on the character, in the frame's axes.
    fn pull_far_end(&mut self, body: Id, row: &Row, impulse: Vec3) {
        let passed = row.passed_impulse(self.frame.to_world(impulse));
        self.apply_reaction(body, row.far_anchor, self.frame.to_local(passed));
    }

    /// Adds an `impulse` on the character to a joint's load. Returns as much of it as the joint gives before it breaks.
    fn bear(&mut self, link: Link<'_>, row: &Row, impulse: Vec3) -> Vec3 {
        let Some(pull) = self.effects.pulls.iter_mut().find(|pull| pull.joint == link.id) else { return impulse };
        let in_world = self.frame.to_world(impulse);
        let on_a = if link.is_a { in_world } else { -row.passed_impulse(in_world) };
        let wanted = pull.impulse + on_a;
        let max_impulse =
            link.record.joint.break_force.map(|force| BREAKING_MARGIN * force.max(1e-6) * self.bodies.dt());
        let Some(max_impulse) = max_impulse.filter(|&max| wanted.length() > max) else {
            pull.impulse = wanted;
            return impulse;
        };
        let before = std::mem::replace(&mut pull.impulse, wanted.clamp_length_max(max_impulse));
        impulse * ((pull.impulse - before).dot(on_a) / on_a.length_squared().max(f32::MIN_POSITIVE))
    }

    fn measure<'r>(&self, link: Link<'r>, row: Row, tethered: Tethered<'_>, is_standing: bool) -> Tether<'r> {
        let bodies = self.bodies;
        let dt = bodies.dt();
        let other = link.other;
        let platform_velocity = tethered.platform.map_or(Vec3::ZERO, |platform| platform.velocity);
        let mean_fall_speed = if is_standing { 0.0 } else { 0.5 * tethered.vertical_acceleration * dt };
        let awake_other = other.and_then(|body| bodies[body].awake());
        let far_fall = awake_other.map_or(Vec3::ZERO, |body| bodies.gravity() * body.gravity_scale * dt);
        let far_velocity = other.map_or(Vec3::ZERO, |body| {
            // A kinematic body is at its end pose already.
            let node = &bodies[body];
            let travel = node.world.position - node.world_before(bodies.tick()).position;
            self.velocity_at(body, if node.dynamic().is_some() { row.far_anchor } else { row.far_anchor + travel })
        });

        let far_direction = row.redirected.unwrap_or(row.outward);
        let far_inverse_mass = other.map_or(0.0, |body| {
            let along_unit = inverse_mass_at(&bodies[body], row.far_anchor, far_direction.normalize_or(row.outward));
            along_unit * far_direction.length_squared()
        });
        let has_other_joints = other.is_some_and(|body| bodies.joint_count(body) > 1);
        let reaction_fraction =
            if has_other_joints { (MIN_MASS_RATIO * self.mass * far_inverse_mass).recip().min(1.0) } else { 1.0 };
        Tether {
            link,
            row,
            outward: self.frame.to_local(row.outward),
            added_velocity: platform_velocity + Vec3::Y * mean_fall_speed,
            far_velocity: self.frame.to_local(row.felt_velocity(self.frame.to_world(far_velocity) + far_fall)),
            far_inverse_mass,
            reaction_fraction,
            dt,
        }
    }

    /// Removes the part of the walk that a row does not allow, and tugs the far end by up to `push_force`.
    ///
    /// An impulse against the walk would instead stay in the velocity, and throw the character back when the walk ends.
    fn restrain_walk(&mut self, character: &mut Character, tether: &Tether<'_>, tethered: Tethered<'_>) {
        let excess = tether.excess_speed(character);
        let horizontal_part = tether.outward.with_y(0.0).length();
        let backwards = -horizontal_direction(tether.outward) * excess.signum();
        let removed_speed = (excess.abs() / horizontal_part).min(-character.walk.dot(backwards));
        if removed_speed > 0.0 {
            character.walk += backwards * removed_speed;
            let inverse_mass = if tether.far_inverse_mass > 0.0 { tether.far_inverse_mass } else { self.mass.recip() };
            let tug = (removed_speed * horizontal_part / inverse_mass).min(character.push_force * tether.dt);
            let impulse = self.bear(tether.link, &tether.row, tether.outward * -tug.copysign(excess));
            self.brace(tethered.platform, tethered.origin, -self.frame.to_world(impulse.with_y(0.0)) / tether.dt);
            if let Some(body) = tether.link.other {
                self.pull_far_end(body, &tether.row, impulse);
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
