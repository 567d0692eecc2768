//! A heightfield that has been edited in tiles is the same surface as one that was built whole.

use super::*;

const COLUMNS: usize = 110;
const ROWS: usize = 97;

fn with_terrain(terrain: Heightfield, scale: Vec3) -> Rig {
    let mut rig = Rig::with(config(|config| config.exact = true));
    rig.spawn((Transform::IDENTITY.with_scale(scale), Collider::heightfield(terrain)));
    rig.sync();
    rig
}

#[test]
fn edits_in_tiles_give_the_heights_the_hits_and_the_triangle_numbers_of_a_new_heightfield() {
    let random = &mut fastrand::Rng::with_seed(1);
    let size = Vec2::new(50.0, 40.0);
    let holes = [[3, 2], [47, 48], [100, 60]];
    let mut heights: Vec<f32> = (0..COLUMNS * ROWS).map(|_| random.f32()).collect();
    let mut edited = Heightfield::new(&heights, COLUMNS, size).unwrap();
    edited.set_holes(holes, true).unwrap();
    for corner @ [column, row] in [[0, 0], [47, 47], [48, 10], [46, 94], [COLUMNS - 3, ROWS - 3], [60, 60]] {
        let block: Vec<f32> = (0..9).map(|_| -random.f32()).collect();
        edited.set_heights(corner, 3, &block).unwrap();
        (0..9).for_each(|index| heights[(row + index / 3) * COLUMNS + column + index % 3] = block[index]);
        assert_eq!(edited.height([column + 2, row + 1]), Some(block[5]));
    }
    let mut whole = Heightfield::new(&heights, COLUMNS, size).unwrap();
    whole.set_holes(holes, true).unwrap();
    assert!(edited == whole && edited.height([COLUMNS, 0]).is_none());
    assert!(edited.set_heights([50, 50], 1, &[f32::NAN]).is_err() && edited == whole);

    let rigs = [edited, whole].map(|terrain| with_terrain(terrain, vec3(-1.0, 2.0, 1.5)));
    for _ in 0..500 {
        let origin = (random_vector(random) * 24.0).with_y(9.0);
        let hits = rigs.each_ref().map(|rig| rig.physics.cast_ray(origin, Vec3::NEG_Y, 20.0, &Filter::default()));
        let [tiled, whole] = hits.map(|hit| hit.map(|hit| (hit.triangle, hit.distance)));
        assert_eq!(tiled, whole);
    }
}

#[test]
fn bodies_cross_the_edges_of_tiles_smoothly_and_a_save_goes_on_exactly() {
    let flat = Heightfield::new(&vec![0.0; COLUMNS * ROWS], COLUMNS, Vec2::new(22.0, 20.0)).unwrap();
    let mut rig = with_terrain(flat.tiled(), Vec3::ONE);
    let bodies = [(Collider::sphere(0.3), -2.0), (cube(0.6), -3.5)].map(|(collider, z)| {
        let slippery = collider.with_friction(0.0).with_friction_combine(Combine::Min);
        rig.spawn((at(-4.0, 0.3, z), slippery, moving(1.0, vec3(6.0, 0.0, 5.0))))
    });
    rig.run(13);
    let mut loaded = Rig::new();
    let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
    loaded.physics.load(&mut loaded.world, &save).unwrap();
    for _ in 0..50 {
        rig.run(1);
        bodies.iter().for_each(|&body| near(rig.vel(body), vec3(6.0, 0.0, 5.0), 0.03));
    }
    loaded.run(50);
    assert_eq!(loaded.physics.state_hash(), rig.physics.state_hash());
}
