//! The kinds of thing that push a body.

use serde::Serialize;

/// What kind of thing an [`Influence`](crate::Influence) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Gravity, at the body's `gravity_scale`.
    Gravity,
    /// The body's own `acceleration`.
    Acceleration,
    /// The body's own `drag` and `angular_drag`.
    Drag,
    /// A collider's push along the normal, bounce included.
    Contact,
    /// Friction at all of the body's contacts. PhysX does not report it, so it is what the other causes leave, as far as the
    /// contacts could grip. It has an entity if only one was touched.
    Friction,
    /// What a collider's `kick` added to the bounce.
    Kick,
    /// A joint, with its limits and its motor.
    Joint,
    /// A field.
    Field,
    /// The game's forces and impulses, and a velocity that the game wrote.
    Game,
    /// A vehicle that stands on the body. With no entity, the body's own springs, tyres and air drag.
    Wheels,
    /// A character's push or weight.
    Character,
    /// The body's `lock`, which takes away what the other causes gave it on the locked axes.
    Lock,
    /// The remainder: `max_speed`, falling asleep, and the solver's corrections.
    Other,
}
