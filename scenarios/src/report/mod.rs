//! From stored results to plots, tables, diagrams and a page.
//!
//! A `Figure` has the values that a request asks for, and a `Chart` gives them axes and words. That
//! becomes pgfplots code, or a `Drawing`, which in turn becomes SVG or PDF.

mod axis;
mod chart;
mod choices;
pub(crate) mod diagram;
mod dimension;
mod drawing;
mod events;
mod figure;
pub(crate) mod file;
mod naming;
pub(crate) mod page;
pub(crate) mod paper;
pub(crate) mod pgfplots;
mod phases;
pub(crate) mod plot;
mod style;
pub(crate) mod tabulate;

pub(crate) use figure::Figure;
