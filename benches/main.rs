//! Benchmarks of whole protocols, as the meter sees them. Absolute times drift, so the summary at
//! the end gives each figure as a ratio to a floor or a peer from the same run.

mod ecdsa_peer;
mod floors;
mod harness;
mod peer;

use criterion::Criterion;
use harness::{Figures, Reference, cpu, simulate};
use serde_json::json;

fn expansion(figures: &mut Figures) {
    for (noise, log_batch, t, n) in
        [("regular", 16, 2, 2), ("uniform", 12, 2, 2), ("regular", 14, 2, 3)]
    {
        let batch = 1u32 << log_batch;
        let settings = json!({
            "params.t": t, "params.n": n, "params.batch": batch, "params.noise": noise,
            "realize.keygen": "ideal",
        });
        let name = format!("expand/{t}-of-{n}, {noise}, 2^{log_batch}, per presignature and party");
        figures.measure(&name, &mut floors::aes_block(), || {
            cpu(&simulate("tbbs", &settings), "expand", &["1"]) / batch
        });
    }
}

fn online_signing(figures: &mut Figures) {
    for (t, attributes) in [(2, 1), (30, 10), (2, 50)] {
        let settings = json!({
            "params.t": t, "params.attributes": attributes, "params.signatures": 10,
            "realize.keygen": "ideal", "realize.prep": "dealt",
        });
        let name = format!("sign/tbbs, t = {t}, k = {attributes}, one signer and the client");
        figures.measure(&name, &mut floors::pairing_check(), || {
            cpu(&simulate("tbbs", &settings), "sign", &["1", "client"])
        });
    }
}

fn interactive_signing(figures: &mut Figures) {
    for t in [2, 5] {
        let mut signers = peer::Signers::new(t);
        let sample = Box::new(move || signers.sign_once().as_nanos() as f64);
        let mut peer = Reference { name: "the crate bbs_plus".into(), sample };
        for profile in ["paper", "hardened"] {
            let settings = json!({
                "params.t": t, "params.profile": profile, "params.signatures": 10,
                "realize.keygen": "ideal", "realize.base_ot": "ideal",
            });
            let name = format!("sign/dkl23, {profile}, t = {t}, per server");
            figures
                .measure(&name, &mut peer, || cpu(&simulate("dkl23", &settings), "sign", &["1"]));
        }
    }
}

fn ecdsa(figures: &mut Figures) {
    let mut signers = ecdsa_peer::Signers::new();
    let sample = Box::new(move || signers.sign_once().as_nanos() as f64);
    let mut peer = Reference { name: "the crate dkls23".into(), sample };
    for (profile, party) in [("paper", "1"), ("paper", "2"), ("hardened", "1")] {
        let settings = json!({
            "params.t": 2, "params.profile": profile, "params.signatures": 10,
            "realize.keygen": "ideal", "realize.base_ot": "ideal",
        });
        let name = format!("sign/dkls19, {profile}, t = 2, party {party}");
        figures.measure(&name, &mut peer, || cpu(&simulate("dkls19", &settings), "sign", &[party]));
    }
}

fn homomorphic_multiplication(figures: &mut Figures) {
    let time = |multiplier: &str| {
        let settings = json!({ "realize.mul": multiplier, "realize.key_proofs": "ideal", "params.profile": "paper" });
        cpu(&simulate("mul", &settings), "multiply", &["1", "2"])
    };
    let sample = Box::new(move || time("paillier").as_nanos() as f64);
    let mut paillier = Reference { name: "Paillier".into(), sample };
    figures.measure("multiply/jl, paper, both parties", &mut paillier, || time("jl"));
}

fn main() {
    let mut figures = Figures::new(Criterion::default().sample_size(10).configure_from_args());
    expansion(&mut figures);
    online_signing(&mut figures);
    interactive_signing(&mut figures);
    ecdsa(&mut figures);
    homomorphic_multiplication(&mut figures);
    figures.measure(
        "kernel/all-to-all, 64 parties, per message",
        &mut floors::aes_block(),
        harness::kernel,
    );
    figures.summarize();
}
