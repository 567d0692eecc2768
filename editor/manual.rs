//! Runs the examples of the README and the manual as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!($path)] struct $name;)*
    };
}

pages! {
    Bodies: "../docs/bodies.md",
    Character: "../docs/character.md",
    Editor: "../docs/editor.md",
    FromRapier: "../docs/from-rapier.md",
    Gameplay: "../docs/gameplay.md",
    Gjk: "../docs/gjk.md",
    History: "../docs/history.md",
    Joints: "../docs/joints.md",
    Levels: "../docs/levels.md",
    Netcode: "../docs/netcode.md",
    Ragdolls: "../docs/ragdolls.md",
    Readme: "../README.md",
    Scenes: "../docs/scenes.md",
    Vehicles: "../docs/vehicles.md",
}
