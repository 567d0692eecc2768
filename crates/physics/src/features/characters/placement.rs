//! Finds where a character starts its move: after a spawn, a teleport or a new up, and after obstacles have moved into
//! it.

use glam::Vec3;

use super::controller::{Controller, Scratch};
use super::convex::Capsule;
use super::depenetration::YieldTo;
use super::gather::{ObstacleQuery, PoseTime, Viewpoint};
use super::ground::Ground;
use super::mover::Mover;
use super::surroundings::Hit;
use crate::Character;
use crate::tuning::characters::{MAX_SMALL_PUSH, MIN_TILT_COSINE};

impl Controller<'_> {
    /// Gives the character the frame's up. Returns its new centre, in world space.
    pub(super) fn change_up(&self, character: &mut Character, centre: Vec3) -> Vec3 {
        let half_height = 0.5 * character.current_height();
        let state = &mut *character.state;
        let old_up = state.up.unwrap_or(Vec3::Y);
        state.up = self.frame.up();
        let new_up = state.up.unwrap_or(Vec3::Y);
        if old_up.dot(new_up) < MIN_TILT_COSINE {
            // As after a teleport, the character must be freed and find its ground again.
            state.position = None;
            state.ground = None;
        }
        let offset = if state.ground.is_some() { (new_up - old_up) * half_height } else { Vec3::ZERO };
        state.position = state.position.map(|position| position + offset);
        centre + offset
    }

    /// Returns the position in world space from which the character moves, given its `position` now.
    ///
    /// A character that is new, was teleported or has other layers is first freed from what it overlaps, and finds its
    /// ground. That uses the obstacles as they were before this step.
    pub(super) fn place(&self, character: &mut Character, position: Vec3, scratch: &mut Scratch) -> Vec3 {
        let masks = [character.layers.0, character.collides_with.0];
        let same_masks = std::mem::replace(&mut character.state.masks, masks) == masks;
        // A state that the game assigned may say that the character is grounded, but has no anchor on that ground.
        let knows_ground = character.state.ground.is_none() || character.state.anchor.is_some();
        if knows_ground && same_masks && character.state.position == Some(position) {
            return position;
        }

        // A parent that has moved the character may have moved the ground too, which must not carry it a second time.
        let carried_position = self.position_carried_by_parent(character, position);
        let was_carried = carried_position.is_some();
        let expected_position = carried_position.or(character.state.position);
        let game_offset = expected_position.map_or(Vec3::INFINITY, |expected| position - expected);
        let is_nudge = same_masks && game_offset.length() < character.radius;
        if knows_ground && is_nudge && !was_carried && self.frame.to_local(game_offset).y == 0.0 {
            return position;
        }

        let time = if was_carried { PoseTime::StepEnd(Viewpoint::STILL) } else { PoseTime::StepStart };
        let capsule = Capsule::of(character);
        let query = ObstacleQuery { character, origin: position, region: capsule.bounds(), time, only_dynamic: false };
        let usual_distance = if is_nudge { character.radius } else { 2.0 * character.height };
        let mover = self.free_capsule(query, usual_distance, scratch);

        // A character that was grounded looks for ground as if it stood on a level floor, so that steps hold it.
        let was_grounded = character.state.ground.is_some();
        let base = was_grounded.then(|| Ground { id: self.id, triangle: None, point: capsule.foot(), normal: Vec3::Y });
        if game_offset.length() >= character.radius {
            character.state.ground_velocity = None;
        }
        let may_stand = character.velocity.y <= self.ground_velocity(character).unwrap_or_default().y || was_grounded;
        let ground = if may_stand { mover.find_ground(base, false) } else { None };
        character.state.ground = ground.map(|ground| self.character_hit(ground, position));
        character.state.anchor = ground.map(|ground| self.anchor(ground.id, time));
        if !is_nudge && (ground.is_some() || !same_masks || was_grounded) {
            // A teleport into the air leaves no coyote time.
            character.update_air_timers(ground.is_some(), f32::INFINITY);
        }
        position + self.frame.to_world(mover.capsule.centre)
    }

    /// Moves the character's capsule out of what it overlaps, by up to `max_distance`, or further if it is deep inside.
    /// The query's region is the capsule's bounds.
    fn free_capsule<'a>(&self, query: ObstacleQuery<'_>, mut max_distance: f32, scratch: &'a mut Scratch) -> Mover<'a> {
        let capsule = Capsule::of(query.character);
        let within = |distance: f32| ObstacleQuery { region: query.region.grown(distance + capsule.radius), ..query };
        self.gather(within(max_distance), scratch);
        let deepest = Mover::new(query.character, &scratch.surroundings, capsule).deepest_overlap(YieldTo::AllBodies);
        if let Some(overlap) = deepest
            && -overlap.gap.distance > 0.5 * max_distance
        {
            max_distance -= overlap.gap.distance;
            self.gather(within(max_distance), scratch);
        }
        let mut mover = Mover::new(query.character, &scratch.surroundings, capsule);
        mover.escape(max_distance);
        mover
    }

    /// Moves the capsule by `carry`, with its frame of reference, and out of the way of whatever moves into it.
    /// `scratch` has the obstacles of `query`.
    pub(super) fn begin_move<'a>(&self, query: ObstacleQuery<'_>, carry: Vec3, scratch: &'a mut Scratch) -> Mover<'a> {
        let character = query.character;
        let mut mover = Mover::new(character, &scratch.surroundings, Capsule::of(character).moved(carry));
        mover.give_way();
        let depth = mover.push_out(MAX_SMALL_PUSH * character.radius, YieldTo::FirmBodies);
        let Mover { capsule, hits, .. } = mover;
        let push = capsule.centre.distance(carry);
        if depth == 0.0 && push <= 2.0 * MAX_SMALL_PUSH * character.radius {
            // A new mover, since the borrow checker would keep `scratch` borrowed below if the first were returned.
            return Mover { hits, ..Mover::new(character, &scratch.surroundings, capsule) };
        }

        // The capsule goes further than the obstacles were gathered for, so it starts again among more of them.
        let is_buried = depth >= 0.9 * character.radius;
        let max_distance = 2.0 * depth + if is_buried { character.height } else { 0.0 };
        self.gather(ObstacleQuery { region: query.region.grown(push + max_distance), ..query }, scratch);
        let mut mover = Mover::new(character, &scratch.surroundings, Capsule::of(character).moved(carry));
        mover.give_way();
        // A dynamic body that has it pinned will be stopped by the solver.
        let is_immovable = |hit: Hit| self.bodies.owning_body(hit.id).dynamic().is_none();
        if mover.push_out(MAX_SMALL_PUSH * character.radius + max_distance, YieldTo::FirmBodies) >= character.radius
            && mover.deepest_overlap(YieldTo::FirmBodies).is_some_and(is_immovable)
        {
            mover.escape(max_distance);
        }
        mover
    }
}
