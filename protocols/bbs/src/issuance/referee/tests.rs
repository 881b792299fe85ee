//! The referee against signers and clients with faulty code, of whom nobody is corrupt.

use ff::Field;
use uclab_runtime::registry::Protocol;
use uclab_runtime::sim::Simulation;
use uclab_runtime::{Abort, Ctx};

use super::*;
use crate::issuance::{Issuance, SetUp, SigningCode};
use crate::{KeyShare, Tbbs};

/// Every party accepts a signature of its own making.
struct Careless;

fn made_up(e: u64, messages: &[u64]) -> Credential {
    let signature = Signature { a: group::Group::generator(), e: e.into(), s: None };
    Credential { messages: messages.iter().map(|&message| message.into()).collect(), signature }
}

impl SigningCode for Careless {
    type State = KeyShare;

    fn set_up(&self, _: &mut Env, keys: &Outputs<KeyShare>, _: u64) -> SetUp<KeyShare> {
        SetUp::of(keys.clone())
    }

    fn key(key: &KeyShare) -> Option<&KeyShare> {
        Some(key)
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        _: &Public,
        _: Result<&KeyShare, Abort>,
        _: &Part,
    ) -> Result<SignOutcome, Abort> {
        Ok(SignOutcome::Credential(made_up(ctx.me().code(), &[0])))
    }
}

#[test]
fn a_run_is_judged_when_nobody_is_corrupt() {
    let spec = Tbbs.spec();
    let issuance = Issuance::plan(&mut spec.defaults(), false).unwrap();
    let run = |env: &mut Env| issuance.run(env, &Careless);
    let report = Simulation::new(&spec, &issuance.parties()).run(run).unwrap();
    assert_eq!([report.adversary_won, report.damage], [["disagreement"], ["invalid-signature"]]);
}

/// Each request is a list of what its honest servers knew, as positions and values.
fn grants(requests: &[&[&[(usize, u64)]]]) -> Grants {
    let mut grants = Grants::default();
    let signers = uclab_primitives::sharing::Quorum::new(&[1], 1, 1).unwrap();
    for (index, servers) in (0..).zip(requests) {
        for known in *servers {
            let job = Job {
                index,
                signers: signers.clone(),
                messages: vec![Scalar::ZERO],
                commitment: None,
            };
            grants.add(index, job, known.iter().map(|&(k, value)| (k, value.into())).collect());
        }
    }
    grants
}

#[test]
fn each_request_grants_one_signature_on_what_its_servers_knew() {
    let twice = grants(&[&[&[(0, 7)], &[(0, 7)]], &[&[(0, 7)]]]);
    assert!(twice.cover(&[made_up(1, &[7]), made_up(2, &[7]), made_up(1, &[7])]));
    assert!(!twice.cover(&[made_up(1, &[7]), made_up(2, &[7]), made_up(3, &[7])]));
    assert!(!twice.cover(&[made_up(1, &[8])]));

    let one_blind = grants(&[&[&[]], &[&[(0, 7)]]]);
    assert!(one_blind.cover(&[made_up(1, &[7]), made_up(2, &[8])]));
    assert!(!one_blind.cover(&[made_up(1, &[8]), made_up(2, &[9])]));

    let two_authorities = grants(&[&[&[(0, 7)], &[(1, 8)]]]);
    assert!(two_authorities.cover(&[made_up(1, &[7, 8])]));
    assert!(!two_authorities.cover(&[made_up(1, &[7, 9])]));
}
