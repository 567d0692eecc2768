//! Plays a scene's actions, step by step.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use hecs::World;
use topple_physics::{PhysicsSystem, TransformComponent};

use super::lookup::NameLookup;
use super::perform::{Executor, Failure, Outcome};
use super::table::Action;
use crate::assets::Assets;
use crate::kind::Kind;

/// Runs a scene's actions on a world, through the same API that a game uses.
///
/// Get one from [`Scene::player`](crate::Scene::player).
#[derive(Clone, Default)]
#[doc(alias("AnimationPlayer", "PlayableDirector", "Timeline"))]
pub struct Player {
    actions: Arc<[Action]>,
    assets: Assets,
    /// The indices of the actions that run once, by their step.
    single: HashMap<u64, Vec<usize>>,
    /// The indices of the actions that repeat, sorted by their first step.
    repeated: Vec<usize>,
    lookup: NameLookup,
    /// The indices of the actions that have failed, so that a repeating action is reported only once.
    failed: HashSet<usize>,
    /// The step of the latest call to `apply`.
    latest_step: u64,
}

impl Player {
    pub(crate) fn new(actions: Arc<[Action]>, assets: Assets) -> Self {
        let mut player = Self { actions: Arc::clone(&actions), assets, ..Self::default() };
        for (index, action) in actions.iter().enumerate() {
            if action.steps.start() == action.steps.end() {
                player.single.entry(*action.steps.start()).or_default().push(index);
            } else {
                player.repeated.push(index);
            }
        }
        player.repeated.sort_by_key(|&index| actions[index].steps.start());
        player
    }

    pub(crate) fn rename(&mut self, kind: Kind, old: &str, new: &str) {
        self.lookup.rename(kind, old, new);
    }

    /// Runs the actions of `step`, in the file's order. Call this just before that step's `fixed_update`.
    ///
    /// The first step is 1. Steps may come in any order, as they do after a rewind. The actions read, write and spawn
    /// the transform type that `physics` uses.
    pub fn apply(
        &mut self,
        step: u64,
        world: &mut World,
        physics: &mut PhysicsSystem<impl TransformComponent>,
    ) -> Vec<Outcome> {
        // After a rewind, failures are reported again.
        if step <= self.latest_step {
            self.failed.clear();
        }
        self.latest_step = step;
        let actions = &self.actions;
        let started = self.repeated.iter().take_while(|&&index| *actions[index].steps.start() <= step);
        let mut due: Vec<usize> = started.copied().filter(|&index| actions[index].steps.contains(&step)).collect();
        due.extend(self.single.get(&step).into_iter().flatten());
        due.sort_unstable();

        // Joint frames and kinematic bodies must start from the poses as loaded, before any action moves them.
        if physics.step_count() == 0 && !due.is_empty() {
            physics.sync(world);
        }
        self.lookup.invalidate();
        let mut executor = Executor {
            world,
            physics,
            assets: &mut self.assets,
            lookup: &mut self.lookup,
            step,
            outcomes: Vec::new(),
            unsynced_bodies: HashSet::new(),
        };
        for index in due {
            if let Err(Failure { name, reason }) = executor.perform(&actions[index])
                && self.failed.insert(index)
            {
                let entity = Some(name).filter(|name| !name.is_empty());
                executor
                    .outcomes
                    .push(Outcome::Problem { entity, message: format!("action #{}: {reason}", index + 1) });
            }
        }
        executor.outcomes
    }

    /// The last step at which any action runs, or 0 if there are no actions.
    pub fn last_step(&self) -> u64 {
        self.actions.iter().map(|action| *action.steps.end()).max().unwrap_or(0)
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player").field("actions", &self.actions.len()).finish_non_exhaustive()
    }
}
