//! The simulation's whole state as plain data, and a new simulation from that.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::Frame;
use crate::components::Push;
use crate::events::{Pair, Pairs};
use crate::joints::Bond;
use crate::simulation::{Dirty, Id, Node, Parts, Pose, Rest, Settings, Simulation};
use crate::{BodyKind, Error, Transform, px};

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub settings: Settings,
    pub step: u64,
    pub dt: f32,
    pub gravity: Vec3,
    pub next_serial: u64,
    /// By id.
    pub nodes: Vec<Option<NodeState>>,
    pub forces: Vec<(Id, Push)>,
    pub supported: Vec<[Id; 2]>,
    /// The open pairs and the closed ones.
    pub contacts: [Vec<Pair>; 2],
    pub sensors: [Vec<Pair>; 2],
}

#[derive(Clone)]
pub(crate) struct NodeState {
    pub entity: Entity,
    pub serial: u64,
    pub parts: Parts,
    pub world: Transform,
    pub previous: Pose,
    pub moved_at: u64,
    /// Seconds until it may sleep; `None` for one that sleeps.
    pub wake_counter: Option<f32>,
    /// Where a kinematic body stands that has yet to reach `world`.
    pub lagging: Option<Transform>,
    pub rest: Option<Rest>,
}

impl Snapshot {
    pub fn of(simulation: &Simulation) -> Self {
        let state = |node: &Node| NodeState {
            entity: node.entity,
            serial: node.serial,
            parts: node.parts.clone(),
            world: node.world,
            previous: node.previous,
            moved_at: node.moved_at,
            wake_counter: node
                .actor
                .as_ref()
                .map_or(Some(0.0), |actor| (!actor.is_sleeping()).then(|| actor.wake_counter())),
            lagging: None,
            rest: None,
        };
        let mut nodes: Vec<Option<NodeState>> =
            (0..simulation.nodes.end()).map(|id| simulation.nodes.get(id).map(state)).collect();
        for &id in &simulation.aimed {
            let actor = simulation.nodes.get(id).and_then(|node| node.actor.as_ref());
            if let (Some(actor), Some(state)) =
                (actor.filter(|actor| actor.kind() == BodyKind::Kinematic), &mut nodes[id as usize])
            {
                state.lagging = Some(actor.pose());
            }
        }
        for (&id, &rest) in &simulation.rests {
            nodes[id as usize].iter_mut().for_each(|state| state.rest = Some(rest));
        }
        let book = |pairs: &Pairs| [pairs.sorted(), pairs.closed.clone()];
        Self {
            settings: simulation.settings,
            step: simulation.step,
            dt: simulation.dt,
            gravity: simulation.gravity,
            next_serial: simulation.nodes.next_serial,
            nodes,
            forces: simulation.forces.clone(),
            supported: simulation.supported.clone(),
            contacts: book(&simulation.contacts.pairs),
            sensors: book(&simulation.sensors.pairs),
        }
    }

    pub fn states(&self) -> impl Iterator<Item = (Id, &NodeState)> {
        (0..).zip(&self.nodes).filter_map(|(id, state)| Some((id, state.as_ref()?)))
    }

    /// Gives each node the entity that `entity` has for its serial.
    pub fn rename(self: &mut Arc<Self>, entity: impl Fn(u64, Entity) -> Entity) {
        let pairs = self.states().map(|(_, state)| (state.entity, entity(state.serial, state.entity)));
        let renamed: FxHashMap<Entity, Entity> = pairs.filter(|(old, new)| old != new).collect();
        if renamed.is_empty() {
            return;
        }
        let (this, rename) = (Arc::make_mut(self), |old: Entity| renamed.get(&old).copied().unwrap_or(old));
        for state in this.nodes.iter_mut().flatten() {
            state.entity = entity(state.serial, state.entity);
            state.parts.character.iter_mut().for_each(|character| character.map_entities(rename));
        }
        this.contacts.iter_mut().chain(&mut this.sensors).flatten().for_each(|pair| *pair = pair.renamed(rename));
    }

    /// A new simulation in a new PhysX scene. `entity` may give a node another entity, by its serial.
    ///
    /// PhysX keeps state that cannot be read, so this is the only way to get the same scene twice.
    pub fn build(
        &self,
        settings: Settings,
        workers: Arc<px::Workers>,
        entity: impl Fn(u64, Entity) -> Entity,
    ) -> Result<Simulation, Error> {
        let _access = px::Access::take();
        let mut simulation = Simulation::new(settings, self.gravity, workers)?;
        (simulation.step, simulation.dt) = (self.step, self.dt);
        simulation.nodes.next_serial = self.next_serial;
        simulation.nodes.reserve(self.nodes.len());
        let mut renamed = FxHashMap::default();
        for (id, state) in self.states() {
            let mut node = Node::new(entity(state.serial, state.entity), state.serial);
            if node.entity != state.entity {
                renamed.insert(state.entity, node.entity);
            }
            node.parts = Parts { parent: None, joint: None, ..state.parts.clone() };
            (node.placed, node.world) = (state.parts.transform.is_some(), state.world);
            (node.previous, node.moved_at) = (state.previous, state.moved_at);
            simulation.nodes.insert(id, node);
        }
        simulation.nodes.extend_to(self.nodes.len() as Id);
        let rename = |entity: Entity| renamed.get(&entity).copied().unwrap_or(entity);
        for (id, state) in self.states() {
            if state.parts.parent.is_some() {
                simulation.set_parent(id, state.parts.parent);
            }
            // Only in a damaged file is an end missing.
            let whole =
                |bond: &&Bond| bond.ends().all(|end| simulation.nodes.get(end).is_some()) && Some(bond.a) != bond.b;
            let bond = state.parts.joint.as_deref().filter(whole).cloned();
            simulation.set_joint(id, bond.map(Box::new));
            simulation.mark(id, Dirty::ROLE);
            // Its world pose is as stored, and is not to be worked out again.
            let node = &mut simulation.nodes[id];
            node.dirty = node.dirty.without(Dirty::PLACE);
            node.parts.character.iter_mut().for_each(|character| character.map_entities(rename));
        }
        simulation.settle();
        self.restore_motion(&mut simulation);
        simulation.forces.extend(self.forces.iter().filter(|(id, _)| simulation.nodes.get(*id).is_some()));
        simulation.supported.clone_from(&self.supported);
        for (pairs, [open, closed]) in
            [(&mut simulation.contacts.pairs, &self.contacts), (&mut simulation.sensors.pairs, &self.sensors)]
        {
            pairs.open.extend(open.iter().map(|pair| (pair.ids, pair.renamed(rename))));
            pairs.closed.extend(closed.iter().map(|pair| pair.renamed(rename)));
            pairs.doubt();
        }
        simulation.contacts.close_retired(&simulation.nodes);
        simulation.sensors.close_retired(&simulation.nodes);
        simulation.sensors.stir_all();
        simulation.output = Default::default();
        Ok(simulation)
    }

    fn restore_motion(&self, simulation: &mut Simulation) {
        simulation.stirred.clear();
        for (id, state) in self.states() {
            let node = &mut simulation.nodes[id];
            let Some(actor) = &mut node.actor else { continue };
            match state.wake_counter {
                // At zero, with no velocity, PhysX would take it for asleep.
                Some(seconds) => actor.set_wake_counter(seconds.max(1e-6)),
                None => actor.sleep(),
            }
            if let Some(pose) = &state.lagging {
                actor.teleport(pose);
                actor.aim_at(&node.world);
                simulation.aimed.push(id);
            }
            simulation.may_sleep |= state.wake_counter.is_none();
            if node.parts.body.is_some_and(|body| body.sleeping != state.wake_counter.is_none()) {
                simulation.stirred.push(id);
            }
            if let Some(rest) = state.rest {
                simulation.set_rest(id, rest);
            }
        }
    }
}

impl Simulation {
    pub fn checkpoint_is_due(&self) -> bool {
        self.step.is_multiple_of(self.settings.checkpoint_interval.into())
    }

    /// Takes a snapshot. An exact run goes on from it, just as a restored one will.
    pub fn checkpoint(&mut self) -> Result<Arc<Snapshot>, Error> {
        let snapshot = Arc::new(Snapshot::of(self));
        if self.settings.exact {
            self.start_over(&snapshot)?;
        }
        Ok(snapshot)
    }

    /// Goes on in a new scene, from a snapshot of this one.
    pub fn start_over(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let mut fresh = snapshot.build(snapshot.settings, Arc::clone(&self.workers), |_, entity| entity)?;
        fresh.output = std::mem::take(&mut self.output);
        fresh.faults = std::mem::take(&mut self.faults);
        *self = fresh;
        Ok(())
    }

    /// A hash of what moved in the last step, by which a replay knows that it is on course.
    pub fn step_check(&self) -> u64 {
        self.hash(self.active.iter().chain(&self.roles.characters).copied())
    }

    /// Runs a stored step, and says whether it came out as it did then.
    pub fn replay(
        &mut self,
        frame: &Frame,
        skip: usize,
        entity: impl Fn(u64, Entity) -> Entity,
    ) -> Result<bool, Error> {
        self.output = Default::default();
        self.apply(&frame.changes[skip..], entity);
        self.step(frame.dt);
        let on_course = self.step_check() == frame.check;
        if self.settings.exact && self.checkpoint_is_due() {
            self.checkpoint()?;
        }
        Ok(on_course)
    }
}
