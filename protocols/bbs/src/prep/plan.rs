//! The generators' parameters as scenario keys.

use uclab_blocks::ot;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcf;
use uclab_primitives::pcg::{Correlation, Distribution, Params};
use uclab_runtime::load;
use uclab_runtime::registry::{Invalid, Parameter, Settings, Spec};

use super::Config;
use crate::committee::Committee;
use crate::setup::distributed;

/// Just below the estimate for the paper's (c, tau) = (4, 16).
const FEWEST_GUESSING_BITS: f64 = 127.0;

pub(super) fn declare(spec: Spec) -> Spec {
    let batch = "Presignatures per batch: a power of two from 16 on, and a toy below 2048";
    let noise = "Ring-LPN noise; the paper's is uniform, which takes far longer to expand";
    let weight =
        "Ring-LPN's tau: terms per noise polynomial. Weaker noise than the default is a toy";
    let width = "The PCF's w: terms per level. With fewer, its outputs would often be zero";
    spec.parameter(Parameter::integer("batch", 1..=Params::MAX_BATCH as u64, 2048, batch))
        .parameter(Parameter::choice("noise", &["regular", "uniform"], noise))
        .parameter(Parameter::integer("compression", 2..=16, 4, "Ring-LPN's c: noise polynomials"))
        .parameter(Parameter::integer("weight", 1..=128, 16, weight))
        .parameter(Parameter::integer("pcf_depth", 1..=8, 4, "The PCF's D: levels"))
        .parameter(Parameter::integer("pcf_width", 24..=48, 24, width))
}

pub(crate) fn plan(
    settings: &Settings,
    committee: &Committee,
    variant: Variant,
) -> Result<Config, Invalid> {
    let on_demand = settings.choice("realize.prep") == "pcf";
    note_usage(settings);
    let pcf = on_demand.then(|| {
        pcf::Params::new(settings.integer("params.pcf_depth"), settings.integer("params.pcf_width"))
    });
    if on_demand && has_seeds(settings) && is_distributed(settings) {
        let cause = "the distributed setup makes the seeds of a PCG, and not the keys of a PCF";
        return Err(Invalid::new(
            "realize.setup",
            cause,
            r#"set setup = "ideal", or prep = "pcg""#,
        ));
    }
    let scripted = if settings.has_workload() { 0 } else { settings.integer("params.signatures") };
    let needed = if on_demand { 0 } else { scripted + settings.warmup() };
    let (c, tau) = (settings.integer("params.compression"), settings.integer("params.weight"));
    let pcg = plan_batch(settings, needed)?.with_noise(c, tau).ok_or_else(|| {
        let (cause, help) = match c * tau > Params::MAX_TERMS {
            true => (
                format!("c * tau = {} is above the limit of {}", c * tau, Params::MAX_TERMS),
                "lower one",
            ),
            false => (
                format!("regular noise cannot divide the batch into {tau} blocks"),
                r#"use a power of two up to the batch, or noise = "uniform""#,
            ),
        };
        Invalid::new("params.weight", cause, help).or_at("params.compression")
    })?;
    Ok(Config { n: committee.n, t: committee.t, variant, pcg, pcf })
}

/// A [`Config`] has the parameters of both generators, of which a run uses at most one.
fn note_usage(settings: &Settings) {
    let prep = settings.choice("realize.prep");
    if prep != "pcg" {
        for key in ["params.noise", "params.compression", "params.weight"] {
            settings.ignore(key, r#"it is a parameter of the PCG, and `prep` is not "pcg""#);
        }
    }
    if prep == "pcf" {
        settings.ignore("params.batch", "a PCF makes presignatures on demand, with no batch");
        load::ignore_refills(settings);
    }
    if !has_seeds(settings) {
        for key in ["params.pcf_depth", "params.pcf_width"] {
            settings.ignore(key, r#"it is a parameter of prep = "pcf" with pcf = "vdlpn""#);
        }
    } else if is_distributed(settings) {
        ot::plan(settings);
    }
}

fn plan_batch(settings: &Settings, signatures: u64) -> Result<Params, Invalid> {
    let batch: usize = settings.integer("params.batch");
    let uniform = settings.choice("params.noise") == "uniform";
    let distribution = if uniform { Distribution::Uniform } else { Distribution::Regular };
    let fitting = |count: usize| count.next_power_of_two().max(Params::MIN_BATCH);
    let params = Params::new(batch, distribution).ok_or_else(|| {
        let cause = if batch.is_power_of_two() {
            format!("a batch of {batch} is below the smallest, {}", Params::MIN_BATCH)
        } else {
            format!("a batch of {batch} is not a power of two")
        };
        Invalid::new("params.batch", cause, format!("use batch = {}", fitting(batch)))
    })?;
    if signatures > batch as u64 {
        let cause = format!("{signatures} signatures need more than a batch of {batch}");
        let help = format!("use batch = {}", fitting(signatures as usize));
        return Err(Invalid::new("params.signatures", cause, help)
            .or_at("warmup")
            .or_at("params.batch"));
    }
    Ok(params)
}

fn has_seeds(settings: &Settings) -> bool {
    match settings.choice("realize.prep") {
        "pcf" => settings.choice("realize.pcf") != "ideal",
        prep => prep == "pcg",
    }
}

fn is_distributed(settings: &Settings) -> bool {
    settings.choice("realize.setup") == "distributed"
}

pub(crate) fn memory(settings: &Settings, config: &Config) -> u64 {
    let setup = if is_distributed(settings) { distributed::memory(config) } else { 0 };
    if has_seeds(settings) { setup + super::pcg::memory(config) } else { 0 }
}

pub(crate) fn caveats(settings: &Settings, config: &Config) -> Vec<String> {
    if !has_seeds(settings) {
        return Vec::new();
    }
    if let Some(pcf) = config.pcf {
        let [[own, _], [secure, bytes]] =
            [pcf, pcf::Params::SECURE].map(|params| params.size(Correlation::Ole));
        let (millions, gigabytes) = (secure / 1_000_000, bytes / 1_000_000_000);
        return vec![format!(
            "insecure: the PCF has {own} point functions per OLE; a secure one needs about {millions} million, \
             which are {gigabytes} GB of key and all evaluated for each presignature"
        )];
    }
    let (smallest, bits) = (Params::SMALLEST_STUDIED_BATCH, config.pcg.guessing_bits());
    let caveats = [
        (config.pcg.batch() < smallest, format!("toy parameters: a batch below {smallest}")),
        (
            bits < FEWEST_GUESSING_BITS,
            format!("toy parameters: Ring-LPN noise that about 2^{bits:.0} guesses break"),
        ),
        (
            is_distributed(settings),
            "the distributed setup is secure against semi-honest parties only".into(),
        ),
    ];
    caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
}
