//! One direction of a simulated connection that delays, reorders and loses packets.

/// The latency and packet loss of a connection.
#[derive(Clone, Copy)]
pub struct Quality {
    /// The most ticks that a packet takes.
    pub latency: u64,
    /// The fraction of packets that never arrive.
    pub loss: f32,
}

pub struct Link<P> {
    quality: Quality,
    random: fastrand::Rng,
    in_flight: Vec<InFlight<P>>,
}

struct InFlight<P> {
    /// The time at which the packet arrives.
    arrival: u64,
    packet: P,
}

impl<P> Link<P> {
    pub fn new(quality: Quality, seed: u64) -> Self {
        Self { quality, random: fastrand::Rng::with_seed(seed), in_flight: Vec::new() }
    }

    pub fn send(&mut self, now: u64, packet: P) {
        let Quality { latency, loss } = self.quality;
        if self.random.f32() >= loss {
            let arrival = now + self.random.u64(latency / 2..=latency);
            self.in_flight.push(InFlight { arrival, packet });
        }
    }

    pub fn receive(&mut self, now: u64) -> Vec<P> {
        self.in_flight.extract_if(.., |sent| sent.arrival <= now).map(|sent| sent.packet).collect()
    }
}
