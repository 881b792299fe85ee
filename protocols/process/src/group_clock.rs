//! The CPU time of a program and of the processes that it has started, as seen from outside.
//!
//! Linux brings another process's CPU clock up to date only when that process stops running, or at
//! a tick of the scheduler. So a reading is exact once the program waits. While it runs, the time on
//! the wall is the better estimate. Other systems have no such clock, and there the wall's is all.

use std::fs;
use std::time::{Duration, Instant};

/// The longest time between two ticks of the scheduler, and the unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);
/// A program that has ended its turn mostly waits within microseconds.
const TIME_TO_SETTLE: Duration = Duration::from_millis(20);

pub(crate) struct GroupClock {
    group: i32,
    /// The group's processes, but for its leader, when they were last looked for.
    members: Vec<i32>,
    /// The latest time that was given out, and when that was.
    latest: (Duration, Instant),
    /// The clock at the start of the turn, and when that was.
    turn_start: (Duration, Instant),
}

/// What `/proc` says about a process.
struct Status {
    is_running: bool,
    group: i32,
    /// The CPU time of its children that have ended.
    of_children: Duration,
}

impl Status {
    fn of(process: i32) -> Option<Self> {
        let text = fs::read(format!("/proc/{process}/stat")).ok()?;
        let text = String::from_utf8_lossy(&text);
        // The fields of proc_pid_stat(5) from the third on. The second may have spaces in it.
        let fields = Vec::from_iter(text.rsplit_once(") ")?.1.split(' '));
        let field = |number: usize| fields.get(number - 3).copied();
        let ticks = |number| field(number)?.parse::<u32>().ok();
        Some(Self {
            is_running: field(3)? == "R",
            group: field(5)?.parse().ok()?,
            of_children: TICK * ticks(16)?.saturating_add(ticks(17)?),
        })
    }
}

#[cfg(target_os = "linux")]
fn cpu_time(process: i32) -> Option<Duration> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(process)).ok()?;
    Some(clock.now().ok()?.into())
}

#[cfg(not(target_os = "linux"))]
fn cpu_time(_: i32) -> Option<Duration> {
    None
}

/// Whether this system tells the CPU time of another process.
pub(crate) fn is_available() -> bool {
    let own = std::process::id() as i32;
    cpu_time(own).and(Status::of(own)).is_some()
}

impl GroupClock {
    /// That of a group whose program is through its start-up.
    pub(crate) fn new(group: i32) -> Self {
        let start = (Duration::ZERO, Instant::now());
        let mut clock = Self { group, members: Vec::new(), latest: start, turn_start: start };
        clock.find_members();
        clock.latest.0 = clock.settled().unwrap_or_default();
        clock
    }

    fn find_members(&mut self) {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let is_member = |&process: &i32| {
            process != self.group && Status::of(process).is_some_and(|own| own.group == self.group)
        };
        self.members = processes.filter(is_member).collect();
    }

    /// The members' total, and whether any of them is running.
    fn sample(&self) -> Option<(Duration, bool)> {
        let each = self.members.iter().filter_map(|&process| {
            let status = Status::of(process)?;
            Some((cpu_time(process)? + status.of_children, status.is_running))
        });
        each.reduce(|all, own| (all.0 + own.0, all.1 || own.1))
    }

    /// The total once no member runs, or after a short while if one keeps running.
    fn settled(&self) -> Option<Duration> {
        let start = Instant::now();
        loop {
            match self.sample()? {
                (_, true) if start.elapsed() < TIME_TO_SETTLE => std::thread::yield_now(),
                (total, _) => return Some(total),
            }
        }
    }

    /// The clock as it was last read.
    pub(crate) fn latest(&self) -> Duration {
        self.latest.0
    }

    pub(crate) fn begin_turn(&mut self) {
        self.latest.1 = Instant::now();
        self.turn_start = self.latest;
    }

    /// The clock within a turn.
    pub(crate) fn read(&mut self) -> Duration {
        let by_the_wall = self.latest.0 + self.latest.1.elapsed();
        self.advance_to(match self.sample() {
            Some((total, false)) => total,
            Some((total, true)) => by_the_wall.min(total + TICK),
            None => by_the_wall,
        })
    }

    /// The clock when the program has ended its turn, and waits for the next.
    pub(crate) fn end_turn(&mut self) -> Duration {
        let by_the_wall = self.latest.0 + self.latest.1.elapsed();
        let total = self.settled();
        let total = if self.finds_new_members(total) { self.settled() } else { total };
        self.advance_to(total.unwrap_or(by_the_wall))
    }

    /// The clock at the program's last line, after which it may take a while to end.
    pub(crate) fn read_last(&mut self) -> Duration {
        let by_the_wall = self.latest.0 + self.latest.1.elapsed();
        let total = self.sample().map(|(total, _)| total);
        self.finds_new_members(total);
        self.advance_to(self.settled().map_or(by_the_wall, |total| total.min(by_the_wall)))
    }

    /// Looks for new members if the known ones' `total` leaves much of the turn unaccounted for.
    fn finds_new_members(&mut self, total: Option<Duration>) -> bool {
        let (start, began) = self.turn_start;
        let is_due = total.is_some_and(|total| total + TICK < start + began.elapsed());
        if is_due {
            self.find_members();
        }
        is_due
    }

    fn advance_to(&mut self, time: Duration) -> Duration {
        self.latest = (self.latest.0.max(time), Instant::now());
        self.latest.0
    }
}
