//! Explosions, and fields with cover.

use super::*;

fn explode(rig: &mut Rig, explosion: Explosion) -> Vec<Reached> {
    rig.physics.explode(&mut rig.world, &explosion).unwrap()
}

#[test]
fn a_blast_strikes_the_nearest_part_by_its_area_and_so_turns_a_plank() {
    let mut rig = Rig::space();
    let block = rig.spawn((at(0.0, -2.5, 0.0), cube(1.0), moving(20.0, Vec3::ZERO)));
    let plank = rig.spawn((at(1.1, 0.0, 6.0), Collider::cuboid(vec3(0.2, 0.2, 12.0)), moving(200.0, Vec3::ZERO)));
    let feather = rig.spawn((at(0.0, 3.5, 0.0), cube(1.0), moving(0.01, Vec3::ZERO)));
    let walker = rig.spawn((at(-4.0, 0.0, 0.0), Character::default().with_mass(80.0)));
    rig.spawn((at(0.0, 0.0, -6.0), cube(1.0), RigidBody::dynamic()));
    let reached = explode(&mut rig, Explosion::new(Vec3::ZERO, 5.0, 100.0));
    assert_eq!(reached.iter().map(|one| one.entity).collect::<Vec<_>>(), [plank, block, feather, walker]);
    near(rig.vel(block), Vec3::NEG_Y * 100.0 * 0.6 / 20.0, 1e-3);
    near(rig.vel(feather), Vec3::Y * 40.0, 0.01);
    near(rig.edit::<Character>(walker).velocity, reached[3].impulse / 80.0, 1e-4);
    // A rod that is struck at its end turns at 6v/L.
    near(rig.vel(plank).x, 100.0 * 0.8 * 2.4 / 200.0, 1e-3);
    near(rig.body(plank).angular_velocity.y, -6.0 * rig.vel(plank).x / 12.0, 1e-3);
}

#[test]
fn a_wall_gives_cover_even_from_a_blast_on_its_face_and_the_floor_and_the_casing_give_none() {
    for center in [vec3(0.0, 0.0, 0.0), vec3(0.0, -0.02, 0.0), vec3(1.9, 1.0, 0.0), vec3(0.0, 0.25, 2.0)] {
        let scene = || {
            let mut rig = Rig::floor();
            rig.spawn((at(2.0, 2.0, 0.0), Collider::cuboid(vec3(0.2, 4.0, 9.0))));
            rig.spawn((at(0.0, 0.25, 2.0), cube(0.5)));
            let crates = [-2.0, 3.0].map(|x| rig.dynamic(at(x, 0.25, 0.0), cube(0.5)));
            rig.run(5);
            (rig, crates)
        };
        let (mut rig, [open, hidden]) = scene();
        explode(&mut rig, Explosion::new(center, 6.0, 50.0));
        assert!(rig.vel(open).x < -1.0 && rig.vel(hidden).length() < 0.01, "{center}");
        explode(&mut rig, Explosion::new(center, 6.0, 50.0).with_cover(false));
        assert!(rig.vel(hidden).x > 1.0, "{center}");

        let (mut rig, [open, hidden]) = scene();
        rig.spawn((Transform::from_position(center), Collider::sphere(6.0), Field::radial(300.0).with_cover(true)));
        rig.run(1);
        assert!(rig.vel(open).x < -1.0 && rig.vel(hidden).length() < 0.01, "{center}");
    }
}

#[test]
fn a_blast_breaks_what_is_weak_and_its_pieces_share_the_impulse() {
    let mut rig = Rig::space();
    let [weak, strong] = [(2.5, 50.0), (-2.5, 70.0)]
        .map(|(x, strength)| rig.spawn((at(x, 0.0, 0.0), cube(1.0), Breakable::new(strength))));
    let reached = explode(&mut rig, Explosion::new(Vec3::ZERO, 5.0, 100.0));
    assert!(!rig.world.contains(weak) && rig.world.contains(strong));
    let burst = reached.iter().find(|one| one.entity == weak).unwrap();
    near(momentum(&rig, &burst.pieces).x, 60.0, 3.0);
    rig.run(1);
    assert_eq!(pieces(&rig, weak), burst.pieces);
    let bad = Explosion::new(Vec3::ZERO, f32::NAN, 1.0);
    assert!(rig.physics.explode(&mut rig.world, &bad).unwrap_err().to_string().contains("radius"));
}

#[test]
fn a_radial_field_with_a_falloff_reaches_and_turns_a_plank_by_its_end() {
    let mut rig = Rig::space();
    let plank = rig.dynamic(at(1.1, 0.0, 6.0), Collider::cuboid(vec3(0.2, 0.2, 12.0)));
    rig.spawn((Transform::IDENTITY, Collider::sphere(5.0), Field::radial(60.0).with_falloff(5.0)));
    rig.run(1);
    near(rig.vel(plank), Vec3::X * 0.8, 1e-3);
    near(rig.body(plank).angular_velocity.y, -0.4, 0.01);
}
