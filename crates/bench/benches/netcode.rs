//! The costs of networking features in a large world, as ratios within one run.
//!
//! `cargo bench -p topple-bench --bench netcode [-- ROW...]` prints a Markdown table and writes
//! `target/bench/netcode.json`. The method is in `docs/performance.md`.

use std::hint::black_box;
use std::process::ExitCode;

use serde_json::{Value, json};
use topple_bench::{Filter as Rows, Table, median, write_json};
use topple_physics::glam::{Vec2, Vec3};
use topple_physics::hecs::{Entity, World};
use topple_physics::*;

const DT: f32 = 1.0 / 60.0;
/// The steps that a rewind goes back.
const REWIND_STEPS: u64 = 8;

/// A group of cases that the command line can select by name.
struct Row {
    name: &'static str,
    run: fn(&mut Report),
}

const ROWS: [Row; 4] = [
    Row { name: "scenery", run: scenery },
    Row { name: "past", run: past },
    Row { name: "tile", run: tile },
    Row { name: "rewind", run: rewind },
];

/// The CPU milliseconds that this thread spends in `work`.
fn time(work: impl FnOnce()) -> f64 {
    topple_bench::cpu_time(work) * 1e3
}

struct Report {
    table: Table,
    rows: Vec<Value>,
}

impl Report {
    fn add(&mut self, name: &str, [with, against]: [f64; 2]) {
        self.table.row([
            name.to_owned(),
            format!("{with:.4}"),
            format!("{against:.4}"),
            format!("{:.3}×", with / against),
        ]);
        self.rows.push(json!({ "name": name, "with": with, "against": against }));
    }
}

/// The cost of one rewind, in milliseconds.
struct RewindTimes {
    rewind: f64,
    /// The time to simulate the rewound steps again.
    resimulate: f64,
}

struct Game {
    world: World,
    physics: PhysicsSystem,
}

impl Game {
    /// A game with a floor whose top is at y = 0.
    fn new(config: &str) -> Self {
        let config = PhysicsSystemConfig::from_toml(config).expect("the config is valid");
        let mut world = World::new();
        let mut physics = PhysicsSystem::new(config).expect("PhysX starts");
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(3000.0, 1.0, 3000.0))));
        physics.set_simulating(true);
        Self { world, physics }
    }

    /// Runs `steps` steps, and returns their time in milliseconds.
    fn run(&mut self, steps: u64) -> f64 {
        time(|| {
            for _ in 0..steps {
                self.physics.fixed_update(&mut self.world, DT).expect("the step runs");
            }
        })
    }

    /// Rewinds `REWIND_STEPS` steps, and simulates them again.
    fn rewind(&mut self) -> RewindTimes {
        let step = self.physics.step_count() - REWIND_STEPS;
        let hash = self.physics.state_hash();
        let rewind = time(|| _ = self.physics.rewind(&mut self.world, step).expect("the step is in the history"));
        let resimulate = self.run(REWIND_STEPS);
        assert_eq!(self.physics.state_hash(), hash, "a rewound run must repeat");
        RewindTimes { rewind, resimulate }
    }
}

/// 200 boxes and balls that never sleep, thrown among the nearest 100 of `props` static boxes on a grid.
/// Beyond the props lie `sleepers` sleeping boxes.
fn level(config: &str, props: usize, sleepers: usize) -> Game {
    let mut game = Game::new(config);
    let mut random = fastrand::Rng::with_seed(1);
    let mut cells: Vec<[i32; 2]> = (-200..200).flat_map(|x| (-200..200).map(move |z| [x, z])).collect();
    cells.sort_by_key(|&[x, z]| (2 * x + 1).abs().max((2 * z + 1).abs()));
    for (index, [x, z]) in cells.into_iter().take(props + sleepers).enumerate() {
        let prop =
            game.world.spawn((Transform::from_xyz(x as f32 * 3.0, 0.5, z as f32 * 3.0), Collider::cuboid(Vec3::ONE)));
        if index >= props {
            let mut body = RigidBody::dynamic();
            body.sleep();
            game.world.insert_one(prop, body).expect("the prop was just spawned");
        }
    }
    for n in 0..200 {
        let transform = Transform::from_xyz((n % 20) as f32 - 10.0, 2.0 + random.f32(), (n / 20) as f32 * 2.0 - 10.0);
        let mut body = RigidBody::dynamic().with_velocity(Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 3.0);
        body.can_sleep = false;
        let shape = if n % 2 == 0 { Collider::sphere(0.3) } else { Collider::cuboid(Vec3::splat(0.6)) };
        game.world.spawn((transform, body.with_angular_drag(0.3), shape));
    }
    game.run(48);
    game
}

/// The greatest median over the offsets within a checkpoint interval. `trials` must cycle through the offsets.
fn worst_offset(trials: &[f64], interval: usize) -> f64 {
    (0..interval).map(|offset| median(trials.iter().copied().skip(offset).step_by(interval))).fold(0.0, f64::max)
}

fn scenery(report: &mut Report) {
    let mut games = [(100, 0), (20_000, 0), (100, 100_000)]
        .map(|(props, sleepers)| level("exact = true\nhistory = 16", props, sleepers));
    let mut steps = [const { Vec::new() }; 3];
    let mut rewinds = [const { Vec::new() }; 3];
    for _ in 0..12 * 9 {
        for (game, times) in games.iter_mut().zip(&mut steps) {
            times.push(game.run(1));
        }
    }
    for _ in 0..12 * 5 {
        for (game, times) in games.iter_mut().zip(&mut rewinds) {
            game.run(1);
            let RewindTimes { rewind, resimulate } = game.rewind();
            times.push(rewind + resimulate);
        }
    }
    for (index, what) in [(1, "20,000 statics"), (2, "100,000 sleepers")] {
        report.add(
            &format!("The worst exact step with {what}, against 100 statics"),
            [index, 0].map(|game| worst_offset(&steps[game], 12)),
        );
        report.add(
            &format!("A rewind of 8 steps with {what}, against 100 statics"),
            [index, 0].map(|game| median(rewinds[game].clone())),
        );
    }
}

fn rewind(report: &mut Report) {
    for interval in [12, 8, 6] {
        let mut exact =
            level(&format!("exact = true\nhistory = 16\nquery_history = 0\ncheckpoint_interval = {interval}"), 100, 0);
        let mut plain = level("", 100, 0);
        let mut rewinds = Vec::new();
        let mut totals = Vec::new();
        let mut plain_times = Vec::new();
        for _ in 0..interval * 7 {
            exact.run(1);
            let times = exact.rewind();
            rewinds.push(times.rewind);
            totals.push(times.rewind + times.resimulate);
            plain_times.push(plain.run(1) * REWIND_STEPS as f64);
        }
        let plain_ms = median(plain_times);
        let name = format!("The worst rewind of 8 steps at an interval of {interval}");
        report.add(&format!("{name}, against 8 plain steps"), [worst_offset(&rewinds, interval), plain_ms]);
        report.add(&format!("{name}, and those steps again"), [worst_offset(&totals, interval), plain_ms]);
    }
}

/// 100 characters who walk in circles, with 15 hit boxes each.
fn crowd(config: &str) -> (Game, Vec<Entity>) {
    let mut game = Game::new(config);
    let spawn = |n: usize| {
        let transform = Transform::from_xyz((n % 10) as f32 * 4.0 - 18.0, 0.9, (n / 10) as f32 * 4.0 - 18.0);
        let walker = game.world.spawn((transform, Character::default()));
        for part in 0..15 {
            let transform = Transform::from_xyz((part % 3) as f32 * 0.25 - 0.25, (part / 3) as f32 * 0.35 - 0.7, 0.0);
            let shape = Collider::capsule(0.1, 0.35).with_sensor(true).with_layers(Layers::layer(1));
            game.world.spawn((transform, shape.with_collides_with(Layers::NONE), Parent(walker)));
        }
        walker
    };
    let walkers = (0..100).map(spawn).collect();
    (game, walkers)
}

fn past(report: &mut Report) {
    let mut games = ["query_history = 60", "history = 60", ""].map(crowd);
    let mut steps = [const { Vec::new() }; 3];
    for step in 0..300 {
        for ((game, walkers), times) in games.iter_mut().zip(&mut steps) {
            for (n, &walker) in walkers.iter().enumerate() {
                let velocity = Vec2::from_angle(n as f32 + step as f32 * 0.05) * 3.0;
                game.world.get::<&mut Character>(walker).expect("the entity is a character").walk =
                    Vec3::new(velocity.x, 0.0, velocity.y);
            }
            times.push(game.run(1));
        }
    }
    // Average over each checkpoint interval of twelve steps, so that the median includes the checkpoints' cost.
    let [queries, both, plain] =
        steps.map(|times| median(times[60..].chunks(12).map(|times| times.iter().sum::<f64>() / 12.0)));
    report.add("A step that keeps the past of 1,600 colliders, against a plain one", [queries, plain]);
    report.add("The same with a history to rewind, too", [both, plain]);

    let physics = &games[0].0.physics;
    let mut random = fastrand::Rng::with_seed(2);
    let mut point = || Vec3::new(random.f32() * 40.0 - 20.0, random.f32() + 0.5, random.f32() * 40.0 - 20.0);
    let rays: Vec<(Vec3, Vec3)> = (0..1000).map(|_| (point(), point())).map(|(from, to)| (from, to - from)).collect();
    let filter = topple_physics::Filter::default().with_sensors(true).with_layers(Layers::layer(1));
    let mut past_times = Vec::new();
    let mut live_times = Vec::new();
    for back in 1..=21 {
        let past = || physics.between_steps(300 - back, 0.5).expect("the step is in the history");
        past_times.push(time(|| {
            for &(origin, direction) in &rays {
                black_box(past().cast_ray(origin, direction, 100.0, &filter));
            }
        }));
        live_times.push(time(|| {
            for &(origin, direction) in &rays {
                black_box(physics.cast_ray(origin, direction, 100.0, &filter));
            }
        }));
    }
    report.add("1,000 rays into that past, against live ones", [past_times, live_times].map(median));
}

fn tile(report: &mut Report) {
    let mut game = level("", 100, 0);
    let mut times = [const { Vec::new() }; 2];
    for n in 0..14 {
        let heights: Vec<f32> =
            (0..257 * 257).map(|i| ((i % 257 + n) as f32 * 0.1).sin() * ((i / 257) as f32 * 0.07).cos()).collect();
        let tile = Collider::heightfield(
            Heightfield::new(&heights, 257, Vec2::splat(256.0)).expect("the heights fill the grid"),
        );
        if n % 2 == 0 {
            std::thread::scope(|scope| _ = scope.spawn(|| tile.prepare(None).expect("the tile is valid")));
        }
        game.world.spawn((Transform::from_xyz(256.0 * (n + 1) as f32, 0.0, 0.0), tile));
        times[n % 2].push(game.run(1));
    }
    report.add("The step in which a prepared 257² tile arrives, against an unprepared one", times.map(median));
}

fn main() -> ExitCode {
    let rows = Rows::from_args();
    let names = ROWS.map(|row| row.name);
    if !rows.benching() {
        return ExitCode::SUCCESS;
    }
    if let Some(word) = rows.unknown(&names) {
        eprintln!("error: no row is called `{word}`. The rows are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut report = Report { table: Table::new(&["Case", "ms", "Against, ms", "Ratio"]), rows: Vec::new() };
    for row in ROWS.iter().filter(|row| rows.wants(row.name)) {
        (row.run)(&mut report);
    }
    println!("{}", report.table);
    if let Err(error) = write_json("netcode", &report.rows) {
        eprintln!("error: could not write target/bench/netcode.json: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
