use topple_physics::glam::Vec3;
use topple_physics::hecs::World;
use topple_physics::{Collider, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
    let mut world = World::new();
    world.spawn((Transform::IDENTITY, Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))));
    let barrel = world.spawn((Transform::from_xyz(0.0, 5.0, 0.0), RigidBody::dynamic(), Collider::cylinder(0.4, 1.0)));

    physics.set_simulating(true);
    for _ in 0..120 {
        physics.fixed_update(&mut world, 1.0 / 60.0)?;
    }
    let height = world.get::<&Transform>(barrel)?.position.y;
    assert!((height - 1.0).abs() < 0.01);
    println!("The barrel rests at a height of {height:.2} m.");
    Ok(())
}
