//! Random routes over generated levels. The level's own heights and PhysX's overlap test are the judges.

use fastrand::Rng;

use crate::fixture::*;

const CELLS: i32 = 4;
const CELL: f32 = 1.5;

/// A column of the level, whose top may rise along X or Z.
struct Column {
    min: Vec3,
    max: Vec3,
    slope: Vec3,
}

impl Column {
    fn top_at(&self, point: Vec3) -> f32 {
        self.max.y + self.slope.dot(point - self.min)
    }
}

/// Tiles, flights of stairs, ramps both walkable and not, and pillars, within four walls.
fn level(rng: &mut Rng) -> Vec<Column> {
    let mut columns = Vec::new();
    for (x, z) in (-CELLS..CELLS).flat_map(|x| (-CELLS..CELLS).map(move |z| (x, z))) {
        let min = vec3(x as f32 * CELL, -3.0, z as f32 * CELL);
        let max = (min + CELL).with_y(rng.u32(..4) as f32 * 0.2);
        let along = if rng.bool() { Vec3::X } else { Vec3::Z };
        let fenced = x == -CELLS || z == -CELLS || x == CELLS - 1 || z == CELLS - 1;
        match rng.u32(..10) {
            _ if fenced => columns.push(Column { min, max: max.with_y(30.0), slope: Vec3::ZERO }),
            0..2 => {
                let (steps, rise) = (rng.u32(2..7), rng.f32() * 0.6 - 0.25);
                let tread = along * CELL / steps as f32;
                for step in (0..steps).map(|step| step as f32) {
                    let max = max - along * CELL + tread * (step + 1.0) + Vec3::Y * rise * step;
                    columns.push(Column { min: min + tread * step, max, slope: Vec3::ZERO });
                }
            }
            2..5 => columns.push(Column { min, max, slope: along * (rng.f32() * 2.6 - 1.1) }),
            5 => columns.push(Column { min, max: max + Vec3::Y * rng.f32() * 2.0, slope: Vec3::ZERO }),
            _ => columns.push(Column { min, max, slope: Vec3::ZERO }),
        }
    }
    columns
}

fn walk_a_route(seed: u64) {
    let (mut rng, make) = (Rng::with_seed(seed), MAKES[seed as usize % 3]);
    let (mut stage, columns) = (Stage::empty(make), level(&mut rng));
    let frame = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(if rng.bool() { rng.f32() } else { 0.0 }));
    for column in &columns {
        if column.slope == Vec3::ZERO {
            stage.turned_block(frame, column.min, column.max);
        } else {
            let raised =
                |corner: Vec3| if corner.y > column.min.y { corner.with_y(column.top_at(corner)) } else { corner };
            let collider = if make == Make::Triangles { Collider::triangles() } else { Collider::mesh_hull() };
            stage.world.spawn((frame, six_sided(corners(column.min, column.max).map(raised)), collider));
        }
    }
    for _ in 0..3 {
        let beam = vec3(rng.f32() * 6.0 - 3.0, 2.0 + rng.f32(), 1.5);
        let tilt = Quat::from_rotation_x(rng.f32() - 0.5) * Quat::from_rotation_y(rng.f32() * 3.0);
        stage.turned_block(Transform::from_position(beam).with_rotation(tilt), Vec3::ZERO, vec3(1.5, 0.2, 0.6));
    }
    stage.set(|hero| (hero.radius, hero.step_height) = (0.2 + rng.f32() * 0.3, 0.1 + rng.f32() * 0.4));
    stage.put_feet(vec3(0.0, 4.0, -1.5));
    let (mut travelled, mut in_air) = (0.0, 0);
    for step in 0..1200 {
        if step % 25 == 0 {
            let walk = Quat::from_rotation_y(rng.f32() * 7.0) * Vec3::X * [0.0, 1.0, 3.0, 6.0, 15.0][rng.usize(..5)];
            stage.set(|hero| (hero.walk, hero.crouch) = (walk, rng.u32(..5) == 0));
        }
        if step % 150 == 100 {
            stage.set(Character::jump);
        }
        let before = stage.feet();
        stage.run(1);
        let (feet, hero) = (frame.rotation.inverse() * stage.feet(), stage.character());
        let place = format!("seed {seed}, {make:?}, step {step}, feet {feet}, walk {}", hero.walk);
        let holds =
            |column: &&Column| feet.xz().cmpge(column.min.xz() - 1e-5).all() && feet.xz().cmplt(column.max.xz()).all();
        let top = columns.iter().find(holds).unwrap_or_else(|| panic!("out of the level: {place}")).top_at(feet);
        assert!(feet.y > top - 2e-3, "under the level: {place}");
        let slimmer = Shape::Capsule { radius: hero.radius - 2e-3, height: hero.current_height() - 4e-3 };
        let at = Transform::from_position(stage.position(stage.hero));
        let inside = stage.physics.overlap_shape(&slimmer, &at, &Filter::default().excluding(stage.hero));
        assert!(inside.is_empty(), "inside the level: {place}");
        let stride = (stage.feet() - before).xz().length();
        assert!(!hero.is_grounded() || stride < 2.0 * hero.walk.length() * DT + 0.1, "a leap of {stride}: {place}");
        in_air = if hero.is_grounded() { 0 } else { in_air + 1 };
        assert!(in_air < 180, "caught in the air: {place}");
        travelled += stride;
    }
    assert!(travelled > 3.0, "seed {seed} went only {travelled} m");
}

/// `TOPPLE_ROUTES` asks for more than the usual number.
#[test]
fn never_ends_inside_or_under_the_level() {
    let routes = std::env::var("TOPPLE_ROUTES").map_or(60, |count| count.parse().unwrap());
    (0..routes).for_each(walk_a_route);
}

#[test]
fn keeps_to_rolling_terrain_at_its_full_speed() {
    let height = |x: f32, z: f32| 1.2 * (0.5 * x).sin() * (0.4 * z).cos();
    let heights: Vec<f32> =
        (0..81 * 81).map(|i| height((i % 81) as f32 * 0.5 - 20.0, (i / 81) as f32 * 0.5 - 20.0)).collect();
    let terrain = Heightfield::new(&heights, 81, glam::Vec2::splat(40.0)).unwrap();
    let (mut stage, mut rng) = (Stage::empty(Make::Triangles), Rng::with_seed(1));
    stage.world.spawn((Transform::IDENTITY, Collider::heightfield(terrain)));
    stage.run(30);
    for _ in 0..60 {
        let (from, to) = (stage.feet(), vec3(rng.f32(), 0.0, rng.f32()) * 8.0 - 4.0);
        stage.walk(to.x - from.x, to.z - from.z);
        stage.run_grounded(60);
        near(stage.feet().xz().distance(to.xz()), 0.0, 2e-3);
        near(stage.feet().y, height(to.x, to.z) + 0.02, 0.05);
    }
}
