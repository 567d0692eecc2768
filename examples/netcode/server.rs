//! The server, which never rewinds. It decides each tick, judges the shots, and tells the clients.

use std::collections::BTreeMap;

use crate::Result;
use crate::game::{Game, Input, Tick, Welcome};

/// From a client. It repeats all that has not been answered, so a lost one costs nothing.
pub struct Request {
    /// The last step that the client has the truth of. `None` asks to join.
    pub confirmed: Option<u64>,
    /// Each with the step that it is to lead to.
    pub inputs: Vec<(u64, Input)>,
}

pub enum Reply {
    Welcome(Welcome),
    /// Each with the step that it led to, and the hash there.
    Ticks(Vec<(u64, Tick, u64)>),
}

#[derive(Default)]
struct Seat {
    confirmed: Option<u64>,
    wants_to_join: bool,
    waiting: BTreeMap<u64, Input>,
}

pub struct Server {
    pub game: Game,
    seats: [Seat; 2],
    /// The one at index `n` led to step `n + 1`.
    pub ticks: Vec<(Tick, u64)>,
    pub shots: u32,
    pub hits: u32,
    /// The shots that would have struck were they cast at the present.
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
        let (seat, now) = (&mut self.seats[seat], self.game.physics.step_count());
        seat.confirmed = seat.confirmed.max(request.confirmed);
        seat.wants_to_join = seat.confirmed.is_none();
        seat.waiting.extend(request.inputs.into_iter().filter(|&(step, _)| step > now));
    }

    pub fn tick(&mut self) -> Result<()> {
        let (now, last) = (self.game.physics.step_count(), self.ticks.last().map(|last| last.0).unwrap_or_default());
        let mut tick = Tick::default();
        for (index, seat) in self.seats.iter_mut().enumerate() {
            tick.inputs[index] = seat.waiting.remove(&(now + 1)).or(last.inputs[index].map(Input::held));
            if let Some(shot) = tick.inputs[index].and_then(|input| input.shot) {
                // Lag compensation: it is cast at what the shooter saw.
                tick.hits[index] = self.game.strikes(index, &shot, shot.seen);
                self.shots += 1;
                self.hits += u32::from(tick.hits[index]);
                self.uncompensated_hits += u32::from(self.game.strikes(index, &shot, now));
            }
        }
        self.game.play(&tick)?;
        self.ticks.push((tick, self.game.hash()));
        Ok(())
    }

    pub fn reply(&mut self, seat: usize) -> Option<Reply> {
        let seat = &mut self.seats[seat];
        let Some(confirmed) = seat.confirmed else {
            return std::mem::take(&mut seat.wants_to_join).then(|| Reply::Welcome(self.game.welcome()));
        };
        let unheard = (1..).zip(&self.ticks).skip(confirmed as usize);
        Some(Reply::Ticks(unheard.map(|(step, &(tick, hash))| (step, tick, hash)).collect()))
    }
}
