//! The table. X runs to the right and Z towards the player.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use topple::glam::{Quat, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Collider, Invalid, Joint, Layers, Name, Parent, RigidBody, Shape, Transform};
use topple::{Color, Hidden, Visual};

use crate::{Lamp, Target};

pub const BALL_RADIUS: f32 = 0.25;
pub const ARCH_CENTRE: Vec3 = table_point(0.5, -4.0);
/// The radius of the arch, which is also half the table's width.
pub const ARCH_RADIUS: f32 = 5.1;
/// The ball's layer. The other moving parts collide only with it, so that they do not rub on the table.
const BALL_LAYER: Layers = Layers::layer(1);

pub const LIT: Color = Color([1.0, 0.9, 0.25]);
pub const UNLIT: Color = Color([0.33, 0.3, 0.42]);
const NAVY: Color = Color([0.11, 0.13, 0.3]);
const STEEL: Color = Color([0.55, 0.62, 0.75]);
const WHITE: Color = Color([0.97, 0.97, 1.0]);
const PINK: Color = Color([0.95, 0.22, 0.5]);
const TEAL: Color = Color([0.1, 0.8, 0.75]);
const ORANGE: Color = Color([1.0, 0.58, 0.15]);

/// The entities that the game's rules use.
pub struct Table {
    /// The left and the right hinge.
    pub flippers: [Entity; 2],
    /// The plunger's slider.
    pub plunger: Entity,
    pub drain: Entity,
}

/// A position on the table, at the height of the ball's centre.
const fn table_point(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 1.0 + BALL_RADIUS, z)
}

fn table_transform(x: f32, z: f32) -> Transform {
    Transform::from_position(table_point(x, z))
}

/// Spawns a new ball in the plunger's lane.
pub fn serve(world: &mut World) -> Entity {
    let body = RigidBody::dynamic().with_mass(0.5).with_max_speed(100.0).with_events(true);
    let collider = Collider::sphere(BALL_RADIUS).with_layers(BALL_LAYER).with_friction(0.05).with_restitution(0.3);
    world.spawn((Name::new("ball"), table_transform(5.1, 6.6), body.with_drag(0.08), collider, WHITE))
}

pub fn build(world: &mut World) -> Result<Table, Invalid> {
    let slab = Collider::cuboid(Vec3::new(11.4, 1.0, 20.2)).with_friction(0.05);
    world.spawn((Name::new("table"), Transform::from_xyz(0.5, 0.5, 0.3), slab.clone(), NAVY));
    world.spawn((Name::new("glass"), Transform::from_xyz(0.5, 2.1, 0.3), slab, Hidden));

    // The ball leaves the lane through this one-way gate, and cannot fall back in.
    let facing = Quat::from_rotation_y(0.9) * Quat::from_rotation_x(-FRAC_PI_2);
    let gate = Collider::cuboid(Vec3::new(1.4, 0.1, 0.4)).with_one_way(true);
    world.spawn((Name::new("gate"), table_transform(5.05, -4.65).with_rotation(facing), gate, TEAL));

    for (x, z) in [(-1.3, -5.2), (2.3, -5.2), (0.5, -3.0)] {
        let collider = Collider::cylinder(0.7, 0.6).with_restitution(0.6).with_kick(7.0);
        let bumper = world.spawn((Name::new("bumper"), table_transform(x, z), collider, Target::new(100, PINK), PINK));
        world.spawn((Name::new("cap"), Parent(bumper), Transform::from_xyz(0.0, 0.3, 0.0), disc(0.42, 0.15), WHITE));
    }
    for (x, z) in [(-1.9, -2.2), (0.5, -6.4), (2.9, -2.2), (-2.3, 1.4), (2.3, 1.4)] {
        let sensor = Collider::cylinder(0.45, 0.3).with_sensor(true).with_collides_with(BALL_LAYER);
        let level_with_table = Transform::from_xyz(x, 1.0, z);
        world.spawn((Name::new("lamp"), level_with_table, sensor, disc(0.45, 0.04), Lamp { lit: false }, UNLIT));
    }
    spawn_windmill(world, table_point(0.0, 0.2));

    let flippers = [spawn_side(world, "left", -1.0)?, spawn_side(world, "right", 1.0)?];
    let plunger = spawn_plunger(world, table_point(5.1, 7.4));

    spawn_rails(
        world,
        "sides",
        &[table_point(-4.6, -4.0), table_point(-4.6, 9.8), table_point(5.6, 9.8), table_point(5.6, -4.0)],
    );
    spawn_rails(world, "lane", &[table_point(4.6, 9.8), table_point(4.6, -4.0)]);
    // The deflector sends a ball that comes round the arch across to the bumpers.
    spawn_rails(
        world,
        "deflector",
        &[
            table_point(-4.6, -4.2),
            table_point(-4.4, -3.5),
            table_point(-3.9, -3.0),
            table_point(-3.3, -2.8),
            table_point(-4.6, -1.0),
        ],
    );
    let arch = (0..=32).map(|i| ARCH_CENTRE + Quat::from_rotation_y(PI * i as f32 / 32.0) * Vec3::X * ARCH_RADIUS);
    spawn_rails(world, "arch", &arch.collect::<Vec<_>>());

    let drain = Collider::cuboid(Vec3::new(8.6, 0.5, 0.6)).with_sensor(true).with_collides_with(BALL_LAYER);
    Ok(Table { flippers, plunger, drain: world.spawn((Name::new("drain"), table_transform(0.0, 9.3), drain, Hidden)) })
}

fn disc(radius: f32, height: f32) -> Visual {
    Visual(Shape::Cylinder { radius, height })
}

fn rail(from: Vec3, to: Vec3) -> (Transform, Collider) {
    let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
    let collider = Collider::capsule(0.2, from.distance(to) + 0.4).with_friction(0.05).with_restitution(0.3);
    (Transform::from_position(from.midpoint(to)).with_rotation(rotation), collider)
}

fn spawn_rails(world: &mut World, name: &str, points: &[Vec3]) {
    let group = world.spawn((Name::new(name), Transform::IDENTITY));
    for pair in points.windows(2) {
        let (transform, collider) = rail(pair[0], pair[1]);
        world.spawn((Name::new("rail"), Parent(group), transform, collider, STEEL));
    }
}

/// Spawns the guide, slingshot and flipper of the side where X has this `sign`. Returns the flipper's hinge.
fn spawn_side(world: &mut World, name: &str, sign: f32) -> Result<Entity, Invalid> {
    spawn_rails(world, &format!("{name} guide"), &[table_point(4.6 * sign, 5.1), table_point(2.1 * sign, 6.8)]);
    let (transform, rubber) = rail(table_point(3.4 * sign, 3.0), table_point(2.5 * sign, 5.0));
    world.spawn((
        Name::new(format!("{name} slingshot")),
        transform,
        rubber.with_kick(4.0),
        Target::new(10, TEAL),
        TEAL,
    ));

    // The hull of a wide circle at the pivot and a narrow one at the tip.
    let outline = (0..24).map(|i| Quat::from_rotation_y(TAU * i as f32 / 24.0) * Vec3::X);
    let outline = outline.flat_map(|direction| [direction * 0.22, direction * 0.11 - Vec3::X * 1.55 * sign]);
    let corners: Vec<Vec3> = outline.flat_map(|point| [point.with_y(-0.24), point.with_y(0.24)]).collect();
    let pivot = table_point(1.9 * sign, 7.0);
    let flipper = world.spawn((
        Name::new(format!("{name} flipper")),
        Transform::from_position(pivot).with_rotation(Quat::from_rotation_y(0.5 * sign)),
        RigidBody::dynamic().with_mass(3.0),
        Collider::hull(&corners)?.with_collides_with(BALL_LAYER),
        ORANGE,
    ));
    let hinge = Joint::hinge(flipper, None, pivot, Vec3::NEG_Y * sign).with_limits([0.0, 1.0]);
    Ok(world.spawn((Name::new(format!("{name} hinge")), hinge.with_motor_force(2500.0))))
}

/// Spawns one body with two crossed blades. Its motor is weak, so that a hit can spin it.
fn spawn_windmill(world: &mut World, centre: Vec3) {
    let hub = world.spawn((
        Name::new("windmill"),
        Transform::from_position(centre),
        RigidBody::dynamic(),
        disc(0.25, 0.6),
        WHITE,
    ));
    for size in [Vec3::new(2.4, 0.45, 0.18), Vec3::new(0.18, 0.45, 2.4)] {
        let blade = Collider::cuboid(size).with_collides_with(BALL_LAYER);
        world.spawn((Name::new("blade"), Parent(hub), Transform::IDENTITY, blade, Target::new(50, LIT), LIT));
    }
    let axle = Joint::hinge(hub, None, centre, Vec3::Y).with_motor_speed(2.0).with_motor_force(6.0);
    world.spawn((Name::new("windmill axle"), axle));
}

/// Spawns a block on a slider joint, held against its limit by a stretched spring. Returns the slider.
fn spawn_plunger(world: &mut World, rest: Vec3) -> Entity {
    let block = Collider::cuboid(Vec3::new(0.56, 0.48, 1.0)).with_collides_with(BALL_LAYER);
    let body = RigidBody::dynamic().with_mass(2.0);
    let plunger = world.spawn((Name::new("plunger"), Transform::from_position(rest), body, block, PINK));
    let spring = Joint::spring(plunger, None, 700.0, 0.0).with_anchor_b(rest - Vec3::Z * 0.5).with_length(0.1);
    world.spawn((Name::new("plunger spring"), spring));
    world.spawn((Name::new("plunger rail"), Joint::slider(plunger, None, Vec3::Z).with_limits([0.0, 1.3])))
}
