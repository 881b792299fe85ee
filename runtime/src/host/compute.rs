//! The cost of computation.

use uclab_netsim::Nanos;

/// What computation costs.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    pub(crate) measured: bool,
    pub(crate) cores: u32,
    pub(crate) scale: f64,
    pub(crate) sync: Nanos,
}

impl Compute {
    /// Nothing: only the network takes time, and runs repeat exactly.
    pub const FREE: Self = Self { measured: false, cores: 1, scale: 1.0, sync: 0 };

    /// Its CPU time on this machine times `scale`, on a machine of `cores` for each party.
    pub fn measured(cores: u32, scale: f64) -> Self {
        Self { measured: true, cores: cores.max(1), scale, sync: 0 }
    }

    /// What [`Simulation::costs`](crate::sim::Simulation::costs) says times `scale`, on a machine of
    /// `cores` for each party. Runs repeat exactly.
    pub fn declared(cores: u32, scale: f64) -> Self {
        Self { measured: false, ..Self::measured(cores, scale) }
    }

    /// Gives each party this many cores, which under load matter even if computation is free.
    #[must_use]
    pub fn with_cores(self, cores: u32) -> Self {
        Self { cores: cores.max(1), ..self }
    }

    /// Makes a party wait this long for each new mark in its store, as it would for its disk.
    #[must_use]
    pub fn with_sync(self, sync: Nanos) -> Self {
        Self { sync, ..self }
    }
}

/// What sets one party's machine apart. What it leaves open is as [`Compute`] has it for all.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Machine {
    /// Its cores. A client that has some is one machine, and no longer stands for many users.
    pub cores: Option<u32>,
    /// What its CPU time is multiplied by.
    pub scale: Option<f64>,
}
