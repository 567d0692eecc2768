//! What changed a body's motion in the last step.

use std::fmt;

use glam::Vec3;
use hecs::Entity;

use crate::bodies::{Account, Cause, Entry};
use crate::error::label;
use crate::{LockedAxes, PhysicsSystem};

/// How many causes the sentence names.
const MOST_NAMED: usize = 4;

/// The answer of [`explain_motion`](PhysicsSystem::explain_motion). It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MotionChange {
    /// The body's velocity after the step before, in m/s.
    pub before: Vec3,
    /// Its velocity after this step.
    pub after: Vec3,
    /// The greatest first. Their impulses add up to its mass times the difference.
    pub influences: Vec<Influence>,
    sentence: String,
}

/// One thing that pushed a body in a step. It prints as a few words, such as `contact with "floor"`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Influence {
    /// What kind of thing it is.
    pub cause: Cause,
    /// The collider, joint, field, vehicle or character that did it.
    pub entity: Option<Entity>,
    /// In newton seconds and world axes.
    pub impulse: Vec3,
    /// The same in N·m·s, about the centre of mass.
    pub angular_impulse: Vec3,
    words: String,
}

impl fmt::Display for MotionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl fmt::Display for Influence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

fn words(cause: Cause, name: Option<String>) -> String {
    let (alone, with) = match cause {
        Cause::Gravity => ("gravity", ""),
        Cause::Acceleration => ("its own acceleration", ""),
        Cause::Drag => ("its own drag", ""),
        Cause::Contact => ("", "contact with"),
        Cause::Friction => ("friction", "friction with"),
        Cause::Kick => ("", "a kick from"),
        Cause::Joint => ("", "the joint"),
        Cause::Field => ("", "the field"),
        Cause::Game => ("a push from the game", ""),
        Cause::Wheels => ("its wheels", "the wheels of"),
        Cause::Character => ("", "the character"),
        Cause::Lock => ("its locked axes", ""),
        Cause::Other => ("the remainder", ""),
    };
    name.map_or_else(|| alone.to_owned(), |name| format!("{with} {name}"))
}

/// To three figures.
fn figure(number: f32) -> f32 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

fn amount(vector: Vec3, unit: &str, preposition: &str) -> String {
    let way = vector.normalize_or_zero().to_array().map(|part| ((part * 100.0).round() / 100.0 + 0.0).to_string());
    format!("{} {unit} {preposition} [{}]", figure(vector.length()), way.join(", "))
}

/// The entries, one for each cause and entity, and those that make up the rest of the change.
fn balance(account: &Account, entries: &[Entry], lock: LockedAxes) -> Vec<Influence> {
    let mut parts: Vec<Influence> = Vec::new();
    let part = |cause, entity, (impulse, angular_impulse)| Influence {
        cause,
        entity,
        impulse,
        angular_impulse,
        words: String::new(),
    };
    let mut sorted = entries.to_vec();
    // Contacts come in an order that depends on the threads, and sums would too.
    sorted.sort_by_key(|entry| (entry.cause as u8, entry.entity, entry.impulse.to_array().map(f32::to_bits)));
    for group in sorted.chunk_by(|a, b| (a.cause, a.entity) == (b.cause, b.entity)) {
        let sums = (group.iter().map(|entry| entry.impulse).sum(), group.iter().map(|entry| entry.moment).sum());
        parts.push(part(group[0].cause, group[0].entity, sums));
    }
    let mut left = ((account.after[0] - account.before[0]) * account.mass, account.after[1] - account.before[1]);
    parts.iter().for_each(|part| left = (left.0 - part.impulse, left.1 - part.angular_impulse));

    let mut taken = Vec::new();
    let mut take = |left: &mut (Vec3, Vec3), cause, entity, share: (Vec3, Vec3)| {
        *left = (left.0 - share.0, left.1 - share.1);
        taken.push(part(cause, entity, share));
    };
    let free = lock.constrain(left.0, left.1);
    let held = (left.0 - free.0, left.1 - free.1);
    take(&mut left, Cause::Lock, None, held);
    if account.grip > 0.0 {
        let contacts = || sorted.iter().filter(|entry| entry.cause == Cause::Contact);
        let first = contacts().next().map(|first| (first.entity, first.impulse.normalize_or_zero()));
        let (entity, normal) = first.unwrap_or_default();
        let is_flat = contacts().all(|entry| entry.impulse.normalize_or_zero().dot(normal).abs() > 0.99);
        let along = if is_flat { left.0.reject_from_normalized(normal) } else { left.0 };
        // PhysX bounds friction along each of two tangents by itself.
        let share = (along.clamp_length_max(account.grip * 1.5), left.1);
        take(&mut left, Cause::Friction, entity.filter(|_| contacts().all(|entry| entry.entity == entity)), share);
    }
    parts.extend(taken.into_iter().chain([part(Cause::Other, None, left)]));
    parts
}

impl<T> PhysicsSystem<T> {
    /// What changed a dynamic body's motion in the last step, by size. A collider stands for its body.
    ///
    /// It is `None` unless the body had [`explain`](crate::BodyProperties::explain) on in that step, or the config has
    /// `explain_all`; and after a load, until the next step.
    ///
    /// ```
    /// # use topple_physics::{*, glam::Vec3, hecs::World};
    /// # let (mut physics, mut world) = (PhysicsSystem::new(Default::default())?, World::new());
    /// # physics.set_simulating(true);
    /// let ball = world.spawn((Transform::IDENTITY, RigidBody::dynamic().with_explain(true), Collider::sphere(0.5)));
    /// physics.fixed_update(&mut world, 1.0 / 60.0)?;
    /// let why = physics.explain_motion(ball).unwrap();
    /// assert_eq!(why.influences[0].cause, Cause::Gravity);
    /// println!("{why}");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain_motion(&self, entity: Entity) -> Option<MotionChange> {
        let id = self.placed(entity)?.1.owner?;
        let (node, (account, entries)) = (&self.bodies()[id], self.bodies().influences_on(id)?);
        let (body, tensor) = (node.dynamic()?, node.inertia_tensor());
        let gyration = ((tensor.x_axis.x + tensor.y_axis.y + tensor.z_axis.z) / (3.0 * body.total_mass)).sqrt();
        // What mostly turns the body is ranked by the impulse that would do so at its radius of gyration.
        let turns = |part: &Influence| part.angular_impulse.length() > 10.0 * gyration * part.impulse.length();
        let size = |part: &Influence| {
            if turns(part) { part.angular_impulse.length() / gyration } else { part.impulse.length() }
        };

        let mut influences = balance(&account, entries, body.lock);
        influences.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let greatest = influences.first().map_or(0.0, size);
        let momentum = account.after[0].length() * account.mass + account.after[1].length() / gyration;
        // Less than this is rounding.
        influences.retain(|part| size(part) > 1e-5 * greatest + 1e-6 * momentum);
        let called = |entity| label(entity, self.name_of(entity));
        influences.iter_mut().for_each(|part| part.words = words(part.cause, part.entity.map(called)));

        let named = influences.iter().take(MOST_NAMED).take_while(|part| size(part) > 1e-3 * greatest);
        let mut list: Vec<String> = named
            .map(|part| match turns(part) {
                true => format!("{part} ({})", amount(part.angular_impulse, "N·m·s", "about")),
                false => format!("{part} ({})", amount(part.impulse, "N·s", "along")),
            })
            .collect();
        list.extend(match influences.len() - list.len() {
            0 => None,
            1 => Some("1 smaller cause".to_owned()),
            more => Some(format!("{more} smaller causes")),
        });
        let (before, after, name, step) = (account.before[0], account.after[0], called(node.entity), self.step_count());
        let [from, to] = [before, after].map(|velocity| figure((velocity.length() * 1e3).round() / 1e3));
        let went = if from == to { format!("stayed at {to}") } else { format!("went from {from} to {to}") };
        let sentence = match &list[..] {
            [] if body.sleeping => format!("In step {step}, {name} was asleep."),
            [] => format!("In step {step}, nothing changed the motion of {name}."),
            [only] => format!("In step {step}, {name} {went} m/s, by {only}."),
            [most @ .., last] => format!("In step {step}, {name} {went} m/s, by {} and {last}.", most.join(", ")),
        };
        Some(MotionChange { before, after, influences, sentence })
    }
}
