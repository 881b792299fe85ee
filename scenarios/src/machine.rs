//! Facts about the machine and the build.

use std::fmt;
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use uclab_primitives::Instructions;
use uclab_primitives::dpf::Engine;
use uclab_primitives::ntt::Ntt;
use uclab_quic::{BULK_BYTES, Stack};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What produced a result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) version: String,
    cpu: String,
    profile: String,
    /// The vector instructions in use. Earlier results do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    engine: Option<String>,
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
            engine: Some(instructions_in_use()),
        }
    }
}

/// Those of the point functions, and those of the transform if they differ, as in `aes+avx2`.
fn instructions_in_use() -> String {
    /// A size that fills the registers of every kernel.
    const SIZE: usize = 64;
    let trees = Engine::fastest().instructions();
    let transform = Ntt::new(SIZE).map(|ntt| ntt.instructions());
    match transform.filter(|&own| own != trees && own != Instructions::Portable) {
        Some(transform) => format!("{}+{}", trees.name(), transform.name()),
        None => trees.name().to_owned(),
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let engine = self.engine.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        write!(f, "{}{engine} in a {} build", self.cpu, self.profile)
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

/// The median nanoseconds to append a record durably in the temporary folder, after a pause such as
/// lies between two requests.
pub(crate) fn sync_time() -> Option<u64> {
    static MEDIAN: LazyLock<Option<u64>> = LazyLock::new(|| {
        let mut file = tempfile::NamedTempFile::new().ok()?;
        let sample = |_| {
            std::thread::sleep(Duration::from_millis(10));
            let began = Instant::now();
            file.write_all(&[0; 64]).and_then(|()| file.as_file().sync_data()).ok()?;
            Some(began.elapsed().as_nanos() as u64)
        };
        Some(*(0..21).map(sample).collect::<Option<Vec<_>>>()?.select_nth_unstable(10).1)
    });
    *MEDIAN
}

/// What this machine's network stack costs, unless it has no loopback to measure that on.
pub(crate) fn stack() -> Option<Stack> {
    static STACK: LazyLock<Option<Stack>> =
        LazyLock::new(|| uclab_live::time_messages(BULK_BYTES as usize).map(Stack::explaining));
    *STACK
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
