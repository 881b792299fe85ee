//! A realization of key generation (F_KG) in which server 1 deals the key. It is secure only while
//! that server is honest, and `uclab distinguish dealer.toml` shows both halves of that.

mod server;
mod simulator;

use std::rc::Rc;

use uclab::blocks::broadcast::{self, FBroadcast};
use uclab::blocks::keygen::{FKeyGen, Sharing, worlds};
use uclab::blocks::wire::Curve;
use uclab::runtime::registry::{Factory, Invalid, Layer, Realization, Settings, Spec};

use self::server::{DEALING_FITS, Server, Share};
use self::simulator::DealerSimulator;

/// The first key chooses this realization, and the second makes the functionality below it ideal.
const LAYER: Layer = Layer::new(
    "dealer",
    "A key from server 1 against F_KG",
    &[("realize.keygen", "dealer"), ("realize.broadcast", "ideal")],
);

pub struct Dealer;

impl<G: Curve> Realization<FKeyGen<G>> for Dealer {
    fn summary(&self) -> &'static str {
        "server 1 deals the key"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(broadcast::declare)
            .message::<Share<G>>()
            .requirement(&DEALING_FITS)
            .lower_layer(LAYER)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        sharing: &Sharing,
    ) -> Result<Factory<FKeyGen<G>>, Invalid> {
        settings.caveat("insecure: server 1 knows the whole key");
        let broadcast = settings.resolve::<FBroadcast>(&())?;
        let sharing = *sharing;
        let factory = Factory::<FKeyGen<G>>::new(move |env| {
            Rc::new(Server {
                broadcast: broadcast.build(env),
                sharing,
            })
        });
        let simulator = |hosted| DealerSimulator { hosted };
        settings.compare(&LAYER, worlds::comparison(&sharing, &factory, simulator));
        Ok(factory)
    }
}

#[cfg(test)]
mod tests {
    use uclab::blocks::conformance::{self, Candidate};
    use uclab::curves::k256::ProjectivePoint;

    use super::Dealer;

    #[test]
    fn it_passes_the_suite_of_its_functionality() {
        conformance::keygen::<ProjectivePoint>(&Candidate::new(Dealer));
    }
}
