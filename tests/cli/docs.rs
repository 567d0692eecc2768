//! The manual's examples work as written.

use crate::support::*;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let blocks: Vec<_> = page.split("```").filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn each_scene_passes_the_check_and_works_with_each_command() {
    let folder = Folder::new();
    for scene in blocks(include_str!("../../docs/scenes.md"), "toml") {
        folder.write("level.toml", scene);
        folder.exits(0, "check level.toml");
        for line in blocks(include_str!("../../docs/cli.md"), "sh").concat().trim().lines() {
            assert_eq!(folder.exits(0, line.strip_prefix("topple").unwrap()).err, "");
        }
    }
}

#[test]
fn the_starter_is_the_game_that_the_readme_shows() {
    let shown = blocks(include_str!("../../README.md"), "rust\n")[0];
    assert_eq!(std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/starter/src/main.rs")).unwrap(), shown);
}
