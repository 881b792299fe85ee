//! A small protocol under the adapter, with honest parties and with a cheater.

use round_based::rounds_router::RoundsRouter;
use round_based::rounds_router::simple_store::RoundInput;
use round_based::{Delivery, Mpc, Outgoing, ProtocolMessage, SinkExt};
use serde::{Deserialize, Serialize};
use uclab_round_based::{Adapter, Error, Party, Round, RoundBased, Seat};
use uclab_runtime::PartyId;
use uclab_runtime::adversary::{Action, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Invalid, Protocol, Settings};
use uclab_runtime::sim::{RunReport, Simulation};

#[derive(Clone, ProtocolMessage, Serialize, Deserialize)]
enum Msg {
    Vote(u8),
}

/// Each party votes with its index. A vote above 2 is an error.
#[derive(Clone)]
struct Tally;

impl RoundBased for Tally {
    const NAME: &'static str = "tally";
    const SUMMARY: &'static str = "";
    const ROUNDS: &'static [Round] = &[Round::broadcast("vote")];
    const HAS_COMMON_OUTPUT: bool = true;
    type Msg = Msg;
    type Parameters = ();
    type Output = u8;

    fn plan(&self, _: &mut Settings, _: u16) -> Result<(), Invalid> {
        Ok(())
    }

    async fn run(&self, (): &(), party: Party<'_, Msg>, seat: Seat) -> Result<u8, Error> {
        let (incoming, mut outgoing) = party.into_party().delivery.split();
        let mut rounds = RoundsRouter::<Msg>::builder();
        let round = rounds.add_round(RoundInput::<u8>::broadcast(seat.index, seat.n));
        let own = seat.index as u8;
        outgoing.send(Outgoing::broadcast(Msg::Vote(own))).await?;
        let votes = rounds.listen(incoming).complete(round).await?.into_vec_including_me(own);
        match votes.iter().all(|&vote| vote <= 2) {
            true => Ok(votes.iter().sum()),
            false => Err("a vote is out of range".into()),
        }
    }
}

fn run(corrupt: &[PartyId], rules: &[Rule]) -> RunReport {
    let spec = Adapter(Tally).spec();
    let experiment = Adapter(Tally).plan(&mut spec.defaults()).unwrap();
    let simulation = Simulation::new(&spec, &experiment.parties()).corrupt(corrupt).rules(rules);
    simulation.run(|env| experiment.run(env)).unwrap()
}

/// The run in which `cheater` adds one to the byte at `offset` of its vote for server 2.
fn run_with_cheater(cheater: u16, offset: usize) -> RunReport {
    let mut rule = Rule::new(Action::TamperByte { field: None, offset, with: Mutation::PlusOne });
    rule.to = Some("2".into());
    run(&[PartyId::server(cheater)], &[rule])
}

#[test]
fn a_message_has_the_bytes_of_its_enum_and_no_more() {
    let report = run(&[], &[]);
    let phase = &report.phases[0];
    assert_eq!((phase.rounds, phase.messages, phase.bytes), (1, 6, 6 * (4 + 1)));
    assert_eq!(report.artifacts["outputs"], serde_json::json!({ "1": 3, "2": 3, "3": 3 }));
    assert!(report.damage.is_empty());
}

#[test]
fn the_referee_catches_a_cheater_that_splits_the_honest_parties() {
    assert_eq!(run_with_cheater(1, 4).damage, ["disagreement"]);
}

#[test]
fn only_a_message_that_does_not_decode_blames_its_sender() {
    let cause = |report: RunReport| (report.aborts[0].check.clone(), report.aborts[0].culprit);
    let blamed = Some(PartyId::server(1));
    assert_eq!(cause(run_with_cheater(1, 0)), ("malformed-message".into(), blamed));
    assert_eq!(cause(run_with_cheater(3, 4)), ("protocol-failed".into(), None));
}
