//! Contacts, sensors and sleep, as events.

use crate::fixture::*;

/// The steps in which `visitor` came into the sensor and left it, which must be all that has happened.
#[track_caller]
fn passage(rig: &Rig, region: Entity, visitor: Entity) -> [u64; 2] {
    let step = |index: usize| match (index, rig.events[index]) {
        (0, (step, Event::SensorBegin { sensor, other, .. })) | (1, (step, Event::SensorEnd { sensor, other, .. })) => {
            assert_eq!((sensor, other, rig.events.len()), (region, visitor, 2));
            step
        }
        _ => panic!("{:?}", rig.events),
    };
    [0, 1].map(step)
}

#[test]
fn a_sensor_names_the_body_of_a_child_collider_even_when_both_have_gone() {
    let mut rig = Rig::space();
    rig.spawn((Transform::IDENTITY, cube(2.0).with_sensor(true)));
    let car = rig.spawn((at(5.0, 0.0, 0.0), RigidBody::dynamic()));
    let wheel = rig.spawn((at(-5.0, 0.0, 0.0), cube(1.0), Parent(car)));
    rig.run(1);
    assert!(matches!(*rig.physics.events(), [Event::SensorBegin { other, body, .. }] if (other, body) == (wheel, car)));
    despawn_tree(&mut rig.world, car);
    rig.run(1);
    assert!(matches!(*rig.physics.events(), [Event::SensorEnd { other, body, .. }] if (other, body) == (wheel, car)));
}

fn is_end(event: &Event) -> bool {
    matches!(event, Event::ContactEnd(_))
}

#[test]
fn a_begin_has_the_point_the_normal_and_the_momentum_of_the_hit() {
    let mut rig = Rig::space();
    let wall = rig.spawn((at(3.0, 0.0, 0.0), Collider::cuboid(vec3(1.0, 9.0, 9.0))));
    let ball = rig.spawn((
        at(0.03, 1.0, 2.0),
        Collider::sphere(0.5),
        RigidBody::dynamic().with_mass(3.0).with_velocity(Vec3::X * 6.0),
    ));
    rig.spawn((at(4.01, 0.0, -6.0), Collider::sphere(0.5), RigidBody::dynamic().with_velocity(Vec3::Z * 5.0)));
    rig.run(60);
    let [contact] = rig.begins()[..] else { panic!("a near miss counted: {:?}", rig.events) };
    assert_eq!((contact.a, contact.b, contact.other(ball)), (wall, ball, Some(wall)));
    near(contact.point, vec3(2.5, 1.0, 2.0), 0.1);
    near(contact.normal, Vec3::NEG_X, 1e-3);
    near(contact.impulse, 18.0, 0.5);
}

#[test]
fn a_resting_contact_carries_the_weight_and_outlasts_sleep_and_edits() {
    for exact in [false, true] {
        let mut rig = Rig::with(config(|config| config.exact = exact));
        let floor = rig.add_floor();
        let block = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        rig.run(10);
        near(rig.physics.contacts()[0].impulse, G * DT, 0.01);
        rig.run_until_asleep(block);
        rig.edit::<Collider>(floor).friction = 0.9;
        rig.run_until_asleep(block);
        assert_eq!((rig.begins().len(), rig.steps_of(is_end)), (1, vec![]));
        let sleep: Vec<Event> = rig
            .events
            .iter()
            .map(|(_, event)| *event)
            .filter(|event| !matches!(event, Event::ContactBegin(_)))
            .collect();
        assert_eq!(sleep, [Event::Sleep(block), Event::Wake(block), Event::Sleep(block)]);
    }
}

#[test]
fn a_contact_ends_once_however_it_ends() {
    let endings: [fn(&mut Rig, Entity); 7] = [
        |rig, block| rig.world.despawn(block).unwrap(),
        |rig, _| rig.world.clear(),
        |rig, block| drop(rig.world.remove_one::<Collider>(block)),
        |rig, block| drop(rig.world.remove_one::<RigidBody>(block)),
        |rig, block| rig.edit::<Collider>(block).sensor = true,
        |rig, block| rig.edit::<Collider>(block).layers = Layers::NONE,
        |rig, block| rig.edit::<Transform>(block).position.y = 50.0,
    ];
    for (index, end) in endings.into_iter().enumerate() {
        let mut rig = Rig::floor();
        let block = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        rig.run_until_asleep(block);
        end(&mut rig, block);
        rig.sync();
        rig.run(20);
        assert_eq!(rig.steps_of(is_end), [241], "ending {index}");
    }
}

#[test]
fn each_bounce_begins_and_ends_and_the_dead_can_be_removed_in_the_loop() {
    let mut rig = Rig::floor();
    let ball = rig.spawn((
        Name::new("ball"),
        at(0.0, 5.0, 0.0),
        Collider::sphere(0.5).with_restitution(1.0),
        RigidBody::dynamic(),
    ));
    let mut health = 2;
    while rig.world.contains(ball) {
        rig.run(1);
        for event in rig.physics.events() {
            health -= i32::from(matches!(event, Event::ContactBegin(_)));
            if health == 0 {
                _ = rig.world.despawn(ball);
            }
        }
    }
    rig.run(1);
    assert_eq!((rig.begins().len(), rig.steps_of(is_end).len(), rig.physics.name_of(ball)), (2, 2, Some("ball")));
}

#[test]
fn only_those_that_ask_are_reported() {
    let mut rig = Rig::with(PhysicsSystemConfig::default());
    rig.add_floor();
    rig.dynamic(at(0.0, 1.0, 0.0), cube(1.0));
    let by_collider = rig.dynamic(at(3.0, 1.0, 0.0), cube(1.0).with_events(true));
    let by_body = rig.spawn((at(6.0, 1.0, 0.0), RigidBody::dynamic().with_events(true)));
    let part = rig.spawn((Transform::IDENTITY, Parent(by_body), cube(1.0)));
    rig.run_until_asleep(by_body);
    assert_eq!(
        rig.begins().iter().map(|contact| (contact.b, contact.body_b)).collect::<Vec<_>>(),
        [(by_collider, by_collider), (part, by_body)]
    );
    assert_eq!(rig.events[2..].iter().map(|(_, event)| *event).collect::<Vec<_>>(), [Event::Sleep(by_body)]);
}

#[test]
fn a_sensor_sees_dynamic_and_kinematic_bodies_in_the_step_that_they_arrive() {
    // With many sensors the search starts from what moved, and with one from the sensor.
    for (kind, spare) in [BodyKind::Dynamic, BodyKind::Kinematic].into_iter().flat_map(|kind| [(kind, 0), (kind, 5)]) {
        let mut rig = Rig::space();
        let sensor = rig.spawn((Transform::IDENTITY, cube(2.0).with_sensor(true)));
        (0..spare).for_each(|n| _ = rig.spawn((at(0.0, 9.0 + n as f32, 0.0), cube(2.0).with_sensor(true))));
        rig.spawn((at(0.0, 0.0, 1.0), cube(0.2)));
        let other =
            rig.spawn((at(-2.55, 0.0, 0.0), Collider::sphere(0.5), RigidBody::new(kind).with_velocity(Vec3::X * 6.0)));
        rig.run(60);
        assert_eq!(passage(&rig, sensor, other), [11, 41]);
    }
}

#[test]
fn a_sensor_keeps_a_sleeper_obeys_layers_and_ends_with_a_despawn() {
    let mut rig = Rig::floor();
    let sensor = rig.spawn((at(0.0, 1.0, 0.0), cube(9.0).with_sensor(true).with_collides_with(Layers::layer(31))));
    let other = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0).with_layers(Layers::layer(31)));
    rig.dynamic(at(2.0, 0.5, 0.0), cube(1.0));
    rig.run_until_asleep(other);
    rig.world.despawn(sensor).unwrap();
    rig.physics.set_simulating(false);
    rig.run(2);
    rig.events.retain(|(_, event)| matches!(event, Event::SensorBegin { .. } | Event::SensorEnd { .. }));
    assert_eq!(passage(&rig, sensor, other), [1, 241]);
}

#[test]
fn both_sides_must_agree_on_layers() {
    let (own, other) = (Layers::layer(5), Layers::layer(31));
    for (shelf_mask, ball_mask, held) in [(own, other, true), (!own, Layers::ALL, false), (Layers::ALL, !other, false)]
    {
        let mut rig = Rig::new();
        rig.spawn((Transform::IDENTITY, cube(2.0).with_layers(other).with_collides_with(shelf_mask)));
        let ball = rig.dynamic(at(0.0, 2.0, 0.0), cube(1.0).with_layers(own).with_collides_with(ball_mask));
        rig.run(60);
        assert_eq!(rig.pos(ball).y > 1.4, held);
    }
}

#[test]
fn skimming_past_is_no_contact_and_a_glancing_hit_is_one_wherever_the_steps_fall() {
    for obstacle in [cube(1.0), Collider::sphere(0.5)] {
        for (phase, gap) in (0..16).flat_map(|n| [(0.005 * n as f32, 0.01), (0.005 * n as f32, -0.02)]) {
            let mut rig = Rig::space();
            rig.spawn((Transform::IDENTITY, obstacle.clone()));
            let ball = Collider::sphere(0.5).with_restitution(1.0);
            rig.spawn((at(1.0 + gap, 0.0, -2.0 - phase), ball, RigidBody::dynamic().with_velocity(Vec3::Z * 5.0)));
            rig.run(60);
            assert_eq!(rig.begins().len(), usize::from(gap < 0.0), "{:?}, {phase}, {gap}", obstacle.shape);
        }
    }
}
