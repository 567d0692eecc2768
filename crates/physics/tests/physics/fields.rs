//! Fields and water.

use crate::fixture::*;

#[test]
fn a_field_accelerates_or_forces_only_what_is_inside_and_on_its_layers() {
    let mut rig = Rig::space();
    let region = cube(100.0).with_collides_with(Layers::DEFAULT);
    let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    let wind = rig.spawn((turned, region, Field::directional(Vec3::X * 7.0, 3.0)));
    let inside = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_mass(6.0)));
    let outside = rig.dynamic(at(60.0, 0.0, 0.0), cube(1.0));
    let exempt = rig.dynamic(at(9.0, 0.0, 0.0), cube(1.0).with_layers(Layers::layer(1)));
    rig.run(60);
    near(rig.vel(inside), Vec3::Y * 3.0, 1e-3);
    rig.edit::<Field>(wind).by_force = true;
    rig.run(60);
    near(rig.vel(inside), Vec3::Y * 3.5, 1e-3);
    assert_eq!((rig.vel(outside), rig.vel(exempt)), (Vec3::ZERO, Vec3::ZERO));
}

#[test]
fn a_blast_of_one_step_wakes_and_throws_by_distance() {
    let mut rig = Rig::space();
    let bodies = [2.0, -8.0].map(|x| rig.dynamic(at(x, 0.0, 0.0), cube(1.0)));
    rig.run_until_asleep(bodies[0]);
    let blast = rig.spawn((Transform::IDENTITY, Collider::sphere(10.0), Field::radial(600.0).with_falloff(10.0)));
    rig.run(1);
    rig.world.despawn(blast).unwrap();
    rig.run(5);
    // The distances are those of the nearest faces.
    near(rig.vel(bodies[0]), Vec3::X * 8.5, 1e-3);
    near(rig.vel(bodies[1]), Vec3::X * -2.5, 1e-3);
}

fn lake() -> Rig {
    let mut rig = Rig::new();
    rig.spawn((at(0.0, -50.0, 0.0), cube(100.0), Field::water()));
    rig
}

#[test]
fn a_floating_body_displaces_its_own_weight() {
    // A ball with a quarter of its height under has 5/32 of its volume there.
    let floats = [
        (Collider::cuboid(vec3(3.0, 1.0, 3.0)), 300.0, 0.2),
        (Collider::cylinder(2.0, 1.0), 750.0, -0.25),
        (Collider::sphere(1.0), 1000.0 * 5.0 / 32.0, 0.5),
        (Collider::capsule(0.5, 3.0), 500.0, 0.0),
        (Collider::cuboid(vec3(3.0, 1.0, 3.0)), 1.0, 0.499),
    ];
    for (collider, density, height) in floats {
        let mut rig = lake();
        let body = rig.spawn((at(0.0, -2.0, 0.0), collider, RigidBody::dynamic().with_density(density)));
        assert!(greatest(rig.track(900, |rig| rig.pos(body).y)) < 3.0);
        near(rig.pos(body).y, height, 0.02);
    }
}

#[test]
fn a_raft_rights_itself_a_stone_sinks_at_its_terminal_speed_and_a_current_carries() {
    let mut rig = lake();
    let raft = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.6));
    let raft = rig.spawn((raft, Collider::cuboid(vec3(4.0, 0.5, 4.0)), RigidBody::dynamic().with_density(500.0)));
    let stone = rig.spawn((at(9.0, -1.0, 0.0), cube(1.0), RigidBody::dynamic().with_density(2500.0)));
    rig.run(480);
    near(rig.pose(raft).rotation * Vec3::Y, Vec3::Y, 0.02);
    near(rig.vel(stone).y, -0.6 * G / 2.0, 0.06);
    rig.world.query_mut::<&mut Field>().into_iter().for_each(|water| water.flow = Vec3::Z);
    rig.run(240);
    near(rig.vel(raft), Vec3::Z, 0.02);
}

#[test]
fn a_field_in_a_steady_carrier_acts_as_it_does_at_rest() {
    let play = |velocity: Vec3| {
        let mut rig = Rig::space();
        let pull = Field::radial(-3.0).with_drag(1.0).with_falloff(2.0);
        let carrier = RigidBody::kinematic().with_velocity(velocity);
        let carrier = rig.spawn((Transform::IDENTITY, carrier, cube(2.0), pull));
        let ball = rig.spawn((at(-0.9, 0.5, 0.0), Collider::sphere(0.1), RigidBody::dynamic().with_velocity(velocity)));
        rig.run(120);
        rig.pos(ball) - rig.pos(carrier)
    };
    near(play(vec3(40.0, -30.0, 0.0)), play(Vec3::ZERO), 0.01);
}
