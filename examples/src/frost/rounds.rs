//! The two rounds of RFC 9591, section 5, with the identifiable abort of section 5.4.

use serde::{Deserialize, Serialize};
use uclab::blocks::committee;
use uclab::blocks::keygen::KeyShare;
use uclab::blocks::signing::PublicKeys;
use uclab::blocks::wire;
use uclab::curves::curve25519_dalek::{RistrettoPoint, Scalar};
use uclab::primitives::sharing::Quorum;
use uclab::runtime::rand_core::Rng;
use uclab::runtime::{Abort, Bytes, Check, Ctx, Requirement, messages};

use super::suite::{Commitment, Nonces, Signature, Signing};

pub const COMMITMENT_NOT_IDENTITY: Requirement = Requirement::new(
    "commitment-not-identity",
    "Neither of a signer's nonces is zero",
);
pub const PACKAGE_WELL_FORMED: Requirement = Requirement::new(
    "package-well-formed",
    "A signing package has a valid commitment for each signer, and its receiver's own among them",
);
pub const SHARE_VERIFIES: Check = Check::new(
    "share-verifies",
    "A signature share fits its signer's commitment and public share",
);

/// The coordinator asks a signer for a commitment.
#[derive(Serialize, Deserialize)]
pub struct Start;

#[derive(Serialize, Deserialize)]
pub struct SigningPackage {
    message: Bytes,
    signers: Vec<u16>,
    commitments: Vec<Commitment>,
}

#[derive(Serialize, Deserialize)]
pub struct SignatureShare {
    share: wire::Scalar<Scalar>,
}

messages!(Start = "start", Commitment = "nonce-commitment");
messages!(
    SigningPackage = "signing-package",
    SignatureShare = "signature-share"
);

/// The coordinator's side.
pub async fn coordinate(
    ctx: &Ctx,
    keys: &PublicKeys<RistrettoPoint>,
    signers: &Quorum,
    message: &[u8],
) -> Result<Signature, Abort> {
    // Round one collects the commitments.
    let servers = committee::parties(signers);
    ctx.send_all(&servers, &Start)?;
    let received = ctx.gather::<Commitment>(&servers).await?;
    let commitments = Abort::collect(received.into_iter().map(|(from, commitment)| {
        let valid = Some(commitment).filter(Commitment::is_valid);
        ctx.require(&COMMITMENT_NOT_IDENTITY, valid, from)
    }))?;

    // Round two collects the shares.
    let package = SigningPackage {
        message: Bytes(message.to_vec()),
        signers: signers.parties().to_vec(),
        commitments,
    };
    ctx.send_all(&servers, &package)?;
    let signing = Signing::new(&keys.key, message, signers, &package.commitments);
    let shares = ctx.gather::<SignatureShare>(&servers).await?;
    let signature = signing.aggregate(shares.iter().map(|(_, sent)| sent.share.0));

    // The shares are checked one by one only if their sum is wrong, to find everyone who cheated.
    if !signature.verifies(&keys.key, message) {
        Abort::collect(shares.iter().enumerate().map(|(position, (from, sent))| {
            let public_share = &keys.shares[usize::from(signers.parties()[position]) - 1];
            let is_right = signing.share_verifies(position, &sent.share.0, public_share);
            ctx.check(&SHARE_VERIFIES, is_right, *from)
        }))?;
    }
    Ok(signature)
}

/// A signer's side. It returns the message that it has helped to sign.
pub async fn sign(ctx: &Ctx, key: &KeyShare<RistrettoPoint>) -> Result<Vec<u8>, Abort> {
    // Round one: the nonces live in this call alone, so they are never used twice.
    let coordinator = ctx.client();
    let Start = ctx.recv(coordinator).await?;
    let mut randomness = [[0; 32]; 2];
    ctx.rng().fill_bytes(randomness.as_flattened_mut());
    let nonces = Nonces::new(randomness, &key.secret);
    let commitment = nonces.commitment();
    ctx.send(coordinator, &commitment)?;

    // Round two.
    let package: SigningPackage = ctx.recv(coordinator).await?;
    let place = package.place_of(key, &commitment);
    let (signers, position) = ctx.require(&PACKAGE_WELL_FORMED, place, coordinator)?;
    let signing = Signing::new(
        &key.public_key,
        &package.message,
        &signers,
        &package.commitments,
    );
    let share = wire::Scalar(signing.share(position, nonces, &key.secret));
    ctx.send(coordinator, &SignatureShare { share })?;
    Ok(package.message.0)
}

impl SigningPackage {
    /// The signers, and where the holder of `key` stands among them with its `own` commitment.
    /// `None` if the package is not well formed.
    fn place_of(
        &self,
        key: &KeyShare<RistrettoPoint>,
        own: &Commitment,
    ) -> Option<(Quorum, usize)> {
        let signers = Quorum::new(
            &self.signers,
            self.commitments.len(),
            key.public_shares.len(),
        )?;
        let position = signers.position(key.number)?;
        let is_well_formed = signers.parties() == self.signers
            && self.commitments[position] == *own
            && self.commitments.iter().all(Commitment::is_valid);
        is_well_formed.then_some((signers, position))
    }
}
