use std::fs;

use super::*;

fn mark(item: u64) -> JournalRecord {
    JournalRecord::Mark { set: "spent".into(), item }
}

/// The items that a restarted party would know to be spent.
fn spent(path: &Path) -> io::Result<Vec<u64>> {
    let (_, phases) = Journal::open(path)?;
    Ok(phases.iter().flat_map(|past| &past.marks).map(|(_, item)| *item).collect())
}

/// A journal in which items 1 and 2 were spent in two phases, as a party writes it.
fn with_two_spent(path: &Path) -> Journal {
    let (journal, _) = Journal::open(path).unwrap();
    for item in [1, 2] {
        journal.append(&JournalRecord::Begun { key: [1; 32] }).unwrap();
        journal.append(&mark(item)).unwrap();
        journal.sync().unwrap();
    }
    journal
}

#[test]
fn a_file_cut_at_any_length_is_refused_or_knows_all_that_was_spent() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let journal = with_two_spent(&path);
    let synced = fs::read(&path).unwrap().len();
    journal.append_frame(Role::Coordinator, &[7; 40]).unwrap();
    drop(journal);
    let whole = fs::read(&path).unwrap();
    for length in 0..=whole.len() {
        fs::write(&path, &whole[..length]).unwrap();
        match spent(&path) {
            Ok(items) => assert!(length >= synced && items == [1, 2], "{length} bytes"),
            Err(error) => {
                assert!(length < synced && error.to_string().contains("cut short"), "{length}");
                assert_eq!(fs::read(&path).unwrap(), whole[..length], "a refusal changes nothing");
            }
        }
    }
}

#[test]
fn a_change_to_any_byte_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    drop(with_two_spent(&path));
    let whole = fs::read(&path).unwrap();
    for position in 0..whole.len() {
        let mut changed = whole.clone();
        changed[position] ^= 4;
        fs::write(&path, changed).unwrap();
        assert!(spent(&path).is_err(), "byte {position}");
    }
}

#[test]
fn a_party_carries_on_after_a_record_that_a_crash_tore() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    with_two_spent(&path).append(&mark(3)).unwrap();
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 1]).unwrap();
    Journal::open(&path).unwrap().0.append(&mark(4)).unwrap();
    assert_eq!(spent(&path).unwrap(), [1, 2, 4]);
}

#[test]
fn the_state_that_version_0_1_1_stored_opens_and_is_sealed_from_then_on() {
    let stored = include_bytes!("../../../../tests/released/0.1.1/live/1.state");
    assert!(stored.starts_with(FIRST_LINE_OF_FORMAT_1));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    fs::write(&path, stored).unwrap();
    assert_eq!(spent(&path).unwrap(), [5]);
    let migrated = fs::read(&path).unwrap();
    assert_eq!(migrated[HEADER_BYTES as usize..], stored[FIRST_LINE.len()..]);
    fs::write(&path, &migrated[..migrated.len() - 1]).unwrap();
    assert!(spent(&path).is_err());
}
