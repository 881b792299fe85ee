//! 2-of-2 signing by the crate dkls23, which implements the authors' later protocol.

use std::time::{Duration, Instant};

use dkls23::protocols::re_key::re_key;
use dkls23::protocols::signing::SignData;
use dkls23::protocols::{Parameters, Party, PartyIndex};
use k256::{Scalar, Secp256k1};

pub struct Signers {
    parties: Vec<Party<Secp256k1>>,
    signed: u64,
}

impl Signers {
    pub fn new() -> Self {
        let parameters = Parameters { threshold: 2, share_count: 2 };
        let (parties, _) =
            re_key(&parameters, &[1; 32], &Scalar::from(7u64), None, |_| String::new());
        Self { parties, signed: 0 }
    }

    /// The time per party, with no encoding or decoding.
    pub fn sign_once(&mut self) -> Duration {
        self.signed += 1;
        let data = [2, 1].map(|peer| SignData {
            sign_id: self.signed.to_le_bytes().repeat(4),
            counterparties: vec![PartyIndex::new(peer).unwrap()],
            message_hash: [3; 32],
        });
        let (parties, start) = (&self.parties, Instant::now());
        let [a, b] = [0, 1].map(|k| parties[k].sign_phase1(&data[k]).unwrap());
        let second = [(0, a.0, a.1, &b.2), (1, b.0, b.1, &a.2)];
        let [a, b] = second
            .map(|(k, own, kept, mail)| parties[k].sign_phase2(&data[k], own, kept, mail).unwrap());
        let third = [(0, a.0, a.1, &b.2), (1, b.0, b.1, &a.2)];
        let [a, b] = third
            .map(|(k, own, kept, mail)| parties[k].sign_phase3(&data[k], own, kept, mail).unwrap());
        let shares = [a.1, b.1];
        for (party, data) in parties.iter().zip(&data) {
            party.sign_phase4(data, &a.0, &shares, true).unwrap();
        }
        start.elapsed() / 2
    }
}
