use super::*;
use crate::Key;

const HERO: &str = "[[entity]]\nname = 'hero'\nposition = [3, 0.9, 0]\ncharacter = { walk = [1, 0, 0] }\n";

#[test]
fn the_keys_steer_the_selected_character_once_they_are_used() {
    let mut session = session(&[LEVEL, HERO].concat());
    session.camera.yaw = 0.0;
    session.select_named("hero");
    session.play_to(60);
    assert_near(session.position("hero"), [4.0, 0.9, 0.0], 0.1);
    session.input.set(Key::W, true);
    session.play_to(120);
    session.input.set(Key::W, false);
    session.play_to(180);
    assert_near(session.position("hero"), [4.0, 0.9, -4.0], 0.1);
    let pose = world_transform(&session.world, session.selection[0]).unwrap();
    assert_near(pose.rotation * Vec3::Z, [0.0, 0.0, -1.0], 0.02);
    assert_near(session.camera.focus, session.position("hero").into(), 0.01);

    // A key that is pressed in the past discards the later steps.
    session.seek(60);
    session.input.set(Key::S, true);
    session.play_to(120);
    assert_near(session.position("hero"), [4.0, 0.9, 4.0], 0.1);
    session.keep_result();
    session.steps(30);
    assert_near(session.position("hero"), [4.0, 0.9, 4.0], 0.1);
}

#[test]
fn a_body_that_is_selected_later_has_its_whole_trail() {
    let mut session = session(LEVEL);
    session.steps(30);
    session.select_named("box");
    let trail: Vec<_> = session.trail().collect();
    assert_eq!((trail.len(), trail[0].value.position.y), (31, 5.0));
    assert!((trail[30].value.speed - 9.81 / 2.0).abs() < 0.1);
}

#[test]
fn an_opened_recording_has_its_marks_before_it_is_played() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fall.rec");
    let mut played = session(LEVEL);
    played.step_once();
    played.physics.record(&path).unwrap();
    played.steps(90);
    played.physics.stop_recording().unwrap();
    let mut opened = played.open(Some(&path)).unwrap();
    while opened.poll_recording_scan() {
        std::thread::yield_now();
    }
    // It falls 4.5 m, which takes 0.958 s.
    assert!(opened.event_steps().next().is_some_and(|step| step.abs_diff(58) <= 1));
}

#[test]
fn a_car_from_the_menu_is_driven_by_the_keys_with_the_camera_behind_it() {
    let mut session =
        session("[[entity]]\nposition = [0, -0.5, 0]\ncollider = { shape = 'box', size = [200, 1, 200] }\n");
    add_preset(&mut session, crate::edit::Preset::Car, &mut crate::draw::Drawables::default());
    let start = session.position("car");
    session.input.set(Key::W, true);
    session.play_to(120);
    assert!(session.position("car").z > start.z + 7.0);
    assert_near(session.camera.ahead(), [0.0, 0.0, 1.0], 0.2);
    session.input.set(Key::A, true);
    session.play_to(180);
    assert!(session.position("car").x > start.x + 2.0, "its left is +X");
}
