//! Several things at once within one party.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Mutex, Notify, mpsc, oneshot};
use uclab_runtime::sim::{Outcome, RunReport};
use uclab_runtime::{Abort, Ctx};

use crate::{A, ALL, B, C, HOP, Note, note, simulation};

const fn hops(count: u64) -> Duration {
    Duration::from_nanos(count * HOP)
}

/// What `A` ends with, while `B` sends it a 2 at once, and `C` a 3 after `wait`. One more phase
/// follows, to show when the first was over.
fn at_a<T: Clone>(
    seed: u64,
    wait: Duration,
    code: impl AsyncFn(&Ctx) -> Result<T, Abort>,
) -> (T, RunReport) {
    let mut result = None;
    let report = simulation().seed(seed).run(|env| {
        let outputs = env.phase("first", ALL, async |ctx| match ctx.me() {
            A => code(ctx).await.map(Some),
            B => ctx.send(A, &note(2)).map(|()| None),
            _ => {
                ctx.sleep(wait).await;
                ctx.send(A, &note(3)).map(|()| None)
            }
        });
        result = outputs.get(A).cloned().flatten();
        env.phase("second", ALL, async |_| Ok(()));
    });
    let report = report.unwrap();
    assert_eq!(report.outcome, Outcome::Success);
    (result.unwrap(), report)
}

#[test]
fn a_timeout_gives_up_at_its_limit_and_leaves_the_late_message_to_be_read() {
    let (seen, report) = at_a(0, hops(5), async |ctx| {
        let early = ctx.timeout(hops(3), async |ctx| ctx.recv::<Note>(C).await).await?;
        Ok((early, ctx.recv::<Note>(C).await?))
    });
    assert_eq!((seen, report.phases[0].latency_ns), ((None, note(3)), 6 * HOP));
}

#[test]
fn a_timeout_that_is_not_reached_holds_up_nothing() {
    let (seen, report) =
        at_a(0, hops(0), async |ctx| ctx.timeout(hops(1000), async |ctx| ctx.recv(B).await).await);
    assert_eq!((seen, report.phases[0].rounds, report.phases[1].start_ns), (Some(note(2)), 1, HOP));
}

#[test]
fn a_race_goes_to_the_first_and_a_tie_to_the_seed() {
    let winner = |seed, wait| {
        at_a(seed, wait, async |ctx| {
            ctx.race([B, C], async |ctx, from| ctx.recv::<Note>(from).await).await
        })
        .0
        .number
    };
    assert!((0..16).all(|seed| winner(seed, hops(1)) == 2));
    let ties = || Vec::from_iter((0..16).map(|seed| winner(seed, hops(0))));
    assert_eq!(ties(), ties());
    assert_eq!(BTreeSet::from_iter(ties()), [2, 3].into());
}

#[test]
fn a_spawned_task_runs_unawaited_and_ends_with_its_handle() {
    let (seen, report) = at_a(0, hops(0), async |ctx| {
        let (sender, mut receiver) = oneshot::channel();
        let relay = ctx.spawn(async move |ctx| Ok(sender.send(ctx.recv::<Note>(B).await?).is_ok()));
        let endless = ctx.spawn(async |ctx| -> Result<(), Abort> {
            loop {
                ctx.sleep(hops(1)).await;
            }
        });
        ctx.sleep(hops(2)).await;
        drop(endless);
        Ok((receiver.try_recv().ok(), relay.join(ctx).await?))
    });
    assert_eq!(seen, (Some(note(2)), true));
    assert_eq!((report.phases[0].rounds, report.phases[1].start_ns), (1, 2 * HOP));
}

#[test]
fn tokios_channels_and_locks_work_within_a_party() {
    let (order, report) = at_a(0, hops(4), async |ctx| {
        let (sender, mut receiver) = mpsc::channel(1);
        let (log, done) = (Rc::new(Mutex::new(Vec::new())), Rc::new(Notify::new()));
        let _readers = [C, B].map(|from| {
            let sender = sender.clone();
            ctx.spawn(async move |ctx| Ok(sender.send(ctx.recv::<Note>(from).await?).await.is_ok()))
        });
        drop(sender);
        let _writer = ctx.spawn({
            let (log, done) = (log.clone(), done.clone());
            async move |ctx| {
                while let Some(Note { number }) = receiver.recv().await {
                    let mut log = log.lock().await;
                    ctx.sleep(hops(1)).await;
                    log.push(number);
                }
                done.notify_one();
                Ok(())
            }
        });
        done.notified().await;
        Ok(log.lock().await.clone())
    });
    assert_eq!((order, report.phases[0].latency_ns), (vec![2, 3], 6 * HOP));
}
