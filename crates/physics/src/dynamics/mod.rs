//! What Topple decides or corrects about the motion of dynamic bodies: sleep, solver iterations, and the results that
//! PhysX gets wrong or leaves out.
//!
//! Nothing here is part of a snapshot. It follows from the bodies and the graph.

mod bounces;
mod ccd;
mod iterations;
mod rolling;
mod sleep;
mod tunnelling;

use self::bounces::Bounces;
use self::ccd::Ccd;
use self::iterations::{Decay, Iterations};
use self::rolling::RollingFriction;
use self::sleep::Verdict;
use self::tunnelling::Tunnelling;
use crate::bodies::{Bodies, EdgeKinds, Id};
use crate::graph::Islands;
use crate::px;
use crate::tuning::islands::REVIEW_PERIOD;

#[derive(Default)]
pub(crate) struct Dynamics {
    iterations: Iterations,
    ccd: Ccd,
    tunnelling: Tunnelling,
    bounces: Bounces,
    rolling: RollingFriction,
    islands: Islands,
    /// The bodies whose islands are to be reviewed before or after this step.
    due: Vec<Id>,
    /// The bodies with a lower serial are not new.
    first_new_serial: u64,
}

/// The corrections that a step needs, measured from the bodies as they were before it.
#[must_use = "the step's results are not read back until the corrections are applied"]
pub(crate) struct Corrections<'a>(&'a mut Dynamics);

impl Dynamics {
    /// Takes note of a node that has been changed or removed.
    pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        self.iterations.node_changed(bodies, id);
        self.ccd.node_changed(bodies, id);
        self.tunnelling.node_changed(bodies, id);
        let is_new =
            bodies.get(id).is_some_and(|node| node.dynamic().is_some() && node.serial >= self.first_new_serial);
        // While the simulation is paused, the same body can be listed again and again.
        if is_new && self.due.len() < 2 * bodies.len() {
            self.due.push(id);
        }
    }

    pub fn shift_origin(&mut self) {
        self.tunnelling.forget_searches();
    }

    /// Sets up the solver for the coming step, for the bodies that are awake now.
    pub fn prepare(&mut self, bodies: &mut Bodies) {
        self.ccd.anticipate_rotation(bodies);
        self.first_new_serial = bodies.next_serial;
        self.find_due_islands(bodies);
        for island in self.islands.iter() {
            self.iterations.update(bodies, island, Decay::No);
        }
    }

    /// Works out what must be corrected in the step that PhysX has just run.
    pub fn measure(&mut self, bodies: &mut Bodies, reports: &[px::Report]) -> Corrections<'_> {
        self.ccd.refresh_swept(bodies, reports);
        self.tunnelling.note_swept(bodies, reports);
        self.bounces.measure(bodies, reports);
        self.rolling.measure(bodies, reports);
        Corrections(self)
    }

    /// Ends a step. Every awake island is reviewed at a fixed period, and in between those that are new or have woken.
    pub fn review_islands(&mut self, bodies: &mut Bodies) {
        let period = (REVIEW_PERIOD / bodies.dt()).round().max(1.0) as u64;
        let is_periodic = bodies.tick().is_multiple_of(period);
        if is_periodic {
            self.due.extend(bodies.active());
        }
        self.find_due_islands(bodies);
        for island in self.islands.iter() {
            if !is_periodic {
                self.iterations.update(bodies, island, Decay::No);
                continue;
            }
            match sleep::update(bodies, island) {
                Verdict::Asleep => {}
                Verdict::Trembling => iterations::raise(bodies, island),
                Verdict::Waiting => self.iterations.update(bodies, island, Decay::No),
                Verdict::Moving => self.iterations.update(bodies, island, Decay::Yes),
            }
        }
    }

    /// Finds the islands of the bodies that are due or have woken.
    fn find_due_islands(&mut self, bodies: &mut Bodies) {
        bodies.take_woken(&mut self.due);
        self.due.sort_unstable();
        let is_awake = |id: Id| bodies.get(id).is_some_and(|node| node.awake().is_some());
        self.islands.search(self.due.drain(..).filter(|&id| is_awake(id)), |body, add| {
            bodies.for_each_neighbour(body, EdgeKinds::all(), |neighbour| {
                if let Some(neighbour) = neighbour.filter(|&neighbour| is_awake(neighbour)) {
                    add(neighbour);
                }
            });
        });
    }
}

impl Corrections<'_> {
    /// Reads the step's poses and velocities back from PhysX, and corrects them.
    pub fn apply(self, bodies: &mut Bodies) {
        bodies.read_back();
        self.0.bounces.limit_energy(bodies);
        self.0.tunnelling.prevent(bodies);
        self.0.rolling.brake(bodies);
    }
}
