//! Spawning, reading back, the three kinds of control, and history.

use topple_physics::ragdoll::{Control, Ragdoll, RagdollPose};

use super::figures::*;
use super::measures::error;
use crate::fixture::*;

fn spawn(rig: &mut Rig, figure: &Figure, bones: &[Transform]) -> Ragdoll {
    let (desc, root) = (figure.fit(), rig.spawn((Name::new("doll"), Transform::IDENTITY)));
    let pose = desc.pose(bones);
    Ragdoll::spawn(&mut rig.world, root, desc, &pose).unwrap()
}

/// A walk along +Z at 1.5 m/s, clear of the floor.
fn stride(figure: &Figure, doll: &Ragdoll, step: u64) -> RagdollPose {
    let at_time = |time: f32| doll.desc().pose(&figure.walking(time)).placed(at(0.0, 0.1, 1.5 * time));
    at_time(step as f32 * DT).after(&at_time((step as f32 - 1.0) * DT), DT)
}

fn mean_velocity(rig: &Rig, doll: &Ragdoll) -> Vec3 {
    doll.parts().iter().map(|&part| rig.vel(part) * rig.body(part).total_mass()).sum::<Vec3>() / 70.0
}

#[test]
fn any_pose_is_kept_and_read_back_even_past_the_limits() {
    let (mut rig, figure) = (Rig::space(), Figure::person(Style::Plain, Transform::IDENTITY, 3));
    let bones = figure.posed(|name| match name {
        "left shin" => Quat::from_rotation_x(-0.4),
        "right forearm" => Quat::from_rotation_x(1.0) * Quat::from_rotation_z(0.3),
        "left collar" | "left finger 1" => Quat::from_rotation_z(0.3),
        "belly" => Quat::from_rotation_y(1.0),
        _ => Quat::IDENTITY,
    });
    let doll = spawn(&mut rig, &figure, &bones);
    rig.run(30);
    let mut read = bones.clone();
    doll.desc().parts.iter().for_each(|part| read[part.bone] = Transform::IDENTITY);
    doll.read_pose(&rig.world, &mut read);
    for (read, given) in read.iter().zip(&bones) {
        near(read.position, given.position, 2e-3);
        near(read.rotation.angle_between(given.rotation), 0.0, 0.01);
    }
}

#[test]
fn the_bones_follow_their_bodies_whatever_they_hang_from() {
    let (mut rig, figure) = (Rig::floor(), Figure::person(Style::Controls, Transform::IDENTITY, 1));
    let doll = spawn(&mut rig, &figure, &[]);
    rig.run(90);
    let mut bones = figure.posed(|_| Quat::IDENTITY);
    doll.read_pose(&rig.world, &mut bones);
    let (pose, matrices) = (doll.desc().pose(&bones), doll.bone_matrices(&rig.world, &[]));
    for ((&body, part), read) in doll.parts().iter().zip(&doll.desc().parts).zip(pose.parts()) {
        near(read.position, rig.pos(body), 1e-4);
        assert!(matrices[part.bone].abs_diff_eq(rig.pose(body).to_matrix(), 1e-4));
    }
}

#[test]
fn it_goes_on_with_the_motion_that_it_had() {
    let (mut rig, figure) = (Rig::space(), person());
    let doll = spawn(&mut rig, &figure, &[]);
    for step in 0..20 {
        doll.follow(&rig.world, &rig.physics, &stride(&figure, &doll, step)).unwrap();
        rig.run(1);
        assert!(error(&rig, &doll, &figure.walking(step as f32 * DT)) < 0.1);
    }
    doll.go_limp(&rig.world, &rig.physics);

    let (pose, root) = (stride(&figure, &doll, 19).with_velocity(Vec3::X), rig.spawn((at(9.0, 0.0, 0.0),)));
    let twin = Ragdoll::spawn(&mut rig.world, root, doll.desc().clone(), &pose).unwrap();
    for (&own, &other) in doll.parts().iter().zip(twin.parts()) {
        near(rig.vel(own) + Vec3::X, rig.vel(other), 0.1);
        near(rig.body(own).angular_velocity, rig.body(other).angular_velocity, 0.02);
    }
    rig.run(30);
    near(mean_velocity(&rig, &doll), Vec3::Z * 1.5, 0.25);
}

#[test]
fn a_weak_arm_gives_way_to_a_hit_and_recovers() {
    let stray = |strength: f32| {
        let (mut rig, figure) = (Rig::space(), person());
        let doll = spawn(&mut rig, &figure, &[]);
        let (desc, hand) = (doll.desc(), doll.body_of("left hand").unwrap());
        let (arm, start) = (desc.part_of("left arm").unwrap(), rig.pos(hand));
        let of_part = |part| if desc.hangs_from(part, arm) { strength } else { 1.0 };
        doll.drive(&rig.world, &rig.physics, &desc.pose(&[]), of_part).unwrap();
        rig.edit::<RigidBody>(hand).apply_impulse(Vec3::Z * 6.0);
        let way = rig.track(180, |rig| rig.pos(hand).distance(start));
        (greatest(way.iter().copied()), way[179])
    };
    let [strong, weak, limp] = [1.0, 0.08, 0.0].map(stray);
    assert!(
        weak.0 > 2.0 * strong.0 && weak.1 < 0.01 && strong.1 < 0.01 && limp.1 > 0.1,
        "{strong:?} {weak:?} {limp:?}"
    );
}

#[test]
fn it_is_moved_and_despawned_as_one() {
    let (mut rig, figure) = (Rig::floor(), person());
    let doll = spawn(&mut rig, &figure, &[]);
    rig.run(400);
    let before: Vec<Vec3> = doll.parts().iter().map(|&part| rig.pos(part)).collect();
    rig.edit::<Transform>(doll.root()).position.x += 50.0;
    rig.run(5);
    doll.parts().iter().zip(before).for_each(|(&part, before)| near(rig.pos(part), before + Vec3::X * 50.0, 0.02));

    let up = doll.desc().pose(&figure.walking(0.3)).placed(at(0.0, 30.0, 0.0));
    doll.teleport(&rig.world, &up).unwrap();
    rig.run(6);
    doll.parts().iter().for_each(|&part| near(rig.vel(part), -Vec3::Y * G * 0.1, 0.05));
    near(rig.pos(doll.parts()[0]), vec3(50.0, 30.87, 0.0), 0.02);

    doll.despawn(&mut rig.world);
    rig.run(1);
    assert!(rig.world.len() == 1 && rig.problems.is_empty());
}

#[test]
fn a_bad_strength_or_pose_changes_nothing_and_a_lost_arm_is_passed_over() {
    let (mut rig, figure) = (Rig::floor(), person());
    let doll = spawn(&mut rig, &figure, &[]);
    let (rest, dogs) = (doll.desc().pose(&[]), Figure::dog(Transform::IDENTITY, 0).fit().pose(&[]));
    assert!(doll.drive(&rig.world, &rig.physics, &rest, |_| f32::NAN).unwrap_err().to_string().contains("`strength`"));
    assert!(doll.follow(&rig.world, &rig.physics, &dogs).unwrap_err().to_string().contains("`pose`"));
    assert_eq!(rig.body(doll.parts()[0]).kind, BodyKind::Dynamic);

    rig.world.despawn(doll.body_of("left forearm").unwrap()).unwrap();
    for _ in 0..60 {
        doll.drive(&rig.world, &rig.physics, &rest, |_| 1.0).unwrap();
        rig.run(1);
    }
    assert!(
        rig.pos(doll.body_of("left hand").unwrap()).y < 0.2 && rig.pos(doll.body_of("right hand").unwrap()).y > 1.3
    );
    assert!(doll.bone_matrices(&rig.world, &[]).iter().all(|matrix| matrix.is_finite()));
}

#[test]
fn changes_of_control_rewind_and_load_exactly() {
    let exact = || Rig::with(config(|config| (config.exact, config.history) = (true, 120)));
    let (mut rig, figure) = (exact(), person());
    rig.add_floor();
    let doll = spawn(&mut rig, &figure, &[]);
    rig.sync();
    let play = |rig: &mut Rig, doll: &Ragdoll, last: u64| {
        while rig.physics.step_count() < last {
            let step = rig.physics.step_count();
            let control = |part: usize| match step / 15 {
                0 | 4 => Control::Kinematic,
                1 if part == 0 => Control::Kinematic,
                1 | 3 => Control::Driven(0.5),
                _ => Control::Limp,
            };
            doll.control(&rig.world, &rig.physics, &stride(&figure, doll, step), control).unwrap();
            rig.run(1);
        }
        rig.physics.state_hash()
    };
    play(&mut rig, &doll, 20);
    let save = rig.physics.save(&rig.world).to_bytes();
    let hash = play(&mut rig, &doll, 100);
    for step in [75, 60, 44, 30, 15, 3] {
        rig.physics.rewind(&mut rig.world, step).unwrap();
        assert_eq!(play(&mut rig, &doll, 100), hash, "from step {step}");
    }

    let mut other = exact();
    let map = other.physics.load(&mut other.world, &Save::from_bytes(&save).unwrap()).unwrap();
    let found = Ragdoll::find(&other.world, map.get(doll.root()).unwrap(), doll.desc().clone()).unwrap();
    assert_eq!(play(&mut other, &found, 100), hash);
}

#[test]
fn a_hit_above_its_strength_makes_a_following_ragdoll_limp_and_does_not_stop_a_car() {
    for (mass, speed, goes_limp) in [(1200.0, 12.0, true), (1.0, 3.0, false)] {
        let (mut rig, figure) = (Rig::space(), Figure::person(Style::Plain, Transform::IDENTITY, 3));
        let doll = spawn(&mut rig, &figure, &[]);
        let pose = doll.desc().pose(&[]);
        doll.set_strength(&mut rig.world, Some(100.0)).unwrap();
        let body = RigidBody::dynamic().with_mass(mass).with_velocity(Vec3::Z * speed);
        let car = rig.spawn((at(0.0, 0.9, -2.0), Collider::cuboid(vec3(1.6, 0.8, 2.0)), body));
        for _ in 0..30 {
            doll.follow(&rig.world, &rig.physics, &pose).unwrap();
            rig.run(1);
        }
        assert_eq!(doll.is_knocked_down(&rig.world, &rig.physics), goes_limp);
        assert!(doll.parts().iter().all(|&part| (rig.body(part).kind == BodyKind::Dynamic) == goes_limp));
        if goes_limp {
            // Each of the parts that the car meets at once takes its strength.
            let taken = mass * (speed - rig.vel(car).z) - 70.0 * mean_velocity(&rig, &doll).z;
            assert!((99.0..100.0 * doll.parts().len() as f32).contains(&taken), "{taken}");
        }
    }
}
