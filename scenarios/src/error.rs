use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, NamedSource, SourceSpan};
use uclab_runtime::{Bug, ProgramFailure};

use crate::output::terminal::{one_line, printable};

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Input(#[from] BadInput),
    #[error("this is a bug in uclab or in the protocol's code: {0}")]
    Bug(#[from] Bug),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error("cannot write {}: {cause}", path.display())]
    Saving { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn saving(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Saving { path: path.to_owned(), cause }
    }
}

/// The error for a party's program, with the last lines of its standard error.
pub(crate) fn describe_program(failure: &ProgramFailure) -> String {
    let heading = match failure.standard_error.is_empty() {
        true => "It wrote nothing to standard error.",
        false => "Its last lines on standard error:",
    };
    let lines = failure.standard_error.iter().map(|line| format!("\n  | {}", one_line(line)));
    format!("error: {}\n{heading}{}", one_line(&failure.to_string()), String::from_iter(lines))
}

/// A stretch of a file, or of a command-line argument.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) source: Arc<NamedSource<String>>,
    pub(crate) span: Range<usize>,
}

impl Place {
    /// The start of a new source.
    pub(crate) fn start(name: &str, text: String) -> Self {
        Self { source: Arc::new(NamedSource::new(name, text)), span: 0..0 }
    }

    pub(crate) fn text(&self) -> &str {
        self.source.inner()
    }

    /// Another stretch of the same source.
    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self { source: self.source.clone(), span }
    }

    pub(crate) fn error(&self, cause: impl Display, help: impl Display) -> BadInput {
        BadInput {
            cause: format!("{self}: {cause}"),
            help: help.to_string(),
            code: Some(self.source.clone()),
            span: Some(self.span.clone().into()),
        }
    }
}

/// `file:line`
impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let before = self.text().bytes().take(self.span.start);
        write!(f, "{}:{}", self.source.name(), 1 + before.filter(|&byte| byte == b'\n').count())
    }
}

/// A fault in a scenario, a matrix or an argument, with a way to put it right.
#[derive(Debug, thiserror::Error, Diagnostic)]
#[error("{cause}")]
pub(crate) struct BadInput {
    cause: String,
    #[help]
    help: String,
    #[source_code]
    code: Option<Arc<NamedSource<String>>>,
    #[label]
    span: Option<SourceSpan>,
}

impl BadInput {
    pub(crate) fn new(cause: impl Display, help: impl Display) -> Self {
        Self { cause: cause.to_string(), help: help.to_string(), code: None, span: None }
    }

    /// Says which of a scenario's figures is at fault.
    pub(crate) fn in_figure(self, name: &str) -> Self {
        Self { cause: format!("the figure `{name}` cannot be drawn: {}", self.cause), ..self }
    }

    /// Says which of a scenario's points is at fault.
    pub(crate) fn at_point(mut self, label: &str) -> Self {
        if !label.is_empty() {
            self.cause += &format!(" (with {label})");
        }
        self
    }

    pub(crate) fn render(&self) -> String {
        let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let theme = if coloured { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        let printable_source = |code: &Arc<NamedSource<String>>| {
            NamedSource::new(one_line(code.name()), printable(code.inner()))
        };
        let safe = Self {
            cause: one_line(&self.cause),
            help: one_line(&self.help),
            code: self.code.as_ref().map(printable_source).map(Arc::new),
            span: self.span,
        };
        let mut text = String::new();
        match handler.render_report(&mut text, &safe) {
            Ok(()) => text,
            Err(_) => format!("{}\nhelp: {}\n", safe.cause, safe.help),
        }
    }
}

/// The nearest of `known` to `wrong` if one is near, and otherwise all of them.
pub(crate) fn suggest<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let all = if known.is_empty() {
        "there is none to choose from".to_owned()
    } else {
        format!("choose from: {}", known.join(", "))
    };
    match nearest(wrong, &known) {
        Some(near) if known.len() > 12 => format!("did you mean `{near}`?"),
        Some(near) => format!("did you mean `{near}`? Or {all}"),
        None => all,
    }
}

pub(crate) fn nearest<'a>(wrong: &str, known: &'a [String]) -> Option<&'a String> {
    let wrong = wrong.to_lowercase();
    let distances = known.iter().map(|name| (strsim::damerau_levenshtein(&wrong, name), name));
    let (distance, name) = distances.min()?;
    (distance <= 1 + wrong.len() / 5).then_some(name)
}
