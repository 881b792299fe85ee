//! The suites of base OT and OT extension.

use std::collections::BTreeSet;

use uclab_runtime::sim::RunReport;
use uclab_runtime::{Env, Outputs, PartyId, Phase};

use super::candidate::Candidate;
use crate::base_ot::{FBaseOt, Setups};
use crate::ot::FOt;

const SENDER: PartyId = PartyId::server(1);
const RECEIVER: PartyId = PartyId::server(2);
const PAIR: &[PartyId] = &[SENDER, RECEIVER];

/// Tests a realization of base OT between honest parties. The receiver gets the chosen one of two
/// fresh keys.
pub fn base_ot(candidate: &Candidate<FBaseOt>) {
    transfer_keys(candidate);
}

fn transfer_keys(candidate: &Candidate<FBaseOt>) -> RunReport {
    const CHOICES: u128 = 0xdead_beef << 90 | 0b1101;
    candidate.run_honestly(2, |env| {
        let ot = candidate.build(env, &Setups(1));
        let keys = env.phase("transfer", PAIR, async |ctx| match ctx.me() {
            SENDER => Ok(ot.send(ctx.clone()).await?.concat()),
            _ => Ok(ot.receive(ctx.clone(), CHOICES).await?.to_vec()),
        });
        let both = keys.get(SENDER).expect("the sender gets no keys");
        assert_eq!(BTreeSet::from_iter(both).len(), 256, "the keys are not 256 distinct ones");
        let chosen = (0..128).map(|i| both[2 * i + (CHOICES >> i & 1) as usize]);
        assert!(
            keys.get(RECEIVER) == Some(&chosen.collect()),
            "the receiver gets other keys than it chose"
        );
    })
}

/// Tests a realization of OT extension between honest parties. The rows are fresh in every session,
/// and differ by one Delta just where the receiver chose 1.
pub fn ot(candidate: &Candidate<FOt>) {
    candidate.run_honestly(2, |env| {
        let mut distinct = BTreeSet::new();
        for outputs in extend_thrice(candidate, env) {
            let [sent, received] =
                [SENDER, RECEIVER].map(|party| outputs.get(party).expect("a party gets no rows"));
            let delta = sent[received.len()];
            for (j, (q, t)) in sent.iter().zip(received).enumerate() {
                assert_eq!(q ^ t, delta * u128::from(CHOICES[j / 8] >> (j % 8) & 1), "row {j}");
            }
            distinct.extend(sent.iter().copied());
        }
        assert_eq!(distinct.len(), 3 * 8 * CHOICES.len() + 1, "a row repeats, or Delta changes");
    });
}

const CHOICES: [u8; 21] = *b"twenty-one bytes here";

/// Two extensions at once and then a third. The sender's rows end with its Delta.
fn extend_thrice(candidate: &Candidate<FOt>, env: &mut Env) -> Vec<Outputs<Vec<u128>>> {
    let ot = candidate.build(env, &Setups(1));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::candidate::bundled::{CHEATER, candidates, cause};
    use crate::conformance::candidate::plus_one;
    use crate::{base_ot, ot};

    #[test]
    fn the_bundled_realizations_conform() {
        candidates(base_ot::declare).iter().for_each(super::base_ot);
        candidates(ot::declare).iter().for_each(super::ot);
    }

    #[test]
    fn the_real_base_ot_takes_one_round() {
        for candidate in &candidates(base_ot::declare) {
            let rounds = transfer_keys(candidate).phases[0].rounds;
            assert_eq!(rounds, u32::from(!candidate.is_ideal("base_ot")));
        }
    }

    #[test]
    fn a_failed_check_ends_concurrent_and_later_sessions() {
        for candidate in
            candidates::<FOt>(ot::declare).iter().filter(|candidate| !candidate.is_ideal("ot"))
        {
            let mut rule = plus_one("ot-extension", "column_hashes");
            rule.nth = Some(1..=1);
            let report = candidate.run(2, &[rule], |env| drop(extend_thrice(candidate, env)));
            assert_eq!(cause(&report), Some(("ot-consistent", Some(CHEATER))));
            let later = Vec::from_iter(
                report.aborts[1..].iter().map(|abort| (&*abort.check, abort.culprit)),
            );
            assert_eq!(later, [("ot-setup-intact", Some(CHEATER)); 2]);
        }
    }
}
