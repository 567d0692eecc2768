use std::fs;
use std::path::PathBuf;

use super::*;
use crate::draw::Drawables;
use crate::edit::Preset;
use crate::rescue::Rescuer;

/// An editor on `level.toml`, whose rescuer writes only when it is told to.
fn editor(folder: &Path) -> (Session, Rescuer) {
    let mut session = opened(&folder.join("level.toml"));
    let rescuer = Rescuer::default();
    session.attach_rescuer(rescuer.clone());
    (session, rescuer)
}

fn folder() -> (tempfile::TempDir, PathBuf, [PathBuf; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let [level, first, second] =
        ["level.toml", "level.rescued-1.toml", "level.rescued-2.toml"].map(|name| folder.path().join(name));
    fs::write(&level, [LEVEL, DOOR].concat()).unwrap();
    (folder, level, [first, second])
}

#[test]
fn after_any_edits_the_rescue_file_is_what_a_save_would_write() {
    for seed in 0..4 {
        let (folder, level, [rescued, _]) = folder();
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut session, rescuer) = editor(folder.path());
        for turn in 0..60 {
            session.selection = Vec::from_iter(random.choice(session.entities()));
            match random.u8(0..10) {
                0 => add_preset(&mut session, Preset::Box, &mut Drawables::default()),
                1 => {
                    add_preset(&mut session, Preset::Joint(topple_physics::JointKind::Hinge), &mut Drawables::default())
                }
                2 => duplicate_selection(&mut session),
                3 => delete_selection(&mut session),
                4 => SelectionDrag::begin(&session).apply(&mut session, Delta::Move(Vec3::Y)),
                5 | 6 => session.undo(),
                7 => session.redo(),
                8 if turn % 3 == 0 => session.save(&level).unwrap(),
                _ => {
                    session.step_once();
                    session.keep_result();
                }
            }
            session.end_gesture();
            if random.bool() {
                rescuer.flush();
                let wanted =
                    session.is_unsaved().then(|| session.document.scene.to_text(&session.world, &level).unwrap());
                assert_eq!(fs::read_to_string(&rescued).ok(), wanted, "seed {seed}, turn {turn}");
            }
        }
    }
}

#[test]
fn work_that_was_left_behind_is_recovered_with_its_gravity_and_goes_once_saved() {
    let (folder, level, [rescued, _]) = folder();
    fs::write(level.with_file_name("physics.toml"), "").unwrap();
    let (mut lost, rescuer) = editor(folder.path());
    lost.drag("box", Delta::Move(Vec3::X));
    lost.set_gravity(Vec3::Y * -1.5);
    // What a run does is not part of the level.
    lost.steps(5);
    rescuer.finish();

    let (first, rescuer) = editor(folder.path());
    assert_eq!((first.backup.left_behind.as_slice(), first.position("box").x), (std::slice::from_ref(&rescued), 0.0));
    let mut session = first.recover(&rescued).unwrap();
    session.attach_rescuer(rescuer.clone());
    rescuer.flush();
    assert_eq!((session.title().as_str(), session.physics.gravity().y), ("Topple - level.toml* - paused", -1.5));
    assert!(rescued.exists() && session.backup.left_behind.is_empty());
    session.save(&level).unwrap();
    rescuer.flush();
    assert_eq!(fs::read_to_string(&level).unwrap(), [LEVEL, DOOR].concat().replace("[0, 5, 0]", "[1, 5, 0]"));
    assert!(!rescued.exists() && fs::read_to_string(level.with_file_name("physics.toml")).unwrap().contains("-1.5"));
}

#[test]
fn editors_of_one_level_leave_each_others_files_alone() {
    let (folder, _, files) = folder();
    let mut editors = [1.0, 2.0].map(|x| {
        let (mut session, rescuer) = editor(folder.path());
        session.drag("box", Delta::Move(Vec3::X * x));
        rescuer.flush();
        (session, rescuer)
    });
    let positions = || files.each_ref().map(|file| file.exists().then(|| opened(file).position("box").x));
    assert_eq!(positions(), [Some(1.0), Some(2.0)]);
    let (mut third, third_rescuer) = editor(folder.path());
    assert!(third.backup.left_behind.is_empty() && third.recover(&files[0]).is_err());
    assert!(third.backup.delete_left_behind(&files[0]).is_err());

    // The first one's file is deleted by hand, and the third takes the name.
    fs::remove_file(&files[0]).unwrap();
    third.drag("box", Delta::Move(Vec3::X * 3.0));
    third_rescuer.flush();
    for (session, _) in editors.iter_mut() {
        session.backup.detach().unwrap().finish();
    }
    assert_eq!(positions(), [Some(3.0), None]);
}

#[test]
fn an_old_rescue_file_with_its_bodies_spread_out_puts_them_back() {
    let (_folder, level, [rescued, _]) = folder();
    let positions = "# Spread out from: [[\"box\",[0.0,7.0,0.0]]]\n";
    fs::write(&rescued, [positions, LEVEL, DOOR].concat()).unwrap();
    let recovered = opened(&level).recover(&rescued).unwrap();
    assert_eq!(["box", "door"].map(|name| recovered.position(name).y), [7.0, 2.0]);
}
