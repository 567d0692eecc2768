//! The simulation's record of one entity.

use std::ops::{BitOr, Deref};
use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use thin_vec::ThinVec;

use super::casts::Cast;
use super::{Packed, Pose};
use crate::joints::Bond;
use crate::{BodyKind, BodyProperties, Character, Collider, Field, Invalid, Mesh, Problem, Transform, px};

/// A node's index. The lowest free one is always taken, so equal runs have equal ids.
pub(crate) type Id = u32;

/// The last good value of each of an entity's components.
#[derive(Clone, Default)]
pub(crate) struct Parts {
    pub name: Option<Arc<str>>,
    pub parent: Option<Id>,
    pub transform: Option<Packed>,
    pub mesh: Option<Mesh>,
    pub body: Option<BodyProperties>,
    pub collider: Option<Collider>,
    pub joint: Option<Box<Bond>>,
    pub character: Option<Box<Character>>,
    pub field: Option<Box<Field>>,
}

impl Parts {
    /// Its transform, which is relative to its parent.
    #[inline]
    pub fn local(&self) -> Option<Transform> {
        self.transform.map(Packed::get)
    }
}

/// What about a node PhysX has not caught up with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Dirty(u16);

impl Dirty {
    /// Its own transform or its parent is another.
    pub const PLACE: Self = Self(1);
    /// What it is to its descendants has changed: it became a body, or another kind, or stopped being one.
    pub const ROLE: Self = Self(1 << 1);
    /// Its pose in the world is another.
    pub const MOVED: Self = Self(1 << 2);
    /// The move is a jump, even for a kinematic body.
    pub const JUMP: Self = Self(1 << 3);
    pub const SHAPE: Self = Self(1 << 4);
    pub const MASS: Self = Self(1 << 5);
    pub const BODY: Self = Self(1 << 6);
    /// Its joint must be made anew.
    pub const RELINK: Self = Self(1 << 7);
    /// Its joint's settings have changed.
    pub const JOINT: Self = Self(1 << 8);
    /// How the solver should treat its body may have changed.
    pub const TUNE: Self = Self(1 << 9);
    /// Only its [`Roles`](super::Roles) may have changed.
    pub const LISTED: Self = Self(1 << 10);
    /// A joint has begun or ceased to keep its body from colliding with another.
    pub const FILTER: Self = Self(1 << 11);

    /// Whether any of `flags` is set.
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Dirty {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A collider as it stands in the scene.
pub(crate) struct Built {
    pub cast: Arc<Cast>,
    /// The node whose actor has the shapes.
    pub holder: Id,
}

impl Built {
    /// Has PhysX filter its pairs anew, unless its cast is shared. See [`px::Shape::refilter`].
    pub fn refilter(&mut self, modified: bool) {
        if let Some(cast) = Arc::get_mut(&mut self.cast).filter(|cast| !cast.is_shared()) {
            cast.shapes.iter_mut().for_each(|(_, shape)| shape.refilter(modified));
        }
    }
}

impl Deref for Built {
    type Target = Cast;

    fn deref(&self) -> &Cast {
        &self.cast
    }
}

pub(crate) struct Node {
    pub entity: Entity,
    /// Unlike the id and the entity, it is never used again within one run.
    pub serial: u64,
    pub parts: Parts,
    pub children: ThinVec<Id>,
    /// Whether it has a transform, so that `world` means something.
    pub placed: bool,
    pub world: Transform,
    /// The pose before the step `moved_at`. After a jump it is the pose after.
    pub previous: Pose,
    pub moved_at: u64,
    /// The nearest of itself and its ancestors that is a body or a character.
    pub owner: Option<Id>,
    pub dirty: Dirty,
    /// Whether stabilization may calm its body while nothing pushes it.
    pub calmed: bool,
    pub actor: Option<px::Actor>,
    pub built: Option<Built>,
}

impl Node {
    pub fn new(entity: Entity, serial: u64) -> Self {
        Self {
            entity,
            serial,
            parts: Parts::default(),
            children: ThinVec::new(),
            placed: false,
            world: Transform::IDENTITY,
            previous: Pose::of(&Transform::IDENTITY),
            moved_at: 0,
            owner: None,
            dirty: Dirty::default(),
            calmed: false,
            actor: None,
            built: None,
        }
    }

    pub fn problem(&self, Invalid { field, reason }: Invalid) -> Problem {
        Problem { entity: self.entity, name: self.parts.name.as_deref().map(str::to_owned), field, reason }
    }

    /// The kind of body that its own components make it. A character is a kinematic body to PhysX.
    pub fn kind(&self) -> Option<BodyKind> {
        if self.parts.character.is_some() { Some(BodyKind::Kinematic) } else { self.parts.body.map(|body| body.kind) }
    }

    /// Its body, if that is being simulated as a dynamic one.
    pub fn dynamic(&self) -> Option<&BodyProperties> {
        self.parts.body.as_ref().filter(|_| self.actor.as_ref().is_some_and(|actor| actor.kind() == BodyKind::Dynamic))
    }

    /// Its body, if that is dynamic and was awake when last asked.
    pub fn awake(&self) -> Option<&BodyProperties> {
        self.dynamic().filter(|body| !body.sleeping)
    }

    /// Whether the simulation decides where it is, whatever its parent does.
    pub fn moves_itself(&self) -> bool {
        self.parts.character.is_some() || self.kind() == Some(BodyKind::Dynamic)
    }

    pub fn set_world(&mut self, world: Transform, tick: u64, smooth: bool) {
        if !smooth {
            self.previous = Pose::of(&world);
        } else if self.moved_at != tick {
            self.previous = Pose::of(&self.world);
        }
        (self.world, self.moved_at) = (world, tick);
    }

    /// Where it was before the step `tick`.
    pub fn world_before(&self, tick: u64) -> Transform {
        if self.moved_at == tick { self.previous.with_scale(self.world.scale) } else { self.world }
    }

    /// The centre of mass in world space.
    pub fn centre(&self) -> Vec3 {
        self.world.position + self.world.rotation * self.actor.as_ref().map_or(Vec3::ZERO, |actor| actor.inertia().0)
    }

    /// Its linear and angular velocity over the step `tick`, which took `dt`, as its poses show them.
    pub fn motion(&self, tick: u64, dt: f32) -> (Vec3, Vec3) {
        let before = self.world_before(tick);
        let turn = self.world.rotation * before.rotation.inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let angle = 2.0 * turn.xyz().length().atan2(turn.w);
        let spin =
            if before.rotation == self.world.rotation { Vec3::ZERO } else { turn.xyz().normalize_or_zero() * angle };
        ((self.world.position - before.position) / dt, spin / dt)
    }

    /// The velocity of its point at `point` going into the step `tick`.
    pub fn velocity_at(&self, point: Vec3, tick: u64, dt: f32) -> Vec3 {
        let (linear, angular) = match self.dynamic() {
            Some(body) => (body.velocity, body.angular_velocity),
            None => self.motion(tick, dt),
        };
        linear + angular.cross(point - self.centre())
    }
}
