//! The environment for signing, and the real world that it talks to. Simulators host that same
//! world inside themselves.

use blstrs::G2Projective;
use group::Group;
use uclab_blocks::keygen::SecretKey;
use uclab_primitives::bbs::PublicKey;
use uclab_runtime::deployment::Deployment;
use uclab_runtime::registry::Invalid;
use uclab_runtime::uc::{Ending, Endings, Failure, Observation, World};
use uclab_runtime::{Ctx, Env, Outputs, PartyId};

use crate::issuance::deployment::Issuer;
use crate::issuance::{self, Forgery, Issuance, SetUp, SignOutcome, SigningCode};
use crate::request::SignInput;
use crate::request::public::{Credential, Public};

#[derive(Clone)]
pub(crate) enum Input {
    KeyGen,
    Sign(SignInput),
    Verify(Credential),
}

#[derive(Clone, PartialEq)]
pub(crate) enum Output {
    Key(G2Projective),
    Signed(SignOutcome),
    Valid(bool),
}

/// An honest party that is asked to verify. It takes no other part.
pub(crate) const VERIFIER: PartyId = PartyId::server(u16::MAX);

/// Refuses the variant that no ideal world has.
pub(super) fn admit_variant(issuance: &Issuance) -> Result<(), Invalid> {
    if issuance::attributes::is_ietf(&issuance.settings) {
        let cause = "the ideal functionality has generators that do not depend on the key";
        return Err(Invalid::new(
            "params.variant",
            cause,
            r#"compare "lean", which runs the same protocol"#,
        ));
    }
    Ok(())
}

/// Refuses what the functionalities of the two papers do not have.
pub(crate) fn admit(issuance: &Issuance) -> Result<(), Invalid> {
    admit_variant(issuance)?;
    let cause = "the ideal functionality has no blind interface";
    let error = || Invalid::new("params.blind", cause, r#"set distinguish.layer = "blind""#);
    issuance.policy.is_none().then_some(()).ok_or_else(error)
}

pub(crate) struct RealWorld<'a, P: SigningCode> {
    issuance: &'a Issuance,
    protocol: &'a P,
    /// Once key generation and setup have succeeded.
    pub(crate) deployed: Option<(Public, Outputs<P::State>)>,
}

impl<'a, P: SigningCode> RealWorld<'a, P> {
    pub(crate) fn new(issuance: &'a Issuance, protocol: &'a P) -> Self {
        Self { issuance, protocol, deployed: None }
    }

    fn deploy(&mut self, env: &mut Env) -> Endings<Output> {
        let keys = self.issuance.committee.generate_key(env);
        let mut endings = keys.endings(|key| Output::Key(key.public_key));
        if let Some(key) = uclab_blocks::keygen::public_key(env, &keys) {
            let SetUp { states, endings: set_up, .. } = self.protocol.set_up(env, &keys, 0);
            for (party, ending) in &mut endings {
                *ending = set_up[party].clone().and_then(|()| ending.clone());
            }
            self.deployed = states.map(|states| (self.issuance.public(env, key), states));
        }
        endings
    }
}

impl<P: SigningCode> World<Input, Output> for RealWorld<'_, P> {
    fn activate(&mut self, env: &mut Env, input: &Input) -> Result<Endings<Output>, Failure> {
        Ok(match (input, &self.deployed) {
            (Input::KeyGen, _) => self.deploy(env),
            (Input::Sign(order), Some((public, states))) => {
                let issuer =
                    Issuer { issuance: self.issuance, code: self.protocol, public, batch: None };
                let request = issuer.request_for(order.clone(), PartyId::CLIENT);
                let serve =
                    async |ctx: &Ctx, input: &_| issuer.serve(ctx, states.own(ctx), input).await;
                let members = request.members();
                let outputs = env.requests(&[request], serve).swap_remove(0);
                outputs
                    .select(&members, |output| output.signed().cloned())
                    .endings(|done| Output::Signed(done.clone()))
            }
            (Input::Verify(credential), Some((public, _))) => {
                [(VERIFIER, Ending::Output(Output::Valid(public.verifies(credential))))].into()
            }
            (_, None) => Endings::new(),
        })
    }
}

/// Generates a key, makes the scenario's requests one at a time, and has every signature verified
/// that a party or the adversary comes up with.
pub(crate) fn environment(
    issuance: &Issuance,
    world: &mut dyn World<Input, Output>,
    env: &mut Env,
) -> Observation {
    let mut seen = Observation::default();
    let keys = seen.activate(world, env, &Input::KeyGen);
    let honest = Vec::from_iter(
        keys.iter().filter(|(party, _)| !env.is_corrupt(**party)).map(|(_, e)| e.output()),
    );
    let (Some(&Some(&Output::Key(key))), false) = (honest.first(), honest.contains(&None)) else {
        return seen;
    };
    seen.invariant("honest-parties-agree", honest.iter().all(|other| *other == honest[0]));
    seen.distinguisher(
        "corrupt-parties-agree",
        keys.values().flat_map(Ending::output).all(|k| *k == Output::Key(key)),
    );

    let (scheme, public_key) = (issuance::scheme(&issuance.settings), PublicKey::new(key));
    let (mut obtained, mut verified) = (Vec::new(), String::new());
    for order in issuance.script.groups(env.rng("messages")).flatten() {
        let mut of_this_request = Vec::new();
        for (party, ending) in seen.activate(world, env, &Input::Sign(order.clone())) {
            let Ending::Output(Output::Signed(SignOutcome::Credential(credential))) = ending else {
                continue;
            };
            let valid = scheme.verify(&public_key, &credential.messages, &credential.signature)
                && credential.messages.starts_with(&order.at(party).messages);
            seen.invariant("outputs-valid", valid || env.is_corrupt(party));
            verified += &format!("{party}:{} ", verify(&mut seen, world, env, &credential));
            of_this_request.push(credential.signature.e);
        }
        obtained.extend(of_this_request.first());
    }
    let forgeries = env.claims::<Forgery>();
    let forged = forgeries
        .iter()
        .any(|Forgery(claim)| verify(&mut Observation::default(), world, env, claim));
    seen.distinguisher("forgery-verifies", forged);
    let claims = env.claims::<SecretKey<blstrs::Scalar>>();
    seen.distinguisher(
        "secret-key-known",
        claims.iter().any(|x| G2Projective::generator() * x.0 == key),
    );
    seen.distinguisher("signatures-verify", verified);
    seen.distinguisher(
        "e-repeats",
        (0..obtained.len()).any(|k| obtained[..k].contains(&obtained[k])),
    );
    seen.distinguisher(
        "e-parity",
        obtained.first().map_or(0, |e: &blstrs::Scalar| e.to_bytes_le()[0] & 1),
    );
    seen
}

fn verify(
    seen: &mut Observation,
    world: &mut dyn World<Input, Output>,
    env: &mut Env,
    credential: &Credential,
) -> bool {
    let endings = seen.activate(world, env, &Input::Verify(credential.clone()));
    endings.get(&VERIFIER).and_then(Ending::output) == Some(&Output::Valid(true))
}
