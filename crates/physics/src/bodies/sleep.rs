//! Keeps track of which bodies sleep, and wakes them. The rule for falling asleep is in `dynamics/sleep.rs`.
//!
//! A body wakes when it is edited or pushed, when a collider near it changes, or when a moving body begins or ceases to
//! touch it. Its whole island wakes with it.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Bodies, Dirty, EdgeKinds, Id, Node, Pose, ReleaseJoints};
use crate::components::push::Push;
use crate::config::RetiredFlag;
use crate::tuning::iterations::STACKED_SPEED;
use crate::tuning::sleep::WAKE_MARGIN;
use crate::{Aabb, Event, Transform, px};

#[derive(Default)]
pub(super) struct Sleep {
    /// The bodies that may have woken or fallen asleep since PhysX was last asked.
    pub changes: Vec<Id>,
    /// The bodies that have woken, until the dynamics take them.
    pub woken: Vec<Id>,
    /// The bodies that have been stopped, to sleep from the coming step on.
    pub stopped: Vec<Id>,
    /// The regions in which every body must wake at the next flush.
    pub wake_regions: Vec<Aabb>,
    /// False until a body has slept or had a timer. Until then there is nothing to wake.
    pub has_resting: bool,
    /// Whether any node has been a region, which wakes what it moves over.
    pub has_regions: bool,
    /// By id.
    timers: Vec<Option<SleepTimer>>,
    /// A work list, empty between calls.
    to_wake: Vec<Id>,
}

/// How long an awake body has been slow, and how far it has moved in that time.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SleepTimer {
    /// The body's pose when the timer started.
    #[serde(rename = "place")]
    pub start: Pose,
    pub seconds: f32,
    /// The farthest that any point of the body has been from where it was at the start, in metres.
    #[serde(default)]
    pub movement: f32,
    /// Files of release 0.1 have this key.
    #[serde(default, skip_serializing)]
    #[expect(dead_code)]
    pub lenient: RetiredFlag,
}

impl SleepTimer {
    pub fn new(start: Pose) -> Self {
        Self { start, seconds: 0.0, movement: 0.0, lenient: RetiredFlag }
    }
}

impl Sleep {
    #[inline]
    pub fn timer(&self, id: Id) -> Option<&SleepTimer> {
        self.timers.get(id as usize)?.as_ref()
    }

    #[inline]
    pub fn stop_timer(&mut self, id: Id) {
        if let Some(timer) = self.timers.get_mut(id as usize) {
            *timer = None;
        }
    }

    /// A body's timer, which is started with `new` if it has none.
    #[inline]
    pub fn timer_or(&mut self, id: Id, new: impl FnOnce() -> SleepTimer) -> &mut SleepTimer {
        if self.timers.len() <= id as usize {
            self.timers.resize(id as usize + 1, None);
        }
        self.has_resting = true;
        self.timers[id as usize].get_or_insert_with(new)
    }

    /// Adds the step that a body has just moved through to its timer.
    #[inline]
    pub fn advance_timer(&mut self, id: Id, node: &Node, dt: f32) {
        let may_rest = node.dynamic().is_some_and(|body| body.can_sleep && body.velocity.length() < STACKED_SPEED);
        if !may_rest {
            return self.stop_timer(id);
        }
        let timer = self.timer_or(id, || SleepTimer::new(node.previous));
        let start_rotation = Quat::from_array(timer.start.rotation);
        let centre_shift = node.world.position - timer.start.position + node.world.rotation * node.local_centre
            - start_rotation * node.local_centre;
        let angle = 2.0 * (node.world.rotation * start_rotation.inverse()).xyz().length();
        timer.movement = timer.movement.max(centre_shift.length() + angle * node.size.radius);
        timer.seconds += dt;
    }

    /// Has a body's timer count its rotation from the one that it has now.
    pub fn restart_rotation(&mut self, id: Id, node: &Node) {
        let Some(Some(SleepTimer { start, .. })) = self.timers.get_mut(id as usize) else { return };
        let centre = start.position + Quat::from_array(start.rotation) * node.local_centre;
        start.position = centre - node.world.rotation * node.local_centre;
        start.rotation = node.world.rotation.into();
    }

    pub fn shift_origin(&mut self, to: Vec3) {
        for timer in self.timers.iter_mut().flatten() {
            timer.start.position -= to;
        }
    }

    /// Has the bodies woken that a node's collider could act on, were its actor at `pose`.
    pub fn wake_around(&mut self, node: &Node, pose: &Transform) {
        let Some(attached) = &node.attached else { return };
        if self.has_resting && (!attached.collider.sensor || node.parts.is_region()) {
            self.wake_regions.extend(attached.shapes.iter().map(|(_, shape)| shape.solid(pose).bounds()));
        }
    }
}

/// Has the bodies woken that are near a teleported body at either of its `poses`, or are jointed to it.
pub(super) fn wake_around_teleport(bodies: &mut Bodies, id: Id, poses: [Transform; 2]) {
    if !bodies.sleep.has_resting {
        return;
    }
    bodies.nodes.members(id, &mut |_, node| poses.iter().for_each(|pose| bodies.sleep.wake_around(node, pose)));
    wake_neighbours(bodies, id, EdgeKinds::JOINTS, |_| true);
}

/// Has the bodies woken that are within the regions of a moving body, at either of its `poses`.
pub(super) fn wake_within_regions(bodies: &mut Bodies, id: Id, poses: [Transform; 2]) {
    bodies.nodes.members(id, &mut |_, node| {
        if node.parts.is_region() {
            poses.iter().for_each(|pose| bodies.sleep.wake_around(node, pose));
        }
    });
}

fn wake_neighbours(bodies: &mut Bodies, id: Id, kinds: EdgeKinds, should_wake: impl Fn(&Node) -> bool) {
    let mut to_wake = std::mem::take(&mut bodies.sleep.to_wake);
    bodies.for_each_neighbour(id, kinds, |other| to_wake.extend(other.filter(|&other| should_wake(&bodies[other]))));
    wake_all(bodies, to_wake);
}

/// Wakes the listed bodies in the order of their ids, and keeps the list's room.
fn wake_all(bodies: &mut Bodies, mut to_wake: Vec<Id>) {
    to_wake.sort_unstable();
    to_wake.dedup();
    to_wake.drain(..).for_each(|id| bodies.wake(id));
    bodies.sleep.to_wake = to_wake;
}

fn is_asleep_in_physx(node: &Node) -> bool {
    node.actor.as_ref().is_some_and(px::Actor::is_sleeping)
}

/// Wakes the bodies in the regions that have been listed. Those that are awake have their timers restarted.
pub(super) fn wake_listed_regions(bodies: &mut Bodies) {
    let mut to_wake = std::mem::take(&mut bodies.sleep.to_wake);
    let margin = bodies.settings.contact_distance() + WAKE_MARGIN;
    for region in &bodies.sleep.wake_regions {
        bodies.for_each_collider_in(
            region.grown(margin),
            px::QueryFlags::MOVING,
            px::QueryMask::EVERYTHING,
            |collider, _| {
                let body = bodies.body_of(collider);
                if bodies[body].dynamic().is_some_and(|body| body.can_sleep) {
                    to_wake.push(body);
                }
            },
        );
    }
    bodies.sleep.wake_regions.clear();
    wake_all(bodies, to_wake);
}

/// Wakes each sleeper that a moving body began or ceased to touch in the step.
/// PhysX would wake it a step later, which no snapshot could hold.
pub(super) fn wake_touched(bodies: &mut Bodies) {
    if !bodies.sleep.has_resting {
        return;
    }
    let mut to_wake = std::mem::take(&mut bodies.sleep.to_wake);
    let moves = |node: &Node| match node.dynamic() {
        Some(_) => !is_asleep_in_physx(node),
        None => node.moved_at == bodies.tick() && !node.is_static(),
    };
    for touch in &bodies.stepping.touches {
        let [a, b] = touch.colliders.map(|collider| bodies.body_of(collider));
        for (own, other) in [(a, b), (b, a)] {
            if is_asleep_in_physx(&bodies[own]) && moves(&bodies[other]) {
                to_wake.push(own);
            }
        }
    }
    wake_all(bodies, to_wake);
}

/// Takes the bodies that the game is about to put to sleep out of the scene, to enter it again as new ones.
///
/// PhysX goes on moving a body that it calls asleep, if that was put to sleep in an island which is awake.
/// It also wakes a teleported one, when it finds the old contacts lost.
pub(super) fn withdraw_new_sleepers(bodies: &mut Bodies, release_joints: ReleaseJoints<'_>) {
    for index in 0..bodies.pending.pushes.len() {
        let (id, Push::Sleep) = bodies.pending.pushes[index] else { continue };
        let Some(node) = bodies.nodes.get(id) else { continue };
        let Some(body) = node.dynamic().filter(|body| body.can_sleep) else { continue };
        let has_live_contacts = !body.sleeping || node.dirty.intersects(Dirty::TELEPORTED);
        if !(has_live_contacts && node.actor.as_ref().is_some_and(px::Actor::in_scene)) {
            continue;
        }
        for member in bodies.nodes.member_ids(id) {
            bodies.graph.contacts.remove_collider(member, id);
            release_joints(bodies, member);
            bodies.mark(member, Dirty::REENTERED);
        }
        if let Some(actor) = &mut bodies.nodes[id].actor {
            actor.leave_scene();
        }
    }
}

/// Asks PhysX about each body that may have woken or fallen asleep, and wakes the island of each that woke.
pub(super) fn refresh(bodies: &mut Bodies) {
    bodies.sleep.changes.sort_unstable();
    let mut next = 0;
    // Waking a neighbour adds it to the list.
    while let Some(&id) = bodies.sleep.changes.get(next) {
        next += 1;
        let Some(node) = bodies.nodes.get_mut(id) else { continue };
        let is_asleep = is_asleep_in_physx(node);
        let Some(body) = node.parts.body.as_mut().filter(|body| body.sleeping != is_asleep) else { continue };
        body.sleeping = is_asleep;
        if body.events || bodies.settings.all_events {
            let event = if is_asleep { Event::Sleep(node.entity) } else { Event::Wake(node.entity) };
            bodies.output.outcome.events.push(event);
        }
        bodies.output.changed.push(id);
        if is_asleep {
            body.velocity = Vec3::ZERO;
            body.angular_velocity = Vec3::ZERO;
            bodies.sleep.has_resting = true;
            bodies.sleep.stop_timer(id);
        } else if let Some(actor) = node.actor.as_mut().filter(|actor| actor.is_dynamic()) {
            // A body that PhysX woke for a neighbour's sake would sleep again as soon as that had gone.
            actor.wake();
            // While the simulation is paused nothing takes the list, and the same body can wake again and again.
            if bodies.sleep.woken.len() < bodies.nodes.len() {
                bodies.sleep.woken.push(id);
            }
            if bodies.scene.has_query_scene() {
                // A snapshot has left out the contacts that it had with other sleepers.
                bodies.member_ids(id).into_iter().for_each(|member| bodies.expect_contacts(member));
            }
            wake_neighbours(bodies, id, EdgeKinds::all(), is_asleep_in_physx);
        }
    }
    bodies.sleep.changes.clear();
}
