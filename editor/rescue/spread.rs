//! Reads a rescue file of release 0.1 that holds a crowd. That release wrote the bodies spread out, and their true
//! positions in a comment on the first line.

use std::collections::HashMap;

use glam::Vec3;

const POSITIONS_COMMENT: &str = "# Spread out from: ";

/// Splits a rescue file into the scene's text and the bodies' true positions, by name.
pub(crate) fn split_positions(text: &str) -> serde_json::Result<(&str, HashMap<String, Vec3>)> {
    let Some((positions, scene)) = text.strip_prefix(POSITIONS_COMMENT).and_then(|rest| rest.split_once('\n')) else {
        return Ok((text, HashMap::new()));
    };
    Ok((scene, serde_json::from_str::<Vec<_>>(positions)?.into_iter().collect()))
}
