//! The scene as lines that any renderer can draw.

pub(crate) mod joint;
pub(crate) mod marks;

use glam::Vec3;
use hecs::Entity;

/// What [`debug_lines`](crate::PhysicsSystem::debug_lines) draws. By default that is the shapes and the joints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugOptions {
    /// Whether to draw each collider's outline.
    pub shapes: bool,
    /// Whether to draw each collider's bounding box.
    pub aabbs: bool,
    /// Whether to draw the point and normal of each contact that has events turned on.
    pub contacts: bool,
    /// Whether to draw each joint's frames and limits.
    pub joints: bool,
}

impl DebugOptions {
    /// Draws everything.
    pub const ALL: Self = Self { shapes: true, aabbs: true, contacts: true, joints: true };
    /// Draws nothing.
    pub const NONE: Self = Self { shapes: false, aabbs: false, contacts: false, joints: false };

    builders! {
        with_shapes: shapes = bool,
        with_aabbs: aabbs = bool,
        with_contacts: contacts = bool,
        with_joints: joints = bool,
    }
}

impl Default for DebugOptions {
    fn default() -> Self {
        Self { shapes: true, joints: true, ..Self::NONE }
    }
}

/// A line in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// The start of the line.
    pub from: Vec3,
    /// The end of the line.
    pub to: Vec3,
    /// What the line shows.
    pub kind: LineKind,
    /// The entity that the line belongs to.
    pub entity: Entity,
}

/// What a [`DebugLine`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineKind {
    /// A static collider.
    Static,
    /// A kinematic body or a character.
    Kinematic,
    /// A dynamic body that is awake.
    Awake,
    /// A dynamic body that is asleep.
    Asleep,
    /// A sensor or a field.
    Sensor,
    /// A collider's bounding box.
    Aabb,
    /// A contact's point or normal.
    Contact,
    /// A joint's frames or limits.
    Joint,
    /// Where a breakable would crack.
    Crack,
    /// Where a structure is anchored.
    Anchor,
}

impl LineKind {
    /// A suggested colour for this kind of line: red, green and blue from 0 to 1.
    pub fn color(self) -> [f32; 3] {
        match self {
            Self::Static => [0.75, 0.78, 0.8],
            Self::Kinematic => [0.8, 0.5, 1.0],
            Self::Awake => [0.3, 1.0, 0.4],
            Self::Asleep => [0.3, 0.5, 1.0],
            Self::Sensor => [0.2, 0.9, 0.9],
            Self::Aabb => [0.9, 0.8, 0.3],
            Self::Contact => [1.0, 0.25, 0.2],
            Self::Joint => [1.0, 0.6, 0.1],
            Self::Crack => [1.0, 1.0, 1.0],
            Self::Anchor => [1.0, 0.3, 0.7],
        }
    }
}
