//! Runs the examples of the editor's pages as doctests. Those of the other pages run in `crates/manual`.

#[doc = include_str!("../docs/editor.md")]
struct Editor;

#[doc = include_str!("../docs/levels.md")]
struct Levels;
