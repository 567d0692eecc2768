//! Structures: what holds, and what falls.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::random_edits::seeded;

fn falls(rig: &Rig) -> Vec<Entity> {
    let body = |(_, event): &(u64, Event)| if let Event::PartFell { body, .. } = *event { Some(body) } else { None };
    rig.events.iter().filter_map(body).collect()
}

/// The cells that can be reached from `start` through faces.
fn flood(cells: &BTreeMap<[i32; 3], Entity>, start: [i32; 3]) -> BTreeSet<[i32; 3]> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(cell @ [x, y, z]) = waiting.pop() {
        if cells.contains_key(&cell) && found.insert(cell) {
            waiting.extend([-1, 1].into_iter().flat_map(|d| [[x + d, y, z], [x, y + d, z], [x, y, z + d]]));
        }
    }
    found
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn just_the_parts_that_a_flood_fill_cuts_off_fall_each_as_one_body(seed: u64) {
        let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::space());
        let size = 0.1 * 50_f32.powf(random.f32());
        let pose = Transform::from_position(random_vector(random) * 50.0).with_rotation(Quat::from_scaled_axis(random_vector(random)));
        rig.spawn((pose, sheet(20.0 * size, 3), Collider::triangles()));
        let root = rig.spawn((pose, Structure::default()));
        let hull = Collider::new(Shape::Hull(boxes(&[(Vec3::splat(-0.5 * size), Vec3::splat(0.5 * size))])));
        let mut cells = BTreeMap::new();
        for cell @ [x, y, z] in (0..40).map(|n| [n % 4, n / 8, n / 4 % 2]) {
            let collider = if random.bool() { cube(size) } else { hull.clone() };
            let position = vec3(x as f32, y as f32 + 0.5, z as f32) * size;
            cells.insert(cell, rig.spawn((Parent(root), Transform::from_position(position), collider)));
        }
        for _ in 0..9 {
            rig.run(1);
            for (&cell, &block) in &cells {
                let part = flood(&cells, cell);
                let body = rig.physics.body_of(block);
                // A part that has fallen stays a body, though nothing has moved it.
                assert_eq!(body.is_none(), part.iter().any(|cell| cell[1] == 0), "{cell:?}");
                assert!(body.is_none() || cells.iter().all(|(other, &entity)| {
                    part.contains(other) == (rig.physics.body_of(entity) == body)
                }));
                if let Some(body) = body {
                    near(mass(&rig, &[body]) / (1000.0 * size.powi(3)), part.len() as f32, 0.01);
                }
            }
            for _ in 0..4 {
                let cell = *random.choice(cells.keys()).unwrap();
                rig.world.despawn(cells.remove(&cell).unwrap()).unwrap();
            }
        }
    }
}

/// A beam of 0.5 m cubes, of 800 kg/m³, that sticks out from a cliff.
fn cantilever(rig: &mut Rig, blocks: usize, strength: f32) -> (Entity, Vec<Entity>) {
    let cliff = rig.spawn((at(-1.0, 0.0, 0.0), cube(2.0)));
    let root = rig.spawn((Transform::IDENTITY, Structure::default().with_strength(strength)));
    let block =
        |index| rig.spawn((Parent(root), at(0.25 + 0.5 * index as f32, 0.0, 0.0), cube(0.5).with_density(800.0)));
    (cliff, (0..blocks).map(block).collect())
}

/// The bending stress at the root of a square beam under its own weight is 3ρgL²/h.
fn root_stress(blocks: usize) -> f32 {
    3.0 * 800.0 * G * (0.5 * blocks as f32).powi(2) / 0.5
}

#[test]
fn a_cantilever_breaks_at_its_root_at_the_stress_of_the_formula() {
    for (blocks, margin) in [2, 8, 40].into_iter().flat_map(|blocks| [(blocks, 1.01), (blocks, 0.99)]) {
        let mut rig = Rig::new();
        let (_, beam) = cantilever(&mut rig, blocks, root_stress(blocks) * margin);
        rig.run(2);
        let fallen = falls(&rig);
        assert_eq!(fallen.len(), usize::from(margin < 1.0), "{blocks} blocks");
        assert!(beam.iter().all(|&block| rig.physics.body_of(block) == fallen.first().copied()));
    }
}

/// A weight W at the distance L adds 6WL/h³.
#[test]
fn a_cantilever_gives_way_under_a_load_by_the_formula() {
    for (fraction, breaks) in [(0.8, false), (1.2, true)] {
        let mut rig = Rig::new();
        let of_load = 6.0 * 500.0 * G * 2.75 / 0.125;
        cantilever(&mut rig, 6, root_stress(6) + of_load);
        rig.spawn((at(2.75, 0.45, 0.0), cube(0.4), moving(500.0 * fraction, Vec3::ZERO)));
        rig.run(60);
        assert_eq!(!falls(&rig).is_empty(), breaks, "{fraction}");
    }
}

/// A beam that is built in at both ends has a stress of ρgL²/2h there, a sixth of a cantilever's.
#[test]
fn a_bridge_shares_its_weight_between_its_ends_and_falls_when_one_goes() {
    for (margin, stands) in [(1.05, true), (0.9, false)] {
        let mut rig = Rig::new();
        let (cliff, _) = cantilever(&mut rig, 20, root_stress(20) / 6.0 * margin);
        rig.spawn((at(11.0, 0.0, 0.0), cube(2.0)));
        rig.run(2);
        assert_eq!(falls(&rig).is_empty(), stands);
        rig.edit::<Transform>(cliff).position.z += 9.0;
        rig.run(1);
        assert!(!falls(&rig).is_empty());
    }
}

#[test]
fn a_shot_through_a_pillar_brings_down_what_it_held_and_nothing_falls_while_paused() {
    let mut rig = Rig::floor();
    let root = rig.spawn((Name::new("tower"), Transform::IDENTITY, Structure::default()));
    let blocks = [0.5, 1.5, 2.5, 3.5].map(|y| rig.spawn((Parent(root), at(0.0, y, 0.0), Collider::cylinder(0.3, 1.0))));
    let floating = rig.spawn((Parent(root), at(5.0, 9.0, 0.0), Collider::sphere(0.5)));
    rig.physics.set_simulating(false);
    rig.run(2);
    assert_eq!(rig.physics.body_of(floating), None);
    rig.physics.set_simulating(true);
    rig.world.insert_one(blocks[1], Breakable::new(50.0)).unwrap();
    rig.spawn((at(-1.0, 1.5, 0.0), Collider::sphere(0.2), moving(100.0, Vec3::X * 10.0)));
    rig.run(10);
    let top = rig.physics.body_of(blocks[2]).unwrap();
    assert_eq!(falls(&rig), [floating, top]);
    assert!(rig.physics.body_of(blocks[3]) == Some(top) && rig.physics.body_of(blocks[0]).is_none());

    // The body that was spawned for the part goes with its last block.
    blocks[2..].iter().for_each(|&block| rig.world.despawn(block).unwrap());
    rig.run(1);
    assert!(!rig.world.contains(top));
}
