//! One signer gives the multipliers other inputs than it should.

use k256::{ProjectivePoint, Scalar};
use uclab_blocks::commit::Copycat;
use uclab_blocks::keygen::SecretKey;
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::registry::{Attack, Spec, Target};

use crate::inverse::tree::Factors;
use crate::presign::{Gammas, Inputs, Opened};
use crate::sign::Assembled;

pub(crate) fn declare(spec: Spec) -> Spec {
    let known = "Makes the shared inverse 1, so that the signature's s gives away the key";
    let key = "Puts another key share into the multipliers";
    let inverse = "Puts another share of the inverse into the multipliers, and mends its Gamma 2";
    let copy = "Passes off an honest signer's commitments and openings as its own";
    spec.attack(Attack::new("known-inverse", known, |target| {
        target.needs("realize.inv", "tree")?;
        build(target, KnownInverse(Scalar::ONE))
    }))
    .attack(Attack::new("wrong-key-input", key, |target| build(target, WrongKey)))
    .attack(Attack::new("wrong-inverse-input", inverse, |target| {
        build(target, WrongInverse(Scalar::ZERO))
    }))
    .attack(Attack::new("copied-pad", copy, |target| Copycat::build(target, phase_of_pads(target))))
}

fn phase_of_pads(target: &Target) -> &'static str {
    match (target.settings.has_workload(), target.settings.choice("params.presign")) {
        (true, _) => "load",
        (false, "ahead") => "presign",
        (false, _) => "sign",
    }
}

fn build(target: &Target, attack: impl Adversary + 'static) -> Result<Box<dyn Adversary>, String> {
    let signers = target.settings.integers("params.signers").unwrap_or_default();
    let corrupt = target.corrupt.iter().filter(|party| signers.contains(&party.code()));
    (corrupt.count() == 1).then(|| Box::new(attack) as _).ok_or("corrupt exactly one signer".into())
}

/// Holds the pad, once it is open.
struct KnownInverse(Scalar);

impl Adversary for KnownInverse {
    fn decide(&mut self, port: &mut Port, decision: &mut Decision) {
        if let Some(Factors([_, padded_inverse])) = decision.value() {
            *padded_inverse = Scalar::ZERO;
        }
        if let Some(Inputs { own, multiplied }) = decision.value() {
            own[1] += Scalar::ONE;
            *multiplied = *own;
        }
        if let Some(Opened { pad, .. }) = decision.read() {
            self.0 = *pad;
        }
        if let Some(&Assembled { digest, r, s }) = decision.read() {
            port.claim(SecretKey((s * self.0 - digest) * r.invert().unwrap_or(Scalar::ZERO)));
        }
    }
}

struct WrongKey;

impl Adversary for WrongKey {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(Inputs { multiplied: [key, _], .. }) = decision.value() {
            *key += Scalar::ONE;
        }
    }
}

/// Holds its additive key share. The others' shares of w are off by the rest of the key, which it
/// knows in the exponent of G, and not in that of R.
struct WrongInverse(Scalar);

impl Adversary for WrongInverse {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(Inputs { multiplied: [key, inverse], .. }) = decision.value() {
            self.0 = *key;
            *inverse += Scalar::ONE;
        }
        if let Some(Gammas { values, public_key }) = decision.value() {
            values[1] += *public_key - ProjectivePoint::mul_by_generator(&self.0);
        }
    }
}
