//! A live party's state on disk. A suspended future cannot be saved, so the file holds what it
//! takes to compute the state again: each phase's randomness and mail. It holds secrets.
//!
//! The file starts with the line `uclab state 2` and a seal: the length that the file had when it
//! was last synced, in 8 bytes, and 8 bytes of a hash of that. A party syncs before it acts, so a
//! file that is shorter than its seal says may have lost a spent presignature, and is refused.
//! Then each record is its length in 4 bytes, 4 bytes of a hash of the length, 8 bytes of a hash
//! of the body, and the body. Format 1 has the same records and no seal.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::codec;
use crate::codec::bytes::Bytes;
use crate::live::role::Role;

const FIRST_LINE: &[u8; 14] = b"uclab state 2\n";
const FIRST_LINE_OF_FORMAT_1: &[u8; 14] = b"uclab state 1\n";
const SEAL_BYTES: usize = 16;
const HEADER_BYTES: u64 = (FIRST_LINE.len() + SEAL_BYTES) as u64;
/// A frame may be a little above the codec's limit, so it is kept in pieces.
const PIECE_BYTES: usize = 1 << 24;

#[derive(Serialize, Deserialize)]
pub(super) enum JournalRecord {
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

fn cut_short() -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        "it was cut short, so it may have lost the record of a spent presignature",
    )
}

fn seal(length: u64) -> Vec<u8> {
    let length = length.to_le_bytes();
    [&length, &blake3::hash(&length).as_bytes()[..8]].concat()
}

fn head(length: u32, body: &[u8]) -> Vec<u8> {
    let length = length.to_le_bytes();
    [&length, &blake3::hash(&length).as_bytes()[..4], &blake3::hash(body).as_bytes()[..8]].concat()
}

/// `None` at the end of the file, even within a record.
fn read_record(file: &mut impl Read) -> io::Result<Option<(JournalRecord, u64)>> {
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

/// The phases in a file's records, and the bytes that its whole records take.
fn read_phases(file: &mut impl Read) -> io::Result<(VecDeque<Past>, u64)> {
    let (mut phases, mut whole) = (VecDeque::<Past>::new(), 0);
    while let Some((record, size)) = read_record(file)? {
        whole += size;
        match (record, phases.back_mut()) {
            (JournalRecord::Begun { key }, _) => phases.push_back(Past { key, ..Past::default() }),
            (JournalRecord::Mark { set, item }, Some(past)) => past.marks.push((set, item)),
            (JournalRecord::Piece { from, first: true, bytes }, Some(past)) => {
                past.frames.push((from, bytes.0))
            }
            (JournalRecord::Piece { bytes, .. }, Some(past)) => {
                past.frames.last_mut().ok_or_else(damaged)?.1.extend(bytes.0)
            }
            (JournalRecord::Ended { account }, Some(past)) => past.account = Some(account),
            (_, None) => return Err(damaged()),
        }
    }
    Ok((phases, whole))
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    match file.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(cut_short()),
        read => read.map(|()| bytes),
    }
}

/// Puts a file with `records` at `path` in one step, so that a crash leaves no partial header.
fn write_sealed(path: &Path, records: &mut impl Read) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    // A temporary file is readable by its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[FIRST_LINE.as_slice(), &seal(HEADER_BYTES)].concat())?;
    io::copy(records, &mut file)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

impl Journal {
    /// Opens or creates the file. Damage is an error, since it might hide a spent presignature.
    pub(super) fn open(path: &Path) -> io::Result<(Self, VecDeque<Past>)> {
        if !path.try_exists()? {
            write_sealed(path, &mut io::empty())?;
        }
        let mut file = OpenOptions::new().read(true).write(true).open(path)?;
        file.try_lock()?;
        let mut reader = BufReader::new(&file);
        match &read_array(&mut reader)? {
            FIRST_LINE => {}
            FIRST_LINE_OF_FORMAT_1 => {
                write_sealed(path, &mut reader)?;
                return Self::open(path);
            }
            _ => return Err(damaged()),
        }
        let stored_seal: [u8; SEAL_BYTES] = read_array(&mut reader)?;
        let synced = u64::from_le_bytes(stored_seal.as_chunks().0[0]);
        if seal(synced) != stored_seal {
            return Err(damaged());
        }
        let (phases, record_bytes) = read_phases(&mut reader)?;
        if HEADER_BYTES + record_bytes < synced {
            return Err(cut_short());
        }
        // A torn record beyond the seal was never acted on.
        file.set_len(HEADER_BYTES + record_bytes)?;
        file.seek(io::SeekFrom::End(0))?;
        let journal = Self(file);
        journal.sync()?;
        Ok((journal, phases))
    }

    pub(super) fn append(&self, record: &JournalRecord) -> io::Result<()> {
        let body = codec::encode(record);
        (&self.0).write_all(&[head(body.len() as u32, &body), body].concat())
    }

    pub(super) fn append_frame(&self, from: Role, frame: &[u8]) -> io::Result<()> {
        frame.chunks(PIECE_BYTES).enumerate().try_for_each(|(index, piece)| {
            self.append(&JournalRecord::Piece {
                from,
                first: index == 0,
                bytes: Bytes(piece.to_vec()),
            })
        })
    }

    /// Makes what was appended durable. If the machine fails in between and only the seal reaches
    /// the disk, the file is refused, which is the safe side.
    pub(super) fn sync(&self) -> io::Result<()> {
        let length = (&self.0).stream_position()?;
        self.0.write_all_at(&seal(length), FIRST_LINE.len() as u64)?;
        self.0.sync_data()
    }
}

#[cfg(test)]
mod tests;
