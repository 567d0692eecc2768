//! The context that all parts of a character's step share.

use glam::Vec3;

use super::frame::UpFrame;
use super::surroundings::Surroundings;
use crate::bodies::{Bodies, Id};

/// The scene, as the step of one character sees it.
///
/// In its methods, `origin` is the character's centre in world space as the move begins. Points that are relative to
/// `origin`, and the character's `walk` and `velocity`, are in the axes of `frame`.
pub(super) struct Controller<'a> {
    pub bodies: &'a Bodies,
    pub frame: UpFrame,
    /// Collects what the character does to dynamic bodies. The caller applies it after the step.
    pub loads: &'a mut Vec<BodyLoad>,
}

/// A force or an impulse that a character puts on a dynamic body, in world space.
pub(super) struct BodyLoad {
    pub body: Id,
    pub point: Vec3,
    pub kind: LoadKind,
}

pub(super) enum LoadKind {
    Force(Vec3),
    Impulse(Vec3),
    /// A steady force, under which the body may sleep.
    Weight(Vec3),
}

/// The buffers of a step, kept so that it allocates nothing.
#[derive(Default)]
pub(super) struct Scratch {
    pub surroundings: Surroundings,
    /// The furthest, in metres, that any character has moved from its actor in this step. The scene's tree knows only
    /// the actors, so queries are widened by this much.
    pub actor_lag: f32,
    /// The colliders that a query has found.
    pub colliders: Vec<Id>,
    /// The other characters that a query has found.
    pub nearby_characters: Vec<NearbyCharacter>,
    pub triangles: Vec<u32>,
}

/// Sorts by distance, and then by id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NearbyCharacter {
    /// The bits of the squared distance, which sort as the number does.
    pub distance_bits: u32,
    pub id: Id,
}
