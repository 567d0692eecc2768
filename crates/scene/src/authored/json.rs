//! Reads values from the JSON of the physics extensions.

use glam::{Quat, Vec3};
use serde_json::Value;
use topple_physics::limits::FORCE;

use crate::assets::Assets;
use crate::document::{self, Format, Node, TextError};
use crate::import::index;

/// The main extension of the Khronos family.
pub(super) const KHR: &str = "KHR_physics_rigid_bodies";
/// The main extension of the Open Metaverse Interoperability family.
pub(super) const OMI: &str = "OMI_physics_body";

pub(super) fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32)
}

/// A stiffness or a damping, clamped to what a joint accepts. It is zero by default.
pub(super) fn strength(value: &Value) -> f32 {
    number(value).unwrap_or(0.0).clamp(0.0, FORCE)
}

pub(super) fn vector(value: &Value) -> Option<Vec3> {
    Some(Vec3::new(number(&value[0])?, number(&value[1])?, number(&value[2])?))
}

/// A quaternion, normalised.
pub(super) fn rotation(value: &Value) -> Option<Quat> {
    vector(value)?.extend(number(&value[3])?).try_normalize().map(Quat::from_vec4)
}

/// The item of `list` whose index is the JSON number `reference`.
pub(super) fn item<'a>(list: &'a Value, reference: &Value) -> Option<&'a Value> {
    list.get(index(reference)?)
}

/// Passes a JSON object to `read` as a table of a scene file, so that it gets the same validation.
pub(super) fn read_as_table<T>(
    keys: &Value,
    read: impl FnOnce(&Node, &mut Assets) -> Result<T, TextError>,
) -> Result<T, String> {
    let table = document::parse(&keys.to_string(), Format::Json);
    table.and_then(|table| read(&table, &mut Assets::default())).map_err(|error| error.message)
}
