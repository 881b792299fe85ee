//! The keys, the requests and the referee of the protocol `mul`.

use blstrs::Scalar;
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_runtime::deployment::{Deployment, Layout, Referee, Request, Script, Terms, one_by_one};
use uclab_runtime::load::{RequestCost, ignore_refills, scripted_requests};
use uclab_runtime::registry::{
    Experiment, Factory, Finding, Invalid, Key, Protocol, Settings, Spec,
};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Rng};

use super::claims::{ALICE, BOB, HonestBits, HonestInput, ProductsRight};
use super::role::Role;
use super::worlds::{self, Worlds};
use super::{jl_attacks, ot_attacks};
use crate::mul::{self, Demand, FMul, MAX_BATCH, Multiplier};

const MULTIPLICATIONS: Key<u64> = Key::integer("multiplications", 1..=1 << 20, 1)
    .doc("Multiplications of random inputs per run, one after another, on one setup");
const PRODUCTS: Key<usize> =
    Key::integer("products", 1..=MAX_BATCH as u64, 1).doc("Products per multiplication");
const USAGE: Key<&str> = Key::choice("usage", &["fresh", "reused"]).doc(
    "`reused` keeps Bob's inputs, and tells both parties whether the products were right, as a \
     protocol around a key share does",
);

const HONEST_INPUT: Finding =
    Finding::win("honest-input", "The adversary knows an honest party's input, or 16 bits of it");

const WRONG_PRODUCT: Finding = Finding::damage(
    "wrong-product",
    "Two honest parties ended with shares that do not add up to the product",
);

/// The protocol `mul`.
pub struct OneMultiplier;

struct Run {
    multiplier: Factory<FMul<Scalar>>,
    reuses_inputs: bool,
    /// How many a run makes one after another.
    multiplications: u64,
    /// The products in each.
    products: usize,
    /// The two worlds, or why there are none.
    worlds: Result<Worlds, Invalid>,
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

impl Protocol for OneMultiplier {
    fn spec(&self) -> Spec {
        Spec::new("mul", "One two-party multiplication: party 1 is Alice, and party 2 is Bob")
            .key(&MULTIPLICATIONS)
            .key(&PRODUCTS)
            .key(&USAGE)
            .with(mul::declare::<Scalar>)
            .with(ot_attacks::declare)
            .with(jl_attacks::declare)
            .finding(HONEST_INPUT)
            .finding(WRONG_PRODUCT)
            .layer(worlds::LAYER)
            .phase("setup")
            .phase("multiply")
            .phase("verdict")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Run::plan(settings)?))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        vec![ALICE, BOB]
    }

    fn memory(&self) -> u64 {
        4 << 20
    }

    fn report_memory(&self) -> u64 {
        1000 * self.multiplications
    }

    fn messages(&self) -> u64 {
        6 * (self.multiplications + 1)
    }

    fn request_cost(&self) -> RequestCost {
        RequestCost::among(2)
    }

    fn comparison(&self, _: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        if self.reuses_inputs {
            let cause = "the ideal functionality does not say whether a product was right";
            return Err(USAGE.invalid(cause, r#"set usage = "fresh""#));
        }
        Ok(Box::new(self.worlds.clone()?))
    }

    fn run(&self, env: &mut Env) {
        let multiplier = self.multiplier.build(env);
        self.run_with(env, &*multiplier);
    }
}

impl Run {
    fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        ignore_refills(settings);
        let products = settings.read(&PRODUCTS);
        let demand = Demand {
            setups: 1,
            open_products: MAX_BATCH as u64,
            products_per_request: products as u64,
        };
        let multiplier = settings.resolve(&demand)?;
        let multiplications = scripted_requests(settings, &MULTIPLICATIONS);
        Ok(Self {
            worlds: Worlds::plan(settings, &multiplier, multiplications, products),
            multiplier,
            reuses_inputs: settings.read(&USAGE) == "reused",
            multiplications,
            products,
        })
    }

    fn draw(&self, rng: &mut Rng) -> Vec<Scalar> {
        (0..self.products).map(|_| Scalar::random(rng)).collect()
    }

    fn draw_reused(&self, rng: &mut Rng) -> Option<Vec<Scalar>> {
        self.reuses_inputs.then(|| self.draw(rng))
    }

    fn run_with(&self, env: &mut Env, multiplier: &dyn Multiplier<Scalar>) {
        let roles = Role::set_up(env, multiplier);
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
            Input::Factors(factors) => role?.multiply(ctx, factors).await,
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

    use super::*;
    use crate::mul::{Alice, Bob, BobPending, said_all};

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
            Box::pin(async move { Ok(said_all(Alice::multiply(self, ctx, b))) })
        }
    }

    #[test]
    fn a_wrong_product_between_honest_parties_is_damage() {
        let spec = OneMultiplier.spec();
        let run = |env: &mut Env| Run::plan(&mut spec.defaults()).unwrap().run_with(env, &Broken);
        let report = Simulation::new(&spec, &[ALICE, BOB]).run(run).unwrap();
        assert_eq!(report.damage, ["wrong-product"]);
    }
}
