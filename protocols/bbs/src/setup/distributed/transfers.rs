//! Shares of one party's choices times the other's values, over OT. Either can make them wrong.

use blstrs::Scalar;
use ff::Field;
use serde::{Deserialize, Serialize};
use subtle::ConditionallySelectable;
use uclab_blocks::ot::{OtExtension, OtReceiver, OtSender, Rows};
use uclab_primitives::ot::{BlockHash, bit_mask};
use uclab_primitives::{Transcript, WideField, digits};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Requirement, messages};

pub(super) const SETUP_WELL_FORMED: Requirement = Requirement::new(
    "setup-well-formed",
    "A message of the distributed setup has the agreed number of valid entries",
);

#[derive(Serialize, Deserialize)]
pub(super) struct Corrections {
    pub(super) values: Bytes,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Shares {
    pub(super) values: Bytes,
}

messages!(Corrections = "setup-corrections", Shares = "setup-shares");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<Corrections>().message::<Shares>().requirement(&SETUP_WELL_FORMED)
}

/// What a party is about to open of a value that it shares with its peer.
pub(super) struct OwnShares(pub(super) Vec<u8>);

/// OT with one peer, in both directions.
pub(super) struct Peer {
    id: PartyId,
    sender: Box<dyn OtSender>,
    receiver: Box<dyn OtReceiver>,
}

fn direction(ctx: &Ctx, sender: PartyId, receiver: PartyId) -> Ctx {
    ctx.among(format_args!("from-{sender}"), &[sender, receiver])
}

/// `width` blocks for each of the first `count` rows, xor `offset`.
fn pads(ot: &Rows, count: usize, offset: u128, width: usize) -> Vec<u128> {
    let hash = BlockHash::new(&Transcript::new("setup pads").bytes(&ot.binding));
    hash.stretch(ot.rows.iter().take(count).map(|row| row ^ offset), width)
}

fn scalar_pads(ot: &Rows, count: usize, offset: u128) -> Vec<Scalar> {
    pads(ot, count, offset, 3).as_chunks().0.iter().copied().map(Scalar::from_wide).collect()
}

fn encode(scalars: impl Iterator<Item = Scalar>) -> Vec<u8> {
    Vec::from_iter(scalars.map(|scalar| scalar.to_bytes_le())).into_flattened()
}

impl Peer {
    pub(super) async fn connect(ctx: &Ctx, ot: &dyn OtExtension) -> Result<Self, Abort> {
        let (me, id) = (ctx.me(), ctx.others()[0]);
        let (sender, receiver) = ctx
            .both(
                async |ctx| ot.sender(direction(ctx, me, id)).await,
                async |ctx| ot.receiver(direction(ctx, id, me)).await,
            )
            .await?;
        Ok(Self { id, sender, receiver })
    }

    async fn choose(&self, ctx: &Ctx, bits: &[bool]) -> Result<Rows, Abort> {
        let pack =
            |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        self.receiver
            .extend(direction(ctx, self.id, ctx.me()), &Vec::from_iter(bits.chunks(8).map(pack)))
            .await
    }

    async fn be_chosen(&self, ctx: &Ctx, count: usize) -> Result<Rows, Abort> {
        self.sender.extend(direction(ctx, ctx.me(), self.id), count.div_ceil(8)).await
    }

    fn sized(&self, ctx: &Ctx, bytes: Bytes, length: usize) -> Result<Bytes, Abort> {
        ctx.require(&SETUP_WELL_FORMED, Some(bytes).filter(|bytes| bytes.len() == length), self.id)
    }

    fn decode(&self, ctx: &Ctx, bytes: &[u8]) -> Result<Vec<Scalar>, Abort> {
        let scalars =
            bytes.as_chunks().0.iter().map(|bytes| Scalar::from_bytes_le(bytes).into_option());
        ctx.require(&SETUP_WELL_FORMED, scalars.collect(), self.id)
    }

    /// Xor shares of each own bit times the peer's value, and the other way round, added up. Only
    /// the lowest `bytes` of each count.
    pub(super) async fn cross_blocks(
        &self,
        ctx: &Ctx,
        bits: &[bool],
        values: &[u128],
        bytes: usize,
    ) -> Result<Vec<u128>, Abort> {
        let (count, chosen) = (bits.len(), self.choose(ctx, bits).await?);
        let offered = self.be_chosen(ctx, count).await?;
        let [zero, one] = [0, self.sender.delta()].map(|offset| pads(&offered, count, offset, 1));
        let corrections = (0..count)
            .flat_map(|k| (zero[k] ^ one[k] ^ values[k]).to_le_bytes().into_iter().take(bytes));
        ctx.send(self.id, &Corrections { values: Bytes(corrections.collect()) })?;
        let corrections =
            self.sized(ctx, ctx.recv::<Corrections>(self.id).await?.values, count * bytes)?;
        let corrections = corrections
            .chunks(bytes)
            .map(|bytes| bytes.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte)));
        let shares = pads(&chosen, count, 0, 1).into_iter().zip(corrections).enumerate();
        Ok(shares
            .map(|(k, (pad, correction))| zero[k] ^ pad ^ correction & bit_mask(bits[k].into(), 0))
            .collect())
    }

    /// Additive shares of each of `values` times the peer's bit in the same place.
    pub(super) async fn offer_scalars(
        &self,
        ctx: &Ctx,
        values: &[Scalar],
    ) -> Result<Vec<Scalar>, Abort> {
        let (count, offered) = (values.len(), self.be_chosen(ctx, values.len()).await?);
        let [zero, one] =
            [0, self.sender.delta()].map(|offset| scalar_pads(&offered, count, offset));
        let corrections = (0..count).map(|k| values[k] + zero[k] - one[k]);
        ctx.send(self.id, &Corrections { values: Bytes(encode(corrections)) })?;
        Ok(zero.into_iter().map(|pad| -pad).collect())
    }

    /// The other side of [`Self::offer_scalars`].
    pub(super) async fn select_scalars(
        &self,
        ctx: &Ctx,
        bits: &[bool],
    ) -> Result<Vec<Scalar>, Abort> {
        let chosen = self.choose(ctx, bits).await?;
        let Corrections { values } = ctx.recv(self.id).await?;
        let corrections = self.decode(ctx, &self.sized(ctx, values, 32 * bits.len())?)?;
        let share = |((pad, correction), &bit): ((Scalar, Scalar), &bool)| {
            pad + Scalar::conditional_select(&Scalar::ZERO, &correction, u8::from(bit).into())
        };
        Ok(scalar_pads(&chosen, bits.len(), 0)
            .into_iter()
            .zip(corrections)
            .zip(bits)
            .map(share)
            .collect())
    }

    /// Additive shares of each of `values` times the peer's one factor.
    pub(super) async fn offer_products(
        &self,
        ctx: &Ctx,
        values: &[Scalar],
    ) -> Result<Vec<Scalar>, Abort> {
        let offered = self.be_chosen(ctx, digits::TRANSFERS).await?;
        let (shares, message) =
            ctx.span("multiply", || digits::offer(&offered, self.sender.delta(), values));
        ctx.send(self.id, &Corrections { values: Bytes(message) }).map(|()| shares)
    }

    /// The other side of [`Self::offer_products`], for so many values.
    pub(super) async fn select_products(
        &self,
        ctx: &Ctx,
        factor: &Scalar,
        count: usize,
    ) -> Result<Vec<Scalar>, Abort> {
        let choices = digits::choices(factor);
        let chosen = self.receiver.extend(direction(ctx, self.id, ctx.me()), &*choices).await?;
        let Corrections { values } = ctx.recv(self.id).await?;
        let shares = ctx.span("multiply", || digits::select(&chosen, factor, count, &values));
        ctx.require(&SETUP_WELL_FORMED, shares, self.id)
    }

    /// Sends this party's shares. Returns them, and the peer's.
    async fn swap(&self, ctx: &Ctx, own: Vec<u8>) -> Result<[Bytes; 2], Abort> {
        let OwnShares(own) = ctx.choose(OwnShares(own)).await;
        let own = Shares { values: Bytes(own) };
        ctx.send(self.id, &own)?;
        let theirs =
            self.sized(ctx, ctx.recv::<Shares>(self.id).await?.values, own.values.len())?;
        Ok([own.values, theirs])
    }

    /// The bytes of which the two parties have xor shares.
    pub(super) async fn open_bytes(&self, ctx: &Ctx, own: Vec<u8>) -> Result<Vec<u8>, Abort> {
        let [own, theirs] = self.swap(ctx, own).await?;
        Ok(own.iter().zip(theirs.iter()).map(|(own, theirs)| own ^ theirs).collect())
    }

    /// The scalars of which the two parties have additive shares.
    pub(super) async fn open_scalars(
        &self,
        ctx: &Ctx,
        own: &[Scalar],
    ) -> Result<Vec<Scalar>, Abort> {
        let [own, theirs] = self.swap(ctx, encode(own.iter().copied())).await?;
        let (own, theirs) = (self.decode(ctx, &own)?, self.decode(ctx, &theirs)?);
        Ok(own.iter().zip(theirs).map(|(own, theirs)| own + theirs).collect())
    }
}
