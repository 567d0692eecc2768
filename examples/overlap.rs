//! Asks whether two entities touch, with no `PhysicsSystem` and no step: a spike sinks towards a ball.
//!
//! `cargo run --example overlap`

use topple_physics::glam::Vec3;
use topple_physics::hecs::World;
use topple_physics::{Collider, Mesh, Transform, overlap};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A four-sided spike that points down. Queries use these vertices, not the box around them.
    let corners = vec![Vec3::NEG_Y, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
    let mesh = Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1], [1, 3, 2], [1, 4, 3]])?;

    let mut world = World::new();
    let ball = world.spawn((Transform::IDENTITY, Collider::sphere(0.5)));
    let spike = world.spawn((Transform::from_xyz(0.75, 0.0, 0.0), mesh));

    for height in [2.0, 1.5, 1.25, 1.0, 0.75, 0.5] {
        // A query reads the current transform, so no step or sync is needed.
        world.get::<&mut Transform>(spike)?.position.y = height;

        let state = if overlap::has_intersect(&world, ball, spike)? {
            "touching"
        } else if overlap::aabb_intersect(&world, ball, spike)? {
            "only the bounding boxes overlap"
        } else {
            "apart"
        };
        let detail = match overlap::penetration(&world, ball, spike)? {
            Some(contact) => format!("move the spike {:.3} m along {:.2}", contact.depth, contact.normal),
            None => format!("the gap is {:.3} m", overlap::distance(&world, ball, spike)?.distance),
        };
        println!("at {height:.2} m: {state}; {detail}");
    }
    Ok(())
}
