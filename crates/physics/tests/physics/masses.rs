//! Where a body's mass is, and how its colliders share it.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::fixture::*;

fn spin_from(mut body: RigidBody, collider: Collider, impulse: Vec3) -> Vec3 {
    let mut rig = Rig::space();
    body.apply_angular_impulse(impulse);
    let body = rig.spawn((Transform::IDENTITY, collider, body));
    rig.sync();
    rig.body(body).angular_velocity
}

#[test]
fn a_centre_of_mass_and_an_inertia_can_be_set_by_hand() {
    near(
        spin_from(RigidBody::dynamic().with_inertia(vec3(2.0, 4.0, 8.0)), cube(1.0), Vec3::ONE),
        vec3(0.5, 0.25, 0.125),
        1e-5,
    );

    // A ball that is heavy on one side rolls that side down.
    let mut rig = Rig::floor();
    let loaded = RigidBody::dynamic().with_center_of_mass(Vec3::X * 0.3).with_angular_drag(3.0);
    let ball = rig.spawn((at(0.0, 0.5, 0.0), Collider::sphere(0.5), loaded));
    rig.run(600);
    near(rig.physics.center_of_mass(ball).unwrap().y, 0.2, 0.01);
}

#[test]
fn only_an_automatic_mass_gives_way_to_a_density() {
    for (mass, total) in [(Mass::Auto, 800.0), (Mass::Total(1.0), 1.0), (Mass::Total(1.001), 1.001)] {
        let mut rig = Rig::space();
        let body = rig.dynamic(Transform::IDENTITY, cube(1.0).with_density(800.0));
        rig.edit::<RigidBody>(body).mass = mass;
        rig.edit::<RigidBody>(body).apply_impulse(Vec3::X * total);
        rig.sync();
        near(rig.body(body).total_mass(), total, 1e-4 * total);
        near(rig.vel(body), Vec3::X, 1e-4);

        let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
        let mut loaded = Rig::space();
        loaded.physics.load(&mut loaded.world, &save).unwrap();
        let body = loaded.world.query_mut::<&RigidBody>().into_iter().next().unwrap();
        assert_eq!(body.mass, mass);
        near(body.total_mass(), total, 1e-4 * total);
    }
}

#[test]
fn a_body_that_release_0_1_serialized_keeps_the_mass_of_its_densities() {
    let stored = r#"{ "properties": { "mass": { "total": 1.0 }, "total_mass": 800.0, "weighed": true } }"#;
    let body: RigidBody = serde_json::from_str(stored).unwrap();
    assert_eq!((body.mass, body.total_mass()), (Mass::Auto, 800.0));
}

#[test]
fn a_hammer_balances_near_its_dense_head() {
    let mut rig = Rig::space();
    let hammer = rig.dynamic(Transform::IDENTITY, cube(1.0).with_density(100.0));
    rig.spawn((Parent(hammer), at(2.0, 0.0, 0.0), cube(1.0).with_density(700.0)));
    rig.sync();
    near(rig.body(hammer).total_mass(), 800.0, 0.01);
    near(rig.physics.center_of_mass(hammer).unwrap(), Vec3::X * 1.75, 1e-4);
}

#[test]
fn a_cone_has_the_mass_centre_and_inertia_of_a_true_one() {
    let mut rig = Rig::floor();
    let cone = rig.spawn((at(0.0, 1.2, 0.0), Collider::cone(1.0, 2.0), RigidBody::dynamic().with_density(3.0)));
    rig.run(60);
    near(rig.body(cone).total_mass(), 2.0 * PI, 0.02);
    near(rig.physics.center_of_mass(cone).unwrap().y, 0.5, 0.005);
    near(spin_from(RigidBody::dynamic(), Collider::cone(1.0, 2.0), Vec3::Y * 0.3).y, 1.0, 0.01);
}

#[test]
fn a_turned_collider_lies_on_its_side_and_turns_its_inertia() {
    let log = Collider::cylinder(0.5, 4.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    near(spin_from(RigidBody::dynamic(), log.clone(), Vec3::X * 0.125).x, 1.0, 0.01);
    let mut rig = Rig::floor();
    let log = rig.dynamic(at(0.0, 0.6, 0.0), log);
    rig.run(60);
    near(rig.pos(log).y, 0.5, 0.005);
    near(rig.pose(log).rotation * Vec3::X, Vec3::X, 0.01);
}

#[test]
fn a_tilted_body_with_two_rotation_locks_gains_no_energy() {
    let mut rig = Rig::floor();
    let place = at(0.0, 2.0, 0.0).with_rotation(Quat::from_scaled_axis(vec3(0.5, 0.3, 0.7)));
    let body = RigidBody::dynamic().with_lock(LockedAxes::ROT_X | LockedAxes::ROT_Z);
    let plank = rig.spawn((place, Collider::cuboid(vec3(2.0, 0.2, 0.5)), body.with_angular_velocity(Vec3::Y)));
    assert!(greatest(rig.track(300, |rig| rig.body(plank).angular_velocity.length())) < 3.0);
    assert!(rig.body(plank).is_sleeping());
}

#[test]
fn crates_that_start_in_one_place_part_gently() {
    let mut rig = Rig::floor();
    let crates = [0; 3].map(|_| rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0)));
    // Three high is as far as they need go.
    assert!(greatest(rig.track(240, |rig| greatest(crates.map(|one| rig.pos(one).y)))) < 4.0);
    assert!(crates.iter().all(|&one| rig.physics.penetrations(one).iter().all(|other| other.depth < 0.01)));
}

#[test]
fn a_body_that_is_spawned_disabled_has_its_mass() {
    let mut rig = Rig::new();
    let shell = rig.spawn((at(0.0, 0.0, 0.0), cube(0.5), RigidBody::dynamic().with_density(80.0).with_enabled(false)));
    rig.spawn((at(1.0, 0.0, 0.0), cube(1.0).with_density(3.0), Parent(shell)));
    rig.run(1);
    near(rig.body(shell).total_mass(), 13.0, 1e-3);
}

#[test]
fn a_crate_that_lands_deep_in_a_pallet_comes_out_of_it() {
    for (mass, fall) in [30.0, 45.0, 60.0, 100.0, 400.0].into_iter().flat_map(|mass| [(mass, 1.0), (mass, 3.0)]) {
        let mut rig = Rig::floor();
        rig.spawn((at(0.0, 0.07, 0.0), Collider::cuboid(vec3(1.2, 0.14, 1.0)), RigidBody::dynamic().with_mass(10.0)));
        let load = rig.spawn((at(0.05, 0.64 + fall, 0.03), cube(1.0), RigidBody::dynamic().with_mass(mass)));
        rig.run(180);
        assert!((rig.pos(load).y - 0.64).abs() < 0.005, "{mass} kg from {fall} m: {}", rig.pos(load));
    }
}
