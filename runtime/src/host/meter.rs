//! Measures the CPU time of the calling thread, in laps.
//!
//! The thread's CPU clock is a system call of a microsecond or more, which is longer than most
//! laps. So a lap too short to hide a preemption is read off the monotonic clock, and only longer
//! ones ask the CPU clock. The calibrated cost of either reading is subtracted.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use uclab_netsim::Nanos;

use crate::time::nanos;

/// The most that a preemption can add to a lap unnoticed.
const SHORT_LAP: Duration = Duration::from_micros(20);

/// What an empty lap reads.
static LAP_COST: LazyLock<Duration> = LazyLock::new(|| {
    median(|| {
        let mut meter = Meter::anchored();
        meter.restart();
        meter.lap_start.elapsed()
    })
});
static CPU_READ_COST: LazyLock<Duration> = LazyLock::new(|| median(|| ThreadTime::now().elapsed()));

fn median(sample: fn() -> Duration) -> Duration {
    let mut samples: Vec<Duration> = (0..1001).map(|_| sample()).collect();
    *samples.select_nth_unstable(500).1
}

pub(crate) struct Meter {
    /// Both clocks at one moment. Only short laps lie between it and `lap_start`.
    anchor: (ThreadTime, Instant),
    lap_start: Instant,
}

impl Meter {
    pub(crate) fn new() -> Self {
        LazyLock::force(&LAP_COST);
        LazyLock::force(&CPU_READ_COST);
        Self::anchored()
    }

    fn anchored() -> Self {
        let anchor = (ThreadTime::now(), Instant::now());
        Self { anchor, lap_start: anchor.1 }
    }

    /// Starts a lap, discarding the time since the last one.
    pub(crate) fn restart(&mut self) {
        self.lap_start = Instant::now();
        if self.lap_start - self.anchor.1 > SHORT_LAP {
            *self = Self::anchored();
        }
    }

    /// Ends a lap and starts the next.
    pub(crate) fn lap(&mut self) -> Nanos {
        let now = Instant::now();
        let wall = (now - self.lap_start).saturating_sub(*LAP_COST);
        if wall <= SHORT_LAP {
            self.lap_start = now;
            return nanos(wall);
        }
        let ended = std::mem::replace(self, Self::anchored());
        let before_lap = ended.lap_start - ended.anchor.1 + *CPU_READ_COST;
        let cpu = self.anchor.0.duration_since(ended.anchor.0).saturating_sub(before_lap);
        nanos(cpu.min(wall))
    }

    /// Runs `job`, and returns its CPU time too.
    pub(crate) fn time<T>(job: impl FnOnce() -> T) -> (T, Nanos) {
        let mut meter = Self::anchored();
        (job(), meter.lap())
    }
}
