//! The table of pairs: each kind of mover against each thing that it can meet. Each test is one column.
//!
//! What a mover must meet by its wheels is too low to touch the vehicle's body.

use crate::fixture::*;
use crate::vehicles::{HEIGHT, MASS, plain};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mover {
    Dynamic,
    Kinematic,
    Wheel,
}

use Mover::{Dynamic, Kinematic, Wheel};

const SIZE: Vec3 = vec3(1.6, 0.4, 3.6);

impl Mover {
    /// The height of its centre above what it rests on.
    fn height(self) -> f32 {
        if self == Wheel { HEIGHT } else { 0.5 * SIZE.y }
    }

    /// Spawns it at rest on the level `y`. It slides or rolls freely on a floor of [`ice`].
    fn spawn(self, rig: &mut Rig, y: f32, velocity: Vec3) -> Entity {
        let body = if self == Kinematic { RigidBody::kinematic() } else { RigidBody::dynamic().with_mass(MASS) };
        let mover = rig.spawn((at(0.0, y + self.height(), 0.0), Collider::cuboid(SIZE), body.with_velocity(velocity)));
        if self == Wheel {
            rig.world.insert_one(mover, plain()).unwrap();
        }
        mover
    }
}

fn slab() -> Collider {
    Collider::cuboid(vec3(60.0, 0.2, 60.0))
}

fn ice() -> Rig {
    let mut rig = Rig::new();
    rig.spawn((at(0.0, -0.1, 0.0), slab().with_friction(0.0).with_friction_combine(Combine::Min)));
    rig
}

/// A beam across the way that is higher than a hub, and lower than a car's body.
fn beam(rig: &mut Rig, z: f32, body: RigidBody) -> Entity {
    rig.spawn((at(0.0, 0.24, z), Collider::cuboid(vec3(3.0, 0.48, 2.0)), body))
}

/// Plays one scene with each mover, and compares its result with that mover's right value.
#[track_caller]
fn column(right_values: [f32; 3], tolerance: f32, play: impl Fn(Mover) -> f32) {
    for (mover, want) in [Dynamic, Kinematic, Wheel].into_iter().zip(right_values) {
        let got = play(mover);
        assert!((got - want).abs() <= tolerance, "{mover:?}: got {got}, want {want}");
    }
}

#[test]
fn a_dynamic_body_shares_the_movers_momentum() {
    column([4.0, 5.0, 4.0], 0.1, |mover| {
        let mut rig = ice();
        let beam = beam(&mut rig, 3.2, RigidBody::dynamic().with_mass(0.25 * MASS));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::Z * 5.0);
        rig.run(40);
        assert!(rig.vel(beam).z > rig.vel(mover).z - 0.05);
        if rig.body(mover).kind == BodyKind::Kinematic {
            return rig.vel(beam).z.min(5.0);
        }
        (rig.vel(mover).z + 0.25 * rig.vel(beam).z) / 1.25
    });
}

#[test]
fn a_kinematic_body_pushes_all_but_its_own_kind() {
    column([2.0, 0.0, 2.0], 0.3, |mover| {
        let mut rig = ice();
        beam(&mut rig, -3.0, RigidBody::kinematic().with_velocity(Vec3::Z * 2.0));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::ZERO);
        rig.run(40);
        rig.vel(mover).z
    });
}

#[test]
fn a_wheel_rides_on_the_mover() {
    column([3.0; 3], 0.03, |mover| {
        let mut rig = ice();
        mover.spawn(&mut rig, 0.0, Vec3::Z * 3.0);
        let top = at(0.0, mover.height() + 0.5 * SIZE.y, 0.0);
        let mut parked = plain();
        parked.brake = 1.0;
        parked.wheels.iter_mut().for_each(|wheel| wheel.position.x *= 0.7);
        let car = rig.car_on(top, parked, 3.0);
        rig.run(120);
        near(rig.wheels(car).iter().map(|wheel| wheel.load).sum(), MASS * G, 0.03 * MASS * G);
        rig.vel(car).z
    });
}

#[test]
fn a_flat_sensor_sees_the_mover_come_and_go() {
    column([1.0; 3], 0.0, |mover| {
        let mut rig = ice();
        rig.spawn((at(0.0, 0.05, 5.0), Collider::cuboid(vec3(4.0, 0.1, 3.0)).with_sensor(true)));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::Z * 10.0);
        rig.run(60);
        let begins = rig.steps_of(|event| matches!(event, Event::SensorBegin { other, .. } if *other == mover));
        assert_eq!(rig.steps_of(|event| matches!(event, Event::SensorEnd { .. })).len(), begins.len());
        begins.len() as f32
    });
}

#[test]
fn a_flat_field_accelerates_what_is_dynamic() {
    column([2.0, 0.0, 2.0], 0.05, |mover| {
        let mut rig = ice();
        rig.spawn((Transform::IDENTITY, slab(), Field::directional(Vec3::Z, 2.0)));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::ZERO);
        rig.run(60);
        rig.vel(mover).z
    });
}

#[test]
fn water_floats_what_is_dynamic_on_its_colliders() {
    let afloat = 0.5 * SIZE.y - MASS / (1000.0 * SIZE.x * SIZE.z);
    column([afloat, 0.5 * SIZE.y, afloat], 0.005, |mover| {
        let mut rig = Rig::new();
        rig.spawn((at(0.0, -10.0, 0.0), cube(20.0), Field::water()));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::ZERO);
        rig.run(240);
        rig.pos(mover).y
    });
}

#[test]
fn a_conveyor_carries_what_is_dynamic() {
    column([2.0, 0.0, 2.0], 0.03, |mover| {
        let mut rig = Rig::new();
        rig.spawn((at(0.0, -0.1, 0.0), slab().with_surface_velocity(Vec3::X * 2.0)));
        let mover = mover.spawn(&mut rig, 0.0, Vec3::ZERO);
        rig.run(150);
        rig.vel(mover).x
    });
}

#[test]
fn a_one_way_platform_lets_the_mover_up_and_then_bears_it() {
    column([2.1, 24.0, 2.1], 0.01, |mover| {
        let mut rig = ice();
        rig.spawn((at(0.0, 2.0, 0.0), slab().with_one_way(true)));
        let entity = mover.spawn(&mut rig, 0.0, Vec3::Y * 8.0);
        let speeds = rig.track(180, |rig| rig.vel(entity).y);
        assert!(speeds[..40].is_sorted_by(|earlier, later| earlier >= later), "{mover:?} is lifted on its way up");
        rig.pos(entity).y - mover.height()
    });
}

#[test]
fn a_bumper_kicks_what_is_dynamic() {
    column([6.0, 0.0, 6.0], 0.2, |mover| {
        let mut rig = Rig::new();
        rig.spawn((at(0.0, -0.1, 0.0), slab().with_kick(6.0)));
        let mover = mover.spawn(&mut rig, 0.3, Vec3::ZERO);
        greatest(rig.track(40, |rig| rig.vel(mover).y))
    });
}

#[test]
fn a_joint_lets_the_mover_through_the_body_at_its_other_end() {
    column([0.0, 2.0, 0.0], 0.01, |mover| {
        let mut rig = ice();
        let shelf = rig.spawn((at(0.0, 1.9, 0.0), slab(), RigidBody::kinematic()));
        let entity = mover.spawn(&mut rig, 2.0, Vec3::ZERO);
        rig.spawn((Joint::rope(entity, shelf, 10.0).with_collide(false),));
        rig.run(180);
        rig.pos(entity).y - mover.height()
    });
}

#[test]
fn a_disabled_body_bears_nothing() {
    column([0.0, 2.0, 0.0], 0.01, |mover| {
        let mut rig = ice();
        let shelf = rig.spawn((at(0.0, 1.9, 0.0), slab(), RigidBody::kinematic()));
        let entity = mover.spawn(&mut rig, 2.0, Vec3::ZERO);
        rig.run(60);
        near(rig.pos(entity).y - mover.height(), 2.0, 0.01);
        rig.edit::<RigidBody>(shelf).enabled = false;
        rig.run(180);
        rig.pos(entity).y - mover.height()
    });
}
