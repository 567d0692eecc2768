//! The core of the simulation: a plain mirror of the game's entities, and the PhysX actors and shapes that follow
//! from it.
//!
//! It knows nothing of the `World`, and names no feature. The methods of [`Bodies`] are in these files:
//!
//! | File | Methods |
//! |---|---|
//! | this one | What anyone may read. The [`Nodes`] are read through `Deref`. |
//! | `edits` | Take the game's edits into the mirror |
//! | `filter` | Which pairs of colliders may collide |
//! | `flush` | Bring PhysX up to date with the mirror |
//! | `control` | What features and dynamics may do to a body |
//! | `step` | Run PhysX's step and read it back |
//! | `snapshot` | Save the whole state, and build it again |
//!
//! Each other file has one job, and keeps the state of that job in a type of its own.

mod active_set;
mod actors;
mod added_mass;
mod cause;
mod change_log;
mod control;
mod cover;
mod dormant;
mod edits;
mod filter;
mod flush;
mod forces;
mod gyroscopic;
mod hierarchy;
pub(crate) mod influences;
mod joint_record;
mod mass;
mod membership;
mod node;
mod nodes;
pub(crate) mod origin;
mod output;
mod packed;
mod pair_cache;
mod problems;
mod settings;
mod shape_set;
mod shapes;
mod sleep;
mod snapshot;
mod state;
mod step;
mod strikes;
mod sunken;

use std::ops::Deref;
use std::sync::Arc;

use glam::Vec3;

pub(crate) use added_mass::Inertia;
pub use cause::Cause;
pub(crate) use change_log::ChangeLog;
pub(crate) use cover::Viewpoint;
pub(crate) use dormant::{Dormant, NodeStates};
pub(crate) use filter::{Ignored, Ignoring};
pub(crate) use forces::{Acceleration, damping};
pub(crate) use influences::{ImpulseRecord, MomentumBalance};
pub(crate) use joint_record::{Binding, JointRecord, ReleaseJoints};
pub(crate) use mass::ColliderMass;
pub(crate) use node::{AttachedShapes, Dirty, Node, Parts, SolverOverrides};
pub(crate) use nodes::{Nodes, set_membership};
pub(crate) use output::{Moved, Outcome, Output};
pub(crate) use packed::{Packed, Pose};
pub(crate) use pair_cache::{Pair, PairCache, PairCacheState};
pub(crate) use problems::{ActiveProblems, Rejection, waiting_for_room};
pub(crate) use settings::Settings;
pub(crate) use shape_set::InscribedSphere;
pub(crate) use sleep::SleepTimer;
pub(crate) use state::{BodiesState, NodeState};
pub(crate) use step::{FastBody, Velocities};
pub(crate) use strikes::Strike;

use crate::graph::Graph;
pub(crate) use crate::graph::Id;
use crate::hash::StableHasher;
use crate::{Aabb, BodyProperties, Error, Problem, SolverKind, Transform, px};

pub(crate) struct Bodies {
    /// It comes before the nodes so that it is dropped first, and their actors need not leave it one by one.
    scene: px::Scene,
    nodes: Nodes,
    graph: Graph,
    settings: Settings,
    gravity: Vec3,
    stepping: step::Stepping,
    pending: flush::Pending,
    shapes: shapes::Shapes,
    locks: mass::RotationLocks,
    forces: forces::Forces,
    sleep: sleep::Sleep,
    active_set: active_set::ActiveSet,
    problems: problems::Problems,
    output: Output,
}

bitflags::bitflags! {
    /// Kinds of edge in the graph.
    #[derive(Clone, Copy)]
    pub(crate) struct EdgeKinds: u8 {
        const CONTACTS = 1;
        const JOINTS = 1 << 1;
        const SUPPORTS = 1 << 2;
    }
}

impl Bodies {
    pub fn new(settings: Settings, gravity: Vec3, workers: Arc<px::Workers>) -> Result<Self, Error> {
        let pgs = settings.solver.kind == SolverKind::Pgs;
        let scene = px::SceneDesc { gravity, pgs, bounce_threshold: settings.solver.bounce_threshold };
        Ok(Self {
            scene: px::Scene::new(&scene, workers)?,
            nodes: Nodes::default(),
            graph: Graph::default(),
            settings,
            gravity,
            stepping: step::Stepping::default(),
            pending: flush::Pending::default(),
            shapes: shapes::Shapes::default(),
            locks: mass::RotationLocks::default(),
            forces: forces::Forces::default(),
            sleep: sleep::Sleep::default(),
            active_set: active_set::ActiveSet::default(),
            problems: problems::Problems::default(),
            output: Output::default(),
        })
    }

    /// The PhysX scene, for queries.
    pub fn scene(&self) -> &px::Scene {
        &self.scene
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn workers(&self) -> Arc<px::Workers> {
        self.scene.workers()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// The length of the step that is running, or else of the last one that simulated, in seconds.
    pub fn dt(&self) -> f32 {
        self.stepping.dt
    }

    /// The number of steps done, paused ones included.
    pub fn steps(&self) -> u64 {
        self.stepping.count
    }

    /// The number of the step that is being prepared or run.
    pub fn tick(&self) -> u64 {
        self.stepping.count + 1
    }

    /// The dynamic bodies that moved in the last step, in no fixed order.
    pub fn active(&self) -> &[Id] {
        &self.stepping.active
    }

    /// The kinematic bodies that move in the coming step, in no fixed order. Some may have been removed since.
    pub fn moving_kinematics(&self) -> &[Id] {
        &self.stepping.targeted
    }

    /// The bodies that were fast in the last step, sorted.
    pub fn fast(&self) -> &[FastBody] {
        &self.stepping.fast
    }

    /// The controllers that were fast in the last step, sorted.
    pub fn fast_controllers(&self) -> &[Id] {
        &self.stepping.fast_controllers
    }

    /// The velocities that a dynamic body had before the step that has just been read back.
    pub fn start_velocities(&self, body: Id) -> Velocities {
        let was_read = self.nodes[body].moved_at == self.tick() && self.nodes[body].awake().is_some();
        if was_read { self.stepping.start_velocities[body as usize] } else { Velocities::default() }
    }

    /// Whether any collider has asked to have its contacts modified.
    pub fn has_modified_contacts(&self) -> bool {
        self.shapes.has_modified_contacts
    }

    /// False if no collider has a restitution.
    pub fn has_elastic_colliders(&self) -> bool {
        self.shapes.has_elastic
    }

    /// Whether anything but its own gravity and acceleration pushed a body through the step that PhysX has just run.
    pub fn was_pushed(&self, body: Id) -> bool {
        self.forces.was_pushed(body)
    }

    /// `None` for a body that is asleep, is fast, or may not sleep.
    pub fn sleep_timer(&self, body: Id) -> Option<&SleepTimer> {
        self.sleep.timer(body)
    }

    /// The acceleration of a dynamic body on which nothing acts but gravity and its own `acceleration`.
    pub fn free_acceleration(&self, body: &BodyProperties) -> Vec3 {
        body.lock.constrain(self.gravity * body.gravity_scale + body.acceleration, Vec3::ZERO).0
    }

    /// The velocity of a collider's or a body's point at `point`, going into the step.
    pub fn velocity_at(&self, id: Id, point: Vec3) -> Vec3 {
        self.nodes.owning_body(id).velocity_at(point, self.tick(), self.dt())
    }

    /// The linear and angular velocity at `point` of the air or water that the collider `region` carries with it.
    pub fn carried_velocity(&self, region: Id, point: Vec3) -> (Vec3, Vec3) {
        let node = self.nodes.owning_body(region);
        let linear = self.velocity_at(region, point);
        if let Some(body) = node.dynamic() {
            return (linear, body.angular_velocity);
        }
        let (speed, angular) = node.motion(self.tick(), self.dt());
        let own_speed = node.parts.body.map_or(Vec3::ZERO, |body| body.velocity);
        let has_jumped = speed.distance(own_speed) > crate::tuning::water::MAX_PLACED_SPEED;
        if has_jumped { (Vec3::ZERO, Vec3::ZERO) } else { (linear, angular) }
    }

    /// The rigid pose of a collider or a body at the start of the step. A kinematic one's node is at the end already.
    pub fn pose_before_step(&self, id: Id) -> Transform {
        let owner = self.nodes.owning_body(id);
        let pose = self.nodes[id].world.rigid();
        if owner.moved_at != self.tick() {
            return pose;
        }
        owner.world_before(self.tick()).rigid() * pose.relative_to(&owner.world.rigid())
    }

    /// The sum of what [`Self::accelerate`] has given a body for the coming step.
    pub fn applied_acceleration(&self, body: Id) -> Acceleration {
        self.forces.accelerations.get(&body).copied().unwrap_or_default()
    }

    /// The velocity of the centre of mass and the angular velocity of a node's body, as the last step or sync left them.
    pub fn last_motion(&self, id: Id) -> (Vec3, Vec3) {
        let node = &self.nodes[self.nodes.body_of(id)];
        let measured = || node.motion(self.steps().max(node.moved_at), self.dt());
        node.dynamic().map_or_else(measured, |body| (body.velocity, body.angular_velocity))
    }

    /// A count that goes up whenever a static collider is attached or moved.
    pub fn static_edits(&self) -> u64 {
        self.shapes.static_edits
    }

    /// Calls `visit` with each collider whose bounds meet `region`, and those bounds, in no fixed order.
    /// A collider of several shapes may be visited several times.
    pub fn for_each_collider_in(
        &self,
        region: Aabb,
        among: px::QueryFlags,
        mask: px::QueryMask,
        mut visit: impl FnMut(Id, Aabb),
    ) {
        // A scene query also shows some shapes that are only near, and which those are depends on its tree.
        let rounding = 1e-3 + 1e-6 * region.center().abs().max_element();
        self.scene.visit_among(among, region.grown(rounding), mask, |collider| {
            let mut shapes = self.nodes.solids(collider).map(|solid| solid.bounds());
            let Some(first) = shapes.next() else { return };
            let mut meets = first.intersects(region);
            let bounds = shapes.inspect(|bounds| meets |= bounds.intersects(region)).fold(first, Aabb::union);
            if meets {
                visit(collider, bounds);
            }
        });
    }

    /// Calls `visit` with the body at the other end of each of a body's edges. `None` is the world, for a joint to it.
    /// Only a dynamic body has contact edges.
    #[inline]
    pub fn for_each_neighbour(&self, body: Id, kinds: EdgeKinds, mut visit: impl FnMut(Option<Id>)) {
        if kinds.contains(EdgeKinds::CONTACTS) {
            self.graph.contacts.of(body).iter().for_each(|edge| visit(Some(edge.other.body)));
        }
        if kinds.contains(EdgeKinds::JOINTS) {
            self.joints_of(body, |joint| {
                let Some(record) = self.nodes[joint].parts.joint.as_deref() else { return };
                let ends = [Some(record.a), record.b].map(|end| Some(self.nodes.body_of(end?)));
                visit(if ends[0] == Some(body) { ends[1] } else { ends[0] });
                for (_, coupling) in self.couplings_at(joint) {
                    let coupled = coupling.ends().filter(|&end| end != joint);
                    let records = coupled.filter_map(|other| self.nodes[other].parts.joint.as_deref());
                    let records = records.filter(|record| !self.has_disabled_end(record));
                    records.flat_map(JointRecord::ends).for_each(|end| visit(Some(self.nodes.body_of(end))));
                }
            });
        }
        if kinds.contains(EdgeKinds::SUPPORTS) {
            let others = self.graph.supports.neighbours(body).filter(|&other| self.nodes.get(other).is_some());
            others.for_each(|other| visit(Some(other)));
        }
    }

    pub fn has_joints(&self) -> bool {
        !self.graph.joints.is_empty()
    }

    /// The joints that have the node `end` as one of their ends, sorted.
    pub fn joints_at(&self, end: Id) -> &[Id] {
        self.graph.joints.at(end)
    }

    /// The couplings that have the joint on the node `joint` as an end, each with its node.
    #[inline]
    pub fn couplings_at(&self, joint: Id) -> impl Iterator<Item = (Id, &JointRecord)> {
        let records = self.joints_at(joint).iter().filter_map(|&id| Some((id, self.nodes[id].parts.joint.as_deref()?)));
        records.filter(|(_, record)| record.is_coupling())
    }

    /// Whether an end of the joint is, or is part of, a disabled body. Such a joint has no effect on its other end.
    pub fn has_disabled_end(&self, record: &JointRecord) -> bool {
        record.ends().any(|end| self.nodes.get(end).is_some() && self.nodes.is_disabled(end))
    }

    /// Calls `visit` with each joint at the body or at a collider of it, except those that have a disabled end.
    /// A coupling is at its joints, and not at their bodies.
    #[inline]
    pub fn joints_of(&self, body: Id, mut visit: impl FnMut(Id)) {
        self.all_joints_of(body, |joint| {
            if !self.nodes[joint]
                .parts
                .joint
                .as_deref()
                .is_some_and(|record| record.is_coupling() || self.has_disabled_end(record))
            {
                visit(joint);
            }
        });
    }

    /// Calls `visit` with each joint at the body or at a collider of it, even one that has a disabled end.
    #[inline]
    pub fn all_joints_of(&self, body: Id, mut visit: impl FnMut(Id)) {
        if self.has_joints() {
            self.nodes.members(body, &mut |member, _| self.joints_at(member).iter().for_each(|&joint| visit(joint)));
        }
    }

    /// How many joints [`Self::joints_of`] visits.
    pub fn joint_count(&self, body: Id) -> u32 {
        let mut count = 0;
        self.joints_of(body, |_| count += 1);
        count
    }

    pub fn is_jointed(&self, body: Id) -> bool {
        self.joint_count(body) > 0
    }

    /// A joint between two bodies that keeps them from colliding.
    pub fn joint_without_collision(&self, a: Id, b: Id) -> Option<Id> {
        let mut found = None;
        self.joints_of(a, |joint| {
            let record = self.nodes[joint].parts.joint.as_deref().filter(|record| !record.joint.collide);
            if found.is_none() && record.is_some_and(|record| record.ends().any(|end| self.nodes.body_of(end) == b)) {
                found = Some(joint);
            }
        });
        found
    }

    /// What the game reads after the step.
    pub fn outcome(&self) -> &Outcome {
        &self.output.outcome
    }

    pub fn change_log(&self) -> &ChangeLog {
        &self.output.change_log
    }

    /// The bad values of a node that the sync has rejected.
    #[inline]
    pub fn active_problems(&self, id: Id) -> Option<&ActiveProblems> {
        self.problems.rejected_values(id).map(|problems| &**problems)
    }

    /// The nodes that have problems, sorted.
    pub fn nodes_with_problems(&self) -> Vec<Id> {
        self.problems.nodes()
    }

    pub fn problems_of(&self, id: Id) -> impl Iterator<Item = Problem> {
        let waiting = self.nodes.get(id).is_some_and(|node| node.waiting).then(waiting_for_room);
        let faults = self.problems.of(id, self.tick()).cloned().chain(waiting);
        faults.filter_map(move |fault| Some(self.nodes.get(id)?.problem(fault)))
    }

    /// A hash of the pose and velocity bits of each body among `ids`.
    pub fn hash(&self, ids: impl Iterator<Item = Id>) -> u64 {
        let hash_of = |id: Id| {
            let node = self.nodes.get(id)?;
            let mut hasher = StableHasher::default();
            hasher.word(id.into());
            hasher.floats(node.world.position.as_ref());
            hasher.floats(node.world.rotation.as_ref());
            if let Some(controller) = node.parts.controller() {
                hasher.floats(controller.velocity().as_ref());
            } else {
                let body = node.parts.body.as_ref()?;
                hasher.floats(body.velocity.as_ref());
                hasher.floats(body.angular_velocity.as_ref());
            }
            Some(hasher.finish())
        };
        // It is a sum so that the order does not matter.
        ids.filter_map(hash_of).fold(0, u64::wrapping_add)
    }
}

impl Deref for Bodies {
    type Target = Nodes;

    #[inline]
    fn deref(&self) -> &Nodes {
        &self.nodes
    }
}
