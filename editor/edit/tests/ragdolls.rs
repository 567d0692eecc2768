//! Making a ragdoll of a skinned model, and how it is drawn.

use topple_physics::RigidBody;

use super::*;
use crate::draw::Drawables;
use crate::edit::Record;
use crate::space::Ray;

#[test]
fn a_model_is_made_a_ragdoll_that_is_undone_saved_and_drawn_on_its_bodies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    let model = folder.path().join("worm.gltf");
    std::fs::write(&path, LEVEL).unwrap();
    std::fs::write(&model, include_str!("../../../crates/scene/tests/scene/worm.gltf")).unwrap();
    let mut session = opened(&path);
    let mut drawables = Drawables::default();
    let (worm, _) = import_file(&mut session, &model, Some(crate::edit::Role::Prop), &mut drawables).unwrap();
    let change = |session: &mut Session, change: fn(&mut Record)| {
        session.edit("Change", |edit| {
            edit.change(worm, change);
            None
        });
        session.end_gesture();
    };

    assert!(session.find("worm/top").is_some(), "a skinned model is imported as a ragdoll");
    change(&mut session, |record| {
        record.ragdoll = None;
        record.body = Some(RigidBody::dynamic());
        record.collider = Some(topple_physics::Collider::mesh_box());
    });
    change(&mut session, Record::make_ragdoll);
    session.undo();
    assert!(session.find("worm/top").is_none() && session.world.satisfies::<&RigidBody>(worm));
    session.redo();
    change(&mut session, |record| {
        record.ragdoll.as_mut().unwrap().mass = 9.0;
        record.transform = Some(topple_physics::Transform::from_xyz(4.0, 4.0, 0.0).with_scale(Vec3::splat(2.0)));
    });
    let top = session.find("worm/top").unwrap();
    assert!((session.world.get::<&RigidBody>(top).unwrap().total_mass() - 3.0).abs() < 0.1);
    session.select_named("worm");
    duplicate_selection(&mut session);
    SelectionDrag::begin(&session).apply(&mut session, Delta::Rotate(Vec3::Z, 0.4));
    session.end_gesture();
    let text = session.document.scene.to_text(&session.world, &path).unwrap();
    assert!(text.matches("ragdoll = { mass = 9 }").count() == 2 && !text.contains("top"), "{text}");
    for _ in 0..2 {
        session.undo();
    }

    // In half a second it falls 1.25 m, and the entity stays.
    session.steps(30);
    assert_near(drawables.bounds(&session.world, |entity| entity == worm).min, [3.8, 2.75, -0.2], 0.05);
    let ray = Ray { origin: Vec3::new(4.0, 5.2, 5.0), direction: -Vec3::Z };
    assert_eq!(drawables.pick_among(&session.world, ray, |_| true).unwrap().entity, worm);
    assert_eq!(drawables.pick(&session.world, ray).unwrap().entity, top);
}
