use std::rc::Rc;

use crate::party::PartyId;

const JOB_NUMBER_BITS: u32 = 36;

/// A path such as `sign/7/mul/2-3`, with the parties that take part in it.
pub(crate) struct Session {
    pub(crate) path: String,
    /// Covers the run, the path and the members: parties that disagree on any of them are in
    /// different sessions, and hear nothing from each other.
    pub(crate) id: [u8; 32],
    pub(crate) members: Rc<[PartyId]>,
    /// The position of its phase in the run.
    pub(crate) phase: usize,
    /// The job that it belongs to: a phase, an attempt at a request, or a refill.
    pub(crate) job: u64,
}

impl Session {
    pub(crate) fn root(
        run: &[u8; 32],
        path: String,
        members: &[PartyId],
        phase: usize,
        job: u64,
    ) -> Self {
        Self { id: derive(run, &path, members), path, members: members.into(), phase, job }
    }

    pub(crate) fn child(&self, label: &str, members: Option<&[PartyId]>) -> Self {
        Self {
            path: [&self.path, label].join("/"),
            id: derive(&self.id, label, members.unwrap_or_default()),
            members: members.map_or_else(|| self.members.clone(), Rc::from),
            phase: self.phase,
            job: self.job,
        }
    }

    pub(crate) fn bound_to(&self, context: &[u8; 32]) -> Self {
        let id = blake3::derive_key("uclab bound session", [self.id, *context].as_flattened());
        Self { path: self.path.clone(), id, members: self.members.clone(), ..*self }
    }

    /// A short form of the id, for routing within one process.
    pub(crate) fn key(&self) -> u64 {
        u64::from_le_bytes(self.id.as_chunks().0[0])
    }

    /// The name of its root, such as `sign`.
    pub(crate) fn root_name(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// Whether `other` is this session or one below it.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        other.path.strip_prefix(&self.path).is_some_and(|r| r.is_empty() || r.starts_with('/'))
    }
}

/// A job is known by its phase and by the number in its root's path, as in `load/17`. So all processes
/// of a live run know it by the same id.
pub(crate) fn job_id(phase: usize, number: u64) -> u64 {
    (phase as u64) << JOB_NUMBER_BITS | job_number(number)
}

/// The number of the job with this `id`.
pub(crate) fn job_number(id: u64) -> u64 {
    id % (1 << JOB_NUMBER_BITS)
}

fn derive(parent: &[u8; 32], label: &str, members: &[PartyId]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new_keyed(parent);
    hasher.update(&(label.len() as u64).to_le_bytes()).update(label.as_bytes());
    for member in members {
        hasher.update(&member.code().to_le_bytes());
    }
    hasher.finalize().into()
}

/// A phase as scenarios name it: `sign/3` is the third that is called `sign`.
#[derive(Clone, Copy)]
pub(crate) struct PhaseLabel {
    pub(crate) name: &'static str,
    /// From 1 on.
    pub(crate) ordinal: u64,
}

impl PhaseLabel {
    /// Whether `selector` names this phase, or all of its name.
    pub(crate) fn is_among(&self, selector: &str) -> bool {
        match selector.split_once('/') {
            Some((name, ordinal)) => name == self.name && ordinal.parse() == Ok(self.ordinal),
            None => selector == self.name,
        }
    }

    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.name, self.ordinal)
    }
}
