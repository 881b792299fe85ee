//! Runs without a scenario file.

use uclab::runtime::PartyId;
use uclab::runtime::registry::Protocol;
use uclab::runtime::sim::{RunReport, Simulation};

use super::CoinToss;
use super::attack::RevealLast;
use super::party::toss;

const CHEATER: PartyId = PartyId::server(3);

#[test]
fn honest_parties_agree_after_two_rounds() {
    let (spec, parties) = (CoinToss.spec(), PartyId::servers(4));
    let run = Simulation::new(&spec, &parties).run(|env| {
        let coins = env.phase("toss", &parties, toss);
        let first = coins.get(parties[0]).unwrap();
        assert!(parties.iter().all(|&party| coins.get(party) == Some(first)));
    });
    assert_eq!(run.unwrap().phases[0].rounds, 2);
}

fn attack(skipped_checks: &[String]) -> RunReport {
    let spec = CoinToss.spec();
    let experiment = CoinToss.plan(&mut spec.defaults()).unwrap();
    Simulation::new(&spec, &experiment.parties())
        .corrupt(&[CHEATER])
        .attack(Box::new(RevealLast::default()))
        .skip(skipped_checks)
        .run(|env| experiment.run(env))
        .unwrap()
}

#[test]
fn the_check_names_the_cheater() {
    let report = attack(&[]);
    assert_eq!(report.aborts[0].culprit, Some(CHEATER));
    assert!(report.adversary_won.is_empty());
}

#[test]
fn without_the_check_the_cheater_fixes_the_coin() {
    assert_eq!(
        attack(&["reveal-matches".into()]).adversary_won,
        ["fixed-coin"]
    );
}
