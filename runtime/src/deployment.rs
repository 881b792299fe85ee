//! A protocol that is ready for requests.
//!
//! A protocol says once what one party does for one request. [`Env::drive`] then makes the
//! requests, one after another or as a workload, under any fault, adversary and network.
//!
//! 1. Declare it with [`Spec::deployment`](crate::registry::Spec::deployment).
//! 2. In [`Experiment::run`](crate::registry::Experiment::run), run the phases that give each party
//!    its state, such as key generation.
//! 3. Implement [`Deployment`] for what all parties know then, and [`Referee`] for what judges
//!    their outputs.
//! 4. Call [`Env::drive`] with the three.

use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::abort::Abort;
use crate::ctx::context::Ctx;
use crate::env::environment::Env;
use crate::env::phases::Phase;
use crate::outputs::Outputs;
use crate::party::PartyId;
use crate::rng::Rng;

/// What a driver has to know about a deployment.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Layout {
    /// The usual signers. A workload may put as many other servers in their place.
    pub signers: Vec<PartyId>,
    /// Those of them that nobody can replace.
    pub required: Vec<PartyId>,
    /// The indices in a batch, if they can run out. The first batch is there at the start.
    pub batch: Option<u64>,
    /// The requests between two [refreshes](Deployment::refresh), or 0 for none.
    pub refresh_every: u64,
}

impl Layout {
    /// That of a deployment with these usual `signers`, with no batches and no refreshes.
    pub fn new(signers: Vec<PartyId>) -> Self {
        Self { signers, ..Self::default() }
    }
}

/// What a driver decides about a request.
#[non_exhaustive]
pub struct Terms<'a> {
    /// No other request has it. See also [`Env::index_owners`].
    pub index: u64,
    /// The servers that are to work on it, in rising order.
    pub signers: &'a [PartyId],
    /// The client that asks, if the run has clients.
    pub client: Option<PartyId>,
    /// For its contents. It is the same in all attempts at one request.
    pub rng: &'a mut Rng,
}

/// One request: its members, each with an input that no other member sees.
#[derive(Clone)]
#[non_exhaustive]
pub struct Request<Input> {
    /// The name of its phase, where it has one of its own.
    pub phase: &'static str,
    /// The members in the order of their session, with their inputs.
    pub inputs: Vec<(PartyId, Input)>,
    /// When it starts, among the requests of a script that run together.
    pub offset: Duration,
}

impl<Input> Request<Input> {
    /// A request that starts at once.
    pub fn new(phase: &'static str, inputs: impl IntoIterator<Item = (PartyId, Input)>) -> Self {
        Self { phase, inputs: inputs.into_iter().collect(), offset: Duration::ZERO }
    }

    /// Its members.
    pub fn members(&self) -> Vec<PartyId> {
        self.inputs.iter().map(|(party, _)| *party).collect()
    }

    /// The input of the member `party`.
    ///
    /// # Panics
    /// If it is no member.
    pub fn input(&self, party: PartyId) -> &Input {
        self.input_of(Some(party)).expect("only members have inputs")
    }

    pub(crate) fn input_of(&self, party: Option<PartyId>) -> Option<&Input> {
        self.inputs.iter().find(|(member, _)| Some(*member) == party).map(|(_, input)| input)
    }
}

/// What all parties know once they are set up, and what one of them does for one request.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
#[allow(unused_variables)]
pub trait Deployment {
    /// What one party keeps between requests.
    type State: 'static;
    /// One party's input to a request. In a live run, the coordinator may send it to that party.
    type Input: Serialize + DeserializeOwned;
    /// One party's result of a request. In a live run, the party sends it to the coordinator.
    type Output: Serialize + DeserializeOwned;

    /// What drivers have to know.
    fn layout(&self) -> Layout;

    /// A request on these terms. If a client is among its members, the request is that client's, and
    /// a server must begin by waiting for it. Otherwise it has ended when all members have.
    fn request(&self, terms: Terms) -> Request<Self::Input>;

    /// The requests of a run without a workload, in groups that run at the same time. Most
    /// deployments return [`one_by_one`].
    fn script(&self, env: &Env) -> Script<'_, Self::Input>;

    /// One party's part in a request. `state` is an abort if the party has none, as a client may not.
    async fn serve(
        &self,
        ctx: &Ctx,
        state: Result<&Self::State, Abort>,
        input: &Self::Input,
    ) -> Result<Self::Output, Abort>;

    /// What the usual signers do for the request with this `index` before it arrives, if anything.
    fn ahead(&self, index: u64) -> Option<Request<Self::Input>> {
        None
    }

    /// What follows a request that has ended with these `outputs`, if anything. This must start no
    /// phase, and the new request must name one that is declared.
    fn follow_up(
        &self,
        env: &mut Env,
        request: &Request<Self::Input>,
        outputs: &Outputs<Self::Output>,
    ) -> Option<Request<Self::Input>> {
        None
    }

    /// One party's part in making the batch with this `number`, among all parties that have a
    /// state. Batches below `needed` may go.
    async fn refill(
        &self,
        ctx: &Ctx,
        state: &Self::State,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        Ok(())
    }

    /// Runs the phases that renew the parties' `states`, while no request is open. The new ones have
    /// the batch with the number `batch`. `None` if the phases failed: a script ends then, and
    /// a workload goes on with the old states.
    fn refresh(
        &self,
        env: &mut Env,
        states: &Outputs<Rc<Self::State>>,
        batch: u64,
    ) -> Option<Outputs<Self::State>> {
        None
    }
}

/// See [`Deployment::script`].
pub type Script<'a, Input> = Box<dyn Iterator<Item = Vec<Request<Input>>> + 'a>;

/// The script of `count` requests to the usual signers, one after another, with contents from `rng`.
pub fn one_by_one<'a, D: Deployment>(
    deployment: &'a D,
    env: &Env,
    count: u64,
    mut rng: Rng,
) -> Script<'a, D::Input> {
    let (signers, client) = (deployment.layout().signers, env.clients().first().copied());
    Box::new((0..count).map(move |index| {
        vec![deployment.request(Terms { index, signers: &signers, client, rng: &mut rng })]
    }))
}

/// Sees how every request has ended. It judges that with [`Env::confirm`], and keeps the artifacts. In
/// a live run it is the coordinator's alone.
pub trait Referee<D: Deployment> {
    /// `request` has ended with `outputs`, or has been given up. This must start no phase.
    fn watch(&mut self, env: &mut Env, request: &Request<D::Input>, outputs: &Outputs<D::Output>);
}

/// The referee of a deployment whose outputs say nothing.
impl<D: Deployment> Referee<D> for () {
    fn watch(&mut self, _: &mut Env, _: &Request<D::Input>, _: &Outputs<D::Output>) {}
}

/// A deployment with its parties' states and its referee, as drivers have it.
pub(crate) struct Deployed<'d, D: Deployment> {
    pub(crate) deployment: &'d D,
    pub(crate) states: Rc<Outputs<Rc<D::State>>>,
    pub(crate) referee: &'d mut dyn Referee<D>,
}

impl<'d, D: Deployment> Deployed<'d, D> {
    /// `None` unless every honest party has its state.
    pub(crate) fn share_states(
        env: &mut Env,
        states: Outputs<D::State>,
    ) -> Option<Rc<Outputs<Rc<D::State>>>> {
        let states = states.map(Rc::new);
        env.keep_state(&states);
        states.complete().then(|| Rc::new(states))
    }

    /// Returns whether requests can go on.
    pub(crate) fn refresh(&mut self, env: &mut Env, batch: u64) -> bool {
        let new = self.deployment.refresh(env, &self.states, batch);
        let Some(new) = new.and_then(|new| Self::share_states(env, new)) else { return false };
        self.states = new;
        true
    }

    /// Runs each of `requests` as a phase of its own, all at the same time.
    pub(crate) fn run_as_phases(
        &self,
        env: &mut Env,
        requests: &[Request<D::Input>],
    ) -> Vec<Outputs<D::Output>> {
        env.requests(requests, async |ctx, input| self.serve(ctx, input).await)
    }

    pub(crate) async fn serve(&self, ctx: &Ctx, input: &D::Input) -> Result<D::Output, Abort> {
        self.deployment.serve(ctx, self.states.own(ctx).map(|state| &**state), input).await
    }

    /// Runs what is done ahead of the request with this `index`. Returns whether there is such a thing.
    pub(crate) fn run_ahead(&self, env: &mut Env, index: u64) -> bool {
        let Some(ahead) = self.deployment.ahead(index) else { return false };
        self.run_as_phases(env, &[ahead]);
        true
    }

    pub(crate) fn watch(
        &mut self,
        env: &mut Env,
        request: &Request<D::Input>,
        outputs: &Outputs<D::Output>,
    ) {
        env.as_leader(|env| self.referee.watch(env, request, outputs));
    }

    pub(crate) fn follow_up(
        &self,
        env: &mut Env,
        request: &Request<D::Input>,
        outputs: &Outputs<D::Output>,
    ) -> Option<Request<D::Input>> {
        env.as_leader(|env| self.deployment.follow_up(env, request, outputs))?
    }
}

impl Env<'_> {
    /// Runs each of `requests` as a phase of its own, all at the same time. `code` is given the
    /// party's own input alone.
    pub fn requests<Input, T>(
        &mut self,
        requests: &[Request<Input>],
        code: impl AsyncFn(&Ctx, &Input) -> Result<T, Abort>,
    ) -> Vec<Outputs<T>> {
        let phase = |request: &Request<Input>| {
            Phase::new(request.phase, &request.members()).after(request.offset)
        };
        self.phases(&Vec::from_iter(requests.iter().map(phase)), async |ctx, position| {
            code(ctx, requests[position].input(ctx.me())).await
        })
    }
}
