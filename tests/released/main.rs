//! Programs written against release 0.1.0, which must keep compiling and working.
//!
//! These files are frozen. When one fails, mend the crate and not the test.

// What was not meant to run is only compiled, and later lints do not apply.
#![allow(unused, deprecated, clippy::all)]

/// Each public item with its signature, its fields and its traits. Removing or changing one fails to compile.
mod api;

/// The examples of the docs, each in a function or a module named after its page.
mod docs {
    mod editor;
    mod gjk;
    mod manual;
    mod physics;
    mod scene;
}

/// The example programs. Only their `crate::` has become `super::`, and their slowest tests are ignored.
mod examples {
    #[path = "grapple/main.rs"]
    mod grapple;
    mod overlap;
    #[path = "pinball/main.rs"]
    mod pinball;
    #[path = "platformer/main.rs"]
    mod platformer;
    mod rollback;
}
