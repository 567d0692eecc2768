//! Sets of bodies that edges connect.

use super::Id;

/// The result of one search for islands. It is kept so that the next search allocates nothing.
#[derive(Default)]
pub(crate) struct Islands {
    /// The members of each island in turn.
    members: Vec<Id>,
    /// Where each island ends in `members`.
    ends: Vec<usize>,
    /// By id: whether the body is in `members`.
    is_found: Vec<bool>,
    /// A work list, empty between calls.
    seeds: Vec<Id>,
}

impl Islands {
    /// Finds the island of each of `seeds`, breadth first.
    ///
    /// `neighbours` calls its second argument with each body that is in one island with its first.
    pub fn search(&mut self, seeds: impl IntoIterator<Item = Id>, mut neighbours: impl FnMut(Id, &mut dyn FnMut(Id))) {
        for member in self.members.drain(..) {
            self.is_found[member as usize] = false;
        }
        self.ends.clear();
        for seed in seeds {
            let mut next = self.members.len();
            if !self.add(seed) {
                continue;
            }
            while let Some(&member) = self.members.get(next) {
                neighbours(member, &mut |neighbour| _ = self.add(neighbour));
                next += 1;
            }
            self.ends.push(next);
        }
    }

    /// Like [`Self::search`], for seeds that come in no fixed order.
    pub fn search_sorted(&mut self, seeds: impl Iterator<Item = Id>, neighbours: impl FnMut(Id, &mut dyn FnMut(Id))) {
        let mut sorted = std::mem::take(&mut self.seeds);
        sorted.extend(seeds);
        sorted.sort_unstable();
        self.search(sorted.drain(..), neighbours);
        self.seeds = sorted;
    }

    /// The members of each island that the last search found.
    pub fn iter(&self) -> impl Iterator<Item = &[Id]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.members[start..end])
    }

    /// False if the body has been found already.
    #[inline]
    fn add(&mut self, body: Id) -> bool {
        if self.is_found.len() <= body as usize {
            self.is_found.resize(body as usize + 1, false);
        }
        let is_new = !std::mem::replace(&mut self.is_found[body as usize], true);
        if is_new {
            self.members.push(body);
        }
        is_new
    }
}
