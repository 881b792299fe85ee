mod referee;
mod report;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use rand_core::SeedableRng;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::kernel::{Activity, Kernel, nanos};
use crate::live::{DEALT, Live};
use crate::load::{self, Service, Workload};
use crate::session::Session;
use crate::uc::{Ending, Endings};
use crate::{Abort, Ctx, Outputs, PartyId, Rng, Trusted, outputs};

/// The environment of one run: it starts phases, hands out inputs, sees outputs, and referees.
pub struct Env<'a> {
    kernel: Kernel<'a>,
    phase_counts: BTreeMap<&'static str, u64>,
    ideal: BTreeSet<&'static str>,
    wins: BTreeSet<&'static str>,
    damage: BTreeSet<&'static str>,
    artifacts: Option<Map<String, Value>>,
    workload: Option<Workload>,
}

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

impl<'a> Env<'a> {
    pub(crate) fn new(kernel: Kernel<'a>, workload: Option<Workload>, artifacts: bool) -> Self {
        Self {
            kernel,
            phase_counts: BTreeMap::new(),
            ideal: BTreeSet::new(),
            wins: BTreeSet::new(),
            damage: BTreeSet::new(),
            artifacts: artifacts.then(Map::new),
            workload,
        }
    }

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
        let silent =
            |phase: &Phase| phase.members.iter().map(|&party| (party, Ending::Silent)).collect();
        let outputs: Vec<RefCell<Endings<T>>> =
            phases.iter().map(silent).map(RefCell::new).collect();
        let world = self.kernel.world.clone();
        let everywhere = match world.live.as_ref().and_then(Live::halted) {
            Some(_) => vec![Endings::new(); phases.len()],
            None => self.run(phases, code, &outputs),
        };
        let outputs =
            phases.iter().zip(outputs).zip(everywhere).map(|((phase, own), all)| Outputs {
                endings: own.into_inner(),
                honest: phase
                    .members
                    .iter()
                    .copied()
                    .filter(|p| !world.corrupt.contains(p))
                    .collect(),
                finished: all
                    .iter()
                    .filter_map(|(&party, ending)| ending.output().map(|()| party))
                    .collect(),
            });
        outputs.collect()
    }

    fn run<T>(
        &mut self,
        phases: &[Phase],
        code: impl AsyncFn(&Ctx, usize) -> Result<T, Abort>,
        outputs: &[RefCell<Endings<T>>],
    ) -> Vec<Endings<()>> {
        let positions = self.kernel.begin(phases.len());
        let roots: Vec<_> = phases.iter().map(|phase| self.open(phase)).collect();
        let mut activity = Activity::new(&mut self.kernel, positions.clone());
        for (position, (start, root)) in roots.iter().enumerate() {
            let (code, outputs) = (&code, &outputs[position]);
            for &party in root.members.iter() {
                activity.start(*start, party, root, |ctx, counts| {
                    Box::pin(async move {
                        let (ending, result) = match code(&ctx, position).await {
                            Ok(output) => (Ending::Output(output), Ok(())),
                            Err(abort) => (Ending::Abort, Err(abort)),
                        };
                        if counts {
                            ctx.ideally(|| outputs.borrow_mut().insert(party, ending));
                        }
                        result
                    })
                });
            }
        }
        activity.finish();
        let own = outputs.iter().map(|endings| outputs::map(&endings.borrow(), |_| ()));
        self.kernel.settle(positions, own.collect())
    }

    /// A public `view` of each output, such as a public key. In a live run every process gets it.
    pub fn announce<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
    ) -> Outputs<U> {
        self.share(outputs, view, true)
    }

    /// A `view` of each output, for the artifacts. In a live run only the coordinator gets it.
    pub fn collect<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
    ) -> Outputs<U> {
        self.share(outputs, view, false)
    }

    fn share<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
        publicly: bool,
    ) -> Outputs<U> {
        let mut endings = outputs.endings(&view);
        if self.kernel.world.live.is_some() {
            let mut all =
                self.kernel.share(outputs.iter().next().map(|(_, own)| view(own)), publicly);
            for (party, ending) in &mut endings {
                *ending = all.remove(party).map_or(Ending::Silent, Ending::Output);
            }
        }
        Outputs { endings, honest: outputs.honest.clone(), finished: outputs.finished.clone() }
    }

    fn open(&mut self, phase: &Phase) -> (u64, Rc<Session>) {
        let world = &self.kernel.world;
        if let Some(observer) = &world.observer {
            observer.phase(phase.name, phase.members.len());
        }
        let count = self.phase_counts.entry(phase.name).or_default();
        *count += 1;
        let start = world.now.get().saturating_add(nanos(phase.offset));
        let all_corrupt = phase.members.iter().all(|party| world.corrupt.contains(party));
        let position = self.kernel.ledger.open(phase.name, start, all_corrupt);
        let path = format!("{}/{count}", phase.name);
        let run = world.live.as_ref().map_or_else(|| world.derive("sessions"), Live::nonce);
        (start, Rc::new(Session::root(&run, path, &phase.members, position)))
    }

    /// Adds an ideal functionality, lists it as ideal in the results, and returns its address.
    /// `serve` runs once for each session in which a party calls it. A functionality with several
    /// interfaces adds each under the same name. Only one called `setup` can be part of a live run.
    pub fn trusted(
        &mut self,
        name: &'static str,
        serve: impl AsyncFn(&Trusted) -> Result<(), Abort> + 'static,
    ) -> PartyId {
        let (id, serve) = (PartyId::trusted(self.kernel.functionalities.len()), Rc::new(serve));
        if self.kernel.world.live.is_some() && !DEALT.contains(&name) {
            self.kernel.world.bug(format_args!("the ideal functionality {name} has no live form"));
        }
        self.ideal.insert(name);
        self.kernel.add_host(id, name.to_owned());
        self.kernel.functionalities.insert(
            id,
            Box::new(move |ctx| {
                let serve = serve.clone();
                Box::pin(async move { serve(&Trusted(ctx)).await })
            }),
        );
        id
    }

    /// The environment's own randomness, for inputs. It depends on the seed and `purpose` alone.
    pub fn rng(&self, purpose: &str) -> Rng {
        Rng::from_seed(self.kernel.world.derive(&format!("environment {purpose}")))
    }

    /// Adds a public output to the run's artifacts.
    pub fn publish(&mut self, key: &str, value: Value) {
        if let Some(artifacts) = &mut self.artifacts {
            artifacts.insert(key.to_owned(), value);
        }
    }

    /// Whether anything that is published is kept.
    pub fn keeps_artifacts(&self) -> bool {
        self.artifacts.is_some()
    }

    /// What the scenario asks the protocol to [serve](Self::serve), in place of its own requests.
    pub fn workload(&self) -> Option<&Workload> {
        self.workload.as_ref()
    }

    /// Runs the workload as the phase `load`, with a phase `refill` for each further batch.
    ///
    /// # Panics
    /// If the workload has no clients.
    pub fn serve(&mut self, service: &dyn Service) {
        let Some(workload) = self.workload.take() else { return };
        let positions = self.kernel.begin(1);
        let (_, root) = self.open(&Phase::new("load", &workload.clients[..1]));
        let mut activity = Activity::new(&mut self.kernel, positions.clone());
        let mut report = load::drive(&mut activity, &workload, service, &root);
        activity.finish();
        self.kernel.settle(positions.start..self.kernel.ledger.len(), Vec::new());
        let is_incomplete = self.ideal.iter().any(|&name| name != "keygen");
        report.cost = self.kernel.ledger.cost(report.completed, is_incomplete);
        self.kernel.ledger.report(positions.start).load = Some(report.into());
    }
}
