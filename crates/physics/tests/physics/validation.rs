//! A bad value is told once, by entity and field, and harms nothing.

use crate::fixture::*;

const NAN: f32 = f32::NAN;

#[test]
fn each_bad_value_is_reported_once_and_the_stack_stands() {
    type Spoil = fn(&Rig, Entity);
    let faults: [(&str, Spoil); 19] = [
        ("position", |rig, e| rig.edit::<Transform>(e).position.x = NAN),
        ("position", |rig, e| rig.edit::<Transform>(e).position.y = 1e30),
        ("rotation", |rig, e| rig.edit::<Transform>(e).rotation = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)),
        ("scale", |rig, e| rig.edit::<Transform>(e).scale.z = 0.0),
        ("mass", |rig, e| rig.edit::<RigidBody>(e).mass = Mass::Total(0.0)),
        ("density", |rig, e| rig.edit::<RigidBody>(e).mass = Mass::Density(-1.0)),
        ("velocity", |rig, e| rig.edit::<RigidBody>(e).velocity.x = NAN),
        ("angular_velocity", |rig, e| rig.edit::<RigidBody>(e).angular_velocity.x = f32::INFINITY),
        ("acceleration", |rig, e| rig.edit::<RigidBody>(e).acceleration.x = NAN),
        ("gravity_scale", |rig, e| rig.edit::<RigidBody>(e).gravity_scale = NAN),
        ("drag", |rig, e| rig.edit::<RigidBody>(e).drag = -1.0),
        ("max_speed", |rig, e| rig.edit::<RigidBody>(e).max_speed = Some(NAN)),
        ("force", |rig, e| rig.edit::<RigidBody>(e).apply_force(Vec3::NAN)),
        ("point", |rig, e| rig.edit::<RigidBody>(e).apply_impulse_at(Vec3::X, Vec3::INFINITY)),
        ("size", |rig, e| rig.edit::<Collider>(e).shape = Shape::Cuboid { size: vec3(1.0, 0.0, 1.0) }),
        ("height", |rig, e| rig.edit::<Collider>(e).shape = Shape::Capsule { radius: 1.0, height: 1.0 }),
        ("offset", |rig, e| rig.edit::<Collider>(e).offset = Vec3::NAN),
        ("friction", |rig, e| rig.edit::<Collider>(e).friction = NAN),
        ("restitution", |rig, e| rig.edit::<Collider>(e).restitution = 2.0),
    ];
    for (field, spoil) in faults {
        let mut rig = Rig::floor();
        let low = rig.spawn((Name::new("low"), at(0.0, 0.5, 0.0), cube(1.0), RigidBody::dynamic()));
        let high = rig.dynamic(at(0.0, 1.5, 0.0), cube(1.0));
        rig.run(3);
        for _ in 0..30 {
            spoil(&rig, low);
            rig.run(1);
        }
        rig.run(30);
        assert_eq!(
            rig.problems.iter().map(|problem| (problem.entity, &*problem.field)).collect::<Vec<_>>(),
            [(low, field)]
        );
        assert!(rig.problems[0].to_string().starts_with(&format!("\"low\": `{field}` ")), "{}", rig.problems[0]);
        near(rig.world.get::<&Transform>(low).unwrap().position, Vec3::Y * 0.5, 0.01);
        near(rig.pos(high), Vec3::Y * 1.5, 0.01);
        assert!(rig.vel(low).is_finite());
    }
}

#[test]
fn good_fields_beside_a_bad_one_act_and_a_mended_fault_is_told_again_when_it_returns() {
    let mut rig = Rig::space();
    let ball = rig.dynamic(Transform::IDENTITY, cube(1.0));
    rig.run(1);
    for (scale, problems, standing) in [(0.0, 1, 1), (2.0, 1, 0), (0.0, 2, 1)] {
        *rig.edit::<Transform>(ball) = at(7.0 + problems as f32, 0.0, 0.0).with_scale(Vec3::splat(scale));
        rig.run(2);
        assert_eq!((rig.problems.len(), rig.physics.standing_problems().len()), (problems, standing));
        near(rig.physics.bounds(ball).unwrap().center().x, 7.0 + problems as f32, 1e-5);
    }
    near(rig.physics.bounds(ball).unwrap().size().x, 2.0, 1e-5);
}

#[test]
fn a_body_spawned_with_no_good_place_waits_for_one() {
    let mut rig = Rig::new();
    let ball = rig.dynamic(Transform::IDENTITY.with_scale(Vec3::ZERO), cube(1.0));
    let lost = rig.spawn((cube(1.0), RigidBody::dynamic()));
    rig.run(10);
    assert_eq!(
        rig.problems.iter().map(|problem| (problem.entity, &*problem.field)).collect::<Vec<_>>(),
        [(ball, "scale"), (lost, "transform")]
    );
    rig.edit::<Transform>(ball).scale = Vec3::ONE;
    rig.run(60);
    near(rig.vel(ball).y, -G, 1e-3);
}

#[test]
fn good_values_that_overflow_together_stay_finite() {
    let mut rig = Rig::floor();
    let mote = rig.spawn((at(0.0, 9.0, 0.0), Collider::sphere(1e-4), RigidBody::dynamic().with_mass(1e-9)));
    let vast =
        rig.spawn((at(0.0, 9e6, 0.0).with_scale(Vec3::splat(1e6)), cube(1e7), RigidBody::dynamic().with_density(1e12)));
    rig.edit::<Collider>(vast).layers = Layers::NONE;
    let block = rig.dynamic(at(5.0, 0.5, 0.0), cube(1.0));
    for _ in 0..700 {
        rig.edit::<RigidBody>(mote).apply_impulse_at(Vec3::splat(1e15), Vec3::X * 1e7);
        rig.edit::<RigidBody>(mote).apply_force_at(Vec3::splat(1e15), Vec3::X * 1e7);
        rig.edit::<RigidBody>(mote).velocity = Vec3::Y * 1e6;
        rig.run(1);
    }
    rig.edit::<RigidBody>(mote).velocity = Vec3::Y * 1e6;
    rig.run(700);
    assert!([mote, vast].iter().all(|&e| rig.pose(e).validate().is_ok() && rig.vel(e).is_finite()));
    assert_eq!(
        rig.problems.iter().map(|problem| (problem.entity, &*problem.field)).collect::<Vec<_>>(),
        [(mote, "position")]
    );
    near(rig.pos(block), vec3(5.0, 0.5, 0.0), 0.01);
}

#[test]
fn a_bad_argument_is_an_error_that_changes_nothing() {
    let mut rig = Rig::new();
    for dt in [0.0, -1.0, NAN, f32::INFINITY] {
        assert!(rig.physics.fixed_update(&mut rig.world, dt).unwrap_err().to_string().contains("`dt`"));
    }
    assert_eq!(rig.physics.set_gravity(Vec3::NAN).unwrap_err().field, "gravity");
    assert_eq!((rig.physics.step_count(), rig.physics.gravity().y), (0, -G));
    assert_eq!(Mesh::new(vec![Vec3::ZERO], vec![[0, 0, 1]]).unwrap_err().field, "triangles");
    assert_eq!(Collider::hull(&[Vec3::NAN]).unwrap_err().field, "points");
    assert!(FixedClock::new(0.0).is_err());
}

#[test]
fn a_shape_that_lacks_its_mesh_leaves_the_last_good_one() {
    let mut rig = Rig::floor();
    let crate_ = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
    rig.run(5);
    rig.edit::<Collider>(crate_).shape = Shape::MeshBox;
    rig.run(60);
    assert_eq!(rig.problems.iter().map(|problem| &*problem.field).collect::<Vec<_>>(), ["shape"]);
    near(rig.pos(crate_).y, 0.5, 0.01);
    rig.world.insert_one(crate_, boxes(&[(Vec3::splat(-0.25), Vec3::splat(0.25))])).unwrap();
    rig.run(60);
    near(rig.pos(crate_).y, 0.25, 0.01);
}
