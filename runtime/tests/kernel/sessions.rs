use rand_core::Rng;
use uclab_runtime::sim::Outcome;
use uclab_runtime::{Abort, Check, Ctx, Message};

use crate::{A, ALL, B, C, HOP, IS_EVEN, Note, note, simulation};

fn bug(code: impl AsyncFn(&Ctx) -> Result<(), Abort>) -> String {
    simulation().run(|env| drop(env.phase("p", &[A], &code))).unwrap_err().to_string()
}

#[test]
fn local_mistakes_are_bugs_and_not_aborts() {
    impl Message for Stray {
        const NAME: &'static str = "stray";
    }
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Stray;

    let twice = bug(async |ctx| {
        let _ = (ctx.child("x"), ctx.child("x"));
        Ok(())
    });
    assert_eq!(twice, "party 1 opened the session p/1/x twice");
    assert!(bug(async |ctx| ctx.send(B, &Stray)).contains("undeclared message stray"));
    assert!(bug(async |ctx| ctx.check(&Check::new("new", ""), false, None)).contains("undeclared"));
    assert!(bug(async |_| std::future::pending().await).contains("not its context's"));
}

#[test]
fn sessions_keep_mail_apart() {
    let report = simulation().run(|env| {
        let read = env.phase("p", &[A, B], async |ctx| {
            let (x, y) = (ctx.child("x"), ctx.child("y"));
            if ctx.me() == A {
                return x.send(B, &note(1)).and(y.send(B, &note(2))).map(|()| Vec::new());
            }
            Ok(vec![y.recv::<Note>(A).await?, x.recv(A).await?])
        });
        assert_eq!(read.get(B).unwrap(), &[note(2), note(1)]);
    });
    assert_eq!(report.unwrap().outcome, Outcome::Success);
}

#[test]
fn randomness_depends_on_seed_party_and_path_alone() {
    let draws = |seed, other_work: bool| {
        let mut draws = Vec::new();
        let run = simulation().seed(seed).run(|env| {
            let outputs = env.phase("p", &[A, B], async |ctx| {
                if other_work {
                    ctx.rng().next_u64();
                    ctx.child("other").rng().next_u64();
                }
                let (x, y) = (ctx.child("x"), ctx.child("y"));
                let forked = y.join(0..2, async |ctx, _| Ok(ctx.rng().next_u64())).await?;
                Ok([
                    x.rng().next_u64(),
                    x.rng().next_u64(),
                    y.rng().next_u64(),
                    forked[0],
                    forked[1],
                ])
            });
            draws.extend(outputs.iter().flat_map(|(_, draws)| *draws));
        });
        run.map(|_| draws).unwrap()
    };
    assert_eq!(draws(1, false), draws(1, true));
    let all: std::collections::BTreeSet<u64> =
        [draws(1, false), draws(2, false)].concat().into_iter().collect();
    assert_eq!(all.len(), 20);
}

async fn ping_pong(ctx: &Ctx, label: &str, trips: u32) -> Result<(), Abort> {
    let ctx = ctx.child(label);
    for _ in 0..trips {
        if ctx.me() == A {
            ctx.send(B, &note(0))?;
            ctx.recv::<Note>(B).await?;
        } else {
            ctx.send(A, &ctx.recv::<Note>(A).await?)?;
        }
    }
    Ok(())
}

#[test]
fn rounds_add_in_sequence_and_take_the_maximum_at_a_join() {
    let report = simulation().run(|env| {
        env.phase("p", &[A, B], async |ctx| {
            let branches = [("short", 1), ("long", 3)];
            ctx.join(branches, async |ctx, (label, trips)| ping_pong(ctx, label, trips).await)
                .await?;
            ping_pong(ctx, "after", 1).await
        });
        env.phase("p", &[A, B], async |ctx| ping_pong(ctx, "fresh", 1).await);
    });
    let figures: Vec<_> = report.unwrap().phases.iter().map(|p| (p.rounds, p.latency_ns)).collect();
    assert_eq!(figures, [(8, 8 * HOP), (2, 2 * HOP)]);
}

#[test]
fn ideal_calls_cost_nothing_but_carry_causality() {
    let report = simulation().run(|env| {
        let relay = env.trusted("relay", async |f| f.send(C, &f.recv::<Note>(B).await?));
        env.phase("p", ALL, async |ctx| match ctx.me() {
            A => ctx.send(B, &note(0)),
            B => ctx.send(relay, &ctx.recv::<Note>(A).await?),
            _ => ctx.recv::<Note>(relay).await.and_then(|note| ctx.send(A, &note)),
        });
    });
    let report = report.unwrap();
    let phase = &report.phases[0];
    assert_eq!((phase.rounds, phase.messages, phase.bytes, phase.latency_ns), (1, 2, 16, HOP));
    assert_eq!(report.ideal, ["relay"]);
}

#[test]
fn an_abort_reaches_those_who_wait_and_state_outlives_it() {
    let report = simulation().run(|env| {
        let first = env.phase("p", ALL, async |ctx| {
            ctx.store().mark("seen", 7);
            match ctx.me() {
                A => ctx.check(&IS_EVEN, false, C),
                B => ctx.child("below").recv::<Note>(A).await.map(drop),
                _ => Ok(()),
            }
        });
        assert!(!first.complete());
        let again = env.phase("p", ALL, async |ctx| Ok(ctx.store().mark("seen", 7)));
        assert!(again.complete() && again.iter().all(|(_, new)| !new));
    });
    let report = report.unwrap();
    let aborts: Vec<_> = report.aborts.iter().map(|a| (a.party, &*a.check, a.culprit)).collect();
    assert_eq!(aborts, [(A, "is-even", Some(C)), (B, "peer-aborted", None)]);
    assert_eq!(
        Vec::from_iter(report.phases.iter().map(|p| p.outcome)),
        [Outcome::Abort, Outcome::Success]
    );
}

#[test]
fn a_stall_report_says_who_waits_for_what_and_where() {
    let line = line!() + 5;
    let report = simulation().run(|env| {
        let f = env.trusted("box", async |f| f.gather::<Note>(ALL).await.map(drop));
        env.phase("p", ALL, async |ctx| match ctx.me() {
            A => {
                let answer: Result<Note, _> = ctx.call(f, &note(0)).await;
                answer.map(drop)
            }
            B => ctx.send_all(&[A, f], &note(0)),
            _ => Ok(()),
        });
    });
    let report = report.unwrap();
    let [waiting] = &report.waiting[..] else { panic!("{:?}", report.waiting) };
    assert_eq!((report.outcome, waiting.party, &*waiting.message), (Outcome::Stalled, A, "note"));
    assert_eq!((&waiting.from[..], &waiting.behind[..]), (&["box".to_owned()][..], &[C][..]));
    assert_eq!(waiting.at, format!("{}:{line}", file!()));
    assert_eq!((waiting.unread[0].from.as_str(), waiting.unread.len()), ("2", 1));
}
