//! The server, which never rewinds. It decides each tick, tests the shots, and sends the results to the clients.

use std::collections::BTreeMap;

use crate::Result;
use crate::game::{Game, Input, Tick, TickRecord, Welcome};

/// A packet from a client. It repeats every unconfirmed input, so losing a packet costs nothing.
pub struct Request {
    /// The last step that the client has confirmed against the server. `None` asks to join.
    pub confirmed: Option<u64>,
    /// Each input, with the step that it leads to.
    pub inputs: Vec<(u64, Input)>,
}

/// A packet from the server.
pub enum Reply {
    Welcome(Welcome),
    /// The ticks that the client has not confirmed, each with the step that it led to.
    Ticks(Vec<(u64, TickRecord)>),
}

#[derive(Default)]
struct Seat {
    confirmed: Option<u64>,
    wants_to_join: bool,
    /// Inputs for future steps, keyed by the step that each leads to.
    pending_inputs: BTreeMap<u64, Input>,
}

pub struct Server {
    pub game: Game,
    seats: [Seat; 2],
    /// Every tick so far. Tick `n` led to step `n + 1`.
    pub ticks: Vec<TickRecord>,
    pub shots: u32,
    pub hits: u32,
    /// The shots that would have hit without lag compensation.
    pub uncompensated_hits: u32,
}

impl Server {
    pub fn new() -> Result<Self> {
        Ok(Self {
            game: Game::new()?,
            seats: Default::default(),
            ticks: Vec::new(),
            shots: 0,
            hits: 0,
            uncompensated_hits: 0,
        })
    }

    pub fn receive(&mut self, seat: usize, request: Request) {
        let seat = &mut self.seats[seat];
        let now = self.game.physics.step_count();
        seat.confirmed = seat.confirmed.max(request.confirmed);
        seat.wants_to_join = seat.confirmed.is_none();
        seat.pending_inputs.extend(request.inputs.into_iter().filter(|&(step, _)| step > now));
    }

    pub fn tick(&mut self) -> Result<()> {
        let now = self.game.physics.step_count();
        let last = self.ticks.last().map(|record| record.tick).unwrap_or_default();
        let mut tick = Tick::default();
        for (index, seat) in self.seats.iter_mut().enumerate() {
            tick.inputs[index] = seat.pending_inputs.remove(&(now + 1)).or(last.inputs[index].map(Input::repeated));
            if let Some(shot) = tick.inputs[index].and_then(|input| input.shot) {
                // Lag compensation: the shot is tested against the step that the shooter saw.
                tick.hits[index] = self.game.shot_hits(index, &shot, shot.seen_step);
                self.shots += 1;
                self.hits += u32::from(tick.hits[index]);
                self.uncompensated_hits += u32::from(self.game.shot_hits(index, &shot, now));
            }
        }
        self.game.play(&tick)?;
        self.ticks.push(TickRecord { tick, hash: self.game.hash() });
        Ok(())
    }

    pub fn reply(&mut self, seat: usize) -> Option<Reply> {
        let seat = &mut self.seats[seat];
        let Some(confirmed) = seat.confirmed else {
            return std::mem::take(&mut seat.wants_to_join).then(|| Reply::Welcome(self.game.welcome()));
        };
        let unconfirmed = (1..).zip(&self.ticks).skip(confirmed as usize);
        Some(Reply::Ticks(unconfirmed.map(|(step, &record)| (step, record)).collect()))
    }
}
