use hecs::World;
use topple_physics::{Collider, RigidBody, Transform};

use super::*;
use crate::{Editor, Key, SetupResult, Tick};

/// A component that the editor knows nothing of, and cannot clone.
struct Thrust(f32);

fn setup() -> SetupResult<impl FnMut(&mut Tick)> {
    let mut world = World::new();
    let body = RigidBody::dynamic().with_gravity_scale(0.0);
    world.spawn((Name::new("ship"), Transform::IDENTITY, body, Collider::sphere(0.5), Thrust(1.0)));
    let mut presses = 0;
    Ok((world, move |tick: &mut Tick| {
        assert!(!tick.input.held(Key::P), "the bug");
        if tick.input.pressed(Key::Space) {
            presses += 1;
            for (body, thrust) in tick.world.query_mut::<(&mut RigidBody, &Thrust)>() {
                body.apply_impulse(Vec3::X * thrust.0);
            }
        }
        tick.text(format!("{presses} presses"));
        if tick.input.pressed(Key::R) {
            tick.restart();
        }
    }))
}

fn game() -> Session {
    Editor::game("test", setup).into_workbench().unwrap().session
}

/// Plays `ticks` ticks, with `key` tapped before the first.
fn play(session: &mut Session, key: Key, ticks: u64) {
    session.set_running(true);
    session.input.set(key, true);
    session.input.set(key, false);
    for _ in 0..ticks {
        session.advance(session.step_duration());
    }
}

fn text(session: &Session) -> &str {
    &session.hud().unwrap().text[0]
}

#[test]
fn gameplay_runs_before_the_step_and_a_reset_starts_it_over() {
    let mut session = game();
    play(&mut session, Key::Space, 60);
    assert_eq!((text(&session), session.step()), ("1 presses", 60));
    assert_near(session.position("ship"), [1.0, 0.0, 0.0], 1e-4);
    play(&mut session, Key::R, 3);
    assert_eq!((text(&session), session.step(), session.position("ship")), ("0 presses", 2, Vec3::ZERO));
}

#[test]
fn edits_are_applied_to_the_set_up_and_copies_keep_the_games_components() {
    let mut session = game();
    for copy in ["ship_2", "ship_3"] {
        session.select_named("ship");
        duplicate_selection(&mut session);
        session.drag("ship", Delta::Move(Vec3::Y * 2.0));
        assert!(session.find(copy).is_some());
    }
    delete_selection(&mut session);
    session.undo();
    play(&mut session, Key::Space, 60);
    for (name, height) in [("ship", 4.0), ("ship_2", 0.0), ("ship_3", 2.0)] {
        assert_near(session.position(name), [1.0, height, 0.0], 1e-4);
    }
}

#[test]
fn playing_on_from_the_past_rewinds_the_games_own_state_too() {
    let mut session = game();
    play(&mut session, Key::Space, 30);
    play(&mut session, Key::Space, 30);
    session.seek(15);
    session.drag("ship", Delta::Move(Vec3::Y));
    play(&mut session, Key::A, 45);
    assert_eq!((text(&session), session.timeline()), ("1 presses", Some(0..=60)));
    assert_near(session.position("ship"), [1.0, 1.0, 0.0], 1e-3);
}

#[test]
fn an_edit_reaches_an_unwatched_body() {
    let mut session = game();
    session.steps(1);
    session.world.insert_one(session.find("ship").unwrap(), topple_physics::Unwatched).unwrap();
    session.steps(1);
    session.drag("ship", Delta::Move(Vec3::Y * 3.0));
    assert_near(session.physics.bounds(session.find("ship").unwrap()).unwrap().center(), [0.0, 3.0, 0.0], 1e-4);
}

#[test]
fn a_panic_in_the_game_pauses_it_and_loses_no_edit() {
    let mut session = game();
    session.drag("ship", Delta::Move(Vec3::Y));
    play(&mut session, Key::P, 1);
    assert!(!session.is_running() && session.status.notice().unwrap().text.contains("the bug"));
    session.reset();
    assert_eq!(session.position("ship"), Vec3::Y);
}

#[test]
fn an_edit_that_a_seek_undid_is_not_replayed() {
    let mut session = game();
    play(&mut session, Key::A, 10);
    session.drag("ship", Delta::Move(Vec3::Y));
    for step in [9, 10] {
        session.seek(step);
    }
    assert_eq!(session.position("ship"), Vec3::ZERO);
    play(&mut session, Key::A, 5);
    assert_eq!(session.position("ship"), Vec3::ZERO);
}

#[test]
fn a_body_that_is_spawned_asleep_starts_asleep() {
    let setup = || {
        let mut world = World::new();
        let mut body = RigidBody::dynamic();
        body.sleep();
        world.spawn((Name::new("rock"), Transform::IDENTITY, body, Collider::sphere(0.5)));
        Ok((world, |_: &mut Tick| {}))
    };
    let mut session = Editor::game("test", setup).into_workbench().unwrap().session;
    session.steps(30);
    assert_eq!(session.position("rock"), Vec3::ZERO);
}

#[test]
fn a_long_drag_in_a_paused_game_is_kept_as_one_edit() {
    let mut session = game();
    play(&mut session, Key::A, 10);
    session.select_named("ship");
    let captured = SelectionDrag::begin(&session);
    for frame in 1..=200 {
        captured.apply(&mut session, Delta::Move(Vec3::Y * frame as f32 / 100.0));
    }
    assert_eq!(session.run.as_ref().unwrap().timeline.edits.len(), 1);
    play(&mut session, Key::A, 10);
    session.seek(15);
    play(&mut session, Key::A, 1);
    assert_eq!(session.position("ship"), Vec3::Y * 2.0);
}
