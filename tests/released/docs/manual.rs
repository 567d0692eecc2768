//! The examples of the README and the manual.

mod readme {
    use topple_physics::glam::Vec3;
    use topple_physics::hecs::World;
    use topple_physics::{Collider, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform};

    #[test]
    fn main() -> Result<(), Box<dyn std::error::Error>> {
        let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
        let mut world = World::new();
        world.spawn((Transform::IDENTITY, Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
        let barrel =
            world.spawn((Transform::from_xyz(0.0, 5.0, 0.0), RigidBody::dynamic(), Collider::cylinder(0.4, 1.0)));

        physics.set_simulating(true);
        for _ in 0..120 {
            physics.fixed_update(&mut world, 1.0 / 60.0)?;
        }
        let height = world.get::<&Transform>(barrel)?.position.y;
        assert!((height - 1.0).abs() < 0.01);
        println!("The barrel rests at a height of {height:.2} m.");
        Ok(())
    }
}

#[test]
fn bodies() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    let ball = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));

    physics.set_simulating(true); // It is off until you say so.
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(ball)?.position.y + 9.81 / 2.0).abs() < 0.1);
    Ok(())
}

#[test]
fn bodies_2() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let body = RigidBody::dynamic().with_mass(4.0).with_gravity_scale(0.0);
    let probe = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.5)));

    world.get::<&mut RigidBody>(probe)?.apply_impulse(Vec3::X * 8.0);
    for _ in 0..60 {
        world.get::<&mut RigidBody>(probe)?.apply_force(Vec3::Z * 12.0);
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    // 8 N·s, and 12 N for a second, on 4 kg.
    assert!(world.get::<&RigidBody>(probe)?.velocity.abs_diff_eq(Vec3::new(2.0, 0.0, 3.0), 1e-3));
    Ok(())
}

#[test]
fn bodies_3() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let lift = world.spawn((Transform::IDENTITY, RigidBody::kinematic(), Collider::cuboid(Vec3::new(4.0, 1.0, 4.0))));
    let load = world.spawn((Transform::from_xyz(0.0, 1.0, 0.0), RigidBody::dynamic(), Collider::cuboid(Vec3::ONE)));
    physics.sync(&mut world);
    for _ in 0..120 {
        world.get::<&mut Transform>(lift)?.position.y += 1.0 / 60.0;
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(load)?.position.y - 3.0).abs() < 0.02);
    Ok(())
}

#[test]
fn bodies_4() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    let corners = vec![Vec3::new(-1.0, 2.0, -1.0), Vec3::new(1.0, 2.0, -1.0), Vec3::new(0.0, 3.0, 1.0)];
    let mesh = Mesh::new(corners, vec![[0, 2, 1]])?;
    let place = Transform::IDENTITY.with_scale(Vec3::splat(0.5));
    let thing = world.spawn((place, mesh, RigidBody::dynamic().with_density(100.0), Collider::mesh_box()));
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }

    // The box is 1 × 0.5 × 1 m, and its bottom is 1 m above the entity's origin.
    assert!((world.get::<&RigidBody>(thing)?.total_mass() - 50.0).abs() < 0.01);
    assert!((world.get::<&Transform>(thing)?.position.y + 1.0).abs() < 0.01);
    Ok(())
}

#[test]
fn bodies_5() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    let (body, ice) =
        (RigidBody::dynamic().with_velocity(Vec3::X * 6.0), Collider::cuboid(Vec3::ONE).with_friction(0.1));
    let block = world.spawn((Transform::from_xyz(0.0, 0.5, 0.0), body, ice));
    for _ in 0..180 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }

    // It slides v² / 2µg, where µ is the mean of 0.1 and the floor's 0.5.
    assert!((world.get::<&Transform>(block)?.position.x - 36.0 / (2.0 * 0.3 * 9.81)).abs() < 0.15);
    Ok(())
}

#[test]
fn bodies_6() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let floor = world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    let block = world.spawn((Transform::from_xyz(0.0, 0.5, 0.0), RigidBody::dynamic(), Collider::cuboid(Vec3::ONE)));
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!(world.get::<&RigidBody>(block)?.is_sleeping());

    world.despawn(floor)?;
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&RigidBody>(block)?.velocity.y + 9.81).abs() < 0.01);
    Ok(())
}

#[test]
fn bodies_7() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let rock = world.spawn((Transform::IDENTITY, Collider::sphere(1.0), Unwatched));
    physics.sync(&mut world);

    world.get::<&mut Transform>(rock)?.position.x = 10.0;
    physics.mark_changed(rock);
    physics.sync(&mut world);
    assert_eq!(physics.overlap_point(Vec3::X * 10.0, &Filter::default()), [rock]);
    Ok(())
}

#[test]
fn bodies_8() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    struct Place(Vec3, Quat);

    impl TransformComponent for Place {
        fn to_transform(&self) -> Transform {
            Transform::from_position(self.0).with_rotation(self.1)
        }
        fn from_transform(transform: Transform) -> Self {
            Place(transform.position, transform.rotation)
        }
    }

    let mut physics = PhysicsSystem::<Place>::with_transform(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    let ball = world.spawn((Place(Vec3::ZERO, Quat::IDENTITY), RigidBody::dynamic(), Collider::sphere(0.5)));
    physics.set_simulating(true);
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Place>(ball)?.0.y + 9.81 / 2.0).abs() < 0.1);
    Ok(())
}

#[test]
fn bodies_9() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let ball = world.spawn((Name::new("ball"), Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
    physics.fixed_update(&mut world, 1.0 / 60.0)?;

    world.get::<&mut RigidBody>(ball)?.velocity.x = f32::NAN;
    physics.fixed_update(&mut world, 1.0 / 60.0)?;
    let [problem] = physics.problems() else { panic!() };
    assert!(problem.to_string().starts_with("\"ball\": `velocity`"));
    assert!(world.get::<&Transform>(ball)?.position.is_finite());
    Ok(())
}

#[test]
fn bodies_10() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let config =
        PhysicsSystemConfig::from_toml("gravity = [0, -1.62, 0]\nthreads = 2\n[solver]\nposition_iterations = 8")?;
    let mut physics = PhysicsSystem::new(config)?;
    assert_eq!(physics.gravity().y, -1.62);
    physics.set_gravity(Vec3::ZERO)?; // Gravity can change while running.

    assert!(PhysicsSystemConfig::from_toml("gravty = [0, 0, 0]").unwrap_err().to_string().contains("gravity"));
    Ok(())
}

#[test]
fn bodies_11() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("run.pxd2");
    let mut config = PhysicsSystemConfig::default();
    config.pvd_file = Some(file.clone());
    let mut physics = PhysicsSystem::new(config)?;
    physics.fixed_update(&mut World::new(), 1.0 / 60.0)?;
    assert_eq!(physics.pvd_status(), PvdStatus::Streaming);

    drop(physics);
    assert!(file.metadata()?.len() > 0);
    Ok(())
}

#[test]
fn character() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::Vec3, hecs::World, *};

    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    let floor = world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    // The position is the capsule's centre: half its height above the floor.
    let hero = world.spawn((Transform::from_xyz(0.0, 0.9, 0.0), Character::new(0.3, 1.8).with_air_jumps(1)));

    physics.set_simulating(true);
    for tick in 0..120 {
        let character = world.query_one_mut::<&mut Character>(hero)?;
        character.walk = Vec3::X * 3.0;
        if tick == 10 {
            character.jump();
        }
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(hero)?.position.x - 6.0).abs() < 0.01);
    assert_eq!(world.get::<&Character>(hero)?.ground().map(|ground| ground.entity), Some(floor));
    Ok(())
}

#[test]
fn character_2() {
    use topple_physics::{Character, glam::Vec3};

    let (height, time_to_top) = (2.0, 0.4);
    let mut hero = Character::default().with_jump_speed(2.0 * height / time_to_top);
    hero.gravity_scale = hero.jump_speed / time_to_top / 9.81;

    fn steer(hero: &mut Character, stick: Vec3, jump_released: bool, dt: f32) {
        // Quick to start and stop on the ground, with less say in the air.
        let acceleration = if hero.is_grounded() { 60.0 } else { 15.0 };
        hero.walk = hero.walk.move_towards(stick * 6.0, acceleration * dt);
        // A short press gives a low jump.
        if jump_released && hero.velocity.y > 0.0 {
            hero.velocity.y *= 0.5;
        }
    }
    steer(&mut hero, Vec3::X, false, 1.0 / 60.0);
}

#[test]
fn character_3() {
    use topple_physics::{Character, Layers};

    const GHOST_WALLS: Layers = Layers::layer(3);
    const WATER_SURFACE: Layers = Layers::layer(4);

    let mut hero = Character::default().with_collides_with(!WATER_SURFACE);
    hero.collides_with &= !GHOST_WALLS; // phases through those walls
    hero.collides_with |= WATER_SURFACE; // walks on water
}

#[test]
fn character_4() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::Vec3, hecs::World, *};

    struct Pickup;

    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    let hero = world.spawn((Transform::from_xyz(0.0, 0.9, 0.0), Character::default()));
    let coin = world.spawn((Transform::from_xyz(1.0, 1.0, 0.0), Collider::sphere(0.2).with_sensor(true), Pickup));
    physics.sync(&mut world);

    // From the eyes, and not through anything solid.
    let reach = Reach::new(1.5).with_offset(Vec3::Y * 0.7).with_line_of_sight(Layers::ALL);
    let is_pickup = |entity| world.satisfies::<&Pickup>(entity);
    let filter = Filter::default().with_sensors(true).matching(&is_pickup);
    if let Some(hit) = physics.nearest_usable(&world, hero, reach, &filter) {
        world.despawn(hit.entity)?;
    }
    assert!(!world.contains(coin));
    Ok(())
}

mod editor {
    use topple::physics::{Character, Collider, Transform};
    use topple::{Editor, Game, Key, SetupResult, Tick, glam::Vec3, hecs::World};

    fn setup() -> SetupResult<impl Game> {
        let mut world = World::new();
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
        world.spawn((Transform::from_xyz(0.0, 1.0, 0.0), Character::default()));
        Ok((world, |tick: &mut Tick| {
            let input = tick.input;
            let wish =
                tick.camera.ahead() * input.axis(Key::S, Key::W) + tick.camera.right() * input.axis(Key::A, Key::D);
            for hero in tick.world.query_mut::<&mut Character>() {
                hero.walk = wish.normalize_or_zero() * 4.0;
                if input.pressed(Key::Space) {
                    hero.jump();
                }
            }
            tick.text("W A S D to walk, Space to jump");
        }))
    }

    fn main() -> Result<(), topple::Error> {
        Editor::game("A walk", setup).run()
    }
}

#[test]
fn from_rapier() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    // RigidBodyBuilder::dynamic().translation(..), with ColliderBuilder::cuboid(1.0, 0.5, 1.0).density(200.0)
    let pallet = world.spawn((
        Transform::from_xyz(0.0, 4.0, 0.0),
        RigidBody::dynamic().with_density(200.0),
        Collider::cuboid(Vec3::new(2.0, 1.0, 2.0)),
    ));
    // bodies[handle].apply_impulse(.., true)
    world.get::<&mut RigidBody>(pallet)?.apply_impulse(Vec3::X * 1600.0);
    physics.fixed_update(&mut world, 1.0 / 60.0)?;

    // bodies[handle].linvel(): 1,600 N·s on 800 kg
    assert!((world.get::<&RigidBody>(pallet)?.velocity.x - 2.0).abs() < 1e-3);
    Ok(())
}

#[test]
fn gameplay() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    let body = RigidBody::dynamic().with_mass(2.0).with_events(true);
    let vase = world.spawn((Transform::from_xyz(0.0, 5.5, 0.0), body, Collider::sphere(0.5)));

    let mut blow = 0.0;
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
        for event in physics.events() {
            if let Event::ContactBegin(contact) = event
                && contact.other(vase).is_some()
            {
                blow = contact.impulse;
                world.despawn(vase)?;
            }
        }
    }
    // 2 kg, stopped from the 9.9 m/s of a fall of 5 m.
    assert!((blow - 2.0 * 9.9).abs() < 1.0);
    Ok(())
}

#[test]
fn gameplay_2() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let gate = world.spawn((Transform::from_xyz(3.0, 0.0, 0.0), Collider::cuboid(Vec3::ONE).with_sensor(true)));
    let cart =
        world.spawn((Transform::IDENTITY, RigidBody::kinematic().with_velocity(Vec3::X * 6.0), Collider::sphere(0.5)));

    let mut seen = Vec::new();
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
        seen.extend_from_slice(physics.events());
    }
    assert!(matches!(seen[..], [Event::SensorBegin { sensor, other, .. }, Event::SensorEnd { .. }]
    if sensor == gate && other == cart));
    Ok(())
}

#[test]
fn gameplay_3() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(40.0, 1.0, 40.0))));
    const GHOSTS: Layers = Layers::layer(1);
    let shelf = Collider::cuboid(Vec3::ONE).with_collides_with(!GHOSTS);
    world.spawn((Transform::from_xyz(0.0, 2.0, 0.0), shelf));
    let ghost = Collider::sphere(0.5).with_layers(GHOSTS);
    let ghost = world.spawn((Transform::from_xyz(0.0, 4.0, 0.0), RigidBody::dynamic(), ghost));
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(ghost)?.position.y - 0.5).abs() < 0.01);
    Ok(())
}

#[test]
fn gameplay_4() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let hero = world.spawn((Transform::IDENTITY, Collider::capsule(0.3, 1.8)));
    let wall = world.spawn((Transform::from_xyz(5.0, 0.0, 0.0), Collider::cuboid(Vec3::new(2.0, 4.0, 4.0))));
    physics.sync(&mut world);

    let others = Filter::default().excluding(hero);
    let hit = physics.cast_ray(Vec3::ZERO, Vec3::X, 100.0, &others).ok_or("missed")?;
    assert!(hit.entity == wall && (hit.distance - 4.0).abs() < 1e-4 && hit.normal.abs_diff_eq(Vec3::NEG_X, 1e-4));

    let ball = Shape::Sphere { radius: 0.5 };
    let hit = physics.cast_shape(&ball, &Transform::IDENTITY, Vec3::X, 100.0, &others).ok_or("missed")?;
    assert!((hit.distance - 3.5).abs() < 1e-3);
    assert_eq!(physics.overlap_shape(&ball, &Transform::from_xyz(3.6, 0.0, 0.0), &others), [wall]);
    assert!(physics.nearest(Vec3::ZERO, 3.9, &others).is_none());
    Ok(())
}

#[test]
fn gameplay_5() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let hammer = world.spawn((Transform::IDENTITY, RigidBody::dynamic().with_density(1000.0)));
    world.spawn((Parent(hammer), Transform::IDENTITY, Collider::cuboid(Vec3::new(1.0, 0.1, 0.1))));
    world.spawn((Parent(hammer), Transform::from_xyz(0.6, 0.0, 0.0), Collider::cuboid(Vec3::new(0.2, 0.5, 0.2))));
    physics.sync(&mut world);

    // A handle of 10 kg at 0, and a head of 20 kg at 0.6.
    assert!((world.get::<&RigidBody>(hammer)?.total_mass() - 30.0).abs() < 0.01);
    assert!((physics.center_of_mass(hammer).ok_or("no body")?.x - 0.4).abs() < 1e-3);
    Ok(())
}

#[test]
fn gameplay_6() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    // Two rows of three heights: a valley along Z, with sides at 45°.
    let valley = Heightfield::new(&[5.0, 0.0, 5.0, 5.0, 0.0, 5.0], 3, Vec2::new(10.0, 10.0))?;
    world.spawn((Transform::IDENTITY, Collider::heightfield(valley)));
    let ball = world.spawn((Transform::from_xyz(0.5, 2.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));
    for _ in 0..300 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(ball)?.position.y - 0.5 * 2f32.sqrt()).abs() < 0.02);
    Ok(())
}

fn gameplay_7() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::*;
    let bowl = topple_scene::Model::load("bowl.glb")?.mesh().clone();
    std::fs::write("bowl.hulls", Decomposition::new(&bowl).to_bytes())?;

    let collider = Collider::hulls(Decomposition::from_bytes(&std::fs::read("bowl.hulls")?)?);
    Ok(())
}

#[test]
fn gameplay_8() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let door = world.spawn((
        Transform::from_xyz(0.5, 0.0, 0.0),
        RigidBody::dynamic(),
        Collider::cuboid(Vec3::new(1.0, 2.0, 0.1)),
    ));
    let hinge =
        Joint::hinge(door, None, Vec3::ZERO, Vec3::Y).with_limits([0.0, 90f32.to_radians()]).with_motor_force(50.0);
    let hinge = world.spawn((hinge,));

    world.get::<&mut Joint>(hinge)?.motor_speed = Some(2.0);
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!(world.get::<&Transform>(door)?.position.abs_diff_eq(Vec3::new(0.0, 0.0, -0.5), 0.01));
    Ok(())
}

#[test]
fn gameplay_9() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let lamp =
        world.spawn((Transform::from_xyz(0.0, -1.0, 0.0), RigidBody::dynamic().with_mass(5.0), Collider::sphere(0.2)));
    let cord = world.spawn((Joint::rope(lamp, None, 1.0).with_break_force(70.0),));
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!(world.contains(cord)); // It bears 49 N.

    world.get::<&mut RigidBody>(lamp)?.mass = Mass::Total(10.0);
    physics.fixed_update(&mut world, 1.0 / 60.0)?;
    assert!(matches!(*physics.events(), [Event::JointBroke { joint, .. }] if joint == cord));
    assert!(!world.contains(cord));
    Ok(())
}

#[test]
fn gameplay_10() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let slab = Collider::cuboid(Vec3::new(20.0, 0.2, 2.0));
    world.spawn((Transform::from_xyz(0.0, 2.0, 0.0), slab.with_one_way(true).with_surface_velocity(Vec3::X * 2.0)));
    let thrown = RigidBody::dynamic().with_velocity(Vec3::Y * 8.0);
    let parcel = world.spawn((Transform::IDENTITY, thrown, Collider::cuboid(Vec3::splat(0.4))));
    for _ in 0..180 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }

    // It went up through the belt, landed on it, and rides along.
    assert!((world.get::<&Transform>(parcel)?.position.y - 2.3).abs() < 0.01);
    assert!((world.get::<&RigidBody>(parcel)?.velocity.x - 2.0).abs() < 0.05);
    Ok(())
}

#[test]
fn gameplay_11() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(2.0, 0.0, 0.0), Collider::sphere(0.5).with_kick(5.0)));
    let body = RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X * 3.0);
    let ball = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.2)));
    for _ in 0..60 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&RigidBody>(ball)?.velocity.x + 5.0).abs() < 0.05);
    Ok(())
}

#[test]
fn gameplay_12() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(0.0, -5.0, 0.0), Collider::cuboid(Vec3::splat(10.0)), Field::water()));
    let wood = RigidBody::dynamic().with_density(750.0);
    let raft = world.spawn((Transform::IDENTITY, wood, Collider::cuboid(Vec3::new(3.0, 1.0, 3.0))));
    for _ in 0..600 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }

    // Three quarters of it lie under water.
    assert!((world.get::<&Transform>(raft)?.position.y + 0.25).abs() < 0.02);
    Ok(())
}

#[test]
fn gameplay_13() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::from_xyz(12.0, 0.0, 0.0), Collider::cuboid(Vec3::new(0.02, 10.0, 10.0))));
    let body = RigidBody::dynamic().with_velocity(Vec3::X * 300.0).with_ccd(true);
    let bullet = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.05)));
    for _ in 0..10 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!(world.get::<&Transform>(bullet)?.position.x < 12.0);
    Ok(())
}

#[test]
fn gameplay_14() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let frame_time = std::time::Duration::from_millis(50);
    let body = RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X * 10.0);
    let ball = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.5)));
    let mut clock = FixedClock::new(50.0)?;

    // In each frame:
    for _ in 0..clock.advance(frame_time) {
        physics.fixed_update(&mut world, clock.dt())?;
    }
    let drawn = physics.interpolated(ball, clock.alpha()).ok_or("not tracked")?;

    // The picture is one step behind: 50 ms less 20, at 10 m/s.
    assert!((drawn.position.x - 0.3).abs() < 1e-3);
    Ok(())
}

#[test]
fn gameplay_15() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    world.spawn((Transform::IDENTITY, Collider::sphere(2.0)));
    physics.sync(&mut world);

    let mut lines = Vec::new();
    physics.debug_lines(DebugOptions::NONE.with_aabbs(true), &mut lines);
    assert_eq!(lines.len(), 12);
    assert!(lines.iter().all(|line| (line.from.distance(line.to) - 4.0).abs() < 1e-3));
    Ok(())
}

#[test]
fn gameplay_16() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::*, hecs::World, *};
    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(Default::default())?);
    physics.set_simulating(true);
    let wall = world.spawn((Name::new("wall"), Transform::IDENTITY, Collider::cuboid(Vec3::ONE)));
    let door =
        world.spawn((Name::new("door"), Transform::IDENTITY, RigidBody::kinematic(), Collider::cuboid(Vec3::ONE)));
    physics.sync(&mut world);

    let why = physics.explain(door, wall);
    println!("{why}");
    assert_eq!((why.reason, why.collides), (Reason::NeitherMoves, false));
    Ok(())
}

#[test]
fn gjk() -> Result<(), topple_physics::Error> {
    use topple_physics::{Collider, Transform, hecs::World, overlap};

    let mut world = World::new();
    let sword = world.spawn((Transform::IDENTITY, Collider::capsule(0.05, 1.0)));
    let goblin = world.spawn((Transform::from_xyz(1.0, 0.0, 0.0), Collider::sphere(0.5)));

    assert!(!overlap::has_intersect(&world, sword, goblin)?);
    assert!((overlap::distance(&world, sword, goblin)?.distance - 0.45).abs() < 1e-5);
    Ok(())
}

#[test]
fn gjk_2() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::gjk as topple_gjk;
    let mesh_vertices = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    use topple_gjk::glam::{Quat, Vec3};
    use topple_gjk::{Capsule, Hull, Pose, penetration};

    let rock = Hull::new(&mesh_vertices)?; // once
    let player = Capsule::new(0.3, 1.8)?;

    let rock_pose = Pose::new(Vec3::X, Quat::from_rotation_y(0.4), Vec3::new(2.0, 1.0, -1.0));
    let mut player_pose = Pose::from_position(Vec3::Y);
    if let Some(contact) = penetration(&rock, &rock_pose, &player, &player_pose) {
        player_pose.position += contact.normal * contact.depth;
    }
    Ok(())
}

#[test]
fn gjk_3() {
    use topple_physics::gjk::{Support, glam::Vec3};
    struct Cone {
        range: f32,
        radius: f32,
    }

    impl Support for Cone {
        fn support(&self, direction: Vec3) -> Vec3 {
            let rim = (direction.truncate().normalize_or_zero() * self.radius).extend(self.range);
            if rim.dot(direction) > 0.0 { rim } else { Vec3::ZERO }
        }
    }
}

#[test]
fn history() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{glam::Vec3, hecs::World, *};

    let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::default())?, World::new());
    let ball = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
    physics.set_simulating(true);
    physics.fixed_update(&mut world, 0.1)?;
    let bytes = physics.save(&world).to_bytes(); // or .write(path)

    let (mut later, mut other) = (PhysicsSystem::new(PhysicsSystemConfig::default())?, World::new());
    let map = later.load(&mut other, &Save::from_bytes(&bytes)?)?;
    let ball = map.get(ball).unwrap();
    assert!(other.get::<&RigidBody>(ball)?.velocity.abs_diff_eq(Vec3::new(0.0, -0.981, 0.0), 1e-5));
    Ok(())
}

#[test]
fn history_2() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{hecs::World, *};

    let config = PhysicsSystemConfig::from_toml("exact = true\nhistory = 30")?;
    let (mut physics, mut world) = (PhysicsSystem::new(config)?, World::new());
    world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::sphere(0.5)));
    physics.sync(&mut world); // Step 0 is the world as it is first synced.
    physics.set_simulating(true);
    for _ in 0..40 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    let hash = physics.state_hash();

    physics.rewind(&mut world, 32)?;
    for _ in 32..40 {
        // Corrected input goes here.
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert_eq!(physics.state_hash(), hash);
    Ok(())
}

fn scenes() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{PhysicsSystem, PhysicsSystemConfig, hecs::World};
    use topple_scene::Scene;

    let mut scene = Scene::load("level.toml")?;
    let mut world = World::new();
    scene.spawn(&mut world);

    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    physics.set_simulating(true);
    let mut actions = scene.player();
    for step in 1..=300 {
        actions.apply(step, &mut world, &mut physics);
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    scene.save(&world, "settled.toml")?;
    Ok(())
}
