//! The kinds of thing that push a body.

use serde::Serialize;

/// What kind of thing an [`Influence`](crate::Influence) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Gravity, at the body's `gravity_scale`.
    Gravity,
    /// Its own `acceleration`.
    Acceleration,
    /// Its own `drag` and `angular_drag`.
    Drag,
    /// A collider's push along the normal, bounce included.
    Contact,
    /// Friction at all of its contacts. PhysX does not report it, so it is what the other causes leave, as far as the
    /// contacts could grip. It has an entity if only one was touched.
    Friction,
    /// What a collider's `kick` added to the bounce.
    Kick,
    /// A joint, with its limits and its motor.
    Joint,
    /// A field.
    Field,
    /// The game's forces and impulses, and a velocity that it wrote.
    Game,
    /// A vehicle that stands on it; or with no entity its own springs, tyres and air drag.
    Wheels,
    /// A character's push or weight.
    Character,
    /// Its `lock`, which takes away what the others gave it on those axes.
    Lock,
    /// The remainder: `max_speed`, falling asleep, and the solver's corrections.
    Other,
}
