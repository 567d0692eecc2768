//! When what an action spawns is first simulated. Nothing moves in a pause, so all of its spawns meet at its end.

use std::ops::{Range, RangeInclusive};

use crate::action::Action;

pub(super) struct Moments {
    /// The runs of paused steps that come to an end, in order.
    pauses: Vec<Range<u64>>,
}

impl Moments {
    pub fn new(actions: &[Action]) -> Self {
        let mut switches: Vec<_> =
            actions.iter().filter_map(|action| Some((*action.steps.start(), action.simulate()?))).collect();
        switches.sort_by_key(|&(step, _)| step);
        let (mut pauses, mut since) = (Vec::new(), None);
        for (step, on) in switches {
            if on {
                pauses.extend(since.take().map(|since| since..step));
            } else {
                since.get_or_insert(step);
            }
        }
        Self { pauses }
    }

    /// The first simulated step from `step` on.
    pub fn of(&self, step: u64) -> u64 {
        self.after(step).first().filter(|pause| pause.start <= step).map_or(step, |pause| pause.end)
    }

    /// That step for each spawn of an action that can add to a crowd: its first, and those that a pause holds up.
    pub fn within(&self, steps: &RangeInclusive<u64>) -> impl Iterator<Item = u64> {
        let (first, last) = (*steps.start(), *steps.end());
        let held =
            self.after(first).iter().take_while(move |pause| pause.start <= last).flat_map(move |pause| {
                (pause.start.max(first.saturating_add(1))..=pause.end.min(last)).map(|_| pause.end)
            });
        std::iter::once(self.of(first)).chain(held)
    }

    /// The pauses that end after `step`.
    fn after(&self, step: u64) -> &[Range<u64>] {
        &self.pauses[self.pauses.partition_point(|pause| pause.end <= step)..]
    }
}
