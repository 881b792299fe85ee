//! Signing by the Zcash Foundation's crate frost-ristretto255, with the client as its coordinator.
//!
//! The crate has no network of its own. Each message is what its `serialize` gives, behind the eight
//! bytes of a length. The keys come from any realization of F_KG.

use std::collections::BTreeMap;

use frost_ristretto255::keys::{KeyPackage, PublicKeyPackage, SigningShare, VerifyingShare};
use frost_ristretto255::round1::SigningCommitments;
use frost_ristretto255::round2::SignatureShare;
use frost_ristretto255::{
    self as frost, CheaterDetection, Error, Identifier, Signature, SigningPackage, VerifyingKey,
};
use serde::{Deserialize, Serialize};
use uclab::blocks::committee;
use uclab::blocks::keygen::{KeyShare, number};
use uclab::blocks::signing::{PublicKeys, Scheme};
use uclab::curves::curve25519_dalek::RistrettoPoint;
use uclab::primitives::sharing::Quorum;
use uclab::runtime::registry::Spec;
use uclab::runtime::{Abort, Bytes, Ctx, PartyId, Requirement, messages};
use uclab_round_based::OlderRng;

const ACCEPTED: Requirement = Requirement::new(
    "frost-accepts",
    "The crate accepts a commitment, a package or a share as well formed",
);
const SHARE_VERIFIES: Requirement = Requirement::new(
    "share-verifies",
    "A signature share fits its signer's commitment and public share",
);

#[derive(Serialize, Deserialize)]
struct Start;

#[derive(Serialize, Deserialize)]
struct Commitments {
    bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Package {
    bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Share {
    bytes: Bytes,
}

messages!(Start = "start", Commitments = "nonce-commitment");
messages!(Package = "signing-package", Share = "signature-share");

#[derive(Clone)]
pub struct ZfFrost;

impl Scheme for ZfFrost {
    const NAME: &'static str = "zf-frost";
    const SUMMARY: &'static str = "FROST by the Zcash Foundation's crate frost-ristretto255";
    type Group = RistrettoPoint;
    type Signature = Bytes;

    fn declare(&self, spec: Spec) -> Spec {
        let spec = spec.message::<Start>().message::<Commitments>().message::<Package>();
        spec.message::<Share>().requirement(&ACCEPTED).requirement(&SHARE_VERIFIES)
    }

    async fn request(
        &self,
        ctx: &Ctx,
        keys: &PublicKeys<RistrettoPoint>,
        signers: &Quorum,
        message: &[u8],
    ) -> Result<Bytes, Abort> {
        // Round one collects the commitments.
        let servers = committee::parties(signers);
        ctx.send_all(&servers, &Start)?;
        let sent = ctx.gather::<Commitments>(&servers).await?;
        let commitments = parse_each(ctx, sent, |own| SigningCommitments::deserialize(&own.bytes))?;

        // Round two collects the shares.
        let package = SigningPackage::new(commitments, message);
        ctx.send_all(&servers, &Package { bytes: serialized(package.serialize()) })?;
        let sent = ctx.gather::<Share>(&servers).await?;
        let shares = parse_each(ctx, sent, |own| SignatureShare::deserialize(&own.bytes))?;

        // A deployment would keep its keys in the crate's types, so converting them is not charged.
        let keys = ctx.ideally(|| public_key_package(keys, signers));
        match frost::aggregate_custom(&package, &shares, &keys, CheaterDetection::AllCheaters) {
            Ok(signature) => Ok(serialized(signature.serialize())),
            Err(error) => {
                let cheaters = error.culprits();
                Abort::collect(servers.iter().map(|&server| {
                    let is_honest = !cheaters.contains(&identifier(number(server)));
                    ctx.require(&SHARE_VERIFIES, is_honest.then_some(()), server)
                }))?;
                ctx.require(&SHARE_VERIFIES, None, None)
            }
        }
    }

    async fn sign(&self, ctx: &Ctx, key: &KeyShare<RistrettoPoint>) -> Result<Vec<u8>, Abort> {
        let coordinator = ctx.client();
        let Start = ctx.recv(coordinator).await?;
        let threshold = ctx.members().len() as u16 - 1;
        let key = ctx.ideally(|| key_package(key, threshold));
        let (nonces, commitments) =
            frost::round1::commit(key.signing_share(), &mut OlderRng(ctx.rng()));
        ctx.send(coordinator, &Commitments { bytes: serialized(commitments.serialize()) })?;

        let Package { bytes } = ctx.recv(coordinator).await?;
        let package =
            ctx.require(&ACCEPTED, SigningPackage::deserialize(&bytes).ok(), coordinator)?;
        let share = frost::round2::sign(&package, &nonces, &key).ok();
        let share = ctx.require(&ACCEPTED, share, coordinator)?;
        ctx.send(coordinator, &Share { bytes: Bytes(share.serialize()) })?;
        Ok(package.message().clone())
    }

    fn verifies(&self, key: &RistrettoPoint, message: &[u8], signature: &Bytes) -> bool {
        Signature::deserialize(signature)
            .and_then(|signature| verifying_key(key).verify(message, &signature))
            .is_ok()
    }
}

/// What each signer has `sent`, as the crate reads it. Whoever sent what it refuses is blamed.
fn parse_each<M, T>(
    ctx: &Ctx,
    sent: Vec<(PartyId, M)>,
    parse: impl Fn(&M) -> Result<T, Error>,
) -> Result<BTreeMap<Identifier, T>, Abort> {
    let parsed = sent.iter().map(|(from, message)| {
        Ok((identifier(number(*from)), ctx.require(&ACCEPTED, parse(message).ok(), *from)?))
    });
    Ok(Abort::collect(parsed)?.into_iter().collect())
}

fn serialized(bytes: Result<Vec<u8>, Error>) -> Bytes {
    Bytes(bytes.expect("only the identity has no encoding, and the crate has refused it before"))
}

fn identifier(number: u16) -> Identifier {
    number.try_into().expect("servers count from 1")
}

fn verifying_key(key: &RistrettoPoint) -> VerifyingKey {
    VerifyingKey::deserialize(key.compress().as_bytes()).expect("a key is not the identity")
}

fn verifying_share(shares: &[RistrettoPoint], number: u16) -> VerifyingShare {
    let share = shares[usize::from(number) - 1].compress();
    VerifyingShare::deserialize(share.as_bytes()).expect("a public share is not the identity")
}

fn key_package(key: &KeyShare<RistrettoPoint>, threshold: u16) -> KeyPackage {
    KeyPackage::new(
        identifier(key.number),
        SigningShare::deserialize(key.secret.as_bytes()).expect("both libraries have one field"),
        verifying_share(&key.public_shares, key.number),
        verifying_key(&key.public_key),
        threshold,
    )
}

fn public_key_package(keys: &PublicKeys<RistrettoPoint>, signers: &Quorum) -> PublicKeyPackage {
    let share = |&number: &u16| (identifier(number), verifying_share(&keys.shares, number));
    let shares = signers.parties().iter().map(share).collect();
    PublicKeyPackage::new(shares, verifying_key(&keys.key), Some(signers.parties().len() as u16))
}
