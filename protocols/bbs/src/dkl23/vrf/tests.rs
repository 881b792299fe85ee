//! The attack that tests a guess at the hidden input.

use blstrs::Scalar;
use ff::Field;
use uclab_runtime::adversary::{Adversary, Decision, Packet, Port};
use uclab_runtime::sim::Simulation;

use super::evaluation::{evaluate, serve};
use super::*;
use crate::dkl23::inversion::{FactorForClient, OutputShare};
use crate::request::SignInput;

const INPUT: u64 = 1984;

/// Multiplies the client's input by r + 1, and takes its guess at the surplus off u.
struct Guess(Scalar);

impl Adversary for Guess {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(FactorForClient(factor)) = decision.value() {
            *factor += Scalar::ONE;
        }
    }

    fn intercept(&mut self, port: &mut Port, packet: Packet) {
        port.send(packet.edit(|share: &mut OutputShare| share.u.0 -= self.0));
    }
}

/// The checks at which the client aborts when server 1 tries `guess`.
fn aborts(multiplier: &str, guess: u64, is_checked: bool) -> Vec<String> {
    let spec = Vrf.spec();
    let mut settings = spec.defaults();
    settings.set("realize.mul", multiplier);
    let committee = Committee::plan(&mut settings).unwrap();
    let realizations = links::Realizations::plan(&mut settings, &committee, 0).unwrap();
    let parties = [committee.servers(), vec![PartyId::CLIENT]].concat();
    let skipped = Vec::from_iter((!is_checked).then(|| "products-match-points".to_owned()));
    let simulation = Simulation::new(&spec, &parties)
        .corrupt(&parties[..1])
        .attack(Box::new(Guess(guess.into())))
        .skip(&skipped);
    let report = simulation.run(|env| {
        let keys = committee.generate_key(env);
        let key = keygen::public_key(env, &keys).unwrap();
        let public = Public::new(env, &committee, Scheme::new(Variant::Lean, 0), key);
        let links = links::set_up(env, &realizations, &committee, &keys, true);
        let order = SignInput::new(0, committee.signers.clone(), Vec::new());
        let members = [order.servers(), vec![PartyId::CLIENT]].concat();
        env.phase("evaluate", &members, async |ctx| match ctx.me() {
            PartyId::CLIENT => {
                evaluate(ctx, &public, links.own(ctx)?, &order, INPUT.into()).await.map(drop)
            }
            _ => serve(ctx, &public, links.own(ctx)?).await,
        });
    });
    report.unwrap().aborts.iter().map(|abort| abort.check.to_string()).collect()
}

#[test]
fn without_the_check_a_server_learns_whether_its_guess_at_the_input_is_right() {
    for multiplier in ["dkls18", "dkls19", "ideal"] {
        assert!(aborts(multiplier, INPUT, false).is_empty());
        assert_eq!(aborts(multiplier, INPUT + 1, false), ["signature-verifies"]);
    }
}

#[test]
fn with_the_check_right_and_wrong_guesses_end_alike() {
    for multiplier in ["dkls18", "dkls19", "ideal"] {
        for guess in [INPUT, INPUT + 1] {
            assert_eq!(aborts(multiplier, guess, true), ["products-match-points"]);
        }
    }
}
