//! Playing without game code: in a run, the keys steer the selected character or vehicle.

use std::collections::BTreeSet;

use glam::{Quat, Vec2, Vec3};
use hecs::{Entity, EntityRef, World};
use topple_physics::{Character, Parent, Transform, Vehicle};

use crate::{Camera, Input, Key};

/// A character's speed, in m/s.
const WALK_SPEED: f32 = 4.0;
/// A character's speed while Shift is held, in m/s.
const RUN_SPEED: f32 = 8.0;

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
}

const STEERABLE: &[Steerable] = &[
    Steerable {
        matches: |entity| entity.has::<Character>(),
        help: "W A S D to walk, Shift to run, Space to jump, C to crouch. Right-drag to orbit",
        steer: walk,
    },
    Steerable {
        matches: |entity| entity.has::<Vehicle>(),
        help: "W and S to drive and brake, A and D to steer, Space for the handbrake",
        steer: drive,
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

/// A help text for the keys that steer `entity`. `None` if it cannot be steered.
pub(super) fn help_for(world: &World, entity: Entity) -> Option<&'static str> {
    kind_of(world, entity).map(|(_, kind)| kind.help)
}

/// Whether any steering key is down.
pub(super) fn has_input(input: &Input) -> bool {
    Controls::of(input).are_used()
}

/// What the keys have steered in one run.
#[derive(Default)]
pub(super) struct Steering {
    /// The entities that the keys have steered so far. All others keep following their file and their actions.
    steered: BTreeSet<Entity>,
}

impl Steering {
    /// Applies the keys to `target`, and releases the controls of every entity that was steered earlier.
    pub fn apply(&mut self, world: &World, target: Option<Entity>, input: &Input, camera: &Camera) {
        if let Some(target) = target
            && has_input(input)
        {
            self.steered.insert(target);
        }
        for (entity, kind) in self.steered.iter().filter_map(|&entity| kind_of(world, entity)) {
            let controls = if Some(entity.entity()) == target { Controls::of(input) } else { Controls::default() };
            (kind.steer)(entity, controls, camera);
        }
    }
}
