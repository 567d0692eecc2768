//! Why two entities do or do not collide.

use std::fmt;

use hecs::Entity;

use super::measure::{TOUCH, depth, gap};
use crate::bodies::{Bodies, Id};
use crate::error::label;
use crate::{Layers, PhysicsSystem};

/// The answer of [`explain`](PhysicsSystem::explain). It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The deciding fact.
    pub reason: Reason,
    /// Whether the two push on each other when they meet.
    pub collides: bool,
    /// The distance between their colliders, 0 if they touch. `None` if one has no collider.
    pub gap: Option<f32>,
    sentence: String,
}

/// What decides whether two entities collide.
// The later a reason stands here, the nearer they are to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// One has no collider, is disabled, or is not tracked.
    NoCollider,
    /// One is left out of the scene for a bad value.
    Rejected,
    /// They are parts of one body.
    SameBody,
    /// One's mask holds no layer of the other.
    Layers,
    /// One is a sensor.
    Sensor,
    /// Each is static or kinematic.
    NeitherMoves,
    /// A joint between them turns their collision off.
    Joined,
    /// They would collide, and there is a gap between them.
    Apart,
    /// They collide, and are touching.
    Touching,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

/// What keeps two built colliders from pushing on each other, if anything does.
pub(super) fn obstacle(bodies: &Bodies, a: Id, b: Id) -> Option<Reason> {
    let (Some(first), Some(second)) = (&bodies[a].built, &bodies[b].built) else {
        return Some(Reason::NoCollider);
    };
    let moves = |holder: Id| bodies[holder].moves_itself();
    [
        (first.holder == second.holder, Reason::SameBody),
        (!first.collider.meets(&second.collider), Reason::Layers),
        (first.collider.sensor || second.collider.sensor, Reason::Sensor),
        (!moves(first.holder) && !moves(second.holder), Reason::NeitherMoves),
        (bodies.joint_parting(first.holder, second.holder).is_some(), Reason::Joined),
    ]
    .into_iter()
    .find_map(|(holds, reason)| holds.then_some(reason))
}

fn list(layers: Layers) -> String {
    let numbers: Vec<String> = layers.iter().map(|layer| layer.to_string()).collect();
    format!("[{}]", numbers.join(", "))
}

impl<T> PhysicsSystem<T> {
    /// Why two entities do or do not collide, as of the last step or sync. A body stands for all its colliders.
    ///
    /// ```
    /// # use topple_physics::{*, hecs::World};
    /// # let (mut physics, mut world) = (PhysicsSystem::new(Default::default())?, World::new());
    /// let wall = world.spawn((Name::new("wall"), Transform::IDENTITY, Collider::sphere(1.0)));
    /// let rock = world.spawn((Name::new("rock"), Transform::IDENTITY, Collider::sphere(1.0)));
    /// physics.sync(&mut world);
    /// assert_eq!(physics.explain(wall, rock).reason, Reason::NeitherMoves);
    /// println!("{}", physics.explain(wall, rock));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain(&self, a: Entity, b: Entity) -> Explanation {
        let bodies = self.bodies();
        let pair = format!("{} and {}", self.called(a), self.called(b));
        let [first, second] = match [a, b].map(|entity| self.colliders_of(entity)) {
            [Ok(first), Ok(second)] => [first, second],
            [Err((reason, why)), _] | [_, Err((reason, why))] => {
                return Explanation {
                    reason,
                    collides: false,
                    gap: None,
                    sentence: format!("{pair} do not collide: {why}."),
                };
            }
        };
        let judged = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).map(|(a, b)| {
            let gap = gap(bodies, a, b);
            (obstacle(bodies, a, b).unwrap_or(if gap > TOUCH { Reason::Apart } else { Reason::Touching }), gap, a, b)
        });
        let best = judged.max_by(|p, q| (p.0 as u8).cmp(&(q.0 as u8)).then(q.1.total_cmp(&p.1)));
        let (reason, gap, near_a, near_b) = best.unwrap_or((Reason::NoCollider, 0.0, first[0], second[0]));
        let collides = matches!(reason, Reason::Apart | Reason::Touching);
        let mut sentence = match reason {
            Reason::Apart => format!("{pair} would collide, but are {gap:.3} m apart"),
            Reason::Touching => match depth(bodies, near_a, near_b).filter(|(_, depth)| *depth > TOUCH) {
                Some((_, depth)) => format!("{pair} collide, and overlap by {depth:.3} m"),
                None => format!("{pair} collide, and are touching"),
            },
            _ => format!("{pair} do not collide: {}", self.obstacle_in_words(reason, near_a, near_b)),
        };
        for id in [near_a, near_b] {
            if collides && bodies[id].built.as_ref().is_some_and(|built| built.collider.one_way) {
                sentence += &format!("; {} is solid only from above", self.called(bodies[id].entity));
            }
        }
        let mut ids: Vec<Id> = [near_a, near_b].into_iter().flat_map(|id| [id, bodies.body_of(id)]).collect();
        ids.dedup();
        if let Some(problem) = ids.into_iter().flat_map(|id| self.bodies().problems_of(id)).next() {
            sentence += &format!("; note that {problem}");
        }
        Explanation { reason, collides, gap: Some(gap), sentence: sentence + "." }
    }

    fn called(&self, entity: Entity) -> String {
        label(entity, self.name_of(entity))
    }

    /// The built colliders that the entity stands for, or why there is none.
    fn colliders_of(&self, entity: Entity) -> Result<Vec<Id>, (Reason, String)> {
        let (nodes, name) = (self.bodies(), self.called(entity));
        let unknown = || (Reason::NoCollider, format!("{name} had no collider at the last step, or does not exist"));
        let id = nodes.find(entity).ok_or_else(unknown)?;
        let (mut found, mut problem) = (Vec::new(), None);
        nodes.members(id, &mut |member, node| {
            found.extend(node.built.is_some().then_some(member));
            problem = problem.take().or_else(|| self.bodies().problems_of(member).next());
        });
        match problem {
            _ if !found.is_empty() => Ok(found),
            Some(problem) => Err((Reason::Rejected, format!("a value was rejected on {problem}"))),
            None if nodes.is_disabled(id) => Err((Reason::NoCollider, format!("{name} is disabled"))),
            None => Err((Reason::NoCollider, format!("{name} has no collider"))),
        }
    }

    fn obstacle_in_words(&self, reason: Reason, a: Id, b: Id) -> String {
        let nodes = self.bodies();
        let name = |id: Id| self.called(nodes[id].entity);
        let (Some(first), Some(second)) = (&nodes[a].built, &nodes[b].built) else { return String::new() };
        match reason {
            Reason::SameBody => format!("both are part of {}", name(first.holder)),
            Reason::Layers => {
                let mut sides = [(a, &first.collider), (b, &second.collider)];
                if first.collider.collides_with.intersects(second.collider.layers) {
                    sides.reverse();
                }
                let [(picky, own), (other, theirs)] = sides;
                let (mask, layers) = (own.collides_with, theirs.layers);
                let mask = if mask.0.count_ones() > 16 { format!("all but {}", list(!mask)) } else { list(mask) };
                format!(
                    "{} collides with layers {mask}, and {} is on layers {}",
                    name(picky),
                    name(other),
                    list(layers)
                )
            }
            Reason::Sensor => {
                format!("{} is a sensor, which pushes nothing", name(if first.collider.sensor { a } else { b }))
            }
            Reason::Joined => {
                let joint = self.bodies().joint_parting(first.holder, second.holder);
                format!("they are joined by {}, which has `collide` off", joint.map(name).unwrap_or_default())
            }
            _ => {
                let kinematic = [first.holder, second.holder]
                    .iter()
                    .any(|&id| nodes[id].kind() == Some(crate::BodyKind::Kinematic));
                format!(
                    "{}, so neither can be pushed",
                    if kinematic { "each is static or kinematic" } else { "both are static" }
                )
            }
        }
    }
}
