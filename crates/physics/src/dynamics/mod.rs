//! What Topple decides or corrects about the motion of dynamic bodies: sleep, solver iterations, and the results that
//! PhysX gets wrong or leaves out.
//!
//! Nothing here is part of a snapshot. It follows from the bodies and the graph.

mod energy;
mod impacts;
mod iterations;
mod rolling;
mod sleep;

use self::energy::EnergyGuard;
pub(crate) use self::impacts::{ColliderSweep, Impacts, Path};
use self::iterations::{Decay, Iterations};
use self::rolling::RollingFriction;
use self::sleep::Verdict;
use crate::bodies::{Bodies, EdgeKinds, Id};
use crate::graph::Islands;
use crate::px;
use crate::tuning::islands::REVIEW_PERIOD;

#[derive(Default)]
pub(crate) struct Dynamics {
    iterations: Iterations,
    energy: EnergyGuard,
    pub impacts: Impacts,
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
        let is_new =
            bodies.get(id).is_some_and(|node| node.dynamic().is_some() && node.serial >= self.first_new_serial);
        // While the simulation is paused, the same body can be listed again and again.
        if is_new && self.due.len() < 2 * bodies.len() {
            self.due.push(id);
        }
    }

    pub fn shift_origin(&mut self) {
        self.impacts.shift_origin();
    }

    /// Sets up the solver for the coming step, for the bodies that are awake now.
    pub fn prepare(&mut self, bodies: &mut Bodies) {
        self.first_new_serial = bodies.next_serial;
        self.find_due_islands(bodies);
        for island in self.islands.iter() {
            self.iterations.update(bodies, island, Decay::No);
        }
    }

    /// Works out what must be corrected in the step that PhysX has just run.
    pub fn measure(&mut self, bodies: &Bodies, reports: &[px::Report]) -> Corrections<'_> {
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
                Verdict::Moving => self.iterations.update(bodies, island, Decay::Slow),
                Verdict::Fast => self.iterations.update(bodies, island, Decay::Halve),
            }
        }
        if is_periodic {
            bodies.set_batches_islands(iterations::is_batching_cheaper(bodies, &self.islands));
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
    /// Reads the step's poses and velocities back from PhysX, and corrects them. Each impact adds to the `reports`.
    pub fn apply(self, bodies: &mut Bodies, reports: &mut Vec<px::Report>) {
        bodies.read_back();
        self.0.energy.apply(bodies);
        self.0.rolling.brake(bodies);
        bodies.propagate_transforms();
        self.0.impacts.resolve(bodies, reports);
        bodies.lift_sunken();
        bodies.advance_sleep_timers();
    }
}
