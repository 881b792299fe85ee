//! The key `params.blame`, and the two sides of the round.

use std::time::Duration;

use blstrs::Scalar;
use serde::{Deserialize, Serialize};
use uclab_blocks::keygen::number;
use uclab_runtime::registry::{Invalid, Key, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, messages};

use super::answer::{BlameAnswer, Case};
use super::verdict::Account;
use crate::committee;
use crate::prep::{Presignature, Presigning};
use crate::request::Job;
use crate::request::public::Public;
use crate::tbbs::partial::PartialSignature;

const BLAME: Key<Option<bool>> = Key::flag("blame").doc(
    "Whether the client finds out who has spoilt a signature, in a round of uclab's own whose \
     privacy is unproved. By default it does if t < n",
);

/// How long a client waits for an answer, outside a workload.
const PATIENCE: Duration = Duration::from_secs(5);

/// It names the request, and no more. The signer takes all else from its own record.
#[derive(Serialize, Deserialize)]
struct BlameRequest {
    index: u64,
    digest: [u8; 32],
}

messages!(BlameRequest = "blame-request");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.key(&BLAME).message::<BlameRequest>().message::<BlameAnswer>()
}

/// The round, where a scenario has it.
#[derive(Clone, Copy)]
pub(crate) struct Blame {
    patience: Duration,
}

impl Blame {
    /// Call it after F_Prep has been resolved for `presigning`.
    pub(crate) fn plan(
        settings: &mut Settings,
        presigning: &Presigning,
        with_client: bool,
    ) -> Result<Option<Self>, Invalid> {
        let obstacles = [
            (!with_client, "there is no client to ask"),
            (presigning.t == presigning.n, "with t = n there are no other signers to turn to"),
            (!presigning.allows_blame(), "this `realize.prep` has no cross terms to ask about"),
        ];
        let obstacle = obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why);
        let is_wanted = settings.read(&BLAME).unwrap_or(obstacle.is_none());
        if let Some(why) = obstacle.filter(|_| is_wanted) {
            return Err(BLAME.invalid(format!("there can be no blame: {why}"), "remove the key"));
        }
        settings.fill(&BLAME, is_wanted);
        if is_wanted {
            settings.caveat("the blame round is uclab's own, and its privacy is unproved");
        }
        // The verdict on those who answer must come before the client gives the attempt up.
        let patience =
            settings.duration("workload.timeout").map_or(PATIENCE, |timeout| timeout / 2);
        Ok(is_wanted.then_some(Self { patience }))
    }

    /// The signer's side. It answers its client once, and only while the request lasts. Its record
    /// is in memory alone, so after a restart it is silent.
    pub(crate) fn stand_by(
        ctx: &Ctx,
        public: &Public,
        job: &Job,
        partial: PartialSignature,
        presignature: Presignature,
    ) {
        let (public_key, scheme, job) = (*public.key.point(), public.scheme.clone(), job.clone());
        let first_in_the_clear = Job::first_in_the_clear(public);
        let answer_once = async move |ctx: &Ctx| {
            let BlameRequest { index, digest } = ctx.recv(ctx.client()).await?;
            if (index, digest) != (job.index, job.digest()) {
                return Ok(());
            }
            let answer = ctx.span("blame", || {
                let base = job.base_in(&scheme, first_in_the_clear);
                let case = Case::new(public_key, digest, base, scheme.h0().copied());
                case.answer(number(ctx.me()), &partial, &presignature, &mut ctx.rng())
            });
            ctx.send(ctx.client(), &answer)
        };
        ctx.spawn(answer_once).detach();
    }

    /// The client's side. It adds what it finds to the `abort` that the `partials` have led to.
    pub(crate) async fn investigate(
        self,
        ctx: &Ctx,
        public: &Public,
        job: &Job,
        partials: &[(PartyId, PartialSignature)],
        mut abort: Abort,
    ) -> Result<Abort, Abort> {
        let (signers, digest) = (committee::parties(&job.signers), job.digest());
        ctx.send_all(&signers, &BlameRequest { index: job.index, digest })?;
        let hear = async |ctx: &Ctx, signer| {
            Ok(ctx.timeout(self.patience, async |ctx| ctx.recv::<BlameAnswer>(signer).await).await)
        };
        let answers = ctx.join(signers, hear).await?;

        ctx.span("blame", || {
            let h0 = public.scheme.h0().copied();
            let case = Case::new(*public.key.point(), digest, job.base(public), h0);
            let mut accounts = Vec::new();
            for (position, (&(signer, partial), answer)) in partials.iter().zip(answers).enumerate()
            {
                match answer {
                    Ok(Some(answer)) => {
                        match examine(&case, public, job, position, partial, answer) {
                            Some(account) => accounts.push(account),
                            None => abort.culprits.push(signer),
                        }
                    }
                    // Its answer does not decode, or has a point outside the subgroup.
                    Err(cause) if !cause.culprits.is_empty() => abort.culprits.push(signer),
                    Ok(None) | Err(_) => abort.silent.push(signer),
                }
            }
            for (k, one) in accounts.iter().enumerate() {
                let opponents = accounts[k + 1..].iter().filter(|other| !one.agrees_with(other));
                abort.conflicts.extend(opponents.map(|other| [one.signer, other.signer]));
            }
        });
        Ok(abort)
    }
}

/// The account of the signer at `position`, unless its own answer shows that it has cheated.
fn examine(
    case: &Case,
    public: &Public,
    job: &Job,
    position: usize,
    partial: PartialSignature,
    answer: BlameAnswer,
) -> Option<Account> {
    let signers = job.signers.parties();
    let signer = signers[position];
    let is_proved = case.is_proved(signer, signers.len() - 1, &partial, &answer);
    let public_share = *public.public_shares.borrow().get(usize::from(signer) - 1)?;
    let account = Account {
        signer: PartyId::server(signer),
        position,
        public_share: public_share * job.signers.coefficient::<Scalar>(position),
        partial,
        points: answer.points,
    };
    (is_proved && account.adds_up(&case.u)).then_some(account)
}
