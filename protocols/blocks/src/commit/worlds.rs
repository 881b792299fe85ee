//! Hash commitments over an ideal broadcast, against F_Com. The simulator extracts by watching the
//! random oracle, and equivocates by programming it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rand_core::Rng;
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Layer};
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, Functionality, Hooks, IdealWorld, Observation, Oracle,
    Side, Simulator, World,
};
use uclab_runtime::{Bytes, Env, PartyId};

use super::interface::FCom;
use super::opening::{Opening, oracle_input};
use crate::broadcast;

/// The layer `commit`. It keeps the key generation real, which is where a protocol resolves F_Com.
pub(crate) const LAYER: Layer = Layer::new(
    "commit",
    "Hash commitments against F_Com, with a watched and programmed random oracle",
    &[
        ("realize.commit", "hash"),
        ("realize.broadcast", "ideal"),
        ("realize.keygen", "dkg"),
        ("realize.zk", "fischlin"),
    ],
);

const VALUE_BYTES: usize = 16;

/// An input, or a party's view of the others' inputs.
type Values = BTreeMap<PartyId, Bytes>;

/// The real world, among all servers.
#[derive(Clone)]
pub(super) struct Protocol(pub(super) Factory<FCom>);

impl World<Values, Values> for Protocol {
    fn activate(&mut self, env: &mut Env, inputs: &Values) -> Result<Endings<Values>, Failure> {
        let commit = self.0.build(env);
        let opened = env.phase("keygen", &env.servers(), async |ctx| {
            commit.commit(ctx.clone(), inputs[&ctx.me()].clone())?.await?.take(())?.await
        });
        Ok(opened.endings(|values| values.iter().cloned().collect()))
    }
}

impl Comparison for Protocol {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let world: &mut dyn World<_, _> = match side {
            Side::Real => &mut self.clone(),
            Side::Ideal => {
                &mut IdealWorld(TrustedCommit::new(env.corrupt()), CommitSimulator(self.clone()))
            }
        };
        self.environment(world, env)
    }
}

impl Protocol {
    fn environment(&self, world: &mut dyn World<Values, Values>, env: &mut Env) -> Observation {
        let mut rng = env.rng("values");
        let mut draw = || Bytes((0..VALUE_BYTES).map(|_| rng.next_u32() as u8).collect());
        let inputs: Values = env.servers().into_iter().map(|server| (server, draw())).collect();
        let mut seen = Observation::default();
        let endings = seen.activate(world, env, &inputs);

        let views = || endings.iter().filter_map(|(party, ending)| Some((party, ending.output()?)));
        let honest_values =
            views().flat_map(|(_, view)| view).filter(|(of, _)| !env.is_corrupt(**of));
        seen.invariant(
            "honest-values-arrive",
            honest_values.into_iter().all(|(of, v)| *v == inputs[of]),
        );
        let honest_views =
            views().filter(|(party, _)| !env.is_corrupt(**party)).flat_map(|(_, view)| view);
        seen.distinguisher(
            "values-changed",
            honest_views.filter(|(of, v)| **v != inputs[*of]).count(),
        );
        seen
    }
}

#[derive(Default)]
struct State {
    committed: Values,
    parties: usize,
    endings: Endings<Values>,
}

/// F_Com, and the simulator's handle on it.
#[derive(Clone)]
struct TrustedCommit {
    state: Rc<RefCell<State>>,
    corrupt: Vec<PartyId>,
}

impl TrustedCommit {
    fn new(corrupt: Vec<PartyId>) -> Self {
        Self { state: Rc::default(), corrupt }
    }

    /// A corrupt party commits, once.
    fn commit(&self, party: PartyId, value: Bytes) {
        self.state.borrow_mut().committed.entry(party).or_insert(value);
    }

    /// A party's value, but only once all have committed.
    fn open(&self, party: PartyId) -> Option<Bytes> {
        let state = self.state.borrow();
        state.committed.get(&party).filter(|_| state.committed.len() == state.parties).cloned()
    }

    /// Ends an honest party: with all the others' values, or without.
    fn deliver(&self, party: PartyId, ending: Ending<()>) {
        let mut state = self.state.borrow_mut();
        let mut others = state.committed.clone();
        others.remove(&party);
        state.endings.insert(party, ending.map(|()| others));
    }
}

impl Functionality for TrustedCommit {
    type Input = Values;
    type Output = Values;
    /// The corrupt parties' own inputs, and zeros for the others.
    type Leak = (Values, TrustedCommit);

    fn activate(&mut self, inputs: &Values) -> Self::Leak {
        let (mut leak, mut state) = (inputs.clone(), self.state.borrow_mut());
        state.parties = inputs.len();
        for (party, value) in leak.iter_mut().filter(|(party, _)| !self.corrupt.contains(party)) {
            state.committed.insert(*party, std::mem::replace(value, Bytes(vec![0; VALUE_BYTES])));
        }
        (leak, self.clone())
    }

    fn endings(&mut self) -> Endings<Values> {
        std::mem::take(&mut self.state.borrow_mut().endings)
    }
}

struct CommitSimulator(Protocol);

struct Extractor {
    f: TrustedCommit,
    oracle: Oracle,
    failure: Option<Failure>,
}

impl Hooks for Extractor {
    fn packet(&mut self, packet: Packet) -> Packet {
        let header = packet.header();
        if self.f.corrupt.contains(&header.from) {
            if let Some(commitment) = packet.read::<broadcast::Value>() {
                // Without a question behind it, it opens to nothing, and any value will do.
                let digest = <[u8; 32]>::try_from(&commitment.value[..]).ok();
                let question =
                    digest.and_then(|digest| self.oracle.preimage(&digest)).unwrap_or_default();
                let empty = Opening { salt: [0; 32], value: Bytes::default() };
                let prefix = oracle_input(packet.session_id(), header.from, &empty).len();
                self.f.commit(
                    header.from,
                    Bytes(question.get(prefix..).unwrap_or_default().to_vec()),
                );
            }
            return packet;
        }
        let Some(dummy) = packet.read::<Opening>().filter(|_| self.f.corrupt.contains(&header.to))
        else {
            return packet;
        };
        let Some(value) = self.f.open(header.from) else {
            self.failure = Some(Failure("an honest party opened before all had committed"));
            return packet;
        };
        let real = Opening { salt: dummy.salt, value };
        let [input, like] =
            [&real, &dummy].map(|o| oracle_input(packet.session_id(), header.from, o));
        if !self.oracle.program(&input, &like) {
            self.failure = Some(Failure("the adversary guessed a salt"));
        }
        packet.edit(|opening| *opening = real)
    }
}

impl Simulator<TrustedCommit> for CommitSimulator {
    fn simulate(
        &mut self,
        env: &mut Env,
        (inputs, f): (Values, TrustedCommit),
    ) -> Result<Endings<Values>, Failure> {
        let extractor = env.host(Extractor { f: f.clone(), oracle: env.oracle(), failure: None });
        let endings = self.0.activate(env, &inputs)?;
        for (&party, ending) in endings.iter().filter(|(party, _)| !env.is_corrupt(**party)) {
            let as_extracted = |view: Values| {
                let holds = f
                    .corrupt
                    .iter()
                    .all(|of| view.get(of).is_none_or(|v| f.open(*of).as_ref() == Some(v)));
                if holds { Ending::Output(()) } else { Ending::Abort }
            };
            f.deliver(party, ending.clone().and_then(as_extracted));
        }
        extractor.borrow().failure.map_or(Ok(endings), Err)
    }
}

#[cfg(test)]
mod tests {
    use uclab_runtime::registry::Spec;
    use uclab_runtime::sim::Simulation;
    use uclab_runtime::uc::Altered;

    use super::*;

    /// What the environment sees with server 3 corrupt, if everyone's view of `garbled` is wrong.
    fn observe(garbled: Option<u16>) -> Observation {
        let (spec, servers) =
            (Spec::new("commit", "").with(super::super::declare), PartyId::servers(3));
        let protocol = Protocol(spec.defaults().resolve(&()).unwrap());
        let change = |endings: &mut Endings<Values>| {
            for view in endings.values_mut().filter_map(Ending::output_mut) {
                if let Some(value) = garbled.and_then(|of| view.get_mut(&PartyId::server(of))) {
                    value.0[0] ^= 1;
                }
            }
        };
        let (mut world, mut seen) = (Altered { world: protocol.clone(), change }, None);
        let run = |env: &mut Env| seen = Some(protocol.environment(&mut world, env));
        Simulation::new(&spec, &servers).corrupt(&servers[2..]).run(run).unwrap();
        seen.unwrap()
    }

    #[test]
    fn every_test_of_the_environment_catches_its_case() {
        let sound = observe(None);
        assert!(sound.broken.is_empty());
        assert_eq!(observe(Some(1)).broken, ["honest-values-arrive"]);
        assert_eq!(observe(Some(3)).differences(&sound), ["values-changed"]);
    }
}
