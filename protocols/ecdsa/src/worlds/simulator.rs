//! Simulator 6. It hosts the honest signers on a dummy key and a dummy k, but with F_ECDSA's public
//! key and R. One of them, h, has its check values and its signature share corrected, so that the
//! sums come out as they would on the true secrets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use k256::{ProjectivePoint, Scalar};
use uclab_blocks::commit::hosted::{committed_value, equivocate};
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_blocks::mul::hosted_inputs;
use uclab_blocks::wire::Point;
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::uc::{self, Endings, Failure, Hooks, World};
use uclab_runtime::{Bytes, Env, PartyId, codec};

use super::functionality::{Ecdsa, Leak};
use super::{Input, Output, RealWorld};
use crate::WirePoint;
use crate::deployment::Server;
use crate::inverse::ideal::InverseOutput;
use crate::presign::{Opened, x_coordinate};
use crate::sign::{SignatureShare, digest};

pub(super) struct Simulator<'a> {
    hosted: RealWorld<'a>,
    hooks: Option<Rc<RefCell<Steering>>>,
}

struct Steering {
    key: ProgrammedKey<ProjectivePoint>,
    leak: Leak,
    h: PartyId,
    /// Each honest signer's additive key share: the dummy, and the true one times G.
    shares: BTreeMap<PartyId, (Scalar, ProjectivePoint)>,
    signing: Signing,
}

/// What the hosted functionalities have seen of one signature.
#[derive(Default)]
struct Signing {
    k: Scalar,
    v: BTreeMap<PartyId, Scalar>,
    /// Step 4: by honest and corrupt signer, the latter's key share and v as it put them in.
    inputs: BTreeMap<[PartyId; 2], [Scalar; 2]>,
    committed: Option<[WirePoint; 3]>,
}

impl Steering {
    /// Step 5. The sum of all w in the hosted run, and by how much it would be off on the true
    /// key, times G.
    fn product(&self) -> (Scalar, ProjectivePoint) {
        let Signing { v, inputs, .. } = &self.signing;
        let (key, inverse) = (self.key.dummy_secret(), v.values().sum::<Scalar>());
        let corrupt_key = key - self.shares.values().map(|(dummy, _)| dummy).sum::<Scalar>();
        let corrupt_v: Scalar =
            v.iter().filter(|(party, _)| !self.shares.contains_key(party)).map(|(_, v)| v).sum();
        let (mut product, mut offset) = (key * inverse, ProjectivePoint::IDENTITY);
        for (honest, (dummy, public)) in &self.shares {
            let given = |k: usize| {
                inputs
                    .iter()
                    .filter(|([to, _], _)| to == honest)
                    .map(|(_, input)| input[k])
                    .sum::<Scalar>()
            };
            let (key_error, v_error) = (given(0) - corrupt_key, given(1) - corrupt_v);
            let own_v = v.get(honest).copied().unwrap_or_default();
            product += dummy * &v_error + own_v * key_error;
            offset += public * &v_error + ProjectivePoint::mul_by_generator(&(own_v * key_error));
        }
        (product, offset)
    }

    /// Steps 7 and 8: what to add to h's check values. The offset times R is beyond the simulator,
    /// and a multiple by the dummy k stands in for it.
    fn corrections(&self) -> [ProjectivePoint; 3] {
        let (Leak { public_key, request, .. }, (product, offset)) = (&self.leak, self.product());
        let (nonce, inverse) = (
            request.map(|(_, nonce)| nonce).unwrap_or_default(),
            self.signing.v.values().sum::<Scalar>(),
        );
        [
            ProjectivePoint::GENERATOR - nonce * inverse,
            ProjectivePoint::mul_by_generator(&product) - public_key * &inverse - offset,
            *public_key + offset * self.signing.k - nonce * product,
        ]
    }
}

impl Hooks for Steering {
    fn packet(&mut self, packet: Packet) -> Packet {
        let (header, nonce) =
            (packet.header(), self.leak.request.map(|(_, nonce)| nonce).unwrap_or_default());
        // Steps 1 to 3
        let packet = self.key.packet_for_all(packet).edit(|output: &mut InverseOutput| {
            self.signing.k += output.u.0;
            self.signing.v.insert(header.to, output.v.0);
            output.nonce = Point(nonce);
        });
        if let (Some(&[first, second]), &[alice, bob]) =
            (hosted_inputs::<Scalar>(&packet).as_deref(), packet.members())
        {
            let (peer, input) = if header.from == alice {
                (bob, [first, second])
            } else {
                (alice, [second, first])
            };
            if self.shares.contains_key(&peer) && !self.shares.contains_key(&header.from) {
                self.signing.inputs.entry([peer, header.from]).or_insert(input);
            }
        }
        if let Some(value) = committed_value(&packet).filter(|_| header.from == self.h) {
            self.signing.committed = codec::decode(&value);
        }
        match self.signing.committed {
            Some(mut values) => {
                values
                    .iter_mut()
                    .zip(self.corrections())
                    .for_each(|(value, correction)| value.0 += correction);
                equivocate(packet, self.h, &Bytes(codec::encode(&values)))
            }
            None => packet,
        }
    }

    fn decide(&mut self, decision: &mut Decision) {
        self.key.decide(decision);
        if decision.party() != self.h {
            return;
        }
        if let Some(Opened { sums, .. }) = decision.value() {
            sums.iter_mut()
                .zip(self.corrections())
                .for_each(|(sum, correction)| *sum += correction);
        }
        // Steps 10 and 11
        if let Some(SignatureShare { s }) = decision.value()
            && let Some((message, nonce)) = self.leak.request
            && let Some((r, wanted)) = x_coordinate(&nonce).zip(self.leak.proceed())
        {
            s.0 += wanted
                - digest(&message) * self.signing.v.values().sum::<Scalar>()
                - r * self.product().0;
        }
    }
}

impl<'a> Simulator<'a> {
    pub(super) fn new(hosted: RealWorld<'a>) -> Self {
        Self { hosted, hooks: None }
    }
}

impl uc::Simulator<Ecdsa> for Simulator<'_> {
    fn simulate(&mut self, env: &mut Env, leak: Leak) -> Result<Endings<Output>, Failure> {
        let (quorum, signers) = (&self.hosted.run.committee.signers, self.hosted.run.signers());
        let h = *signers
            .iter()
            .find(|&&party| !env.is_corrupt(party))
            .ok_or(Failure("no signer is honest"))?;
        let hooks = self.hooks.get_or_insert_with(|| {
            let (key, (shares, signing)) =
                (ProgrammedKey::new(leak.public_key, &env.corrupt()), Default::default());
            env.host(Steering { key, leak: leak.clone(), h, shares, signing })
        });
        let keys = self.hosted.deployed.iter().flat_map(|(_, servers)| servers.honest());
        let shares = keys.filter_map(|(party, Server { key, .. })| {
            let coefficient = quorum.coefficient::<Scalar>(quorum.position(key.number)?);
            Some((
                party,
                (
                    coefficient * *key.secret,
                    key.public_shares[usize::from(key.number) - 1] * coefficient,
                ),
            ))
        });
        let mut steering = hooks.borrow_mut();
        (steering.leak, steering.shares, steering.signing) =
            (leak.clone(), shares.collect(), Signing::default());
        drop(steering);

        let endings = self.hosted.activate(
            env,
            &leak.request.map_or(Input::Setup, |(message, _)| Input::Sign(message)),
        )?;
        let honest = endings.iter().filter(|(party, _)| !env.is_corrupt(**party));
        leak.deliver(honest.map(|(&party, ending)| (party, ending.view(|_| ()))).collect());
        Ok(endings)
    }
}
