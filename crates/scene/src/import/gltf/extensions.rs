//! Checks the extensions that a file lists as required.

use super::{draco, meshopt};
use crate::Error;
use crate::error::quoted;

/// The extensions that affect geometry and are read.
const SUPPORTED: [&str; 3] = ["KHR_mesh_quantization", "EXT_mesh_gpu_instancing", draco::EXTENSION];

/// Prefixes of the extensions that change no triangle: materials, lights, audio, behaviour, metadata and physics.
const IGNORED_PREFIXES: [&str; 21] = [
    "KHR_materials_",
    "ADOBE_materials_",
    "KHR_techniques_webgl",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "MSFT_packing_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_audio",
    "KHR_animation_pointer",
    "KHR_interactivity",
    "KHR_node_visibility",
    "KHR_node_selectability",
    "KHR_node_hoverability",
    "KHR_xmp",
    "KHR_implicit_shapes",
    "KHR_physics_",
    "OMI_physics_",
    "OMI_collider",
    "GODOT_single_root",
];

/// Refuses a file that requires any other extension, because its geometry might be imported wrongly.
pub(super) fn check_required(names: &[String]) -> Result<(), Error> {
    let is_known = |name: &str| {
        SUPPORTED.contains(&name)
            || meshopt::EXTENSIONS.contains(&name)
            || IGNORED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let Some(name) = names.iter().find(|name| !is_known(name)) else { return Ok(()) };
    Err(Error::new(format!("needs {}, which is not supported; export it without that extension", quoted(name))))
}
