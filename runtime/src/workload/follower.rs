//! A party's process under a live workload. It starts the jobs that the driver in the coordinator tells
//! it to, and tells the driver what becomes of them.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::abort::Abort;
use crate::codec;
use crate::deployment::{Deployed, Deployment, Request};
use crate::ending::Ending;
use crate::env::environment::Env;
use crate::env::phases::Results;
use crate::host::run_state::LiveLink;
use crate::kernel::events::{Event, Reader};
use crate::kernel::scheduler::{Agenda, Ended, JobSpec, Notice, Scheduler};
use crate::load::Workload;
use crate::party::PartyId;
use crate::readers::activity::Activity;
use crate::workload::jobs::{begin_load, sharing, work_ahead};
use crate::workload::words::{Instruction, News, NextIndices, PartResult, Pause};

/// Passes on what the driver's tally needs.
struct Reporter(Rc<dyn LiveLink>);

impl Reader for Reporter {
    fn read(&mut self, event: &Event) {
        if let Some((_, activity)) = Activity::of(event) {
            self.0.tell_driver(codec::encode(&News::<()>::Activity(activity)), false);
        }
    }
}

struct Follower<'d, D: Deployment> {
    deployed: Deployed<'d, D>,
    workload: &'d Workload,
    link: Rc<dyn LiveLink>,
    /// The position of the phase `load`.
    phase: usize,
    open: FxHashMap<u64, Rc<Results<D::Output>>>,
}

pub(crate) fn run<'d, D: Deployment>(
    env: &mut Env,
    deployed: Deployed<'d, D>,
    workload: &'d Workload,
) {
    let link = env.kernel.run.live.clone().expect("only the process of a party follows");
    let mut agenda = Agenda::default();
    let (phase, _) = begin_load(&mut env.scheduler(&mut agenda), workload);
    let mut follower = Follower { deployed, workload, link, phase, open: FxHashMap::default() };
    loop {
        follower.serve(&mut env.scheduler(&mut agenda));
        let Some(Pause { phases, refresh }) = env.await_decision() else { return };
        let missed = phases.saturating_sub(env.kernel.ledger.len());
        for _ in 0..missed {
            let label = env.kernel.ledger.next_label("refill");
            env.kernel.ledger.open(label, env.kernel.now(), false);
        }
        let Some(batch) = refresh else { return };
        if follower.deployed.refresh(env, batch) {
            let next: Option<NextIndices> = env.await_decision();
            work_ahead(env, &follower.deployed, workload, next.unwrap_or_default());
        }
        env.scheduler(&mut agenda).begin(sharing);
    }
}

impl<'d, D: Deployment> Follower<'d, D> {
    /// Until the driver pauses.
    fn serve(&mut self, scheduler: &mut Scheduler<'_, '_, 'd>) {
        scheduler.network.follow();
        scheduler.resume_phase(self.phase);
        scheduler.kernel.readers.push(Rc::new(RefCell::new(Reporter(self.link.clone()))));
        loop {
            match scheduler.next() {
                Notice::Quiet => break,
                Notice::Word(_, word) => match codec::decode(&word) {
                    Some(instruction) => self.obey(scheduler, instruction),
                    None => scheduler.kernel.run.bug("an input does not decode as it was encoded"),
                },
                Notice::PartyEnded { job, party, how } => {
                    let news = News::Ended {
                        job,
                        at: scheduler.now(),
                        result: self.result(job, party, how),
                    };
                    self.link.tell_driver(codec::encode(&news), true);
                }
                Notice::Timer(_) | Notice::Fault { .. } | Notice::Mail(_) => {}
            }
        }
        scheduler.kernel.readers.pop();
        self.open.clear();
        scheduler.end(Vec::new());
    }

    fn obey(&mut self, scheduler: &mut Scheduler<'_, '_, 'd>, instruction: Instruction<D::Input>) {
        let me = scheduler
            .kernel
            .hosts
            .iter()
            .map(|host| host.id)
            .find(|&id| scheduler.network.runs(id));
        match instruction {
            Instruction::Request { name, number, members, at, input } => {
                let spec = JobSpec {
                    name: &name,
                    number,
                    phase: self.phase,
                    members: &members,
                    start: at,
                    has_all_cores: false,
                };
                let request = Rc::new(Request::new("load", me.zip(input)));
                self.open.extend([self.deployed.start_request(scheduler, spec, &request)]);
            }
            Instruction::Refill(terms) => {
                self.deployed.start_refill(scheduler, self.workload, terms);
            }
            Instruction::Inquire(job) => {
                if let Some(me) = me {
                    scheduler.report_waits(job, me);
                }
            }
            Instruction::Cancel(job) => {
                if let Some(me) = me {
                    scheduler.cancel(job, me);
                }
            }
            Instruction::Close(job) => {
                self.open.remove(&job);
                scheduler.close(job);
            }
        }
    }

    fn result(&self, job: u64, party: PartyId, how: Ended) -> PartResult<D::Output> {
        match how {
            Ended::Finished => {
                match self.open.get(&job).and_then(|results| results.replace(party, Ending::Silent))
                {
                    Some(Ending::Output(output)) => PartResult::Finished(Some(output)),
                    _ => PartResult::Finished(None),
                }
            }
            Ended::Aborted(Abort { check, culprits, conflicts, silent }) => {
                PartResult::Aborted { check: check.to_owned(), culprits, conflicts, silent }
            }
            Ended::Lost => PartResult::Lost,
        }
    }
}
