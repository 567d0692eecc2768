//! Breaking saves, rewinds and replays exactly.

use super::*;

const STEPS: u64 = 60;

/// A tower and a ledge with a load, a ball that flies at the tower, and enough scenery for most of it to be dormant.
fn scene(threads: u32) -> Rig {
    let mut rig = Rig::with(config(|config| {
        config.exact = true;
        config.history = 100;
        config.threads = threads;
        config.max_debris = 25;
    }));
    rig.add_floor();
    for index in 0..260 {
        rig.spawn((at(index as f32 - 130.0, 9.0, 50.0), cube(0.5), Breakable::new(9.0)));
    }
    let tower = rig.spawn((Name::new("tower"), Transform::IDENTITY, Structure::default().with_strength(4e5)));
    for (x, y) in [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (2, 3), (4, 0), (4, 1), (5, 1)] {
        let pose = at(0.5 * x as f32, 0.25 + 0.5 * y as f32, 0.0);
        rig.spawn((Parent(tower), pose, cube(0.5), Breakable::new(150.0).with_pieces(6).with_depth(2)));
    }
    rig.spawn((at(2.5, 2.0, 0.0), cube(0.3), moving(30.0, Vec3::ZERO)));
    rig.spawn((at(-2.0, 1.0, 0.0), Collider::sphere(0.2), moving(80.0, Vec3::X * 12.0)));
    rig
}

/// The hash and the kinds of breaking event of each step, up to the last.
fn play(rig: &mut Rig, in_background: bool) -> Vec<(u64, Vec<std::mem::Discriminant<Event>>)> {
    let steps = rig.physics.step_count()..STEPS;
    let step = |step| {
        if step == 45 {
            rig.physics.explode(&mut rig.world, &Explosion::new(vec3(1.5, 0.3, 0.5), 3.0, 2000.0)).unwrap();
        }
        if in_background {
            rig.physics.begin_update(&mut rig.world, DT).unwrap();
            rig.physics.end_update(&mut rig.world).unwrap();
        } else {
            rig.run(1);
        }
        (rig.physics.state_hash(), rig.physics.events().iter().map(std::mem::discriminant).collect())
    };
    steps.map(step).collect()
}

#[test]
fn a_demolition_repeats_on_other_threads_after_a_rewind_and_from_a_save() {
    let mut rig = scene(1);
    let whole = play(&mut rig, false);
    let first_break = rig.steps_of(|event| matches!(event, Event::Broke { .. }))[0];
    assert!(break_count(&rig) > 2 && rig.problems.is_empty());
    assert!(!rig.steps_of(|event| matches!(event, Event::PartFell { .. })).is_empty());
    assert!(!rig.steps_of(|event| matches!(event, Event::DebrisRemoved(_))).is_empty());
    assert!(play(&mut scene(3), true) == whole);

    for step in [46, 36, first_break, first_break - 1, 0] {
        rig.physics.rewind(&mut rig.world, step).unwrap();
        let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
        assert!(play(&mut rig, false) == whole[step as usize..], "rewound to {step}");
        let mut loaded = Rig::new();
        loaded.physics.load(&mut loaded.world, &save).unwrap();
        assert!(play(&mut loaded, false) == whole[step as usize..], "loaded at {step}");
        assert_eq!(loaded.world.len(), rig.world.len());
    }
    assert_eq!(rig.physics.diverged_at(), None);
}
