//! Lines, areas and text on a sheet, whatever the file's format. The origin is at the top left.

pub(super) mod pdf;
pub(super) mod svg;
mod typeface;

pub(super) use typeface::Typeface;

pub(super) type Point = [f64; 2];

/// Red, green and blue, a byte each.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Colour(pub(super) u32);

impl Colour {
    pub(super) const BLACK: Self = Self(0);
    pub(super) const WHITE: Self = Self(0xffffff);
    pub(super) const DARK_GREY: Self = Self(0x555555);
    pub(super) const GRID: Self = Self(0xdddddd);
    pub(super) const ALARM: Self = Self(0xb00000);
}

#[derive(Clone, Copy)]
pub(super) struct Stroke {
    pub(super) colour: Colour,
    pub(super) width: f64,
    /// The lengths of dashes and gaps, in multiples of the width.
    pub(super) dash: &'static [f64],
}

impl Stroke {
    pub(super) fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dash: &[] }
    }
}

#[derive(Default)]
pub(super) struct Path {
    /// Each is a line through its points, which is closed if the path is filled.
    pub(super) parts: Vec<Vec<Point>>,
    pub(super) stroke: Option<Stroke>,
    pub(super) fill: Option<Colour>,
    /// These two are for SVG alone.
    pub(super) class: Option<&'static str>,
    pub(super) tooltip: Option<String>,
}

impl Path {
    pub(super) fn line(points: impl Into<Vec<Point>>, stroke: Stroke) -> Self {
        Self { parts: vec![points.into()], stroke: Some(stroke), ..Self::default() }
    }

    pub(super) fn area(points: impl Into<Vec<Point>>, fill: Colour) -> Self {
        Self { parts: vec![points.into()], fill: Some(fill), ..Self::default() }
    }

    pub(super) fn rectangle([left, top]: Point, [right, bottom]: Point, fill: Colour) -> Self {
        Self::area([[left, top], [right, top], [right, bottom], [left, bottom]], fill)
    }

    /// One with equal sides. Its first corner is at the top, unless that is `turned` by a share of
    /// the angle between two corners.
    pub(super) fn polygon(
        [x, y]: Point,
        radius: f64,
        corners: u32,
        turned: f64,
        fill: Colour,
    ) -> Self {
        let angles = (0..corners)
            .map(|k| (f64::from(k) + turned) / f64::from(corners) * std::f64::consts::TAU);
        Self::area(
            Vec::from_iter(angles.map(|a| [x + radius * a.sin(), y - radius * a.cos()])),
            fill,
        )
    }

    pub(super) fn circle(centre: Point, radius: f64, fill: Colour) -> Self {
        Self::polygon(centre, radius, 16, 0.0, fill)
    }

    pub(super) fn cross([x, y]: Point, radius: f64, stroke: Stroke) -> Self {
        let arms = [-radius, radius].map(|own| vec![[x - radius, y - own], [x + radius, y + own]]);
        Self { parts: arms.into(), stroke: Some(stroke), ..Self::default() }
    }

    pub(super) fn outlined(self, stroke: Stroke) -> Self {
        Self { stroke: Some(stroke), ..self }
    }

    pub(super) fn of_class(self, class: &'static str) -> Self {
        Self { class: Some(class), ..self }
    }

    pub(super) fn with_tooltip(self, tooltip: &str) -> Self {
        Self { tooltip: Some(tooltip.to_owned()), ..self }
    }
}

/// The part of a text that is at its position.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Text {
    /// On the baseline.
    at: Point,
    text: String,
    size: f64,
    anchor: Anchor,
    colour: Colour,
    /// Whether it reads upwards.
    is_turned: bool,
}

enum Shape {
    Path(Path),
    Text(Text),
}

/// A sheet of a fixed width, which grows downwards as it is filled.
pub(super) struct Drawing {
    pub(super) width: f64,
    pub(super) height: f64,
    /// That of the text that is added next.
    pub(super) font_size: f64,
    typeface: Typeface,
    shapes: Vec<Shape>,
}

impl Drawing {
    pub(super) fn new(width: f64, typeface: Typeface, font_size: f64) -> Self {
        Self { width, height: 0.0, font_size, typeface, shapes: Vec::new() }
    }

    pub(super) fn line_height(&self) -> f64 {
        1.25 * self.font_size
    }

    pub(super) fn measure(&self, text: &str) -> f64 {
        self.typeface.width(text) * self.font_size
    }

    pub(super) fn widest<S: AsRef<str>>(&self, lines: impl IntoIterator<Item = S>) -> f64 {
        lines.into_iter().map(|line| self.measure(line.as_ref())).fold(0.0, f64::max)
    }

    pub(super) fn wrap(&self, text: &str, width: f64) -> Vec<String> {
        self.typeface.wrap(text, width / self.font_size)
    }

    pub(super) fn add(&mut self, path: Path) {
        self.shapes.push(Shape::Path(path));
    }

    /// One line, whose middle is at the height of `at`.
    pub(super) fn text(&mut self, [x, y]: Point, anchor: Anchor, colour: Colour, text: &str) {
        let (at, size) = ([x, y + 0.33 * self.font_size], self.font_size);
        self.shapes.push(Shape::Text(Text {
            at,
            text: text.into(),
            size,
            anchor,
            colour,
            is_turned: false,
        }));
    }

    /// One line that reads upwards, with its middle at `at`.
    pub(super) fn turned_text(&mut self, [x, y]: Point, text: &str) {
        let (at, size) = ([x + 0.33 * self.font_size, y], self.font_size);
        let (anchor, colour) = (Anchor::Middle, Colour::BLACK);
        self.shapes.push(Shape::Text(Text {
            at,
            text: text.into(),
            size,
            anchor,
            colour,
            is_turned: true,
        }));
    }

    /// Several lines from `top` down. Returns their bottom.
    pub(super) fn lines(
        &mut self,
        [x, top]: Point,
        anchor: Anchor,
        colour: Colour,
        lines: &[String],
    ) -> f64 {
        for (line, number) in lines.iter().zip(0..) {
            self.text(
                [x, top + (f64::from(number) + 0.5) * self.line_height()],
                anchor,
                colour,
                line,
            );
        }
        top + lines.len() as f64 * self.line_height()
    }

    /// Adds a paragraph below all else, in a font that is `scale` times the usual.
    pub(super) fn paragraph(&mut self, text: &str, scale: f64, colour: Colour) {
        let (usual, margin) = (self.font_size, 0.4 * self.font_size);
        self.font_size *= scale;
        let lines = self.wrap(text, self.width - 2.0 * margin);
        self.height =
            self.lines([margin, self.height + margin / 2.0], Anchor::Start, colour, &lines)
                + margin / 2.0;
        self.font_size = usual;
    }
}
