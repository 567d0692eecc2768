//! A line with `const _` names a constant, or a function by its type. A function that is generic or `const`, or that
//! lends from `self`, is called from one with its signature. The macros do the rest.

use std::panic::{RefUnwindSafe, UnwindSafe};

/// The type has these traits.
macro_rules! traits {
    ($type:ty: $($bounds:tt)*) => {
        const _: () = {
            fn has<T: $($bounds)*>() {}
            let _ = has::<$type>;
        };
    };
}

/// The type has these public fields.
macro_rules! fields {
    ($type:ty { $($name:tt: $field:ty),* }) => {
        const _: fn(&mut $type) = |it| {
            $(let _: *mut $field = &raw mut it.$name;)*
        };
    };
}

/// A value of the type can be matched by these patterns, which cover it unless the last is `_`.
macro_rules! patterns {
    ($type:ty: $($pattern:pat),*) => {
        const _: fn(&$type) = |it| match it {
            $($pattern => {})*
        };
    };
}

/// What the compiler gives a type by itself, unless a field takes it away.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

#[rustfmt::skip]
mod editor;
#[rustfmt::skip]
mod gjk;
#[rustfmt::skip]
mod physics;
#[rustfmt::skip]
mod scene;
