//! The simulation's record of one entity.

use std::ops::Deref;
use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::shape_set::ShapeSet;
use super::{JointRecord, Packed, Pose};
use crate::{BodyKind, BodyProperties, Collider, Invalid, Mesh, Problem, Transform, px};

/// A node's index. The lowest free one is always taken, so equal runs have equal ids.
pub(crate) type Id = u32;

macro_rules! parts {
    ($($key:ident: $extra:ident,)*) => {
        parts! {
            @all name: Arc<str>, parent: Id, transform: Packed, mesh: Mesh, body: BodyProperties, collider: Collider,
            joint: Box<JointRecord>, $($key: Box<crate::$extra>,)*
        }
    };
    (@all $($key:ident: $type:ty,)*) => {
        /// The last good value of each of an entity's components.
        #[derive(Clone, Default, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Parts {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$type>,)*
        }
    };
}
crate::with_extras!(parts);

impl Parts {
    /// Its transform, which is relative to its parent.
    #[inline]
    pub fn local(&self) -> Option<Transform> {
        self.transform.map(Packed::get)
    }
}

bitflags::bitflags! {
    /// What about a node PhysX has not caught up with.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Dirty: u16 {
        /// Its own transform or its parent is another.
        const PLACE = 1;
        /// What it is to its descendants has changed: it became a body, or another kind, or stopped being one.
        const ROLE = 1 << 1;
        /// Its pose in the world is another.
        const MOVED = 1 << 2;
        /// The move is a jump, even for a kinematic body.
        const JUMP = 1 << 3;
        const SHAPE = 1 << 4;
        const MASS = 1 << 5;
        const BODY = 1 << 6;
        /// Its joint must be made anew.
        const NEW_JOINT = 1 << 7;
        /// Its joint's settings have changed.
        const JOINT = 1 << 8;
        /// How the solver should treat its body may have changed.
        const TUNE = 1 << 9;
        /// Only which features list it may have changed.
        const LISTED = 1 << 10;
        /// A joint has begun or ceased to keep its body from colliding with another.
        const FILTER = 1 << 11;
        /// The jump is only a character's turn on the spot, which is drawn as smooth motion.
        const TURNED = 1 << 12;
    }
}

/// A collider as it stands in the scene.
pub(crate) struct AttachedShapes {
    pub set: Arc<ShapeSet>,
    /// The node whose actor has the shapes.
    pub owning_body: Id,
}

impl AttachedShapes {
    /// Has PhysX filter its pairs anew, unless its set is shared. See [`px::Shape::refilter`].
    pub fn refilter(&mut self, flags: px::PairFlags) {
        if let Some(set) = Arc::get_mut(&mut self.set).filter(|set| !set.is_shared()) {
            set.shapes.iter_mut().for_each(|(_, shape)| shape.refilter(flags));
        }
    }
}

impl Deref for AttachedShapes {
    type Target = ShapeSet;

    fn deref(&self) -> &ShapeSet {
        &self.set
    }
}

/// How the solver treats a body for the sake of what it rests on or bears.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SolverOverrides {
    /// The least.
    pub iterations: u8,
    /// The most speed at which it is pushed out of an overlap. PhysX has no limit, and would throw it.
    pub depenetration: f32,
}

impl SolverOverrides {
    pub const PLAIN: Self = Self { iterations: 0, depenetration: 3.0 };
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
    /// Whether its body or character is out of the simulation until there is room for it in a crowd.
    pub waiting: bool,
    /// Whether its body's spin changes in free flight.
    pub tumbles: bool,
    /// Whether its body has a cylinder or a cone.
    pub has_rim: bool,
    /// The solver iterations that its body needs for itself and its joints.
    pub iterations: u8,
    pub effort: SolverOverrides,
    /// The radius of the ball within the thinnest solid piece of its body.
    pub thickness: f32,
    /// That within the thickest.
    pub girth: f32,
    /// How far the middle of any such piece is from its origin.
    pub arm: f32,
    /// Its body is given at least this moment of inertia for each kilogram, for the sake of its joints.
    pub least_moment: f32,
    pub actor: Option<px::Actor>,
    pub attached: Option<AttachedShapes>,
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
            dirty: Dirty::empty(),
            waiting: false,
            tumbles: false,
            has_rim: false,
            iterations: 0,
            effort: SolverOverrides::PLAIN,
            thickness: f32::INFINITY,
            girth: 0.0,
            arm: 0.0,
            least_moment: 0.0,
            actor: None,
            attached: None,
        }
    }

    pub fn problem(&self, Invalid { field, reason }: Invalid) -> Problem {
        Problem { entity: self.entity, name: self.parts.name.as_deref().map(str::to_owned), field, reason }
    }

    /// The kind of body that its own components make it. A character is a kinematic body to PhysX.
    pub fn kind(&self) -> Option<BodyKind> {
        if self.parts.character.is_some() { Some(BodyKind::Kinematic) } else { self.parts.body.map(|body| body.kind) }
    }

    /// Its body, if that is placed, enabled and of this kind.
    pub fn body_of_kind(&self, kind: BodyKind) -> Option<&BodyProperties> {
        self.parts
            .body
            .as_ref()
            .filter(|body| self.placed && self.parts.character.is_none() && body.kind == kind && !self.is_disabled())
    }

    /// Whether it is out of the simulation, by the game's choice or because it waits for room.
    pub fn is_disabled(&self) -> bool {
        self.waiting || (self.parts.character.is_none() && self.parts.body.as_ref().is_some_and(|body| !body.enabled))
    }

    pub fn is_sensor(&self) -> bool {
        self.attached.as_ref().is_some_and(|attached| attached.collider.sensor)
    }

    /// Its body, if that is being simulated as a dynamic one.
    pub fn dynamic(&self) -> Option<&BodyProperties> {
        self.parts.body.as_ref().filter(|_| self.actor.as_ref().is_some_and(px::Actor::is_dynamic))
    }

    /// Its body, if that is dynamic and was awake when last asked.
    pub fn awake(&self) -> Option<&BodyProperties> {
        self.dynamic().filter(|body| !body.sleeping)
    }

    /// Whether it is a static body, or no body at all.
    pub fn is_static(&self) -> bool {
        self.kind().is_none_or(|kind| kind == BodyKind::Static)
    }

    /// Whether the simulation decides where it is, whatever its parent does.
    pub fn moves_itself(&self) -> bool {
        self.parts.character.is_some() || self.kind() == Some(BodyKind::Dynamic)
    }

    /// Whether it is a character, and `world` has another rotation but, to within rounding, the same position.
    pub(super) fn is_character_turning_to(&self, world: &Transform) -> bool {
        let rounding = 1e-6 * self.world.position.length().max(100.0);
        self.parts.character.is_some()
            && world.rotation != self.world.rotation
            && world.position.abs_diff_eq(self.world.position, rounding)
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

    /// Its own +Y, from which a one-way collider is solid.
    pub fn up(&self) -> Vec3 {
        self.world.rotation * Vec3::Y * self.world.scale.y.signum()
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
