use std::f32::consts::FRAC_PI_2;

use topple_physics::{Joint, JointKind, Parent, Transform};

use super::*;
use crate::draw::Drawables;
use crate::edit::Preset;
use crate::edit::record::Snapshot;
use crate::space::Ray;

fn joint(session: &Session, name: &str) -> Joint {
    *session.world.get::<&Joint>(session.find(name).unwrap()).unwrap()
}

#[test]
fn a_whole_drag_is_one_step_of_undo_and_undoing_it_counts_as_saved() {
    let mut session = session(LEVEL);
    session.select_named("box");
    let captured = SelectionDrag::begin(&session);
    for frame in 1..=10 {
        captured.apply(&mut session, Delta::Move(Vec3::X * frame as f32));
    }
    session.end_gesture();
    assert!(session.is_unsaved());
    session.undo();
    assert_eq!((session.position("box"), session.undo_label(), session.is_unsaved()), (Vec3::Y * 5.0, None, false));
    session.redo();
    assert_eq!(session.position("box"), Vec3::new(10.0, 5.0, 0.0));
}

#[test]
fn a_rotated_door_takes_its_child_and_its_hinge_along() {
    let mut session = session(&[LEVEL, DOOR].concat());
    session.drag("door", Delta::Rotate(Vec3::Z, FRAC_PI_2));
    assert_near(session.position("knob"), [4.0, 2.8, 0.0], 1e-5);
    assert_near(joint(&session, "hinge").anchor.unwrap(), [4.0, 1.0, 0.0], 1e-5);
    assert_near(joint(&session, "hinge").axis, [-1.0, 0.0, 0.0], 1e-5);
    session.drag("knob", Delta::Move(Vec3::X));
    assert_near(session.position("knob"), [5.0, 2.8, 0.0], 1e-5);
}

#[test]
fn a_duplicate_has_its_own_child_and_hinge() {
    let mut session = session(&[LEVEL, DOOR].concat());
    session.select_named("door");
    duplicate_selection(&mut session);
    let copy = session.find("door_2").unwrap();
    assert_eq!(session.selection, [copy]);
    assert_eq!(session.world.get::<&Parent>(session.find("knob_2").unwrap()).unwrap().0, copy);
    assert_eq!(joint(&session, "hinge_2").a, copy);
}

#[test]
fn undo_brings_back_a_joint_that_went_with_its_body() {
    let mut session = session(&[LEVEL, DOOR].concat());
    let door = session.find("door").unwrap();
    session.select_named("door");
    delete_selection(&mut session);
    assert_eq!(session.world.len(), 2);
    session.undo();
    session.edit("Edit", |edit| {
        edit.change(door, |record| (record.body, record.collider) = (None, None));
        None
    });
    assert_eq!(session.find("hinge"), None);
    session.undo();
    assert_eq!(joint(&session, "hinge").a, door);
}

#[test]
fn a_new_parent_moves_nothing_and_a_cycle_is_refused() {
    let mut session = session(&[LEVEL, DOOR].concat());
    session.drag("door", Delta::Rotate(Vec3::Y, 1.0));
    session.drag("door", Delta::Scale(Vec3::splat(2.0)));
    let [cube, door, knob] = ["box", "door", "knob"].map(|name| session.find(name).unwrap());
    reparent(&mut session, &[cube], Some(knob));
    assert_near(session.position("box"), [0.0, 5.0, 0.0], 1e-5);
    reparent(&mut session, &[door], Some(cube));
    assert!(session.status.notice().unwrap().is_error && !session.world.satisfies::<&Parent>(door));
}

#[test]
fn new_things_stand_side_by_side_on_the_ground_and_dropping_rests_on_it() {
    let mut session = session("");
    let mut drawables = Drawables::default();
    for preset in [Preset::Floor, Preset::Box, Preset::Box] {
        add_preset(&mut session, preset, &mut drawables);
    }
    assert_eq!([session.position("box").y, session.position("box_2").y], [0.5, 0.5]);
    assert!((1.0..2.0).contains(&(session.position("box_2") - session.position("box")).abs().max_element()));
    session.drag("box_2", Delta::Move(Vec3::new(3.0, 2.0, 0.0)));
    drop_selection(&mut session, &mut drawables);
    assert_eq!(session.position("box_2").y, 0.5);
    session.drag("box_2", Delta::Move(Vec3::Y * -0.25));
    drop_selection(&mut session, &mut drawables);
    assert_eq!(session.position("box_2").y, 0.5);
}

#[test]
fn a_click_passes_beside_a_sphere_and_through_water_to_a_body() {
    let mut session = session("");
    let mut drawables = Drawables::default();
    for preset in [Preset::Floor, Preset::Sphere, Preset::Water] {
        add_preset(&mut session, preset, &mut drawables);
    }
    let [ball, water] = ["sphere", "water"].map(|name| session.find(name).unwrap());
    *session.world.get::<&mut Transform>(water).unwrap() = Transform::from_xyz(0.0, 1.0, 0.0);
    let mut down =
        |x, z| drawables.pick(&session.world, Ray { origin: Vec3::new(x, 9.0, z), direction: Vec3::NEG_Y }).unwrap();
    assert_eq!((down(0.1, 0.1).entity, down(0.45, 0.45).entity), (ball, water));
}

#[test]
fn random_edits_undo_to_the_start_and_redo_to_the_end() {
    // How often a joint has been bound is not part of the level.
    let state = |session: &Session| {
        let mut snapshot = Snapshot::of(&session.world);
        let joints: Vec<_> = snapshot.0.values_mut().filter_map(|record| record.joint.take()).collect();
        let rest: Vec<_> = snapshot
            .0
            .into_iter()
            .map(|(entity, record)| (entity, record.name, record.transform, record.parent))
            .collect();
        (rest, joints.iter().map(|joint| (joint.kind, joint.a, joint.b, joint.anchor, joint.axis)).collect::<Vec<_>>())
    };
    for seed in 0..12 {
        let mut session = session(&[LEVEL, DOOR].concat());
        let mut drawables = Drawables::default();
        let mut random = fastrand::Rng::with_seed(seed);
        let start = state(&session);
        for _ in 0..50 {
            session.selection = random.choose_multiple(session.entities(), random.clone().usize(1..3));
            let offset = Vec3::new(random.f32(), random.f32(), random.f32()) + 0.5;
            match random.u8(0..10) {
                0 => add_preset(&mut session, Preset::Sphere, &mut drawables),
                1 => add_preset(&mut session, Preset::Joint(JointKind::Hinge), &mut drawables),
                2 => duplicate_selection(&mut session),
                3 => delete_selection(&mut session),
                4 => {
                    let children = session.selection.clone();
                    let parent = random.choice(session.entities());
                    reparent(&mut session, &children, parent);
                }
                5 => SelectionDrag::begin(&session).apply(&mut session, Delta::Move(offset)),
                6 => SelectionDrag::begin(&session).apply(&mut session, Delta::Rotate(offset.normalize(), 1.0)),
                7 => session.undo(),
                8 => session.redo(),
                _ => {
                    session.steps(2);
                    session.reset();
                }
            }
            session.end_gesture();
        }
        let end = state(&session);
        let mut undone = 0;
        while session.undo_label().is_some() {
            session.undo();
            undone += 1;
        }
        assert_eq!(state(&session), start, "seed {seed}");
        for _ in 0..undone {
            session.redo();
        }
        assert_eq!(state(&session), end, "seed {seed}");
    }
}
