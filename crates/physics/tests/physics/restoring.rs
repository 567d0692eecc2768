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

#[test]
fn a_rewind_takes_the_body_off_an_entity_that_got_it_later() {
    for exact in [false, true] {
        let mut rig = rig(exact);
        rig.add_floor();
        let placed = rig.spawn((at(0.0, 5.0, 0.0), "the game's own"));
        let abstract_one = rig.spawn((Name::new("no place"), "the game's own"));
        let reserved = rig.world.reserve_entity();
        let play = |rig: &mut Rig| {
            rig.run(2);
            let newcomer = rig.spawn((at(9.0, 5.0, 0.0), "the game's own"));
            rig.run(2);
            rig.world.insert_one(placed, Name::new("named with its body")).unwrap();
            rig.world.insert_one(abstract_one, at(3.0, 5.0, 0.0)).unwrap();
            rig.world.insert_one(reserved, at(6.0, 5.0, 0.0)).unwrap();
            for entity in [placed, abstract_one, reserved, newcomer] {
                rig.world.insert(entity, (cube(1.0), RigidBody::dynamic())).unwrap();
            }
            rig.run(20);
            (rig.physics.state_hash(), newcomer)
        };
        rig.run(3);
        let (unbroken, newcomer) = play(&mut rig);
        rig.physics.shift_origin(&mut rig.world, Vec3::X * 100.0).unwrap();

        let map = rig.physics.rewind(&mut rig.world, 3).unwrap();
        for entity in [placed, abstract_one, reserved] {
            assert_eq!(map.get(entity), Some(entity));
            assert!(!rig.world.satisfies::<hecs::Or<&RigidBody, &Collider>>(entity));
        }
        assert!(rig.world.satisfies::<&&str>(placed) && rig.world.satisfies::<(&&str, &Name)>(abstract_one));
        assert!(!rig.world.satisfies::<&Name>(placed) && !rig.world.satisfies::<&Transform>(abstract_one));
        assert_eq!((rig.pos(placed), rig.world.contains(newcomer)), (vec3(0.0, 5.0, 0.0), false));
        assert_eq!(play(&mut rig).0, unbroken);
    }
}

#[test]
fn a_seek_gives_a_body_back_to_the_entity_that_it_was_taken_off() {
    let mut rig = rig(true);
    let prop = rig.spawn((at(0.0, 5.0, 0.0), "the game's own"));
    rig.add_floor();
    rig.run(5);
    rig.world.insert(prop, (cube(1.0), RigidBody::dynamic())).unwrap();
    rig.run(25);
    for step in [2, 30, 5, 6, 0, 17] {
        rig.physics.seek(&mut rig.world, step).unwrap();
        assert!(rig.world.satisfies::<&&str>(prop) && rig.world.len() == 2, "step {step}");
        assert_eq!(rig.world.satisfies::<&RigidBody>(prop), step > 5, "step {step}");
    }
}

#[test]
fn a_broken_joint_comes_back_on_its_own_entity() {
    for (exact, is_named) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut rig = rig(exact);
        if is_named {
            rig.physics.rewind_component::<&str>();
        }
        let lamp = rig.dynamic(Transform::IDENTITY, cube(1.0));
        rig.run(2);
        let weld = Joint::fixed(lamp, None).with_break_force(100.0);
        let joint = rig.spawn((weld, "the game's own"));
        // It breaks in step 5, is made again for step 8, and breaks again in step 25.
        for (steps, is_made_again) in [(2, true), (17, false)] {
            rig.run(steps);
            rig.edit::<RigidBody>(lamp).apply_force(Vec3::X * 1000.0);
            rig.run(3);
            if is_made_again {
                // The lamp flies on from the break, and would tear the new weld at once.
                rig.edit::<RigidBody>(lamp).velocity = Vec3::ZERO;
                rig.world.insert_one(joint, weld.with_break_force(500.0)).unwrap();
            }
        }
        assert_eq!(rig.steps_of(|event| matches!(event, Event::JointBroke { .. })), [5, 25]);

        for step in [4, 27, 9, 6, 24, 5, 25, 3, 7, 26] {
            let map = rig.physics.seek(&mut rig.world, step).unwrap();
            let strength = rig.world.get::<&Joint>(joint).ok().and_then(|joint| joint.break_force);
            let want = match step {
                ..5 => Some(100.0),
                8..25 => Some(500.0),
                _ => None,
            };
            assert_eq!((strength, map.get(joint), rig.world.len()), (want, Some(joint), 2), "step {step}");
            assert!(rig.world.satisfies::<&&str>(joint), "step {step}");
        }
        rig.physics.rewind(&mut rig.world, 2).unwrap();
        assert_eq!(rig.world.len(), 1);
    }
}

#[test]
fn a_rewind_leaves_a_reserved_handle_to_the_game() {
    let mut rig = rig(true);
    let old = rig.dynamic(Transform::IDENTITY, cube(1.0));
    rig.run(2);
    rig.world.despawn(old).unwrap();
    rig.run(2);
    let reserved = rig.world.reserve_entity();
    assert_eq!(reserved.id(), old.id());
    let new = rig.physics.rewind(&mut rig.world, 2).unwrap().get(old).unwrap();
    rig.world.insert_one(reserved, "the game's own").unwrap();
    assert!(rig.world.satisfies::<&RigidBody>(new) && !rig.world.satisfies::<&RigidBody>(reserved));
}

#[test]
fn a_rewind_over_many_despawns_gives_each_handle_back_and_loses_no_slot() {
    const COUNT: usize = 3000;
    for clears in [false, true] {
        let mut rig = rig(false);
        let mut props = Vec::new();
        let mut others = Vec::new();
        for n in 0..COUNT {
            others.push(rig.spawn(()));
            props.push(rig.spawn((Name::new("prop"), at(n as f32, 0.0, 0.0))));
        }
        rig.run(1);
        if clears {
            rig.world.clear();
        } else {
            others.iter().chain(&props).for_each(|&entity| rig.world.despawn(entity).unwrap());
        }
        rig.run(1);
        rig.physics.rewind(&mut rig.world, 1).unwrap();
        assert!(props.iter().enumerate().all(|(n, &prop)| rig.pos(prop).x == n as f32));
        let highest_slot = (0..COUNT).map(|_| rig.spawn(()).id()).max().unwrap();
        assert_eq!((highest_slot as usize, rig.world.len() as usize), (2 * COUNT - 2, 2 * COUNT));
    }
}

#[test]
fn the_map_of_a_rewind_has_the_living_entities_of_a_registered_component() {
    #[derive(Clone)]
    struct Points;

    let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 30)));
    rig.physics.rewind_component::<Points>();
    let early = rig.spawn((Points,));
    rig.run(7);
    let late = rig.spawn((Points,));
    rig.run(3);
    let map = rig.physics.rewind(&mut rig.world, 5).unwrap();
    assert_eq!((map.get(early), map.get(late)), (Some(early), None));
}
