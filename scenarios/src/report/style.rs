//! What tells series apart. Each has a shape, a dash or a hatch beside its colour, for print in grey.

use super::drawing::Colour;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, with the darkest first.
const LINE_COLOURS: [u32; 7] =
    [0x0072b2, 0xd55e00, 0x000000, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9];
/// Neighbours differ in lightness.
const FILLS: [u32; 7] = [0x1f5f8b, 0xf3c98b, 0x4daf8e, 0xf2f2f2, 0xc8642d, 0xb5d9ee, 0x8a6a9b];
/// In multiples of the line's width. pgfplots is given the same.
const DASHES: [&[f64]; 4] = [&[], &[4.0, 2.0], &[5.0, 1.5, 1.0, 1.5], &[2.0, 2.0]];
pub(super) const DOTS: &[f64] = &[1.0, 2.0];

#[derive(Clone, Copy)]
pub(super) enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Pentagon,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hatch {
    Rising,
    Falling,
    Upright,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Style {
    /// Series with the same number look alike.
    pub(super) number: usize,
    /// A published series is hollow, and dotted.
    pub(super) is_hollow: bool,
}

impl Style {
    pub(super) fn colour(self) -> Colour {
        Colour(LINE_COLOURS[self.number % LINE_COLOURS.len()])
    }

    pub(super) fn fill(self) -> Colour {
        if self.is_hollow { Colour::WHITE } else { Colour(FILLS[self.number % FILLS.len()]) }
    }

    pub(super) fn dash(self) -> &'static [f64] {
        if self.is_hollow { DOTS } else { DASHES[self.number % DASHES.len()] }
    }

    pub(super) fn marker(self) -> Marker {
        use Marker::*;
        [Circle, Square, Triangle, Diamond, Pentagon][self.number % 5]
    }

    pub(super) fn hatch(self) -> Option<Hatch> {
        let hatches = [
            None,
            None,
            Some(Hatch::Rising),
            Some(Hatch::Upright),
            Some(Hatch::Falling),
            Some(Hatch::Rising),
        ];
        hatches[self.number % hatches.len()]
    }
}
