//! A story on a sheet. Each party has a line that runs down it, and each event a row across.

use std::collections::BTreeSet;

use super::course::{Row, Tone};
use super::story::{Entry, Story};
use crate::report::drawing::{Anchor, Colour, Drawing, Path, Stroke};

const LIFELINE: Colour = Colour(0xbbbbbb);
const HEADING_SHADE: Colour = Colour(0xeeeeee);

impl Tone {
    /// That of its text and arrows, and that behind its text.
    fn colours(self) -> [Colour; 2] {
        match self {
            Self::Plain => [Colour::DARK_GREY, Colour::WHITE],
            Self::Cheat => [Colour::ALARM, Colour(0xfde8e8)],
            Self::Tripped => [Colour(0x004a77), Colour(0xe3f0f9)],
            Self::Ignored => [Colour(0x6b4500), Colour(0xfff3d6)],
            Self::Mishap => [Colour::BLACK, HEADING_SHADE],
        }
    }

    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Cheat => "cheat",
            Self::Tripped => "tripped",
            Self::Ignored => "ignored",
            Self::Mishap => "mishap",
        }
    }
}

struct Painter<'a> {
    sheet: &'a mut Drawing,
    story: &'a Story,
}

pub(super) fn add_story(sheet: &mut Drawing, story: &Story) {
    sheet.paragraph(&story.preface, 1.0, Colour::BLACK);
    let mut painter = Painter { sheet, story };
    painter.add_lane_names();
    for entry in &story.entries {
        match entry {
            Entry::Heading(text) => painter.add_banner(text, [Colour::BLACK, HEADING_SHADE]),
            Entry::Row(row) => painter.add_row(row),
        }
    }
    painter.extend_lanes(0.5 * painter.sheet.font_size);
    story.verdict.iter().for_each(|(tone, text)| painter.add_banner(text, tone.colours()));
    sheet.height += 0.3 * sheet.font_size;
}

impl Painter<'_> {
    fn lane_width(&self) -> f64 {
        self.sheet.width / self.story.lanes.len().max(1) as f64
    }

    fn x(&self, lane: usize) -> f64 {
        (lane as f64 + 0.5) * self.lane_width()
    }

    fn add_lane_names(&mut self) {
        let top = self.sheet.height + 0.5 * self.sheet.font_size;
        for (position, lane) in self.story.lanes.iter().enumerate() {
            let width = 0.95 * self.lane_width();
            let mut lines = self.sheet.wrap(&lane.name, width);
            lines.extend(self.sheet.wrap(if lane.is_corrupt { "(corrupt)" } else { "" }, width));
            let colour = if lane.is_corrupt { Colour::ALARM } else { Colour::BLACK };
            let bottom = self.sheet.lines([self.x(position), top], Anchor::Middle, colour, &lines);
            self.sheet.height = self.sheet.height.max(bottom);
        }
    }

    /// Makes room for something of this `height`, and returns its top.
    fn extend_lanes(&mut self, height: f64) -> f64 {
        let (top, em) = (self.sheet.height, self.sheet.font_size);
        for (position, lane) in self.story.lanes.iter().enumerate() {
            let ink = if lane.is_corrupt {
                Stroke::solid(Colour::ALARM, 0.14 * em)
            } else {
                Stroke::solid(LIFELINE, 0.08 * em)
            };
            self.sheet
                .add(Path::line([[self.x(position), top], [self.x(position), top + height]], ink));
        }
        self.sheet.height += height;
        top
    }

    /// Text across the whole sheet.
    fn add_banner(&mut self, text: &str, [ink, shade]: [Colour; 2]) {
        let (em, sheet) = (self.sheet.font_size, &mut *self.sheet);
        let (lines, top) = (sheet.wrap(text, sheet.width - em), sheet.height + 0.15 * em);
        sheet.height = top + lines.len() as f64 * sheet.line_height() + 0.4 * em;
        sheet.add(Path::rectangle([0.0, top], [sheet.width, sheet.height], shade));
        sheet.lines([0.5 * em, top + 0.2 * em], Anchor::Start, ink, &lines);
    }

    fn add_row(&mut self, row: &Row) {
        let (em, [ink, shade]) = (self.sheet.font_size, row.tone.colours());
        let lanes = || row.links.iter().flatten().chain(&row.hosts).copied();
        let [left, right] = [lanes().min(), lanes().max()].map(|lane| self.x(lane.unwrap_or(0)));
        let text = match row.count > 1 && !row.links.is_empty() {
            true => format!("{} ({} messages)", row.text, row.count),
            false => row.text.clone(),
        };
        let lines = self.sheet.wrap(&text, (self.sheet.width - 1.6 * em).min(40.0 * em));
        let half = self.sheet.widest(&lines) / 2.0 + 0.3 * em;
        let centre =
            left.midpoint(right).min(self.sheet.width - half - 0.2 * em).max(half + 0.2 * em);
        let text_height = lines.len() as f64 * self.sheet.line_height();
        let top = self.extend_lanes(text_height + 1.5 * em) + 0.45 * em;
        let label =
            Path::rectangle([centre - half, top], [centre + half, top + text_height], shade);
        self.sheet.add(label.of_class(row.tone.class()));
        self.sheet.lines([centre, top], Anchor::Middle, ink, &lines);
        let y = top + text_height + 0.55 * em;
        if !row.links.is_empty() {
            self.add_arrows(row, [left, right], y);
        }
        for &lane in &row.hosts {
            let at = [self.x(lane), y];
            self.sheet.add(match row.tone {
                Tone::Tripped => Path::cross(at, 0.35 * em, Stroke::solid(ink, 0.18 * em)),
                Tone::Ignored => Path::circle(at, 0.35 * em, Colour::WHITE)
                    .outlined(Stroke::solid(ink, 0.14 * em)),
                _ => Path::polygon(at, 0.4 * em, 4, 0.0, ink),
            });
        }
    }

    /// One line for all of a row's messages, with a dot at each sender and a head at each receiver.
    fn add_arrows(&mut self, row: &Row, [left, right]: [f64; 2], y: f64) {
        let (em, [ink, _]) = (self.sheet.font_size, row.tone.colours());
        let width = if row.tone == Tone::Plain { 0.07 } else { 0.16 } * em;
        let dash: &[f64] = if row.has_arrived { &[] } else { &[3.0, 2.0] };
        self.sheet.add(Path::line([[left, y], [right, y]], Stroke { colour: ink, width, dash }));
        let heads =
            row.links.iter().filter(|[from, to]| from != to).map(|&[from, to]| (to, from < to));
        for (lane, is_rightwards) in BTreeSet::from_iter(heads) {
            let back = if is_rightwards { -em } else { em };
            let (tip, base) = (self.x(lane) + 0.2 * back, self.x(lane) + 0.85 * back);
            self.sheet.add(match row.has_arrived {
                true => Path::area([[tip, y], [base, y - 0.27 * em], [base, y + 0.27 * em]], ink),
                false => Path::cross([base, y], 0.3 * em, Stroke::solid(ink, 0.12 * em)),
            });
        }
        for lane in BTreeSet::from_iter(row.links.iter().map(|[from, _]| *from)) {
            self.sheet.add(Path::circle([self.x(lane), y], 0.22 * em, ink));
        }
    }
}
