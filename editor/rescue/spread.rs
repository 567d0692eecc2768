//! A scene file may not hold many bodies in one place. So a rescue file spreads them out on a grid, and stores their
//! true positions in a comment on its first line.

use std::collections::HashMap;
use std::path::Path;

use glam::{UVec3, Vec3};
use hecs::{Entity, World};
use topple_physics::{Character, Name, RigidBody, Transform};
use topple_scene::{Error, Scene};

const POSITIONS_COMMENT: &str = "# Spread out from: ";
/// The grid's spacing in metres, which is wider than any usual body.
const SPACING: f32 = 50.0;

fn swap_positions(world: &World, positions: &mut [(Entity, Vec3)]) {
    for (entity, position) in positions {
        if let Ok(mut transform) = world.get::<&mut Transform>(*entity) {
            std::mem::swap(&mut transform.position, position);
        }
    }
}

/// The text that a save would write. If a save would be refused, the text with the bodies spread out.
pub(super) fn to_text(scene: &Scene, world: &World, path: &Path) -> Result<String, Error> {
    scene.to_text(world, path).or_else(|error| {
        let mut query = world.query::<Entity>().with::<(&Transform, hecs::Or<&RigidBody, &Character>)>();
        let grid_position =
            |(entity, i): (Entity, u32)| (entity, UVec3::new(i % 64, i / 4096, i / 64 % 64).as_vec3() * SPACING);
        let mut positions: Vec<_> = query.iter().zip(0..).map(grid_position).collect();
        swap_positions(world, &mut positions);
        let text = scene.to_text(world, path);
        let named = |&(entity, position): &(Entity, Vec3)| Some((world.get::<&Name>(entity).ok()?.0.clone(), position));
        let named = serde_json::json!(positions.iter().filter_map(named).collect::<Vec<_>>());
        swap_positions(world, &mut positions);
        Ok(format!("{POSITIONS_COMMENT}{named}\n{}", text.map_err(|_| error)?))
    })
}

/// Splits a rescue file into the scene's text and the bodies' true positions, by name.
pub(crate) fn split_positions(text: &str) -> serde_json::Result<(&str, HashMap<String, Vec3>)> {
    let Some((positions, scene)) = text.strip_prefix(POSITIONS_COMMENT).and_then(|rest| rest.split_once('\n')) else {
        return Ok((text, HashMap::new()));
    };
    Ok((scene, serde_json::from_str::<Vec<_>>(positions)?.into_iter().collect()))
}
