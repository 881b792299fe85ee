//! New shares of the same key, which do not combine with the old ones. It works on the shares of
//! any realization of F_KG, and has no ideal form.

use uclab_runtime::registry::{Factory, Invalid, Settings};
use uclab_runtime::{Ctx, Env, Outputs, PartyId};

use super::dkg::Dkg;
use super::interface::{KeyShare, Sharing};
use super::referee::judge_sharing;
use crate::wire::Curve;
use crate::zk::FComZk;

#[derive(Clone)]
pub(crate) struct Refresh<G: Curve> {
    proofs: Factory<FComZk<G>>,
    sharing: Sharing,
}

impl<G: Curve> Refresh<G> {
    pub(crate) fn plan(settings: &mut Settings, sharing: Sharing) -> Result<Self, Invalid> {
        Ok(Self { proofs: settings.resolve(&())?, sharing })
    }

    /// The phase `refresh`.
    pub(crate) fn run(&self, env: &mut Env, old: &Outputs<KeyShare<G>>) -> Outputs<KeyShare<G>> {
        let Sharing { n, t } = self.sharing;
        let dkg = Dkg { proofs: self.proofs.build(env), threshold: t.into() };
        let renew = async |ctx: &Ctx| dkg.run(ctx.clone(), Some(old.own(ctx)?)).await;
        let new = env.phase("refresh", &PartyId::servers(n), renew);
        // The caller keeps only one of the two for its referee.
        judge_sharing(env, old, t);
        judge_sharing(env, &new, t);
        new
    }
}
