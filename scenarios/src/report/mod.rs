//! From stored results to plots, tables and a page.

mod axis;
mod dimension;
mod figure;
pub(crate) mod file;
pub(crate) mod page;
pub(crate) mod plot;
mod remarks;
mod request;
pub(crate) mod tabulate;
mod timeline;

pub(crate) use figure::Figure;
pub(crate) use request::Request;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const FONT: &str = "Helvetica, Arial, sans-serif";

/// A coordinate, short enough to keep files small.
fn px(value: f64) -> String {
    format!("{value:.1}")
}
