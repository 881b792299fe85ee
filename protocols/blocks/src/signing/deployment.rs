//! The requests of a scheme: a client asks for a signature on a random message.

use std::cell::RefCell;
use std::rc::Rc;

use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms, one_by_one};
use uclab_runtime::{Abort, Ctx, Env, Outputs};

use super::scheme::{PublicKeys, Scheme};
use crate::committee::Committee;
use crate::keygen::{self, KeyShare};
use crate::wire::Curve;

pub(super) struct Signers<'a, S: Scheme> {
    pub(super) scheme: &'a S,
    pub(super) committee: &'a Committee<S::Group>,
    /// How many a run makes one after another.
    pub(super) signatures: u64,
    /// A refresh replaces the public shares.
    pub(super) keys: RefCell<Rc<PublicKeys<S::Group>>>,
}

/// The client's input. The servers have none.
#[derive(Serialize, Deserialize)]
pub(super) struct Wanted {
    signers: Quorum,
    pub(super) message: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Outcome<Signature> {
    /// A server has helped to sign this message.
    Served(Vec<u8>),
    Signed(Signature),
}

/// What everyone learns of `keys`, from a source that they trust. `None` if an honest server has none.
pub(super) fn announce<G: Curve>(
    env: &mut Env,
    keys: &Outputs<KeyShare<G>>,
) -> Option<PublicKeys<G>> {
    let key = keygen::public_key(env, keys)?;
    Some(PublicKeys { key, shares: keygen::public_shares(env, keys) })
}

impl<S: Scheme> Deployment for Signers<'_, S> {
    type State = KeyShare<S::Group>;
    type Input = Option<Wanted>;
    type Output = Outcome<S::Signature>;

    fn layout(&self) -> Layout {
        self.committee.layout()
    }

    fn request(&self, terms: Terms) -> Request<Self::Input> {
        let mut wanted = Wanted { signers: self.committee.quorum(&terms), message: vec![0; 32] };
        terms.rng.fill_bytes(&mut wanted.message);
        let servers = terms.signers.iter().map(|&server| (server, None));
        Request::new("sign", servers.chain(terms.client.map(|client| (client, Some(wanted)))))
    }

    fn script(&self, env: &Env) -> Script<'_, Self::Input> {
        one_by_one(self, env, self.signatures, env.rng("messages"))
    }

    async fn serve(
        &self,
        ctx: &Ctx,
        key: Result<&Self::State, Abort>,
        input: &Self::Input,
    ) -> Result<Self::Output, Abort> {
        let Some(Wanted { signers, message }) = input else {
            return self.scheme.sign(ctx, key?).await.map(Outcome::Served);
        };
        let keys = self.keys.borrow().clone();
        self.scheme.request(ctx, &keys, signers, message).await.map(Outcome::Signed)
    }

    fn refresh(
        &self,
        env: &mut Env,
        old: &Outputs<Rc<Self::State>>,
        _: u64,
    ) -> Option<Outputs<Self::State>> {
        let new = self.committee.refresh(env, old, |key| Some(&**key))?;
        self.keys.replace(Rc::new(announce(env, &new)?));
        Some(new)
    }
}
