//! What holds for any driver with any faults.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use uclab_netsim::{LinkLimits, Nanos, Topology};
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{Arrivals, Rate, Refill, Workload};
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::{Compute, Fault, FaultKind, RunReport, Simulation};
use uclab_runtime::trace::CriticalPath;
use uclab_runtime::{Abort, Bytes, Ctx, Env, Outputs, PartyId};

use crate::{A, ALL, B, C, HOP};

const PARTIES: &[PartyId] = &[A, B, C, PartyId::CLIENT];

#[derive(Serialize, Deserialize)]
struct Load(Bytes);

uclab_runtime::messages!(Load = "load");

/// A client asks two servers, who work and talk for some rounds before they answer.
#[derive(Clone, Debug)]
struct Chatter {
    rounds: u32,
    bytes: usize,
    work: Duration,
    batch: Option<u64>,
    refresh_every: u64,
}

impl Chatter {
    async fn exchange(&self, ctx: &Ctx) -> Result<(), Abort> {
        for _ in 0..self.rounds {
            ctx.spend(self.work);
            ctx.send_all(&ctx.others(), &Load(Bytes(vec![0; self.bytes])))?;
            ctx.gather::<Load>(&ctx.others()).await?;
        }
        Ok(())
    }

    fn set_up(&self, env: &mut Env) -> Outputs<()> {
        env.phase("setup", ALL, async |ctx| self.exchange(ctx).await)
    }
}

impl Deployment for Chatter {
    type State = ();
    type Input = ();
    type Output = ();

    fn layout(&self) -> Layout {
        let mut layout = Layout::new(vec![A, B]);
        layout.batch = self.batch;
        layout.refresh_every = self.refresh_every;
        layout
    }

    fn request(&self, terms: Terms) -> Request<()> {
        Request::new(
            "ask",
            terms.signers.iter().copied().chain(terms.client).map(|party| (party, ())),
        )
    }

    fn script(&self, env: &Env) -> Script<'_, ()> {
        one_by_one(self, env, 4, env.rng("inputs"))
    }

    async fn serve(&self, ctx: &Ctx, _: Result<&(), Abort>, (): &()) -> Result<(), Abort> {
        let (client, short) = (ctx.client(), Load(Bytes(vec![0; 10])));
        if ctx.me() == client {
            ctx.send_all(&ctx.others(), &short)?;
            return ctx.gather::<Load>(&ctx.others()).await.map(drop);
        }
        ctx.recv::<Load>(client).await?;
        self.exchange(&ctx.among("signers", &ctx.members()[..2])).await?;
        ctx.send(client, &short)
    }

    async fn refill(&self, ctx: &Ctx, (): &(), _: u64, _: u64) -> Result<(), Abort> {
        self.exchange(ctx).await
    }

    fn refresh(&self, env: &mut Env, _: &Outputs<std::rc::Rc<()>>, _: u64) -> Option<Outputs<()>> {
        Some(self.set_up(env))
    }
}

#[derive(Clone, Debug)]
struct Case {
    seed: u64,
    chatter: Chatter,
    workload: Option<Workload>,
    faults: Vec<Fault>,
    cores: u32,
    is_measured: bool,
    jitter: Nanos,
}

impl Case {
    fn run(&self, tape: Option<Vec<Nanos>>) -> RunReport {
        let spec = Spec::new("chatter", "").message::<Load>().deployment();
        let limits = LinkLimits::default().with_bandwidth(100_000_000).with_jitter(self.jitter);
        let compute = match self.is_measured {
            true => Compute::measured(self.cores, 10.0),
            false => Compute::FREE.with_cores(self.cores),
        };
        let simulation = Simulation::new(&spec, PARTIES)
            .seed(self.seed)
            .network(Topology::uniform(PARTIES.len(), 2 * HOP), limits)
            .compute(compute)
            .workload(self.workload.clone())
            .faults(&self.faults)
            .trace(true);
        let simulation = match tape {
            Some(times) => simulation.replay_compute(times),
            None => simulation.record_compute(),
        };
        let run = |env: &mut Env| {
            let states = self.chatter.set_up(env);
            env.drive(&self.chatter, states, &mut ());
        };
        simulation.run(run).unwrap()
    }
}

fn chatter() -> impl Strategy<Value = Chatter> {
    let refresh_every = prop::sample::select(vec![0, 0, 3]);
    (0..3u32, 0..30_000usize, 0..2 * HOP, prop::option::of(2..9u64), refresh_every).prop_map(
        |(rounds, bytes, work, batch, refresh_every)| Chatter {
            rounds,
            bytes,
            work: Duration::from_nanos(work),
            batch,
            refresh_every,
        },
    )
}

fn workload() -> impl Strategy<Value = Workload> {
    let refill = prop::sample::select(vec![Refill::None, Refill::Blocking, Refill::Background]);
    (50.0..1500.0, 3 * HOP..40 * HOP, 0..3u32, refill, 0..6u32, any::<bool>()).prop_map(
        |(rate, timeout, retries, refill, open, hedges)| {
            let mut workload = Workload::default();
            workload.arrivals = match open {
                0..3 => Arrivals::Poisson(Rate::steady(rate)),
                _ => Arrivals::Concurrent { open, expected: Rate::steady(rate) },
            };
            workload.hedges = hedges;
            workload.duration = 40 * HOP;
            workload.clients = vec![PartyId::CLIENT];
            workload.timeout = timeout;
            workload.retries = retries;
            workload.refill = refill;
            workload.low_water = 0.5;
            workload
        },
    )
}

fn fault() -> impl Strategy<Value = Fault> {
    let kinds = vec![
        FaultKind::Down,
        FaultKind::Slow(5.0),
        FaultKind::Partition,
        FaultKind::Outage { to: None },
        FaultKind::Outage { to: Some(vec![B]) },
    ];
    let phases = vec![None, None, Some("setup"), Some("ask/2"), Some("refill")];
    let lasts = prop::option::weighted(0.8, prop_oneof![Just(0), 0..15 * HOP]);
    (
        prop::sample::select(kinds),
        subsequence(PARTIES, 1..=2),
        prop::sample::select(phases),
        0..20 * HOP,
        lasts,
    )
        .prop_map(|(kind, parties, phase, at, lasts)| {
            let mut fault = Fault::new(kind, parties, at, lasts.map(|lasts| at + lasts));
            fault.phase = phase.map(str::to_owned);
            fault
        })
}

fn case() -> impl Strategy<Value = Case> {
    let faults = prop::collection::vec(fault(), 0..4);
    (any::<u64>(), chatter(), prop::option::of(workload()), faults, 1..4u32, any::<bool>(), 0..HOP)
        .prop_map(|(seed, chatter, workload, faults, cores, is_measured, jitter)| Case {
            seed,
            chatter,
            workload,
            faults,
            cores,
            is_measured,
            jitter,
        })
}

fn total(path: &CriticalPath) -> Nanos {
    path.compute_ns + path.propagation_ns + path.transmission_ns + path.waiting_ns
}

/// The most slices that `host` has at one moment. Utilisation is above 100% if that exceeds its cores.
fn most_at_once(report: &RunReport, host: usize) -> i32 {
    let slices = report.trace.as_ref().unwrap().slices.iter().filter(|slice| slice.host == host);
    let mut edges =
        Vec::from_iter(slices.flat_map(|slice| [(slice.start_ns, 1), (slice.end_ns, -1)]));
    edges.sort_unstable();
    let running = edges.into_iter().scan(0, |count, (_, change)| {
        *count += change;
        Some(*count)
    });
    running.max().unwrap_or(0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_books_balance_and_a_replay_is_exact(case in case()) {
        let mut report = case.run(None);
        let trace = report.trace.as_ref().unwrap();
        for (position, phase) in report.phases.iter().enumerate() {
            if let Some(path) = &phase.critical_path {
                prop_assert_eq!(total(path), phase.latency_ns);
                prop_assert_eq!(path.propagation_ns % HOP, 0);
            }
            let [sent, received] = [&phase.sent_bytes, &phase.received_bytes].map(|all| all.values().sum::<u64>());
            prop_assert_eq!((sent, received + phase.lost_bytes), (phase.bytes, phase.bytes));
            for (host, server) in ALL.iter().enumerate() {
                let slices = trace.slices.iter().filter(|slice| (slice.host, slice.phase) == (host, position));
                let busy: Nanos = slices.map(|slice| slice.end_ns - slice.start_ns).sum();
                prop_assert!(phase.cpu_ns.get(server).is_none_or(|&cpu| cpu <= busy));
            }
            if let Some(load) = &phase.load {
                prop_assert_eq!(load.requests, load.completed + load.failures.values().sum::<u64>());
                prop_assert_eq!(load.slowest.is_some(), load.completed > 0);
                // With fewer than 1000 requests this quantile is the maximum, to within 0.1%.
                if let Some((path, slowest)) = load.slowest.as_ref().zip(load.p999_ns) {
                    prop_assert!(total(path).abs_diff(slowest) <= slowest / 1000);
                }
            }
        }
        for host in 0..ALL.len() {
            prop_assert!(most_at_once(&report, host) <= case.cores as i32);
        }
        let again = case.run(Some(std::mem::take(&mut report.compute_times_ns)));
        prop_assert!(again == report);
    }
}
