//! The requests of all BBS+ protocols: a signature, and perhaps a presentation after it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::deployment::{Deployment, Layout, Request, Script, Terms};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use super::plan::Issuance;
use super::show::{self, Shown};
use super::signing::{Part, SetUp, SignOutcome, SigningCode};
use crate::request::SignInput;
use crate::request::public::Public;

/// What everyone knows after key generation.
pub(crate) struct Issuer<'a, Code> {
    pub(crate) issuance: &'a Issuance,
    pub(crate) code: &'a Code,
    pub(crate) public: &'a Public,
    /// The indices in a batch, if they can run out.
    pub(crate) batch: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Input {
    /// One of the usual signers works ahead for the request with this index.
    Presign(u64),
    Sign(Part),
    Show(show::Role),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Output {
    Presigned,
    Signed(SignOutcome),
    /// What the verifier has accepted. The holder ends with nothing.
    Shown(Option<Shown>),
}

impl Input {
    /// The request, if this party is told it.
    pub(super) fn order(&self) -> Option<&SignInput> {
        match self {
            Self::Sign(Part::Client(order) | Part::Signer(order)) => Some(order),
            _ => None,
        }
    }
}

impl Output {
    pub(crate) fn signed(&self) -> Option<&SignOutcome> {
        if let Self::Signed(outcome) = self { Some(outcome) } else { None }
    }
}

impl<Code: SigningCode> Issuer<'_, Code> {
    /// Gives each member its own part of `order`. `client` takes part if the protocol has one.
    pub(crate) fn request_for(&self, order: SignInput, client: PartyId) -> Request<Input> {
        let part = |server| match self.issuance.with_client {
            true => Part::Server(self.public.records(server, &order)),
            false => Part::Signer(order.at(server).clone()),
        };
        let mut parts =
            Vec::from_iter(order.servers().into_iter().map(|server| (server, part(server))));
        let offset = order.offset;
        parts.extend(self.issuance.with_client.then_some((client, Part::Client(order))));
        let mut request =
            Request::new("sign", parts.into_iter().map(|(party, part)| (party, Input::Sign(part))));
        request.offset = offset;
        request
    }
}

impl<Code: SigningCode> Deployment for Issuer<'_, Code> {
    type State = Code::State;
    type Input = Input;
    type Output = Output;

    fn layout(&self) -> Layout {
        let mut layout = self.issuance.committee.layout();
        layout.batch = self.batch;
        layout.required =
            self.issuance.policy.iter().flat_map(|policy| policy.authorities()).collect();
        layout
    }

    fn request(&self, terms: Terms) -> Request<Input> {
        let Issuance { committee, script, .. } = self.issuance;
        let order = script.usual(terms.index, committee.quorum(&terms), terms.rng);
        self.request_for(order, terms.client.unwrap_or(PartyId::CLIENT))
    }

    fn script(&self, env: &Env) -> Script<'_, Input> {
        let request = |order| self.request_for(order, PartyId::CLIENT);
        let groups = self.issuance.script.groups(env.rng("messages"));
        Box::new(groups.map(move |orders| orders.into_iter().map(request).collect()))
    }

    async fn serve(
        &self,
        ctx: &Ctx,
        state: Result<&Code::State, Abort>,
        input: &Input,
    ) -> Result<Output, Abort> {
        match input {
            Input::Presign(index) => self
                .code
                .presign(ctx, self.public, state?, *index)
                .await
                .map(|()| Output::Presigned),
            Input::Sign(part) => {
                self.code.sign(ctx, self.public, state, part).await.map(Output::Signed)
            }
            Input::Show(role) => role.play(ctx, self.public).await.map(Output::Shown),
        }
    }

    fn ahead(&self, index: u64) -> Option<Request<Input>> {
        let signers = self.code.presigns().then(|| self.layout().signers)?;
        let inputs = signers.into_iter().map(|signer| (signer, Input::Presign(index)));
        Some(Request::new("presign", inputs))
    }

    fn follow_up(
        &self,
        _: &mut Env,
        request: &Request<Input>,
        outputs: &Outputs<Output>,
    ) -> Option<Request<Input>> {
        let show = self.issuance.show.as_ref().filter(|_| outputs.complete())?;
        let (holder, input) = request.inputs.last()?;
        let credential =
            outputs.get(*holder).and_then(Output::signed).and_then(SignOutcome::credential);
        let roles = show.roles(*holder, input.order()?, credential.cloned());
        Some(Request::new("show", roles.map(|(party, role)| (party, Input::Show(role)))))
    }

    async fn refill(
        &self,
        ctx: &Ctx,
        state: &Code::State,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        self.code.refill(ctx, state, number, needed).await
    }

    fn refresh(
        &self,
        env: &mut Env,
        states: &Outputs<Rc<Code::State>>,
        batch: u64,
    ) -> Option<Outputs<Code::State>> {
        let keys = self.issuance.committee.refresh(env, states, |state| Code::key(state))?;
        let SetUp { states, public_shares, .. } = self.code.set_up(env, &keys, batch);
        states.inspect(|_| drop(self.public.public_shares.replace(public_shares)))
    }
}
