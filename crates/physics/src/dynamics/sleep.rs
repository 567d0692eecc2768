//! The rule by which an island falls asleep. PhysX's own is turned off.
//!
//! Each slow body has a timer, which notes the farthest that any point of the body has moved since the timer started.
//! An island sleeps when each of its bodies has stayed within its tolerance for a whole [`WINDOW`].
//! It may sleep sooner, after at least [`TIME_TO_SLEEP`], if the movement is less by the square of the time.
//! So a body that trembles in place sleeps, and one that has begun to topple or swing does not.

use glam::Vec3;

use super::iterations;
use crate::BodyKind;
use crate::bodies::{Bodies, EdgeKinds, Id};
use crate::tuning::iterations::STACKED_SPEED;
use crate::tuning::sleep::{
    FREE_SPEED, FREE_SPIN, MAX_ISLAND_SCALE, ROLLING_SLEEP_SPEEDS, ROLLING_SLIP, SIZE_TOLERANCE, SMOOTH_SCALE,
    THIN_FALLS, TIME_TO_SLEEP, TREMBLING_SCALE, WINDOW,
};

/// How still an island has been.
#[derive(Clone, Copy)]
struct Rest {
    /// The least time on any of its timers.
    seconds: f32,
    /// The greatest movement of any of its bodies, as a fraction of that body's tolerance.
    movement: f32,
}

/// What a review finds an awake island to be doing.
pub(super) enum Verdict {
    /// It is at rest, and has been put to sleep.
    Asleep,
    /// It has stayed within its tolerance so far, but not for long enough.
    Waiting,
    /// It has passed its tolerance, though none of its bodies is faster than the solver's own errors.
    Trembling,
    /// It has passed its tolerance.
    Moving,
    /// A body in it is too fast to have a timer.
    Fast,
}

/// Puts an awake island to sleep if it is at rest, or restarts its timers if it has moved.
pub(super) fn update(bodies: &mut Bodies, island: &[Id]) -> Verdict {
    let rest = measure(bodies, island);
    let Some(Rest { seconds, movement }) = rest.filter(|rest| rest.movement < 1.0) else {
        island.iter().for_each(|&body| bodies.restart_sleep_timer(body));
        let is_fast = |&body: &Id| bodies[body].dynamic().is_some_and(|body| body.velocity.length() >= STACKED_SPEED);
        return match rest {
            Some(_) if trembles(bodies, island) => Verdict::Trembling,
            None if island.iter().any(is_fast) => Verdict::Fast,
            _ => Verdict::Moving,
        };
    };
    let is_at_rest = seconds + 0.5 * bodies.dt() >= TIME_TO_SLEEP && movement <= (seconds / WINDOW).powi(2);
    if !(is_at_rest && may_stop(bodies, island)) {
        return Verdict::Waiting;
    }
    island.iter().for_each(|&body| bodies.begin_sleep(body));
    Verdict::Asleep
}

/// Whether bodies lean on one another or are thin, and none rolls or is faster than it would fall in one step.
fn trembles(bodies: &Bodies, island: &[Id]) -> bool {
    let noise = bodies.gravity().length() * bodies.dt();
    let is_slow = |&id: &Id| bodies[id].dynamic().is_some_and(|body| body.velocity.length() < noise);
    let leans = |&id: &Id| bodies.graph().contacts.of(id).iter().any(|edge| edge.other.is_dynamic);
    let is_thin = |&id: &Id| bodies[id].size.least_inner_radius < THIN_FALLS * noise * bodies.dt();
    let is_rolling = |id: &Id| !is_thin(id) && rolls(bodies, *id);
    island.iter().all(is_slow) && island.iter().any(|id| leans(id) || is_thin(id)) && !island.iter().any(is_rolling)
}

/// Whether a round body spins as fast as it moves on, and too fast to sleep. More iterations would not stop that.
fn rolls(bodies: &Bodies, id: Id) -> bool {
    let node = &bodies[id];
    let radius = node.attached.as_ref().and_then(|attached| attached.sub_shapes().next()?.rolling_radius());
    let (Some(body), Some(radius)) = (node.dynamic(), radius) else { return false };
    let speed = body.velocity.length();
    let slip = body.angular_velocity.length() * radius - speed;
    speed > ROLLING_SLEEP_SPEEDS * bodies.settings().solver.sleep_speed && slip.abs() < ROLLING_SLIP * speed
}

/// `None` if a body has no timer, since it is fast or may not sleep.
fn measure(bodies: &Bodies, island: &[Id]) -> Option<Rest> {
    if island.iter().any(|&body| bodies.sleep_timer(body).is_none()) {
        return None;
    }
    let scale = (island.len() as f32).sqrt().min(MAX_ISLAND_SCALE);
    // Without contacts the solver makes no noise, so what movement there is, is the turn of a slow swing.
    let is_smooth = island.iter().all(|&body| bodies.graph().contacts.of(body).is_empty() && !bodies.is_jointed(body));
    let distance = bodies.settings().solver.sleep_speed * WINDOW * if is_smooth { SMOOTH_SCALE } else { scale };
    // Where more iterations cannot help, what still moves is the solver's error, which is as large as a step's fall.
    let is_at_best = iterations::are_raised_in_full(bodies, island);
    let distance = if is_at_best { TREMBLING_SCALE * distance } else { distance };
    let least = if is_at_best { THIN_FALLS * bodies.gravity().length() * bodies.dt() * bodies.dt() } else { 0.0 };
    let mut rest = Rest { seconds: f32::INFINITY, movement: 0.0 };
    for &body in island {
        let timer = bodies.sleep_timer(body)?;
        let tolerance = distance.min(least.max(SIZE_TOLERANCE * bodies[body].size.radius));
        rest.seconds = rest.seconds.min(timer.seconds);
        rest.movement = rest.movement.max(timer.movement / tolerance);
    }
    Some(rest)
}

/// Whether a slow island would stay where it is.
/// It would not if a moving kinematic body touches or holds it, nor if it drifts with nothing to stop it.
fn may_stop(bodies: &Bodies, island: &[Id]) -> bool {
    let mut is_held = false;
    let mut is_carried = false;
    for &body in island {
        is_held |= bodies.was_pushed(body);
        bodies.for_each_neighbour(body, EdgeKinds::all(), |neighbour| match neighbour.map(|id| &bodies[id]) {
            Some(node) if node.awake().is_some() => {}
            Some(node) if node.kind() == Some(BodyKind::Kinematic) && node.moved_at == bodies.tick() => {
                is_carried = true
            }
            _ => is_held = true,
        });
    }
    let is_stopped = |velocity: Vec3, spin: Vec3| velocity.length() < FREE_SPEED && spin.length() < FREE_SPIN;
    let mut members = island.iter().filter_map(|&body| bodies[body].dynamic());
    !is_carried && (is_held || members.all(|body| is_stopped(body.velocity, body.angular_velocity)))
}
