//! What a load or a rewind brings back beside the motion: events, problems and handles.

use crate::fixture::*;

fn rig(exact: bool) -> Rig {
    Rig::with(config(|config| (config.exact, config.history) = (exact, 60)))
}

#[test]
fn a_load_has_the_events_of_the_saved_step_under_the_new_entities() {
    // In an exact run, at each place between two checkpoints.
    for (exact, wait) in (0..12).map(|wait| (true, wait)).chain([(false, 0)]) {
        let (mut rig, mut later) = (rig(exact), Rig::new());
        let floor = rig.add_floor();
        let zone = rig.spawn((Transform::IDENTITY, cube(4.0).with_sensor(true).with_collides_with(Layers::layer(1))));
        rig.run(wait);
        let block = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0).with_layers(Layers::layer(1)));
        rig.run(1);
        let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
        (0..5).for_each(|_| _ = later.spawn(()));
        let map = later.physics.load(&mut later.world, &save).unwrap();
        let [floor, zone, block] = [floor, zone, block].map(|entity| map.get(entity).unwrap());

        let [Event::ContactBegin(contact), Event::SensorBegin { sensor, other, .. }] = *later.physics.events() else {
            panic!("after {wait} steps: {:?}", later.physics.events());
        };
        assert_eq!((contact.other(block), sensor, other), (Some(floor), zone, block));
        near(contact.impulse, G * DT, 0.02);
        later.run(1);
        assert_eq!(later.events, []);
    }
}

#[test]
fn a_rewind_has_the_problems_that_stood_at_its_step() {
    for exact in [false, true] {
        let mut rig = rig(exact);
        let ball = rig.dynamic(Transform::IDENTITY, Collider::sphere(0.5));
        let standing = |rig: &Rig| -> Vec<(Entity, String)> {
            rig.physics.standing_problems().into_iter().map(|problem| (problem.entity, problem.field)).collect()
        };
        rig.run(5);
        rig.edit::<Collider>(ball).friction = -1.0;
        rig.run(25);
        rig.edit::<Collider>(ball).friction = 0.25;
        rig.run(10);
        // Mended; long after it came, past a checkpoint; as it came; and before.
        for (step, stands, is_new) in [(31, false, false), (30, true, false), (6, true, true), (5, false, false)] {
            rig.physics.rewind(&mut rig.world, step).unwrap();
            let want = Vec::from_iter(stands.then(|| (ball, "friction".to_owned())));
            assert_eq!((standing(&rig), rig.physics.problems().len()), (want, usize::from(is_new)), "step {step}");
        }
    }
}

#[test]
fn a_rewinds_map_knows_each_handle_that_an_entity_has_had() {
    let mut rig = rig(true);
    let bystander = rig.spawn((at(9.0, 0.0, 0.0), cube(1.0)));
    let mut handles = vec![rig.spawn((Name::new("crate"), Transform::IDENTITY, cube(1.0), RigidBody::dynamic()))];
    rig.run(15);
    for round in 0..4 {
        // In two of the rounds it goes, and an entity with no physics takes its slot.
        let squatter = (round % 2 == 0).then(|| {
            rig.world.despawn(handles[handles.len() - 1]).unwrap();
            rig.spawn(("the game's own",))
        });
        rig.run(3);
        let map = rig.physics.rewind(&mut rig.world, 14 - round).unwrap();
        let found: Vec<Entity> = rig.world.query_mut::<Entity>().with::<&Name>().into_iter().collect();
        let [now] = found[..] else { panic!("{found:?}") };
        assert_eq!(handles.contains(&now), squatter.is_none());
        assert!(handles.iter().all(|&old| map.get(old) == Some(now)), "round {round}: {handles:?} in {map:?}");
        assert_eq!(map.get(bystander), Some(bystander));
        assert!(squatter.is_none_or(|squatter| rig.world.contains(squatter) && map.get(squatter).is_none()));
        handles.push(now);
    }
}
