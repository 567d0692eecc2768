//! The rows for a character and for a ragdoll in the table of pairs: each against every other kind of thing.

use topple_physics::ragdoll::Ragdoll;

use crate::fixture::*;
use crate::ragdolls::figures::person;
use crate::vehicles::{MASS as CAR_MASS, plain};

/// Of the character, and of the ragdoll.
const MASS: f32 = 70.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Character,
    Ragdoll,
}

/// A character or a limp ragdoll, which starts with its feet at the origin.
struct Subject {
    root: Entity,
    /// The character, or the ragdoll's bodies.
    parts: Vec<Entity>,
}

impl Subject {
    fn spawn(rig: &mut Rig, kind: Kind, feet: Vec3) -> Self {
        if kind == Kind::Character {
            let root =
                rig.spawn((Transform::from_position(feet + Vec3::Y * 0.9), Character::default().with_mass(MASS)));
            return Self { root, parts: vec![root] };
        }
        let root = rig.spawn((Transform::from_position(feet),));
        let desc = person().fit();
        let pose = desc.pose(&[]);
        Self { root, parts: Ragdoll::spawn(&mut rig.world, root, desc, &pose).unwrap().parts().to_vec() }
    }

    /// The mean of a value of each part, weighted by mass.
    fn mean(&self, rig: &Rig, value: impl Fn(Entity) -> Vec3) -> Vec3 {
        let mass = |part: Entity| rig.world.get::<&RigidBody>(part).map_or(MASS, |body| body.total_mass());
        self.parts.iter().map(|&part| value(part) * mass(part)).sum::<Vec3>() / MASS
    }

    fn centre(&self, rig: &Rig) -> Vec3 {
        self.mean(rig, |part| rig.physics.center_of_mass(part).unwrap_or(rig.pos(part)))
    }

    fn velocity(&self, rig: &Rig) -> Vec3 {
        self.mean(rig, |part| rig.physics.velocity(part).unwrap().linear)
    }

    /// In the air, a character's is that of its `velocity`, which leaves out any distance that it is only pushed aside by.
    /// On the ground that field is relative, so its true velocity is used.
    fn momentum(&self, rig: &Rig) -> Vec3 {
        let flying = rig.world.get::<&Character>(self.root).ok().filter(|hero| !hero.is_grounded());
        MASS * flying.map_or_else(|| self.velocity(rig), |hero| hero.velocity)
    }

    /// The height of its lowest point.
    fn bottom(&self, rig: &Rig) -> f32 {
        -greatest(self.parts.iter().map(|&part| -rig.physics.bounds(part).unwrap().min.y))
    }

    fn throw(&self, rig: &mut Rig, velocity: Vec3) {
        for &part in &self.parts {
            match rig.world.get::<&mut RigidBody>(part) {
                Ok(mut body) => body.velocity = velocity,
                Err(_) => rig.edit::<Character>(part).velocity = velocity,
            }
        }
    }
}

/// Calls `cell` with a world that has each kind of subject in turn.
fn for_each_subject(new_rig: fn() -> Rig, cell: impl Fn(&mut Rig, &Subject)) {
    for kind in [Kind::Character, Kind::Ragdoll] {
        // Shown only if the cell fails.
        println!("{kind:?}");
        let mut rig = new_rig();
        let subject = Subject::spawn(&mut rig, kind, Vec3::ZERO);
        cell(&mut rig, &subject);
        assert_eq!(rig.problems, []);
    }
}

fn slab() -> Collider {
    Collider::cuboid(vec3(40.0, 0.2, 40.0))
}

fn wall() -> Collider {
    Collider::cuboid(vec3(0.5, 8.0, 8.0))
}

#[test]
fn a_dynamic_body_shares_its_momentum() {
    for_each_subject(Rig::space, |rig, subject| {
        let body = RigidBody::dynamic().with_mass(3.0 * MASS).with_velocity(Vec3::Z * 4.0);
        let ram = rig.spawn((
            at(0.0, 0.9, -1.0).with_rotation(Quat::from_rotation_y(std::f32::consts::FRAC_PI_2)),
            body,
            wall(),
        ));
        rig.run(40);
        near(3.0 * rig.vel(ram).z + subject.velocity(rig).z, 12.0, 0.1);
        near(subject.velocity(rig).z, 3.0, 0.3);
    });
}

#[test]
fn a_kinematic_body_pushes_it_at_its_own_speed() {
    for_each_subject(Rig::floor, |rig, subject| {
        let ram = rig.spawn((at(-1.5, 4.0, 0.0), RigidBody::kinematic().with_velocity(Vec3::X * 2.0), wall()));
        rig.run(150);
        // A ragdoll tumbles along.
        near(subject.velocity(rig).x, 2.0, 0.4);
        assert!((0.25..1.25).contains(&(subject.centre(rig).x - rig.pos(ram).x)));
    });
}

#[test]
fn a_character_or_a_ragdoll_that_is_thrown_at_it_shares_its_momentum() {
    for thrown in [Kind::Character, Kind::Ragdoll] {
        for_each_subject(Rig::space, |rig, subject| {
            let other = Subject::spawn(rig, thrown, Vec3::NEG_Z * 1.5);
            other.throw(rig, Vec3::Z * 4.0);
            rig.run(50);
            near(subject.momentum(rig).z + other.momentum(rig).z, 4.0 * MASS, 0.3 * MASS);
            // Limbs swing, and pass a ragdoll's momentum on over many steps.
            near(subject.momentum(rig).z, 2.0 * MASS, 0.8 * MASS);
        });
    }
}

#[test]
fn a_car_is_slowed_by_no_more_than_its_mass_and_friction() {
    for_each_subject(Rig::floor, |rig, subject| {
        let car = rig.car_on(at(0.0, 0.0, -2.5), plain(), 10.0);
        rig.run(20);
        let shared = 10.0 * CAR_MASS / (CAR_MASS + MASS);
        near(rig.vel(car).z, shared, 0.5);
        assert!(subject.velocity(rig).z > 5.0, "{}", subject.velocity(rig));
    });
}

#[test]
fn a_sensor_sees_each_part_enter_and_leave_once() {
    for_each_subject(Rig::new, |rig, subject| {
        rig.spawn((at(0.0, -1.0, 0.0), Collider::cuboid(vec3(9.0, 1.0, 9.0)).with_sensor(true)));
        rig.run(70);
        let count = |pick: fn(&Event) -> bool| rig.steps_of(pick).len();
        assert_eq!(count(|event| matches!(event, Event::SensorBegin { .. })), subject.parts.len());
        assert_eq!(count(|event| matches!(event, Event::SensorEnd { .. })), subject.parts.len());
    });
}

#[test]
fn a_field_accelerates_it() {
    for_each_subject(Rig::space, |rig, subject| {
        rig.spawn((Transform::IDENTITY, cube(40.0), Field::directional(Vec3::X, 3.0)));
        rig.run(60);
        near(subject.velocity(rig), Vec3::X * 3.0, 0.05);
    });
}

#[test]
fn dense_water_floats_it() {
    for_each_subject(Rig::new, |rig, subject| {
        let mut water = Field::water();
        water.density = 2000.0;
        rig.spawn((at(0.0, -10.0, 0.0), Collider::cuboid(vec3(40.0, 20.0, 40.0)), water));
        rig.run(300);
        let heights = rig.track(90, |rig| subject.centre(rig).y);
        near(heights.iter().sum::<f32>() / 90.0, 0.0, 0.3);
    });
}

#[test]
fn a_conveyor_carries_it() {
    for_each_subject(Rig::new, |rig, subject| {
        rig.spawn((at(0.0, -0.1, 0.0), slab().with_surface_velocity(Vec3::X * 2.0)));
        rig.run(180);
        near(subject.velocity(rig), Vec3::X * 2.0, 0.1);
    });
}

#[test]
fn a_one_way_platform_lets_it_up_and_then_holds_it() {
    for_each_subject(Rig::new, |rig, subject| {
        rig.spawn((at(0.0, 2.4, 0.0), slab().with_one_way(true)));
        subject.throw(rig, Vec3::Y * 8.0);
        rig.run(180);
        near(subject.bottom(rig), 2.5, 0.05);
    });
}

#[test]
fn a_bumper_throws_it_back() {
    for_each_subject(Rig::space, |rig, subject| {
        rig.spawn((at(0.0, -0.3, 0.0), slab().with_kick(5.0)));
        subject.throw(rig, Vec3::NEG_Y);
        rig.run(40);
        // A ragdoll is kicked only by the parts that touch, which then pull the rest along.
        let least = if subject.parts.len() == 1 { 4.99 } else { 0.0 };
        assert!((least..5.01).contains(&subject.velocity(rig).y), "{}", subject.velocity(rig));
    });
}

#[test]
fn a_joint_bears_its_weight() {
    for_each_subject(Rig::new, |rig, subject| {
        let rope = rig.spawn((Joint::rod(subject.parts[0], None).with_anchor_b(Vec3::Y * 3.0),));
        rig.run(120);
        let start_speed = subject.velocity(rig).y;
        let forces = rig.track(120, |rig| rig.physics.joint_state(rope).unwrap().force.y);
        let mean_acceleration = (subject.velocity(rig).y - start_speed) / 2.0;
        near(forces.iter().sum::<f32>() / 120.0, MASS * (G + mean_acceleration), 0.05 * MASS * G);
    });
}

#[test]
fn a_body_drops_it_when_it_is_disabled_or_ignored() {
    for is_disabled in [true, false] {
        for_each_subject(Rig::new, |rig, subject| {
            let deck = rig.spawn((at(0.0, -0.1, 0.0), RigidBody::kinematic(), slab()));
            rig.run(150);
            near(subject.bottom(rig), 0.0, 0.05);
            let start_speed = subject.velocity(rig).y;
            if is_disabled {
                rig.edit::<RigidBody>(deck).enabled = false;
            } else {
                rig.world.insert_one(subject.root, Ignores(vec![deck])).unwrap();
            }
            rig.run(60);
            near(subject.velocity(rig).y - start_speed, -G, 0.2);
        });
    }
}

#[test]
fn a_character_walks_freely_inside_its_own_driven_ragdoll() {
    let mut rig = Rig::floor();
    let hero = rig.spawn((at(0.0, 0.9, 0.0), Character::default().with_mass(MASS)));
    let root = rig.spawn((at(0.0, -0.85, 0.0), Parent(hero)));
    let desc = person().fit();
    let pose = desc.pose(&[]);
    let doll = Ragdoll::spawn(&mut rig.world, root, desc, &pose).unwrap();
    rig.edit::<Character>(hero).walk = Vec3::Z * 1.5;
    for _ in 0..120 {
        doll.drive(&rig.world, &rig.physics, &pose, |_| 1.0).unwrap();
        rig.run(1);
    }
    near(rig.pos(hero), vec3(0.0, 0.9, 3.0), 1e-3);
    for (&part, target) in doll.parts().iter().zip(pose.parts()) {
        near(rig.pos(part), rig.pos(root) + target.position, 0.15);
        assert!(!rig.physics.explain(hero, part).collides);
    }
}
