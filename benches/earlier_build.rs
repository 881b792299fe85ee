//! This build beside an earlier one, whose `uclab` binary the variable `UCLAB_EARLIER` names.
//!
//! Both sides run as commands on the same scenario, so the earlier build needs no benchmarks of its own.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::harness::{Figures, Reference};

/// The CPU time of some parties together, in one phase of a scenario.
#[derive(Clone)]
struct Work {
    name: String,
    scenario: String,
    phase: &'static str,
    parties: &'static [&'static str],
    /// The time is divided by this.
    units: u32,
}

impl Work {
    /// The median over the phases of one run.
    fn time(&self, mut uclab: Command) -> Duration {
        let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
        std::fs::write(&file, &self.scenario).unwrap();
        uclab.args(["run", "--json"]).arg(file.path()).stderr(Stdio::inherit());
        let results: Value = serde_json::from_slice(&uclab.output().unwrap().stdout).unwrap();
        let run = &results["points"][0]["runs"][0];
        assert_eq!(run["outcome"], "success");
        let phases =
            run["phases"].as_array().unwrap().iter().filter(|own| own["name"] == self.phase);
        let total = |phase: &Value| {
            self.parties.iter().map(|party| phase["cpu_ns"][party].as_u64().unwrap()).sum::<u64>()
        };
        let mut totals = Vec::from_iter(phases.map(total));
        totals.sort_unstable();
        Duration::from_nanos(totals[totals.len() / 2]) / self.units
    }
}

fn expansion(noise: &str, log_batch: u32) -> Work {
    let batch = 1 << log_batch;
    Work {
        name: format!("expansion, {noise}, 2^{log_batch}, per presignature"),
        scenario: format!(
            "protocol = 'tbbs'\nrealize.keygen = 'ideal'\n\
             params = {{ n = 2, t = 2, noise = '{noise}', batch = {batch} }}"
        ),
        phase: "expand",
        parties: &["1"],
        units: batch,
    }
}

fn online_signing(t: u16, attributes: u16) -> Work {
    Work {
        name: format!("tbbs, t = {t}, k = {attributes}, one signer and the client"),
        scenario: format!(
            "protocol = 'tbbs'\nrealize = {{ keygen = 'ideal', prep = 'dealt' }}\n\
             params = {{ n = {t}, t = {t}, attributes = {attributes}, signatures = 30 }}"
        ),
        phase: "sign",
        parties: &["1", "client"],
        units: 1,
    }
}

fn interactive_signing(protocol: &str) -> Work {
    Work {
        name: format!("{protocol}, t = 2, both servers"),
        scenario: format!(
            "protocol = '{protocol}'\nrealize = {{ keygen = 'ideal', base_ot = 'ideal' }}\n\
             params = {{ n = 2, t = 2, signatures = 30 }}"
        ),
        phase: "sign",
        parties: &["1", "2"],
        units: 1,
    }
}

fn this_build() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--package", "uclab", "--"]);
    cargo
}

pub fn compare(figures: &mut Figures, earlier: &OsString) {
    for work in [
        expansion("regular", 16),
        expansion("uniform", 12),
        online_signing(2, 1),
        online_signing(30, 10),
        interactive_signing("dkl23"),
        interactive_signing("dkls19"),
    ] {
        let (same_work, earlier) = (work.clone(), earlier.clone());
        let sample = move || same_work.time(Command::new(&earlier));
        let mut reference = Reference::new("the earlier build", sample);
        figures
            .measure(&format!("earlier/{}", work.name), &mut reference, || work.time(this_build()));
    }
}
