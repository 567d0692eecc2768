//! The stored files of each released format.

use crate::fixture::*;

pub const SAVE: &[u8] = include_bytes!("formats/version-1.save");
pub const RECORDING: &[u8] = include_bytes!("formats/version-1.rec");
pub const HULLS: &[u8] = include_bytes!("formats/version-1.hulls");

fn two_hulls() -> Decomposition {
    Decomposition::from_hulls(vec![boxes(&[(Vec3::ZERO, Vec3::ONE)]), boxes(&[(Vec3::ONE, Vec3::splat(2.0))])]).unwrap()
}

/// One of every kind of thing, with no field at its default, apart from one another.
fn exhibits() -> Vec<(&'static str, Collider)> {
    let surface =
        cube(1.0).with_offset(Vec3::Y * 0.1).with_friction(0.2).with_static_friction(0.3).with_restitution(0.4);
    let surface = surface.with_layers(Layers(6)).with_collides_with(Layers(7)).with_events(true).with_one_way(true);
    vec![
        ("surface", surface.with_surface_velocity(Vec3::Z).with_kick(0.5)),
        ("sphere", Collider::sphere(0.5).with_sensor(true)),
        ("capsule", Collider::capsule(0.25, 2.0)),
        ("cylinder", Collider::cylinder(0.75, 3.0)),
        ("hull", Collider::hull(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]).unwrap()),
        ("hulls", Collider::hulls(two_hulls())),
        ("terrain", Collider::heightfield(Heightfield::new(&[0.0, 1.0, 2.0, 3.0], 2, Vec2::new(2.0, 3.0)).unwrap())),
        ("mesh box", Collider::mesh_box()),
        ("mesh hull", Collider::mesh_hull()),
        ("triangles", Collider::triangles()),
    ]
}

fn odd_body() -> RigidBody {
    let body =
        RigidBody::dynamic().with_density(3.0).with_acceleration(Vec3::X * 0.1).with_gravity_scale(0.2).with_drag(0.3);
    body.with_angular_drag(0.4)
        .with_max_speed(5.0)
        .with_lock(LockedAxes::ROT_X)
        .with_can_sleep(false)
        .with_ccd(true)
        .with_events(true)
}

fn odd_joint(a: Entity) -> Joint {
    Joint::hinge(a, None, vec3(0.0, 5.0, 30.0), Vec3::Z)
        .with_limits([-1.0, 2.0])
        .with_motor_speed(0.5)
        .with_motor_force(9.0)
        .with_break_force(1e4)
        .with_anchor_a(Vec3::X * 0.01)
        .with_anchor_b(Vec3::Y * 0.02)
        .with_length(0.3)
        .with_stiffness(40.0)
        .with_damping(0.6)
        .with_swing_limit(0.7)
        .with_collide(true)
}

fn odd_field() -> Field {
    Field::directional(Vec3::X, 2.0)
        .with_by_force(true)
        .with_falloff(3.0)
        .with_drag(0.1)
        .with_angular_drag(0.2)
        .with_flow(Vec3::Z)
        .with_density(4.0)
}

fn odd_character() -> Character {
    Character::new(0.4, 2.0)
        .with_air_jumps(2)
        .with_step_height(0.5)
        .with_max_slope(0.6)
        .with_jump_speed(7.0)
        .with_crouch_height(1.1)
        .with_coyote_time(0.12)
        .with_jump_buffer(0.13)
        .with_max_fall_speed(14.0)
        .with_gravity_scale(1.5)
        .with_push_force(160.0)
        .with_layers(Layers(17))
        .with_collides_with(Layers(19))
}

fn settings(c: &Character) -> impl PartialEq + std::fmt::Debug + use<> {
    let sizes = [c.radius, c.height, c.crouch_height, c.step_height, c.max_slope, c.jump_speed, c.coyote_time];
    (sizes, [c.jump_buffer, c.max_fall_speed, c.gravity_scale, c.push_force], c.air_jumps, c.layers, c.collides_with)
}

/// Writes the files of the present format. Those of a released version are never written again.
#[test]
#[ignore = "writes the files of a new format version"]
fn write_files() {
    let Some(folder) = std::env::var_os("TOPPLE_WRITE_FORMATS").map(std::path::PathBuf::from) else { return };
    let mut rig = Rig::with(config(|config| config.exact = true));
    rig.physics.record(folder.join("new.rec")).unwrap();
    rig.add_floor();
    for (n, (name, collider)) in exhibits().into_iter().enumerate() {
        rig.spawn((Name::new(name), at(5.0 * n as f32, 9.0, -30.0), collider, boxes(&[(Vec3::ZERO, Vec3::ONE)])));
    }
    let fork =
        [(Vec3::ZERO, vec3(3.0, 1.0, 1.0)), (Vec3::Y, vec3(1.0, 3.0, 1.0)), (vec3(2.0, 1.0, 0.0), vec3(3.0, 3.0, 1.0))];
    let fork = rig.spawn((Name::new("decomposed"), at(-30.0, 0.0, 0.0), boxes(&fork)));
    let odd = rig.spawn((Name::new("odd"), at(0.0, 5.0, 30.0), cube(1.0), odd_body()));
    rig.spawn((Name::new("child"), at(0.0, 1.0, 0.0), Parent(odd)));
    rig.spawn((Name::new("joint"), odd_joint(odd)));
    rig.spawn((Name::new("field"), at(30.0, 1.0, 0.0), cube(3.0), odd_field()));
    rig.spawn((Name::new("hero"), at(30.0, 1.0, 0.0), odd_character()));
    rig.spawn((Name::new("sleeper"), at(0.0, 0.5, 0.0), cube(1.0), RigidBody::dynamic()));
    let ball =
        rig.spawn((Name::new("ball"), at(9.0, 50.0, 0.0), Collider::sphere(0.5), RigidBody::dynamic().with_mass(2.0)));
    // Slow enough that its rest is being watched.
    rig.spawn((at(0.0, 9.0, 60.0), RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X * 0.02)));
    let doomed = rig.spawn((Name::new("doomed"), Transform::IDENTITY));
    rig.run(49);
    rig.world.despawn(doomed).unwrap();
    rig.world.insert_one(fork, Collider::decomposed()).unwrap();
    rig.edit::<RigidBody>(ball).apply_impulse(Vec3::X * 6.0);
    rig.edit::<RigidBody>(ball).apply_force(Vec3::NAN);
    rig.physics.set_gravity(vec3(0.0, -G, 1e-6)).unwrap();
    rig.run(41);
    rig.physics.save(&rig.world).write(folder.join("new.save")).unwrap();
    std::fs::write(folder.join("new.hulls"), two_hulls().to_bytes()).unwrap();
    assert_whole(&mut rig);

    let keys = crate::tables::every_key();
    keys.physics.save(&keys.world).write(folder.join("new-keys.save")).unwrap();
}

fn assert_whole(rig: &mut Rig) {
    let named: Vec<(String, Entity)> =
        rig.world.query_mut::<(&Name, Entity)>().into_iter().map(|(name, e)| (name.0.clone(), e)).collect();
    let find = |name: &str| named.iter().find(|(own, _)| own == name).unwrap().1;
    assert_eq!((named.len(), rig.physics.step_count()), (18, 90));
    exhibits().into_iter().for_each(|(name, collider)| assert_eq!(*rig.edit::<Collider>(find(name)), collider));
    let (got, want) = (rig.body(find("odd")), odd_body());
    assert_eq!(
        (got.mass, got.acceleration, got.gravity_scale, got.drag, got.angular_drag),
        (want.mass, want.acceleration, 0.2, 0.3, 0.4)
    );
    assert_eq!(
        (got.max_speed, got.lock, got.can_sleep, got.ccd, got.events),
        (Some(5.0), want.lock, false, true, true)
    );
    assert_eq!(
        (*rig.edit::<Joint>(find("joint")), *rig.edit::<Field>(find("field"))),
        (odd_joint(find("odd")), odd_field())
    );
    assert_eq!(*rig.edit::<Parent>(find("child")), Parent(find("odd")));
    let hero = Character::clone(&rig.edit::<Character>(find("hero")));
    assert_eq!((settings(&hero), hero.is_grounded()), (settings(&odd_character()), true));
    // Its hulls are in the file, so this holds without the `decompose` feature too: a ray goes down into the notch.
    let notch = rig.physics.cast_ray(vec3(-28.5, 9.0, 0.5), Vec3::NEG_Y, 99.0, &Filter::default()).unwrap();
    assert_eq!(notch.entity, find("decomposed"));
    near(notch.point.y, 1.0, 0.2);
    assert!(rig.body(find("sleeper")).is_sleeping());
    near(rig.vel(find("ball")), vec3(3.0, -1.5 * G, 0.0), 1e-3);
}

#[test]
fn the_files_of_format_version_1_open_whole() {
    assert_open_whole(SAVE, RECORDING, HULLS);
}

#[test]
fn the_files_of_format_version_2_open_whole() {
    assert_open_whole(
        include_bytes!("formats/version-2.save"),
        include_bytes!("formats/version-2.rec"),
        include_bytes!("formats/version-2.hulls"),
    );
}

fn assert_open_whole(save: &[u8], recording: &[u8], hulls: &[u8]) {
    let mut rig = Rig::space();
    rig.physics.load(&mut rig.world, &Save::from_bytes(save).unwrap()).unwrap();
    assert_whole(&mut rig);
    rig.physics.load_recording(&mut rig.world, &Recording::from_bytes(recording).unwrap()).unwrap();
    rig.physics.seek(&mut rig.world, 50).unwrap();
    assert_eq!(rig.physics.problems()[0].field, "force");
    rig.physics.seek(&mut rig.world, 90).unwrap();
    assert_whole(&mut rig);
    assert_eq!(Decomposition::from_bytes(hulls).unwrap(), two_hulls());
}

#[test]
fn a_file_holds_the_hulls_of_a_decomposed_mesh() {
    for file in [SAVE, RECORDING] {
        let next = |&at: &usize| Some(at + 13 + u32::from_le_bytes(*file.get(at + 1..)?.first_chunk()?) as usize);
        assert_eq!(std::iter::successors(Some(12), next).filter(|&at| file.get(at) == Some(&7)).count(), 1);
    }
}
