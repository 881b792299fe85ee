//! Access links against arithmetic.

use uclab_netsim::{Access, AccessLink, Topology};

const MS: u64 = 1_000_000;

fn link(change: impl FnOnce(&mut Access)) -> AccessLink {
    let mut access = Access::default();
    change(&mut access);
    AccessLink::new(access, &Topology::uniform(3, 20 * MS), 0, 7)
}

#[test]
fn packets_queue_for_the_link_until_the_queue_is_full() {
    let mut link = link(|access| (access.bandwidth, access.queue) = (8_000_000, 10 * MS));
    let arrivals = Vec::from_iter((0..20).filter_map(|k| link.up(0, 1 + k % 2, 1000)));
    assert_eq!(arrivals, Vec::from_iter((11..=21).map(|k| k * MS)));
    assert_eq!(link.down(0, 1000), Some(MS));
    assert_eq!(link.up(MS, 1, 1000), Some(22 * MS));
}

#[test]
fn loss_has_its_rate_and_jitter_keeps_the_order() {
    let mut link = link(|access| (access.loss, access.jitter) = (0.1, 3 * MS));
    let passed =
        Vec::from_iter((0..10_000).filter_map(|k| Some((k * MS, link.up(k * MS, 1, 100)?))));
    assert!((8880..9120).contains(&passed.len()), "{}", passed.len());
    assert!(passed.is_sorted_by_key(|(_, arrival)| arrival));
    let delays = || passed.iter().map(|(sent, arrival)| (arrival - sent) / MS);
    assert_eq!((delays().min(), delays().max()), (Some(10), Some(12)));
}
