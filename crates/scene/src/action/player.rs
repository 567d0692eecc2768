//! Plays a scene's actions, step by step.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use hecs::World;
use topple_physics::{PhysicsSystem, TransformComponent};

use super::names::{Directory, Kind};
use super::perform::{Outcome, Stage};
use super::table::Action;
use crate::assets::Assets;

/// Does a scene's actions to a world, through the same calls that a game has. Get one from
/// [`Scene::player`](crate::Scene::player).
#[derive(Clone, Default)]
#[doc(alias("AnimationPlayer", "PlayableDirector", "Timeline"))]
pub struct Player {
    actions: Arc<[Action]>,
    assets: Assets,
    /// The actions of one step, by step.
    single: HashMap<u64, Vec<usize>>,
    /// The actions with `until`, by their first step.
    repeated: Vec<usize>,
    directory: Directory,
    /// The repeated actions that have failed, so that each is reported once.
    failed: HashSet<usize>,
    last_step: u64,
}

impl Player {
    pub(crate) fn new(actions: Arc<[Action]>, assets: Assets) -> Self {
        let mut player = Self { actions: Arc::clone(&actions), assets, ..Self::default() };
        for (index, action) in actions.iter().enumerate() {
            match (*action.steps.start(), *action.steps.end()) {
                (step, until) if step == until => player.single.entry(step).or_default().push(index),
                _ => player.repeated.push(index),
            }
        }
        player.repeated.sort_by_key(|&index| actions[index].steps.start());
        player
    }

    pub(crate) fn rename(&mut self, kind: Kind, old: &str, new: &str) {
        self.directory.rename(kind, old, new);
    }

    /// Does the actions of `step`, in the file's order. Call it just before that step's `fixed_update`; the
    /// first step is 1. Steps may come in any order, as they do after a rewind.
    ///
    /// It reads, writes and spawns the transform type that `physics` has.
    pub fn apply(
        &mut self,
        step: u64,
        world: &mut World,
        physics: &mut PhysicsSystem<impl TransformComponent>,
    ) -> Vec<Outcome> {
        if step <= std::mem::replace(&mut self.last_step, step) {
            self.failed.clear();
        }
        let actions = &self.actions;
        let begun = self.repeated.iter().take_while(|&&index| *actions[index].steps.start() <= step);
        let mut due: Vec<usize> = begun.copied().filter(|&index| actions[index].steps.contains(&step)).collect();
        due.extend(self.single.get(&step).into_iter().flatten());
        due.sort_unstable();

        // Joints bind, and kinematic bodies start from, the poses as loaded: before any action moves them.
        if physics.step_count() == 0 && !due.is_empty() {
            physics.sync(world);
        }
        self.directory.begin_step();
        let (assets, directory) = (&mut self.assets, &mut self.directory);
        let mut stage = Stage { world, physics, assets, directory, step, outcomes: Vec::new(), pushed: HashSet::new() };
        for index in due {
            if let Err((entity, reason)) = stage.perform(&actions[index])
                && self.failed.insert(index)
            {
                let entity = Some(entity).filter(|name| !name.is_empty());
                stage.outcomes.push(Outcome::Problem { entity, message: format!("action #{}: {reason}", index + 1) });
            }
        }
        stage.outcomes
    }

    /// The last step that has an action, or 0.
    pub fn last_step(&self) -> u64 {
        self.actions.iter().map(|action| *action.steps.end()).max().unwrap_or(0)
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Player").field("actions", &self.actions.len()).finish_non_exhaustive()
    }
}
