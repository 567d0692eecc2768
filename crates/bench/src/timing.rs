//! Interleaved timing. Contenders take turns, so that a slow period on the machine affects all of them equally.

use std::time::Instant;

/// The seconds that one call of `work` takes.
pub fn time(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The CPU seconds that this thread spends in `work`. Other load on the machine does not count.
#[cfg(unix)]
pub fn cpu_time(work: impl FnOnce()) -> f64 {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only writes to `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let start = now();
    work();
    now() - start
}

/// The wall-clock seconds that `work` takes, since this platform has no precise per-thread clock.
#[cfg(not(unix))]
pub fn cpu_time(work: impl FnOnce()) -> f64 {
    time(work)
}

/// The middle value, or the mean of the middle two. NaN if there are no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        n => (sorted[(n - 1) / 2] + sorted[n / 2]) / 2.0,
    }
}

/// The seconds that each call of one contender took, in order.
#[derive(Clone, Debug, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// The median call, in seconds.
    pub fn median(&self) -> f64 {
        median(self.0.iter().copied())
    }

    /// The mean call, in seconds.
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The slowest call, in seconds.
    pub fn worst(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }

    /// Each call's median across runs that repeat the same calls.
    ///
    /// A call that is slow in every run keeps its time, while a call that was interrupted once does not.
    pub fn medians(runs: &[Samples]) -> Self {
        let calls = runs.iter().map(|run| run.0.len()).min().unwrap_or(0);
        Self((0..calls).map(|call| median(runs.iter().map(|run| run.0[call]))).collect())
    }
}

/// Calls every contender `rounds` times, taking turns, and returns the samples of each.
///
/// The order rotates each round, so that no contender always starts with the same other contender's data in the cache.
pub fn interleave(rounds: usize, contenders: &mut [&mut dyn FnMut()]) -> Vec<Samples> {
    take_turns(rounds, contenders, |work| time(work))
}

/// Calls the contenders in turn like [`interleave`], but measures [`cpu_time`]. Reading that clock takes about 1 µs.
pub fn interleave_cpu(rounds: usize, contenders: &mut [&mut dyn FnMut()]) -> Vec<Samples> {
    take_turns(rounds, contenders, |work| cpu_time(work))
}

fn take_turns(rounds: usize, contenders: &mut [&mut dyn FnMut()], clock: fn(&mut dyn FnMut()) -> f64) -> Vec<Samples> {
    let count = contenders.len();
    let mut samples: Vec<Samples> = (0..count).map(|_| Samples(Vec::with_capacity(rounds))).collect();
    for round in 0..rounds {
        for turn in 0..count {
            let index = (round + turn) % count;
            samples[index].0.push(clock(&mut *contenders[index]));
        }
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_call_does_not_count_and_a_slow_one_does() {
        let runs = [Samples(vec![1.0, 9.0]), Samples(vec![50.0, 9.0]), Samples(vec![1.0, 9.0])];
        let calls = Samples::medians(&runs);
        assert_eq!((calls.mean(), calls.worst()), (5.0, 9.0));
    }

    #[test]
    fn contenders_take_turns_at_going_first() {
        let order = std::cell::RefCell::new(String::new());
        interleave(2, &mut [&mut || order.borrow_mut().push('a'), &mut || order.borrow_mut().push('b')]);
        assert_eq!(*order.borrow(), "abba");
    }
}
