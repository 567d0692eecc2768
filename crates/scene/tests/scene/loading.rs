//! What the keys of a scene file mean.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, PI};

use glam::{Quat, Vec2, Vec3, vec3};
use topple_physics::{
    BodyKind, Character, Collider, Field, Heightfield, Joint, Layers, LockedAxes, Mesh, Parent, RigidBody, Shape,
    Transform,
};
use topple_scene::{Color, Model, find_config, rotation_from_degrees, rotation_to_degrees};

use crate::support::*;

#[test]
fn body_and_collider_keys() {
    let level = Level::new(EVERY_KEY);
    let body = RigidBody::new(BodyKind::Kinematic)
        .with_density(500.0)
        .with_velocity(Vec3::X)
        .with_angular_velocity(Vec3::Y * PI)
        .with_acceleration(Vec3::Z * 2.0)
        .with_gravity_scale(0.5)
        .with_drag(0.1)
        .with_angular_drag(0.2)
        .with_max_speed(30.0)
        .with_lock(LockedAxes::Y | LockedAxes::ROT_X)
        .with_can_sleep(false)
        .with_ccd(true)
        .with_explain(true)
        .with_events(true);
    assert_eq!(*level.get::<RigidBody>("cart"), body);
    let collider = Collider::mesh_hull()
        .with_offset(Vec3::Y * 0.25)
        .with_friction(0.3)
        .with_static_friction(0.4)
        .with_restitution(0.6)
        .with_sensor(true)
        .with_layers(Layers(0x8000_0002))
        .with_collides_with(Layers(5))
        .with_surface_velocity(Vec3::X * 2.0)
        .with_one_way(true)
        .with_kick(3.0)
        .with_events(true);
    assert_eq!(*level.get::<Collider>("cart"), collider);
    assert_eq!(*level.get::<Collider>("wheel"), Collider::cylinder(0.5, 0.2));
    let hills = Heightfield::new(&[0.0, 1.0, 0.0, 0.0, 2.0, 0.0], 3, Vec2::new(10.0, 4.0)).unwrap();
    assert_eq!(*level.get::<Collider>("hills"), Collider::heightfield(hills));
    assert_eq!(*level.get::<Collider>("gem"), Collider::hull(&CORNERS.map(Vec3::from)).unwrap());
    assert!(matches!(&level.get::<Collider>("dumbbell").shape, Shape::Hulls(parts) if parts.hulls().len() == 2));
}

#[test]
fn entity_character_and_field_keys() {
    let level = Level::new(EVERY_KEY);
    let wheel = Transform::IDENTITY.with_rotation(Quat::from_xyzw(0.0, 0.6, 0.0, 0.8)).with_scale(Vec3::splat(2.0));
    assert_eq!(*level.get::<Transform>("wheel"), wheel);
    assert_eq!(Some(level.get::<Parent>("wheel").0), level.find("cart"));
    assert_eq!(*level.get::<Color>("wheel"), Color([0.1, 0.2, 0.3]));
    assert_eq!(level.get::<Mesh>("ramp").triangles(), [[0, 1, 2]]);

    let mut hero = Character::new(0.4, 2.0).with_step_height(0.2).with_max_slope(FRAC_PI_6).with_jump_speed(6.0);
    hero.crouch_height = 1.2;
    hero.air_jumps = 2;
    hero.coyote_time = 0.2;
    hero.jump_buffer = 0.3;
    hero.max_fall_speed = 40.0;
    hero.gravity_scale = 2.0;
    hero.push_force = 100.0;
    hero.layers = Layers::layer(4);
    hero.collides_with = Layers::NONE;
    hero.walk = vec3(1.0, 0.0, 1.0);
    hero.crouch = true;
    hero.velocity = Vec3::Y * 3.0;
    hero.mass = Some(70.0);
    hero.float_depth = 0.6;
    hero.up = vec3(0.0, 2.0, 1.0);
    assert_eq!(*level.get::<Character>("hero"), hero);

    let river = Field::water().with_density(1025.0).with_flow(Vec3::Z).with_drag(3.0).with_angular_drag(4.0);
    assert_eq!(*level.get::<Field>("river"), river);
    assert_eq!(*level.get::<Field>("fan"), Field::directional(Vec3::X, 20.0).with_by_force(true).with_falloff(5.0));
}

#[test]
fn a_hinge_is_in_degrees_and_a_slider_in_metres() {
    let level = Level::new(EVERY_KEY);
    let gem = level.find("gem").unwrap();
    let dumbbell = level.find("dumbbell").unwrap();
    let axle = Joint::hinge(gem, dumbbell, Vec3::X, Vec3::Z).with_limits([-FRAC_PI_2, FRAC_PI_4]).with_motor_speed(PI);
    let axle = axle.with_motor_force(50.0).with_swing_limit(FRAC_PI_3).with_break_force(1000.0).with_collide(true);
    assert_eq!(*level.get::<Joint>("axle"), axle);
    let rail = Joint::slider(dumbbell, None, Vec3::Y).with_limits([-1.0, 2.0]).with_motor_speed(3.0);
    assert_eq!(*level.get::<Joint>("rail"), rail);
    let strut = Joint::spring(gem, None, 40.0, 3.0).with_anchor_a(Vec3::Y).with_anchor_b(Vec3::Y * 5.0);
    assert_eq!(*level.get::<Joint>("strut"), strut.with_length(2.0));
}

#[test]
fn angles_rotate_about_fixed_x_then_y_then_z() {
    // The three quarter turns take Y to Z, then to X, then back to Y. They take X to X, then to −Z, then to −Z.
    let rotation = rotation_from_degrees(Vec3::splat(90.0));
    assert!((rotation * Vec3::Y).abs_diff_eq(Vec3::Y, 1e-6) && (rotation * Vec3::X).abs_diff_eq(Vec3::NEG_Z, 1e-6));
    for angles in [[10, 20, 30], [0, 135, 0], [0, -170, 5], [25, 90, 0], [25, -90, 0], [-90, 0, 45]] {
        let angles = Vec3::from(angles.map(|angle| angle as f32));
        assert!(rotation_to_degrees(rotation_from_degrees(angles)).abs_diff_eq(angles, 1e-3), "{angles}");
    }
}

#[test]
fn a_body_with_a_mesh_gets_a_mesh_box_unless_told_not_to() {
    let level = Level::new(
        r#"entity = [
            { name = "plain", mesh = "corner.obj", body = {} },
            { name = "ghost", mesh = "./corner.obj", body = {}, collider = false },
            { name = "scenery", mesh = "corner.obj" },
        ]"#,
    );
    assert_eq!(*level.get::<Collider>("plain"), Collider::mesh_box());
    assert!(!level.has::<Collider>("ghost") && !level.has::<Collider>("scenery"));
    let model = level.get::<Model>("plain").clone();
    assert_eq!(model, *level.get::<Model>("ghost"), "one file is loaded once");
    assert_eq!(level.scene.files(), [level.path.clone(), level.folder.path().join("corner.obj")]);
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let text = EVERY_KEY.replace("hero", "héro");
    let floats =
        text.replace("= 2\n", "= 2.0\n").replace("500", "5e2").replace("1000", "1_000").replace("= 40\n", "= 0x28\n");
    let forms: [Vec<u8>; 5] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        utf16(&text),
        floats.into(),
        text.replace("\"hinge\"", "'HINGE'").replace("\"corner.obj\"", r"'.\corner.obj'").into(),
    ];
    let want = dump(&Level::new(&text).world);
    for form in forms {
        assert_eq!(dump(&Level::open("la scène.TOML", form).unwrap().world), want);
    }
}

#[test]
fn json_has_the_same_shape() {
    let toml = Level::new("entity = [{ name = 'é\"', scale = 2, body = { velocity = [1e1, -0.5, 0], ccd = true } }]");
    let json = r#"{"entity": [{"name": "\u00e9\"", "scale": 2.0, "parent": null, "position": null,
        "body": {"velocity": [10, -5e-1, 0], "ccd": true, "max_speed": null}}],
        "action": [{"step": 1, "gravity": [NaN, Infinity, -Infinity]}]}"#;
    assert_eq!(dump(&Level::open("level.JSON", json).unwrap().world), dump(&toml.world));
}

#[test]
fn a_mesh_file_is_a_scene_of_that_mesh_above_a_floor() {
    let level = Level::open("far away.obj", CORNER_OBJ.replace("v 0 ", "v 100 ").replace("v 1 ", "v 101 ")).unwrap();
    assert_eq!(level.get::<Transform>("far away").position, vec3(-100.5, 1.0, -0.5));
    assert!(level.has::<RigidBody>("far away") && level.has::<Collider>("floor"));
    assert_eq!(level.scene.path(), None);
}

#[test]
fn a_config_that_is_given_comes_before_one_beside_the_scene() {
    let folder = Folder::new();
    let scene = folder.path().join("level.toml");
    let given = folder.path().join("given.toml");
    assert_eq!(find_config(None, Some(&scene)), None);
    let beside = folder.write("physics.toml", "");
    assert_eq!(find_config(None, Some(&scene)), Some(beside));
    assert_eq!(find_config(Some(&given), Some(&scene)), Some(given));
}
