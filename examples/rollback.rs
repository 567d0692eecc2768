//! Rollback netcode: two peers in one process, whose inputs reach each other late.
//!
//! Each peer predicts that the other repeats its last known input. When the real input arrives and differs, the peer
//! rewinds and simulates again. With `exact`, the two peers then agree bit for bit on every confirmed step.
//!
//! `cargo run --example rollback`

use std::collections::VecDeque;

use topple_physics::glam::Vec3;
use topple_physics::hecs::{Entity, World};
use topple_physics::{Collider, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DT: f32 = 1.0 / 60.0;
/// The most steps by which an input is late.
const LAG: usize = 10;

/// What a player does in one step.
#[derive(Clone, Copy, Default, PartialEq)]
struct Input {
    push: Vec3,
    throw: bool,
}

/// A step that a peer has simulated.
struct StepRecord {
    /// The inputs that the step was given, real or predicted.
    inputs: [Input; 2],
    /// The state hash after the step.
    hash: u64,
}

/// An input on its way to the other peer.
struct Packet {
    /// The time at which the packet arrives.
    arrival: usize,
    input: Input,
}

struct Peer {
    /// The index of the local player.
    player: usize,
    world: World,
    physics: PhysicsSystem,
    balls: [Entity; 2],
    /// Each player's inputs as far as they are known. Input `n` leads from step `n` to step `n + 1`.
    inputs: [Vec<Input>; 2],
    steps: Vec<StepRecord>,
    rewinds: u32,
}

impl Peer {
    fn new(player: usize) -> Result<Self> {
        let mut config = PhysicsSystemConfig::default();
        config.exact = true;
        config.history = LAG as u32 + 1;
        // The result does not depend on the number of threads.
        config.threads = player as u32 + 1;
        let mut physics = PhysicsSystem::new(config)?;

        let mut world = World::new();
        world.spawn((Transform::from_xyz(0.0, -0.5, 0.0), Collider::cuboid(Vec3::new(200.0, 1.0, 200.0))));
        for i in 0..16 {
            let transform = Transform::from_xyz(0.0, 0.5 + (i / 4) as f32, 1.05 * (i % 4) as f32 - 1.6);
            world.spawn((transform, RigidBody::dynamic(), Collider::cuboid(Vec3::ONE)));
        }
        let ball = |x| (Transform::from_xyz(x, 0.6, 0.0), RigidBody::dynamic().with_mass(5.0), Collider::sphere(0.6));
        let balls = [-4.0, 4.0].map(|x| world.spawn(ball(x)));
        // This is step 0, to which the first rewind may have to go.
        physics.sync(&mut world);
        physics.set_simulating(true);
        Ok(Self { player, world, physics, balls, inputs: Default::default(), steps: Vec::new(), rewinds: 0 })
    }

    /// Both players' inputs for a step. An unknown input is predicted: the last known push, and no throw.
    fn inputs_at(&self, step: usize) -> [Input; 2] {
        self.inputs.each_ref().map(|known| {
            let guess = || Input { throw: false, ..known.last().copied().unwrap_or_default() };
            known.get(step).copied().unwrap_or_else(guess)
        })
    }

    /// Rewinds to the first mispredicted step, if there is one, and simulates up to the present.
    fn catch_up(&mut self) -> Result<()> {
        if let Some(mispredicted) = (0..self.steps.len()).find(|&step| self.steps[step].inputs != self.inputs_at(step))
        {
            // The rewind also despawns the stones that were thrown after that step.
            self.physics.rewind(&mut self.world, mispredicted as u64)?;
            self.steps.truncate(mispredicted);
            self.rewinds += 1;
        }
        while self.steps.len() < self.inputs[self.player].len() {
            let inputs = self.inputs_at(self.steps.len());
            self.gameplay(inputs)?;
            self.physics.fixed_update(&mut self.world, DT)?;
            self.steps.push(StepRecord { inputs, hash: self.physics.state_hash() });
        }
        Ok(())
    }

    fn gameplay(&mut self, inputs: [Input; 2]) -> Result<()> {
        for (ball, input) in self.balls.into_iter().zip(inputs) {
            let position = self.world.get::<&Transform>(ball)?.position;
            // A pull towards the centre makes the two balls collide often.
            self.world.get::<&mut RigidBody>(ball)?.apply_force(input.push * 40.0 - position.with_y(0.0) * 10.0);
            if input.throw {
                let stone = RigidBody::dynamic().with_velocity(Vec3::Y * 4.0 - position);
                self.world.spawn((Transform::from_position(position + Vec3::Y), stone, Collider::sphere(0.25)));
            }
        }
        Ok(())
    }

    /// The hashes of the steps for which this peer has both players' inputs.
    fn confirmed_hashes(&self) -> impl Iterator<Item = u64> {
        self.steps.iter().take(self.inputs[1 - self.player].len()).map(|step| step.hash)
    }
}

/// Plays `steps` steps of random input, each sent over a link that delays it by up to `lag` steps.
fn play(steps: usize, lag: usize, seed: u64) -> Result<[Peer; 2]> {
    let mut peers = [Peer::new(0)?, Peer::new(1)?];
    let mut input_rng = fastrand::Rng::with_seed(seed);
    let mut network_rng = fastrand::Rng::with_seed(!seed);
    // The packets that each player has sent and the other has not yet received.
    let mut in_flight: [VecDeque<Packet>; 2] = Default::default();
    for now in 0..steps + lag {
        for peer in peers.iter_mut().filter(|_| now < steps) {
            let own_inputs = &mut peer.inputs[peer.player];
            let mut input = Input { throw: input_rng.u32(..50) == 0, ..own_inputs.last().copied().unwrap_or_default() };
            if input_rng.u32(..15) == 0 {
                input.push = Vec3::new(input_rng.i8(-1..=1).into(), 0.0, input_rng.i8(-1..=1).into());
            }
            own_inputs.push(input);
            in_flight[peer.player].push_back(Packet { arrival: now + network_rng.usize(lag / 3..=lag), input });
        }
        for peer in &mut peers {
            let other = 1 - peer.player;
            while let Some(packet) = in_flight[other].pop_front_if(|packet| packet.arrival <= now) {
                peer.inputs[other].push(packet.input);
            }
            peer.catch_up()?;
        }
    }
    Ok(peers)
}

fn main() -> Result<()> {
    let [a, b] = play(600, LAG, 1)?;
    for (step, (ours, theirs)) in (1..).zip(a.confirmed_hashes().zip(b.confirmed_hashes())) {
        if ours != theirs {
            return Err(format!("the peers diverge at step {step}: {ours:016x} and {theirs:016x}").into());
        } else if step % 60 == 0 {
            println!("step {step:3}: {ours:016x} {theirs:016x}");
        }
    }
    println!("All {} steps agree, after {} and {} rewinds.", a.confirmed_hashes().count(), a.rewinds, b.rewinds);
    Ok(())
}

#[test]
fn late_peers_agree_with_a_game_that_had_no_lag() {
    for seed in 0..4 {
        let [reference, _] = play(300, 0, seed).unwrap();
        assert_eq!((reference.rewinds, reference.confirmed_hashes().count()), (0, 300));
        for peer in play(300, LAG, seed).unwrap() {
            assert!(peer.rewinds > 10 && peer.confirmed_hashes().count() == 300);
            let divergence = peer
                .confirmed_hashes()
                .zip(reference.confirmed_hashes())
                .position(|(actual, expected)| actual != expected);
            assert_eq!(divergence, None, "seed {seed}, player {}", peer.player);
        }
    }
}
