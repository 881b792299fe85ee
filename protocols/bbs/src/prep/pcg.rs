//! The realization `pcg`: its keys, and what must be said about them.

use std::rc::Rc;

use uclab_primitives::pcg::{Distribution, Params};
use uclab_runtime::registry::{Factory, Invalid, Key, Realization, Settings, Spec};

use super::expansion::{self, PcgPrep};
use super::interface::{FPrep, Presigning};
use super::seeds::SEEDS_WELL_FORMED;
use super::simulator::{LAYER, PcgSimulator};
use super::worlds;
use crate::setup::{self, Config, FSetup, Generator};

/// Just below the estimate for the paper's (c, tau) = (4, 16).
const FEWEST_GUESSING_BITS: f64 = 127.0;

const NOISE: Key<&str> = Key::choice("noise", &["regular", "uniform"])
    .doc("For `pcg`: Ring-LPN noise; the paper's is uniform, which takes far longer to expand");
const COMPRESSION: Key<usize> =
    Key::integer("compression", 2..=16, 4).doc("For `pcg`: Ring-LPN's c, the noise polynomials");
const WEIGHT: Key<usize> = Key::integer("weight", 1..=128, 16)
    .doc("For `pcg`: Ring-LPN's tau, the terms per noise polynomial. Weaker noise than the default is a toy");

pub(super) struct Pcg;

impl Realization<FPrep> for Pcg {
    fn summary(&self) -> &'static str {
        "Construction 2, which expands a batch from seeds"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.key(&NOISE)
            .key(&COMPRESSION)
            .key(&WEIGHT)
            .requirement(&SEEDS_WELL_FORMED)
            .lower_layer(LAYER)
            .with(setup::declare)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        presigning: &Presigning,
    ) -> Result<Factory<FPrep>, Invalid> {
        let params = read_params(settings, presigning.batch(settings)?)?;
        let config =
            Config::new(presigning.t, presigning.n, presigning.variant, Generator::Pcg(params));
        presigning.allow_blame();
        warn_of_toys(settings, &params);
        settings.memory(expansion::memory(&config, &params));
        let setup = settings.resolve::<FSetup>(&config)?;
        let factory = Factory::<FPrep>::new(move |env| {
            Rc::new(PcgPrep { config, params, setup: setup.build(env) })
        });
        let simulator = move |hosted| PcgSimulator { hosted, config, params };
        let batch = Some(params.batch() as u64);
        settings.compare(&LAYER, worlds::comparison(presigning, batch, &factory, simulator));
        Ok(factory)
    }
}

fn read_params(settings: &Settings, batch: usize) -> Result<Params, Invalid> {
    let is_uniform = settings.read(&NOISE) == "uniform";
    let distribution = if is_uniform { Distribution::Uniform } else { Distribution::Regular };
    let (c, tau) = (settings.read(&COMPRESSION), settings.read(&WEIGHT));
    let params = Params::new(batch, distribution).and_then(|params| params.with_noise(c, tau));
    params.ok_or_else(|| {
        let error = if c * tau > Params::MAX_TERMS {
            WEIGHT.invalid(
                format!("c * tau = {} is above the limit of {}", c * tau, Params::MAX_TERMS),
                "lower one",
            )
        } else {
            let cause = format!("regular noise cannot divide the batch into {tau} blocks");
            WEIGHT.invalid(cause, r#"use a power of two up to the batch, or noise = "uniform""#)
        };
        error.or_at(&COMPRESSION.path())
    })
}

fn warn_of_toys(settings: &Settings, params: &Params) {
    let (smallest, bits) = (Params::SMALLEST_STUDIED_BATCH, params.guessing_bits());
    if params.batch() < smallest {
        settings.caveat(format!("toy parameters: a batch below {smallest}"));
    }
    if bits < FEWEST_GUESSING_BITS {
        settings
            .caveat(format!("toy parameters: Ring-LPN noise that about 2^{bits:.0} guesses break"));
    }
}
