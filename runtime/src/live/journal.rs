//! A live party's state on disk. A suspended future cannot be saved, so the file holds what it
//! takes to compute the state again: each phase's randomness and mail. It holds secrets.
//!
//! After the line `uclab state 1`, each record is its length in 4 bytes, 4 bytes of a hash of the
//! length, 8 bytes of a hash of the body, and the body.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Role;
use crate::{Bytes, codec};

const HEADER: &[u8] = b"uclab state 1\n";
/// A frame may be a little above the codec's limit, so it is kept in pieces.
const PIECE_BYTES: usize = 1 << 24;

#[derive(Serialize, Deserialize)]
pub(super) enum Record {
    Begun { key: [u8; 32] },
    Mark { set: String, item: u64 },
    Piece { from: Role, first: bool, bytes: Bytes },
    Ended { account: String },
}

/// What an earlier process did in one phase.
#[derive(Default)]
pub(crate) struct Past {
    pub(crate) key: [u8; 32],
    pub(crate) marks: Vec<(String, u64)>,
    pub(crate) frames: Vec<(Role, Vec<u8>)>,
    /// `None` if it did not see the phase's end.
    pub(crate) account: Option<String>,
}

pub(super) struct Journal(File);

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged, or of another format version")
}

fn head(length: u32, body: &[u8]) -> Vec<u8> {
    let length = length.to_le_bytes();
    [&length, &blake3::hash(&length).as_bytes()[..4], &blake3::hash(body).as_bytes()[..8]].concat()
}

/// `None` at the end of the file, even within a record: that one was never acted on.
fn read_record(file: &mut impl Read) -> io::Result<Option<(Record, u64)>> {
    let mut take = |count: u32| {
        let mut bytes = Vec::new();
        file.take(count.into())
            .read_to_end(&mut bytes)
            .map(|read| (read == count as usize).then_some(bytes))
    };
    let Some(stored) = take(16)? else { return Ok(None) };
    let length = u32::from_le_bytes(stored.as_chunks().0[0]);
    if stored[..8] != head(length, &[])[..8] {
        return Err(damaged());
    }
    let Some(body) = take(length)? else { return Ok(None) };
    let record =
        codec::decode(&body).filter(|_| stored == head(length, &body)).ok_or_else(damaged)?;
    Ok(Some((record, 16 + u64::from(length))))
}

impl Journal {
    /// Opens or creates the file. Damage is an error, since it might hide a spent presignature.
    pub(super) fn open(path: &Path) -> io::Result<(Self, VecDeque<Past>)> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(path)?;
        file.try_lock()?;
        let (mut reader, mut header) = (BufReader::new(&file), Vec::new());
        reader.by_ref().take(HEADER.len() as u64).read_to_end(&mut header)?;
        if !HEADER.starts_with(&header) {
            return Err(damaged());
        }
        let (mut phases, mut whole) = (VecDeque::<Past>::new(), header.len() as u64);
        while let Some((record, size)) = read_record(&mut reader)? {
            whole += size;
            match (record, phases.back_mut()) {
                (Record::Begun { key }, _) => phases.push_back(Past { key, ..Past::default() }),
                (Record::Mark { set, item }, Some(past)) => past.marks.push((set, item)),
                (Record::Piece { from, first: true, bytes }, Some(past)) => {
                    past.frames.push((from, bytes.0))
                }
                (Record::Piece { bytes, .. }, Some(past)) => {
                    past.frames.last_mut().ok_or_else(damaged)?.1.extend(bytes.0)
                }
                (Record::Ended { account }, Some(past)) => past.account = Some(account),
                (_, None) => return Err(damaged()),
            }
        }
        file.set_len(whole)?;
        file.write_all(&HEADER[header.len()..])?;
        #[cfg(unix)]
        path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
        Ok((Self(file), phases))
    }

    pub(super) fn append(&self, record: &Record) -> io::Result<()> {
        let body = codec::encode(record);
        (&self.0).write_all(&[head(body.len() as u32, &body), body].concat())
    }

    pub(super) fn append_frame(&self, from: Role, frame: &[u8]) -> io::Result<()> {
        frame.chunks(PIECE_BYTES).enumerate().try_for_each(|(index, piece)| {
            self.append(&Record::Piece { from, first: index == 0, bytes: Bytes(piece.to_vec()) })
        })
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_end_is_dropped_and_any_other_damage_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        let mark = |item| Record::Mark { set: "spent".into(), item };
        let marks = || {
            Journal::open(&path)
                .map(|(_, phases)| phases.iter().map(|past| past.marks.len()).sum::<usize>())
        };
        let (journal, _) = Journal::open(&path).unwrap();
        [Record::Begun { key: [1; 32] }, mark(1), mark(2)]
            .iter()
            .for_each(|r| journal.append(r).unwrap());
        drop(journal);
        let whole = std::fs::read(&path).unwrap();
        assert_eq!(marks().unwrap(), 2);
        for position in 0..whole.len() {
            let mut changed = whole.clone();
            changed[position] ^= 4;
            std::fs::write(&path, changed).unwrap();
            assert!(marks().is_err(), "byte {position}");
            std::fs::write(&path, &whole[..position]).unwrap();
            assert!(marks().unwrap() < 2);
        }
        Journal::open(&path).unwrap().0.append(&mark(3)).unwrap();
        assert_eq!(marks().unwrap(), 2);
    }
}
