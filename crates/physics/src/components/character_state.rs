//! What the controller remembers from step to step.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use glam::{Quat, Vec3};
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::table::Identical;
use crate::Invalid;
use crate::rules::{AMOUNT, Faults, within};

/// A surface that a [`Character`](crate::Character) touched.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CharacterHit {
    /// The collider's entity.
    pub entity: Entity,
    /// Where, in world space.
    pub point: Vec3,
    /// The surface's normal, towards the character.
    pub normal: Vec3,
    /// On a triangle mesh or a heightfield, which one, as [`Hit::triangle`](crate::Hit::triangle) counts them.
    #[serde(default)]
    pub triangle: Option<u32>,
}

impl CharacterHit {
    pub(crate) fn blank() -> Self {
        Self { entity: Entity::DANGLING, point: Vec3::ZERO, normal: Vec3::Y, triangle: None }
    }
}

/// A dynamic body's blow to a [`Character`](crate::Character).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Blow {
    /// The collider's entity.
    pub entity: Entity,
    /// Where, in world space.
    pub point: Vec3,
    /// What it gave the character, in newton seconds.
    pub impulse: Vec3,
}

/// The most hits that one step reports.
pub(crate) const MOST_HITS: usize = 8;

/// A [`Memory`] that takes no room until it is written to, so that a character's settings alone are cheap to copy.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct State {
    pub memory: Option<Box<Memory>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Memory {
    pub ground: Option<CharacterHit>,
    pub hits: Vec<CharacterHit>,
    pub crouching: bool,
    /// Where the ground was when the character last stood on it.
    pub anchor: Option<Anchor>,
    /// Where the last step left it. Any other position was written by gameplay.
    pub position: Option<Vec3>,
    /// The bits of its `layers` and `collides_with` in the last step.
    pub masks: [u32; 2],
    /// The seconds left in which it can jump as if from the ground.
    pub coyote: f32,
    /// The seconds for which an early press is still kept.
    pub buffered: f32,
    pub air_jumps_used: u32,
    /// Its unit `up` in the last step, unless that was +Y.
    pub up: Option<Vec3>,
    pub blow: Option<Blow>,
    pub swimming: bool,
    /// Whether it swings on a rope or a rod, so that its walk only pumps.
    pub hanging: bool,
    /// The speed along `up` that its mass has, while it stands on a dynamic body.
    pub rise: f32,
}

/// A collider's node and a pose that it had.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Anchor {
    pub id: u32,
    pub serial: u64,
    pub position: Vec3,
    pub rotation: Quat,
}

static BLANK: LazyLock<Memory> = LazyLock::new(Memory::default);

impl Deref for State {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        self.memory.as_deref().unwrap_or_else(|| &BLANK)
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut Memory {
        self.memory.get_or_insert_default()
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State")
            .field("ground", &self.ground)
            .field("crouching", &self.crouching)
            .finish_non_exhaustive()
    }
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { memory: self.memory.clone() }
    }

    /// Keeps the memory that it has, so that a step allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let Some(source) = source.memory.as_deref() else { return self.memory = None };
        let mut hits = std::mem::take(&mut self.hits);
        hits.clear();
        hits.reserve(MOST_HITS);
        hits.extend_from_slice(&source.hits);
        **self = Memory { hits, ..*source };
    }
}

impl Identical for State {
    fn is(&self, other: &Self) -> bool {
        self.memory.is_none() && other.memory.is_none()
    }
}

impl State {
    /// What a character takes from a state that was assigned to it, which may come from another world.
    pub fn assigned_over(&self, own: &Self) -> Option<Self> {
        let memory = self.memory.as_deref().filter(|memory| self != own && memory.validate().is_ok())?;
        Some(Self { memory: Some(Box::new(memory.portable())) })
    }
}

impl Memory {
    /// Without what holds only in this world and this step.
    pub fn portable(&self) -> Self {
        Self { hits: Vec::new(), anchor: None, blow: None, ..*self }
    }

    /// Checks one that has come from outside.
    pub fn validate(&self) -> Result<(), Invalid> {
        let near = |point: Vec3| within(point, 1e12);
        let sound = self.ground.iter().chain(&self.hits).all(|hit| near(hit.point) && hit.normal.is_normalized())
            && self.up.is_none_or(Vec3::is_normalized)
            && self.blow.is_none_or(|blow| near(blow.point) && blow.impulse.is_finite())
            && self.rise.is_finite()
            && self.anchor.is_none_or(|anchor| near(anchor.position) && anchor.rotation.is_normalized())
            && self.position.is_none_or(near);
        Faults::first(|faults| {
            faults.test("coyote_time", &self.coyote, &AMOUNT);
            faults.test("jump_buffer", &self.buffered, &AMOUNT);
            if !sound {
                faults.add("character", "remembers a place or a direction that is not possible");
            }
        })
    }
}
