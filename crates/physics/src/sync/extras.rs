//! The sync's queries and calls for all the components that `with_extras` lists.

use std::fmt::Write;

use hecs::{Component, Entity, EntityRef, Or, Satisfies, World};

use super::exam::Exam;
use crate::bodies::Parts;
use crate::components::extra::Extra;
use crate::simulation::Edit;

/// Sets, adds or removes a component.
pub(super) fn put<C: Component>(world: &mut World, entity: Entity, value: Option<C>) {
    match (world.query_one_mut::<&mut C>(entity), value) {
        (Ok(held), Some(value)) => *held = value,
        (Err(_), Some(value)) => _ = world.insert_one(entity, value),
        (Ok(_), None) => _ = world.remove_one::<C>(entity),
        (Err(_), None) => {}
    }
}

/// Something to do for each type of extra, given where a node keeps it.
pub(super) trait EachExtra {
    fn visit<C: Extra>(&mut self, of: fn(&Parts) -> Option<&C>);
}

macro_rules! any_of {
    ($life:lifetime, $last:ident) => { &$life crate::$last };
    ($life:lifetime, $first:ident $(, $rest:ident)+) => { Or<&$life crate::$first, any_of!($life $(, $rest)+)> };
}

macro_rules! extras {
    ($($key:ident: $extra:ident,)*) => {
        pub(super) type AnyExtra<'a> = any_of!('a $(, $extra)*);
        pub(super) type HasExtras<'a> = ($(Satisfies<&'a crate::$extra>,)*);
        pub(super) type Extras<'a> = ($(Option<&'a mut crate::$extra>,)*);

        /// A bit for each one that is there.
        #[inline]
        pub(super) fn bits(($($key,)*): <HasExtras<'_> as hecs::Query>::Item<'_>) -> u32 {
            [$($key),*].into_iter().fold(0, |bits, has| bits << 1 | u32::from(has))
        }

        #[inline]
        pub(super) fn has_any(parts: &Parts) -> bool {
            $(parts.$key.is_some())||*
        }

        pub(super) fn each(work: &mut impl EachExtra) {
            $(work.visit(|parts| parts.$key.as_deref());)*
        }

        pub(super) fn examine(exam: &mut Exam<'_>, ($($key,)*): Extras<'_>) {
            $(exam.extra($key, exam.good.$key.as_deref(), Edit::$extra, |given| &mut given.$key);)*
        }

        #[inline]
        pub(super) fn take_results(($($key,)*): Extras<'_>, parts: &Parts) {
            $(if let (Some(own), Some(simulated)) = ($key, &parts.$key) {
                own.take_results(simulated);
            })*
        }

        pub(super) fn remove_all(world: &mut World, entity: Entity) {
            $(_ = world.remove_one::<crate::$extra>(entity);)*
        }

        pub(super) fn print(entity: &EntityRef<'_>, out: &mut impl Write) {
            $(entity.get::<&crate::$extra>().iter().for_each(|extra| _ = write!(out, "{:?}", **extra));)*
        }
    };
}
crate::with_extras!(extras);
