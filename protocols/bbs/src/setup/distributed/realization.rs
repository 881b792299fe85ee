//! The realization `distributed`, and what must be said about it.

use std::rc::Rc;

use uclab_blocks::commit::{self, FCom};
use uclab_blocks::ot::{self, FOt, Setups};
use uclab_primitives::pcg::Correlation;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};

use super::protocol::{self, Distributed};
use super::worlds::correlations::RealWorld;
use super::{attacks, attempts, evaluations, transfers, worlds};
use crate::setup::interface::{Config, FSetup, Generator};

pub(crate) struct OverOt;

impl Realization<FSetup> for OverOt {
    fn summary(&self) -> &'static str {
        "over OT, with checks against active servers that are uclab's own and unproved"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(ot::declare)
            .with(commit::declare)
            .with(transfers::declare)
            .with(evaluations::declare)
            .with(attempts::declare)
            .with(protocol::declare)
            .with(attacks::declare)
            .lower_layer(worlds::LAYER)
    }

    fn plan(&self, settings: &mut Settings, &config: &Config) -> Result<Factory<FSetup>, Invalid> {
        const BYTES_PER_POINT: u64 = 6000;
        let Generator::Pcg(pcg) = config.generator else {
            let cause = "the distributed setup makes the seeds of a PCG, and not the keys of a PCF";
            return Err(Invalid::new(
                "realize.setup",
                cause,
                r#"set setup = "ideal", or prep = "pcg""#,
            ));
        };
        settings.caveat("the checks of the distributed setup are uclab's own, and are unproved");
        // All messages are under way at once.
        let points = Correlation::Ole.points_with_masks(&pcg).len() as u64;
        let pairs = u64::from(config.n) * u64::from(config.n - 1);
        settings.memory(2 * pairs * points * BYTES_PER_POINT);
        let (ot, commit) =
            (settings.resolve::<FOt>(&Setups(pairs))?, settings.resolve::<FCom>(&())?);
        let factory = Factory::<FSetup>::new(move |env| {
            Rc::new(Distributed { config, pcg, ot: ot.build(env), commit: commit.build(env) })
        });
        settings.compare(&worlds::LAYER, RealWorld { config, pcg, setup: factory.clone() });
        Ok(factory)
    }
}
