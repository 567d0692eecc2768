//! The extensions that a file may require.

use crate::Error;
use crate::error::quoted;

const READ: [&str; 2] = ["KHR_mesh_quantization", "EXT_mesh_gpu_instancing"];

/// How the names start of those that change no triangle: looks, lights, sound, animation, metadata and physics.
const HARMLESS: [&str; 17] = [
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
    "KHR_xmp",
    "KHR_implicit_shapes",
    "KHR_physics_",
    "OMI_physics_",
    "OMI_collider",
    "GODOT_single_root",
];

/// Refuses a file whose triangles might come out wrong.
pub(super) fn check_required(names: &[String]) -> Result<(), Error> {
    let is_known = |name: &str| READ.contains(&name) || HARMLESS.iter().any(|start| name.starts_with(start));
    let Some(name) = names.iter().find(|name| !is_known(name)) else { return Ok(()) };
    let compresses = ["draco", "meshopt"].iter().any(|method| name.to_lowercase().contains(method));
    let cause = if compresses { "compression" } else { "that extension" };
    Err(Error::new(format!("needs {}, which is not supported; export it without {cause}", quoted(name))))
}
