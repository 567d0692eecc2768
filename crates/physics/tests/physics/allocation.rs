//! A steady step takes nothing from the Rust heap.

use crate::fixture::*;

#[test]
fn a_steady_step_with_every_feature_allocates_nothing() {
    let mut rig = Rig::floor();
    let awake = RigidBody::dynamic().with_can_sleep(false);
    let blocks: Vec<Entity> =
        (0..20).map(|n| rig.spawn((at(2.0 * n as f32, 0.5, 0.0), cube(1.0), awake.clone()))).collect();
    rig.spawn((at(0.0, 1.0, 0.0), Parent(blocks[0]), cube(0.5)));
    rig.spawn((Joint::rope(blocks[1], blocks[2], 3.0).with_break_force(1e6),));
    rig.spawn((at(10.0, 0.0, 0.0), Collider::cuboid(vec3(6.0, 0.5, 6.0)), Field::water().with_density(0.5)));
    rig.spawn((at(0.0, 3.0, 9.0), cube(1.0).with_one_way(true)));
    rig.spawn((at(0.0, 4.0, 9.0), cube(1.0), awake.with_gravity_scale(0.5)));
    rig.spawn((
        at(0.0, 9.0, 20.0),
        cube(1.0),
        RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X * 0.1),
    ));
    let lift = rig.spawn((at(0.0, 9.0, -9.0), cube(1.0), RigidBody::kinematic()));
    let mut run = || {
        for _ in 0..60 {
            rig.edit::<Transform>(lift).position.x += 0.01;
            rig.edit::<RigidBody>(blocks[9]).apply_force(Vec3::X);
            rig.physics.fixed_update(&mut rig.world, DT).unwrap();
            assert!(rig.physics.cast_ray(Vec3::Y * 9.0, Vec3::NEG_Y, 99.0, &Filter::default()).is_some());
        }
    };
    run();
    assert_eq!(allocation_counter::measure(run).count_total, 0);
}
