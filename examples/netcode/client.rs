//! A client. Its world runs at the server's time on guesses, and is rewound where they were wrong. Its own character is
//! shown further ahead, where the inputs that are still on their way will take it.

use std::collections::BTreeMap;

use topple_physics::glam::Vec3;
use topple_physics::hecs::World;
use topple_physics::{Character, Filter, Transform};

use crate::Result;
use crate::game::{Game, Input, Shot, Tick, grenade};
use crate::server::{Reply, Request};

pub struct Client {
    seat: usize,
    pub game: Game,
    /// How many ticks ahead an input must be sent, to be there in time.
    lead: u64,
    /// The last step that it has the truth of, and the tick that led there. `None` until it has joined.
    pub confirmed: Option<(u64, Tick)>,
    /// Each is by the step that it leads to.
    inputs: BTreeMap<u64, Input>,
    /// The ticks after `confirmed` that the server has told of, each with its hash.
    told: BTreeMap<u64, (Tick, u64)>,
    /// Those that it has played, each with its own hash.
    played: BTreeMap<u64, (Tick, u64)>,
    hands: fastrand::Rng,
    /// By step, where it showed its own character for that.
    pub shown: BTreeMap<u64, Vec3>,
    pub rewinds: u32,
    /// The steps that have been found to agree with the server.
    pub checked: u32,
}

impl Client {
    pub fn new(seat: usize, lead: u64, seed: u64) -> Result<Self> {
        let (inputs, told, played, shown) = Default::default();
        let (game, hands) = (Game::new()?, fastrand::Rng::with_seed(seed));
        Ok(Self { seat, game, lead, confirmed: None, inputs, told, played, hands, shown, rewinds: 0, checked: 0 })
    }

    pub fn receive(&mut self, reply: Reply) -> Result<()> {
        match (reply, self.confirmed) {
            (Reply::Welcome(welcome), None) => {
                self.game.join(&welcome)?;
                self.confirmed = Some((self.game.physics.step_count(), Tick::default()));
            }
            (Reply::Ticks(ticks), Some((confirmed, _))) => {
                self.told.extend(
                    ticks.into_iter().filter(|tick| tick.0 > confirmed).map(|(step, tick, hash)| (step, (tick, hash))),
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Brings the world to the step `now`. It is an error if a step turns out otherwise than on the server.
    pub fn catch_up(&mut self, now: u64) -> Result<()> {
        let Some((_, mut last)) = self.confirmed else { return Ok(()) };
        let is_wrong =
            |(step, told): &(&u64, &(Tick, u64))| self.played.get(step).is_some_and(|played| played.0 != told.0);
        if let Some((&wrong, _)) = self.told.iter().find(is_wrong) {
            // This also puts back the wounds, the fuses and the sparks.
            self.game.physics.rewind(&mut self.game.world, wrong - 1)?;
            self.rewinds += 1;
        }
        last = self.told.last_key_value().map_or(last, |(_, told)| told.0);
        for step in self.game.physics.step_count() + 1..=now {
            let mut guess = Tick { inputs: last.inputs.map(|input| input.map(Input::held)), ..Tick::default() };
            guess.inputs[self.seat] = self.inputs.get(&step).copied().or(guess.inputs[self.seat]);
            let tick = self.told.get(&step).map_or(guess, |told| told.0);
            self.game.play(&tick)?;
            self.played.insert(step, (tick, self.game.hash()));
        }
        while let Some(told) = self.told.first_entry().filter(|told| *told.key() <= now) {
            let (step, (tick, hash)) = told.remove_entry();
            if self.played.remove(&step).map(|played| played.1) != Some(hash) {
                return Err(format!("the client in seat {} parts from the server at step {step}", self.seat).into());
            }
            self.inputs.remove(&step);
            (self.confirmed, self.checked) = (Some((step, tick)), self.checked + 1);
        }
        Ok(())
    }

    /// Where its character will be after all the inputs so far. A copy walks there alone, so the world is not touched.
    fn predict(&self) -> Result<Option<Vec3>> {
        let Game { world, physics, .. } = &self.game;
        let Some((entity, _)) = self.game.player(self.seat) else { return Ok(None) };
        let mut ahead = World::new();
        ahead.spawn_at(
            entity,
            (*world.get::<&Transform>(entity)?, Character::clone(&*world.get::<&Character>(entity)?)),
        );
        for (_, input) in self.inputs.range(physics.step_count() + 1..) {
            input.steer(&mut *ahead.get::<&mut Character>(entity)?);
            physics.step_alone(&mut ahead, entity)?;
        }
        Ok(Some(ahead.get::<&Transform>(entity)?.position))
    }

    /// Plays one tick as a person might, by what is on the screen.
    pub fn act(&mut self) -> Result<()> {
        if self.confirmed.is_none() {
            return Ok(());
        }
        let seen = self.game.physics.step_count();
        let mut input = self.inputs.last_key_value().map(|(_, input)| input.held()).unwrap_or_default();
        if let Some(own) = self.predict()? {
            self.shown.insert(seen + self.lead - 1, own);
            if self.hands.u32(..30) == 0 || input.walk == Vec3::ZERO {
                let goal = Vec3::new(self.hands.f32() - 0.5, 0.0, self.hands.f32() - 0.5) * 14.0;
                input.walk = (goal - own.with_y(0.0)).normalize_or_zero() * 5.0;
            }
            input.jump = self.hands.u32(..90) == 0;
            if let Some((_, other)) = self.game.player(1 - self.seat) {
                let from = own + Vec3::Y * 0.7;
                input.shot =
                    (self.hands.u32(..15) == 0).then_some(Shot { from, direction: other + Vec3::Y * 0.2 - from, seen });
            }
            if self.hands.u32(..50) == 0 {
                input.throw = self.aim_at_the_crates(own)?;
            }
        }
        self.inputs.insert(seen + self.lead, input);
        Ok(())
    }

    /// The first of a few throws whose path ends near the middle.
    fn aim_at_the_crates(&self, own: Vec3) -> Result<Option<Vec3>> {
        for strength in [0.4, 0.7, 1.0] {
            let velocity = Vec3::Y * 3.0 - own.with_y(0.0) * strength;
            let path = self.game.physics.trajectory(grenade(own, velocity), 1.5, &Filter::default())?;
            if path.points.last().is_some_and(|end| end.length() < 2.5) {
                return Ok(Some(velocity));
            }
        }
        Ok(None)
    }

    pub fn request(&self) -> Request {
        let inputs = self.inputs.iter().map(|(&step, &input)| (step, input)).collect();
        Request { confirmed: self.confirmed.map(|(step, _)| step), inputs }
    }
}
