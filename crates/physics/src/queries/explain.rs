//! Why two entities do or do not collide.

use std::cmp::Ordering;
use std::fmt;

use hecs::Entity;

use super::measure::{TOUCH_TOLERANCE, distance, penetration};
use crate::bodies::{Bodies, Id, Ignoring};
use crate::error::label;
use crate::{BodyKind, Collider, Layers, PhysicsSystem};

/// Why two entities do or do not collide, from [`explain`](PhysicsSystem::explain). It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The fact that decides whether the two entities collide.
    pub reason: Reason,
    /// Whether the two entities push on each other when they meet.
    pub collides: bool,
    /// The distance between the two colliders in metres, or 0 if they touch. `None` if either entity has no collider.
    pub gap: Option<f32>,
    sentence: String,
}

/// What decides whether two entities collide.
// The order matters: with each later variant, the two entities are closer to colliding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// One of the entities has no collider, is disabled, or is not tracked.
    NoCollider,
    /// One of the entities is left out of the scene because it has a bad value.
    Rejected,
    /// Both colliders are parts of the same body.
    SameBody,
    /// One collider's `collides_with` has none of the other collider's layers.
    Layers,
    /// One of the colliders is a sensor.
    Sensor,
    /// Each of the bodies is static or kinematic.
    NeitherMoves,
    /// One of the entities, or an ancestor, [`Ignores`](crate::Ignores) the other or an ancestor of that. A
    /// character also ignores its own ragdoll.
    Ignored,
    /// A joint between the bodies turns their collision off.
    Joined,
    /// The entities would collide, but there is a gap between them.
    Apart,
    /// The entities collide, and are touching.
    Touching,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

/// What keeps two colliders from pushing on each other, if anything does.
pub(super) fn reason_not_to_collide(bodies: &Bodies, a: Id, b: Id) -> Option<Reason> {
    let (Some(first), Some(second)) = (&bodies[a].attached, &bodies[b].attached) else {
        return Some(Reason::NoCollider);
    };
    let either_moves = bodies[first.owning_body].moves_itself() || bodies[second.owning_body].moves_itself();
    if either_moves && bodies.may_collide(a, b) {
        None
    } else if first.owning_body == second.owning_body {
        Some(Reason::SameBody)
    } else if !first.collider.can_collide_with(&second.collider) {
        Some(Reason::Layers)
    } else if bodies.ignoring(a, b).is_some() || bodies.is_character_and_limb(a, b) {
        Some(Reason::Ignored)
    } else if first.collider.sensor || second.collider.sensor {
        Some(Reason::Sensor)
    } else if !either_moves {
        Some(Reason::NeitherMoves)
    } else {
        Some(Reason::Joined)
    }
}

/// Why an entity has no collider in the scene.
struct MissingCollider {
    reason: Reason,
    /// The reason as a clause that names the entity.
    clause: String,
}

/// Whether one pair of colliders collides.
struct PairVerdict {
    a: Id,
    b: Id,
    reason: Reason,
    gap: f32,
}

impl PairVerdict {
    fn new(bodies: &Bodies, a: Id, b: Id) -> Self {
        let gap = distance(bodies, a, b);
        let if_colliding = if gap > TOUCH_TOLERANCE { Reason::Apart } else { Reason::Touching };
        let reason = reason_not_to_collide(bodies, a, b).unwrap_or(if_colliding);
        Self { a, b, reason, gap }
    }

    fn collides(&self) -> bool {
        matches!(self.reason, Reason::Apart | Reason::Touching)
    }

    /// The greater pair is closer to colliding: it has the later reason, or else the smaller gap.
    fn compare_closeness(&self, other: &Self) -> Ordering {
        (self.reason as u8).cmp(&(other.reason as u8)).then(other.gap.total_cmp(&self.gap))
    }
}

/// The numbers of the layers, such as `[0, 3]`.
fn layer_list(layers: Layers) -> String {
    let numbers: Vec<String> = layers.iter().map(|layer| layer.to_string()).collect();
    format!("[{}]", numbers.join(", "))
}

/// A clause that says that the first collider's `collides_with` has none of the second collider's layers.
fn layer_mismatch(name: &str, collider: &Collider, other_name: &str, other: &Collider) -> String {
    let mask = collider.collides_with;
    let has_most_layers = mask.0.count_ones() > 16;
    let mask = if has_most_layers { format!("all but {}", layer_list(!mask)) } else { layer_list(mask) };
    format!("{name} collides with layers {mask}, and {other_name} is on layers {}", layer_list(other.layers))
}

impl<T> PhysicsSystem<T> {
    /// Why two entities do or do not collide, as of the last step or sync. A body stands for all its colliders.
    ///
    /// ```
    /// # use topple_physics::{*, hecs::World};
    /// # let mut physics = PhysicsSystem::new(Default::default())?;
    /// # let mut world = World::new();
    /// let wall = world.spawn((Name::new("wall"), Transform::IDENTITY, Collider::sphere(1.0)));
    /// let rock = world.spawn((Name::new("rock"), Transform::IDENTITY, Collider::sphere(1.0)));
    /// physics.sync(&mut world);
    /// assert_eq!(physics.explain(wall, rock).reason, Reason::NeitherMoves);
    /// println!("{}", physics.explain(wall, rock));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain(&self, a: Entity, b: Entity) -> Explanation {
        let subject = format!("{} and {}", self.label_of(a), self.label_of(b));
        let [colliders_a, colliders_b] = match [self.colliders_of(a), self.colliders_of(b)] {
            [Ok(colliders_a), Ok(colliders_b)] => [colliders_a, colliders_b],
            [Err(missing), _] | [_, Err(missing)] => {
                let sentence = format!("{subject} do not collide: {}.", missing.clause);
                return Explanation { reason: missing.reason, collides: false, gap: None, sentence };
            }
        };
        // The pair of colliders that is closest to colliding speaks for the two entities.
        let verdict = colliders_a
            .iter()
            .flat_map(|&a| colliders_b.iter().map(move |&b| PairVerdict::new(self.bodies(), a, b)))
            .max_by(PairVerdict::compare_closeness)
            .unwrap_or(PairVerdict { a: colliders_a[0], b: colliders_b[0], reason: Reason::NoCollider, gap: 0.0 });
        let sentence = format!("{subject} {}{}.", self.describe_verdict(&verdict), self.remarks_on(&verdict));
        Explanation { reason: verdict.reason, collides: verdict.collides(), gap: Some(verdict.gap), sentence }
    }

    /// How a message refers to an entity.
    pub(super) fn label_of(&self, entity: Entity) -> String {
        label(entity, self.name_of(entity))
    }

    /// The colliders in the scene that an entity stands for. The list is never empty.
    fn colliders_of(&self, entity: Entity) -> Result<Vec<Id>, MissingCollider> {
        let bodies = self.bodies();
        let name = self.label_of(entity);
        let no_collider =
            |clause: &str| MissingCollider { reason: Reason::NoCollider, clause: format!("{name} {clause}") };
        let Some(id) = bodies.find(entity) else {
            return Err(no_collider("had no collider at the last step, or does not exist"));
        };
        let mut colliders = Vec::new();
        let mut first_problem = None;
        bodies.members(id, &mut |member, node| {
            if node.attached.is_some() {
                colliders.push(member);
            }
            if first_problem.is_none() {
                first_problem = bodies.problems_of(member).next();
            }
        });
        if !colliders.is_empty() {
            return Ok(colliders);
        }
        Err(match first_problem {
            Some(problem) => {
                MissingCollider { reason: Reason::Rejected, clause: format!("a value was rejected on {problem}") }
            }
            None if bodies.is_disabled(id) => no_collider("is disabled"),
            None => no_collider("has no collider"),
        })
    }

    /// The sentence's words after its subject, such as "collide, and are touching".
    fn describe_verdict(&self, verdict: &PairVerdict) -> String {
        match verdict.reason {
            Reason::Apart => format!("would collide, but are {:.3} m apart", verdict.gap),
            Reason::Touching => match penetration(self.bodies(), verdict.a, verdict.b) {
                Some(overlap) if overlap.depth > TOUCH_TOLERANCE => {
                    format!("collide, and overlap by {:.3} m", overlap.depth)
                }
                _ => "collide, and are touching".to_owned(),
            },
            _ => format!("do not collide: {}", self.describe_reason(verdict)),
        }
    }

    /// Further clauses, each after a semicolon: on one-way colliders, and on the first bad value of the pair.
    fn remarks_on(&self, verdict: &PairVerdict) -> String {
        let bodies = self.bodies();
        let mut remarks = String::new();
        for id in [verdict.a, verdict.b] {
            let is_one_way = bodies[id].attached.as_ref().is_some_and(|shapes| shapes.collider.one_way);
            if verdict.collides() && is_one_way {
                remarks += &format!("; {} is solid only from above", self.label_of(bodies[id].entity));
            }
        }
        let involved = [verdict.a, bodies.body_of(verdict.a), verdict.b, bodies.body_of(verdict.b)];
        if let Some(problem) = involved.into_iter().flat_map(|id| bodies.problems_of(id)).next() {
            remarks += &format!("; note that {problem}");
        }
        remarks
    }

    /// A clause that says why a pair of colliders does not collide.
    fn describe_reason(&self, verdict: &PairVerdict) -> String {
        let bodies = self.bodies();
        let &PairVerdict { a, b, reason, .. } = verdict;
        let name = |id: Id| self.label_of(bodies[id].entity);
        let (Some(first), Some(second)) = (&bodies[a].attached, &bodies[b].attached) else { return String::new() };
        match reason {
            Reason::SameBody => format!("both are part of {}", name(first.owning_body)),
            Reason::Layers if first.collider.collides_with.intersects(second.collider.layers) => {
                layer_mismatch(&name(b), &second.collider, &name(a), &first.collider)
            }
            Reason::Layers => layer_mismatch(&name(a), &first.collider, &name(b), &second.collider),
            Reason::Sensor => {
                let sensor = if first.collider.sensor { a } else { b };
                format!("{} is a sensor, which pushes nothing", name(sensor))
            }
            Reason::Ignored => match bodies.ignoring(a, b) {
                Some(Ignoring { node, ignored }) => format!("{} ignores {}", name(node), name(ignored)),
                None => "a character ignores the jointed bodies under it".to_owned(),
            },
            Reason::Joined => {
                let joint = bodies.joint_without_collision(first.owning_body, second.owning_body);
                format!("they are joined by {}, which has `collide` off", joint.map(name).unwrap_or_default())
            }
            _ => {
                let is_kinematic = |id: Id| bodies[id].kind() == Some(BodyKind::Kinematic);
                let kinds = if is_kinematic(first.owning_body) || is_kinematic(second.owning_body) {
                    "each is static or kinematic"
                } else {
                    "both are static"
                };
                format!("{kinds}, so neither can be pushed")
            }
        }
    }
}
