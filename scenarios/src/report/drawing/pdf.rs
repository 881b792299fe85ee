//! Drawings as the pages of a PDF. It embeds the glyphs that it uses, as publishers demand.

use std::collections::BTreeMap;

use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str, TextStr};
use subsetter::GlyphRemapper;

use super::{Anchor, Colour, Drawing, Path, Shape, Text, Typeface};

const PRODUCER: &str = "uclab report";
const FONT: Name = Name(b"F");
const GLYPH_NUMBERS: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// Whether uclab has written `file`, and no other program has since. Those append to a PDF, or write
/// it anew under their own name.
pub(in crate::report) fn is_untouched(file: &[u8]) -> bool {
    let count = |text: &str| file.windows(text.len()).filter(|own| *own == text.as_bytes()).count();
    file.starts_with(b"%PDF")
        && count(&format!("/Producer ({PRODUCER})")) == 1
        && count("%%EOF") == 1
}

/// The glyphs that the pages use.
struct Glyphs<'a> {
    typeface: &'a Typeface,
    numbers: GlyphRemapper,
    /// By their new numbers, so that text can be searched and copied.
    characters: BTreeMap<u16, char>,
}

/// All `pages` have the typeface of the first.
pub(in crate::report) fn render(pages: &[Drawing], title: &str) -> Vec<u8> {
    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    // LaTeX warns of a later version than its own.
    pdf.set_version(1, 5);
    let [catalog, tree, info, font] = [(); 4].map(|()| next.bump());
    let typeface = &pages[0].typeface;
    let mut glyphs =
        Glyphs { typeface, numbers: GlyphRemapper::new(), characters: BTreeMap::new() };
    let mut kids = Vec::new();
    for drawing in pages {
        let [page, contents] = [(); 2].map(|()| next.bump());
        pdf.page(page)
            .parent(tree)
            .media_box(Rect::new(0.0, 0.0, drawing.width as f32, drawing.height as f32))
            .contents(contents)
            .resources()
            .fonts()
            .pair(FONT, font);
        pdf.stream(contents, &compress(&paint(drawing, &mut glyphs))).filter(Filter::FlateDecode);
        kids.push(page);
    }
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).count(kids.len() as i32).kids(kids);
    pdf.document_info(info).title(TextStr(title)).producer(TextStr(PRODUCER));
    glyphs.embed(&mut pdf, font, &mut next);
    pdf.finish()
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6)
}

fn channels(Colour(colour): Colour) -> [f32; 3] {
    let [_, channels @ ..] = colour.to_be_bytes();
    channels.map(|channel| f32::from(channel) / 255.0)
}

fn paint(drawing: &Drawing, glyphs: &mut Glyphs) -> Vec<u8> {
    let mut content = Content::new();
    // A PDF has its origin at the bottom.
    content.transform([1.0, 0.0, 0.0, -1.0, 0.0, drawing.height as f32]);
    content.set_line_join(LineJoinStyle::RoundJoin);
    for shape in &drawing.shapes {
        match shape {
            Shape::Path(path) => paint_path(&mut content, path),
            Shape::Text(text) => paint_text(&mut content, text, glyphs),
        }
    }
    content.finish().to_vec()
}

fn paint_path(content: &mut Content, path: &Path) {
    if path.parts.iter().all(Vec::is_empty) {
        return;
    }
    if let Some([red, green, blue]) = path.fill.map(channels) {
        content.set_fill_rgb(red, green, blue);
    }
    if let Some(stroke) = path.stroke {
        let [red, green, blue] = channels(stroke.colour);
        content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width as f32);
        content.set_dash_pattern(stroke.dash.iter().map(|k| (k * stroke.width) as f32), 0.0);
    }
    for part in &path.parts {
        for (position, &[x, y]) in part.iter().enumerate() {
            let draw = if position == 0 { Content::move_to } else { Content::line_to };
            draw(content, x as f32, y as f32);
        }
        if path.fill.is_some() {
            content.close_path();
        }
    }
    match (path.fill, path.stroke) {
        (Some(_), Some(_)) => content.fill_nonzero_and_stroke(),
        (Some(_), None) => content.fill_nonzero(),
        (None, _) => content.stroke(),
    };
}

fn paint_text(content: &mut Content, text: &Text, glyphs: &mut Glyphs) {
    let share = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => 0.5,
        Anchor::End => 1.0,
    };
    let ([x, y], back) = (text.at, share * glyphs.typeface.width(&text.text) * text.size);
    let matrix = match text.is_turned {
        true => [0.0, -1.0, -1.0, 0.0, x, y + back],
        false => [1.0, 0.0, 0.0, -1.0, x - back, y],
    };
    let [red, green, blue] = channels(text.colour);
    content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, text.size as f32);
    content.set_text_matrix(matrix.map(|entry| entry as f32));
    content.show(Str(&glyphs.encode(&text.text))).end_text();
}

impl Glyphs<'_> {
    fn encode(&mut self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (glyph, character) in self.typeface.glyphs(text) {
            let number = self.numbers.remap(glyph);
            self.characters.insert(number, character);
            bytes.extend(number.to_be_bytes());
        }
        bytes
    }

    /// Section 9.7 of the PDF specification: a composite font with one descendant.
    fn embed(&self, pdf: &mut Pdf, font: Ref, next: &mut Ref) {
        let [descendant, descriptor, file, unicode] = [(); 4].map(|()| next.bump());
        let Typeface { data, face, .. } = self.typeface;
        let subset =
            subsetter::subset(data, 0, &self.numbers).expect("the bundled fonts are valid");
        // Six capitals tell this subset from those of other figures in the same paper.
        let hash = blake3::hash(&subset);
        let tag =
            String::from_iter(hash.as_bytes()[..6].iter().map(|byte| char::from(b'A' + byte % 26)));
        let name = format!("{tag}+{}", self.typeface.name);
        let name = Name(name.as_bytes());
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(unicode);
        let widths =
            self.numbers.remapped_gids().map(|glyph| 1e3 * self.typeface.advance(glyph) as f32);
        pdf.cid_font(descendant)
            .subtype(CidFontType::Type0)
            .base_font(name)
            .system_info(GLYPH_NUMBERS)
            .font_descriptor(descriptor)
            .widths()
            .consecutive(0, widths);
        let scaled = |units: i16| 1e3 * f32::from(units) / f32::from(face.units_per_em());
        let bounds = face.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(scaled);
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SERIF | FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(scaled(face.ascender()))
            .descent(scaled(face.descender()))
            .cap_height(scaled(face.capital_height().unwrap_or(face.ascender())))
            .stem_v(80.0)
            .font_file3(file);
        let table = ttf_parser::RawFace::parse(&subset, 0).ok();
        let outlines = table.and_then(|own| own.table(ttf_parser::Tag::from_bytes(b"CFF ")));
        pdf.stream(file, &compress(outlines.expect("the bundled fonts have PostScript outlines")))
            .filter(Filter::FlateDecode)
            .pair(Name(b"Subtype"), Name(b"CIDFontType0C"));
        let mut map = UnicodeCmap::new(Name(b"Glyphs"), GLYPH_NUMBERS);
        self.characters.iter().for_each(|(&number, &character)| map.pair(number, character));
        pdf.cmap(unicode, &compress(&map.finish())).filter(Filter::FlateDecode);
    }
}
