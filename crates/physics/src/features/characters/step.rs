//! One step of one character.

use glam::{Quat, Vec3};

use super::footing::{Footing, LOOK_AHEAD, level};
use super::frame::stand_up;
use super::gather::{Controller, Moment, Scratch};
use super::mover::{Mover, least_up, steepest};
use super::riding::Ride;
use super::solid::Capsule;
use crate::bodies::Id;
use crate::components::character_state::MOST_HITS;
use crate::{Aabb, Character, CharacterHit, Transform, limits};

/// The rate at which the ground takes a launch away: the speed decays as e^(−rate·t).
const GRIP: f32 = 10.0;
/// With a mass, that is no faster than this times the ground's friction, in m/s², which is 1 g on plain ground.
const TRACTION: f32 = 19.62;
/// A new up whose cosine to the old one is above this tilts it about its feet. Any other turns it about its centre.
const TILT: f32 = 0.98;
/// How far a character may be pushed out of a moving solid without a new look around, as a share of its radius.
const NUDGE: f32 = 0.1;

pub(super) fn capsule(character: &Character) -> Capsule {
    let half = (0.5 * character.current_height() - character.radius).max(0.0);
    Capsule { centre: Vec3::ZERO, half, radius: character.radius }
}

/// All that a character can touch as it is carried by `shift`, walks `stride` and rises by `lift`.
fn range(character: &Character, shift: Vec3, stride: f32, lift: f32) -> Aabb {
    let (own, radius) = (capsule(character), character.radius);
    let slope = stride * steepest(least_up(character));
    // A fall down a steep slope goes aside by up to half its depth.
    let aside = stride + 0.5 * lift.abs() + (LOOK_AHEAD + 0.1 + NUDGE) * radius;
    let stairs = character.step_height * (1.0 + (2.0 * stride / radius).min(8.0));
    let up = stairs + slope + lift.max(0.0) + character.height - character.current_height() + 0.5 * radius;
    let down = character.step_height + slope - lift.min(0.0) + 1.5 * radius;
    let Aabb { min, max } = own.bounds().union(own.moved(shift).bounds());
    Aabb { min: min - Vec3::new(aside, down, aside), max: max + Vec3::new(aside, up, aside) }
}

impl Controller<'_> {
    /// Gives its new pose in the world.
    pub fn step(&mut self, id: Id, character: &mut Character, before: Transform, scratch: &mut Scratch) -> Transform {
        let (own, walk) = ([character.radius, character.height, character.crouch_height], character.walk);
        [character.radius, character.height, character.crouch_height] = character.sizes(before.scale);
        (character.walk, character.velocity) = (self.frame.local(walk), self.frame.local(character.velocity));
        let (up, last_up) = (self.frame.up(), character.state.up);
        let start = if up == last_up { before.position } else { self.tilt(character, before.position) };
        let (position, turn) = self.move_character(id, character, start, scratch);
        [character.radius, character.height, character.crouch_height] = own;
        let limit = Vec3::splat(limits::SPEED);
        (character.walk, character.velocity) = (walk, self.frame.world(character.velocity).clamp(-limit, limit));
        character.state.position = Some(position);
        let mut pose = Transform { position, ..before };
        if turn != Quat::IDENTITY {
            pose.rotation = (turn * pose.rotation).normalize();
        }
        if up.or(last_up).is_some() {
            pose.rotation = stand_up(pose.rotation, up.unwrap_or(Vec3::Y));
        }
        pose
    }

    /// Where its centre is once it has taken a new up.
    fn tilt(&self, character: &mut Character, centre: Vec3) -> Vec3 {
        let (half, state) = (0.5 * character.current_height(), &mut *character.state);
        let [old, new] = [std::mem::replace(&mut state.up, self.frame.up()), state.up].map(|up| up.unwrap_or(Vec3::Y));
        if old.dot(new) < TILT {
            // As after a teleport, it must be freed and find its ground.
            (state.position, state.ground) = (None, None);
        }
        let shift = if state.ground.is_some() { (new - old) * half } else { Vec3::ZERO };
        state.position = state.position.map(|position| position + shift);
        centre + shift
    }

    /// Gives its new position, and the turn that the ground gave it.
    fn move_character(
        &mut self,
        id: Id,
        character: &mut Character,
        start: Vec3,
        scratch: &mut Scratch,
    ) -> (Vec3, Quat) {
        let dt = self.bodies.dt();
        let origin = self.arrive(id, character, start, scratch);
        let (ride, rest) = (self.ride(character, origin), character.velocity.y);
        character.try_jump(ride.is_some() || character.state.swimming, dt);
        let mut pull = self.frame.local(self.bodies.gravity()).y * character.gravity_scale;
        (character.state.blow, character.state.swimming) = (None, false);
        if let Some(mass) = character.mass {
            ride.iter().for_each(|ride| self.push_off(ride, origin, mass, character.velocity.y - rest));
            pull += self.feel_fields(id, character, origin, &mut scratch.ids);
            self.hang(id, character, ride.is_some() && character.velocity.y <= 0.0);
            self.take_blows((id, character), origin, mass, ride.as_ref(), scratch);
            self.heed_joints((id, character), origin, mass, (pull, ride.as_ref()));
        }
        let from = character.velocity.y.max(-character.max_fall_speed);
        let to = (from + pull * dt).clamp(-character.max_fall_speed, limits::SPEED);
        let walks = ride.is_some() && from <= 0.0 && to <= 0.0;
        let lift = if walks { 0.0 } else { 0.5 * (from + to) * dt };
        let (shift, belt) = ride.as_ref().map_or((Vec3::ZERO, Vec3::ZERO), |ride| (ride.shift, ride.belt));
        let wish = (character.walk + character.velocity).with_y(0.0) + belt;

        let moment = Moment::End(ride.as_ref().map(|ride| ride.holder));
        let region = range(character, shift, wish.length() * dt, lift);
        let mut mover = self.make_room((id, character), origin, region, ride.as_ref(), scratch);
        let raised = if ride.is_none() { mover.capsule.centre.y } else { 0.0 };
        if character.crouch != character.state.crouching {
            character.state.crouching = character.crouch;
            character.state.crouching ^= !mover.resize(character.current_height());
        }

        character.velocity.y = to;
        let footing = match &ride {
            Some(ride) if walks => {
                character.velocity.y = 0.0;
                mover.walk(wish * dt, ride.footing)
            }
            _ => {
                // A floor that rises into it has done a part of its rise, or has caught it up.
                let outruns = |floor: Footing| self.surface_velocity(floor.id, origin, floor.point).y >= to;
                let rises = lift > 0.0 && !(raised > 0.0 && mover.footing(None, false).is_some_and(outruns));
                if rises && lift > raised && mover.rise(lift - raised.max(0.0)) {
                    character.velocity.y = to.min(0.0);
                }
                mover.travel(wish * dt, None, false);
                (!rises).then(|| mover.fall((-lift).max(0.0))).flatten()
            }
        };

        let stood_on = [ride.as_ref().map(|ride| ride.footing), footing].map(|ground| Some(ground?.id));
        self.push_bodies(&mover, origin, (wish - belt, belt + shift / dt), stood_on, character.push_force);
        if let Some((mass, footing)) = character.mass.zip(footing) {
            let own = if walks { character.state.rise + pull * dt } else { to };
            character.state.rise = self.weigh(footing, origin, mass, own);
        }
        self.finish(character, origin, &mover, ride.as_ref(), footing);
        character.state.anchor = footing.map(|footing| self.anchor(footing.id, moment));
        // Rounding alone must not move one that stands still.
        let moved = mover.capsule.centre;
        // Nor must the last trembling of a body that it weighs on, which the move would keep awake.
        let trembles = character.mass.is_some() && shift.length() < 0.1 * mover.around.slop;
        let still =
            walks && wish == Vec3::ZERO && (shift == Vec3::ZERO || trembles) && moved.length() < mover.around.slop;
        let turn = ride.map(|ride| ride.turn).filter(|turn| !(trembles && turn.xyz().length() < 1e-5));
        let position = if still || !moved.is_finite() { origin } else { origin + self.frame.world(moved) };
        let limit = Vec3::splat(limits::COORDINATE);
        (position.clamp(-limit, limit), turn.unwrap_or(Quat::IDENTITY))
    }

    /// Where it starts from. If it is new, was put somewhere else or has other masks, it is first freed and finds its
    /// ground, among the solids as they were before this step.
    fn arrive(&self, id: Id, character: &mut Character, origin: Vec3, scratch: &mut Scratch) -> Vec3 {
        let masks = [character.layers.0, character.collides_with.0];
        let same_masks = std::mem::replace(&mut character.state.masks, masks) == masks;
        // One that was assigned whole knows that it stands, but not on what.
        let anchored = character.state.ground.is_none() || character.state.anchor.is_some();
        if anchored && same_masks && character.state.position == Some(origin) {
            return origin;
        }
        // A parent that has moved it may have moved the ground too, which must not carry it a second time.
        let carried_to = self.carried_by_parent(id, character, origin);
        let with_parent = carried_to.is_some();
        let written = carried_to.or(character.state.position).map_or(Vec3::INFINITY, |position| origin - position);
        let nudged = same_masks && written.length() < character.radius;
        if anchored && nudged && !with_parent && self.frame.local(written).y == 0.0 {
            return origin;
        }
        let moment = if with_parent { Moment::End(None) } else { Moment::Start };
        let mut reach = if nudged { character.radius } else { 2.0 * character.height };
        let own = capsule(character);
        self.gather((id, character), origin, own.bounds().grown(reach + own.radius), moment, scratch);
        if let Some(touch) = Mover::new(character, &scratch.around, own).deepest(true)
            && -touch.gap.distance > 0.5 * reach
        {
            reach -= touch.gap.distance;
            self.gather((id, character), origin, own.bounds().grown(reach + own.radius), moment, scratch);
        }
        let mut mover = Mover::new(character, &scratch.around, own);
        mover.escape(reach);
        let base = character.state.ground.map(|_| Footing { id, triangle: None, point: own.foot(), normal: Vec3::Y });
        let footing = mover.footing(base, false).filter(|_| character.velocity.y <= 0.0 || base.is_some());
        character.state.ground = footing.map(|footing| self.report_of(footing, origin));
        character.state.anchor = footing.map(|footing| self.anchor(footing.id, moment));
        if !nudged && (footing.is_some() || !same_masks || base.is_some()) {
            character.count_air_time(footing.is_some(), f32::INFINITY);
        }
        origin + self.frame.world(mover.capsule.centre)
    }

    /// Looks around, goes along with the ground, and gets out of what has moved into it.
    fn make_room<'a>(
        &self,
        who @ (_, character): (Id, &Character),
        origin: Vec3,
        region: Aabb,
        ride: Option<&Ride>,
        scratch: &'a mut Scratch,
    ) -> Mover<'a> {
        let moment = Moment::End(ride.map(|ride| ride.holder));
        self.gather(who, origin, region, moment, scratch);
        let mut mover = Mover::new(character, &scratch.around, capsule(character));
        if let Some(ride) = ride.filter(|ride| ride.shift != Vec3::ZERO) {
            mover.around.slide(&mut mover.capsule, ride.shift, |obstacle| obstacle.holder != ride.holder, |_, _| true);
        }
        let depth = mover.push_out(NUDGE * character.radius, false);
        let own = mover.capsule;
        if depth == 0.0 {
            return Mover::new(character, &scratch.around, own);
        }
        let buried = depth >= 0.9 * character.radius;
        let reach = 2.0 * depth + if buried { character.height } else { 0.0 };
        self.gather(who, origin, region.grown(reach), moment, scratch);
        let mut mover = Mover::new(character, &scratch.around, own);
        if mover.push_out(reach, false) >= character.radius {
            mover.escape(reach);
        }
        mover
    }

    /// Brings the velocity and the reports in line with what the character met.
    fn finish(
        &self,
        character: &mut Character,
        origin: Vec3,
        mover: &Mover<'_>,
        ride: Option<&Ride>,
        footing: Option<Footing>,
    ) {
        let mut launch = character.velocity.with_y(0.0);
        // With a mass, it has shared its momentum with a dynamic body already.
        let stops = |id: Id| character.mass.is_none() || self.bodies.holder(id).dynamic().is_none();
        for touch in
            mover.hits.iter().flatten().filter(|touch| touch.gap.normal.y.abs() < mover.least_up && stops(touch.id))
        {
            let wall = level(touch.gap.normal);
            launch -= wall * wall.dot(launch).min(0.0);
        }
        character.velocity = match (ride, footing) {
            (Some(_), Some(footing)) => {
                let mut left = launch * (-GRIP * self.bodies.dt()).exp();
                if let Some(ground) = self.bodies[footing.id].built.as_ref().filter(|_| character.mass.is_some()) {
                    left = launch.move_towards(left, TRACTION * ground.collider.friction.max(0.05) * self.bodies.dt());
                }
                if left.length() < 0.01 { Vec3::ZERO } else { left }
            }
            (None, Some(footing)) => {
                // From now on the ground carries it, and the share of its launch that matches would count twice.
                let carried = self.surface_velocity(footing.id, origin, footing.point).with_y(0.0);
                launch - level(carried) * level(carried).dot(launch).max(0.0).min(carried.length())
            }
            (Some(ride), None) => {
                // One that is thrown off the ground gets no late jump. One that walks off a rising lift does.
                if character.velocity.y > 0.0 {
                    character.state.coyote = 0.0;
                }
                let carried = self.surface_velocity(ride.footing.id, origin, mover.capsule.foot());
                launch + carried.with_y(carried.y.max(0.0) + character.velocity.y)
            }
            (None, None) => launch.with_y(character.velocity.y),
        };
        character.count_air_time(footing.is_some(), self.bodies.dt());
        character.state.ground = footing.map(|footing| self.report_of(footing, origin));
        character.state.hits.clear();
        character.state.hits.reserve(MOST_HITS);
        for met in mover.hits.iter().flatten().map(|&touch| Footing::from(touch)) {
            character.state.hits.push(self.report_of(met, origin));
            self.bounce(character, met.id, met.normal);
        }
        if let Some(footing) = footing {
            self.bounce(character, footing.id, footing.normal);
        }
    }

    fn report_of(&self, Footing { id, triangle, point, normal }: Footing, origin: Vec3) -> CharacterHit {
        let (point, normal) = (origin + self.frame.world(point), self.frame.world(normal.normalize_or(Vec3::Y)));
        CharacterHit { entity: self.bodies[id].entity, point, normal, triangle }
    }
}
