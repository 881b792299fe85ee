use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use uclab_runtime::adversary::{Adversary, Decision, Header, Packet, Port};
use uclab_runtime::sim::Outcome;
use uclab_runtime::{Abort, Ctx, Pending};

use crate::{A, ALL, B, C, HOP, IS_EVEN, Note, note, simulation};

/// Everyone sends everyone its number, and adds up what it gets.
async fn sum(ctx: &Ctx) -> Result<u64, Abort> {
    ctx.send_all(&ctx.others(), &ctx.choose(note(ctx.me().code())).await)?;
    Ok(ctx.gather::<Note>(&ctx.others()).await?.iter().map(|(_, note)| note.number).sum())
}

#[derive(Default)]
struct Spy {
    contents: Rc<RefCell<Vec<(Duration, u64)>>>,
    headers: Rc<RefCell<Vec<Header>>>,
}

impl Adversary for Spy {
    fn receive(&mut self, port: &mut Port, packet: &Packet) {
        self.contents.borrow_mut().push((port.now(), packet.read::<Note>().unwrap().number));
    }

    fn delay(&mut self, _: &mut Port, header: &Header) -> Duration {
        self.headers.borrow_mut().push(header.clone());
        Duration::from_nanos(9)
    }

    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        decision.value::<Note>().unwrap().number = 100;
    }
}

#[test]
fn the_adversary_reads_its_own_mail_delays_the_rest_and_overrides_only_its_parties() {
    for (rushing, seen_at) in [(false, HOP), (true, 0)] {
        let spy = Spy::default();
        let (contents, headers) = (spy.contents.clone(), spy.headers.clone());
        let run = simulation().corrupt(&[A]).rushing(rushing).attack(Box::new(spy)).run(|env| {
            let sums = env.phase("p", ALL, sum);
            assert_eq!([sums.get(B), sums.get(C)], [Some(&103), Some(&102)]);
        });
        assert_eq!(run.unwrap().phases[0].latency_ns, HOP + 9);
        let seen_at = Duration::from_nanos(seen_at);
        assert_eq!(*contents.borrow(), [(seen_at, 2), (seen_at, 3)]);
        let links = Vec::from_iter(headers.borrow().iter().map(|h| (h.from, h.to, h.size)));
        assert_eq!(links, [(B, C, 8), (C, B, 8)]);
    }
}

#[test]
fn an_attack_can_send_later() {
    struct Late;
    impl Adversary for Late {
        fn intercept(&mut self, port: &mut Port, packet: Packet) {
            port.send_after(Duration::from_nanos(9), packet);
        }
    }
    let run =
        simulation().corrupt(&[A]).attack(Box::new(Late)).run(|env| drop(env.phase("p", ALL, sum)));
    assert_eq!(run.unwrap().phases[0].latency_ns, HOP + 9);
}

#[test]
fn a_delayed_honest_link_keeps_its_order() {
    struct HoldFirst(u64);
    impl Adversary for HoldFirst {
        fn delay(&mut self, _: &mut Port, _: &Header) -> Duration {
            Duration::from_nanos(std::mem::take(&mut self.0))
        }
    }
    let run = simulation().attack(Box::new(HoldFirst(50))).run(|env| {
        let read = env.phase("p", &[A, B], async |ctx| match ctx.me() {
            A => ctx.send(B, &note(1)).and(ctx.send(B, &note(2))).map(|()| note(0)),
            _ => ctx.recv(A).await,
        });
        assert_eq!(read.get(B), Some(&note(1)));
    });
    assert_eq!(run.unwrap().phases[0].latency_ns, HOP + 50);
}

#[test]
fn a_program_runs_in_place_of_a_corrupt_party() {
    struct Copycat;
    impl Adversary for Copycat {
        fn program(&mut self, ctx: &Ctx) -> Option<Pending<'static, ()>> {
            let ctx = ctx.clone();
            Some(Box::pin(async move { ctx.send_all(&[B, C], &ctx.recv::<Note>(C).await?) }))
        }
    }
    let run = simulation().corrupt(&[A]).attack(Box::new(Copycat)).run(|env| {
        assert_eq!(env.phase("p", ALL, sum).get(B), Some(&6));
    });
    assert_eq!(run.unwrap().phases[0].rounds, 2);
}

#[test]
fn an_attack_cannot_speak_for_an_honest_party() {
    struct Impostor;
    impl Adversary for Impostor {
        fn intercept(&mut self, port: &mut Port, packet: Packet) {
            port.send(packet.readdressed(C, B));
        }
    }
    let run = simulation().corrupt(&[A]).attack(Box::new(Impostor));
    let bug = run.run(|env| drop(env.phase("p", ALL, sum))).unwrap_err();
    assert_eq!(bug.to_string(), "the attack sent in the name of honest 3");
}

#[test]
fn a_skipped_check_lets_the_run_go_on_and_is_reported() {
    let run = simulation().skip(&["is-even".to_owned()]).run(|env| {
        env.phase("p", &[A], async |ctx| ctx.check(&IS_EVEN, false, None));
    });
    let report = run.unwrap();
    assert_eq!(
        (report.outcome, report.ignored_failures),
        (Outcome::Success, vec!["is-even".into()])
    );
}
