use std::collections::BTreeSet;

use uclab_blocks::{base_ot, ot};
use uclab_runtime::{Env, Outputs, PartyId, Phase};

use crate::{CHEATER, Stack, cause, plus_one, stacks};

const SENDER: PartyId = PartyId::server(1);
const PAIR: &[PartyId] = &[SENDER, CHEATER];

#[test]
fn the_base_receiver_gets_the_chosen_key_of_two_fresh_ones() {
    const CHOICES: u128 = 0xdead_beef << 90 | 0b1101;
    for stack in stacks(base_ot::declare) {
        let report = stack.run(2, &[], |env| {
            let ot = base_ot::realize(env, &stack.settings);
            let keys = env.phase("p", PAIR, async |ctx| match ctx.me() {
                SENDER => Ok(ot.send(ctx.clone()).await?.concat()),
                _ => Ok(ot.receive(ctx.clone(), CHOICES).await?.to_vec()),
            });
            let both = keys.get(SENDER).unwrap();
            assert_eq!(both.iter().collect::<BTreeSet<_>>().len(), 256);
            let chosen = (0..128).map(|i| both[2 * i + (CHOICES >> i & 1) as usize]);
            assert_eq!(keys.get(CHEATER).unwrap(), &Vec::from_iter(chosen));
        });
        assert_eq!(report.phases[0].rounds, u32::from(!stack.is_ideal("base_ot")));
    }
}

const CHOICES: [u8; 21] = *b"twenty-one bytes here";

/// Two extensions at once and then a third. The sender's rows end with its Delta.
fn extend_thrice(stack: &Stack, env: &mut Env) -> Vec<Outputs<Vec<u128>>> {
    let ot = ot::realize(env, &stack.settings);
    let roles = env.phase("setup", PAIR, async |ctx| match ctx.me() {
        SENDER => ot.sender(ctx.clone()).await.map(Ok),
        _ => ot.receiver(ctx.clone()).await.map(Err),
    });
    let extend = async |ctx: &uclab_runtime::Ctx, _| match roles.own(ctx)? {
        Ok(sender) => {
            let rows = sender.extend(ctx.clone(), CHOICES.len()).await?.rows;
            Ok([&rows[..], &[sender.delta()]].concat())
        }
        Err(receiver) => Ok(receiver.extend(ctx.clone(), &CHOICES).await?.rows.to_vec()),
    };
    let phase = Phase::new("extend", PAIR);
    let mut outputs = env.phases(&[phase.clone(), phase.clone()], extend);
    outputs.append(&mut env.phases(&[phase], extend));
    outputs
}

#[test]
fn extended_rows_are_fresh_and_differ_by_one_delta_where_chosen() {
    for stack in stacks(ot::declare) {
        stack.run(2, &[], |env| {
            let mut distinct = BTreeSet::new();
            for outputs in extend_thrice(&stack, env) {
                let (sent, received) =
                    (outputs.get(SENDER).unwrap(), outputs.get(CHEATER).unwrap());
                let delta = sent[received.len()];
                for (j, (q, t)) in sent.iter().zip(received).enumerate() {
                    assert_eq!(q ^ t, delta * u128::from(CHOICES[j / 8] >> (j % 8) & 1));
                }
                distinct.extend(sent.iter().copied());
            }
            assert_eq!(distinct.len(), 3 * 8 * CHOICES.len() + 1);
        });
    }
}

#[test]
fn a_failed_check_ends_concurrent_and_later_sessions() {
    for stack in stacks(ot::declare).iter().filter(|stack| !stack.is_ideal("ot")) {
        let mut rule = plus_one("ot-extension", "column_hashes");
        rule.nth = Some(1..=1);
        let report = stack.run(2, &[rule], |env| drop(extend_thrice(stack, env)));
        assert_eq!(cause(&report), Some(("ot-consistent", Some(CHEATER))));
        let later =
            Vec::from_iter(report.aborts[1..].iter().map(|abort| (&*abort.check, abort.culprit)));
        assert_eq!(later, [("ot-setup-intact", Some(CHEATER)); 2]);
    }
}
