//! How well ragdolls come to rest, and how well they follow. `--nocapture` shows the figures.

use std::sync::Arc;

use fastrand::Rng;
use topple_physics::ragdoll::{Ragdoll, RagdollDesc};

use super::figures::*;
use crate::fixture::*;

#[derive(Debug, Default)]
pub struct Rest {
    pub asleep: usize,
    pub limbs_under_ground: usize,
    /// The worst of each, in millimetres and degrees.
    pub gap: f32,
    pub past_limit: f32,
}

/// Each joint anywhere within its limits.
fn any_pose(desc: &RagdollDesc, random: &mut Rng) -> Vec<Transform> {
    let (rest, mut bones) = (desc.pose(&[]), desc.bones.iter().map(|bone| bone.rest).collect::<Vec<_>>());
    for (index, (part, joint)) in desc.parts.iter().enumerate().filter_map(|(n, part)| Some((n, (part, part.joint?)))) {
        let ([y, z], [low, high]) = (joint.swing.unwrap_or_default(), joint.twist);
        let way = Vec2::from_angle(random.f32() * 6.3) * random.f32();
        let turn = Quat::from_scaled_axis(vec3(0.0, way.x * y, way.y * z))
            * Quat::from_rotation_x(low + random.f32() * (high - low));
        let wanted = rest.parts()[joint.parent].rotation * joint.parent_frame * turn * joint.frame.inverse();
        bones[part.bone].rotation *= rest.parts()[index].rotation.inverse() * wanted;
    }
    bones
}

/// Drops them on hills, in any pose and any way up, and looks after 10 s.
pub fn drop_on_hills(desc: RagdollDesc, scale: f32, count: usize) -> Rest {
    let (mut rig, random, desc) = (Rig::with(PhysicsSystemConfig::default()), &mut Rng::with_seed(1), Arc::new(desc));
    let height = |n: usize| 0.5 * ((n % 81) as f32 * 0.6).sin() * ((n / 81) as f32 * 0.5).cos();
    let hills = Heightfield::new(&(0..81 * 81).map(height).collect::<Vec<_>>(), 81, Vec2::splat(80.0)).unwrap();
    let ground = rig.spawn((Transform::IDENTITY, Collider::heightfield(hills)));
    let drop = |n: usize| {
        let place = at((n % 10) as f32 * 6.0 - 27.0, 3.0, (n / 10) as f32 * 6.0 - 27.0).with_rotation(any_turn(random));
        let (root, pose) = (rig.spawn((place.with_scale(Vec3::splat(scale)),)), desc.pose(&any_pose(&desc, random)));
        Ragdoll::spawn(&mut rig.world, root, Arc::clone(&desc), &pose).unwrap()
    };
    let dolls: Vec<Ragdoll> = (0..count).map(drop).collect();
    rig.run(600);

    let (mut rest, is_ground) = (Rest::default(), |entity| entity == ground);
    for doll in &dolls {
        rest.asleep += usize::from(doll.parts().iter().all(|&part| rig.body(part).is_sleeping()));
        for (index, &part) in doll.parts().iter().enumerate() {
            let (centre, filter) = (rig.physics.center_of_mass(part).unwrap(), Filter::default().matching(&is_ground));
            rest.limbs_under_ground += usize::from(rig.physics.cast_ray(centre, -Vec3::Y, 9.0, &filter).is_none());
            let Some(joint) = doll.joint(index).map(|joint| *rig.edit::<Joint>(joint)) else { continue };
            let [a, b] = world_frames(&rig, &joint);
            rest.gap = rest.gap.max(1e3 * a.position.distance(b.position));
            rest.past_limit = rest.past_limit.max(past_limits(&joint, b.rotation.inverse() * a.rotation).to_degrees());
        }
    }
    rest
}

fn world_frames(rig: &Rig, joint: &Joint) -> [Transform; 2] {
    [(joint.a, joint.frame_a.unwrap()), (joint.b.unwrap(), joint.frame_b.unwrap())]
        .map(|(end, frame)| rig.pose(end) * Transform::from_position(frame.position).with_rotation(frame.rotation))
}

fn past_limits(joint: &Joint, turn: Quat) -> f32 {
    let swing = Quat::from_rotation_arc(Vec3::X, turn * Vec3::X);
    let twisted = swing.inverse() * turn * Vec3::Y;
    let (twist, [low, high], swing) = (twisted.z.atan2(twisted.y), joint.limits.unwrap(), swing.to_scaled_axis());
    let share = joint.swing_limit.map_or(f32::MAX, |y| (swing.y / y).hypot(swing.z / joint.swing_limit_z.unwrap()));
    (low - twist).max(twist - high).max(swing.length() * (1.0 - 1.0 / share))
}

/// The mean angle between the parts and a pose, the root aside, in degrees.
pub fn error(rig: &Rig, doll: &Ragdoll, bones: &[Transform]) -> f32 {
    let pose = doll.desc().pose(bones);
    let apart =
        |(&part, wanted): (&Entity, &Transform)| rig.edit::<Transform>(part).rotation.angle_between(wanted.rotation);
    doll.parts().iter().zip(pose.parts()).skip(1).map(apart).sum::<f32>().to_degrees() / (doll.parts().len() - 1) as f32
}

/// That error over 4 s of an animation, at full strength and with the root held.
pub fn following(desc: RagdollDesc, scale: f32, animation: impl Fn(f32) -> Vec<Transform>) -> f32 {
    let (mut rig, desc) = (Rig::new(), Arc::new(desc));
    let root = rig.spawn((Transform::IDENTITY.with_scale(Vec3::splat(scale)),));
    let pose =
        |step: u32| desc.pose(&animation((step + 1) as f32 * DT)).after(&desc.pose(&animation(step as f32 * DT)), DT);
    let doll = Ragdoll::spawn(&mut rig.world, root, Arc::clone(&desc), &pose(0)).unwrap();
    let tick = |step: u32| {
        doll.drive(&rig.world, &rig.physics, &pose(step), |_| 1.0).unwrap();
        rig.run(1);
        error(&rig, &doll, &animation((step + 1) as f32 * DT))
    };
    (1..=240).map(tick).sum::<f32>() / 240.0
}

#[test]
fn a_hundred_dropped_on_hills_come_to_rest_whole() {
    let rest = drop_on_hills(person().fit(), 1.0, 100);
    println!("{rest:?}");
    assert!(rest.asleep >= 95 && rest.limbs_under_ground == 0 && rest.gap < 5.0 && rest.past_limit < 3.0, "{rest:?}");
}

#[test]
fn a_violent_blow_on_its_lightest_part_does_not_tear_it() {
    let desc = Arc::new(person().fit());
    let random = &mut Rng::with_seed(1);
    for trial in 0..12 {
        let mut rig = Rig::with(config(|config| config.exact = trial % 2 == 1));
        let root = rig.spawn((Transform::IDENTITY,));
        let doll = Ragdoll::spawn(&mut rig.world, root, Arc::clone(&desc), &desc.pose(&[])).unwrap();
        // Limbs that hit each other at such speeds open their joints too, which is not what this is about.
        doll.parts().iter().for_each(|&part| rig.edit::<Collider>(part).collides_with = Layers::NONE);
        rig.run(2);
        let mass = |part: &&Entity| rig.body(**part).total_mass();
        let lightest = *doll.parts().iter().min_by(|a, b| mass(a).total_cmp(&mass(b))).unwrap();
        rig.edit::<RigidBody>(lightest).apply_impulse(any_turn(random) * Vec3::X * 200.0);
        let widest_gap = |rig: &Rig| {
            let frames = doll.joints().iter().map(|&joint| world_frames(rig, &rig.edit::<Joint>(joint)));
            greatest(frames.map(|[a, b]| a.position.distance(b.position)))
        };
        let gap = greatest(rig.track(60, widest_gap));
        // A wrist is about this thick.
        assert!(gap < 0.05, "trial {trial}: {gap} m");
    }
}

#[test]
fn a_driven_one_follows_a_walk() {
    let figure = person();
    let error = following(figure.fit(), 1.0, |time| figure.walking(time));
    println!("{error}°");
    assert!(error < 2.0, "{error}°");
}

/// The solver closes any gap within its first iterations, so with many of them a small gap throws a limb.
#[test]
fn a_pile_that_lands_with_many_iterations_throws_no_limb() {
    let mut rig = Rig::with(config(|config| config.solver.joint_iterations = 32));
    rig.add_floor();
    let random = &mut Rng::with_seed(2);
    let desc = Arc::new(person().fit());
    let mut parts = Vec::new();
    for level in 0..6 {
        let root = rig.spawn((at(0.3 * random.f32(), 2.0 + 2.0 * level as f32, 0.3 * random.f32()),));
        let pose = desc.pose(&any_pose(&desc, random));
        parts.extend(Ragdoll::spawn(&mut rig.world, root, Arc::clone(&desc), &pose).unwrap().parts().to_vec());
    }
    let fastest = greatest(rig.track(120, |rig| greatest(parts.iter().map(|&part| rig.vel(part).length()))));
    // The end of a limb that is whipped round can go twice as fast as the fall.
    assert!(fastest < 2.0 * (2.0 * G * 14.0).sqrt(), "{fastest}");
}
