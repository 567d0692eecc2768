//! The rule for how many solver iterations an island gets.
//!
//! The solver starts from nothing in each step, so it has only its iterations in which to pass a load to the ground.
//! The loads of an island are followed down its contacts, from the top, and each body asks for what its load needs.
//! PhysX solves the island with the highest count that any of its bodies or joints asks for.

use glam::Vec3;

use crate::bodies::{Bodies, Id, SolverOverrides};
use crate::graph::Islands;
use crate::tuning::depenetration;
use crate::tuning::islands::{BATCH_SIZE, ISLAND_OVERHEAD, REVIEW_PERIOD};
use crate::tuning::iterations::{
    ALIGNED_COSINE, BUCKLING_FACTOR, COLUMN_FACTOR, CRUSHING_FACTOR, DECAY, FACE_GAP, FOR_LANDING, HEAVY_RATIO,
    HEAVY_RATIO_JOINTED, LANDING_INSET, MAX_FALLING_COLUMN, MAX_FOR_COLUMN, MAX_FOR_STACK, MAX_FOR_TREMBLING,
    MAX_FOR_WEIGHT, STACKED_SPEED, THIN_FACTOR, TREMBLING_BUDGET, WEIGHT_FACTOR,
};
use crate::{Aabb, px};

#[derive(Default)]
pub(super) struct Iterations {
    /// One over the least mass that any dynamic body has had. It only spares searches, and changes no result.
    max_inverse_mass: f32,
    /// The bodies of the island under review, the highest first.
    members: Vec<Member>,
    /// By id: the index of a body in `members`. It means nothing for the bodies of other islands.
    indices: Vec<usize>,
    /// The members that the one in hand lies on.
    below: Vec<usize>,
}

/// How a count that is no longer needed goes down.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decay {
    No,
    Slow,
    Halve,
}

#[derive(Clone, Copy)]
struct Member {
    id: Id,
    mass: f32,
    bounds: Aabb,
    span: Span,
    velocity: Vec3,
    /// Whether it is part of a column that falls as one.
    falls_in_column: bool,
    load: Load,
}

/// The heights that a body reaches from and to.
#[derive(Clone, Copy)]
struct Span {
    bottom: f32,
    top: f32,
}

/// What a body bears, with itself.
#[derive(Clone, Copy)]
struct Load {
    /// The number of bodies in the longest chain of contacts that comes down to it.
    layers: f32,
    /// The thickness of the thinnest of them, in metres.
    thinnest: f32,
    /// The mass of the heaviest body above it, or its own if that is more.
    heaviest: f32,
    column: Column,
}

/// A run of bodies of which each stands on the next alone, so that they can sway.
#[derive(Clone, Copy)]
struct Column {
    count: f32,
    height: f32,
    /// That of the narrowest, in metres.
    width: f32,
}

impl Span {
    fn of(bounds: Aabb, up: Vec3) -> Self {
        let middle = up.dot(bounds.center());
        let half = 0.5 * up.abs().dot(bounds.size());
        Self { bottom: middle - half, top: middle + half }
    }

    fn middle(self) -> f32 {
        self.bottom.midpoint(self.top)
    }

    fn height(self) -> f32 {
        self.top - self.bottom
    }

    /// Whether this body can bear down on `other`, and is not only beside it or around it.
    fn is_above(self, other: Self) -> bool {
        let margin = FACE_GAP * self.height().min(other.height());
        other.top + margin < self.top && other.bottom + margin < self.bottom
    }

    fn lies_on_top_of(self, other: Self) -> bool {
        (self.bottom - other.top).abs() < FACE_GAP * self.height().min(other.height())
    }
}

impl Column {
    /// It grows as the column's weight comes nearer to tipping it over. `fall` is g·dt², in metres.
    fn softness(self, fall: f32) -> f32 {
        self.count * (fall * self.height).sqrt() / self.width
    }

    fn on(self, lower: Self) -> Self {
        Self { count: self.count + lower.count, height: self.height + lower.height, width: self.width.min(lower.width) }
    }
}

impl Load {
    /// Each contact gives like a spring that stiffens with the square of the iterations. There must be enough that the
    /// thinnest layer is not crushed and that no column buckles.
    fn iterations(self, fall: f32) -> f32 {
        if self.layers < 2.0 {
            return 0.0;
        }
        let softness = (fall / self.thinnest).sqrt();
        let crushing = self.layers * softness * (THIN_FACTOR * softness).max(1.0);
        let buckling = if self.column.count < 2.0 { 0.0 } else { self.column.softness(fall) };
        let for_column = (BUCKLING_FACTOR * buckling).max(COLUMN_FACTOR * self.column.count);
        (CRUSHING_FACTOR * crushing).min(MAX_FOR_STACK).max(for_column.min(MAX_FOR_COLUMN))
    }
}

impl Member {
    fn new(bodies: &Bodies, id: Id, up: Vec3) -> Option<Self> {
        let body = bodies[id].dynamic()?;
        let bounds = bodies.body_bounds(id)?;
        let span = Span::of(bounds, up);
        let column = Column { count: 1.0, height: span.height(), width: width(bodies, id, up) };
        let thinnest = 2.0 * bodies[id].size.least_inner_radius;
        let load = Load { layers: 1.0, thinnest, heaviest: body.total_mass, column };
        Some(Self { id, mass: body.total_mass, bounds, span, velocity: body.velocity, falls_in_column: false, load })
    }
}

/// A body's least width across `up`, taken as that of a box with the same inertia.
fn width(bodies: &Bodies, id: Id, up: Vec3) -> f32 {
    let node = &bodies[id];
    let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { return f32::INFINITY };
    let (_, axes, moments) = actor.inertia();
    let squares = 6.0 * (Vec3::splat(moments.element_sum()) - 2.0 * moments) / body.total_mass;
    let vertical = ((node.world.rotation * axes).inverse() * up).abs().max_position();
    let least_square = squares[(vertical + 1) % 3].min(squares[(vertical + 2) % 3]);
    let width = least_square.max(0.0).sqrt().max(2.0 * node.size.least_inner_radius);
    // PhysX stands a round cap on four points of its rim.
    if node.rim_axis.is_some() { width * std::f32::consts::FRAC_1_SQRT_2 } else { width }
}

impl Iterations {
    pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        if let Some(body) = bodies.get(id).and_then(|node| node.dynamic()) {
            self.max_inverse_mass = self.max_inverse_mass.max(body.total_mass.recip());
        }
    }

    /// Sets what each body of an awake island asks of the solver.
    pub fn update(&mut self, bodies: &mut Bodies, island: &[Id], decay: Decay) {
        let up = (-bodies.gravity()).normalize_or_zero();
        let bears_nothing = match *island {
            [only] => !bodies[only].dynamic().is_some_and(|body| self.may_be_heavy(body.total_mass)),
            _ => up == Vec3::ZERO,
        };
        if bears_nothing {
            return island.iter().for_each(|&id| ask(bodies, id, 0.0, 1.0, decay));
        }
        self.list_members(bodies, island, up);
        let fall = bodies.gravity().length() * bodies.dt() * bodies.dt();
        for index in 0..self.members.len() {
            let member = self.members[index];
            let lightest = self.pass_down(bodies, &member, up, fall).min(self.lightest_in_path(bodies, &member, up));
            let for_stack = member
                .load
                .iterations(fall)
                .max(if member.falls_in_column && island.len() <= MAX_FALLING_COLUMN { FOR_LANDING } else { 0.0 });
            ask(bodies, member.id, for_stack, member.load.heaviest / lightest, decay);
        }
    }

    fn may_be_heavy(&self, mass: f32) -> bool {
        // The margin keeps rounding from deciding.
        1.01 * mass * self.max_inverse_mass >= HEAVY_RATIO
    }

    fn list_members(&mut self, bodies: &Bodies, island: &[Id], up: Vec3) {
        self.members.clear();
        self.members.extend(island.iter().filter_map(|&id| Member::new(bodies, id, up)));
        self.members.sort_unstable_by(|a, b| b.span.middle().total_cmp(&a.span.middle()).then(a.id.cmp(&b.id)));
        self.indices.resize(self.indices.len().max(bodies.end() as usize), 0);
        for (index, member) in self.members.iter().enumerate() {
            self.indices[member.id as usize] = index;
        }
    }

    /// Lays a body's load on those that it lies on. Returns the least mass among them.
    fn pass_down(&mut self, bodies: &Bodies, upper: &Member, up: Vec3, fall: f32) -> f32 {
        self.below.clear();
        for edge in bodies.graph().contacts.of(upper.id) {
            let index = self.indices[edge.other.body as usize];
            let lower = self.members.get(index).filter(|member| member.id == edge.other.body);
            if lower.is_some_and(|lower| upper.span.is_above(lower.span)) && self.below.last() != Some(&index) {
                self.below.push(index);
            }
        }
        let bases = self.below.iter().filter(|&&index| upper.span.lies_on_top_of(self.members[index].span));
        let has_one_base = bases.count() == 1;

        let mut lightest = f32::INFINITY;
        for &index in &self.below {
            let lower = &mut self.members[index];
            if is_burden(bodies, upper, lower.id, lower.mass) {
                lightest = lightest.min(lower.mass);
            }
            if upper.velocity.distance(lower.velocity) > STACKED_SPEED {
                continue;
            }
            let (direction, speed) = lower.velocity.normalize_and_length();
            if speed > 0.5 * STACKED_SPEED && direction.dot(up) < -ALIGNED_COSINE {
                // A stack in free fall bears nothing until it lands.
                lower.falls_in_column |= has_one_base && is_face_to_face(bodies, upper, lower);
                continue;
            }
            if speed > STACKED_SPEED && !is_face_to_face(bodies, upper, lower) {
                continue;
            }
            lower.load.layers = lower.load.layers.max(upper.load.layers + 1.0);
            lower.load.thinnest = lower.load.thinnest.min(upper.load.thinnest);
            if upper.span.lies_on_top_of(lower.span) {
                lower.load.heaviest = lower.load.heaviest.max(upper.load.heaviest);
                let base = Column { count: 1.0, height: lower.span.height(), ..lower.load.column };
                let column = upper.load.column.on(base);
                if has_one_base && column.softness(fall) > lower.load.column.softness(fall) {
                    lower.load.column = column;
                }
            }
        }
        lightest
    }

    /// The least mass among the bodies that a heavy one could land on before the next review.
    /// The graph learns of such a contact only after the step that most needs the iterations.
    fn lightest_in_path(&self, bodies: &Bodies, upper: &Member, up: Vec3) -> f32 {
        let mut lightest = f32::INFINITY;
        let Some(body) = bodies[upper.id].dynamic().filter(|_| self.may_be_heavy(upper.load.heaviest)) else {
            return lightest;
        };
        let is_in_air = bodies.graph().contacts.of(upper.id).is_empty();
        if !is_in_air && body.velocity.length() * REVIEW_PERIOD < bodies.settings().contact_distance() {
            return lightest;
        }
        let travel = (body.velocity + 0.5 * REVIEW_PERIOD * bodies.gravity()) * REVIEW_PERIOD;
        let inset = upper.bounds.size() * LANDING_INSET * (Vec3::ONE - up.abs());
        let start = Aabb { min: upper.bounds.min + inset, max: upper.bounds.max - inset };
        let path = start.union(Aabb { min: start.min + travel, max: start.max + travel });
        bodies.for_each_collider_in(path, px::QueryFlags::MOVING, px::QueryMask::SOLIDS, |collider, bounds| {
            let lower = bodies.body_of(collider);
            let Some(mass) = bodies[lower].dynamic().map(|body| body.total_mass) else { return };
            if lower != upper.id && upper.span.is_above(Span::of(bounds, up)) && is_burden(bodies, upper, lower, mass) {
                lightest = lightest.min(mass);
            }
        });
        lightest
    }
}

/// Doubles the iterations of an island that cannot come to rest, since the solver's errors keep it moving.
pub(super) fn raise(bodies: &mut Bodies, island: &[Id]) {
    let asked = island.iter().map(|&id| u32::from(bodies[id].overrides.iterations));
    let most = most_for_trembling(island);
    let raised = (2 * asked.fold(bodies.settings().iterations(), u32::max)).min(most) as u8;
    for &id in island {
        let old = bodies[id].overrides;
        if old.iterations < raised {
            bodies.set_overrides(id, SolverOverrides { iterations: raised, ..old });
        }
    }
}

fn most_for_trembling(island: &[Id]) -> u32 {
    let [for_large, for_small] = MAX_FOR_TREMBLING;
    (TREMBLING_BUDGET / island.len() as u32).clamp(for_large, for_small)
}

/// Whether each of several bodies has been through the last doubling of [`raise`].
pub(super) fn are_raised_in_full(bodies: &Bodies, island: &[Id]) -> bool {
    let most = most_for_trembling(island);
    island.len() > 1 && island.iter().all(|&id| 2 * u32::from(bodies[id].overrides.iterations) > most)
}

/// Whether PhysX should solve small islands in batches. A batch can end with a large island, which then gets the
/// iterations of the most demanding small one.
pub(super) fn is_batching_cheaper(bodies: &Bodies, islands: &Islands) -> bool {
    let asked = |&id: &Id| u32::from(bodies[id].overrides.iterations.max(bodies[id].joint_iterations));
    let iterations = |island: &[Id]| island.iter().map(asked).fold(bodies.settings().iterations(), u32::max);
    let is_small = |island: &&[Id]| island.len() < BATCH_SIZE as usize;
    let most = islands.iter().filter(is_small).map(iterations).max().unwrap_or(0);
    let waste = |island: &[Id]| island.len() * most.saturating_sub(iterations(island)) as usize;
    let worst_waste = islands.iter().filter(|island| !is_small(island)).map(waste).max().unwrap_or(0);
    worst_waste <= ISLAND_OVERHEAD * islands.iter().count()
}

/// Whether one body lies flat on another.
fn is_face_to_face(bodies: &Bodies, upper: &Member, lower: &Member) -> bool {
    let up = -bodies.gravity().normalize_or_zero();
    let is_level =
        |member: &Member| (bodies[member.id].world.rotation.inverse() * up).abs().max_element() > ALIGNED_COSINE;
    upper.span.lies_on_top_of(lower.span) && is_level(upper) && is_level(lower)
}

/// Whether the weight of `upper` counts against the body `lower`, which has that `mass`.
fn is_burden(bodies: &Bodies, upper: &Member, lower: Id, mass: f32) -> bool {
    let ratio = upper.load.heaviest / mass;
    ratio >= HEAVY_RATIO_JOINTED || (ratio >= HEAVY_RATIO && !(bodies.is_jointed(upper.id) && bodies.is_jointed(lower)))
}

/// Has a body ask for the iterations that its stack needs, or that its `mass_ratio` to what it lies on needs.
fn ask(bodies: &mut Bodies, id: Id, for_stack: f32, mass_ratio: f32, decay: Decay) {
    let old = bodies[id].overrides;
    let is_heavy = mass_ratio >= HEAVY_RATIO;
    let for_weight = if is_heavy { (WEIGHT_FACTOR * mass_ratio.sqrt()).min(MAX_FOR_WEIGHT) } else { 0.0 };
    let kept = match decay {
        Decay::No => old.iterations,
        Decay::Slow => old.iterations - old.iterations.div_ceil(DECAY),
        Decay::Halve => old.iterations / 2,
    };
    let mut new = SolverOverrides { iterations: (for_stack.max(for_weight) as u8).max(kept), ..SolverOverrides::NONE };
    if is_heavy {
        // A heavy body sinks into a light one. If it were pushed out faster than its weight needs, it would bounce.
        let bearing_speed = mass_ratio * bodies.gravity().length() * bodies.dt() / f32::from(new.iterations);
        let speed = depenetration::BEARING_MARGIN * bearing_speed;
        new.depenetration = speed.clamp(depenetration::MIN_SPEED, depenetration::MAX_SPEED);
    }
    if new != old {
        bodies.set_overrides(id, new);
    }
}
