//! What each party does for one signature.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use rand_core::Rng as _;
use serde::{Deserialize, Serialize};
use uclab_blocks::commit::{Commit, FCom};
use uclab_blocks::committee::{self, Committee};
use uclab_blocks::mul::FMul;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms, one_by_one};
use uclab_runtime::registry::{Factory, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Requirement, Rng};

use crate::inverse::{FInv, Inverse};
use crate::links::Multipliers;
use crate::presign::{Presignature, presign};
use crate::{KeyShare, client, sign};

const PRESIGNATURE_HELD: Requirement =
    Requirement::new("presignature-held", "A signer has not used its presignature yet");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.requirement(&PRESIGNATURE_HELD)
}

/// What is known before key generation.
pub(crate) struct Plan {
    pub(crate) committee: Committee<ProjectivePoint>,
    /// How many a run makes one after another.
    pub(crate) signatures: u64,
    pub(crate) presigns_ahead: bool,
    pub(crate) multiplier: Factory<FMul<Scalar>>,
    pub(crate) commit: Factory<FCom>,
    pub(crate) inverse: Factory<FInv>,
}

/// What everyone knows after key generation.
pub(crate) struct Signers<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) public_key: ProjectivePoint,
}

/// What a server keeps from the setup.
pub(crate) struct Server {
    pub(crate) key: KeyShare,
    multipliers: Multipliers,
    inverse: Rc<dyn Inverse>,
    commit: Rc<dyn Commit>,
    /// Those that the usual signers have made ahead, by the index of their request.
    presignatures: RefCell<BTreeMap<u64, Presignature>>,
}

/// One party's input to a request.
#[derive(Serialize, Deserialize)]
pub(crate) enum Input {
    /// One of the usual signers makes the presignature for this index.
    Presign(u64),
    /// A signer knows the message, and gets the signature, as in the paper.
    Sign { index: u64, message: [u8; 32] },
    /// A client asks for a signature on this message.
    Ask([u8; 32]),
    /// A signer answers the client.
    Answer { index: u64, signers: Quorum },
}

pub(crate) fn draw_message(rng: &mut Rng) -> [u8; 32] {
    let mut message = [0; 32];
    rng.fill_bytes(&mut message);
    message
}

impl Plan {
    pub(crate) fn signers(&self) -> Vec<PartyId> {
        committee::parties(&self.committee.signers)
    }

    /// The `setup` phase.
    pub(crate) fn set_up(&self, env: &mut Env, keys: &Outputs<KeyShare>) -> Outputs<Server> {
        let multiplier = self.multiplier.build(env);
        let outputs = env.phase("setup", &self.committee.servers(), async |ctx| {
            let multipliers = Multipliers::set_up(ctx, &*multiplier).await?;
            Ok((keys.own(ctx)?.clone(), multipliers))
        });
        let (commit, inverse) = (self.commit.build(env), self.inverse.build(env));
        outputs.map(|(key, multipliers)| Server {
            key,
            multipliers,
            inverse: inverse.clone(),
            commit: commit.clone(),
            presignatures: RefCell::default(),
        })
    }

    /// The request that the usual signers sign `message` among themselves.
    pub(crate) fn request_without_client(&self, index: u64, message: [u8; 32]) -> Request<Input> {
        let input = |signer| (signer, Input::Sign { index, message });
        Request::new("sign", self.signers().into_iter().map(input))
    }
}

impl Server {
    async fn presign(&self, ctx: &Ctx, signers: &Quorum) -> Result<Presignature, Abort> {
        presign(ctx, &self.key, &self.multipliers, signers, &*self.inverse, &*self.commit).await
    }

    /// Of an equivocator's two copies, only the first finds it.
    fn take_presignature(&self, ctx: &Ctx, index: u64) -> Option<Presignature> {
        let presignature = self.presignatures.borrow_mut().remove(&index)?;
        ctx.note_use("presignatures", index);
        Some(presignature)
    }
}

impl Deployment for Signers<'_> {
    type State = Server;
    type Input = Input;
    type Output = Option<Signature>;

    fn layout(&self) -> Layout {
        self.plan.committee.layout()
    }

    fn request(&self, terms: Terms) -> Request<Input> {
        let (index, message) = (terms.index, draw_message(terms.rng));
        let Some(client) = terms.client else {
            return self.plan.request_without_client(index, message);
        };
        let signers = self.plan.committee.quorum(&terms);
        let answer = |&signer| (signer, Input::Answer { index, signers: signers.clone() });
        Request::new(
            "sign",
            terms.signers.iter().map(answer).chain([(client, Input::Ask(message))]),
        )
    }

    fn script(&self, env: &Env) -> Script<'_, Input> {
        one_by_one(self, env, self.plan.signatures, env.rng("messages"))
    }

    async fn serve(
        &self,
        ctx: &Ctx,
        server: Result<&Server, Abort>,
        input: &Input,
    ) -> Result<Option<Signature>, Abort> {
        let usual = &self.plan.committee.signers;
        match input {
            Input::Presign(index) => {
                let server = server?;
                let presignature = server.presign(ctx, usual).await?;
                ctx.stored(3 * size_of::<Scalar>());
                server.presignatures.borrow_mut().insert(*index, presignature);
                Ok(None)
            }
            Input::Sign { index, message } => {
                let presignature = match self.plan.presigns_ahead {
                    true => ctx.require(
                        &PRESIGNATURE_HELD,
                        server?.take_presignature(ctx, *index),
                        None,
                    )?,
                    false => server?.presign(ctx, usual).await?,
                };
                sign::sign(ctx, presignature, message).await.map(Some)
            }
            Input::Ask(message) => client::ask(ctx, &self.public_key, message).await.map(Some),
            Input::Answer { index, signers } => {
                let server = server?;
                // A presignature is tied to its signers, so any others have to make one now.
                let presign = async |ctx: &Ctx| match server
                    .take_presignature(ctx, *index)
                    .filter(|_| signers == usual)
                {
                    Some(presignature) => Ok(presignature),
                    None => server.presign(ctx, signers).await,
                };
                client::answer(ctx, presign).await.map(|()| None)
            }
        }
    }

    fn ahead(&self, index: u64) -> Option<Request<Input>> {
        let inputs = self.plan.signers().into_iter().map(|signer| (signer, Input::Presign(index)));
        self.plan.presigns_ahead.then(|| Request::new("presign", inputs))
    }

    fn refresh(
        &self,
        env: &mut Env,
        servers: &Outputs<Rc<Server>>,
        _: u64,
    ) -> Option<Outputs<Server>> {
        let keys = self.plan.committee.refresh(env, servers, |server| Some(&server.key))?;
        Some(self.plan.set_up(env, &keys))
    }
}
