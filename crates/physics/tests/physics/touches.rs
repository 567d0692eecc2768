//! What a pair of colliders makes of its two materials, and what it tells the game.

use crate::fixture::*;

#[test]
fn the_later_of_two_rules_combines_friction() {
    use Combine::*;
    for (rules, friction) in
        [([Average; 2], 0.5), ([Min, Average], 0.2), ([Min, Multiply], 0.16), ([Max, Multiply], 0.8)]
    {
        let mut rig = Rig::new();
        let floor = Collider::cuboid(vec3(99.0, 1.0, 9.0)).with_friction(0.2).with_friction_combine(rules[0]);
        rig.spawn((at(0.0, -0.5, 0.0), floor));
        let sled = Collider::cuboid(vec3(1.0, 0.2, 1.0)).with_friction(0.8).with_friction_combine(rules[1]);
        let sled = rig.spawn((at(0.0, 0.1, 0.0), sled, RigidBody::dynamic().with_velocity(Vec3::X * 10.0)));
        rig.run(60);
        near(rig.vel(sled).x, 10.0 - friction * G, 0.15);
    }
}

#[test]
fn a_rule_with_a_higher_priority_wins_over_a_later_rule() {
    for (rule, combined) in [(Combine::Average, 0.5), (Combine::Min, 0.2), (Combine::Multiply, 0.16)] {
        let mut rig = Rig::new();
        let floor = Collider::cuboid(vec3(99.0, 1.0, 9.0)).with_friction(0.2).with_friction_combine(rule);
        rig.spawn((at(0.0, -0.5, 0.0), floor.with_friction_priority(1)));
        let sled = Collider::cuboid(vec3(1.0, 0.2, 1.0)).with_friction(0.8).with_friction_combine(Combine::Max);
        let sled = rig.spawn((at(0.0, 0.1, 0.0), sled, RigidBody::dynamic().with_velocity(Vec3::X * 10.0)));
        rig.run(60);
        near(rig.vel(sled).x, 10.0 - combined * G, 0.15);

        let mut rig = Rig::space();
        let floor = Collider::cuboid(vec3(9.0, 1.0, 9.0)).with_restitution(0.8).with_restitution_combine(Combine::Max);
        rig.spawn((at(0.0, -0.5, 0.0), floor));
        let ball = Collider::sphere(0.5).with_restitution(0.2).with_restitution_combine(rule);
        let body = RigidBody::dynamic().with_velocity(Vec3::NEG_Y * 10.0);
        let ball = rig.spawn((at(0.0, 2.0, 0.0), ball.with_restitution_priority(1), body));
        rig.run(30);
        near(rig.vel(ball).y, 10.0 * combined, 0.1);
    }
}

#[test]
fn a_rubber_ball_bounces_on_anything_and_its_contact_gives_its_speed() {
    let mut rig = Rig::space();
    rig.add_floor();
    let rubber = Collider::sphere(0.5).with_restitution(0.8).with_restitution_combine(Combine::Max);
    let ball = rig.spawn((at(0.0, 2.0, 0.0), rubber, RigidBody::dynamic().with_velocity(Vec3::NEG_Y * 5.0)));
    rig.run(40);
    near(rig.vel(ball).y, 4.0, 0.05);
    near(rig.begins()[0].speed, 5.0, 0.01);
}

#[test]
fn an_impact_is_told_within_a_contact_that_is_open() {
    let mut rig = Rig::floor();
    let vase = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0).with_impact_threshold(1.0));
    rig.run(10);
    rig.edit::<RigidBody>(vase).apply_impulse(Vec3::NEG_Y * 3.0);
    rig.run(10);
    assert_eq!((rig.begins().len(), rig.steps_of(|event| matches!(event, Event::Impact(_)))), (1, vec![11]));
    let impact =
        |(_, event): &(u64, Event)| if let Event::Impact(contact) = event { Some(contact.impulse) } else { None };
    near(rig.events.iter().find_map(impact).unwrap(), 3.0 + G * DT, 0.1);
}

#[test]
fn only_a_sensor_that_asks_sees_another() {
    let mut rig = Rig::space();
    let eye = rig.spawn((Transform::IDENTITY, cube(1.0).with_sensor(true).with_detect_sensors(true)));
    let seen = rig.spawn((
        at(3.0, 0.0, 0.0),
        cube(1.0).with_sensor(true),
        RigidBody::kinematic().with_velocity(Vec3::NEG_X * 6.0),
    ));
    rig.run(60);
    let told: Vec<_> = (rig.events.iter())
        .filter_map(|(_, event)| match *event {
            Event::SensorBegin { sensor, other, .. } => Some((true, sensor, other)),
            Event::SensorEnd { sensor, other, .. } => Some((false, sensor, other)),
            _ => None,
        })
        .collect();
    assert_eq!(told, [(true, eye, seen), (false, eye, seen)]);
}

#[test]
fn a_ray_a_contact_and_a_character_name_the_triangle_that_they_are_on() {
    let mesh = sheet(40.0, 8);
    for index in [0, 37, 90, 127] {
        let mut rig = Rig::new();
        rig.spawn((Transform::IDENTITY, Collider::triangles(), mesh.clone()));
        let middle =
            mesh.triangles()[index].iter().map(|&corner| mesh.positions()[corner as usize]).sum::<Vec3>() / 3.0;
        let walker = rig.spawn((Transform::from_position(middle + vec3(0.0, 1.5, 0.4)), Character::default()));
        rig.dynamic(Transform::from_position(middle + vec3(0.0, 0.3, -0.4)), Collider::sphere(0.1));
        rig.run(60);
        let hit = rig.physics.cast_ray(middle + vec3(0.6, 1.0, 0.0), Vec3::NEG_Y, 2.0, &Filter::default()).unwrap();
        let ground = rig.edit::<Character>(walker).ground().unwrap();
        assert_eq!([hit.triangle, rig.begins()[0].triangle, ground.triangle], [Some(index as u32); 3]);
    }
}
