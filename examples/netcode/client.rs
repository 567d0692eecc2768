//! A client. Its world runs at the server's time on predicted inputs, and is rewound when a prediction was wrong.
//! Its own character is shown further ahead, where the inputs that are still in flight will take it.

use std::collections::BTreeMap;

use topple_physics::glam::Vec3;
use topple_physics::hecs::World;
use topple_physics::{Character, Filter, Transform};

use crate::Result;
use crate::game::{Game, Input, Shot, Tick, TickRecord, grenade};
use crate::server::{Reply, Request};

/// The last step on which a client is known to agree with the server.
#[derive(Clone, Copy)]
pub struct Confirmed {
    pub step: u64,
    /// The tick that led to the step.
    tick: Tick,
}

pub struct Client {
    seat: usize,
    pub game: Game,
    /// How many ticks ahead an input must be sent, to reach the server in time.
    lead: u64,
    /// `None` until the client has joined.
    pub confirmed: Option<Confirmed>,
    /// The local player's unconfirmed inputs, keyed by the step that each leads to.
    inputs: BTreeMap<u64, Input>,
    /// The server's ticks after `confirmed`, keyed by step.
    server_ticks: BTreeMap<u64, TickRecord>,
    /// The ticks after `confirmed` as this client simulated them, keyed by step.
    local_ticks: BTreeMap<u64, TickRecord>,
    /// Drives the simulated player's choices.
    random: fastrand::Rng,
    /// Where the client showed its own character for each step.
    pub shown_positions: BTreeMap<u64, Vec3>,
    pub rewinds: u32,
    /// The number of steps that were found to agree with the server.
    pub checked_steps: u32,
}

impl Client {
    pub fn new(seat: usize, lead: u64, seed: u64) -> Result<Self> {
        Ok(Self {
            seat,
            game: Game::new()?,
            lead,
            confirmed: None,
            inputs: BTreeMap::new(),
            server_ticks: BTreeMap::new(),
            local_ticks: BTreeMap::new(),
            random: fastrand::Rng::with_seed(seed),
            shown_positions: BTreeMap::new(),
            rewinds: 0,
            checked_steps: 0,
        })
    }

    pub fn receive(&mut self, reply: Reply) -> Result<()> {
        match (reply, self.confirmed) {
            (Reply::Welcome(welcome), None) => {
                self.game.join(&welcome)?;
                self.confirmed = Some(Confirmed { step: self.game.physics.step_count(), tick: Tick::default() });
            }
            (Reply::Ticks(ticks), Some(confirmed)) => {
                self.server_ticks.extend(ticks.into_iter().filter(|&(step, _)| step > confirmed.step));
            }
            _ => {}
        }
        Ok(())
    }

    /// Brings the world to the step `now`. Fails if a step's result differs from the server's.
    pub fn catch_up(&mut self, now: u64) -> Result<()> {
        let Some(confirmed) = self.confirmed else { return Ok(()) };
        self.rewind_if_mispredicted()?;
        let latest_known = self.server_ticks.last_key_value().map_or(confirmed.tick, |(_, record)| record.tick);
        self.simulate_until(now, latest_known)?;
        self.confirm_until(now)
    }

    /// Rewinds to just before the first step that was simulated with a different tick from the server's.
    fn rewind_if_mispredicted(&mut self) -> Result<()> {
        let mispredicted = self
            .server_ticks
            .iter()
            .find(|(step, server)| self.local_ticks.get(step).is_some_and(|local| local.tick != server.tick));
        if let Some((&step, _)) = mispredicted {
            // The rewind also restores the wounds, the fuses and the sparks.
            self.game.physics.rewind(&mut self.game.world, step - 1)?;
            self.rewinds += 1;
        }
        Ok(())
    }

    /// Simulates with the server's ticks where they have arrived, and otherwise predicts from `latest_known`.
    fn simulate_until(&mut self, now: u64, latest_known: Tick) -> Result<()> {
        for step in self.game.physics.step_count() + 1..=now {
            let mut predicted =
                Tick { inputs: latest_known.inputs.map(|input| input.map(Input::repeated)), ..Tick::default() };
            if let Some(&own_input) = self.inputs.get(&step) {
                predicted.inputs[self.seat] = Some(own_input);
            }
            let tick = self.server_ticks.get(&step).map_or(predicted, |record| record.tick);
            self.game.play(&tick)?;
            self.local_ticks.insert(step, TickRecord { tick, hash: self.game.hash() });
        }
        Ok(())
    }

    /// Compares the simulated steps with the server's hashes, and forgets those that agree.
    fn confirm_until(&mut self, now: u64) -> Result<()> {
        while let Some(entry) = self.server_ticks.first_entry().filter(|entry| *entry.key() <= now) {
            let (step, server) = entry.remove_entry();
            if self.local_ticks.remove(&step).map(|local| local.hash) != Some(server.hash) {
                return Err(format!("the client in seat {} diverges from the server at step {step}", self.seat).into());
            }
            self.inputs.remove(&step);
            self.confirmed = Some(Confirmed { step, tick: server.tick });
            self.checked_steps += 1;
        }
        Ok(())
    }

    /// Where the local character will be after all the inputs so far.
    ///
    /// A copy of the character is stepped alone, so the real world does not change.
    fn predict(&self) -> Result<Option<Vec3>> {
        let Game { world, physics, .. } = &self.game;
        let Some((entity, _)) = self.game.player(self.seat) else { return Ok(None) };
        let mut scratch_world = World::new();
        scratch_world.spawn_at(
            entity,
            (*world.get::<&Transform>(entity)?, Character::clone(&*world.get::<&Character>(entity)?)),
        );
        for (_, input) in self.inputs.range(physics.step_count() + 1..) {
            input.steer(&mut *scratch_world.get::<&mut Character>(entity)?);
            physics.step_alone(&mut scratch_world, entity)?;
        }
        Ok(Some(scratch_world.get::<&Transform>(entity)?.position))
    }

    /// Chooses one tick's input as a person might, from what is on the screen.
    pub fn act(&mut self) -> Result<()> {
        if self.confirmed.is_none() {
            return Ok(());
        }
        let seen_step = self.game.physics.step_count();
        let mut input = self.inputs.last_key_value().map(|(_, input)| input.repeated()).unwrap_or_default();
        if let Some(own_position) = self.predict()? {
            self.shown_positions.insert(seen_step + self.lead - 1, own_position);
            if self.random.u32(..30) == 0 || input.walk == Vec3::ZERO {
                let goal = Vec3::new(self.random.f32() - 0.5, 0.0, self.random.f32() - 0.5) * 14.0;
                input.walk = (goal - own_position.with_y(0.0)).normalize_or_zero() * 5.0;
            }
            input.jump = self.random.u32(..90) == 0;
            if let Some((_, other)) = self.game.player(1 - self.seat) {
                let from = own_position + Vec3::Y * 0.7;
                if self.random.u32(..15) == 0 {
                    input.shot = Some(Shot { from, direction: other + Vec3::Y * 0.2 - from, seen_step });
                }
            }
            if self.random.u32(..50) == 0 {
                input.throw = self.aim_at_the_crates(own_position)?;
            }
        }
        self.inputs.insert(seen_step + self.lead, input);
        Ok(())
    }

    /// Tries a few throws, and returns the velocity of the first that lands near the crates.
    fn aim_at_the_crates(&self, own_position: Vec3) -> Result<Option<Vec3>> {
        for strength in [0.4, 0.7, 1.0] {
            let velocity = Vec3::Y * 3.0 - own_position.with_y(0.0) * strength;
            let path = self.game.physics.trajectory(grenade(own_position, velocity), 1.5, &Filter::default())?;
            if path.points.last().is_some_and(|end| end.length() < 2.5) {
                return Ok(Some(velocity));
            }
        }
        Ok(None)
    }

    pub fn request(&self) -> Request {
        let inputs = self.inputs.iter().map(|(&step, &input)| (step, input)).collect();
        Request { confirmed: self.confirmed.map(|confirmed| confirmed.step), inputs }
    }
}
