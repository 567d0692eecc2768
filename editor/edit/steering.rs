//! Playing without game code: in a run, the keys steer the selected character or vehicle, and the camera follows it.

use glam::{Quat, Vec2, Vec3};
use hecs::{Entity, EntityRef, World};
use topple_physics::{Character, Parent, Transform, Vehicle};

use super::session::Session;
use crate::{Camera, Input, Key};

/// A character's speed, in m/s.
const WALK_SPEED: f32 = 4.0;
/// A character's speed while Shift is held, in m/s.
const RUN_SPEED: f32 = 8.0;
/// The camera's greatest starting distance, as a multiple of its target's size. The least is half of this.
const FOLLOW_DISTANCE: f32 = 5.0;

/// The player's steering input. The default value means that no key is down.
#[derive(Clone, Copy, Default, PartialEq)]
struct Controls {
    /// The input to the right (x) and forwards (y), each from -1 to 1.
    stick: Vec2,
    space_pressed: bool,
    space: bool,
    shift: bool,
    crouch: bool,
}

impl Controls {
    fn of(input: &Input) -> Self {
        let axis = |[negative, positive, left, right]: [Key; 4]| {
            (input.axis(negative, positive) + input.axis(left, right)).clamp(-1.0, 1.0)
        };
        Self {
            stick: Vec2::new(axis([Key::A, Key::D, Key::Left, Key::Right]), axis([Key::S, Key::W, Key::Down, Key::Up])),
            space_pressed: input.pressed(Key::Space),
            space: input.held(Key::Space),
            shift: input.held(Key::Shift),
            crouch: input.held(Key::C),
        }
    }

    /// Whether any steering key is down. Shift alone does not count, because the editor's shortcuts use it.
    fn are_used(self) -> bool {
        Self { shift: false, ..self } != Self::default()
    }
}

/// A kind of entity that can be steered.
struct Steerable {
    matches: fn(EntityRef) -> bool,
    help: &'static str,
    steer: fn(EntityRef, Controls, &Camera),
    /// Whether the camera swings round to stay behind the entity as it moves.
    has_chase_camera: bool,
}

const STEERABLE: &[Steerable] = &[
    Steerable {
        matches: |entity| entity.has::<Character>(),
        help: "W A S D to walk, Shift to run, Space to jump, C to crouch. Right-drag to orbit",
        steer: walk,
        has_chase_camera: false,
    },
    Steerable {
        matches: |entity| entity.has::<Vehicle>(),
        help: "W and S to drive and brake, A and D to steer, Space for the handbrake",
        steer: drive,
        has_chase_camera: true,
    },
];

fn drive(entity: EntityRef, controls: Controls, _: &Camera) {
    let Some(mut vehicle) = entity.get::<&mut Vehicle>() else { return };
    vehicle.pedal(controls.stick.y);
    vehicle.steer = 0.0 - controls.stick.x;
    vehicle.handbrake = controls.space.into();
}

fn walk(entity: EntityRef, controls: Controls, camera: &Camera) {
    let Some(mut character) = entity.get::<&mut Character>() else { return };
    let direction = camera.right() * controls.stick.x + camera.ahead() * controls.stick.y;
    character.walk = direction.normalize_or_zero() * if controls.shift { RUN_SPEED } else { WALK_SPEED };
    character.crouch = controls.crouch;
    if controls.space_pressed {
        character.jump();
    }
    // A model faces its local +Z, as in glTF.
    if direction != Vec3::ZERO
        && !entity.has::<Parent>()
        && let Some(mut transform) = entity.get::<&mut Transform>()
    {
        let facing = Quat::from_rotation_y(direction.x.atan2(direction.z));
        if transform.rotation.angle_between(facing) > 0.01 {
            transform.rotation = transform.rotation.slerp(facing, 0.25);
        }
    }
}

fn kind_of(world: &World, entity: Entity) -> Option<(EntityRef<'_>, &'static Steerable)> {
    let entity = world.entity(entity).ok()?;
    Some((entity, STEERABLE.iter().find(|kind| (kind.matches)(entity))?))
}

impl Session {
    /// The entity that the keys would steer, and a help text for its controls. `None` in a game, which reads the keys
    /// itself.
    pub fn steered(&self) -> Option<(Entity, &'static str)> {
        let body = self.physics.body_of(*self.selection.last()?).filter(|_| !self.is_game())?;
        kind_of(&self.world, body).map(|(_, kind)| (body, kind.help))
    }

    /// Whether the letter keys and the right mouse button belong to the player, not to the editor.
    pub fn is_player_controlled(&self) -> bool {
        self.is_running() && (self.is_game() || self.steered().is_some())
    }

    /// Whether steering keys are down now. That discards the timeline's later steps.
    pub(super) fn is_steering(&self) -> bool {
        self.steered().is_some() && self.is_running() && Controls::of(&self.input).are_used()
    }

    /// Applies the keys, before a step. An entity that was never steered keeps following its file and its actions.
    pub(super) fn steer(&mut self) {
        let steered = self.steered().filter(|_| self.is_running()).map(|(entity, _)| entity);
        let is_steering = self.is_steering();
        let Some(run) = &mut self.run else { return };
        if is_steering && let Some(entity) = steered {
            run.steered_entities.insert(entity);
        }
        for (entity, kind) in run.steered_entities.iter().filter_map(|&entity| kind_of(&self.world, entity)) {
            let controls =
                if Some(entity.entity()) == steered { Controls::of(&self.input) } else { Controls::default() };
            (kind.steer)(entity, controls, &self.camera);
        }
    }

    /// Makes the camera follow the steered entity. Call this after a step.
    pub(super) fn follow_with_camera(&mut self) {
        let steered = self.steered().filter(|_| self.is_running()).map(|(entity, _)| entity);
        let Some(run) = &mut self.run else { return };
        run.camera_before = self.camera;
        let Some(entity) = steered else { return };
        let Some(pose) = self.physics.interpolated(entity, 1.0) else { return };
        if run.followed.replace(entity) != steered {
            run.camera_at_start.get_or_insert(self.camera);
            let size = self.physics.bounds(entity).map_or(2.0, |bounds| bounds.size().max_element());
            self.camera.distance = self.camera.distance.clamp(0.5 * size * FOLLOW_DISTANCE, size * FOLLOW_DISTANCE);
            self.camera.pitch = self.camera.pitch.clamp(0.15, 0.7);
            self.camera.orthographic = false;
        }
        if kind_of(&self.world, entity).is_some_and(|(_, kind)| kind.has_chase_camera) {
            let ahead = pose.rotation * Vec3::Z;
            let speed = self.physics.velocity(entity).unwrap_or_default().linear.length();
            let yaw_error = self.camera.ahead().cross(ahead).y.atan2(self.camera.ahead().dot(ahead));
            self.camera.yaw += yaw_error * (0.5 * speed.min(6.0) * self.settings.clock.dt()).min(1.0);
        }
        let lag = (self.camera.focus - pose.position) * (-8.0 * self.settings.clock.dt()).exp();
        self.camera.focus = pose.position + lag.clamp_length_max(self.camera.distance * 0.2);
    }
}
