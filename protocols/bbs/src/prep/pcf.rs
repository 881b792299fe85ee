//! The realization `pcf`, and the functionality under it.

use std::rc::Rc;

use uclab_primitives::pcf::Params;
use uclab_primitives::pcg::Correlation;
use uclab_runtime::load;
use uclab_runtime::registry::{Factory, Interface, Invalid, Key, Realization, Settings, Spec};

use super::functions::PcfPrep;
use super::interface::{BATCH, FPrep, Prep, Presigning};
use super::seeds::{DECODED_COPIES, SEEDS_WELL_FORMED};
use super::{dealer, dealt};
use crate::setup::{self, Config, FSetup, Generator};

const DEPTH: Key<u32> =
    Key::integer("pcf_depth", 1..=8, 4).doc("For `vdlpn`: the PCF's D, its levels");
const WIDTH: Key<usize> = Key::integer("pcf_width", 24..=48, 24).doc(
    "For `vdlpn`: the PCF's w, its terms per level. With fewer, its outputs would often be zero",
);

/// The functions under `prep = "pcf"`: a [`Prep`] whose presignatures never run out.
pub struct FPcf;

impl Interface for FPcf {
    const KEY: &'static str = "pcf";
    const SUMMARY: &'static str = "The functions under `prep = \"pcf\"`";
    type Handle = dyn Prep;
    type Args = Presigning;

    fn declare(spec: Spec) -> Spec {
        FPrep::declare(spec)
    }
}

pub(super) struct OnDemand;

impl Realization<FPrep> for OnDemand {
    fn summary(&self) -> &'static str {
        "Construction 6, which needs no batch"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.realization("ideal", Ideal).realization("vdlpn", VariableDensity)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        presigning: &Presigning,
    ) -> Result<Factory<FPrep>, Invalid> {
        settings.ignore(&BATCH.path(), "a PCF makes presignatures on demand, with no batch");
        load::ignore_refills(settings);
        let functions = settings.resolve::<FPcf>(presigning)?;
        Ok(Factory::<FPrep>::new(move |env| functions.build(env)))
    }
}

struct Ideal;

impl Realization<FPcf> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(dealer::declare)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        presigning: &Presigning,
    ) -> Result<Factory<FPcf>, Invalid> {
        settings.ideal::<FPcf>();
        presigning.allow_blame();
        let config = dealer::Config::new(presigning, None);
        Ok(Factory::<FPcf>::new(move |env| Rc::new(dealt::dealer(env, "pcf", config))))
    }
}

struct VariableDensity;

impl Realization<FPcf> for VariableDensity {
    fn summary(&self) -> &'static str {
        "from variable-density LPN, at an insecure size"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.key(&DEPTH).key(&WIDTH).requirement(&SEEDS_WELL_FORMED).with(setup::declare)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        presigning: &Presigning,
    ) -> Result<Factory<FPcf>, Invalid> {
        presigning.allow_blame();
        let params = Params::new(settings.read(&DEPTH), settings.read(&WIDTH));
        let [own_terms, own_bytes] = params.size(Correlation::Ole);
        let [secure_terms, secure_bytes] = Params::SECURE.size(Correlation::Ole);
        let (millions, gigabytes) = (secure_terms / 1_000_000, secure_bytes / 1_000_000_000);
        settings.caveat(format!(
            "insecure: the PCF has {own_terms} point functions per OLE; a secure one needs about {millions} million, \
             which are {gigabytes} GB of key and all evaluated for each presignature"
        ));
        let &Presigning { n, t, variant, .. } = presigning;
        let (pairs, oles) = (u64::from(n) * u64::from(n - 1), if variant.has_s() { 4 } else { 2 });
        settings.memory(pairs * oles * own_bytes * (1 + DECODED_COPIES));
        let config = Config::new(t, n, variant, Generator::Pcf(params));
        let setup = settings.resolve::<FSetup>(&config)?;
        Ok(Factory::<FPcf>::new(move |env| {
            Rc::new(PcfPrep { config, params, setup: setup.build(env) })
        }))
    }
}
