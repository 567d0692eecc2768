//! What changed a body's motion in the last step.

use std::fmt;

use glam::Vec3;
use hecs::Entity;

use crate::bodies::{Cause, ImpulseRecord, MomentumBalance, influences};
use crate::{LockedAxes, PhysicsSystem};

/// The most causes that the sentence names. It only counts the others, so that it stays readable.
const MAX_NAMED_CAUSES: usize = 4;
/// A cause that is smaller than this fraction of the greatest cause is not named in the sentence.
const MIN_NAMED_FRACTION: f32 = 1e-3;
/// Contacts count as one flat surface if the cosine between their normals is above this, which is about 8°.
const FLAT_COSINE: f32 = 0.99;
/// How many times its nominal limit friction may reach. PhysX limits each of two tangents separately, which allows √2.
const FRICTION_LIMIT_FACTOR: f32 = 1.5;
/// An influence is described as a rotation if its angular part is this many times its linear part, at the body's radius
/// of gyration. An ordinary push that is off centre stays well below that.
const MOSTLY_ANGULAR_RATIO: f32 = 10.0;

/// What changed a body's motion in one step, from [`explain_motion`](PhysicsSystem::explain_motion). It prints as a
/// sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MotionChange {
    /// The body's velocity at the end of the previous step, in m/s.
    pub before: Vec3,
    /// The body's velocity at the end of this step, in m/s.
    pub after: Vec3,
    /// What pushed the body, the greatest first. The impulses add up to the body's mass times `after - before`.
    pub influences: Vec<Influence>,
    sentence: String,
}

/// One thing that pushed a body in a step. It prints as a few words, such as `contact with "floor"`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Influence {
    /// The kind of push.
    pub cause: Cause,
    /// The collider, joint, field, vehicle or character that pushed the body.
    pub entity: Option<Entity>,
    /// The linear impulse, in N·s and world axes.
    pub impulse: Vec3,
    /// The angular impulse about the centre of mass, in N·m·s and world axes.
    pub angular_impulse: Vec3,
    description: String,
}

impl fmt::Display for MotionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl fmt::Display for Influence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// A few words for a cause. `entity` is the label of the entity that pushed, if there is one.
fn describe_cause(cause: Cause, entity: Option<String>) -> String {
    // Each cause has words that stand alone, words that go before an entity, or both.
    let (alone, before_entity) = match cause {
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
    match entity {
        Some(entity) => format!("{before_entity} {entity}"),
        None => alone.to_owned(),
    }
}

fn round_to_three_digits(number: f32) -> f32 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

/// A vector's length and direction, such as `2.5 N·s along [0, 1, 0]`.
fn describe_vector(vector: Vec3, unit: &str, preposition: &str) -> String {
    // Adding zero turns -0 into 0.
    let to_two_decimals = |component: f32| ((component * 100.0).round() / 100.0 + 0.0).to_string();
    let direction = vector.normalize_or_zero().to_array().map(to_two_decimals);
    format!("{} {unit} {preposition} [{}]", round_to_three_digits(vector.length()), direction.join(", "))
}

/// A linear and an angular impulse.
#[derive(Clone, Copy)]
struct Impulse {
    linear: Vec3,
    angular: Vec3,
}

impl Impulse {
    fn subtract(&mut self, influence: &Influence) {
        self.linear -= influence.impulse;
        self.angular -= influence.angular_impulse;
    }
}

impl Influence {
    /// An influence with no description yet.
    fn new(cause: Cause, entity: Option<Entity>, impulse: Impulse) -> Self {
        Self { cause, entity, impulse: impulse.linear, angular_impulse: impulse.angular, description: String::new() }
    }

    fn is_mostly_angular(&self, gyration_radius: f32) -> bool {
        self.angular_impulse.length() > MOSTLY_ANGULAR_RATIO * gyration_radius * self.impulse.length()
    }

    /// The size by which influences are ranked, in N·s. An angular impulse counts as the linear impulse that would
    /// cause it at the radius of gyration.
    fn magnitude(&self, gyration_radius: f32) -> f32 {
        if self.is_mostly_angular(gyration_radius) {
            self.angular_impulse.length() / gyration_radius
        } else {
            self.impulse.length()
        }
    }

    /// The description with the size and direction, such as `gravity (0.163 N·s along [0, -1, 0])`.
    fn describe_with_amount(&self, gyration_radius: f32) -> String {
        let amount = if self.is_mostly_angular(gyration_radius) {
            describe_vector(self.angular_impulse, "N·m·s", "about")
        } else {
            describe_vector(self.impulse, "N·s", "along")
        };
        format!("{self} ({amount})")
    }
}

/// Splits a body's change of momentum into influences.
///
/// The recorded `entries` give one influence for each cause and entity. What they leave unexplained is attributed to
/// the locked axes, then to friction, and then to a remainder.
fn attribute_momentum(account: &MomentumBalance, entries: &[ImpulseRecord], lock: LockedAxes) -> Vec<Influence> {
    // Contacts arrive in an order that depends on the threads. Sorting them makes the sums deterministic.
    let mut entries = entries.to_vec();
    entries.sort_by_key(|entry| (entry.cause as u8, entry.entity, entry.impulse.to_array().map(f32::to_bits)));

    let [velocity_before, angular_momentum_before] = account.before;
    let [velocity_after, angular_momentum_after] = account.after;
    let mut unexplained = Impulse {
        linear: (velocity_after - velocity_before) * account.mass,
        angular: angular_momentum_after - angular_momentum_before,
    };
    let mut influences = Vec::new();
    for group in entries.chunk_by(|a, b| a.cause == b.cause && a.entity == b.entity) {
        let linear = group.iter().map(|entry| entry.impulse).sum();
        let angular = group.iter().map(|entry| entry.moment).sum();
        let recorded = Influence::new(group[0].cause, group[0].entity, Impulse { linear, angular });
        unexplained.subtract(&recorded);
        influences.push(recorded);
    }

    let locked = lock_influence(lock, unexplained);
    unexplained.subtract(&locked);
    influences.push(locked);
    if account.friction_limit > 0.0 {
        let friction = friction_influence(&entries, account.friction_limit, unexplained);
        unexplained.subtract(&friction);
        influences.push(friction);
    }
    influences.push(Influence::new(Cause::Other, None, unexplained));
    influences
}

/// The part of the `unexplained` impulse that lies on locked axes.
fn lock_influence(lock: LockedAxes, unexplained: Impulse) -> Influence {
    let (free_linear, free_angular) = lock.constrain(unexplained.linear, unexplained.angular);
    let locked = Impulse { linear: unexplained.linear - free_linear, angular: unexplained.angular - free_angular };
    Influence::new(Cause::Lock, None, locked)
}

/// The part of the `unexplained` impulse that friction can have caused. PhysX does not report friction impulses.
fn friction_influence(entries: &[ImpulseRecord], friction_limit: f32, unexplained: Impulse) -> Influence {
    let contacts = || entries.iter().filter(|entry| entry.cause == Cause::Contact);
    let first_contact = contacts().next();
    let normal = first_contact.map_or(Vec3::ZERO, |contact| contact.impulse.normalize_or_zero());
    let is_flat = contacts().all(|contact| contact.impulse.normalize_or_zero().dot(normal).abs() > FLAT_COSINE);
    let tangential = if is_flat { unexplained.linear.reject_from_normalized(normal) } else { unexplained.linear };
    let linear = tangential.clamp_length_max(friction_limit * FRICTION_LIMIT_FACTOR);

    let first_entity = first_contact.and_then(|contact| contact.entity);
    let has_one_source = contacts().all(|contact| contact.entity == first_entity);
    let entity = if has_one_source { first_entity } else { None };
    Influence::new(Cause::Friction, entity, Impulse { linear, angular: unexplained.angular })
}

/// The greatest of the sorted `influences` in words, followed by a count of the others.
fn list_causes(influences: &[Influence], gyration_radius: f32) -> Vec<String> {
    let greatest = influences.first().map_or(0.0, |first| first.magnitude(gyration_radius));
    let mut causes: Vec<String> = influences
        .iter()
        .take(MAX_NAMED_CAUSES)
        .take_while(|influence| influence.magnitude(gyration_radius) > MIN_NAMED_FRACTION * greatest)
        .map(|influence| influence.describe_with_amount(gyration_radius))
        .collect();
    match influences.len() - causes.len() {
        0 => {}
        1 => causes.push("1 smaller cause".to_owned()),
        unnamed => causes.push(format!("{unnamed} smaller causes")),
    }
    causes
}

/// A change of speed in words, such as "went from 0 to 1.5".
fn describe_speed_change(before: Vec3, after: Vec3) -> String {
    let rounded_speed = |velocity: Vec3| round_to_three_digits((velocity.length() * 1e3).round() / 1e3);
    let from = rounded_speed(before);
    let to = rounded_speed(after);
    if from == to { format!("stayed at {to}") } else { format!("went from {from} to {to}") }
}

impl<T> PhysicsSystem<T> {
    /// What changed a dynamic body's motion in the last step. A collider stands for its body.
    ///
    /// The result is `None` unless the body had [`explain`](crate::BodyProperties::explain) on in that step, or the
    /// config has `explain_all`. It is also `None` between a load and the next step.
    ///
    /// ```
    /// # use topple_physics::{*, glam::Vec3, hecs::World};
    /// # let mut physics = PhysicsSystem::new(Default::default())?;
    /// # let mut world = World::new();
    /// # physics.set_simulating(true);
    /// let ball = world.spawn((Transform::IDENTITY, RigidBody::dynamic().with_explain(true), Collider::sphere(0.5)));
    /// physics.fixed_update(&mut world, 1.0 / 60.0)?;
    /// let why = physics.explain_motion(ball).unwrap();
    /// assert_eq!(why.influences[0].cause, Cause::Gravity);
    /// println!("{why}");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain_motion(&self, entity: Entity) -> Option<MotionChange> {
        let (_, collider_node) = self.placed(entity)?;
        let id = collider_node.owner?;
        let node = &self.bodies()[id];
        let (account, entries) = influences::of_last_step(self.bodies(), id)?;
        let body = node.dynamic()?;
        let inertia = node.inertia_tensor();
        let inertia_trace = inertia.x_axis.x + inertia.y_axis.y + inertia.z_axis.z;
        let gyration_radius = (inertia_trace / (3.0 * body.total_mass)).sqrt();
        let magnitude = |influence: &Influence| influence.magnitude(gyration_radius);

        let mut influences = attribute_momentum(&account, entries, body.lock);
        influences.sort_by(|a, b| magnitude(b).total_cmp(&magnitude(a)));
        let [before, _] = account.before;
        let [after, angular_momentum] = account.after;
        let greatest = influences.first().map_or(0.0, magnitude);
        let momentum = after.length() * account.mass + angular_momentum.length() / gyration_radius;
        let rounding_error = 1e-5 * greatest + 1e-6 * momentum;
        influences.retain(|influence| magnitude(influence) > rounding_error);
        for influence in &mut influences {
            let source = influence.entity.map(|entity| self.label_of(entity));
            influence.description = describe_cause(influence.cause, source);
        }

        let name = self.label_of(node.entity);
        let step = self.step_count();
        let change = describe_speed_change(before, after);
        let sentence = match &list_causes(&influences, gyration_radius)[..] {
            [] if body.sleeping => format!("In step {step}, {name} was asleep."),
            [] => format!("In step {step}, nothing changed the motion of {name}."),
            [only] => format!("In step {step}, {name} {change} m/s, by {only}."),
            [others @ .., last] => format!("In step {step}, {name} {change} m/s, by {} and {last}.", others.join(", ")),
        };
        Some(MotionChange { before, after, influences, sentence })
    }
}
