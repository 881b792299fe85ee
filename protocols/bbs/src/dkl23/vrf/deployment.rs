//! The requests of the VRF, and what judges their results.

use std::rc::Rc;

use blstrs::{Compress, G1Projective, Gt, Scalar};
use ff::Field;
use group::Group;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uclab_runtime::deployment::{Deployment, Layout, Referee, Request, Script, Terms, one_by_one};
use uclab_runtime::registry::Finding;
use uclab_runtime::{Abort, Ctx, Env, Outputs};

use super::evaluation::{evaluate, serve};
use crate::Committee;
use crate::dkl23::links::{self, PairwiseSetup};
use crate::issuance::artifacts;
use crate::request::SignInput;
use crate::request::public::Public;

pub(super) const INVALID_PROOF: Finding =
    Finding::damage("invalid-proof", "An honest client accepted a proof that is not valid");

/// What everyone knows after key generation.
pub(super) struct Evaluators<'a> {
    pub(super) committee: &'a Committee,
    pub(super) realizations: &'a links::Realizations,
    /// How many a run makes one after another.
    pub(super) evaluations: u64,
    pub(super) public: &'a Public,
}

/// The client's input. The servers have none.
#[derive(Serialize, Deserialize)]
pub(super) struct Query {
    order: SignInput,
    hidden: Scalar,
}

/// The client's result: the proof, and the value.
type Evaluation = (G1Projective, Gt);

impl Deployment for Evaluators<'_> {
    type State = PairwiseSetup;
    type Input = Option<Query>;
    type Output = Option<Evaluation>;

    fn layout(&self) -> Layout {
        self.committee.layout()
    }

    fn request(&self, terms: Terms) -> Request<Option<Query>> {
        let order = SignInput::new(terms.index, self.committee.quorum(&terms), Vec::new());
        let query = Query { order, hidden: Scalar::random(terms.rng) };
        let servers = terms.signers.iter().map(|&server| (server, None));
        Request::new("evaluate", servers.chain(terms.client.map(|client| (client, Some(query)))))
    }

    fn script(&self, env: &Env) -> Script<'_, Option<Query>> {
        one_by_one(self, env, self.evaluations, env.rng("inputs"))
    }

    async fn serve(
        &self,
        ctx: &Ctx,
        links: Result<&PairwiseSetup, Abort>,
        query: &Option<Query>,
    ) -> Result<Option<Evaluation>, Abort> {
        match query {
            Some(Query { order, hidden }) => {
                evaluate(ctx, self.public, links?, order, *hidden).await.map(Some)
            }
            None => serve(ctx, self.public, links?).await.map(|()| None),
        }
    }

    fn refresh(
        &self,
        env: &mut Env,
        links: &Outputs<Rc<PairwiseSetup>>,
        _: u64,
    ) -> Option<Outputs<PairwiseSetup>> {
        let keys = self.committee.refresh(env, links, |own| own.key.as_ref())?;
        Some(links::set_up(env, self.realizations, self.committee, &keys, true))
    }
}

pub(super) struct Judge<'a> {
    pub(super) public: &'a Public,
    pub(super) artifacts: Vec<Value>,
}

impl Referee<Evaluators<'_>> for Judge<'_> {
    fn watch(
        &mut self,
        env: &mut Env,
        request: &Request<Option<Query>>,
        outputs: &Outputs<Option<Evaluation>>,
    ) {
        let Some((client, Some(Query { hidden, .. }))) = request.inputs.last() else { return };
        if let Some(Some((proof, _))) = outputs.get(*client)
            && outputs.is_honest(*client)
            && !self.public.key.divides(&G1Projective::generator(), proof, hidden)
        {
            env.confirm(INVALID_PROOF);
        }
        if let Some(Some((proof, value))) = outputs.get(*client).filter(|_| env.keeps_artifacts()) {
            let (input, proof) = (artifacts::scalar(hidden), artifacts::point(proof));
            self.artifacts
                .push(json!({ "input": input, "proof": proof, "value": compressed(value) }));
        }
    }
}

/// The identity, which no valid proof gives, has no compressed form.
fn compressed(value: &Gt) -> String {
    let mut bytes = Vec::new();
    if !bool::from(value.is_identity()) {
        value.write_compressed(&mut bytes).expect("a vector takes any bytes");
    }
    hex::encode(bytes)
}
