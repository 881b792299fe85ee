//! What all BBS+ protocols have in common: their parameters, key generation and artifacts.

use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use serde_json::{Value, json};
use uclab_blocks::{keygen, wire};
use uclab_primitives::bbs::{PublicKey, Scheme, Signature, Variant};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Invalid, Kind, Parameter, Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Env, Outputs, PartyId};

use crate::KeyShare;
use crate::request::{self, Order};

const MAX_SERVERS: u64 = 256;
const DEFAULT_SERVERS: u16 = 3;

const SIGNATURE_VERIFIES: Check =
    Check::new("signature-verifies", "The assembled signature is valid under the public key");

/// Who signs what.
pub(crate) struct Issuance {
    pub(crate) n: u16,
    pub(crate) t: u16,
    pub(crate) signers: Quorum,
    pub(crate) signatures: u64,
    pub(crate) variant: Variant,
    attributes: usize,
}

/// What everyone knows after key generation.
pub(crate) struct Public {
    pub(crate) n: u16,
    pub(crate) t: u16,
    pub(crate) scheme: Scheme,
    pub(crate) key: PublicKey,
}

pub(crate) fn declare(spec: Spec) -> Spec {
    let servers = 1..=MAX_SERVERS;
    let n = "Servers. Defaults to t, or to 3";
    let t = "Servers needed to sign. Defaults to n";
    let signers = "The t servers that sign. Defaults to the first t";
    let signatures = "Requests per run, one after another";
    let variant = "Signatures are (A, e, s), or (A, e) if lean";
    spec.parameter(Parameter::new("n", Kind::Integer(servers.clone()), n))
        .parameter(Parameter::new("t", Kind::Integer(servers.clone()), t))
        .parameter(Parameter::new("signers", Kind::Integers(servers), signers))
        .parameter(Parameter::integer("attributes", 1..=65_535, 1, "Messages per signature"))
        .parameter(Parameter::integer("signatures", 0..=1 << 24, 1, signatures))
        .parameter(Parameter::choice("variant", &["bbs+", "lean"], variant))
        .phase("keygen")
        .with(wire::declare::<G1Projective>)
        .with(keygen::declare::<G2Projective>)
        .with(request::declare)
        .check(&SIGNATURE_VERIFIES)
}

impl Issuance {
    pub(crate) fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        let (n, t) = (settings.optional::<u16>("params.n"), settings.optional("params.t"));
        let n = n.or(t).unwrap_or(DEFAULT_SERVERS);
        let t = t.unwrap_or(n);
        if t > n {
            let cause = format!("the threshold t = {t} is greater than the n = {n} servers");
            return Err(Invalid::new(
                "params.t",
                cause,
                format!("lower t to {n}, or raise n to {t}"),
            ));
        }
        let signers =
            settings.integers("params.signers").unwrap_or_else(|| (1..=t.into()).collect());
        settings.set("params.n", n);
        settings.set("params.t", t);
        settings.set("params.signers", signers.clone());
        let lean = settings.choice("params.variant") == "lean";
        Ok(Self {
            n,
            t,
            signers: quorum("params.signers", &signers, t, n)?,
            signatures: settings.integer("params.signatures"),
            variant: if lean { Variant::Lean } else { Variant::Plus },
            attributes: settings.integer("params.attributes"),
        })
    }

    pub(crate) fn servers(&self) -> Vec<PartyId> {
        PartyId::servers(self.n)
    }

    /// What the results of the signing phases take up.
    pub(crate) fn memory(&self) -> u64 {
        let per_signature = 1500 + 300 * self.attributes as u64 + 400 * u64::from(self.t);
        self.signatures * per_signature + 8000 * u64::from(self.n).pow(2)
    }

    /// The `keygen` phase. `None` if an honest server got no key, so that nothing can follow.
    pub(crate) fn generate_key(
        &self,
        env: &mut Env,
        settings: &Settings,
    ) -> Option<(Public, Outputs<KeyShare>)> {
        let keygen = keygen::realize::<G2Projective>(env, settings, self.t);
        let shares =
            env.phase("keygen", &self.servers(), async |ctx| keygen.generate(ctx.clone()).await);
        // The client learns the key from a source that it trusts, not from the signers.
        let key = shares.iter().next().filter(|_| shares.complete())?.1.public_key;
        let scheme = Scheme::new(self.variant, self.attributes);
        env.publish("public_key", hex::encode(key.to_compressed()).into());
        env.publish("generators", scheme.generators().iter().map(point_hex).collect());
        env.publish("signatures", json!([]));
        Some((Public { n: self.n, t: self.t, scheme, key: PublicKey::new(key) }, shares))
    }

    /// One `sign` phase per request. `sign` returns the signature at the parties that get it.
    pub(crate) fn sign_all(
        &self,
        env: &mut Env,
        with_client: bool,
        sign: impl AsyncFn(&Ctx, &Order) -> Result<Option<Signature>, Abort>,
    ) {
        let mut rng = env.rng("messages");
        let mut signatures = Vec::new();
        for index in 0..self.signatures {
            let messages = (0..self.attributes).map(|_| Scalar::random(&mut rng)).collect();
            let order = Order { index, signers: self.signers.clone(), messages };
            let mut members = order.servers();
            members.extend(with_client.then_some(PartyId::CLIENT));
            let outputs = env.phase("sign", &members, async |ctx| sign(ctx, &order).await);
            // What a cheating signer keeps for itself is no output of the protocol.
            let all_corrupt = members.iter().all(|&party| env.is_corrupt(party));
            let counts = |party| party == PartyId::CLIENT || all_corrupt || !env.is_corrupt(party);
            let signature =
                outputs.iter().find_map(|(party, out)| out.as_ref().filter(|_| counts(party)));
            signatures.extend(signature.map(|signature| artifact(&order.messages, signature)));
        }
        env.publish("signatures", signatures.into());
    }
}

impl Public {
    /// The last step of every protocol. A failure does not show who cheated.
    pub(crate) fn accept(
        &self,
        ctx: &Ctx,
        messages: &[Scalar],
        signature: Signature,
    ) -> Result<Signature, Abort> {
        let valid = ctx.span("verify", || self.scheme.verify(&self.key, messages, &signature));
        ctx.check(&SIGNATURE_VERIFIES, valid, None).map(|()| signature)
    }
}

fn quorum(key: &str, signers: &[u64], t: u16, n: u16) -> Result<Quorum, Invalid> {
    let numbers: Vec<u16> = signers.iter().map(|&signer| signer as u16).collect();
    Quorum::new(&numbers, t.into(), n.into()).ok_or_else(|| {
        let repeated = (0..numbers.len()).find(|&i| numbers[..i].contains(&numbers[i]));
        let cause = match (repeated, numbers.iter().find(|&&signer| signer > n)) {
            (Some(i), _) => format!("signer {} is repeated", numbers[i]),
            (_, Some(signer)) => format!("there is no server {signer}, as n = {n}"),
            _ => format!("{} signers are listed, but t = {t}", numbers.len()),
        };
        let example: Vec<u16> = (1..=t).collect();
        Invalid::new(key, cause, format!("list {t} distinct servers out of 1 to {n}: {example:?}"))
    })
}

fn point_hex(point: &G1Projective) -> String {
    hex::encode(point.to_compressed())
}

fn scalar_hex(scalar: &Scalar) -> String {
    hex::encode(scalar.to_bytes_be())
}

fn artifact(messages: &[Scalar], Signature { a, e, s }: &Signature) -> Value {
    let messages: Vec<String> = messages.iter().map(scalar_hex).collect();
    let mut artifact = json!({ "messages": messages, "a": point_hex(a), "e": scalar_hex(e) });
    if let Some(s) = s {
        artifact["s"] = scalar_hex(s).into();
    }
    artifact
}
