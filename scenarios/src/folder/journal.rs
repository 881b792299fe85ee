//! One line of JSON per finished run, only ever appended. A line counts once its line break is
//! written, so a kill or a full disk costs at most the run that was being saved.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::error::{BadInput, Error};
use crate::runner::{Batch, Record, Records};

/// The most that a power cut loses. Syncing after each of many short runs would outlast them.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Journal {
    path: PathBuf,
    writer: Mutex<Writer>,
}

struct Writer {
    file: File,
    /// The end of the last whole line.
    length: u64,
    synced: Instant,
}

/// Calls `each` with every whole line, and returns their length.
fn whole_lines(file: &File, mut each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<u64> {
    let (mut reader, mut line, mut length) = (BufReader::new(file), Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        each(&line)?;
        length += line.len() as u64;
        line.clear();
    }
    Ok(length)
}

pub(super) fn read(path: &Path, batch: &Batch) -> Result<Records, BadInput> {
    let (mut records, slots) = (Records::new(), BTreeSet::from_iter(batch.slots()));
    let add = |line: &[u8]| {
        let number = records.len() + 1;
        let damaged =
            |why: &dyn std::fmt::Display| io::Error::other(format!("line {number} {why}"));
        let record: Record =
            serde_json::from_slice(line).map_err(|e| damaged(&format!("is damaged: {e}")))?;
        if !slots.contains(&record.slot)
            || !batch.points[record.slot.point].fits(record.slot.run, &record.report)
        {
            return Err(damaged(&"is no run of this scenario"));
        }
        records.insert(record.slot, record).map_or(Ok(()), |_| Err(damaged(&"repeats a run")))
    };
    File::open(path).and_then(|file| whole_lines(&file, add)).map_err(|error| {
        let help = "delete that line, and `uclab run` does its run again";
        BadInput::new(format!("cannot read {}: {error}", path.display()), help)
    })?;
    Ok(records)
}

impl Journal {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(Error::saving(path))?;
        // Some cluster file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let cause = format!("another uclab is writing to {}", path.display());
            return Err(BadInput::new(cause, "wait for it, or choose another folder").into());
        }
        let length = whole_lines(&file, |_| Ok(())).map_err(Error::saving(path))?;
        let writer = Writer { file, length, synced: Instant::now() };
        Ok(Self { path: path.to_owned(), writer: Mutex::new(writer) })
    }

    pub(crate) fn append(&self, record: &Record) -> Result<(), Error> {
        let mut line = serde_json::to_vec(record).expect("a record is JSON");
        line.push(b'\n');
        self.writer
            .lock()
            .expect("no holder panics")
            .append(&line)
            .map_err(Error::saving(&self.path))
    }
}

impl Writer {
    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        // Drops what an earlier attempt has left of its line.
        self.file.set_len(self.length)?;
        self.file.write_all(line)?;
        self.length += line.len() as u64;
        if self.synced.elapsed() > SYNC_INTERVAL {
            self.file.sync_data()?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.file.sync_data();
    }
}
