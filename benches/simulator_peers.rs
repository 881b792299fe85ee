//! `all-to-all` in madsim and turmoil, which are programs of their own in `simulators/`.

use std::process::{Command, Stdio};

use crate::harness::Reference;

/// The first sample builds the program.
fn peer(name: String, arguments: Vec<String>) -> Reference {
    let sample = move || {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--release", "--locked", "--bin"])
            .args(&arguments)
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/simulators"))
            // It would override the flag that madsim needs.
            .env_remove("RUSTFLAGS")
            .stderr(Stdio::inherit())
            .output();
        String::from_utf8_lossy(&output.unwrap().stdout).trim().parse().expect("the peer ran")
    };
    Reference { name, sample: Box::new(sample) }
}

pub fn madsim() -> Reference {
    peer("madsim".into(), vec!["madsim".into()])
}

pub fn turmoil(tick_ms: u32) -> Reference {
    peer(
        format!("turmoil with a tick of {tick_ms} ms"),
        vec!["turmoil".into(), tick_ms.to_string()],
    )
}
