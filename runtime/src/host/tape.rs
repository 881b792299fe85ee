use uclab_netsim::Nanos;

/// The meter's readings of one run, in order. With them, the run repeats exactly.
#[derive(Default)]
pub(crate) enum Tape {
    #[default]
    Off,
    Recording(Vec<Nanos>),
    Playing(std::vec::IntoIter<Nanos>),
}

impl Tape {
    /// The reading to charge in place of `measured`.
    pub(crate) fn pass(&mut self, measured: Nanos) -> Nanos {
        match self {
            Self::Off => measured,
            Self::Recording(readings) => {
                readings.push(measured);
                measured
            }
            Self::Playing(readings) => readings.next().unwrap_or(0),
        }
    }

    pub(crate) fn into_recording(self) -> Vec<Nanos> {
        if let Self::Recording(readings) = self { readings } else { Vec::new() }
    }
}
