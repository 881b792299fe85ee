//! Who still waits when nothing can run, for what, from whom and at which line.

use crate::host::machine::Host;
use crate::host::mailbox::{Mailbox, Waiter};
use crate::kernel::scheduler::Scheduler;
use crate::kernel::tasks::{Duty, Place};
use crate::report::run::{Outcome, Unread, Waiting};
use crate::session::Session;

impl Scheduler<'_, '_, '_> {
    pub(super) fn report_stalls(&mut self) {
        for (_, Place { host, session: root, duty, .. }) in &self.agenda.tasks.unfinished() {
            // A member's waits include those of the tasks that it has spawned.
            if *duty != Duty::Member || host.corrupt.get() {
                continue;
            }
            let phase = self.kernel.ledger.worsen(root.phase, Outcome::Stalled);
            let mailboxes = host.mailboxes.borrow();
            let Some(mailbox) = mailboxes.get(&root.job) else { continue };
            let waiters = mailbox.waiters().filter(|waiter| root.contains(&waiter.wait.session));
            let mut waits: Vec<_> = waiters.map(|w| self.describe(host, root, phase, w)).collect();
            if waits.is_empty() && !host.crashed.get() {
                host.bug("awaits a future that is not its context's");
            }
            waits.sort_by(|a, b| (&a.session, &a.message).cmp(&(&b.session, &b.message)));
            self.kernel.ledger.waiting.extend(waits);
        }
    }

    fn describe(
        &self,
        host: &Host,
        root: &Session,
        phase: &'static str,
        waiter: &Waiter,
    ) -> Waiting {
        let (kernel, wait) = (&*self.kernel, &waiter.wait);
        let mut behind = Vec::new();
        for functionality in waiter.missing().filter(|from| from.is_trusted()) {
            if let Some(functionality) = kernel.host(functionality) {
                let mailboxes = functionality.mailboxes.borrow();
                let waiters = mailboxes.get(&root.job).into_iter().flat_map(Mailbox::waiters);
                let same_session = waiters.filter(|w| w.wait.session.id == wait.session.id);
                behind.extend(same_session.flat_map(Waiter::missing));
            }
        }
        behind.sort_unstable();
        behind.dedup();
        let mailboxes = host.mailboxes.borrow();
        let mut unread =
            Vec::from_iter(mailboxes.get(&root.job).into_iter().flat_map(Mailbox::unread));
        unread.sort_by_key(|packet| (packet.from, &packet.session.path, packet.name));
        let unread = unread.into_iter().map(|packet| Unread {
            from: kernel.name(packet.from),
            message: packet.name.to_owned(),
            session: packet.session.path.clone(),
        });
        Waiting {
            party: host.id,
            phase: phase.to_owned(),
            session: wait.session.path.clone(),
            message: wait.name.to_owned(),
            from: waiter.missing().map(|from| kernel.name(from)).collect(),
            behind,
            at: format!("{}:{}", within_crate(wait.at.file()), wait.at.line()),
            unread: unread.collect(),
        }
    }
}

/// The compiler gives the full path of a file outside the workspace. Results are shared, so they
/// name it from its crate's folder on.
fn within_crate(file: &str) -> &str {
    if !file.starts_with('/') {
        return file;
    }
    let crate_end = file.rfind("/src/").or(file.rfind('/')).unwrap_or(0);
    let crate_start = file[..crate_end].rfind('/').unwrap_or(0);
    &file[crate_start + 1..]
}

#[cfg(test)]
mod tests {
    use super::within_crate;

    #[test]
    fn a_place_in_the_code_names_no_folder_above_its_crate() {
        assert_eq!(within_crate("/home/me/uclab/protocols/bbs/src/a/b.rs"), "bbs/src/a/b.rs");
        assert_eq!(within_crate("protocols/bbs/src/b.rs"), "protocols/bbs/src/b.rs");
    }
}
