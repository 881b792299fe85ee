//! The client's request, which is the same for all signing protocols.

pub(crate) mod blind;
pub(crate) mod policy;
pub(crate) mod public;

use std::time::Duration;

use blstrs::{G1Projective, Scalar};
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_primitives::bbs::{Scheme, Signature};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Check, Ctx, PartyId, Requirement, messages};
use zeroize::Zeroizing;

use crate::request::public::{Credential, Public, SIGNATURE_VERIFIES};
use crate::{WireScalar, committee};

const INDEX_OWNED: Check = Check::new(
    "index-owned",
    "Where clients own their indices, client k of c uses only those that are k - 1 modulo c",
);
const REQUEST_WELL_FORMED: Requirement = Requirement::new(
    "request-well-formed",
    "A request has the right number of messages and t distinct signers, among them its receiver \
     and every attribute's authority",
);

#[derive(Serialize, Deserialize)]
pub(crate) struct SignRequest {
    pub(crate) index: u64,
    pub(crate) signers: Vec<u16>,
    pub(crate) messages: Vec<WireScalar>,
}

messages!(SignRequest = "sign-request");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.with(wire::declare::<G1Projective>)
        .message::<SignRequest>()
        .requirement(&REQUEST_WELL_FORMED)
        .check(&INDEX_OWNED)
        .check(&SIGNATURE_VERIFIES)
}

/// The hidden attributes that one server vouches for: their positions, and its values for them.
pub(crate) type Records = Vec<(usize, Scalar)>;

/// The environment's input for one signature.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SignInput {
    /// The signature's id, and the presignature to use.
    pub(crate) index: u64,
    pub(crate) signers: Quorum,
    pub(crate) messages: Vec<Scalar>,
    /// What those are the hashes of, if they are.
    pub(crate) octets: Vec<Vec<u8>>,
    /// When it starts, among the orders that run together.
    pub(crate) offset: Duration,
    /// The signers that are to be told something else.
    pub(crate) exceptions: Vec<(PartyId, SignInput)>,
}

/// A valid request, as a server sees it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) index: u64,
    pub(crate) signers: Quorum,
    /// The attributes in the clear, which come after any hidden ones.
    pub(crate) messages: Vec<Scalar>,
    pub(crate) commitment: Option<G1Projective>,
}

/// What the client keeps until the signature arrives.
pub(crate) struct UnblindingState {
    messages: Vec<Scalar>,
    blinding: Option<Zeroizing<Scalar>>,
    /// What the signers have in place of the hidden messages.
    pub(crate) commitment: Option<G1Projective>,
}

impl SignInput {
    pub(crate) fn new(index: u64, signers: Quorum, messages: Vec<Scalar>) -> Self {
        Self {
            index,
            signers,
            messages,
            octets: Vec::new(),
            offset: Duration::ZERO,
            exceptions: Vec::new(),
        }
    }

    pub(crate) fn servers(&self) -> Vec<PartyId> {
        committee::parties(&self.signers)
    }

    /// The order as `server` is to hear it.
    pub(crate) fn at(&self, server: PartyId) -> &Self {
        self.exceptions.iter().find(|(party, _)| *party == server).map_or(self, |(_, order)| order)
    }

    /// What it asks for, with nothing hidden.
    pub(crate) fn job(&self) -> Job {
        let Self { index, signers, messages, .. } = self.clone();
        Job { index, signers, messages, commitment: None }
    }

    /// What it asks for, as the signers see it.
    pub(crate) fn job_behind(&self, public: &Public, commitment: Option<G1Projective>) -> Job {
        let messages = self.messages[Job::first_in_the_clear(public)..].to_vec();
        Job { messages, commitment, ..self.job() }
    }

    /// The client's side.
    pub(crate) async fn send(&self, ctx: &Ctx, public: &Public) -> Result<UnblindingState, Abort> {
        if let Some(blind) = &public.blind {
            return blind.send(ctx, &public.scheme, self).await;
        }
        let mut usual = self.servers();
        usual.retain(|&server| self.exceptions.iter().all(|(party, _)| *party != server));
        ctx.send_all(&usual, &self.job().request())?;
        self.exceptions.iter().try_for_each(|(to, order)| ctx.send(*to, &order.job().request()))?;
        Ok(UnblindingState::open(&self.messages))
    }
}

impl Job {
    /// The server's side.
    pub(crate) async fn receive(
        ctx: &Ctx,
        public: &Public,
        records: &Records,
    ) -> Result<Self, Abort> {
        match &public.blind {
            Some(blind) => blind.receive(ctx, public, records).await,
            None => Self::validate(ctx, public, ctx.recv(ctx.client()).await?, None),
        }
    }

    fn request(&self) -> SignRequest {
        let (signers, messages) = (self.signers.parties().to_vec(), wire::scalars(&self.messages));
        SignRequest { index: self.index, signers, messages }
    }

    fn validate(
        ctx: &Ctx,
        public: &Public,
        request: SignRequest,
        commitment: Option<G1Projective>,
    ) -> Result<Self, Abort> {
        let policy = public.blind.as_ref().map(|blind| &blind.policy);
        let in_the_clear = policy.map_or(public.scheme.attributes(), |policy| policy.in_the_clear);
        let signers = Quorum::new(&request.signers, public.t.into(), public.n.into())
            .filter(|signers| ctx.me().number().and_then(|me| signers.position(me)).is_some())
            .filter(|signers| {
                policy.is_none_or(|policy| policy.absent_authority(signers).is_none())
            })
            .filter(|_| request.messages.len() == in_the_clear);
        let signers = ctx.require(&REQUEST_WELL_FORMED, signers, ctx.client())?;
        let owner = public.index_owners.map(|owners| request.index % owners);
        let is_own = owner.is_none() || owner == ctx.client().client_position().map(u64::from);
        ctx.check(&INDEX_OWNED, is_own, ctx.client())?;
        Ok(Self {
            index: request.index,
            signers,
            messages: wire::values(&request.messages),
            commitment,
        })
    }

    /// The position of the first attribute in the clear.
    pub(crate) fn first_in_the_clear(public: &Public) -> usize {
        public.blind.as_ref().map_or(0, |blind| blind.policy.hidden)
    }

    /// `g1`, plus the commitment, plus the attributes in the clear in their generators.
    pub(crate) fn base(&self, public: &Public) -> G1Projective {
        self.base_in(&public.scheme, Self::first_in_the_clear(public))
    }

    /// The same for a task that cannot borrow all that is public.
    pub(crate) fn base_in(&self, scheme: &Scheme, first_in_the_clear: usize) -> G1Projective {
        let clear = scheme.attribute_sum(first_in_the_clear, &self.messages);
        self.commitment.iter().fold(scheme.origin() + clear, |sum, hidden| sum + hidden)
    }

    /// `factor` times the base, in constant time in the factor.
    pub(crate) fn times_base(&self, public: &Public, factor: &Scalar) -> G1Projective {
        match public.blind {
            Some(_) => self.base(public) * factor,
            None => public.scheme.times_base(factor, &self.messages),
        }
    }

    pub(crate) fn digest(&self) -> [u8; 32] {
        let request = uclab_runtime::codec::encode(&self.request());
        self.commitment
            .iter()
            .fold(Transcript::new("request").bytes(&request), Transcript::point)
            .digest()
    }
}

impl UnblindingState {
    /// For messages that the signers saw.
    pub(crate) fn open(messages: &[Scalar]) -> Self {
        Self { messages: messages.to_vec(), blinding: None, commitment: None }
    }

    /// The blinding joins s. The lean variant has none, and signs it as one more attribute.
    pub(crate) fn unblind(self, mut signature: Signature) -> Credential {
        let mut messages = self.messages;
        match (self.blinding, &mut signature.s) {
            (Some(blinding), Some(s)) => *s += *blinding,
            (blinding, _) => messages.extend(blinding.map(|blinding| *blinding)),
        }
        Credential { messages, signature }
    }
}
