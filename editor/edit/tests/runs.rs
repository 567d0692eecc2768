use std::time::Duration;

use topple_physics::{Event, PhysicsSystem, PhysicsSystemConfig};
use topple_scene::Color;

use super::*;
use crate::edit::BodyDrag;

/// The height of the box after free fall, by semi-implicit Euler steps.
fn height_after(steps: u32) -> f32 {
    5.0 - 9.81 * (steps * (steps + 1)) as f32 / 2.0 / 3600.0
}

#[test]
fn a_reset_brings_back_the_level_as_edited_and_the_run_repeats() {
    let mut session = session(LEVEL);
    session.drag("box", Delta::Move(Vec3::X));
    session.steps(90);
    let hash = session.physics.state_hash();
    session.select_named("box");
    delete_selection(&mut session);
    session.reset();
    assert_eq!((session.position("box"), session.undo_label()), (Vec3::new(1.0, 5.0, 0.0), Some("Move")));
    session.steps(90);
    assert_eq!(session.physics.state_hash(), hash);
}

#[test]
fn slow_motion_runs_fewer_steps_and_a_pause_none() {
    let mut session = session(LEVEL);
    session.speed = 0.25;
    session.set_running(true);
    for _ in 0..101 {
        session.advance(Duration::from_millis(10));
    }
    session.set_running(false);
    session.advance(Duration::from_secs(1));
    assert_eq!(session.step(), 15);
    assert_near(session.position("box"), [0.0, height_after(15), 0.0], 1e-4);
}

#[test]
fn a_kept_result_is_the_level_and_its_hinge_still_stops_where_it_did() {
    let mut session = session(&[LEVEL, DOOR].concat());
    session.steps(60);
    session.keep_result();
    assert!(!session.is_in_run() && session.is_unsaved());
    session.steps(120);
    assert_near(session.position("door"), [3.0, 2.0, -1.0], 0.03);
    session.reset();
    assert_near(session.position("door"), [3.5, 2.0, -0.866], 0.05);
    session.undo();
    assert_eq!(session.position("door"), Vec3::new(4.0, 2.0, 0.0));
}

#[test]
fn a_pulled_body_follows_the_pointer_and_not_through_the_floor() {
    let mut session = session(LEVEL);
    session.steps(90);
    let cube = session.find("box").unwrap();
    let mut body_drag = BodyDrag::new(&session.world, &session.physics, cube, Vec3::new(0.5, 1.0, 0.5)).unwrap();
    session.set_running(true);
    let mut pull_to = |session: &mut Session, target| {
        body_drag.target = target;
        session.set_body_drag(Some(body_drag));
        for _ in 0..180 {
            session.advance(session.step_duration());
        }
        body_drag.point(&session.world).unwrap()
    };
    assert_near(pull_to(&mut session, Vec3::new(4.0, 3.0, 0.0)), [4.0, 3.0, 0.0], 0.15);
    pull_to(&mut session, Vec3::new(4.0, -3.0, 0.0));
    assert!(session.position("box").y > 0.4);
}

#[test]
fn the_timeline_seeks_both_ways_and_an_edit_discards_the_later_steps() {
    let mut session = session(LEVEL);
    session.steps(90);
    session.seek(20);
    assert_near(session.position("box"), [0.0, height_after(20), 0.0], 1e-3);
    assert_eq!(session.timeline(), Some(0..=90));
    let lands =
        |session: &Session| session.physics.events().iter().any(|event| matches!(event, Event::ContactBegin(_)));
    while !lands(&session) && session.step() < 90 {
        session.steps(1);
    }
    // It falls 4.5 m in 0.958 s.
    assert!((57..=59).contains(&session.step()), "landed in step {}", session.step());
    session.seek(10);
    session.drag("box", Delta::Move(Vec3::X * 3.0));
    session.steps(5);
    assert_eq!(session.timeline(), Some(0..=15));
    assert_near(session.position("box"), [3.0, height_after(15), 0.0], 1e-3);
}

#[test]
fn gravity_changed_at_an_earlier_step_discards_the_later_steps_and_lasts_until_the_reset() {
    let mut session = session(LEVEL);
    session.steps(30);
    session.seek(0);
    session.set_gravity(Vec3::ZERO);
    session.steps(10);
    assert_eq!((session.timeline(), session.position("box").y), (Some(0..=10), 5.0));
    session.reset();
    assert_eq!((session.physics.gravity().y, session.is_unsaved()), (-9.81, false));
}

#[test]
fn an_entity_that_a_seek_respawns_has_its_colour() {
    let action = "color = \"#ff0000\"\n[[action]]\nstep = 10\nentity = \"box\"\ndespawn = true";
    let mut session = session(&[LEVEL, action].concat());
    session.steps(20);
    assert_eq!(session.find("box"), None);
    session.seek(5);
    assert_eq!(*session.world.get::<&Color>(session.find("box").unwrap()).unwrap(), Color([1.0, 0.0, 0.0]));
}

#[test]
fn a_bad_value_in_a_run_is_listed_with_its_entity() {
    let mut session = session(&[LEVEL, "[[action]]\nstep = 3\nentity = \"box\"\nimpulse = [nan, 0, 0]"].concat());
    session.steps(10);
    let problems = session.problems();
    assert_eq!(problems.iter().map(|problem| problem.entity).collect::<Vec<_>>(), [session.find("box")]);
}

#[test]
fn a_recording_opens_at_its_start_and_stops_at_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.rec");
    let mut world = hecs::World::new();
    Scene::from_toml(LEVEL, "").unwrap().spawn(&mut world);
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    physics.set_simulating(true);
    physics.sync(&mut world);
    physics.record(&path).unwrap();
    for _ in 0..40 {
        physics.fixed_update(&mut world, 1.0 / 60.0).unwrap();
    }
    physics.stop_recording().unwrap();

    let mut session = session("").open(Some(&path)).unwrap();
    assert_eq!((session.timeline(), session.position("box").y), (Some(0..=40), 5.0));
    session.set_running(true);
    for _ in 0..60 {
        session.advance(session.step_duration());
    }
    assert_eq!((session.step(), session.is_running(), session.physics.state_hash()), (40, false, physics.state_hash()));
    session.seek(12);
    session.keep_result();
    assert!(!session.is_recording() && session.is_unsaved());
    assert_near(session.position("box"), [0.0, height_after(12), 0.0], 1e-3);
}

#[test]
fn edits_of_a_run_stay_unsaved_after_a_seek() {
    let mut session = session(LEVEL);
    session.steps(5);
    session.drag("box", Delta::Move(Vec3::X));
    session.steps(5);
    session.seek(9);
    assert!(session.is_unsaved() && session.has_run_edits());
}

#[test]
fn gravity_is_undone_alone_and_with_a_kept_result() {
    let mut session = session(LEVEL);
    session.drag("box", Delta::Move(Vec3::X));
    for y in [-1.0, -2.0] {
        session.set_gravity(Vec3::Y * y);
    }
    session.undo();
    assert_eq!((session.physics.gravity().y, session.position("box").x), (-9.81, 1.0));
    session.steps(1);
    session.set_gravity(Vec3::ZERO);
    session.keep_result();
    assert_eq!(session.physics.gravity(), Vec3::ZERO);
    for _ in 0..2 {
        session.undo();
    }
    assert_eq!((session.physics.gravity().y, session.is_unsaved()), (-9.81, false));
}

#[test]
fn a_level_made_from_a_recording_has_its_joints_as_they_hold_now() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.rec");
    let level = folder.path().join("level.toml");
    let mut played = session(&[LEVEL, DOOR].concat());
    played.steps(1);
    played.physics.record(&path).unwrap();
    played.steps(70);

    let mut kept = session("").open(Some(&path)).unwrap();
    kept.seek(60);
    kept.save(&level).unwrap();
    kept.keep_result();
    kept.undo();
    for mut session in [kept, opened(&level)] {
        session.steps(120);
        assert_near(session.position("door"), [3.0, 2.0, -1.0], 0.03);
    }
}
