//! The state that the character controller keeps from step to step.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use glam::{Quat, Vec3};
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::table::Identical;
use crate::Invalid;
use crate::rules::{Faults, NON_NEGATIVE, within};

/// A surface that a [`Character`](crate::Character) touched.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CharacterHit {
    /// The collider's entity.
    pub entity: Entity,
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The surface's unit normal in world space, which points towards the character.
    pub normal: Vec3,
    /// The index of the triangle, on a triangle mesh or a heightfield. See [`Hit::triangle`](crate::Hit::triangle).
    #[serde(default)]
    pub triangle: Option<u32>,
}

impl CharacterHit {
    pub(crate) fn blank() -> Self {
        Self { entity: Entity::DANGLING, point: Vec3::ZERO, normal: Vec3::Y, triangle: None }
    }
}

/// The impact of a dynamic body on a [`Character`](crate::Character).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Blow {
    /// The collider's entity.
    pub entity: Entity,
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The impulse on the character in world space, in newton seconds.
    pub impulse: Vec3,
}

/// The most hits that one step reports.
pub(crate) const MAX_HITS: usize = 8;

/// A [`Memory`] that is allocated on the first write, so that a character's settings alone are cheap to copy. Until
/// then it is blank.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct State {
    pub memory: Option<Box<Memory>>,
}

/// The results of a character's last step, and the timers that the next one needs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Memory {
    pub ground: Option<CharacterHit>,
    pub hits: Vec<CharacterHit>,
    pub crouching: bool,
    /// The ground's pose at the end of the last step, from which the next step tells how the ground has moved.
    pub anchor: Option<GroundAnchor>,
    /// Where the last step left the character. If it is elsewhere now, the game or a parent has moved it.
    pub position: Option<Vec3>,
    /// The bits of the character's `layers` and `collides_with` in the last step.
    pub masks: [u32; 2],
    /// The coyote time that is left: the seconds in which the character can still jump as if from the ground.
    pub coyote: f32,
    /// The seconds for which a buffered jump press is still valid.
    pub buffered: f32,
    pub air_jumps_used: u32,
    /// The unit `up` of the last step, or `None` if that was +Y.
    pub up: Option<Vec3>,
    /// The hardest blow of the last step.
    pub blow: Option<Blow>,
    pub swimming: bool,
    /// Whether the character swings on a rope or a rod, so that its walk only pumps the swing.
    pub hanging: bool,
    /// The speed along `up` that the character's mass shares with the ground, in m/s.
    pub rise: f32,
    /// The velocity in world space that its ground gives it, or in the air that its last ground gave it. `None` if it
    /// has had no ground since it was spawned or teleported, or since it swam.
    pub ground_velocity: Option<Vec3>,
    /// The velocity in world space that other characters add to its walk in its next step.
    pub shove: Option<Vec3>,
    /// How far it has squeezed in among other characters, from 0 to 1.
    pub squeeze: f32,
    /// The dynamic bodies that pressed on it in the last step. They give no new blow until they have parted from it.
    pub pressed_by: BodyList,
}

/// The nodes of a few bodies.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct BodyList([Option<u32>; 4]);

impl BodyList {
    pub fn contains(&self, body: u32) -> bool {
        self.0.contains(&Some(body))
    }

    /// Adds a body, unless it is in the list already or the list is full.
    pub fn add(&mut self, body: u32) {
        if let Some(slot) = self.0.iter_mut().find(|slot| slot.is_none_or(|listed| listed == body)) {
            *slot = Some(body);
        }
    }
}

/// The collider that a character stands on, and a pose that it had in world space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GroundAnchor {
    /// The collider's node.
    pub id: u32,
    /// The node's serial, which tells it from a later node with the same id.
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

    /// Reuses the allocations of `self`, so that a step allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        let Some(source) = source.memory.as_deref() else {
            self.memory = None;
            return;
        };
        let mut hits = std::mem::take(&mut self.hits);
        hits.clear();
        hits.reserve(MAX_HITS);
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
    /// The state that a character takes on when the game assigns `self`, perhaps from another world, over `current`.
    /// `None` if `self` is blank, invalid or no change.
    pub fn assigned_over(&self, current: &Self) -> Option<Self> {
        let memory = self.memory.as_deref()?;
        if self == current || memory.validate().is_err() {
            return None;
        }
        Some(Self { memory: Some(Box::new(memory.portable())) })
    }
}

impl Memory {
    /// A copy without the parts that are valid only in this world and this step.
    pub fn portable(&self) -> Self {
        Self { hits: Vec::new(), anchor: None, blow: None, pressed_by: BodyList::default(), ..*self }
    }

    /// Checks a state that comes from a file or from the game.
    pub fn validate(&self) -> Result<(), Invalid> {
        let in_range = |point: Vec3| within(point, 1e12);
        let is_valid_hit = |hit: &CharacterHit| in_range(hit.point) && hit.normal.is_normalized();
        let is_valid = self.ground.iter().chain(&self.hits).all(is_valid_hit)
            && self.up.is_none_or(Vec3::is_normalized)
            && self.blow.is_none_or(|blow| in_range(blow.point) && blow.impulse.is_finite())
            && self.rise.is_finite()
            && (0.0..=1.0).contains(&self.squeeze)
            && self.ground_velocity.into_iter().chain(self.shove).all(in_range)
            && self.anchor.is_none_or(|anchor| in_range(anchor.position) && anchor.rotation.is_normalized())
            && self.position.is_none_or(in_range);
        Faults::first(|faults| {
            faults.test("coyote_time", &self.coyote, &NON_NEGATIVE);
            faults.test("jump_buffer", &self.buffered, &NON_NEGATIVE);
            if !is_valid {
                faults.add("character", "remembers a place or a direction that is not possible");
            }
        })
    }
}
