use rand_core::Rng;
use uclab_runtime::Bytes;
use uclab_runtime::adversary::{Action, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::sim::{Outcome, RunReport};

use crate::{A, ALL, B, C, HOP, Note, Parcel, note, simulation};

/// Corrupt A sends the notes 1, 2 and 3 to B and to C. Returns what each has read.
fn read_under(rules: &[Rule]) -> ([Vec<u64>; 2], RunReport) {
    let read = std::cell::RefCell::new([Vec::new(), Vec::new()]);
    let report = simulation().corrupt(&[A]).rules(rules).run(|env| {
        env.phase("p", ALL, async |ctx| {
            for number in 1..=3 {
                if ctx.me() == A {
                    ctx.send_all(&[B, C], &note(number))?;
                } else {
                    let number = ctx.recv::<Note>(A).await?.number;
                    read.borrow_mut()[usize::from(ctx.me() == C)].push(number);
                }
            }
            Ok(())
        });
    });
    (read.into_inner(), report.unwrap())
}

fn on_second_to_b(action: Action) -> Rule {
    let mut rule = Rule::new(action);
    (rule.to, rule.nth) = (Some("2".into()), Some(2..=2));
    rule
}

fn tamper(field: &str, with: Mutation) -> Action {
    Action::Tamper { field: field.into(), with }
}

#[test]
fn each_action_does_what_it_says_to_the_selected_message_alone() {
    let cases: [(Action, &[u64], Outcome); 6] = [
        (Action::Drop, &[1, 3], Outcome::Stalled),
        (Action::Delay(5), &[1, 3, 2], Outcome::Success),
        (Action::Duplicate, &[1, 2, 2], Outcome::Success),
        (Action::Replay, &[1, 1, 3], Outcome::Success),
        (Action::Truncate, &[1], Outcome::Abort),
        (tamper("number", Mutation::Zero), &[1, 0, 3], Outcome::Success),
    ];
    for (action, expected, outcome) in cases {
        let ([at_b, at_c], report) = read_under(&[on_second_to_b(action.clone())]);
        assert_eq!((&at_b[..], report.outcome), (expected, outcome), "{action:?}");
        assert_eq!((at_c, report.rule_firings), (vec![1, 2, 3], vec![1]), "{action:?}");
    }
    let ([at_b, _], _) = read_under(&[on_second_to_b(Action::Garbage)]);
    assert!(at_b[1] > u64::from(u32::MAX) && at_b[2] == 3);
}

#[test]
fn a_crash_comes_before_the_send_and_lasts() {
    assert_eq!(read_under(&[on_second_to_b(Action::Crash)]).0, [[1], [1]]);
}

#[test]
fn bytes_that_do_not_decode_name_their_sender() {
    let (_, report) = read_under(&[on_second_to_b(Action::Truncate)]);
    let abort = &report.aborts[0];
    assert_eq!((abort.party, &*abort.check, abort.culprit), (B, "malformed-message", Some(A)));
}

#[test]
fn rules_apply_in_order_and_fire_only_if_they_change_something() {
    let [zero, plus_one] =
        [Mutation::Zero, Mutation::PlusOne].map(|m| Rule::new(tamper("number", m)));
    let mut elsewhere = Rule::new(Action::Drop);
    elsewhere.phase = Some("other".into());
    let delay = Rule::new(Action::Delay(7));
    let (read, report) =
        read_under(&[zero.clone(), zero, plus_one, elsewhere, delay.clone(), delay]);
    assert_eq!((read, report.rule_firings), ([vec![1; 3], vec![1; 3]], vec![6, 0, 6, 0, 6, 6]));
    assert_eq!(report.phases[0].latency_ns, HOP + 14);
}

#[test]
fn tampering_finds_a_field_behind_values_of_varying_length() {
    let sent = Parcel {
        label: Bytes(vec![9; 3]),
        spare: None,
        notes: vec![note(255), note(5)],
        digest: [1; 4],
    };
    let cases = [
        ("label", Parcel { label: Bytes(vec![10, 9, 9]), ..sent.clone() }),
        ("spare", sent.clone()),
        ("notes.number", Parcel { notes: vec![note(256), note(5)], ..sent.clone() }),
        ("digest", Parcel { digest: [2, 1, 1, 1], ..sent.clone() }),
    ];
    for (field, expected) in cases {
        let rules = [Rule::new(tamper(field, Mutation::PlusOne))];
        let run = simulation().corrupt(&[A]).rules(&rules).run(|env| {
            let read = env.phase("p", &[A, B], async |ctx| {
                ctx.send_all(&ctx.others(), &sent)?;
                ctx.recv::<Parcel>(ctx.others()[0]).await
            });
            assert_eq!([read.get(A), read.get(B)], [Some(&sent), Some(&expected)], "{field}");
        });
        assert_eq!(run.unwrap().rule_firings, [u64::from(expected != sent)]);
    }
}

#[test]
fn an_equivocator_is_consistent_towards_each_receiver() {
    let run = simulation().corrupt(&[A]).rules(&[Rule::new(Action::Equivocate)]).run(|env| {
        let read = env.phase("p", ALL, async |ctx| {
            if ctx.me() == A {
                let secret = note(ctx.rng().next_u64());
                ctx.send_all(&[B, C], &secret)?;
                ctx.gather::<Note>(&[B, C]).await?;
                return ctx.send_all(&[B, C], &secret).map(|()| secret);
            }
            let first: Note = ctx.recv(A).await?;
            assert_eq!(ctx.call::<_, Note>(A, &note(0)).await?, first);
            Ok(first)
        });
        assert!(read.complete() && read.get(A) == read.get(B) && read.get(B) != read.get(C));
    });
    assert_eq!(run.unwrap().phases[0].messages, 6);
}
