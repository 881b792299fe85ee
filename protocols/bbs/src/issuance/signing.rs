//! The code that sets one BBS+ protocol apart from the others.

use blstrs::G2Projective;
use serde::{Deserialize, Serialize};
use uclab_runtime::uc::Endings;
use uclab_runtime::{Abort, Ctx, Env, Outputs};

use crate::KeyShare;
use crate::request::public::{Credential, Public};
use crate::request::{Job, Records, SignInput};

/// One party's input to a signature.
#[derive(Serialize, Deserialize)]
pub(crate) enum Part {
    /// The client knows the whole request.
    Client(SignInput),
    /// A server learns the request from the client, and has only its own records.
    Server(Records),
    /// Without a client, each signer is told what to sign.
    Signer(SignInput),
}

/// How a party's part in a signature ends.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum SignOutcome {
    /// A server has answered this request.
    Served(Job),
    Credential(Credential),
}

impl SignOutcome {
    pub(crate) fn credential(&self) -> Option<&Credential> {
        if let Self::Credential(credential) = self { Some(credential) } else { None }
    }
}

/// How the phases between key generation and signing have ended.
pub(crate) struct SetUp<State> {
    /// `None` unless every honest party got through.
    pub(crate) states: Option<Outputs<State>>,
    /// How each party ended the interactive one among them.
    pub(crate) endings: Endings<()>,
    /// The indices in a batch, if they can run out.
    pub(crate) batch: Option<u64>,
    /// The servers' public key shares, if clients have to know them.
    pub(crate) public_shares: Vec<G2Projective>,
}

impl<State> SetUp<State> {
    /// That of a single phase with these outputs.
    pub(crate) fn of(states: Outputs<State>) -> Self {
        Self {
            endings: states.endings(|_| ()),
            states: Some(states).filter(Outputs::complete),
            batch: None,
            public_shares: Vec::new(),
        }
    }
}

/// A protocol's setup and signing. One [`Issuer`](super::deployment::Issuer) adds all that the
/// protocols share, and makes a deployment of it.
#[allow(unused_variables)]
pub(crate) trait SigningCode {
    /// What one party keeps from the setup.
    type State: 'static;

    /// The phases between key generation and signing. Any batch that they make has this number.
    fn set_up(&self, env: &mut Env, keys: &Outputs<KeyShare>, batch: u64) -> SetUp<Self::State>;

    /// The key share in a server's `state`.
    fn key(state: &Self::State) -> Option<&KeyShare>;

    /// One party's part in a signature.
    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: Result<&Self::State, Abort>,
        part: &Part,
    ) -> Result<SignOutcome, Abort>;

    /// Whether the usual signers [`presign`](Self::presign) before each request.
    fn presigns(&self) -> bool {
        false
    }

    /// What one of them can do for the request with this `index` before it arrives.
    async fn presign(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: &Self::State,
        index: u64,
    ) -> Result<(), Abort> {
        Ok(())
    }

    /// See [`Deployment::refill`](uclab_runtime::deployment::Deployment::refill).
    async fn refill(
        &self,
        ctx: &Ctx,
        state: &Self::State,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        Ok(())
    }
}
