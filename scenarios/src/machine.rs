//! Facts about the machine and the build.

use std::fmt;

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What produced a result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) version: String,
    cpu: String,
    profile: String,
}

impl Provenance {
    pub(crate) fn here() -> Self {
        let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(cpus);
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|b| !b.is_empty());
        Self {
            version: VERSION.to_owned(),
            cpu: brand.unwrap_or(std::env::consts::ARCH).to_owned(),
            profile: if cfg!(debug_assertions) { "debug" } else { "release" }.to_owned(),
        }
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in a {} build", self.cpu, self.profile)
    }
}

/// The bytes of memory that this process could get at best.
pub(crate) fn memory() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(ram);
    match system.total_memory() {
        0 => u64::MAX,
        total => system.cgroup_limits().map_or(total, |limits| limits.total_memory.min(total)),
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
