//! Bodies that are switched off and on.

use crate::fixture::*;

#[test]
fn a_disabled_body_is_not_there_and_goes_on_as_it_was() {
    let mut rig = Rig::space();
    let shot = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X)));
    rig.spawn((Parent(shot), at(0.0, 2.0, 0.0), cube(1.0)));
    rig.run(60);
    rig.edit::<RigidBody>(shot).enabled = false;
    rig.run(60);
    near(rig.pos(shot), Vec3::X, 1e-4);
    assert_eq!(rig.physics.cast_ray(vec3(1.0, 9.0, 0.0), Vec3::NEG_Y, 20.0, &Filter::default()), None);
    rig.edit::<RigidBody>(shot).enabled = true;
    rig.run(60);
    near(rig.pos(shot), Vec3::X * 2.0, 1e-4);
    near(rig.physics.cast_ray(vec3(2.0, 9.0, 0.0), Vec3::NEG_Y, 20.0, &Filter::default()).unwrap().distance, 6.5, 1e-4);
}

#[test]
fn what_slept_on_a_disabled_body_falls_and_its_joint_holds_again_when_it_is_back() {
    let mut rig = Rig::floor();
    let [low, high] = [0.5, 1.5].map(|y| rig.dynamic(at(0.0, y, 0.0), cube(1.0)));
    let lamp = rig.dynamic(at(9.0, 5.0, 0.0), cube(1.0));
    rig.spawn((Joint::ball(lamp, None, vec3(9.0, 6.0, 0.0)),));
    rig.run_until_asleep(high);
    for enabled in [false, true] {
        rig.edit::<RigidBody>(low).enabled = false;
        rig.edit::<RigidBody>(lamp).enabled = enabled;
        rig.run(90);
    }
    near(rig.pos(high).y, 0.5, 0.01);
    near(rig.pos(lamp).y, 5.0, 0.01);
}
