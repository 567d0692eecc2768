//! Long runs leave no memory and no threads behind. It is a program of its own, so that it can measure the process.
//!
//! `TOPPLE_SOAK_STEPS=1000000` makes it the full run.

#![cfg(target_os = "linux")]

use std::collections::VecDeque;

use topple_physics::glam::Vec3;
use topple_physics::hecs::{Entity, World};
use topple_physics::*;

/// A number from the kernel's account of this process.
fn status(key: &str) -> u64 {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    text.lines().find_map(|line| line.strip_prefix(key)).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

struct Churn {
    physics: PhysicsSystem,
    world: World,
    alive: VecDeque<Entity>,
    random: fastrand::Rng,
}

impl Churn {
    fn new(config: &str) -> Self {
        let (mut physics, mut world) =
            (PhysicsSystem::new(PhysicsSystemConfig::from_toml(config).unwrap()).unwrap(), World::new());
        physics.set_simulating(true);
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(50.0, 1.0, 50.0))));
        world.spawn((Transform::IDENTITY, Collider::sphere(2.0).with_sensor(true)));
        Self { physics, world, alive: VecDeque::new(), random: fastrand::Rng::with_seed(3) }
    }

    /// Each step spawns a body with a hull and a material of its own, joins it to the last, and despawns the oldest.
    fn run(&mut self, steps: u64) {
        for _ in 0..steps {
            let mut point = || Vec3::new(self.random.f32(), self.random.f32(), self.random.f32());
            let place = Transform::from_position(point() * Vec3::new(6.0, 0.3, 6.0));
            let collider =
                Collider::hull(&[(); 6].map(|()| point())).unwrap().with_friction(point().x).with_events(true);
            let name = Name::new(self.physics.step_count().to_string());
            let body = self.world.spawn((name, place, collider, RigidBody::dynamic()));
            if let Some(&last) = self.alive.back() {
                self.world.spawn((Joint::spring(body, last, 50.0, 1.0).with_break_force(20.0),));
            }
            self.alive.push_back(body);
            if self.alive.len() > 12 {
                self.world.despawn(self.alive.pop_front().unwrap()).unwrap();
            }
            self.physics.fixed_update(&mut self.world, 1.0 / 60.0).unwrap();
        }
    }
}

#[test]
fn memory_and_threads_stay_flat() {
    const SLACK_KIB: u64 = 1024;
    let steps = std::env::var("TOPPLE_SOAK_STEPS").map_or(16_000, |steps| steps.parse().unwrap());
    for (config, steps) in [("", steps), ("exact = true\nhistory = 30", steps / 4)] {
        let mut churn = Churn::new(config);
        churn.run(steps / 4);
        let before = status("VmRSS:");
        churn.run(steps - steps / 4);
        println!("{steps} steps with {config:?}: {before} KiB after a quarter, {} KiB at the end", status("VmRSS:"));
        assert!(status("VmRSS:") < before + SLACK_KIB && churn.world.len() < 30);
    }

    let make_and_drop = |count: u32| (0..count).for_each(|_| Churn::new("threads = 2").run(2));
    let threads = status("Threads:");
    make_and_drop(100);
    let before = status("VmRSS:");
    make_and_drop(1000);
    println!("1,000 systems: {before} KiB before, {} KiB after", status("VmRSS:"));
    assert!(status("VmRSS:") < before + SLACK_KIB);
    // A thread that has been joined may be counted for a moment longer.
    assert!((0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(5));
        status("Threads:") == threads
    }));
}
