//! The things to break. They stand in a row along Z, ahead of the car.

use topple::Color;
use topple::glam::{Quat, Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Breakable, Collider, Name, Parent, Structure, Transform};

pub const FENCE_Z: f32 = 14.0;
pub const WINDOW_Z: f32 = 30.0;
pub const TOWER: Vec3 = vec3(0.0, 0.0, 70.0);
pub const BRIDGE: Vec3 = vec3(0.0, 0.0, 100.0);
/// Where the charge lies, beside the bridge's pier.
pub const CHARGE: Vec3 = vec3(BRIDGE.x, 0.5, BRIDGE.z - 1.5);

const GRASS: Color = Color([0.36, 0.46, 0.3]);
const WOOD: Color = Color([0.62, 0.44, 0.25]);
const GLASS: Color = Color([0.6, 0.85, 0.95]);
const CONCRETE: Color = Color([0.62, 0.62, 0.6]);
const BRICKS: [Color; 2] = [Color([0.7, 0.3, 0.2]), Color([0.78, 0.42, 0.28])];

pub fn build(world: &mut World) {
    block(world, "ground", vec3(0.0, -0.5, 60.0), vec3(200.0, 1.0, 240.0), 1000.0, GRASS);
    fence(world);
    window(world);
    tower(world);
    bridge(world);
}

/// A static box. Its density, in kg/m³, counts once it breaks or falls.
fn block(world: &mut World, name: &str, position: Vec3, size: Vec3, density: f32, color: Color) -> Entity {
    world.spawn((
        Name::new(name),
        Transform::from_position(position),
        Collider::cuboid(size).with_density(density),
        color,
    ))
}

/// Boards that splinter, between posts that come loose whole.
fn fence(world: &mut World) {
    for index in -16..=16 {
        let position = vec3(0.36 * index as f32, 0.7, FENCE_Z);
        let (name, thickness, breakable) = match index % 4 {
            0 => ("post", 0.2, Breakable::new(150.0).with_whole(true)),
            _ => ("board", 0.04, Breakable::new(40.0).with_pieces(5)),
        };
        let part = block(world, name, position, vec3(0.26, 1.4, thickness), 600.0, WOOD);
        _ = world.insert_one(part, breakable);
    }
}

/// A shop window in a frame that does not break. Its shards break once more.
fn window(world: &mut World) {
    for x in [-3.3, 3.3] {
        block(world, "frame", vec3(x, 1.6, WINDOW_Z), vec3(0.5, 3.2, 0.4), 2400.0, CONCRETE);
    }
    block(world, "frame", vec3(0.0, 3.4, WINDOW_Z), vec3(7.1, 0.4, 0.4), 2400.0, CONCRETE);
    let pane = block(world, "window", vec3(0.0, 1.55, WINDOW_Z), vec3(6.0, 3.1, 0.03), 2500.0, GLASS);
    _ = world.insert_one(pane, Breakable::new(300.0).with_pieces(24).with_depth(2));
}

/// A hollow tower, which falls once too little of a storey is left to bear it.
fn tower(world: &mut World) {
    let root =
        world.spawn((Name::new("tower"), Transform::from_position(TOWER), Structure::default().with_strength(4e5)));
    let ring = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)];
    for storey in 0..12 {
        for (index, (x, z)) in ring.into_iter().enumerate() {
            let position = vec3(x as f32, 0.4 + 0.8 * storey as f32, z as f32);
            let stone = block(world, "stone", position, vec3(1.0, 0.8, 1.0), 700.0, BRICKS[(storey + index) % 2]);
            _ = world.insert(stone, (Parent(root), Breakable::new(3000.0).with_pieces(6)));
        }
    }
}

/// A deck that can span from each bank to the pier, but not from bank to bank.
fn bridge(world: &mut World) {
    for side in [-1.0_f32, 1.0] {
        block(world, "bank", BRIDGE + vec3(12.5 * side, 2.0, 0.0), vec3(4.0, 4.0, 5.0), 2400.0, CONCRETE);
        let slope = Transform::from_position(BRIDGE + vec3(24.25 * side, 1.8, 0.0));
        let ramp = slope.with_rotation(Quat::from_rotation_z(-0.2 * side));
        world.spawn((Name::new("ramp"), ramp, Collider::cuboid(vec3(20.0, 0.4, 5.0)), CONCRETE));
    }
    let pier = block(world, "pier", BRIDGE + Vec3::Y * 1.8, vec3(1.0, 3.6, 1.6), 1200.0, BRICKS[0]);
    _ = world.insert_one(pier, Breakable::new(8000.0).with_pieces(20));

    let root =
        world.spawn((Name::new("bridge"), Transform::from_position(BRIDGE), Structure::default().with_strength(3e6)));
    for index in 0..14 {
        // The slabs are bonded across gaps of 6 mm. With none, the part that comes loose could wedge between the ends.
        let slab = block(world, "slab", vec3(1.5 * index as f32 - 9.75, 3.8, 0.0), vec3(1.494, 0.4, 4.0), 1200.0, WOOD);
        _ = world.insert(slab, (Parent(root), Breakable::new(12_000.0).with_pieces(5)));
    }
}
