//! F_ECDSA (Functionality 6) against the protocol, over ideal F_KG, F_Inv, F_2PMul and F_Com.

mod functionality;
mod simulator;
#[cfg(test)]
mod tests;

use functionality::Ecdsa;
use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use simulator::Simulator;
use uclab_blocks::keygen::{self, SecretKey};
use uclab_runtime::deployment::Deployment;
use uclab_runtime::registry::Layer;
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, IdealWorld, Observation, Side, World,
};
use uclab_runtime::{Env, Outputs};

use crate::deployment::{Plan, Server, Signers, draw_message};
use crate::sign::verifies;

pub(crate) const LAYER: Layer = Layer::new(
    "ecdsa",
    "Protocol 4 against F_ECDSA, with the simulator of Appendix D",
    &[
        ("realize.keygen", "ideal"),
        ("realize.inv", "ideal"),
        ("realize.mul", "ideal"),
        ("realize.commit", "ideal"),
    ],
);

enum Input {
    Setup,
    Sign([u8; 32]),
}

#[derive(Clone, PartialEq)]
enum Output {
    Key(ProjectivePoint),
    Signature(Signature),
}

struct RealWorld<'a> {
    run: &'a Plan,
    /// Once there is a key.
    deployed: Option<(Signers<'a>, Outputs<Server>)>,
    /// The signatures that have been asked for.
    requests: u64,
}

impl<'a> RealWorld<'a> {
    fn new(run: &'a Plan) -> Self {
        Self { run, deployed: None, requests: 0 }
    }

    fn sign(&mut self, env: &mut Env, message: [u8; 32]) -> Option<Endings<Output>> {
        let (signers, servers) = self.deployed.as_ref()?;
        let mut run = |request| {
            let serve =
                async |ctx: &_, input: &_| signers.serve(ctx, servers.own(ctx), input).await;
            env.requests(&[request], serve).swap_remove(0)
        };
        if let Some(presigning) = signers.ahead(self.requests) {
            run(presigning);
        }
        let outputs = run(self.run.request_without_client(self.requests, message));
        self.requests += 1;
        Some(outputs.select(&self.run.signers(), |own| *own).endings(|own| Output::Signature(*own)))
    }
}

impl World<Input, Output> for RealWorld<'_> {
    fn activate(&mut self, env: &mut Env, input: &Input) -> Result<Endings<Output>, Failure> {
        Ok(match input {
            Input::Setup => {
                let keys = self.run.committee.generate_key(env);
                if let Some(public_key) = keygen::public_key(env, &keys) {
                    self.deployed =
                        Some((Signers { plan: self.run, public_key }, self.run.set_up(env, &keys)));
                }
                keys.endings(|key| Output::Key(key.public_key))
            }
            Input::Sign(message) => self.sign(env, *message).unwrap_or_default(),
        })
    }
}

pub(crate) struct Worlds<'a>(pub(crate) &'a Plan);

impl Comparison for Worlds<'_> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let mut real = RealWorld::new(self.0);
        match side {
            Side::Real => environment(self.0, &mut real, env),
            Side::Ideal => environment(
                self.0,
                &mut IdealWorld(Ecdsa::new(env.rng("ecdsa")), Simulator::new(real)),
                env,
            ),
        }
    }
}

fn environment(run: &Plan, world: &mut dyn World<Input, Output>, env: &mut Env) -> Observation {
    let mut seen = Observation::default();
    let keys = seen.activate(world, env, &Input::Setup);
    let honest = Vec::from_iter(
        keys.iter().filter(|(party, _)| !env.is_corrupt(**party)).map(|(_, e)| e.output()),
    );
    let (Some(&Some(&Output::Key(key))), false) = (honest.first(), honest.contains(&None)) else {
        return seen;
    };
    seen.distinguisher(
        "parties-agree",
        keys.values().flat_map(Ending::output).all(|k| *k == Output::Key(key)),
    );
    let (mut verdicts, mut nonces) = (String::new(), Vec::new());
    let mut rng = env.rng("messages");
    for _ in 0..run.signatures {
        let message = draw_message(&mut rng);
        let mut obtained = Vec::new();
        for (party, ending) in seen.activate(world, env, &Input::Sign(message)) {
            let Ending::Output(Output::Signature(signature)) = ending else { continue };
            let valid = verifies(&key, &message, &signature);
            seen.invariant("outputs-valid", valid || env.is_corrupt(party));
            verdicts +=
                &format!("{party}:{valid}:{} ", obtained.iter().all(|other| *other == signature));
            obtained.push(signature);
        }
        nonces.extend(obtained.first().map(|signature| signature.r().to_bytes()));
    }
    let claims = env.claims::<SecretKey<Scalar>>();
    seen.distinguisher(
        "secret-key-known",
        claims.iter().any(|x| ProjectivePoint::mul_by_generator(&x.0) == key),
    );
    seen.distinguisher("signatures-verify", verdicts);
    seen.distinguisher("r-repeats", (0..nonces.len()).any(|k| nonces[..k].contains(&nonces[k])));
    seen.distinguisher("r-parity", nonces.first().map_or(0, |r| r[31] & 1));
    seen
}
