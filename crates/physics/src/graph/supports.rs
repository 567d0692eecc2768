//! Weight that rests on a dynamic body with no PhysX contact, as that of a wheel or a foot does.

use serde::{Deserialize, Serialize};

use super::Id;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Support {
    /// The dynamic body that bears the weight.
    pub ground: Id,
    /// The body that stands on it.
    pub rider: Id,
}

/// A support lasts for as long as it is renewed in every step. Either of its nodes may have been removed since.
#[derive(Default)]
pub(crate) struct Supports {
    /// Sorted by ground.
    current: Vec<Support>,
    /// The same supports, sorted by rider.
    by_rider: Vec<Support>,
    /// Those that have been noted for the coming step.
    next: Vec<Support>,
}

impl Supports {
    pub fn from_list(supports: &[Support]) -> Self {
        let mut restored = Self { next: supports.to_vec(), ..Self::default() };
        restored.advance(|_| {});
        restored
    }

    pub fn all(&self) -> &[Support] {
        &self.current
    }

    /// Notes a support for the coming step. True if it is new.
    pub fn renew(&mut self, support: Support) -> bool {
        self.next.push(support);
        self.current.binary_search(&support).is_err()
    }

    /// Makes the noted supports the current ones, and calls `ended` with each that was not renewed.
    pub fn advance(&mut self, mut ended: impl FnMut(Support)) {
        self.next.sort_unstable();
        self.next.dedup();
        for support in self.current.drain(..) {
            if self.next.binary_search(&support).is_err() {
                ended(support);
            }
        }
        std::mem::swap(&mut self.current, &mut self.next);
        self.by_rider.clone_from(&self.current);
        self.by_rider.sort_unstable_by_key(|support| (support.rider, support.ground));
    }

    /// The riders on a body, and the grounds under it.
    #[inline]
    pub fn neighbours(&self, body: Id) -> impl Iterator<Item = Id> {
        let first_on = self.current.partition_point(|support| support.ground < body);
        let first_under = self.by_rider.partition_point(|support| support.rider < body);
        let on = self.current[first_on..].iter().take_while(move |support| support.ground == body);
        let under = self.by_rider[first_under..].iter().take_while(move |support| support.rider == body);
        on.map(|support| support.rider).chain(under.map(|support| support.ground))
    }
}
