//! What a hit does to its two bodies.

use glam::{Mat3, Vec3};

use super::hit::{Hit, Impact};
use super::movers::{Mover, Movers};
use super::pairs::ColliderSweep;
use super::rules;
use super::solver::{Other, SolverBody, SolverContact, solve};
use crate::bodies::{Bodies, EdgeKinds, Id, influences};
use crate::graph::Islands;
use crate::px;
use crate::tuning::impacts::{
    MANIFOLD_MARGIN, MAX_IMPACTS_WITH_SCENERY, MAX_POINTS, TRANSLATION_FRACTION, YIELDING_RATIO,
};

#[derive(Default)]
pub(super) struct Response {
    contacts: Vec<SolverContact>,
    /// The colliders of each of `contacts`, and its triangle.
    sources: Vec<Source>,
    linkage: Islands,
    triangles: Vec<u32>,
    /// The bodies whose paths the last hit has changed.
    pub redirected: Vec<Id>,
}

#[derive(Clone, Copy)]
struct Source {
    colliders: [Id; 2],
    triangle: Option<u32>,
}

/// What a pair of colliders is to an impact.
#[derive(Clone, Copy)]
enum Role {
    /// The blow itself, from the first body to the second.
    Hit,
    /// The first collider is on the body with this index, and the second does not give way.
    Support(usize),
}

impl Response {
    pub fn apply(&mut self, bodies: &mut Bodies, movers: &mut Movers, impact: &Impact, reports: &mut Vec<px::Report>) {
        let hit = &impact.hit;
        self.redirected.clear();
        self.contacts.clear();
        self.sources.clear();
        if let Some(body) = rules::sharer_of_blow(bodies, impact) {
            movers.entry(bodies, body).has_shared_blow = true;
        }
        let pair = hit.colliders.map(|collider| *movers.entry(bodies, bodies.body_of(collider)));
        if !pair[1].is_dynamic {
            movers.entry(bodies, pair[0].body).impacts_with_scenery += 1;
        }
        if pair[0].impacts_with_scenery + 1 >= MAX_IMPACTS_WITH_SCENERY {
            // The body is wedged. For the rest of the step it moves with what it has hit.
            let velocity = pair[1].path.velocity_at(hit.point, hit.time);
            return movers.redirect(bodies, pair[0].body, hit.time, velocity, Vec3::ZERO);
        }
        self.add_contacts(bodies, movers, hit.colliders, Role::Hit, hit.time);
        // The patch lacks the hit's own point if the shapes overlap deeply, or if that is on an edge of a triangle.
        let closing_speed = |point: Vec3, normal: Vec3| {
            (pair[0].path.velocity_at(point, hit.time) - pair[1].path.velocity_at(point, hit.time)).dot(normal)
        };
        let least_speed = 0.99 * closing_speed(hit.point, hit.normal);
        if !self.contacts.iter().any(|contact| closing_speed(contact.point, contact.normal) >= least_speed) {
            let source = Source { colliders: hit.colliders, triangle: hit.triangle };
            self.add_contact(bodies, source, 0, Other::Body(1), hit.point, hit.normal);
        }
        for &colliders in impact.simultaneous.iter().filter(|&&other| rules::is_same_blow(bodies, hit, other)) {
            self.add_contacts(bodies, movers, colliders, Role::Hit, hit.time);
        }
        let speed = relative_velocity(&pair, hit).length();
        let is_shared =
            pair.iter().any(|mover| mover.has_shared_blow) && !rules::is_violent(bodies, hit.colliders, speed);
        let is_solved_here = !is_shared && rules::is_solved_here(bodies, hit.colliders, hit.normal, speed);
        if is_solved_here || would_stay_stuck(bodies, hit, &pair) {
            self.exchange_impulses(bodies, movers, hit, &pair, reports);
        } else {
            self.bring_to_touch(bodies, movers, hit, &pair);
        }
        if bodies[pair[1].body].dynamic().is_none() {
            movers.entry(bodies, pair[0].body).last_obstacle = Some(hit.colliders);
        }
    }

    /// Adds the points at which two colliders touch.
    fn add_contacts(&mut self, bodies: &Bodies, movers: &Movers, colliders: [Id; 2], role: Role, time: f32) {
        let owners = colliders.map(|collider| bodies.body_of(collider));
        let paths = owners.map(|body| movers.path(bodies, body));
        let margin = MANIFOLD_MARGIN.depth(bodies[owners[0]].size.least_inner_radius);
        let mut triangles = std::mem::take(&mut self.triangles);
        ColliderSweep::new(bodies, colliders, paths, time, time).for_each_touch(margin, &mut triangles, |touch| {
            if !touch.is_on_mesh_edge && self.contacts.len() < MAX_POINTS {
                let (side, other) = match role {
                    Role::Hit => (0, Other::Body(1)),
                    Role::Support(side) => (side, Other::Surface(paths[1].velocity_at(touch.point, time))),
                };
                let source = Source { colliders, triangle: touch.triangle };
                self.add_contact(bodies, source, side, other, touch.point, touch.normal);
            }
        });
        self.triangles = triangles;
    }

    fn add_contact(&mut self, bodies: &Bodies, source: Source, body: usize, other: Other, point: Vec3, normal: Vec3) {
        let Some(pair) = rules::attached(bodies, source.colliders) else { return };
        let friction = pair[0].collider.friction_with(&pair[1].collider);
        self.contacts.push(SolverContact { body, other, point, normal, friction, bounce: 0.0, impulse: Vec3::ZERO });
        self.sources.push(source);
    }

    /// Adds the contacts of one of the two bodies with what does not give way, such as the table under a ball.
    /// If the hit `bounces`, an elastic one is left out. It gets an impact of its own, as a cushion behind a ball does.
    fn add_supports(&mut self, bodies: &Bodies, movers: &Movers, hit: &Hit, mover: &Mover, side: usize, bounces: bool) {
        let edges = bodies.graph().contacts.of(mover.body).iter().filter(|edge| !edge.other.is_dynamic);
        let touched = edges.map(|edge| [edge.collider, edge.other.collider]);
        let struck = mover.last_obstacle.filter(|&struck| !touched.clone().any(|pair| pair == struck));
        for colliders in touched.chain(struck).filter(|&colliders| colliders != hit.colliders) {
            let Some(pair) = rules::attached(bodies, colliders) else { continue };
            let is_left_out = pair[1].collider.one_way || (bounces && rules::restitution(pair) > 0.0);
            if !is_left_out && bodies.may_collide(colliders[0], colliders[1]) {
                self.add_contacts(bodies, movers, colliders, Role::Support(side), hit.time);
            }
        }
    }

    /// Solves the impact, with restitution and friction.
    fn exchange_impulses(
        &mut self,
        bodies: &mut Bodies,
        movers: &mut Movers,
        hit: &Hit,
        pair: &[Mover; 2],
        reports: &mut Vec<px::Report>,
    ) {
        let mut true_pair = pair.each_ref().map(|mover| mover.as_it_is(bodies, hit.time));
        let mut path_pair = pair.each_ref().map(|mover| mover.on_path(bodies, hit.time));
        let mut offsets = pair.each_ref().map(|mover| mover.fall_offset(bodies, hit.time));
        let closing_speed = |contact: &SolverContact| {
            (offsets[0] - offsets[1] - contact.relative_velocity(&true_pair)).dot(contact.normal)
        };
        let speed = self.contacts.iter().map(closing_speed).fold(0.0, f32::max);
        let restitution = rules::attached(bodies, hit.colliders).map_or(0.0, rules::restitution);
        let bounces = restitution > 0.0 && speed > rules::bounce_threshold(bodies, hit.normal);
        if bounces {
            for contact in &mut self.contacts {
                contact.bounce = restitution * closing_speed(contact).max(0.0);
            }
        } else {
            offsets = [Vec3::ZERO; 2];
        }
        for (side, mover) in pair.iter().enumerate() {
            self.add_supports(bodies, movers, hit, mover, side, bounces);
        }

        // A path has other velocities than its body where PhysX has changed those during the step.
        for solved in [&mut path_pair, &mut true_pair] {
            std::iter::zip(&mut *solved, offsets).for_each(|(body, offset)| body.linear += offset);
            solve(solved, &mut self.contacts);
            std::iter::zip(&mut *solved, offsets).for_each(|(body, offset)| body.linear -= offset);
        }
        self.report(bodies, pair, &true_pair, speed, reports);
        for side in 0..2 {
            if !path_pair[side].is_immovable() {
                self.redirect(bodies, movers, pair[side].body, hit.time, &path_pair[side]);
                let mover = movers.entry(bodies, pair[side].body);
                mover.velocity = true_pair[side].linear;
                mover.local_spin = mover.path.rotation_at(hit.time).inverse() * true_pair[side].angular;
            }
        }
    }

    /// Adds a report for each pair of colliders that has taken an impulse, and records it for `explain_motion`.
    fn report(
        &self,
        bodies: &mut Bodies,
        pair: &[Mover; 2],
        solved: &[SolverBody; 2],
        speed: f32,
        reports: &mut Vec<px::Report>,
    ) {
        for (contact, source) in std::iter::zip(&self.contacts, &self.sources) {
            let SolverContact { body, other, point, normal, friction, .. } = *contact;
            let impulse = contact.impulse.dot(normal);
            if impulse <= 0.0 {
                continue;
            }
            let [a, b] = source.colliders;
            let speed = if matches!(other, Other::Body(_)) { speed } else { 0.0 };
            reports.push(px::Report { a, b, impulse, point, normal, speed, triangle: source.triangle });
            let push = normal * impulse;
            influences::record_push(bodies, pair[body].body, b, -push, point - solved[body].centre, friction);
            if let Other::Body(index) = other {
                influences::record_push(bodies, pair[index].body, a, push, point - solved[index].centre, friction);
            }
        }
    }

    /// Bends the two paths so that the bodies stay in touch for the rest of the step. Their velocities stay as they are.
    fn bring_to_touch(&mut self, bodies: &Bodies, movers: &mut Movers, hit: &Hit, pair: &[Mover; 2]) {
        let mut solved = pair.each_ref().map(|mover| mover.on_path(bodies, hit.time));
        for (side, push) in [(0, -hit.normal), (1, hit.normal)] {
            if !solved[1 - side].is_immovable() && stands_firm(bodies, &pair[side], &pair[1 - side], push) {
                solved[side] = solved[side].immovable();
            }
        }
        if let Some(side) = side_that_would_slide_off(bodies, hit, pair, &solved) {
            let velocity = pair[1 - side].path.velocity_at(hit.point, hit.time);
            let stuck = SolverBody { linear: velocity, angular: Vec3::ZERO, ..solved[side] };
            self.redirect(bodies, movers, pair[side].body, hit.time, &stuck);
            let mover = movers.entry(bodies, pair[side].body);
            return undo_unspent_fall(bodies, mover, velocity - pair[side].path.linear, hit.time);
        }
        let is_against_firm = solved.iter().any(SolverBody::is_immovable);
        for (side, normal) in [(0, hit.normal), (1, -hit.normal)] {
            if solved[1 - side].is_immovable() && rules::is_jointed(bodies, pair[side].body) {
                let sides = [&pair[side], &pair[1 - side]];
                solved[side].linear += self.slow_linkage(bodies, movers, &Hit { normal, ..*hit }, sides);
            }
        }
        for contact in &mut self.contacts {
            contact.friction = 0.0;
        }
        // A body may land on several others at once, and the first of those must not tilt it.
        let is_free = pair.iter().all(|mover| !rules::is_jointed(bodies, mover.body));
        if is_free && self.closes_by_translation(&solved, hit.normal) {
            for body in &mut solved {
                body.inverse_inertia = Mat3::ZERO;
            }
        }
        solve(&mut solved, &mut self.contacts);

        for (side, push) in [(0, -hit.normal), (1, hit.normal)] {
            if !solved[side].is_immovable() {
                self.redirect(bodies, movers, pair[side].body, hit.time, &solved[side]);
                let mover = movers.entry(bodies, pair[side].body);
                undo_unspent_fall(bodies, mover, solved[side].linear - pair[side].path.linear, hit.time);
                if is_against_firm {
                    mover.braced = push;
                }
            }
        }
    }

    /// Whether the contacts close because the centres do, and hardly because either body turns.
    fn closes_by_translation(&self, pair: &[SolverBody; 2], normal: Vec3) -> bool {
        let speeds = self.contacts.iter().map(|contact| -contact.relative_velocity(pair).dot(contact.normal));
        (pair[0].linear - pair[1].linear).dot(normal) > TRANSLATION_FRACTION * speeds.fold(0.0, f32::max)
    }

    /// Takes from the paths of a linkage the speed at which it nears an obstacle as a whole, so that its joints stay
    /// closed. Returns that change, which is left for the caller to give to the link that has hit.
    fn slow_linkage(&mut self, bodies: &Bodies, movers: &mut Movers, hit: &Hit, [link, obstacle]: [&Mover; 2]) -> Vec3 {
        let mut is_anchored = false;
        self.linkage.search([link.body], |body, add| {
            bodies.for_each_neighbour(body, EdgeKinds::JOINTS, |other| {
                match other.filter(|&other| bodies[other].dynamic().is_some()) {
                    Some(other) => add(other),
                    None => is_anchored = true,
                }
            });
        });
        let Some(members) =
            self.linkage.iter().next().filter(|members| !(is_anchored || members.contains(&obstacle.body)))
        else {
            return Vec3::ZERO;
        };
        let mass = |&body: &Id| bodies[body].dynamic().map_or(0.0, |body| body.total_mass);
        let momentum: Vec3 = members.iter().map(|body| movers.path(bodies, *body).linear * mass(body)).sum();
        let velocity = momentum / members.iter().map(mass).sum::<f32>();
        let surface = obstacle.path.velocity_at(hit.point, hit.time);
        let link_speed = (link.path.velocity_at(hit.point, hit.time) - surface).dot(hit.normal);
        let common_speed = (velocity - surface).dot(hit.normal).min(link_speed);
        // A change that moves no joint by much is not worth sweeping every link again.
        if common_speed * (bodies.dt() - hit.time) < bodies.settings().solver.contact_offset {
            return Vec3::ZERO;
        }
        let change = -hit.normal * common_speed;
        for &member in members.iter().filter(|&&member| member != link.body) {
            let path = movers.path(bodies, member);
            movers.redirect(bodies, member, hit.time, path.linear + change, path.angular);
            undo_unspent_fall(bodies, movers.entry(bodies, member), change, hit.time);
            self.redirected.push(member);
        }
        change
    }

    fn redirect(&mut self, bodies: &Bodies, movers: &mut Movers, body: Id, time: f32, solved: &SolverBody) {
        movers.redirect(bodies, body, time, solved.linear, solved.angular);
        self.redirected.push(body);
    }
}

/// The velocity of the first body's path at a hit, relative to that of the second.
fn relative_velocity([a, b]: &[Mover; 2], hit: &Hit) -> Vec3 {
    a.path.velocity_at(hit.point, hit.time) - b.path.velocity_at(hit.point, hit.time)
}

/// Whether a body would be held where it began the step. PhysX has then failed to solve this very hit, and would again.
fn would_stay_stuck(bodies: &Bodies, hit: &Hit, pair: &[Mover; 2]) -> bool {
    let solved = || pair.each_ref().map(|mover| mover.on_path(bodies, hit.time));
    hit.time == 0.0
        && !rules::needs_physx(bodies, hit.colliders)
        && side_that_would_slide_off(bodies, hit, pair, &solved()).is_some()
}

/// The lighter body, if it has no joint and moves so fast that it would be out of touch by the end of the step.
/// It must then stay at the point of the hit, or PhysX would never solve that.
fn side_that_would_slide_off(bodies: &Bodies, hit: &Hit, pair: &[Mover; 2], solved: &[SolverBody; 2]) -> Option<usize> {
    let side = usize::from(solved[1].inverse_mass.max_element() > solved[0].inverse_mass.max_element());
    let travel = relative_velocity(pair, hit).length() * (bodies.dt() - hit.time);
    let body = pair[side].body;
    let is_free = !solved[side].is_immovable() && !rules::is_jointed(bodies, body);
    (is_free && travel > 2.0 * bodies[body].size.least_inner_radius).then_some(side)
}

/// Whether a body keeps to its path when `striker` pushes it along `push`.
/// It does if it has been stopped from the other side, or if it is held and the striker is not much heavier.
fn stands_firm(bodies: &Bodies, mover: &Mover, striker: &Mover, push: Vec3) -> bool {
    if mover.braced.dot(push) < -0.5 {
        return true;
    }
    if rules::is_jointed(bodies, mover.body) && rules::is_jointed(bodies, striker.body) {
        // The mass of one link says nothing of its linkage, so the faster of the two gives way.
        return mover.path.linear.length_squared() <= striker.path.linear.length_squared();
    }
    let mass = |mover: &Mover| bodies[mover.body].dynamic().map_or(f32::INFINITY, |body| body.total_mass);
    let is_slow = mover.impacts == 0 && mover.travel < striker.travel;
    let is_supported =
        rules::is_jointed(bodies, mover.body) || (is_slow && rules::is_held(bodies, mover.body, striker.body, push));
    is_supported && striker.braced.dot(push) <= 0.5 && mass(striker) <= YIELDING_RATIO * mass(mover)
}

/// A body whose path is raised by `change` from `time` on must not keep the speed that it would have gained by falling.
fn undo_unspent_fall(bodies: &Bodies, mover: &mut Mover, change: Vec3, time: f32) {
    let Some(body) = bodies[mover.body].dynamic() else { return };
    let (down, acceleration) = bodies.free_acceleration(body).normalize_and_length();
    let rise = -change.dot(down) * (bodies.dt() - time);
    let falling_speed = mover.velocity.dot(down);
    if acceleration > 0.0 && rise > 0.0 && falling_speed > 0.0 {
        let lower_speed = (falling_speed * falling_speed - 2.0 * acceleration * rise).max(0.0).sqrt();
        mover.velocity -= down * (falling_speed - lower_speed);
    }
}
