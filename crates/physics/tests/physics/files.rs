//! Files that are damaged, or that come from another build.

use crate::fixture::*;
use crate::formats::{HULLS, RECORDING, SAVE};

#[test]
fn any_damaged_byte_is_an_error() {
    for at in (0..SAVE.len()).step_by(7) {
        let mut bytes = SAVE.to_vec();
        bytes[at] ^= 0x10;
        assert!(Save::from_bytes(&bytes).is_err() && Save::from_bytes(&SAVE[..at]).is_err(), "byte {at}");
    }
    for at in (0..RECORDING.len()).step_by(7) {
        let mut bytes = RECORDING.to_vec();
        bytes[at] ^= 0x10;
        assert!(Recording::from_bytes(&bytes).is_err(), "byte {at}");
    }
    assert_eq!(Save::from_bytes(RECORDING).unwrap_err().to_string(), "this is not a Topple save but a recording");
    let newer = [&SAVE[..8], &[9, 0, 0, 0], &SAVE[12..]].concat();
    assert!(Save::from_bytes(&newer).unwrap_err().to_string().contains("version 9, from a newer Topple"));
}

#[test]
fn a_recording_cut_anywhere_opens_up_to_its_last_whole_step() {
    let cut = Recording::from_bytes(&RECORDING[..RECORDING.len() - 5]).unwrap();
    assert_eq!(cut.steps(), 0..=89);
    assert!(cut.warning().unwrap().contains("whole up to step 89"));
}

/// Changes the payload of each block with `change`, and mends the checksums.
pub fn resealed(file: &[u8], mut change: impl FnMut(u8, &mut [u8])) -> Vec<u8> {
    let (mut bytes, mut at) = (file.to_vec(), 12);
    while at < bytes.len() {
        let length = u32::from_le_bytes(bytes[at + 1..at + 5].try_into().unwrap()) as usize;
        let (head, payload) = bytes[at..at + 13 + length].split_at_mut(13);
        change(head[0], payload);
        head[5..9].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        let sum = crc32fast::hash(&head[..9]);
        head[9..].copy_from_slice(&sum.to_le_bytes());
        at += 13 + length;
    }
    bytes
}

#[test]
fn a_file_from_another_build_opens_with_a_warning() {
    let save = Save::from_bytes(&resealed(SAVE, |kind, payload| {
        payload[4..].iter_mut().filter(|_| kind == 1).for_each(|byte| *byte = b'x')
    }))
    .unwrap();
    assert!(save.warning().unwrap().contains("bits may differ"));
    let rig = Rig::new();
    assert_eq!(Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap().warning(), None);
}

/// `TOPPLE_FUZZ_ROUNDS` makes it run for longer.
#[test]
fn a_changed_file_with_good_checksums_is_refused_or_runs() {
    let rounds = std::env::var("TOPPLE_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let (mut opened, mut rig) = (0, Rig::new());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut spoil = |_, payload: &mut [u8]| {
            if random.usize(0..2000) < payload.len() {
                let byte = random.u8(..);
                payload[random.usize(0..payload.len())] =
                    *random.choice(&[0, 1, 2, 3, 0x4b, 0x7f, 0xff, byte]).unwrap();
            }
        };
        if seed % 2 == 0 {
            let Ok(save) = Save::from_bytes(&resealed(SAVE, &mut spoil)) else { continue };
            rig.physics.load(&mut rig.world, &save).unwrap();
        } else {
            let Ok(recording) = Recording::from_bytes(&resealed(RECORDING, &mut spoil)) else { continue };
            rig.physics.load_recording(&mut rig.world, &recording).unwrap();
            let step = *recording.steps().start() + 55;
            rig.physics.seek(&mut rig.world, step).unwrap();
        }
        rig.run(3);
        assert!(
            rig.world.query_mut::<&Transform>().into_iter().all(|transform| transform.validate().is_ok()),
            "seed {seed}"
        );
        opened += 1;
    }
    assert!(opened > rounds / 20, "{opened}");
}

#[test]
fn a_recording_that_ends_in_unwritten_room_opens() {
    for (kept, last) in [(RECORDING.len(), 90), (RECORDING.len() - 12, 89), (RECORDING.len() - 25, 89)] {
        let cut = Recording::from_bytes(&[&RECORDING[..kept], &[0; 4096]].concat()).unwrap();
        assert_eq!(cut.steps(), 0..=last);
    }
}

#[test]
fn only_an_optional_block_may_be_unknown() {
    let with_block = |kind: u8| {
        let block = [&[kind, 3, 0, 0, 0][..], &[0; 8], b"new"].concat();
        resealed(&[&HULLS[..12], &block, &HULLS[12..]].concat(), |_, _| {})
    };
    assert_eq!(Decomposition::from_bytes(&with_block(128)).unwrap(), Decomposition::from_bytes(HULLS).unwrap());
    assert!(Decomposition::from_bytes(&with_block(127)).unwrap_err().to_string().contains("kind 127"));
    assert!(Decomposition::from_bytes(&[HULLS, &[1]].concat()).is_err());
}

/// With each `from` in a block of `kind` turned into `to`: a file whose steps now come out otherwise.
fn with_number(file: &[u8], kind: u8, from: f32, to: f32) -> Vec<u8> {
    resealed(file, |found, payload| {
        for at in (4..=payload.len()).filter(|_| found == kind) {
            if payload[at - 4..at] == from.to_be_bytes() {
                payload[at - 4..at].copy_from_slice(&to.to_be_bytes());
            }
        }
    })
}

#[test]
fn an_exact_save_whose_steps_come_out_otherwise_loads_as_it_was_saved() {
    let mut rig = Rig::with(config(|config| config.exact = true));
    let ball = rig.spawn((Transform::IDENTITY, RigidBody::dynamic().with_velocity(Vec3::X * 1.234)));
    rig.run(9);
    let (saved, place) = (rig.physics.save(&rig.world).to_bytes(), rig.pos(ball));
    let save = Save::from_bytes(&with_number(&saved, 4, 1.234, 50.0)).unwrap();
    let ball = rig.physics.load(&mut rig.world, &save).unwrap().get(ball).unwrap();
    assert_eq!((rig.pos(ball), rig.physics.step_count(), rig.physics.diverged_at()), (place, 9, Some(1)));
    rig.run(51);
    near(rig.pos(ball).x, 1.234, 1e-4);
}

#[test]
fn a_replay_that_breaks_a_joint_at_another_time_loses_no_entity() {
    // A weight of 9.81 N.
    for (recorded, replayed) in [(1.25, 1234.5), (1234.5, 1.25)] {
        let (folder, mut rig) = (tempfile::tempdir().unwrap(), Rig::new());
        let path = folder.path().join("run.rec");
        rig.physics.record(&path).unwrap();
        let weight = rig.dynamic(Transform::IDENTITY, cube(1.0));
        rig.spawn((Joint::ball(weight, None, Vec3::Y).with_break_force(recorded),));
        rig.run(20);
        for name in ["late", "later"] {
            rig.spawn((Name::new(name), at(9.0, 0.0, 0.0), RigidBody::kinematic()));
            rig.run(5);
        }
        let recording = Recording::from_bytes(&with_number(&std::fs::read(&path).unwrap(), 4, recorded, replayed));
        rig.physics.load_recording(&mut rig.world, &recording.unwrap()).unwrap();
        rig.physics.seek(&mut rig.world, 30).unwrap();
        assert!(rig.physics.diverged_at().is_some());
        assert_eq!(rig.world.query_mut::<(&Name, &RigidBody)>().without::<&Joint>().into_iter().count(), 2);
    }
}
