//! The ship: thrust, a hook on a rope, and a tractor beam.

use std::error::Error;

use topple::glam::{Quat, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{
    Collider, Field, Filter, Hit, Invalid, Joint, Layers, Name, Parent, RigidBody, Shape, Transform, world_transform,
};
use topple::{Color, Hidden, Key, Tick, Visual};

use crate::moon::{ORE_LAYER, planar_lock};

/// The engine's force, in newtons.
const THRUST: f32 = 150.0;
/// How far below the ship the hook reaches, in metres.
const HOOK_RANGE: f32 = 5.0;
/// Where the rope and the beam leave the ship, in the ship's local space.
const HATCH: Vec3 = Vec3::new(0.0, -0.3, 0.0);

pub struct Ship {
    pub body: Entity,
    flame: Entity,
    rope: Option<Entity>,
    beam: Option<Entity>,
}

/// A horizontal circle around the Y axis.
#[derive(Clone, Copy)]
struct Ring {
    radius: f32,
    y: f32,
}

/// A truncated cone: the hull of two rings.
fn frustum(top: Ring, bottom: Ring) -> Result<Collider, Invalid> {
    let directions = (0..24).map(|i| Quat::from_rotation_y((15.0 * i as f32).to_radians()) * Vec3::X);
    let points = directions.flat_map(|direction| [top, bottom].map(|ring| (direction * ring.radius).with_y(ring.y)));
    Collider::hull(&points.collect::<Vec<_>>())
}

impl Ship {
    pub fn spawn(world: &mut World, position: Vec3) -> Result<Self, Invalid> {
        let body = RigidBody::dynamic().with_mass(10.0).with_drag(0.7).with_angular_drag(9.0).with_lock(planar_lock());
        let body = world.spawn((Name::new("ship"), Transform::from_position(position), body.with_events(true)));
        let mut part = |name, collider: Collider, color| {
            world.spawn((Name::new(name), Parent(body), Transform::IDENTITY, collider, Color(color)))
        };
        let rim = Ring { radius: 1.2, y: 0.0 };
        part("deck", frustum(Ring { radius: 0.55, y: 0.25 }, rim)?, [0.93, 0.94, 0.97]);
        part("keel", frustum(rim, Ring { radius: 0.7, y: -0.3 })?, [0.9, 0.3, 0.25]);
        part("dome", Collider::sphere(0.45).with_offset(Vec3::Y * 0.25), [0.25, 0.75, 1.0]);
        let fire = Visual(frustum(Ring { radius: 0.35, y: 0.0 }, Ring { radius: 0.02, y: -1.0 })?.shape.clone());
        let nozzle = Transform::from_position(HATCH);
        let yellow = Color([1.0, 0.75, 0.2]);
        let flame = world.spawn((Name::new("flame"), Parent(body), nozzle, fire, yellow, Hidden));
        Ok(Self { body, flame, rope: None, beam: None })
    }

    pub fn fly(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let pose = *tick.world.get::<&Transform>(self.body)?;
        tick.follow(Vec3::new(0.6 * pose.position.x, 9.0 + 0.45 * pose.position.y, 0.0));
        self.steer(tick, pose.rotation * Vec3::Y)?;
        self.hook(tick, pose.transform_point(HATCH))?;
        self.tractor_beam(tick)
    }

    fn steer(&self, tick: &mut Tick, up: Vec3) -> Result<(), Box<dyn Error>> {
        let input = tick.input;
        let target_lean = 0.6 * (input.axis(Key::A, Key::D) + input.axis(Key::Left, Key::Right)).clamp(-1.0, 1.0);
        let body = tick.world.query_one_mut::<&mut RigidBody>(self.body)?;
        // The torque acts as a spring that pulls the ship towards the target lean.
        body.apply_torque(Vec3::Z * 130.0 * (up.x.atan2(up.y) - target_lean));
        if input.held(Key::W) || input.held(Key::Up) {
            body.apply_force(up * THRUST);
            tick.world.get::<&mut Transform>(self.flame)?.scale.y = 1.2 + 0.3 * (tick.time() * 50.0).sin();
            _ = tick.world.remove_one::<Hidden>(self.flame);
        } else {
            tick.world.insert_one(self.flame, Hidden)?;
        }
        Ok(())
    }

    /// What the hook would hit if it were dropped now.
    fn aim(&self, tick: &Tick, from: Vec3) -> Option<Hit> {
        let filter = Filter::default().with_layers(Layers::ALL & !ORE_LAYER).excluding(self.body);
        let hook = Shape::Sphere { radius: 0.2 };
        let start = Transform::from_position(from);
        tick.physics.cast_shape(&hook, &start, Vec3::NEG_Y, HOOK_RANGE, &filter)
    }

    fn hook(&mut self, tick: &mut Tick, from: Vec3) -> Result<(), Box<dyn Error>> {
        // A joint's entity is despawned automatically when one of its bodies is despawned.
        self.rope = self.rope.filter(|&rope| tick.world.contains(rope));
        let fire = tick.input.pressed(Key::Space);
        if let Some(rope) = self.rope {
            if fire {
                tick.world.despawn(rope)?;
            }
        } else if let Some(hit) = self.aim(tick, from) {
            if tick.world.satisfies::<&RigidBody>(hit.body) {
                tick.line(from, hit.point, Color([0.3, 0.9, 0.5]));
                tick.label(hit.point + Vec3::Y * 0.6, "Space: hook");
            }
            if fire {
                let hit_transform = world_transform(tick.world, hit.entity).ok_or("what was hit has gone")?;
                let anchor = Transform::from_position(hit.point).relative_to(&hit_transform).position;
                let rope = Joint::rope(self.body, hit.entity, from.distance(hit.point).max(2.5));
                self.rope =
                    Some(tick.world.spawn((Name::new("rope"), rope.with_anchor_a(HATCH).with_anchor_b(anchor))));
            }
        }
        Ok(())
    }

    fn tractor_beam(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let on = tick.input.held(Key::S) || tick.input.held(Key::Down);
        if let Some(beam) = self.beam.take_if(|_| !on) {
            tick.world.despawn(beam)?;
        } else if on && self.beam.is_none() {
            let region =
                frustum(Ring { radius: 0.6, y: 0.0 }, Ring { radius: 2.0, y: -8.0 })?.with_collides_with(ORE_LAYER);
            let pull = Field::radial(-14.0).with_drag(2.0);
            let glow = Color([0.4, 1.0, 0.8]);
            let beam = (Name::new("beam"), Parent(self.body), Transform::IDENTITY, region, pull, glow);
            self.beam = Some(tick.world.spawn(beam));
        }
        Ok(())
    }
}
