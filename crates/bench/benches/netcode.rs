//! What a networked game in a large world pays, as ratios within one run.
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
const BACK: u64 = 8;
type Row = (&'static str, fn(&mut Report));
const ROWS: [Row; 4] = [("scenery", scenery), ("past", past), ("tile", tile), ("rewind", rewind)];

/// The milliseconds for which this thread runs `work`, whatever else the machine does meanwhile.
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

struct Game {
    world: World,
    physics: PhysicsSystem,
}

impl Game {
    /// With a floor whose top is at y = 0.
    fn new(config: &str) -> Self {
        let config = PhysicsSystemConfig::from_toml(config).expect("the config is good");
        let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config).expect("PhysX starts"));
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(3000.0, 1.0, 3000.0))));
        physics.set_simulating(true);
        Self { world, physics }
    }

    /// The time that they take.
    fn run(&mut self, steps: u64) -> f64 {
        time(|| (0..steps).for_each(|_| self.physics.fixed_update(&mut self.world, DT).expect("the step runs")))
    }

    /// The time that it takes to go back, and to run the steps again.
    fn rewind(&mut self) -> [f64; 2] {
        let (step, hash) = (self.physics.step_count() - BACK, self.physics.state_hash());
        let back = time(|| _ = self.physics.rewind(&mut self.world, step).expect("the history reaches"));
        let again = self.run(BACK);
        assert_eq!(self.physics.state_hash(), hash, "a rewound run must repeat");
        [back, again]
    }
}

/// 200 boxes and balls that never sleep, thrown about among the nearest 100 of `props` on a grid.
fn level(config: &str, props: usize, sleepers: usize) -> Game {
    let (mut game, mut random) = (Game::new(config), fastrand::Rng::with_seed(1));
    let mut cells: Vec<[i32; 2]> = (-200..200).flat_map(|x| (-200..200).map(move |z| [x, z])).collect();
    cells.sort_by_key(|&[x, z]| (2 * x + 1).abs().max((2 * z + 1).abs()));
    for (index, [x, z]) in cells.into_iter().take(props + sleepers).enumerate() {
        let prop =
            game.world.spawn((Transform::from_xyz(x as f32 * 3.0, 0.5, z as f32 * 3.0), Collider::cuboid(Vec3::ONE)));
        if index >= props {
            let mut body = RigidBody::dynamic();
            body.sleep();
            game.world.insert_one(prop, body).expect("it was just spawned");
        }
    }
    for n in 0..200 {
        let place = Transform::from_xyz((n % 20) as f32 - 10.0, 2.0 + random.f32(), (n / 20) as f32 * 2.0 - 10.0);
        let mut body = RigidBody::dynamic().with_velocity(Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 3.0);
        body.can_sleep = false;
        let shape = if n % 2 == 0 { Collider::sphere(0.3) } else { Collider::cuboid(Vec3::splat(0.6)) };
        game.world.spawn((place, body.with_angular_drag(0.3), shape));
    }
    game.run(48);
    game
}

/// Of the medians at each place between two checkpoints, the greatest. `trials` visit the places in turn.
fn worst(trials: &[f64], interval: usize) -> f64 {
    (0..interval).map(|place| median(trials.iter().copied().skip(place).step_by(interval))).fold(0.0, f64::max)
}

fn scenery(report: &mut Report) {
    let mut games = [(100, 0), (20_000, 0), (100, 100_000)]
        .map(|(props, sleepers)| level("exact = true\nhistory = 16", props, sleepers));
    let (mut steps, mut rewinds) = ([const { Vec::new() }; 3], [const { Vec::new() }; 3]);
    for _ in 0..12 * 9 {
        games.iter_mut().zip(&mut steps).for_each(|(game, times)| times.push(game.run(1)));
    }
    for _ in 0..12 * 5 {
        for (game, times) in games.iter_mut().zip(&mut rewinds) {
            game.run(1);
            times.push(game.rewind().iter().sum::<f64>());
        }
    }
    for (index, what) in [(1, "20,000 statics"), (2, "100,000 sleepers")] {
        report.add(
            &format!("The worst exact step with {what}, against 100 statics"),
            [index, 0].map(|game| worst(&steps[game], 12)),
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
        let (mut plain, mut back, mut both, mut straight) = (level("", 100, 0), Vec::new(), Vec::new(), Vec::new());
        for _ in 0..interval * 7 {
            exact.run(1);
            let times = exact.rewind();
            back.push(times[0]);
            both.push(times[0] + times[1]);
            straight.push(plain.run(1) * BACK as f64);
        }
        let straight = median(straight);
        let name = format!("The worst rewind of 8 steps at an interval of {interval}");
        report.add(&format!("{name}, against 8 plain steps"), [worst(&back, interval), straight]);
        report.add(&format!("{name}, and those steps again"), [worst(&both, interval), straight]);
    }
}

/// 100 characters who walk in circles, with 15 hit boxes each.
fn crowd(config: &str) -> (Game, Vec<Entity>) {
    let mut game = Game::new(config);
    let spawn = |n: usize| {
        let place = Transform::from_xyz((n % 10) as f32 * 4.0 - 18.0, 0.9, (n / 10) as f32 * 4.0 - 18.0);
        let walker = game.world.spawn((place, Character::default()));
        for part in 0..15 {
            let place = Transform::from_xyz((part % 3) as f32 * 0.25 - 0.25, (part / 3) as f32 * 0.35 - 0.7, 0.0);
            let shape = Collider::capsule(0.1, 0.35).with_sensor(true).with_layers(Layers::layer(1));
            game.world.spawn((place, shape.with_collides_with(Layers::NONE), Parent(walker)));
        }
        walker
    };
    let walkers = (0..100).map(spawn).collect();
    (game, walkers)
}

fn past(report: &mut Report) {
    let (mut games, mut steps) = (["query_history = 60", "history = 60", ""].map(crowd), [const { Vec::new() }; 3]);
    for step in 0..300 {
        for ((game, walkers), times) in games.iter_mut().zip(&mut steps) {
            for (n, &walker) in walkers.iter().enumerate() {
                let turn = Vec2::from_angle(n as f32 + step as f32 * 0.05) * 3.0;
                game.world.get::<&mut Character>(walker).expect("it is one").walk = Vec3::new(turn.x, 0.0, turn.y);
            }
            times.push(game.run(1));
        }
    }
    // The mean of twelve, so that checkpoints count.
    let [queries, both, plain] =
        steps.map(|times| median(times[60..].chunks(12).map(|times| times.iter().sum::<f64>() / 12.0)));
    report.add("A step that keeps the past of 1,600 colliders, against a plain one", [queries, plain]);
    report.add("The same with a history to rewind, too", [both, plain]);

    let (physics, mut random) = (&games[0].0.physics, fastrand::Rng::with_seed(2));
    let mut point = || Vec3::new(random.f32() * 40.0 - 20.0, random.f32() + 0.5, random.f32() * 40.0 - 20.0);
    let rays: Vec<(Vec3, Vec3)> = (0..1000).map(|_| (point(), point())).map(|(from, to)| (from, to - from)).collect();
    let filter = topple_physics::Filter::default().with_sensors(true).with_layers(Layers::layer(1));
    let (mut then, mut now) = (Vec::new(), Vec::new());
    for back in 1..=21 {
        let past = || physics.between_steps(300 - back, 0.5).expect("the history reaches");
        then.push(time(|| rays.iter().for_each(|ray| _ = black_box(past().cast_ray(ray.0, ray.1, 100.0, &filter)))));
        now.push(time(|| rays.iter().for_each(|ray| _ = black_box(physics.cast_ray(ray.0, ray.1, 100.0, &filter)))));
    }
    report.add("1,000 rays into that past, against live ones", [then, now].map(median));
}

fn tile(report: &mut Report) {
    let (mut game, mut times) = (level("", 100, 0), [const { Vec::new() }; 2]);
    for n in 0..14 {
        let heights: Vec<f32> =
            (0..257 * 257).map(|i| ((i % 257 + n) as f32 * 0.1).sin() * ((i / 257) as f32 * 0.07).cos()).collect();
        let tile =
            Collider::heightfield(Heightfield::new(&heights, 257, Vec2::splat(256.0)).expect("the grid is whole"));
        if n % 2 == 0 {
            std::thread::scope(|scope| _ = scope.spawn(|| tile.prepare(None).expect("the tile is good")));
        }
        game.world.spawn((Transform::from_xyz(256.0 * (n + 1) as f32, 0.0, 0.0), tile));
        times[n % 2].push(game.run(1));
    }
    report.add("The step in which a prepared 257² tile arrives, against an unprepared one", times.map(median));
}

fn main() -> ExitCode {
    let (rows, names) = (Rows::from_args(), ROWS.map(|row| row.0));
    if !rows.benching() {
        return ExitCode::SUCCESS;
    }
    if let Some(word) = rows.unknown(&names) {
        eprintln!("error: no row is called `{word}`. The rows are: {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut report = Report { table: Table::new(&["Case", "ms", "Against, ms", "Ratio"]), rows: Vec::new() };
    ROWS.iter().filter(|row| rows.wants(row.0)).for_each(|row| row.1(&mut report));
    println!("{}", report.table);
    if let Err(error) = write_json("netcode", &report.rows) {
        eprintln!("error: could not write target/bench/netcode.json: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
