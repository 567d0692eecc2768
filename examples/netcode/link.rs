//! One way of a connection that delays, reorders and loses packets.

/// How bad a connection is.
#[derive(Clone, Copy)]
pub struct Quality {
    /// The most ticks that a packet takes.
    pub latency: u64,
    /// The share of packets that never arrive.
    pub loss: f32,
}

pub struct Link<P> {
    quality: Quality,
    random: fastrand::Rng,
    /// Each with the time at which it arrives.
    on_the_way: Vec<(u64, P)>,
}

impl<P> Link<P> {
    pub fn new(quality: Quality, seed: u64) -> Self {
        Self { quality, random: fastrand::Rng::with_seed(seed), on_the_way: Vec::new() }
    }

    pub fn send(&mut self, now: u64, packet: P) {
        let Quality { latency, loss } = self.quality;
        if self.random.f32() >= loss {
            self.on_the_way.push((now + self.random.u64(latency / 2..=latency), packet));
        }
    }

    pub fn receive(&mut self, now: u64) -> Vec<P> {
        self.on_the_way.extract_if(.., |(arrival, _)| *arrival <= now).map(|(_, packet)| packet).collect()
    }
}
