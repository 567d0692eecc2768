//! Formatting numbers and entity names for messages.

use hecs::Entity;
use topple_physics::PhysicsSystem;

/// Formats a number with up to four decimals, or with an exponent if it is very large or very small.
pub fn number(value: f32) -> String {
    let size = value.abs();
    if size >= 1e7 || (size > 0.0 && size < 1e-3) {
        return format!("{value:.3e}");
    }
    // A float holds about seven digits.
    let decimals = (5.0 - size.log10().floor()).clamp(0.0, 4.0) as usize;
    let fixed = format!("{:.decimals$}", value + 0.0);
    if fixed.contains('.') { fixed.trim_end_matches('0').trim_end_matches('.').into() } else { fixed }
}

/// Formats a vector as three short numbers in brackets.
pub fn vector(value: glam::Vec3) -> String {
    let rounding = value.abs().max_element() * 1e-6;
    format!("[{}]", value.to_array().map(|part| number(if part.abs() < rounding { 0.0 } else { part })).join(", "))
}

/// The name of an entity, even if it was despawned in the last step.
pub(crate) fn name_of(physics: &PhysicsSystem, entity: Entity) -> String {
    physics.name_of(entity).map_or_else(|| format!("#{}", entity.id()), String::from)
}
