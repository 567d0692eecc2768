//! The ways to shade a level, and the colours of the views that show only colliders.

use std::collections::HashMap;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};
use topple_physics::PhysicsSystem;

/// What the viewport draws, and how it colours that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shading {
    #[default]
    Materials,
    /// Meshes in one plain colour, with no textures or vertex colours.
    Clay,
    CollidersByKind,
    CollidersBySleep,
    CollidersByIsland,
}

impl Shading {
    pub const ALL: [Self; 5] =
        [Self::Materials, Self::Clay, Self::CollidersByKind, Self::CollidersBySleep, Self::CollidersByIsland];

    pub fn label(self) -> &'static str {
        match self {
            Self::Materials => "Materials",
            Self::Clay => "Clay",
            Self::CollidersByKind => "Only colliders, by kind",
            Self::CollidersBySleep => "Only colliders, by sleep",
            Self::CollidersByIsland => "Only colliders, by island",
        }
    }

    pub fn shows_only_colliders(self) -> bool {
        !matches!(self, Self::Materials | Self::Clay)
    }

    /// The one that follows this in [`Self::ALL`], or else the first.
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}

/// The colour of each awake body's island, in linear RGB.
#[derive(Default)]
pub(crate) struct IslandColors(HashMap<Entity, Vec3>);

impl IslandColors {
    pub fn new(physics: &PhysicsSystem) -> Self {
        let mut colors = HashMap::new();
        for island in physics.islands() {
            // An island keeps its colour for as long as it keeps its oldest body.
            let oldest = island.bodies.iter().map(|body| body.id()).min().unwrap_or_default();
            let color = distinct_color(oldest);
            colors.extend(island.bodies.iter().map(|&body| (body, color)));
        }
        Self(colors)
    }

    pub fn of(&self, body: Entity) -> Option<Vec3> {
        self.0.get(&body).copied()
    }
}

/// A bright colour. Steps of the golden ratio around the hue circle keep nearby indices far apart.
fn distinct_color(index: u32) -> Vec3 {
    let hue = (f64::from(index) * 0.618_034).fract() as f32;
    let channel = |shift: f32| (((hue + shift).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    Vec3::new(channel(0.0), channel(2.0 / 3.0), channel(1.0 / 3.0)) * 0.7 + 0.06
}
