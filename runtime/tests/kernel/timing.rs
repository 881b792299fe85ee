//! Measured times are compared with each other, never with a constant.

use std::hint::black_box;
use std::time::Duration;

use uclab_runtime::sim::{Compute, PhaseReport};
use uclab_runtime::{Abort, Ctx, Phase};

use crate::{A, ALL, B, C, HOP, Note, note, simulation};

fn work() {
    black_box((0..3_000_000u64).fold(0u64, |sum, k| black_box(sum.wrapping_mul(31) ^ k)));
}

fn measure(compute: Compute, code: impl AsyncFn(&Ctx) -> Result<(), Abort>) -> PhaseReport {
    let report = simulation().compute(compute).run(|env| drop(env.phase("p", ALL, &code)));
    report.unwrap().phases.remove(0)
}

fn span(phase: &PhaseReport, name: &str) -> u64 {
    phase.spans.iter().find(|span| span.0 == name).unwrap().1
}

#[test]
fn each_party_has_a_processor_of_its_own() {
    let phase = measure(Compute::measured(1, 1.0), async |ctx| {
        ctx.span("work", work);
        Ok(())
    });
    assert!(phase.cpu_ns.values().all(|&cpu| cpu > 0));
    assert_eq!(Some(&phase.latency_ns), phase.cpu_ns.values().max());
}

#[test]
fn a_message_leaves_at_its_senders_clock_and_a_busy_party_reads_it_late() {
    // The scale makes computation dwarf the network.
    let phase = measure(Compute::measured(1, 1000.0), async |ctx| match ctx.me() {
        A => ctx.send(B, &note(0)),
        B => {
            ctx.span("first", work);
            ctx.send(C, &ctx.recv::<Note>(A).await?)
        }
        _ => ctx.recv::<Note>(B).await.map(|_| ctx.span("second", work)),
    });
    assert!(phase.latency_ns >= span(&phase, "first") + HOP + span(&phase, "second"));
    assert!(phase.latency_ns <= phase.cpu_ns.values().sum::<u64>() + 2 * HOP);
}

#[test]
fn spread_work_is_divided_among_the_cores_but_a_job_is_not() {
    for (cores, jobs) in [(1, 4), (4, 64), (64, 1)] {
        let phase = measure(Compute::measured(cores, 1.0), async |ctx| {
            if ctx.me() == A {
                ctx.span("jobs", || ctx.parallel(jobs, |_| work()));
            }
            Ok(())
        });
        // Beside the jobs, the party's CPU time and its clock advance alike.
        let elapsed = span(&phase, "jobs");
        let total = phase.cpu_ns[&A] - (phase.latency_ns - elapsed);
        let speedup = total as f64 / elapsed as f64;
        let ideal = f64::from(cores).min(jobs as f64);
        assert!(speedup <= ideal && speedup > 0.9 * ideal, "{cores} cores: {speedup}");
    }
}

#[test]
fn free_and_ideal_work_is_not_charged() {
    let busy = async |ctx: &Ctx| {
        ctx.span("real", work);
        ctx.span("ideal", || ctx.ideally(|| (0..10).for_each(|_| work())));
        Ok(())
    };
    let free = measure(Compute::FREE, busy);
    assert_eq!((free.latency_ns, free.cpu_ns[&A], span(&free, "real")), (0, 0, 0));
    let measured = measure(Compute::measured(1, 1.0), busy);
    assert!(span(&measured, "ideal") < span(&measured, "real"));
}

#[test]
fn time_off_the_processor_is_not_charged() {
    let phase = measure(Compute::measured(1, 1.0), async |ctx| {
        ctx.span("descheduled", || std::thread::sleep(Duration::from_millis(50)));
        ctx.span("busy", || (0..10).for_each(|_| work()));
        Ok(())
    });
    assert!(span(&phase, "descheduled") < span(&phase, "busy") / 4);
}

#[test]
fn sleeping_branches_overlap_and_the_first_arrival_is_read_first() {
    let phase = measure(Compute::FREE, async |ctx| {
        if ctx.me() == C {
            assert_eq!(ctx.recv_any().await?, (B, note(2)));
            return ctx.recv_any::<Note>().await.map(drop);
        }
        let longest = if ctx.me() == A { 700 } else { 146 };
        let nap = async |ctx: &Ctx, nanoseconds| {
            ctx.sleep(Duration::from_nanos(nanoseconds)).await;
            Ok(())
        };
        ctx.join([100, longest], nap).await?;
        ctx.send(C, &note(ctx.me().code()))
    });
    assert_eq!(phase.latency_ns, 700 + HOP);
}

#[test]
fn concurrent_phases_are_timed_from_their_own_starts() {
    let late = Phase::new("p", &[A, B]).after(Duration::from_nanos(HOP / 2));
    let report = simulation().run(|env| {
        let read = env.phases(&[late, Phase::new("p", &[A, B])], async |ctx, position| {
            ctx.send_all(&ctx.others(), &note(position as u64))?;
            ctx.recv::<Note>(ctx.others()[0]).await
        });
        assert_eq!([read[0].get(A), read[1].get(A)], [Some(&note(0)), Some(&note(1))]);
    });
    assert!(report.unwrap().phases.iter().all(|p| (p.latency_ns, p.messages) == (HOP, 2)));
}
