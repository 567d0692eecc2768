//! Playing with no code: in a run, the keys steer what is selected, and the camera follows it.

use glam::{Quat, Vec2, Vec3};
use hecs::{Entity, EntityRef, World};
use topple_physics::{Character, Parent, Transform, Vehicle};

use super::session::Session;
use crate::{Camera, Input, Key};

/// In metres a second.
const WALK: f32 = 4.0;
const RUN: f32 = 8.0;
/// The camera starts this many times the size of what it follows away, or down to half of that.
const FOLLOW_DISTANCE: f32 = 5.0;

/// What the player asks for. The default is hands off.
#[derive(Clone, Copy, Default, PartialEq)]
struct Controls {
    /// To the right and ahead, each from -1 to 1.
    stick: Vec2,
    space_pressed: bool,
    space: bool,
    shift: bool,
    crouch: bool,
}

impl Controls {
    fn of(input: &Input) -> Self {
        let axis =
            |[less, more, left, right]: [Key; 4]| (input.axis(less, more) + input.axis(left, right)).clamp(-1.0, 1.0);
        Self {
            stick: Vec2::new(axis([Key::A, Key::D, Key::Left, Key::Right]), axis([Key::S, Key::W, Key::Down, Key::Up])),
            space_pressed: input.pressed(Key::Space),
            space: input.held(Key::Space),
            shift: input.held(Key::Shift),
            crouch: input.held(Key::C),
        }
    }

    /// Shift alone asks for nothing, and is part of the editor's own keys.
    fn are_used(self) -> bool {
        Self { shift: false, ..self } != Self::default()
    }
}

/// A kind of entity that can be steered.
struct Steerable {
    is: fn(EntityRef) -> bool,
    help: &'static str,
    steer: fn(EntityRef, Controls, &Camera),
    /// Whether the camera swings round behind it as it goes.
    chased: bool,
}

const STEERABLE: &[Steerable] = &[
    Steerable {
        is: |entity| entity.has::<Character>(),
        help: "W A S D to walk, Shift to run, Space to jump, C to crouch. A right drag turns the camera",
        steer: walk,
        chased: false,
    },
    Steerable {
        is: |entity| entity.has::<Vehicle>(),
        help: "W and S to drive and brake, A and D to steer, Space for the handbrake",
        steer: drive,
        chased: true,
    },
];

fn drive(entity: EntityRef, controls: Controls, _: &Camera) {
    let Some(mut vehicle) = entity.get::<&mut Vehicle>() else { return };
    vehicle.pedal(controls.stick.y);
    (vehicle.steer, vehicle.handbrake) = (0.0 - controls.stick.x, controls.space.into());
}

fn walk(entity: EntityRef, controls: Controls, camera: &Camera) {
    let Some(mut character) = entity.get::<&mut Character>() else { return };
    let way = camera.right() * controls.stick.x + camera.ahead() * controls.stick.y;
    character.walk = way.normalize_or_zero() * if controls.shift { RUN } else { WALK };
    character.crouch = controls.crouch;
    if controls.space_pressed {
        character.jump();
    }
    // As in glTF, a model faces its own +Z.
    if let Some(mut transform) = entity.get::<&mut Transform>().filter(|_| way != Vec3::ZERO && !entity.has::<Parent>())
    {
        let facing = Quat::from_rotation_y(way.x.atan2(way.z));
        if transform.rotation.angle_between(facing) > 0.01 {
            transform.rotation = transform.rotation.slerp(facing, 0.25);
        }
    }
}

fn kind_of(world: &World, entity: Entity) -> Option<(EntityRef<'_>, &'static Steerable)> {
    let entity = world.entity(entity).ok()?;
    Some((entity, STEERABLE.iter().find(|kind| (kind.is)(entity))?))
}

impl Session {
    /// What the keys steer while it runs, and how. A game steers its own.
    pub fn steered(&self) -> Option<(Entity, &'static str)> {
        let body = self.physics.body_of(*self.selection.last()?).filter(|_| !self.is_game())?;
        kind_of(&self.world, body).map(|(_, kind)| (body, kind.help))
    }

    /// Whether the letters and the right button are a player's now.
    pub fn is_played(&self) -> bool {
        self.is_running() && (self.is_game() || self.steered().is_some())
    }

    /// Whether keys are steering just now, which starts a new future.
    pub(super) fn is_steering(&self) -> bool {
        self.steered().is_some() && self.is_running() && Controls::of(&self.input).are_used()
    }

    /// Before a step. What no key has touched goes on as its file and its actions say.
    pub(super) fn steer(&mut self) {
        let steered = self.steered().filter(|_| self.is_running()).map(|(entity, _)| entity);
        let is_steering = self.is_steering();
        let Some(run) = &mut self.run else { return };
        run.taken_over.extend(steered.filter(|_| is_steering));
        for (entity, kind) in run.taken_over.iter().filter_map(|&entity| kind_of(&self.world, entity)) {
            let controls =
                if Some(entity.entity()) == steered { Controls::of(&self.input) } else { Controls::default() };
            (kind.steer)(entity, controls, &self.camera);
        }
    }

    /// After a step.
    pub(super) fn follow(&mut self) {
        let steered = self.steered().filter(|_| self.is_running()).map(|(entity, _)| entity);
        let Some(run) = &mut self.run else { return };
        run.camera_before = self.camera;
        let Some((entity, pose)) = steered.and_then(|entity| Some((entity, self.physics.interpolated(entity, 1.0)?)))
        else {
            return;
        };
        if run.followed.replace(entity) != steered {
            run.camera_at_start.get_or_insert(self.camera);
            let size = self.physics.bounds(entity).map_or(2.0, |bounds| bounds.size().max_element());
            self.camera.distance = self.camera.distance.clamp(0.5 * size * FOLLOW_DISTANCE, size * FOLLOW_DISTANCE);
            self.camera.pitch = self.camera.pitch.clamp(0.15, 0.7);
            self.camera.orthographic = false;
        }
        if kind_of(&self.world, entity).is_some_and(|(_, kind)| kind.chased) {
            let (ahead, speed) =
                (pose.rotation * Vec3::Z, self.physics.velocity(entity).unwrap_or_default().linear.length());
            let behind = self.camera.ahead().cross(ahead).y.atan2(self.camera.ahead().dot(ahead));
            self.camera.yaw += behind * (0.5 * speed.min(6.0) * self.settings.clock.dt()).min(1.0);
        }
        let lag = (self.camera.focus - pose.position) * (-8.0 * self.settings.clock.dt()).exp();
        self.camera.focus = pose.position + lag.clamp_length_max(self.camera.distance * 0.2);
    }
}
