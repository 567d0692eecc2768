//! Queries and functions that cover all the extras: the components that `with_extras!` lists.

use std::fmt::Write;

use hecs::{Entity, EntityRef, Or, Satisfies, World};

use super::diff::Diff;
use crate::bodies::Parts;
use crate::components::extra::Extra;
use crate::simulation::Edit;

/// An operation that [`visit_each`] runs once for each type of extra.
pub(super) trait ExtraVisitor {
    /// `get` reads the extra of type `C` from a node's components.
    fn visit<C: Extra>(&mut self, get: fn(&Parts) -> Option<&C>);
}

/// A query that matches an entity with any of the listed components.
macro_rules! any_of {
    ($life:lifetime, $last:ident) => { &$life crate::$last };
    ($life:lifetime, $first:ident $(, $rest:ident)+) => { Or<&$life crate::$first, any_of!($life $(, $rest)+)> };
}

macro_rules! extras {
    ($($key:ident: $extra:ident,)*) => {
        /// A query that matches an entity with any extra, or with `Ignores`.
        pub(super) type AnyExtra<'a> = any_of!('a, Ignores $(, $extra)*);
        /// A query for whether an entity has `Ignores`, and each extra.
        pub(super) type HasExtras<'a> = (Satisfies<&'a crate::Ignores>, $(Satisfies<&'a crate::$extra>,)*);
        /// A query for each extra that an entity has.
        pub(super) type ExtrasMut<'a> = ($(Option<&'a mut crate::$extra>,)*);

        /// One bit for each extra, set if the entity has it.
        #[inline]
        pub(super) fn mask((ignores, $($key,)*): <HasExtras<'_> as hecs::Query>::Item<'_>) -> u32 {
            [ignores, $($key),*].into_iter().fold(0, |bits, is_present| bits << 1 | u32::from(is_present))
        }

        /// Whether a node has any extra.
        #[inline]
        pub(super) fn has_any(parts: &Parts) -> bool {
            $(parts.$key.is_some())||*
        }

        /// Calls `visitor` with each type of extra.
        pub(super) fn visit_each(visitor: &mut impl ExtraVisitor) {
            $(visitor.visit(|parts| parts.$key.as_deref());)*
        }

        /// Adds each of an entity's extras to its `diff`.
        pub(super) fn diff(diff: &mut Diff<'_>, ($($key,)*): ExtrasMut<'_>) {
            $(diff.extra($key, diff.accepted.$key.as_deref(), Edit::$extra, |parts| &mut parts.$key);)*
        }

        /// Copies what a step has written into a node's extras to those of its entity.
        #[inline]
        pub(super) fn copy_results(($($key,)*): ExtrasMut<'_>, parts: &Parts) {
            $(if let (Some(component), Some(simulated)) = ($key, &parts.$key) {
                component.copy_results(simulated);
            })*
        }

        /// Removes every extra from `entity`.
        pub(super) fn remove_all(world: &mut World, entity: Entity) {
            $(_ = world.remove_one::<crate::$extra>(entity);)*
        }

        /// Writes the `Debug` text of each extra that `entity` has.
        pub(super) fn write_debug(entity: &EntityRef<'_>, out: &mut impl Write) {
            $(if let Some(extra) = entity.get::<&crate::$extra>() {
                _ = write!(out, "{:?}", *extra);
            })*
        }
    };
}
crate::with_extras!(extras);
