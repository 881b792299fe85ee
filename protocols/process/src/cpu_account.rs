//! What a program is charged for each of its lines, by its own clock or by uclab's reading.

use std::time::Duration;

pub(crate) struct CpuAccount {
    /// What uclab read at the end of the program's start-up.
    start_up: Duration,
    /// What uclab read at the last line.
    measured: Duration,
    /// The program's last report, if it has made one.
    reported: Option<Duration>,
    /// What has been charged by uclab's readings since that report, or since the start-up.
    unreported: Duration,
}

impl CpuAccount {
    pub(crate) fn new(start_up: Duration) -> Self {
        Self { start_up, measured: start_up, reported: None, unreported: Duration::ZERO }
    }

    /// The charge for a line that has this `report`, and at which uclab has read `measured`. The
    /// error completes the sentence "The program ...".
    pub(crate) fn charge(
        &mut self,
        measured: Duration,
        report: Option<Duration>,
    ) -> Result<Duration, String> {
        let by_uclab = measured.saturating_sub(std::mem::replace(&mut self.measured, measured));
        let Some(report) = report else {
            self.unreported += by_uclab;
            return Ok(by_uclab);
        };
        let already_charged = std::mem::take(&mut self.unreported);
        let before = match self.reported.replace(report) {
            Some(before) if before > report => {
                return Err("wrote a `cpu_ns` below an earlier one, but it must be a clock".into());
            }
            Some(before) => before,
            // A first report includes the start-up. uclab knows how much of it that is, provided that
            // both read the same clock.
            None if (self.start_up..=measured).contains(&report) => self.start_up,
            None => return Ok(by_uclab),
        };
        Ok((report - before).saturating_sub(already_charged))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The charges after a start-up of 100, for lines with these readings and reports.
    fn charges(lines: &[(u64, Option<u64>)]) -> Result<Vec<u128>, String> {
        let ms = Duration::from_millis;
        let mut account = CpuAccount::new(ms(100));
        let charge = |&(read, own): &(u64, Option<u64>)| account.charge(ms(read), own.map(ms));
        lines.iter().map(charge).map(|time| Ok(time?.as_millis())).collect()
    }

    #[test]
    fn no_time_is_charged_twice_and_the_start_up_never() {
        assert_eq!(charges(&[(103, None), (110, None)]), Ok(vec![3, 7]));
        // The program has written both lines at once, at the end of its turn.
        assert_eq!(charges(&[(110, Some(103)), (110, Some(110))]), Ok(vec![3, 7]));
        // Its clock is not the one that uclab reads.
        assert_eq!(charges(&[(103, Some(9000)), (104, Some(9050))]), Ok(vec![3, 50]));
        assert_eq!(charges(&[(103, Some(0)), (105, None), (106, Some(9))]), Ok(vec![3, 2, 7]));
        assert!(charges(&[(103, Some(5)), (104, Some(4))]).is_err());
    }
}
