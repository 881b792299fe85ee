//! A packet between processes: the length of its envelope in 4 bytes, the envelope, the payload.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::abort::{Abort, PEER_ABORTED};
use crate::codec;
use crate::live::role::Role;
use crate::names;
use crate::packet::{ABORT_NOTICE, Packet};
use crate::party::PartyId;
use crate::session::{Session, job_id};
use crate::spec::declarations::Spec;

const MAX_ENVELOPE_BYTES: usize = 1 << 14;
/// Far above any protocol's rounds, and far below an overflow.
const MAX_DEPTH: u32 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Envelope {
    phase: u32,
    depth: u32,
    session: [u8; 32],
    path: String,
    name: String,
    /// Only to and from the dealer.
    call: Option<Call>,
}

#[derive(Serialize, Deserialize)]
struct Call {
    functionality: u16,
    members: Vec<PartyId>,
    /// A functionality's check and culprit.
    abort: Option<(String, Option<PartyId>)>,
}

/// All that comes before the payload.
pub(crate) fn head(packet: &Packet) -> Vec<u8> {
    let Session { path, id, members, phase, .. } = &*packet.session;
    let call = packet.from.trusted_index().or(packet.to.trusted_index()).map(|index| Call {
        functionality: index as u16,
        members: members.to_vec(),
        abort: packet
            .abort
            .as_ref()
            .map(|abort| (abort.check.to_owned(), abort.culprits.first().copied())),
    });
    let (path, name) = (path.clone(), packet.name.to_owned());
    let envelope =
        Envelope { phase: *phase as u32, depth: packet.depth, session: *id, path, name, call };
    let envelope = codec::encode(&envelope);
    [&(envelope.len() as u32).to_le_bytes(), &envelope[..]].concat()
}

/// The length of the [`head`] of a packet between parties.
pub(crate) fn head_bytes(packet: &Packet) -> usize {
    const WITHOUT_TEXTS: usize = 61;
    WITHOUT_TEXTS + packet.session.path.len() + packet.name.len()
}

/// The packet in a frame that came on the link from `sender` to `receiver`, if it is one.
pub(crate) fn open(frame: &[u8], [sender, receiver]: [Role; 2], spec: &Spec) -> Option<Packet> {
    let (length, rest) = frame.split_first_chunk()?;
    let (envelope, payload) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let Envelope { phase, depth, session, path, name, call } =
        codec::decode(Some(envelope).filter(|bytes| bytes.len() <= MAX_ENVELOPE_BYTES)?)?;
    let host = |role| match role {
        Role::Party(party) => Some(party),
        Role::Dealer => Some(PartyId::trusted(call.as_ref()?.functionality.into())),
        Role::Coordinator => None,
    };
    let (from, to) = (host(sender)?, host(receiver)?);
    let (name, is_raw) = match spec.messages().iter().find(|known| known.name == name) {
        Some(declared) => (declared.name, declared.shape.is_none()),
        None if name == ABORT_NOTICE => (ABORT_NOTICE, false),
        // A functionality's answers are not declared.
        None if from.is_trusted() => (names::intern(&name).ok()?, false),
        None if spec.has_open_names() => (names::intern(&name).ok()?, true),
        None => return None,
    };
    let abort = match call.as_ref().and_then(|call| call.abort.as_ref()) {
        _ if name != ABORT_NOTICE => None,
        Some((check, culprit)) if from.is_trusted() => {
            Some(Abort::on(spec.checks().iter().find(|known| known.name == check)?.name, *culprit))
        }
        _ => Some(Abort::new(&PEER_ABORTED, None)),
    };
    let members = call.map_or_else(Vec::new, |call| call.members).into();
    let phase = phase as usize;
    let job = job_id(phase, path.split('/').nth(1)?.parse().ok()?);
    let session = Rc::new(Session { path, id: session, members, phase, job });
    let packet = Packet::new([from, to], session, name, payload.into());
    Some(Packet { depth: depth.min(MAX_DEPTH), abort: abort.map(Rc::new), is_raw, ..packet })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_names_no_sender_and_a_damaged_one_causes_no_panic() {
        let [one, two, three] = [1, 2, 3].map(PartyId::server);
        let session = Rc::new(Session::root(&[0; 32], "sign/1".into(), &[one, two], 4, 1));
        let packet = Packet {
            depth: u32::MAX,
            abort: Some(Rc::new(Abort::on("timeout", Some(two)))),
            ..Packet::new([one, two], session, ABORT_NOTICE, Rc::default())
        };
        let link = [Role::Party(three), Role::Party(two)];
        let read = |frame: &[u8]| open(frame, link, &Spec::new("", ""));
        let frame = head(&packet);
        assert_eq!(frame.len(), head_bytes(&packet));
        let opened = read(&frame).unwrap();
        assert_eq!((opened.from, opened.depth, opened.path()), (three, MAX_DEPTH, "sign/1"));
        assert_eq!(opened.abort.as_deref(), Some(&Abort::new(&PEER_ABORTED, None)));
        for position in 0..frame.len() {
            assert!(read(&frame[..position]).is_none());
            let mut changed = frame.clone();
            changed[position] ^= 0x80;
            assert!(read(&changed).is_none_or(|packet| packet.from == three));
        }
    }
}
