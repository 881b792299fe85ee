//! One multiplier alone, over the scalars of BLS12-381.

use std::ops::Range;

use blstrs::Scalar;
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_runtime::deployment::{Deployment, Layout, Referee, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{RequestCost, ignore_refills, scripted_requests};
use uclab_runtime::registry::{Experiment, Finding, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Rng};

use super::{Alice, Bob, MAX_BATCH, Multiplier, attacks, homomorphic};

pub(super) const ALICE: PartyId = PartyId::server(1);
pub(super) const BOB: PartyId = PartyId::server(2);

const HONEST_INPUT: Finding =
    Finding::win("honest-input", "The adversary knows an honest party's input, or 16 bits of it");

const WRONG_PRODUCT: Finding = Finding::damage(
    "wrong-product",
    "Two honest parties ended with shares that do not add up to the product",
);

/// An attack's claim to know an honest party's input to a multiplication.
pub struct HonestInput<F>(pub F);

/// An attack's claim to know some bits of such an input, in the multiplication under way. Only its
/// last one counts.
pub struct HonestBits {
    positions: Range<u32>,
    value: u64,
}

impl HonestBits {
    /// A claim to fewer bits might be a lucky guess.
    pub const FEWEST: u32 = 16;

    /// The bits at `positions`, at most 64 of them, are those of `value`.
    pub fn new(positions: Range<u32>, value: u64) -> Self {
        Self { positions, value }
    }

    fn are_of(&self, input: &Scalar) -> bool {
        let bytes = input.to_bytes_le();
        let bit = |k: u32| bytes.get(k as usize / 8).map(|byte| u64::from(byte >> (k % 8) & 1));
        (Self::FEWEST as usize..=64).contains(&self.positions.len())
            && self.positions.clone().enumerate().all(|(i, k)| bit(k) == Some(self.value >> i & 1))
    }
}

/// Whether the products were right, as an outer protocol would show by going on or aborting.
pub(super) struct ProductsRight(pub(super) bool);

/// The protocol `mul`.
pub struct OneMultiplier;

struct Run {
    settings: Settings,
    /// How many a run makes one after another.
    multiplications: u64,
    /// The products in each.
    products: usize,
}

/// The two parties after the setup.
struct Pair<'a> {
    run: &'a Run,
    /// Bob's inputs, if they are the same in all multiplications.
    reused: Option<Vec<Scalar>>,
}

#[derive(Serialize, Deserialize)]
enum Input {
    Factors(Vec<Scalar>),
    /// The news whether the last products were right.
    News(bool),
}

#[derive(Default)]
struct Judge {
    correct_products: usize,
    /// If there is an adversary, what it must not learn.
    honest_inputs: Vec<Scalar>,
}

enum Role {
    Alice(Box<dyn Alice<Scalar>>),
    Bob(Box<dyn Bob<Scalar>>),
}

impl Protocol for OneMultiplier {
    fn spec(&self) -> Spec {
        let count = "Multiplications of random inputs per run, one after another, on one setup";
        let usage = "`reused` keeps Bob's inputs, and tells both parties whether the products were \
            right, as a protocol around a key share does";
        Spec::new("mul", "One two-party multiplication: party 1 is Alice, and party 2 is Bob")
            .parameter(Parameter::integer("multiplications", 1..=1 << 20, 1, count))
            .parameter(Parameter::integer(
                "products",
                1..=MAX_BATCH as u64,
                1,
                "Products per multiplication",
            ))
            .parameter(Parameter::choice("usage", &["fresh", "reused"], usage))
            .with(super::declare::<Scalar>)
            .with(attacks::declare)
            .with(homomorphic::attacks::declare)
            .finding(HONEST_INPUT)
            .finding(WRONG_PRODUCT)
            .phase("setup")
            .phase("multiply")
            .phase("verdict")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Run::plan(settings)))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        vec![ALICE, BOB]
    }

    fn memory(&self) -> u64 {
        super::memory(&self.settings, 1, MAX_BATCH as u64) + (4 << 20)
    }

    fn report_memory(&self) -> u64 {
        1000 * self.multiplications
    }

    fn messages(&self) -> u64 {
        6 * (self.multiplications + 1)
    }

    fn caveats(&self) -> Vec<String> {
        super::caveats(&self.settings)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        super::admit_live(&self.settings)
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = RequestCost::among(2);
        super::add_request_cost(&self.settings, self.products as u64, &mut cost);
        cost
    }

    fn run(&self, env: &mut Env) {
        let multiplier = super::realize::<Scalar>(env, &self.settings);
        self.run_with(env, &*multiplier);
    }
}

impl Run {
    fn plan(settings: &Settings) -> Self {
        settings.will_read("params.usage");
        super::plan(settings);
        ignore_refills(settings);
        Self {
            multiplications: scripted_requests(settings, "params.multiplications"),
            products: settings.integer("params.products"),
            settings: settings.for_the_run(),
        }
    }

    fn draw(&self, rng: &mut Rng) -> Vec<Scalar> {
        (0..self.products).map(|_| Scalar::random(rng)).collect()
    }

    fn draw_reused(&self, rng: &mut Rng) -> Option<Vec<Scalar>> {
        (self.settings.choice("params.usage") == "reused").then(|| self.draw(rng))
    }

    fn run_with(&self, env: &mut Env, multiplier: &dyn Multiplier<Scalar>) {
        let roles = env.phase("setup", &[ALICE, BOB], async |ctx| match ctx.me() {
            ALICE => multiplier.alice(ctx.clone()).await.map(Role::Alice),
            _ => multiplier.bob(ctx.clone()).await.map(Role::Bob),
        });
        if !roles.complete() {
            return;
        }
        let pair = Pair { run: self, reused: self.draw_reused(&mut env.rng("inputs")) };
        let mut judge = Judge::default();
        env.drive(&pair, roles, &mut judge);
        let claims = env.claims::<HonestInput<Scalar>>();
        if claims.iter().any(|claim| judge.honest_inputs.contains(&claim.0)) {
            env.confirm(HONEST_INPUT);
        }
        // Inputs and shares are secrets; the environment's verdict on them is not.
        env.publish("correct_products", judge.correct_products.into());
    }
}

impl Deployment for Pair<'_> {
    type State = Role;
    type Input = Input;
    /// The party's shares of the products.
    type Output = Vec<Scalar>;

    fn layout(&self) -> Layout {
        Layout::new(vec![ALICE, BOB])
    }

    fn request(&self, terms: Terms) -> Request<Input> {
        let a = self.run.draw(terms.rng);
        let b = self.reused.clone().unwrap_or_else(|| self.run.draw(terms.rng));
        Request::new("multiply", [(ALICE, Input::Factors(a)), (BOB, Input::Factors(b))])
    }

    fn script(&self, env: &Env) -> Script<'_, Input> {
        let mut rng = env.rng("inputs");
        // Bob's reused inputs are the first draws, and must not come again as Alice's.
        self.run.draw_reused(&mut rng);
        one_by_one(self, env, self.run.multiplications, rng)
    }

    async fn serve(
        &self,
        ctx: &Ctx,
        role: Result<&Role, Abort>,
        input: &Input,
    ) -> Result<Vec<Scalar>, Abort> {
        match input {
            Input::Factors(factors) => match role? {
                Role::Alice(alice) => alice.multiply(ctx.clone(), factors.clone()).await,
                Role::Bob(bob) => {
                    let input_sent = bob.input(ctx.clone(), factors.clone()).await?;
                    let all_sent = input_sent.await?;
                    all_sent.await
                }
            },
            Input::News(are_right) => {
                ctx.choose(ProductsRight(*are_right)).await;
                Ok(Vec::new())
            }
        }
    }

    fn follow_up(
        &self,
        _: &mut Env,
        request: &Request<Input>,
        shares: &Outputs<Vec<Scalar>>,
    ) -> Option<Request<Input>> {
        self.reused.as_ref()?;
        let are_right = right_products(request, shares)?.iter().all(|&is_right| is_right);
        Some(Request::new("verdict", [ALICE, BOB].map(|party| (party, Input::News(are_right)))))
    }
}

impl Input {
    fn factors(&self) -> Option<&[Scalar]> {
        if let Self::Factors(factors) = self { Some(factors) } else { None }
    }
}

/// If `request` is a multiplication, whether the shares of each product add up to it.
fn right_products(request: &Request<Input>, shares: &Outputs<Vec<Scalar>>) -> Option<Vec<bool>> {
    let (a, b) = (request.input(ALICE).factors()?, request.input(BOB).factors()?);
    let sum = |k: usize| Some(shares.get(ALICE)?.get(k)? + shares.get(BOB)?.get(k)?);
    Some((0..a.len()).map(|k| sum(k) == Some(a[k] * b[k])).collect())
}

impl Referee<Pair<'_>> for Judge {
    fn watch(&mut self, env: &mut Env, request: &Request<Input>, shares: &Outputs<Vec<Scalar>>) {
        let Some(are_right) = right_products(request, shares) else { return };
        if env.keeps_artifacts() {
            self.correct_products += are_right.iter().filter(|&&is_right| is_right).count();
        }
        if are_right.contains(&false) && shares.honest().count() == 2 {
            env.confirm(WRONG_PRODUCT);
        }
        let honest = request.inputs.iter().filter(|(party, _)| shares.is_honest(*party));
        let secrets = Vec::from_iter(honest.filter_map(|(_, input)| input.factors()).flatten());
        let bits = env.claims::<HonestBits>().pop();
        if bits.is_some_and(|bits| secrets.iter().any(|secret| bits.are_of(secret))) {
            env.confirm(HONEST_INPUT);
        }
        if env.has_adversary() {
            self.honest_inputs.extend(secrets);
        }
    }
}

#[cfg(test)]
mod tests {
    use uclab_runtime::Pending;
    use uclab_runtime::sim::Simulation;

    use super::super::BobPending;
    use super::*;

    /// Gives both parties zeros, whatever their inputs.
    struct Broken;

    impl Multiplier<Scalar> for Broken {
        fn alice(&self, _: Ctx) -> Pending<'_, Box<dyn Alice<Scalar>>> {
            Box::pin(async { Ok(Box::new(Self) as _) })
        }

        fn bob(&self, _: Ctx) -> Pending<'_, Box<dyn Bob<Scalar>>> {
            Box::pin(async { Ok(Box::new(Self) as _) })
        }
    }

    impl Alice<Scalar> for Broken {
        fn multiply(&self, _: Ctx, a: Vec<Scalar>) -> Pending<'_, Vec<Scalar>> {
            Box::pin(async move { Ok(vec![Scalar::ZERO; a.len()]) })
        }
    }

    impl Bob<Scalar> for Broken {
        fn input(&self, ctx: Ctx, b: Vec<Scalar>) -> Pending<'_, BobPending<'_, Scalar>> {
            Box::pin(async move { Ok(super::super::said_all(self.multiply(ctx, b))) })
        }
    }

    #[test]
    fn a_wrong_product_between_honest_parties_is_damage() {
        let spec = OneMultiplier.spec();
        let run = |env: &mut Env| Run::plan(&spec.defaults()).run_with(env, &Broken);
        let report = Simulation::new(&spec, &[ALICE, BOB]).run(run).unwrap();
        assert_eq!(report.damage, ["wrong-product"]);
    }
}
