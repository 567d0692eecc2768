//! The geometry and the motion of pieces.

use std::f32::consts::PI;

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::random_edits::seeded;

/// A collider of about this size, and its volume.
fn random_collider(random: &mut Rng, size: f32) -> (Collider, f32) {
    let radius = size * (0.2 + 0.3 * random.f32());
    let disc = PI * radius * radius;
    match random.u32(0..7) {
        0 => (cube(size), size.powi(3)),
        1 => (Collider::cuboid(vec3(1.0, 0.005, 0.7) * size), 0.0035 * size.powi(3)),
        2 => (Collider::sphere(radius), 4.0 / 3.0 * disc * radius),
        3 => (Collider::capsule(radius, size + 2.0 * radius), disc * (size + 4.0 / 3.0 * radius)),
        4 => (Collider::cylinder(radius, size), disc * size),
        5 => (Collider::cone(radius, size), disc * size / 3.0),
        _ => {
            let arms = [(Vec3::ZERO, vec3(1.0, 0.25, 0.25)), (Vec3::Y * 0.25, vec3(0.25, 1.0, 0.25))];
            let hulls = arms.map(|(min, max)| boxes(&[(min * size, max * size)])).into();
            (Collider::hulls(Decomposition::from_hulls(hulls).unwrap()), 0.0625 * 1.75 * size.powi(3))
        }
    }
}

/// The volume that a closed mesh encloses, by the divergence theorem.
fn enclosed_volume(mesh: &Mesh) -> f32 {
    let corners = mesh.triangles().iter().map(|triangle| triangle.map(|index| mesh.positions()[index as usize]));
    corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

fn area(mesh: &Mesh, triangles: &[[u32; 3]]) -> f32 {
    let corners = triangles.iter().map(|triangle| triangle.map(|index| mesh.positions()[index as usize]));
    corners.map(|[a, b, c]| 0.5 * (b - a).cross(c - a).length()).sum()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn pieces_fill_the_original_do_not_overlap_and_keep_its_momentum(seed: u64) {
        let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::space());
        let size = 0.05 * 200_f32.powf(random.f32());
        let (collider, volume) = random_collider(random, size);
        let collider = collider.with_offset(random_vector(random) * size).with_friction(0.8).with_layers(Layers::layer(3));
        let scale = Vec3::splat(1.5).copysign(random_vector(random));
        let rotation = Quat::from_scaled_axis(random_vector(random) * 2.0);
        let pose = Transform::from_position(random_vector(random) * size).with_rotation(rotation).with_scale(scale);
        let velocity = random_vector(random) * 10.0;
        let spin = random_vector(random) / size;
        let count = random.u32(2..20);
        let body = moving(7.0, velocity).with_angular_velocity(spin);
        let original = rig.spawn((pose, collider, body, Breakable::new(1.0).with_pieces(count)));
        rig.sync();
        let centre = rig.physics.center_of_mass(original).unwrap();

        let pieces = rig.physics.shatter(&mut rig.world, original, centre + random_vector(random) * size).unwrap();
        assert!(!rig.world.contains(original) && pieces.len().abs_diff(count as usize) <= 1);
        assert_eq!(rig.physics.standing_problems(), []);
        let filled: f32 = pieces.iter().map(|&piece| enclosed_volume(&rig.edit::<Mesh>(piece))).sum();
        near(filled / (volume * 1.5_f32.powi(3)), 1.0, 0.01);
        near(mass(&rig, &pieces), 7.0, 1e-3);
        near(momentum(&rig, &pieces), 7.0 * velocity, 0.02);
        for (index, &piece) in pieces.iter().enumerate() {
            // Pieces that move as the one rigid body did have its energy and its angular momentum too.
            let own_centre = rig.physics.center_of_mass(piece).unwrap();
            near(rig.vel(piece), velocity + spin.cross(own_centre - centre), 0.01);
            near(rig.body(piece).angular_velocity, spin, 1e-4);
            assert!(rig.edit::<Collider>(piece).friction == 0.8 && rig.edit::<Collider>(piece).layers == Layers::layer(3));
            for &other in &pieces[..index] {
                let depth = overlap::penetration(&rig.world, piece, other).unwrap().map_or(0.0, |found| found.depth);
                // The two hulls of a decomposition meet at a face, as do all pieces.
                assert!(depth < 1e-3 * size, "{depth} of {size}");
            }
        }
    }
}

#[test]
fn pieces_are_smaller_near_the_blow() {
    let mut rig = Rig::space();
    let pane =
        rig.spawn((Transform::IDENTITY, Collider::cuboid(vec3(4.0, 4.0, 0.02)), Breakable::new(1.0).with_pieces(40)));
    let blow = vec3(1.0, -1.0, 0.01);
    let mut pieces = rig.physics.shatter(&mut rig.world, pane, blow).unwrap();
    pieces.sort_by(|&a, &b| rig.pos(a).distance(blow).total_cmp(&rig.pos(b).distance(blow)));
    let [nearest, farthest] = [&pieces[..10], &pieces[30..]].map(|quarter| mass(&rig, quarter));
    assert!(3.0 * nearest < farthest, "{nearest} kg and {farthest} kg");
    near(mass(&rig, &pieces), 4.0 * 4.0 * 0.02 * 1000.0, 0.1);
}

#[test]
fn pieces_break_again_to_the_depth_and_keep_their_cut_faces_marked() {
    let mut rig = Rig::space();
    rig.physics.pass_to_pieces::<&str>();
    let block =
        rig.spawn((Name::new("block"), at(0.0, 0.0, 0.0), cube(1.0), Breakable::new(50.0).with_depth(2), "oak"));
    let mut last = Vec::new();
    for piece in rig.physics.shatter(&mut rig.world, block, Vec3::X).unwrap() {
        assert!(rig.edit::<Breakable>(piece).strength < 50.0);
        let point = rig.pos(piece);
        last.extend(rig.physics.shatter(&mut rig.world, piece, point).unwrap());
    }
    let mut outer_area = 0.0;
    for &piece in &last {
        assert!(!rig.world.satisfies::<&Breakable>(piece) && *rig.edit::<&str>(piece) == "oak");
        assert_eq!(rig.edit::<Name>(piece).0.matches('/').count(), 2);
        let mesh = rig.edit::<Mesh>(piece);
        let outer_count = mesh.triangles().len() - rig.edit::<Debris>(piece).cut_triangles as usize;
        outer_area += area(&mesh, &mesh.triangles()[..outer_count]);
    }
    near(outer_area, 6.0, 0.01);
}

#[test]
fn a_compound_comes_apart_into_its_children() {
    let mut rig = Rig::space();
    let table =
        rig.spawn((at(0.0, 0.0, 0.0), moving(9.0, Vec3::X).with_angular_velocity(Vec3::Y), Breakable::new(5.0)));
    let light = rig.spawn((Parent(table), at(2.0, 0.0, 0.0), cube(1.0)));
    let heavy = rig.spawn((Parent(table), at(-1.0, 0.0, 0.0), Collider::cuboid(vec3(1.0, 2.0, 1.0))));
    let label = rig.spawn((Parent(heavy), at(0.0, 1.0, 0.0)));
    let cloth = rig.spawn((Parent(table), at(0.0, 1.0, 0.0)));
    let parts = rig.physics.shatter(&mut rig.world, table, Vec3::ZERO).unwrap();
    assert!(parts.len() == 2 && rig.world.contains(label) && !rig.world.contains(cloth) && !rig.world.contains(table));
    near(mass(&rig, &[light]), 3.0, 1e-4);
    near(rig.vel(light), vec3(1.0, 0.0, -2.0), 1e-4);
    near(momentum(&rig, &[light, heavy]), Vec3::X * 9.0, 1e-3);
    rig.run(1);
    assert_eq!(rig.physics.pieces_of(table).collect::<Vec<_>>(), parts);
}

#[test]
fn the_budget_removes_the_oldest_and_smallest_debris() {
    let mut rig = Rig::with(config(|config| config.max_debris = 20));
    let batches = [(0.0, 1.0), (9.0, 0.1), (18.0, 1.0)].map(|(x, size)| {
        let block = rig.spawn((at(x, 0.0, 0.0), cube(size), Breakable::new(1.0).with_pieces(10)));
        let pieces = rig.physics.shatter(&mut rig.world, block, Vec3::X * x).unwrap();
        rig.run(1);
        pieces
    });
    let left = batches.map(|pieces| pieces.iter().filter(|&&piece| rig.world.contains(piece)).count());
    assert!(left.iter().sum::<usize>() == 20 && left[1] < left[0] && left[0] < left[2] && left[2] == 10, "{left:?}");
    assert_eq!(rig.steps_of(|event| matches!(event, Event::DebrisRemoved(_))), [3; 10]);
}

#[test]
fn what_cannot_break_is_refused_by_name() {
    let mut rig = Rig::new();
    let sheet =
        rig.spawn((Name::new("sheet"), at(0.0, 0.0, 0.0), sheet(9.0, 1), Collider::triangles(), Breakable::new(1.0)));
    let ball = rig.spawn((at(0.0, 1.0, 0.0), Collider::sphere(0.5), moving(50.0, Vec3::ZERO)));
    rig.run(60);
    near(rig.pos(ball).y, 0.5, 0.01);
    assert_eq!(rig.problems[0].field, "breakable");
    assert!(rig.physics.shatter(&mut rig.world, sheet, Vec3::ZERO).unwrap_err().to_string().contains("sheet"));
    assert!(rig.physics.shatter(&mut rig.world, ball, Vec3::NAN).unwrap_err().to_string().contains("point"));
}
