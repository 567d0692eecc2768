//! Counts the work of a step, from the graph. Nothing is counted until a game asks.

use std::cmp::Reverse;

use super::PhysicsSystem;
use crate::bodies::{Bodies, EdgeKinds, Id};
use crate::graph::Islands;
use crate::{Island, Stats, px};

fn is_awake(bodies: &Bodies, id: Id) -> bool {
    bodies.get(id).is_some_and(|node| node.awake().is_some())
}

fn awake_islands(bodies: &Bodies) -> Islands {
    let mut islands = Islands::default();
    let awake = bodies.iter().filter(|(_, node)| node.awake().is_some()).map(|(id, _)| id);
    islands.search(awake, |body, add| {
        bodies.for_each_neighbour(body, EdgeKinds::all(), |neighbour| {
            if let Some(neighbour) = neighbour.filter(|&neighbour| is_awake(bodies, neighbour)) {
                add(neighbour);
            }
        });
    });
    islands
}

/// The number of edges of these kinds at the bodies of an island.
fn count_edges(bodies: &Bodies, island: &[Id], kinds: EdgeKinds) -> usize {
    let mut count = 0;
    for &body in island {
        // An edge between two members is seen from both, and counts at the one with the lower id.
        bodies.for_each_neighbour(body, kinds, |other| {
            count += usize::from(other.is_none_or(|other| body < other || !is_awake(bodies, other)));
        });
    }
    count
}

fn iterations(bodies: &Bodies, body: Id) -> u32 {
    bodies[body].actor.as_ref().map_or(0, px::Actor::position_iterations)
}

/// # Profiling
impl<T> PhysicsSystem<T> {
    /// How long each phase of the last step took, and how much is awake after it.
    ///
    /// The times leave out any call of [`sync`](Self::sync). They are no part of the state, so after a rewind or a
    /// load they mean nothing until the next step. The counts are made by this call, whose cost is linear in the
    /// entities and in the contacts of the awake bodies.
    #[doc(alias = "profile", alias = "counters", alias = "PxSimulationStatistics", alias = "get_process_info")]
    pub fn stats(&self) -> Stats {
        let bodies = self.bodies();
        let mut stats = Stats { times: self.simulation.times, ..Stats::default() };
        for island in awake_islands(bodies).iter() {
            stats.islands += 1;
            stats.awake_bodies += island.len();
            stats.pairs += count_edges(bodies, island, EdgeKinds::CONTACTS);
            stats.joints += count_edges(bodies, island, EdgeKinds::JOINTS);
            stats.iterations = island.iter().map(|&body| iterations(bodies, body)).fold(stats.iterations, u32::max);
        }
        stats
    }

    /// The islands that are awake after the last step, the [costliest](Island::cost) first.
    pub fn islands(&self) -> Vec<Island> {
        let bodies = self.bodies();
        let describe = |island: &[Id]| {
            let mut members = island.to_vec();
            members.sort_by_cached_key(|&body| (Reverse(iterations(bodies, body)), body));
            Island {
                bodies: members.iter().map(|&body| bodies[body].entity).collect(),
                pairs: count_edges(bodies, island, EdgeKinds::CONTACTS),
                joints: count_edges(bodies, island, EdgeKinds::JOINTS),
                iterations: iterations(bodies, members[0]),
                first_name: bodies[members[0]].parts.name.clone(),
            }
        };
        let mut islands: Vec<Island> = awake_islands(bodies).iter().map(describe).collect();
        islands.sort_by_key(|island| Reverse(island.cost()));
        islands
    }
}
