//! The counts that PhysX keeps in 16 bits: shapes of an actor, and materials.

use crate::fixture::*;

fn top_at(rig: &Rig, x: f32, z: f32) -> Option<(Entity, Entity)> {
    rig.physics.cast_ray(vec3(x, 9.0, z), Vec3::NEG_Y, 99.0, &Filter::default()).map(|hit| (hit.entity, hit.body))
}

/// Tiles of 1 m in rows of 256, whose tops are at y = 0.
fn tiles(rig: &mut Rig, root: Entity, count: usize) -> Vec<Entity> {
    let tile = cube(1.0);
    (0..count).map(|n| rig.spawn((at((n % 256) as f32, -0.5, (n / 256) as f32), tile.clone(), Parent(root)))).collect()
}

#[test]
fn a_static_body_has_any_number_of_shapes() {
    let mut rig = Rig::new();
    let root = rig.spawn((Transform::IDENTITY, RigidBody::fixed()));
    let mut all = tiles(&mut rig, root, 65_000);
    rig.run(1);
    all.extend((0..3000).map(|n| rig.spawn((at(n as f32, -0.5, 300.0), cube(1.0), Parent(root)))));
    let crates = [(0.0, 0.0), (2999.0, 300.0)].map(|(x, z)| rig.dynamic(at(x, 1.0, z), cube(0.5)));
    rig.run(40);
    crates.into_iter().for_each(|body| near(rig.pos(body).y, 0.25, 0.01));

    rig.edit::<Transform>(root).position.x = 1.0;
    rig.world.despawn(all[67_990]).unwrap();
    rig.run(1);
    assert_eq!([top_at(&rig, 2991.0, 300.0), top_at(&rig, 2992.0, 300.0)], [None, Some((all[67_991], root))]);
    assert_eq!(rig.problems, []);
}

#[test]
fn a_moving_body_leaves_out_the_shapes_past_its_limit_until_it_has_room() {
    let mut rig = Rig::new();
    let root = rig.spawn((Transform::IDENTITY, RigidBody::kinematic()));
    let all = tiles(&mut rig, root, limits::SHAPES + 1);
    rig.run(2);
    let last = all[limits::SHAPES];
    assert!(matches!(&rig.problems[..], [problem] if problem.entity == last && problem.reason.contains("65,535")));
    assert_eq!([top_at(&rig, 254.0, 255.0), top_at(&rig, 255.0, 255.0)], [Some((all[65_534], root)), None]);

    rig.world.despawn(all[7]).unwrap();
    rig.run(1);
    assert_eq!((top_at(&rig, 255.0, 255.0), rig.physics.standing_problems()), (Some((last, root)), vec![]));
}

#[test]
fn a_collider_refused_for_its_material_comes_in_when_another_system_frees_one() {
    alone(|| {
        let (mut hoarder, mut rig) = (Rig::new(), Rig::new());
        let spawn = |n: u32| hoarder.spawn((at(2.0 * n as f32, 0.0, 0.0), cube(1.0).with_friction(1.0 + n as f32)));
        let hoard: Vec<Entity> = (0..65_535).map(spawn).collect();
        hoarder.sync();
        let late = rig.spawn((Transform::IDENTITY, cube(1.0)));
        rig.run(2);
        assert!(hoarder.physics.problems().is_empty() && top_at(&rig, 0.0, 0.0).is_none());
        assert!(matches!(&rig.problems[..], [problem] if problem.field == "friction"));

        hoarder.world.despawn(hoard[9]).unwrap();
        hoarder.sync();
        rig.run(1);
        assert_eq!((top_at(&rig, 0.0, 0.0), rig.physics.standing_problems()), (Some((late, late)), vec![]));
    });
}

#[test]
fn systems_keep_their_own_friction_while_others_make_and_drop_materials() {
    alone(|| {
        let slide = |thread: u32| {
            let mut rig = Rig::new();
            let mut clutter = Vec::new();
            for round in 0..40 {
                // The table grows past 128, 256 and so on, and is swept of the unused in between.
                clutter.drain(..clutter.len() / 4).for_each(|old| rig.world.despawn(old).unwrap());
                let unique = |n: u32| cube(1.0).with_friction(2.0 + (thread * 10_000 + round * 100 + n) as f32);
                clutter.extend((0..60).map(|n| rig.spawn((at(2.0 * n as f32, -9.0, 0.0), unique(n)))));
                let friction = 0.2 + 0.001 * (thread * 40 + round) as f32;
                let floor =
                    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(9.0, 1.0, 9.0)).with_friction(friction)));
                let body = RigidBody::dynamic().with_velocity(Vec3::X * 3.0);
                let puck =
                    rig.spawn((at(0.0, 0.1, 0.0), Collider::cuboid(vec3(1.0, 0.2, 1.0)).with_friction(friction), body));
                rig.run(6);
                near(rig.vel(puck).x, 3.0 - friction * G * 6.0 * DT, 0.02);
                clutter.push(floor);
                rig.edit::<Transform>(floor).position.y = -20.0;
                rig.world.despawn(puck).unwrap();
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|thread| _ = scope.spawn(move || slide(thread))));
    });
}
