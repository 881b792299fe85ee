//! The simplest driver: it starts some phases, and lets them run until nothing can.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use crate::abort::Abort;
use crate::ctx::context::Ctx;
use crate::ending::{Ending, Endings};
use crate::env::environment::Env;
use crate::host::processor::Sharing;
use crate::kernel::scheduler::{Agenda, Ended, JobSpec, Notice};
use crate::kernel::state::Kernel;
use crate::outputs::Outputs;
use crate::party::PartyId;
use crate::time::nanos;

/// One of several phases that run at the same time.
#[derive(Clone)]
pub struct Phase {
    name: &'static str,
    members: Vec<PartyId>,
    offset: Duration,
}

impl Phase {
    /// A phase that starts at once.
    pub fn new(name: &'static str, members: &[PartyId]) -> Self {
        Self { name, members: members.to_vec(), offset: Duration::ZERO }
    }

    /// Starts it `offset` later.
    #[must_use]
    pub fn after(self, offset: Duration) -> Self {
        Self { offset, ..self }
    }
}

/// Where the members of one job leave their results.
pub(crate) struct Results<T> {
    endings: RefCell<Endings<T>>,
    /// The members that were honest when the job began.
    honest: Vec<PartyId>,
    interrupted: RefCell<Vec<PartyId>>,
}

impl<T> Results<T> {
    pub(crate) fn new(kernel: &Kernel, members: &[PartyId]) -> Rc<Self> {
        let endings = members.iter().map(|&party| (party, Ending::Silent)).collect();
        let honest =
            members.iter().copied().filter(|&party| !kernel.run.is_corrupt(party)).collect();
        Rc::new(Self { endings: RefCell::new(endings), honest, interrupted: RefCell::default() })
    }

    /// Keeps the `result` of the party of `ctx` if it `counts`, and gives the kernel its part of it.
    pub(crate) fn keep(
        &self,
        ctx: &Ctx,
        counts: bool,
        result: Result<T, Abort>,
    ) -> Result<(), Abort> {
        let (ending, result) = match result {
            Ok(output) => (Ending::Output(output), Ok(())),
            Err(abort) => (Ending::Abort, Err(abort)),
        };
        if counts {
            ctx.ideally(|| self.endings.borrow_mut().insert(ctx.me(), ending));
        }
        result
    }

    /// A party that a fault has stopped has no result, even if its code got that far.
    pub(crate) fn void(&self, party: PartyId) {
        self.endings.borrow_mut().insert(party, Ending::Silent);
        self.interrupted.borrow_mut().push(party);
    }

    pub(crate) fn is_void(&self, party: PartyId) -> bool {
        self.interrupted.borrow().contains(&party)
    }

    /// Puts `ending` in the place of that of `party`, which it returns.
    pub(crate) fn replace(&self, party: PartyId, ending: Ending<T>) -> Option<Ending<T>> {
        self.endings.borrow_mut().insert(party, ending)
    }

    pub(crate) fn take(&self, kernel: &Kernel) -> Outputs<T> {
        let endings = self.endings.take();
        let finished =
            endings.iter().filter_map(|(&party, ending)| ending.output().map(|_| party)).collect();
        let honest =
            self.honest.iter().copied().filter(|&party| !kernel.run.is_corrupt(party)).collect();
        Outputs { endings, honest, finished, interrupted: self.interrupted.take() }
    }
}

impl Env<'_> {
    /// Runs `code` as each of `members` until nothing can run any more. The sessions of phases
    /// called `sign` are `sign/1`, `sign/2` and so on.
    pub fn phase<T>(
        &mut self,
        name: &'static str,
        members: &[PartyId],
        code: impl AsyncFn(&Ctx) -> Result<T, Abort>,
    ) -> Outputs<T> {
        self.phases(&[Phase::new(name, members)], async |ctx, _| code(ctx).await).swap_remove(0)
    }

    /// Runs several phases at the same time, competing for processors and links. `code` is told
    /// the position of its phase in `phases`.
    pub fn phases<T>(
        &mut self,
        phases: &[Phase],
        code: impl AsyncFn(&Ctx, usize) -> Result<T, Abort>,
    ) -> Vec<Outputs<T>> {
        if self.network.halted().is_some() {
            let nothing =
                |phase: &Phase| Results::new(&self.kernel, &phase.members).take(&self.kernel);
            return phases.iter().map(nothing).collect();
        }
        let (code, has_workload) = (&code, self.workload.is_some());
        let mut agenda = Agenda::default();
        let mut scheduler = self.scheduler(&mut agenda);
        scheduler.begin(|_| Sharing::OneAtATime);
        if scheduler.kernel.origin.is_none() && !has_workload {
            scheduler.set_origin();
        }
        let mut jobs = BTreeMap::new();
        for (position, Phase { name, members, offset }) in phases.iter().enumerate() {
            let start = scheduler.now().saturating_add(nanos(*offset));
            let phase = scheduler.open_phase(name, start, members);
            let number = scheduler.kernel.ledger.label(phase).ordinal;
            let results = Results::new(scheduler.kernel, members);
            let root = scheduler.start(
                JobSpec { name, number, phase, members, start, has_all_cores: true },
                |ctx, counts| {
                    let results = results.clone();
                    Box::pin(async move { results.keep(&ctx, counts, code(&ctx, position).await) })
                },
            );
            jobs.insert(root.job, (phase, results));
        }
        loop {
            match scheduler.next() {
                Notice::PartyEnded { job, party, how: Ended::Lost } => {
                    let (phase, results) = &jobs[&job];
                    results.void(party);
                    if results.honest.contains(&party) {
                        scheduler.kernel.ledger.record_interruption(party, *phase);
                    }
                }
                Notice::Quiet => break,
                _ => {}
            }
        }
        let mut outputs =
            Vec::from_iter(jobs.values().map(|(_, results)| results.take(scheduler.kernel)));
        let first_interruption = scheduler.kernel.ledger.interrupted.len();
        let everywhere = scheduler.end(outputs.iter().map(|own| own.endings(|_| ())).collect());
        for (outputs, all) in outputs.iter_mut().zip(everywhere) {
            outputs.finished =
                all.iter().filter_map(|(&party, ending)| ending.output().map(|()| party)).collect();
            // Those in other processes have only now been heard of.
            let elsewhere = scheduler.kernel.ledger.interrupted.iter().skip(first_interruption);
            outputs.interrupted.extend(
                elsewhere
                    .map(|own| own.party)
                    .filter(|party| all.get(party) == Some(&Ending::Silent)),
            );
        }
        outputs
    }
}
