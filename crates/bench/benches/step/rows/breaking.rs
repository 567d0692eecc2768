//! What breaking costs, each against a baseline that shows whether the cost grows where it should not.

use glam::{Vec2, Vec3, vec3};
use hecs::{Entity, World};
use serde_json::{Value, json};
use topple_bench::{Filter, Table, cpu_time, interleave_cpu, median};
use topple_physics::{
    Breakable, Collider, Heightfield, Parent, PhysicsSystem, PhysicsSystemConfig, RigidBody, Shape, Structure,
    Transform, Unwatched,
};

use super::{ms, ratio, show};
use crate::engines::{Engine, Topple};
use crate::scenes::{self, DT};

pub const ROWS: &[&str] = &["shatter", "remove_block", "breakables_at_rest", "crater"];

/// What a row measures, and its baseline, in seconds.
struct Comparison {
    what: &'static str,
    seconds: [f64; 2],
}

struct Yard {
    world: World,
    physics: PhysicsSystem,
}

pub fn run(filter: &Filter) -> Vec<Value> {
    let measures: [fn() -> Comparison; 4] = [shatter, remove_block, breakables_at_rest, crater];
    let mut table = Table::new(&["Row", "What is compared", "Topple", "Baseline", "Ratio"]);
    let mut rows = Vec::new();
    for (&name, measure) in ROWS.iter().zip(measures).filter(|(name, _)| filter.wants(name)) {
        eprintln!("running {name}");
        let Comparison { what, seconds } = measure();
        let [topple, baseline] = seconds.map(|seconds| seconds * 1e3);
        table.row([name.to_owned(), what.to_owned(), ms(topple), ms(baseline), ratio(topple / baseline)]);
        rows.push(json!({ "name": name, "threads": 1, "topple": topple, "baseline": baseline }));
    }
    show("Breaking, in milliseconds a step", &table);
    rows
}

impl Yard {
    fn empty() -> Self {
        let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).expect("the default config is valid");
        physics.set_simulating(true);
        Self { world: World::new(), physics }
    }

    fn with_floor() -> Self {
        let mut yard = Self::empty();
        yard.world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(vec3(400.0, 1.0, 400.0))));
        yard
    }

    fn step(&mut self) {
        self.physics.fixed_update(&mut self.world, DT).expect("the step is valid");
    }
}

/// A crate is dropped beside the scene of `game`, again and again.
fn shatter() -> Comparison {
    let mut game = Topple::new(&scenes::suite::game(), 1);
    let place = vec3(0.0, 0.0, 1000.0);
    game.world.spawn((Transform::from_position(place), Collider::cuboid(vec3(20.0, 1.0, 20.0))));
    let mut breaking = Vec::new();
    let mut plain = Vec::new();
    for _ in 0..30 {
        let body = RigidBody::dynamic().with_mass(5.0).with_velocity(Vec3::NEG_Y * 6.0);
        let pose = Transform::from_position(place + Vec3::Y * 2.5);
        let falling = game.world.spawn((pose, body, Collider::cuboid(Vec3::ONE), Breakable::new(5.0).with_pieces(30)));
        while game.world.contains(falling) {
            let seconds = cpu_time(|| game.step());
            if game.world.contains(falling) { plain.push(seconds) } else { breaking.push(seconds) }
        }
        for piece in game.physics.pieces_of(falling) {
            _ = game.world.despawn(piece);
        }
    }
    Comparison { what: "A box breaks into 30 in `game`; it does not", seconds: [median(breaking), median(plain)] }
}

/// The blocks are `Unwatched`, as in any level of this size, so that the search for edits does not hide the rest.
fn remove_block() -> Comparison {
    let seconds = [[100, 50], [25, 20]].map(|[width, height]: [usize; 2]| {
        let mut yard = Yard::with_floor();
        let wall = yard.world.spawn((Transform::IDENTITY, Structure::default()));
        let mut block = |index: usize| {
            let pose = Transform::from_xyz((index % width) as f32, 0.5 + (index / width) as f32, 0.0);
            yard.world.spawn((Parent(wall), pose, Collider::cuboid(Vec3::ONE), Unwatched))
        };
        let blocks: Vec<Entity> = (0..width * height).map(&mut block).collect();
        (0..10).for_each(|_| yard.step());
        // The holes are at all heights, and too far apart for anything to fall.
        let holes = (0..60).map(|hole| (1 + hole % 6 * (height / 6)) * width + 1 + hole / 6 * (width / 10));
        median(holes.map(|index| {
            _ = yard.world.despawn(blocks[index]);
            cpu_time(|| yard.step())
        }))
    });
    Comparison { what: "A block goes from a wall of 5,000; of 500", seconds }
}

fn breakables_at_rest() -> Comparison {
    let [mut breakable, mut plain] = [true, false].map(|is_breakable| {
        let mut yard = Yard::with_floor();
        for index in 0..1000 {
            let pose = Transform::from_xyz(2.0 * (index % 40) as f32, 0.5, 2.0 * (index / 40) as f32);
            let body = yard.world.spawn((pose, RigidBody::dynamic(), Collider::cuboid(Vec3::ONE)));
            if is_breakable {
                _ = yard.world.insert_one(body, Breakable::new(50.0));
            }
        }
        (0..180).for_each(|_| yard.step());
        yard
    });
    let samples = interleave_cpu(2000, &mut [&mut || breakable.step(), &mut || plain.step()]);
    Comparison { what: "1,000 breakables at rest; plain bodies", seconds: [0, 1].map(|index| samples[index].median()) }
}

/// The time is that of the edit and of the step that takes it in.
fn crater() -> Comparison {
    let seconds = [513, 65].map(|side: usize| {
        let heights: Vec<f32> = (0..side * side).map(|index| (index as f32).sin()).collect();
        let terrain = Heightfield::new(&heights, side, Vec2::splat(side as f32)).expect("the heights fill the grid");
        let mut yard = Yard::empty();
        let ground = yard.world.spawn((Transform::IDENTITY, Collider::heightfield(terrain.tiled())));
        yard.step();
        median((0..41).map(|edit| {
            cpu_time(|| {
                if let Ok(collider) = yard.world.query_one_mut::<&mut Collider>(ground)
                    && let Shape::Heightfield(terrain) = &mut collider.shape
                {
                    let corner = [edit * 37 % (side - 3), edit * 101 % (side - 3)];
                    terrain.set_heights(corner, 3, &[-2.0; 9]).expect("the crater is in the grid");
                }
                yard.step();
            })
        }))
    });
    Comparison { what: "An edit of 2 × 2 cells at 513²; at 65²", seconds }
}
