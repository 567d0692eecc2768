//! What the fitting makes of figures, however they are rigged, turned and scaled.

use fastrand::Rng;
use topple_physics::ragdoll::{Ragdoll, RagdollDesc, Skeleton};

use super::figures::*;
use crate::fixture::*;

fn any_space(seed: u64) -> Transform {
    let random = &mut Rng::with_seed(seed);
    at(random.f32(), random.f32(), 0.0)
        .with_rotation(any_turn(random))
        .with_scale(Vec3::splat(100_f32.powf(random.f32() * 1.5 - 0.5)))
}

fn names(desc: &RagdollDesc) -> Vec<&str> {
    let mut names: Vec<&str> = desc.parts.iter().map(|part| &*desc.bones[part.bone].name).collect();
    names.sort_unstable();
    names
}

/// The axis about which a hinge folds, where the figure faces +Z. `None` for another joint.
fn fold(figure: &Figure, desc: &RagdollDesc, bone: &str) -> Option<Vec3> {
    let part = &desc.parts[desc.part_of(bone).unwrap()];
    let joint = part.joint.filter(|joint| joint.swing.is_none())?;
    assert!(joint.twist[0] > -0.1 && joint.twist[1] > 2.0, "{bone}: {:?}", joint.twist);
    Some(figure.space.rotation.inverse() * figure.bones[part.bone].2.rotation * joint.frame * Vec3::X)
}

#[test]
fn any_rig_of_a_person_gives_the_same_body() {
    let sided = ["arm", "foot", "forearm", "hand", "shin", "thigh"];
    let mut wanted: Vec<String> =
        ["left", "right"].iter().flat_map(|side| sided.map(|name| format!("{side} {name}"))).collect();
    wanted.extend(["belly", "chest", "neck", "pelvis"].map(String::from));
    wanted.sort();
    for (seed, style) in (0..24).zip([Style::Plain, Style::TwistBones, Style::Divided, Style::Controls].iter().cycle())
    {
        let figure = Figure::person(*style, any_space(seed), seed);
        let desc = figure.fit();
        assert_eq!(names(&desc), wanted, "{style:?}, seed {seed}");
        for (bone, parent) in [("left foot", "left shin"), ("right arm", "chest"), ("left thigh", "pelvis")] {
            assert_eq!(desc.parts[desc.part_of(bone).unwrap()].joint.map(|joint| joint.parent), desc.part_of(parent));
        }
        assert_eq!(desc.part_of("left finger 2"), desc.part_of("left hand"));
        // A shin goes backwards, and a forearm forwards.
        for (bone, axis) in
            [("left shin", Vec3::X), ("right shin", Vec3::X), ("left forearm", -Vec3::Y), ("right forearm", Vec3::Y)]
        {
            near(fold(&figure, &desc, bone).unwrap(), axis, 0.01);
        }
        assert_eq!(desc.parts.iter().filter(|part| part.joint.is_some_and(|joint| joint.swing.is_none())).count(), 4);
    }
}

#[test]
fn a_dogs_legs_fold_as_a_dogs_do() {
    for seed in 0..12 {
        let figure = Figure::dog(any_space(seed), seed);
        let desc = figure.fit();
        for (bone, axis) in [("left forearm", -Vec3::X), ("right shin", Vec3::X), ("left hock", -Vec3::X)] {
            near(fold(&figure, &desc, bone).unwrap(), axis, 0.01);
        }
        assert_eq!([fold(&figure, &desc, "tip"), fold(&figure, &desc, "head")], [None; 2]);
    }
}

#[test]
fn poses_show_that_a_robots_knees_bend_the_other_way() {
    let mut robot = person();
    let crouch = robot.posed(|name| Quat::from_rotation_x(if name.ends_with("shin") { -0.8 } else { 0.0 }));
    robot.skeleton.add_pose(&crouch);
    near(fold(&robot, &robot.fit(), "left shin").unwrap(), -Vec3::X, 0.01);
}

#[test]
fn the_mass_is_shared_out_within_sane_ratios() {
    for desc in [person().fit(), Figure::dog(Transform::IDENTITY, 0).fit()] {
        near(desc.parts.iter().map(|part| part.mass).sum(), 70.0, 1e-3);
        for part in &desc.parts[1..] {
            let ratio = part.mass / desc.parts[part.joint.unwrap().parent].mass;
            assert!((0.24..4.01).contains(&ratio), "{ratio}");
        }
    }
}

#[test]
fn a_new_ragdoll_stays_as_it_is_at_any_scale_and_in_a_mirror() {
    for scale in [Vec3::ONE, Vec3::splat(0.2), vec3(-3.0, 3.0, 3.0), vec3(1.0, -1.0, 1.0)] {
        for desc in [person().fit(), Figure::dog(Transform::IDENTITY, 0).fit()] {
            let (mut rig, rest) = (Rig::space(), desc.pose(&[]));
            let root = rig.spawn((at(1.0, 2.0, 3.0).with_rotation(Quat::from_rotation_z(0.6)).with_scale(scale),));
            let doll = Ragdoll::spawn(&mut rig.world, root, desc, &rest).unwrap();
            let speeds = rig.track(30, |rig| greatest(doll.parts().iter().map(|&part| rig.vel(part).length())));
            assert!(greatest(speeds) < 0.01 && rig.problems.is_empty(), "at {scale}: {:?}", rig.problems);
        }
    }
}

#[test]
fn random_skeletons_give_valid_ragdolls() {
    for seed in 0..150 {
        let (random, mut skeleton) = (&mut Rng::with_seed(seed), Skeleton::new());
        let count = random.usize(1..60);
        let point = |random: &mut Rng| Vec3::from_array([(); 3].map(|()| random.i32(-2..3) as f32 * 0.1));
        for bone in 0..count {
            let parent = (bone > 0 && random.f32() < 0.9).then(|| random.usize(bone.saturating_sub(3)..bone));
            let scale = Vec3::splat(*random.choice(&[1.0, 1.0, 1.0, 1.0, 0.0, -1.0]).unwrap());
            skeleton.add_bone("bone", parent, Transform::from_position(point(random)).with_scale(scale));
        }
        skeleton.add_vertex(Vec3::ONE, [(0, 1.0)]);
        for _ in 0..random.usize(1..200) {
            skeleton.add_vertex(point(random), [(); 2].map(|()| (random.usize(..count), 0.1 + random.f32())));
        }
        let desc = RagdollDesc::fit(&skeleton, 5.0).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(desc.parts.len() <= 24);
    }
}

#[test]
fn a_description_is_stored_whole_and_a_bad_one_is_refused_by_its_field() {
    let desc = person().fit();
    assert_eq!(serde_json::from_str::<RagdollDesc>(&serde_json::to_string(&desc).unwrap()).unwrap(), desc);

    let fault = |edit: fn(&mut RagdollDesc)| {
        let (mut desc, mut world) = (desc.clone(), World::new());
        edit(&mut desc);
        let (root, pose) = (world.spawn((Transform::IDENTITY,)), desc.pose(&[]));
        let error = Ragdoll::spawn(&mut world, root, desc, &pose).unwrap_err().to_string();
        assert_eq!(world.len(), 1);
        error
    };
    assert!(fault(|desc| desc.parts[3].mass = 0.0).contains("`parts[3].mass`"));
    assert!(fault(|desc| desc.parts[2].joint.as_mut().unwrap().parent = 9).contains("`parts[2].joint`"));
    assert!(fault(|desc| desc.parts[1].bone = 999).contains("`parts[1].bone`"));
    assert!(fault(|desc| desc.ignored_pairs.push([1, 99])).contains("`ignored_pairs`"));

    let mut skeleton = Skeleton::new();
    skeleton.add_bone("lone", None, Transform::IDENTITY);
    assert_eq!(RagdollDesc::fit(&skeleton, 1.0).unwrap_err().field, "skeleton");
    skeleton.add_vertex(Vec3::ONE, [(4, 1.0)]);
    assert_eq!(RagdollDesc::fit(&skeleton, 1.0).unwrap_err().field, "weights");
}
