//! The simulator runs the honest party on random factors, and extracts the corrupt party's. The
//! corrupt party's share is then what is missing from their product.

use std::cell::RefCell;
use std::rc::Rc;

use uclab_runtime::Env;
use uclab_runtime::adversary::Packet;
use uclab_runtime::uc::{Endings, Failure, Hooks, Simulator, World};

use super::extraction::{Kind, Seen};
use super::functionality::{CorruptPart, Factors, Shares, TrustedMul};

#[derive(Default)]
struct Log(Vec<Packet>);

impl Hooks for Log {
    fn packet(&mut self, packet: Packet) -> Packet {
        self.0.push(packet.clone());
        packet
    }
}

pub(super) struct MulSimulator<W> {
    hosted: W,
    kind: Kind,
    as_paper: bool,
    log: Rc<RefCell<Log>>,
    multiplications: u64,
}

impl<W> MulSimulator<W> {
    pub(super) fn new(env: &mut Env, hosted: W, kind: Kind, as_paper: bool) -> Self {
        Self { hosted, kind, as_paper, log: env.host(Log::default()), multiplications: 0 }
    }
}

impl<W: World<Factors, Shares>> Simulator<TrustedMul> for MulSimulator<W> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (dummies, f): (Factors, TrustedMul),
    ) -> Result<Endings<Shares>, Failure> {
        let endings = self.hosted.activate(env, &dummies)?;
        self.multiplications += u64::from(!dummies.is_empty());
        let mut honest = dummies.iter().filter(|(party, _)| !env.is_corrupt(**party));
        let honest = honest.find_map(|(party, dummy)| Some((dummy, endings[party].output()?)));
        let mut corrupt_part = None;
        if let (Some((dummy, honest_shares)), Some(&corrupt)) = (honest, env.corrupt().first()) {
            let seen = Seen {
                packets: &self.log.borrow().0,
                path: format!("multiply/{}", self.multiplications),
                products: dummy.len(),
                as_paper: self.as_paper,
            };
            let factors = seen
                .factors_of(corrupt, self.kind)
                .ok_or(Failure("an honest party has shares of no factor"))?;
            let products = factors.iter().zip(dummy).map(|(factor, dummy)| factor * dummy);
            let shares = products.zip(honest_shares).map(|(product, share)| product - share);
            corrupt_part = Some(CorruptPart { shares: shares.collect(), factors });
        }
        let kinds = endings.iter().map(|(&party, ending)| (party, ending.view(|_| ())));
        f.deliver(corrupt_part, kinds.collect());
        Ok(endings)
    }
}
