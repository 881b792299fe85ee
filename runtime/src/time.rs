//! Virtual time.

use std::time::Duration;

use uclab_netsim::Nanos;

/// A duration in virtual time. One that is too long for it never ends.
pub(crate) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}
