//! The bundled fonts, and how wide text is in them.

use ttf_parser::{Face, GlyphId};

use crate::results::request::Font;

/// A browser chooses its own sans-serif font. Helvetica and Arial are up to this much wider than Times.
const SCREEN_STRETCH: f64 = 1.25;

#[derive(Clone)]
pub(in crate::report) struct Typeface {
    pub(super) name: &'static str,
    pub(super) data: &'static [u8],
    pub(super) face: Face<'static>,
    is_for_screen: bool,
}

impl Typeface {
    pub(in crate::report) fn of(font: Font) -> Self {
        let (name, data): (_, &[u8]) = match font {
            Font::Times => (
                "TeXGyreTermes-Regular",
                include_bytes!("../../../fonts/texgyretermes-regular.otf"),
            ),
            Font::ComputerModern => {
                ("LMRoman8-Regular", include_bytes!("../../../fonts/lmroman8-regular.otf"))
            }
            Font::Libertine => (
                "LibertinusSerif-Regular",
                include_bytes!("../../../fonts/LibertinusSerif-Regular.otf"),
            ),
        };
        let face = Face::parse(data, 0).expect("the bundled fonts are valid");
        Self { name, data, face, is_for_screen: false }
    }

    /// One that only measures, and errs on the wide side.
    pub(in crate::report) fn for_screen() -> Self {
        Self { is_for_screen: true, ..Self::of(Font::Times) }
    }

    /// The glyphs of `text`, each with its character. One that the font lacks is spelt by its code point.
    pub(super) fn glyphs(&self, text: &str) -> Vec<(u16, char)> {
        let glyph = |character| Some((self.face.glyph_index(character)?.0, character));
        let spelt = |character: char| match glyph(character) {
            Some(own) => vec![own],
            None => format!("[U+{:04X}]", u32::from(character)).chars().filter_map(glyph).collect(),
        };
        text.chars().flat_map(spelt).collect()
    }

    /// As a share of the font's size.
    pub(super) fn advance(&self, glyph: u16) -> f64 {
        let advance = self.face.glyph_hor_advance(GlyphId(glyph)).unwrap_or(0);
        f64::from(advance) / f64::from(self.face.units_per_em())
    }

    /// As a multiple of the font's size.
    pub(super) fn width(&self, text: &str) -> f64 {
        if !self.is_for_screen {
            return self.glyphs(text).iter().map(|&(glyph, _)| self.advance(glyph)).sum();
        }
        let advance =
            |character| self.face.glyph_index(character).map_or(1.0, |own| self.advance(own.0));
        SCREEN_STRETCH * text.chars().map(advance).sum::<f64>()
    }

    /// Lines no wider than `width`. A word is broken only if it is wider than that by itself.
    pub(super) fn wrap(&self, text: &str, width: f64) -> Vec<String> {
        let (mut lines, mut used) = (Vec::<String>::new(), 0.0);
        for word in text.split_ascii_whitespace() {
            // A no-break space has done its work by now.
            let word = &word.replace('\u{a0}', " ");
            let with_space = self.width(" ") + self.width(word);
            if let Some(line) = lines.last_mut().filter(|_| used + with_space <= width) {
                line.extend([" ", word]);
                used += with_space;
                continue;
            }
            used = f64::INFINITY;
            for character in word.chars() {
                let own = self.width(character.encode_utf8(&mut [0; 4]));
                match lines.last_mut().filter(|_| used + own <= width + 1e-6) {
                    Some(line) => line.push(character),
                    None => {
                        lines.push(character.into());
                        used = 0.0;
                    }
                }
                used += own;
            }
        }
        lines
    }
}
