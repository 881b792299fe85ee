//! Functionality 6. It keeps the key and every k to itself.

use std::cell::RefCell;
use std::rc::Rc;

use ff::Field;
use k256::{ProjectivePoint, Scalar};
use uclab_runtime::Rng;
use uclab_runtime::uc::{Ending, Endings, Functionality};

use super::{Input, Output};
use crate::presign::x_coordinate;
use crate::sign::{digest, normalised};

pub(super) struct Ecdsa {
    rng: Rng,
    secret: Scalar,
    current: Rc<Activation>,
}

#[derive(Default)]
struct Activation {
    /// r and s, in a signing.
    signature: Option<(Scalar, Scalar)>,
    has_proceeded: RefCell<bool>,
    fates: RefCell<Endings<()>>,
}

/// The simulator's interface.
#[derive(Clone)]
pub(super) struct Leak {
    pub(super) public_key: ProjectivePoint,
    /// In a signing, the message and R.
    pub(super) request: Option<([u8; 32], ProjectivePoint)>,
    activation: Rc<Activation>,
}

impl Leak {
    /// Steps 4 to 7: the corrupt parties proceed, and learn s.
    pub(super) fn proceed(&self) -> Option<Scalar> {
        self.activation.has_proceeded.replace(true);
        self.activation.signature.map(|(_, s)| s)
    }

    /// Says which honest parties get their output.
    pub(super) fn deliver(&self, fates: Endings<()>) {
        self.activation.fates.replace(fates);
    }
}

impl Ecdsa {
    pub(super) fn new(mut rng: Rng) -> Self {
        Self { secret: Scalar::random(&mut rng), rng, current: Rc::default() }
    }
}

impl Functionality for Ecdsa {
    type Input = Input;
    type Output = Output;
    type Leak = Leak;

    fn activate(&mut self, input: &Input) -> Leak {
        let k = Scalar::random(&mut self.rng);
        let request = if let Input::Sign(message) = input {
            Some((*message, ProjectivePoint::mul_by_generator(&k)))
        } else {
            None
        };
        let signature = request.and_then(|(message, nonce)| {
            let r = x_coordinate(&nonce)?;
            Some((r, (digest(&message) + self.secret * r) * k.invert().into_option()?))
        });
        self.current = Rc::new(Activation { signature, ..Activation::default() });
        Leak {
            public_key: ProjectivePoint::mul_by_generator(&self.secret),
            request,
            activation: self.current.clone(),
        }
    }

    fn endings(&mut self) -> Endings<Output> {
        let output = match self.current.signature {
            None => Some(Output::Key(ProjectivePoint::mul_by_generator(&self.secret))),
            Some((r, s)) => normalised(r, s)
                .filter(|_| *self.current.has_proceeded.borrow())
                .map(Output::Signature),
        };
        let end = |fate: Ending<()>| {
            fate.and_then(|()| output.clone().map_or(Ending::Silent, Ending::Output))
        };
        self.current.fates.take().into_iter().map(|(party, fate)| (party, end(fate))).collect()
    }
}
