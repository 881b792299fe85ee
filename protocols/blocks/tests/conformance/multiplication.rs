use std::collections::BTreeSet;

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::{mul, zero};
use uclab_runtime::{Env, PartyId};

use crate::{CHEATER, Stack, cause, plus_one, stacks};

const HONEST: PartyId = PartyId::server(1);

/// Every multiplier under both profiles, over each choice that makes a difference to it. The key
/// proofs are slow, and have tests of their own.
fn multipliers() -> Vec<Stack> {
    let is_over_ot = |stack: &Stack| stack.settings.choice("realize.mul").starts_with("dkls");
    let all = stacks(mul::declare::<Scalar>).into_iter().filter(|stack| {
        stack.is_ideal("key_proofs")
            && (is_over_ot(stack) || stack.is_ideal("ot") && stack.is_ideal("base_ot"))
    });
    let profiles = |stack: Stack| {
        let mut paper = stack.clone();
        paper.settings.set("params.profile", "paper");
        [stack, paper]
    };
    all.flat_map(profiles).collect()
}

/// Alice's and Bob's shares for each pair of inputs, where both got one. The cheater is Alice.
fn multiply(stack: &Stack, env: &mut Env, inputs: &[[Scalar; 2]]) -> Vec<Option<[Scalar; 2]>> {
    let (multiplier, pair) = (mul::realize::<Scalar>(env, &stack.settings), [CHEATER, HONEST]);
    let roles = env.phase("setup", &pair, async |ctx| match ctx.me() {
        CHEATER => multiplier.alice(ctx.clone()).await.map(Ok),
        _ => multiplier.bob(ctx.clone()).await.map(Err),
    });
    let product = |&[a, b]: &[Scalar; 2]| {
        let shares = env.phase("multiply", &pair, async |ctx| match roles.own(ctx)? {
            Ok(alice) => alice.multiply(ctx.clone(), vec![a]).await,
            Err(bob) => bob.input(ctx.clone(), vec![b]).await?.await?.await,
        });
        Some([shares.get(CHEATER)?[0], shares.get(HONEST)?[0]])
    };
    inputs.iter().map(product).collect()
}

#[test]
fn shares_of_a_product_are_fresh_and_add_up() {
    let (big, zero) = (-Scalar::from(3), Scalar::ZERO);
    let inputs = [[big, big], [big, big], [zero, big], [big, zero]];
    for stack in multipliers() {
        stack.run(2, &[], |env| {
            let shares = Vec::from_iter(multiply(&stack, env, &inputs).into_iter().flatten());
            assert_eq!(shares.concat().iter().collect::<BTreeSet<_>>().len(), 8);
            assert!(shares.iter().zip(inputs).all(|([c, d], [a, b])| c + d == a * b));
        });
    }
}

#[test]
fn a_batch_takes_its_inputs_in_stages() {
    let inputs = |party: PartyId| Vec::from_iter((1..=4).map(|k| -Scalar::from(k * party.code())));
    for stack in multipliers() {
        let report = stack.run(2, &[], |env| {
            let multiplier = mul::realize::<Scalar>(env, &stack.settings);
            let shares = env.phase("all", &[CHEATER, HONEST], async |ctx| {
                let (own, setup, batch) =
                    (inputs(ctx.me()), ctx.child("setup"), ctx.child("batch"));
                let (mut shares, mut rest) = match ctx.me() {
                    CHEATER => {
                        multiplier.alice(setup).await?.prepare(batch, own[..1].into(), 3).await?
                    }
                    _ => multiplier.bob(setup).await?.prepare(batch, own[..1].into(), 3).await?,
                };
                shares.extend(rest.multiply(ctx.child(1), own[1..3].into()).await?);
                shares.extend(rest.multiply(ctx.child(2), own[3..].into()).await?);
                Ok(shares)
            });
            let [c, d] = [CHEATER, HONEST].map(|party| shares.get(party).unwrap());
            assert!((0..4).all(|k| c[k] + d[k] == inputs(CHEATER)[k] * inputs(HONEST)[k]));
        });
        assert!(report.aborts.is_empty());
    }
}

#[test]
fn a_failed_multiplication_ruins_the_setup() {
    for stack in &multipliers() {
        let mut rule = match stack.settings.choice("realize.mul") {
            "dkls18" => plus_one("mul-reply", "corrections"),
            "dkls19" => plus_one("mul-batch-reply", "corrections"),
            _ => continue,
        };
        rule.nth = Some(1..=1);
        let inputs = [[Scalar::ONE; 2]; 2];
        let report =
            stack.run(2, &[rule], |env| assert_eq!(multiply(stack, env, &inputs), [None; 2]));
        assert_eq!(cause(&report), Some(("mul-consistent", Some(CHEATER))));
        assert_eq!(report.aborts[1].check, "ot-setup-intact");
    }
}

#[test]
fn zero_shares_are_fresh_and_add_up_for_any_members() {
    for stack in stacks(zero::declare) {
        let report = stack.run(4, &[], |env| {
            let zero = zero::realize::<Scalar>(env, &stack.settings);
            let setups =
                env.phase("setup", &PartyId::servers(4), async |ctx| zero.setup(ctx.clone()).await);
            let mut distinct = BTreeSet::new();
            for members in [&[1, 2][..], &[1, 2], &[2, 3, 4], &[1, 2, 3, 4]] {
                let members = Vec::from_iter(members.iter().copied().map(PartyId::server));
                let shares = env
                    .phase("p", &members, async |ctx| setups.own(ctx)?.sample(ctx.clone()).await);
                for k in 0..2 {
                    assert_eq!(
                        shares.iter().map(|(_, shares)| shares[k]).sum::<Scalar>(),
                        Scalar::ZERO
                    );
                }
                distinct.extend(shares.iter().flat_map(|(_, shares)| *shares));
            }
            assert_eq!(distinct.len(), 2 * 11);
        });
        assert!(report.phases[1..].iter().all(|phase| phase.messages == 0));
    }
}
