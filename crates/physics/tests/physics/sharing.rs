//! Equal colliders share their PhysX shapes, and nothing that a game sees may show it.

use crate::fixture::*;

/// Equal cubes of side 1 along X, at a pitch of 3.
fn row(rig: &mut Rig, y: f32, body: &RigidBody) -> [Entity; 4] {
    [0.0, 3.0, 6.0, 9.0].map(|x| rig.spawn((at(x, y, 0.0), cube(1.0), body.clone())))
}

fn under(rig: &Rig, x: f32, filter: &Filter) -> Option<Entity> {
    rig.physics.cast_ray(vec3(x, 9.0, 0.0), Vec3::NEG_Y, 99.0, filter).map(|hit| hit.entity)
}

#[test]
fn queries_tell_equal_colliders_apart() {
    for body in [RigidBody::dynamic(), RigidBody::kinematic(), RigidBody::fixed()] {
        let mut rig = Rig::space();
        let cubes = row(&mut rig, 0.0, &body);
        rig.sync();
        for (x, entity) in [0.0, 3.0, 6.0, 9.0].into_iter().zip(cubes) {
            assert_eq!(under(&rig, x, &Filter::default()), Some(entity));
            assert_eq!(under(&rig, x, &Filter::default().excluding(entity)), None);
        }
        let all = rig.physics.cast_ray_all(Vec3::NEG_X * 5.0, Vec3::X, 99.0, &Filter::default());
        assert_eq!(all.iter().map(|hit| hit.entity).collect::<Vec<_>>(), cubes);
    }
}

#[test]
fn contacts_name_the_right_ones_of_equal_colliders() {
    for (base, ccd) in
        [RigidBody::fixed(), RigidBody::kinematic()].iter().flat_map(|base| [(base, false), (base, true)])
    {
        let mut rig = Rig::new();
        let bases = row(&mut rig, 0.0, base);
        let speed = if ccd { 200.0 } else { 0.0 };
        let falling = row(&mut rig, 2.0, &RigidBody::dynamic().with_ccd(ccd).with_velocity(Vec3::NEG_Y * speed));
        rig.run(60);
        let mut met: Vec<_> =
            rig.begins().iter().map(|contact| (contact.a.min(contact.b), contact.a.max(contact.b))).collect();
        met.sort();
        met.dedup();
        assert_eq!(met, bases.into_iter().zip(falling).collect::<Vec<_>>());
        falling.into_iter().for_each(|cube| near(rig.pos(cube).y, 1.0, 0.01));
    }
}

#[test]
fn an_edit_or_a_despawn_of_one_leaves_its_equals_alone() {
    let mut rig = Rig::floor();
    let [gone, grown, ghost, kept] = row(&mut rig, 0.5, &RigidBody::dynamic());
    rig.run_until_asleep(kept);
    rig.world.despawn(gone).unwrap();
    rig.edit::<Transform>(grown).scale = Vec3::splat(1.5);
    rig.edit::<Collider>(ghost).collides_with = Layers::NONE;
    let late = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
    rig.run(120);
    near(rig.pos(grown).y, 0.75, 0.01);
    assert!(rig.pos(ghost).y < -10.0);
    for (x, entity) in [(0.0, late), (9.0, kept)] {
        near(rig.pos(entity).y, 0.5, 0.01);
        assert_eq!(under(&rig, x, &Filter::default()), Some(entity));
    }
}

#[test]
fn equal_pieces_from_unequal_colliders_keep_their_own_surfaces() {
    let mut rig = Rig::new();
    let tile = Collider::cuboid(vec3(20.0, 1.0, 2.0));
    let speeds = [0.0, 1.0, 2.0, 1.0];
    let riders = [0, 1, 2, 3].map(|lane| {
        let z = lane as f32 * 3.0;
        rig.spawn((at(0.0, -0.5, z), tile.clone().with_surface_velocity(Vec3::X * speeds[lane])));
        rig.dynamic(at(0.0, 0.5, z), cube(1.0))
    });
    rig.run(60);
    riders.into_iter().zip(speeds).for_each(|(rider, speed)| near(rig.vel(rider).x, speed, 0.02));
}

#[test]
fn a_joint_made_between_bodies_that_touch_lets_them_through_until_it_goes() {
    for part_is_a in [true, false] {
        let mut rig = Rig::floor();
        let bases = row(&mut rig, 3.0, &RigidBody::fixed());
        let parts = row(&mut rig, 4.0, &RigidBody::dynamic());
        rig.run(10);
        let (a, b) = if part_is_a { (parts[2], bases[2]) } else { (bases[2], parts[2]) };
        let rail = rig.spawn((Joint::slider(a, b, Vec3::Y),));
        // A fall of 0.2 m.
        rig.run(12);
        near(rig.pos(parts[2]).y, 4.0 - 0.5 * G * 0.04, 0.03);
        near(rig.pos(parts[1]).y, 4.0, 0.01);
        rig.world.despawn(rail).unwrap();
        rig.run(120);
        near(rig.pos(parts[2]).y, 4.0, 0.01);
    }
}
