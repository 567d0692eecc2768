//! The examples of the API docs of `topple-physics`.

#[test]
fn character_interact() -> Result<(), topple_physics::Error> {
    use topple_physics::{glam::Vec3, hecs::World, *};

    struct Key;
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    let hero = world.spawn((Transform::IDENTITY, Character::default()));
    let key = world.spawn((Transform::from_xyz(1.5, 0.0, 0.0), Collider::sphere(0.6), Key));
    physics.sync(&mut world);

    let is_key = |entity| world.satisfies::<&Key>(entity);
    let reach = Reach::new(1.0).with_line_of_sight(Layers::ALL);
    let found = physics.nearest_usable(&world, hero, reach, &Filter::default().matching(&is_key));
    assert_eq!(found.map(|hit| hit.entity), Some(key));
    Ok(())
}

#[test]
fn clock() -> Result<(), topple_physics::Invalid> {
    use std::time::Duration;
    let mut clock = topple_physics::FixedClock::new(50.0)?;
    assert_eq!(clock.advance(Duration::from_millis(50)), 2);
    assert!((clock.alpha() - 0.5).abs() < 1e-4);
    // After a long stall, the time beyond the cap is dropped and not caught up.
    assert_eq!(clock.advance(Duration::from_secs(60)), 5);
    assert_eq!(clock.advance(Duration::ZERO), 0);
    Ok(())
}

#[test]
fn components_body() {
    use topple_physics::{RigidBody, glam::Vec3};

    let mut body = RigidBody::dynamic().with_mass(4.0);
    body.velocity = Vec3::X;
    body.apply_impulse(Vec3::new(0.0, 20.0, 0.0));
}

#[test]
fn components_collider() {
    use topple_physics::Collider;

    let mut ball = Collider::sphere(0.5).with_restitution(0.8);
    ball.friction = 0.1;
}

#[test]
fn components_field() {
    use topple_physics::{Collider, Field, Transform, glam::Vec3, hecs::World};

    let mut world = World::new();
    world.spawn((Transform::from_xyz(0.0, -2.0, 0.0), Collider::cuboid(Vec3::new(50.0, 4.0, 50.0)), Field::water()));
}

#[test]
fn components_layers() {
    use topple_physics::Layers;

    const GHOST_WALLS: Layers = Layers::layer(3);
    const WALLS: Layers = GHOST_WALLS.union(Layers::layer(4));
    let mut phasing = Layers::ALL;
    phasing &= !GHOST_WALLS;
    assert!(phasing.intersects(WALLS) && !phasing.contains(WALLS));
    assert_eq!((Layers::DEFAULT | GHOST_WALLS).iter().collect::<Vec<_>>(), [0, 3]);
}

#[test]
fn components_mesh() -> Result<(), topple_physics::Invalid> {
    use topple_physics::{Mesh, glam::Vec3};

    let triangle = Mesh::new(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![[0, 1, 2]])?;
    assert_eq!(triangle.aabb().size(), Vec3::new(1.0, 0.0, 1.0));
    Ok(())
}

#[test]
fn components_shape() -> Result<(), topple_physics::Invalid> {
    use topple_physics::{Heightfield, glam::Vec2};

    // Two rows of three: a ridge along Z, 1 m high.
    let ridge = Heightfield::new(&[0.0, 1.0, 0.0, 0.0, 1.0, 0.0], 3, Vec2::new(10.0, 4.0))?;
    assert_eq!(ridge.mesh().triangles().len(), 4);
    Ok(())
}

#[test]
fn components_transform() -> Result<(), topple_physics::Error> {
    use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform, TransformComponent, glam};

    struct Place(glam::Vec3, glam::Quat);

    impl TransformComponent for Place {
        fn to_transform(&self) -> Transform {
            Transform::from_position(self.0).with_rotation(self.1)
        }
        fn from_transform(transform: Transform) -> Self {
            Place(transform.position, transform.rotation)
        }
    }

    let physics = PhysicsSystem::<Place>::with_transform(PhysicsSystemConfig::default())?;
    Ok(())
}

#[test]
fn config() -> Result<(), topple_physics::Error> {
    use topple_physics::PhysicsSystemConfig;

    let mut config = PhysicsSystemConfig::from_toml("gravity = [0, -1.62, 0]")?;
    config.threads = 4;
    Ok(())
}

#[test]
fn explain() -> Result<(), topple_physics::Error> {
    use topple_physics::{hecs::World, *};
    let (mut physics, mut world) = (PhysicsSystem::new(Default::default())?, World::new());
    let wall = world.spawn((Name::new("wall"), Transform::IDENTITY, Collider::sphere(1.0)));
    let rock = world.spawn((Name::new("rock"), Transform::IDENTITY, Collider::sphere(1.0)));
    physics.sync(&mut world);
    assert_eq!(physics.explain(wall, rock).reason, Reason::NeitherMoves);
    println!("{}", physics.explain(wall, rock));
    Ok(())
}

#[test]
fn joints_component() {
    use topple_physics::{Collider, Joint, RigidBody, Transform, glam::Vec3, hecs::World};

    let mut world = World::new();
    let blade = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::cuboid(Vec3::new(4.0, 0.2, 0.2))));
    world.spawn((Joint::hinge(blade, None, Vec3::ZERO, Vec3::Z).with_motor_speed(1.5),));
}

#[test]
fn lib() -> Result<(), Box<dyn std::error::Error>> {
    use topple_physics::{Collider, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform, glam::Vec3, hecs::World};

    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    world.spawn((Transform::IDENTITY, Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
    let ball = world.spawn((Transform::from_xyz(0.0, 5.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));

    physics.set_simulating(true);
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    assert!((world.get::<&Transform>(ball)?.position.y - 1.0).abs() < 0.01);
    Ok(())
}

#[test]
fn overlap() -> Result<(), topple_physics::Error> {
    use topple_physics::{Collider, Transform, hecs::World, overlap};

    let mut world = World::new();
    let player = world.spawn((Transform::IDENTITY, Collider::sphere(0.5)));
    let coin = world.spawn((Transform::from_xyz(2.0, 0.0, 0.0), Collider::sphere(0.5)));
    assert!(!overlap::has_intersect(&world, player, coin)?);
    assert!((overlap::distance(&world, player, coin)?.distance - 1.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn queries_filter() {
    use topple_physics::{Filter, Layers, hecs::World};

    struct Enemy;
    let mut world = World::new();
    let player = world.spawn(());
    let is_enemy = |entity| world.satisfies::<&Enemy>(entity);
    let filter = Filter::default().with_layers(Layers::layer(2)).excluding(player).matching(&is_enemy);
}

#[test]
fn text() {
    assert_eq!(topple_physics::text::decode(b"\xEF\xBB\xBFa = 1"), "a = 1");
    assert_eq!(topple_physics::text::decode(b"\xFF\xFEa\0\xE9\0"), "aé");
    assert_eq!(topple_physics::text::decode(b"caf\xE9"), "café");
}
