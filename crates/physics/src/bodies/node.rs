//! The simulation's record of one entity.

use std::ops::Deref;
use std::sync::Arc;

use glam::{Mat3, Vec3};
use hecs::Entity;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::shape_set::ShapeSet;
use super::{Ignored, JointRecord, Packed, Pose};
use crate::components::extra::{Controller, Extra};
use crate::graph::Id;
use crate::{BodyKind, BodyProperties, Collider, Invalid, Mesh, Problem, Transform, limits, px, tuning};

macro_rules! parts {
    ($($key:ident: $extra:ident,)*) => {
        parts! {
            @all name: Arc<str>, parent: Id, transform: Packed, mesh: Mesh, body: BodyProperties, collider: Collider,
            joint: Box<JointRecord>, ignores: Arc<[Ignored]>, $($key: Box<crate::$extra>,)*
        }

        impl Parts {
            /// The component, if any, that moves the entity in place of its body and collider.
            #[inline]
            pub fn controller(&self) -> Option<&dyn Controller> {
                None$(.or_else(|| self.$key.as_deref()?.as_controller()))*
            }

            /// The key of the component, if any, that acts on the bodies within the entity's collider.
            #[inline]
            pub fn region_key(&self) -> Option<&'static str> {
                None$(.or((<crate::$extra>::IS_REGION && self.$key.is_some()).then_some(stringify!($key))))*
            }

            /// Whether it has any of the components that `with_extras` lists, but for the inert ones.
            pub fn has_active_extras(&self) -> bool {
                [$(self.$key.is_some() && !<crate::$extra>::IS_INERT),*].contains(&true)
            }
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
    /// The entity's transform, which is relative to its parent.
    #[inline]
    pub fn local(&self) -> Option<Transform> {
        self.transform.map(Packed::get)
    }

    /// Whether a component makes the entity's collider a region that acts on the bodies within it.
    #[inline]
    pub fn is_region(&self) -> bool {
        self.region_key().is_some()
    }
}

bitflags::bitflags! {
    /// What has changed about a node since the last flush.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Dirty: u16 {
        /// Its own transform, or its parent.
        const TRANSFORM = 1;
        /// What it is to its descendants: it became a body, or another kind of body, or stopped being one.
        const ROLE = 1 << 1;
        /// Its pose in the world.
        const MOVED = 1 << 2;
        /// The move is a teleport, even for a kinematic body.
        const TELEPORTED = 1 << 3;
        const SHAPE = 1 << 4;
        const MASS = 1 << 5;
        const BODY = 1 << 6;
        /// Its joint must be made anew.
        const NEW_JOINT = 1 << 7;
        /// The settings of its joint.
        const JOINT = 1 << 8;
        /// The iterations or the inertia that its body's joints need.
        const SOLVER = 1 << 9;
        /// Nothing in PhysX, but the features must hear of it.
        const FEATURES = 1 << 10;
        /// A joint has begun or ceased to keep its body from colliding with another.
        const FILTER = 1 << 11;
        /// The teleport is only a controller's turn on the spot, which is drawn as smooth motion.
        const TURNED = 1 << 12;
        /// Its actor has left the scene to enter it again, and so it has lost its contacts.
        const REENTERED = 1 << 13;
    }
}

/// A collider's shapes, as they are attached to an actor.
pub(crate) struct AttachedShapes {
    pub set: Arc<ShapeSet>,
    /// The node whose actor has the shapes.
    pub owning_body: Id,
    /// The node that breaks if the shapes are struck too hard.
    pub breakable: Option<Id>,
}

impl AttachedShapes {
    /// Has PhysX filter the shapes' pairs anew, unless they are shared. See [`px::Shape::refilter`].
    pub fn refilter(&mut self, more: px::PairFlags) {
        if let Some(set) = Arc::get_mut(&mut self.set).filter(|set| !set.is_shared()) {
            set.shapes.iter_mut().for_each(|(_, shape)| shape.refilter(more));
        }
    }
}

impl Deref for AttachedShapes {
    type Target = ShapeSet;

    fn deref(&self) -> &ShapeSet {
        &self.set
    }
}

/// What a body asks of the solver because of the load that it bears or lays on others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SolverOverrides {
    /// The fewest position iterations that this body needs.
    pub iterations: u8,
    /// The greatest speed at which this body is pushed out of an overlap, in m/s.
    pub depenetration: f32,
}

impl SolverOverrides {
    pub const NONE: Self = Self { iterations: 0, depenetration: tuning::depenetration::MAX_SPEED };
}

/// The measures of a dynamic body's solid sub-shapes, in metres.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    /// The radius of the sphere inscribed in the thinnest sub-shape.
    pub least_inner_radius: f32,
    /// An upper bound on the distance from the centre of mass to any point of the body.
    pub reach: f32,
    /// An upper bound on how far its outline moves for each radian of rotation. It is zero for a ball.
    pub swing_radius: f32,
    /// About the greatest distance from the centre of mass to any point of the body.
    pub radius: f32,
}

impl Size {
    pub const SHAPELESS: Self = Self {
        least_inner_radius: f32::INFINITY,
        reach: 0.0,
        swing_radius: 0.0,
        radius: tuning::mass::SHAPELESS_RADIUS,
    };

    /// How far a body must move in a step to count as fast. A body with no solid collider never does.
    #[inline]
    pub fn fast_travel(&self, contact_offset: f32) -> f32 {
        let radius = self.least_inner_radius;
        let unseen = contact_offset + (tuning::impacts::UNSEEN_FRACTION * radius).min(contact_offset);
        if radius.is_finite() { unseen.min(tuning::impacts::FAST_FRACTION * radius) } else { f32::INFINITY }
    }
}

pub(crate) struct Node {
    pub entity: Entity,
    /// Unlike the id and the entity, a serial is never used again within one run.
    pub serial: u64,
    pub parts: Parts,
    pub children: ThinVec<Id>,
    /// Whether the node has a transform, so that `world` means something.
    pub placed: bool,
    pub world: Transform,
    /// The pose before the step `moved_at`. After a teleport it is the new pose.
    pub previous: Pose,
    pub moved_at: u64,
    /// The nearest body among the node and its ancestors.
    pub owner: Option<Id>,
    pub dirty: Dirty,
    /// Whether its body is out of the simulation until there is room for it in a crowd.
    pub waiting: bool,
    /// Whether its body's spin changes in free flight.
    pub tumbles: bool,
    /// The axis of its body's cylinder or cone, in the body's frame. It is zero if the body has several.
    pub rim_axis: Option<Vec3>,
    /// The position iterations that its body's joints need.
    pub joint_iterations: u8,
    pub overrides: SolverOverrides,
    /// The centre of mass in the frame of its dynamic body. Zero for any other node.
    pub local_centre: Vec3,
    pub size: Size,
    /// The least moment of inertia that its body is given for each kilogram, for the sake of its joints, in m².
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
            rim_axis: None,
            joint_iterations: 0,
            overrides: SolverOverrides::NONE,
            local_centre: Vec3::ZERO,
            size: Size::SHAPELESS,
            least_moment: 0.0,
            actor: None,
            attached: None,
        }
    }

    pub fn problem(&self, Invalid { field, reason }: Invalid) -> Problem {
        Problem { entity: self.entity, name: self.parts.name.as_deref().map(str::to_owned), field, reason }
    }

    fn has_controller(&self) -> bool {
        self.parts.controller().is_some()
    }

    /// The kind of body that the node's own components make it. A controller makes it kinematic.
    pub fn kind(&self) -> Option<BodyKind> {
        if self.has_controller() { Some(BodyKind::Kinematic) } else { self.parts.body.map(|body| body.kind) }
    }

    /// The node's body, if that is placed, enabled and of this kind.
    pub fn body_of_kind(&self, kind: BodyKind) -> Option<&BodyProperties> {
        let body = self.parts.body.as_ref()?;
        (self.placed && !self.has_controller() && body.kind == kind && !self.is_disabled()).then_some(body)
    }

    /// Whether the node's body is out of the simulation, by the game's choice or because it waits for room.
    pub fn is_disabled(&self) -> bool {
        self.waiting || (!self.has_controller() && self.parts.body.as_ref().is_some_and(|body| !body.enabled))
    }

    pub fn is_sensor(&self) -> bool {
        self.attached.as_ref().is_some_and(|attached| attached.collider.sensor)
    }

    /// The node's body, if that is being simulated as a dynamic one.
    #[inline]
    pub fn dynamic(&self) -> Option<&BodyProperties> {
        self.parts.body.as_ref().filter(|_| self.actor.as_ref().is_some_and(px::Actor::is_dynamic))
    }

    /// The node's body, if that is dynamic and was awake when PhysX was last asked.
    #[inline]
    pub fn awake(&self) -> Option<&BodyProperties> {
        self.dynamic().filter(|body| !body.sleeping)
    }

    /// Whether the node is a static body, or no body at all.
    pub fn is_static(&self) -> bool {
        self.kind().is_none_or(|kind| kind == BodyKind::Static)
    }

    /// Whether it is a dynamic body that has a joint.
    #[inline]
    pub fn is_in_linkage(&self) -> bool {
        self.joint_iterations > 0 && self.dynamic().is_some()
    }

    /// Whether a hit on the node's collider must be solved by PhysX, since a feature acts on that contact.
    pub fn leaves_impacts_to_physx(&self) -> bool {
        let is_special = |own: &AttachedShapes| {
            own.breakable.is_some() || own.collider.kick > 0.0 || own.collider.surface_velocity != Vec3::ZERO
        };
        self.has_controller() || self.attached.as_ref().is_some_and(is_special)
    }

    /// Whether the simulation decides where the node is, whatever its parent does.
    pub fn moves_itself(&self) -> bool {
        self.has_controller() || self.kind() == Some(BodyKind::Dynamic)
    }

    /// Sets the world transform in the step `tick`. A `smooth` move takes the whole step, and any other is a teleport.
    pub fn set_world(&mut self, world: Transform, tick: u64, smooth: bool) {
        if !smooth {
            self.previous = Pose::of(&world);
        } else if self.moved_at != tick {
            self.previous = Pose::of(&self.world);
        }
        self.world = world;
        self.moved_at = tick;
    }

    /// Gives a body and its actor these velocities, within the limits and the body's locks.
    pub(super) fn set_velocity(&mut self, linear: Vec3, angular: Vec3) {
        let (Some(body), Some(actor)) = (&mut self.parts.body, &mut self.actor) else { return };
        let (linear, angular) = body.lock.constrain(bounded(linear, limits::SPEED), bounded(angular, limits::SPEED));
        body.velocity = linear;
        body.angular_velocity = angular;
        actor.set_velocity(linear, angular);
    }

    /// The world transform before the step `tick`.
    pub fn world_before(&self, tick: u64) -> Transform {
        if self.moved_at == tick { self.previous.with_scale(self.world.scale) } else { self.world }
    }

    /// The node's own +Y in world space, from which a one-way collider is solid.
    pub fn up(&self) -> Vec3 {
        self.world.rotation * Vec3::Y * self.world.scale.y.signum()
    }

    /// The centre of mass in world space.
    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.world.position + self.world.rotation * self.local_centre
    }

    /// The inertia tensor about the centre of mass, in world axes.
    pub fn inertia_tensor(&self) -> Mat3 {
        let Some((_, axes, moments)) = self.actor.as_ref().map(px::Actor::inertia) else { return Mat3::ZERO };
        let frame = Mat3::from_quat(self.world.rotation * axes);
        frame * Mat3::from_diagonal(moments) * frame.transpose()
    }

    /// The linear and angular velocity over the step `tick`, which took `dt`, as the node's poses show them.
    pub fn motion(&self, tick: u64, dt: f32) -> (Vec3, Vec3) {
        let before = self.world_before(tick);
        let linear = (self.world.position - before.position) / dt;
        if before.rotation == self.world.rotation {
            return (linear, Vec3::ZERO);
        }
        let rotation = self.world.rotation * before.rotation.inverse();
        let shortest = if rotation.w < 0.0 { -rotation } else { rotation };
        let angle = 2.0 * shortest.xyz().length().atan2(shortest.w);
        (linear, shortest.xyz().normalize_or_zero() * angle / dt)
    }

    /// The velocity of the node's point at `point`, going into the step `tick`.
    pub fn velocity_at(&self, point: Vec3, tick: u64, dt: f32) -> Vec3 {
        let (linear, angular) = match self.dynamic() {
            Some(body) => (body.velocity, body.angular_velocity),
            None => self.motion(tick, dt),
        };
        linear + angular.cross(point - self.centre())
    }

    /// The linear and angular acceleration that a `force` at a `point` and a `torque` give the node's dynamic body.
    /// For impulses it is the change of velocity. With no point, the force acts at the centre of mass.
    pub fn response(&self, force: Vec3, point: Option<Vec3>, torque: Vec3) -> (Vec3, Vec3) {
        let (Some(body), Some(actor)) = (self.dynamic(), &self.actor) else { return (Vec3::ZERO, Vec3::ZERO) };
        let linear = force / body.total_mass;
        let torque = torque + point.map_or(Vec3::ZERO, |point| (point - self.centre()).cross(force));
        if torque == Vec3::ZERO {
            return (linear, Vec3::ZERO);
        }
        let (_, axes, moments) = actor.inertia();
        let frame = self.world.rotation * axes;
        (linear, frame * (frame.inverse() * torque / moments))
    }
}

/// Cuts a sum of good values back to the `limit`, which it can pass or even overflow.
pub(super) fn bounded(value: Vec3, limit: f32) -> Vec3 {
    Vec3::select(value.is_nan_mask(), Vec3::ZERO, value).clamp(Vec3::splat(-limit), Vec3::splat(limit))
}
