//! The workload that both peers run: in each round, every host sends to all others and waits for all.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

pub const HOSTS: u8 = 64;
pub const ROUNDS: u32 = 10;
pub const PAYLOAD: [u8; 100] = [7; 100];
pub const DELAY: Duration = Duration::from_millis(50);
pub const PORT: u16 = 9000;

pub fn address(host: u8) -> SocketAddr {
    (Ipv4Addr::new(10, 0, 0, host + 1), PORT).into()
}

pub fn others(me: u8) -> impl Iterator<Item = u8> {
    (0..HOSTS).filter(move |&host| host != me)
}

/// Prints the nanoseconds per message of a run after a warm-up. `run` returns its virtual time.
pub fn report(run: impl Fn() -> Duration) {
    run();
    let began = Instant::now();
    assert!(run() >= DELAY * ROUNDS, "the links have no delay");
    let messages = u32::from(HOSTS) * u32::from(HOSTS - 1) * ROUNDS;
    println!("{}", (began.elapsed() / messages).as_nanos());
}
