//! The examples of the API docs of `topple-scene`.

#[test]
fn color() {
    let orange = topple_scene::Color::from_hex("#ff8000").unwrap();
    assert_eq!(orange.0, [1.0, 128.0 / 255.0, 0.0]);
}

#[test]
fn error() {
    assert_eq!(topple_scene::plain("café\u{1b}[2J"), r"café\u{1b}[2J");
}

fn import() -> Result<(), topple_scene::Error> {
    use topple_physics::{Collider, RigidBody, Transform};

    let barrel = topple_scene::Model::load("barrel.glb")?;
    let mut world = hecs::World::new();
    world.spawn((Transform::IDENTITY, barrel.mesh().clone(), barrel, RigidBody::dynamic(), Collider::mesh_box()));
    Ok(())
}

#[test]
fn lib() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform};
    use topple_scene::Scene;

    let text = r#"
    entity = [{ name = "ball", body = {}, collider = { shape = "sphere", radius = 0.5 } }]
    action = [{ step = 1, entity = "ball", impulse = [3, 0, 0] }]
"#;
    let mut scene = Scene::from_toml(text, ".")?;
    let mut world = hecs::World::new();
    scene.spawn(&mut world);

    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    physics.set_simulating(true);
    let mut player = scene.player();
    for step in 1..=60 {
        player.apply(step, &mut world, &mut physics);
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!(world.get::<&Transform>(scene.entities()[0])?.position.x > 2.9);
    Ok(())
}

#[test]
fn save() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::Transform;

    let text = "[[entity]]\nname = 'lamp'\nposition = [0.50, 2, 0]  # over the door\n";
    let mut scene = topple_scene::Scene::from_toml(text, ".")?;
    let mut world = hecs::World::new();
    scene.spawn(&mut world);
    world.get::<&mut Transform>(scene.find("lamp")?)?.position.y = 3.0;
    assert_eq!(scene.to_text(&world, "level.toml")?, text.replace('2', "3"));
    Ok(())
}

#[test]
fn schema_rotation() {
    use glam::Vec3;

    let rotation = topple_scene::rotation_from_degrees(Vec3::new(90.0, 90.0, 0.0));
    assert!((rotation * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
}
