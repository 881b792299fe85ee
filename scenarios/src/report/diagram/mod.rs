//! A run as a message diagram: who sent what, what the adversary did to it, which check saw that, and
//! what the referee made of it. It has the order of events, and not their times.

mod course;
mod draw;
mod story;

use maud::{Markup, html};
pub(crate) use story::Story;
use uclab_runtime::sim::{Outcome, RunReport};

use super::choices::select;
use super::drawing::{self, Drawing, Typeface};
use super::plot::{NARROW_WIDTH, PRINT_FONT_SIZE};
use crate::error::BadInput;
use crate::output::{format, notes};
use crate::results::PointResult;
use crate::results::request::Print;

const WIDTH: f64 = 680.0;

/// The first traced run in which something went wrong, or else the first.
pub(super) fn most_telling(point: &PointResult) -> Option<&RunReport> {
    let mut traced = point.runs.iter().filter(|run| run.trace.is_some() && run.is_consistent());
    let has_gone_wrong = |run: &&RunReport| {
        run.outcome != Outcome::Success || !run.adversary_won.is_empty() || !run.damage.is_empty()
    };
    traced.clone().find(has_gone_wrong).or(traced.next())
}

/// That of the one point that meets the `conditions`.
pub(crate) fn choose(points: &[PointResult], conditions: &[String]) -> Result<Story, BadInput> {
    let points = select(&Vec::from_iter(points), conditions)?;
    let [point] = points[..] else {
        let help = format!(
            "choose with --where among: {}",
            format::list(notes::names(&points).iter().take(12))
        );
        return Err(BadInput::new(
            format!("a diagram is of one point, and there are {}", points.len()),
            help,
        ));
    };
    let story =
        most_telling(point).and_then(|run| Story::of(run, &point.settings, &point.meanings));
    let help = "run it with --trace, or use `uclab replay DIR --trace --out NEW`";
    story.ok_or_else(|| BadInput::new("a diagram needs a traced run", help))
}

fn on_screen(story: &Story, width: f64, class: Option<&str>) -> Markup {
    let size = if width < WIDTH { 11.0 } else { 12.0 };
    let mut sheet = Drawing::new(width, Typeface::for_screen(), size);
    // A page has the title already.
    if class.is_none() {
        sheet.paragraph(&story.title, 1.25, drawing::Colour::BLACK);
    }
    draw::add_story(&mut sheet, story);
    drawing::svg::render(&sheet, &story.title, class)
}

pub(crate) fn svg(story: &Story) -> String {
    on_screen(story, WIDTH, None).into_string() + "\n"
}

pub(super) fn for_page(story: &Story) -> Markup {
    html! { div.diagram { (on_screen(story, WIDTH, Some("wide"))) (on_screen(story, NARROW_WIDTH, Some("narrow"))) } }
}

pub(crate) fn pdf(story: &Story, print: Print) -> Vec<u8> {
    let typeface = Typeface::of(print.font.unwrap_or_default());
    let mut sheet = Drawing::new(print.width(), typeface, PRINT_FONT_SIZE);
    draw::add_story(&mut sheet, story);
    drawing::pdf::render(&[sheet], &story.title)
}
