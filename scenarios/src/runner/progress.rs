//! Progress bars on standard error: one over all runs, and one per run for its current phase.
//! They show only on a terminal.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use uclab_runtime::PartyId;
use uclab_runtime::sim::Observer;

use crate::output::terminal::one_line;

const STEPS: u64 = 1000;

pub(crate) struct Progress {
    bars: MultiProgress,
    runs: ProgressBar,
}

fn add_bar(bars: &MultiProgress, length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = bars.add(ProgressBar::new(length));
    bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}

impl Progress {
    pub(crate) fn new(runs: usize) -> Self {
        let bars = MultiProgress::new();
        // Bars would tear the log's lines.
        if tracing::enabled!(tracing::Level::INFO) {
            bars.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        let runs = add_bar(&bars, runs as u64, "[{bar:30}] {pos}/{len} runs, {elapsed}");
        Self { bars, runs }
    }

    /// Counts a run that is too short to follow.
    pub(crate) fn count(&self) {
        self.runs.inc(1);
    }

    /// An observer for one run, which counts as done when the observer is dropped.
    pub(crate) fn follow(&self, label: &str) -> Box<dyn Observer> {
        let phase = add_bar(&self.bars, STEPS, "[{bar:30}] {percent}% of {prefix} {wide_msg}");
        phase.set_message(one_line(label));
        Box::new(Run {
            runs: self.runs.clone(),
            phase,
            members: Cell::new(0),
            done: RefCell::default(),
            total: Cell::new(0.0),
        })
    }
}

struct Run {
    runs: ProgressBar,
    phase: ProgressBar,
    members: Cell<usize>,
    done: RefCell<BTreeMap<PartyId, f64>>,
    total: Cell<f64>,
}

impl Observer for Run {
    fn phase(&self, name: &'static str, members: usize) {
        self.members.set(members);
        self.done.take();
        self.total.take();
        self.phase.set_position(0);
        self.phase.set_prefix(name);
        self.runs.tick();
    }

    fn progress(&self, party: PartyId, fraction: f64) {
        let before = self.done.borrow_mut().insert(party, fraction).unwrap_or(0.0);
        self.total.update(|total| total + fraction - before);
        self.phase
            .set_position((self.total.get() / self.members.get() as f64 * STEPS as f64) as u64);
        self.runs.inc(0);
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.runs.inc(1);
    }
}
