//! Attacks that apply to both threshold protocols.

use blstrs::{G1Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::bbs::Signature;
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use crate::issuance::{self, Forgery};
use crate::request::blind::Commitment;
use crate::request::public::Credential;

pub(crate) fn declare(spec: Spec) -> Spec {
    let summary = "Hides a change to a public attribute in the commitment of a blind request";
    spec.attack(Attack::new("unproved-commitment", summary, Smuggler::build))
}

/// Two signatures with one e lie on a line, and so does a third that nobody asked for.
#[derive(Default)]
pub(crate) struct Extrapolator(Vec<Credential>);

impl Extrapolator {
    pub(crate) fn check(target: &Target) -> Result<(), String> {
        target.needs_client()?;
        let enough = target.settings.integer::<u64>("params.signatures") >= 2
            || target.settings.has_workload();
        enough.then_some(()).ok_or_else(|| "set signatures = 2".into())
    }

    /// Collects the corrupt client's signatures, and claims `2 * second - first` for each such pair.
    pub(crate) fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        let Some(second) = decision.read::<Credential>() else { return };
        if let Some(first) = self.0.iter().find(|first| first.signature.e == second.signature.e) {
            let beyond = |(first, second): (&Scalar, &Scalar)| second.double() - first;
            let (one, two) = (&first.signature, &second.signature);
            let signature = Signature {
                a: two.a.double() - one.a,
                e: two.e,
                s: one.s.as_ref().zip(two.s.as_ref()).map(beyond),
            };
            port.claim(Forgery::new(
                first.messages.iter().zip(&second.messages).map(beyond).collect(),
                signature,
            ));
        }
        self.0.push(second.clone());
    }
}

struct Smuggler {
    /// The first attribute in the clear, and its generator.
    position: usize,
    generator: G1Projective,
}

impl Smuggler {
    fn build(target: &Target) -> Result<Box<dyn Adversary>, String> {
        target.needs_client()?;
        let settings = &target.settings;
        let hidden = settings
            .optional("params.hidden")
            .filter(|_| settings.choice("params.blind") != "none");
        let position = hidden.filter(|&hidden| hidden < settings.integer("params.attributes"));
        let position =
            position.ok_or(r#"set blind = "partial", with `hidden` below `attributes`"#)?;
        Ok(Box::new(Self {
            position,
            generator: issuance::scheme(settings).attribute_generators()[position],
        }))
    }
}

impl Adversary for Smuggler {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if let Some(Commitment(commitment)) = decision.value() {
            *commitment += self.generator;
        }
        if let Some(credential) = decision.value::<Credential>() {
            credential.messages[self.position] += Scalar::ONE;
            port.claim(Forgery(credential.clone()));
        }
    }
}
