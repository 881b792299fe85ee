//! A drawing as SVG. Its text stays text.

use maud::{Markup, html};

use super::{Anchor, Colour, Drawing, Path, Shape, Text};

pub(in crate::report) const FONT: &str = "Helvetica, Arial, sans-serif";

/// A coordinate, short enough to keep files small.
pub(in crate::report) fn px(value: f64) -> String {
    format!("{value:.1}")
}

impl Colour {
    pub(in crate::report) fn css(self) -> String {
        format!("#{:06x}", self.0)
    }
}

pub(in crate::report) fn render(drawing: &Drawing, title: &str, class: Option<&str>) -> Markup {
    let [width, height] = [drawing.width, drawing.height].map(px);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" class=[class] role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } font-family=(FONT) stroke-linejoin="round" {
            title { (title) }
            rect width="100%" height="100%" fill="white" {}
            @for shape in &drawing.shapes {
                @match shape {
                    Shape::Path(own) => (path(own)),
                    Shape::Text(own) => (text(own)),
                }
            }
        }
    }
}

fn path(path: &Path) -> Markup {
    let mut outline = String::new();
    for part in &path.parts {
        for (position, [x, y]) in part.iter().enumerate() {
            outline += &format!("{}{} {}", if position == 0 { 'M' } else { 'L' }, px(*x), px(*y));
        }
        outline.extend(path.fill.map(|_| 'z'));
    }
    let dashed = path.stroke.filter(|stroke| !stroke.dash.is_empty());
    let dashes =
        dashed.map(|own| Vec::from_iter(own.dash.iter().map(|k| px(k * own.width))).join(" "));
    html! {
        path class=[path.class] d=(outline) fill=(path.fill.map_or("none".into(), Colour::css))
            stroke=[path.stroke.map(|own| own.colour.css())] stroke-width=[path.stroke.map(|own| px(own.width))]
            stroke-dasharray=[dashes] {
            @if let Some(tooltip) = &path.tooltip { title { (tooltip) } }
        }
    }
}

fn text(text: &Text) -> Markup {
    let [x, y] = text.at.map(px);
    let anchor = match text.anchor {
        Anchor::Start => None,
        Anchor::Middle => Some("middle"),
        Anchor::End => Some("end"),
    };
    let turn = text.is_turned.then(|| format!("rotate(-90 {x} {y})"));
    let colour = (text.colour != Colour::BLACK).then(|| text.colour.css());
    html! {
        text x=(x) y=(y) font-size=(px(text.size)) text-anchor=[anchor] fill=[colour] transform=[turn] { (text.text) }
    }
}
