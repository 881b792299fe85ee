//! The verdicts of a test suite: as a tally for people, and as JUnit XML for CI.

use std::io::{self, Write};
use std::time::Duration;

use maud::{Markup, html};

use super::format;
use super::terminal::one_line;

/// How every such file begins.
pub(crate) const START: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"uclab\"";

/// One scenario file.
pub(crate) struct TestFile {
    pub(crate) file: String,
    pub(crate) title: Option<String>,
    pub(crate) tests: Vec<Test>,
}

/// One point, or a whole file that could not run.
pub(crate) struct Test {
    pub(crate) label: String,
    /// The wall time of its runs.
    pub(crate) time: Duration,
    pub(crate) verdict: Verdict,
}

pub(crate) enum Verdict {
    /// It ran, with these failures.
    Ran(Vec<String>),
    /// It could not run, for this reason.
    Invalid(String),
}

impl Test {
    fn has_failed(&self) -> bool {
        matches!(&self.verdict, Verdict::Ran(failures) if !failures.is_empty())
    }

    fn is_invalid(&self) -> bool {
        matches!(self.verdict, Verdict::Invalid(_))
    }
}

impl TestFile {
    pub(crate) fn is_invalid(&self) -> bool {
        self.tests.iter().any(Test::is_invalid)
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.is_invalid() && self.tests.iter().any(Test::has_failed)
    }
}

/// A line for each file that did not pass, and the counts.
pub(crate) fn tally(files: &[TestFile]) -> String {
    let failed = Vec::from_iter(files.iter().filter(|file| file.has_failed()));
    let invalid = Vec::from_iter(files.iter().filter(|file| file.is_invalid()));
    let mut text = String::new();
    for (word, files) in [("FAILED", &failed), ("INVALID", &invalid)] {
        text.extend(files.iter().map(|file| format!("{word} {}\n", one_line(&file.file))));
    }
    let passed = files.len() - failed.len() - invalid.len();
    text += &format!(
        "{}: {passed} passed, {} failed",
        format::count(files.len(), "scenario"),
        failed.len()
    );
    if !invalid.is_empty() {
        text += &format!(", {} invalid", invalid.len());
    }
    text + "."
}

/// The attributes that a suite has of its `tests`.
struct Counts {
    tests: usize,
    failures: usize,
    errors: usize,
    time: String,
}

impl Counts {
    fn of<'a>(tests: impl Iterator<Item = &'a Test> + Clone) -> Self {
        Self {
            tests: tests.clone().count(),
            failures: tests.clone().filter(|test| test.has_failed()).count(),
            errors: tests.clone().filter(|test| test.is_invalid()).count(),
            time: seconds(tests.map(|test| test.time).sum()),
        }
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// A suite for each file, and a case for each point. XML has no way to write control characters, so
/// spaces stand for them.
pub(crate) fn write(files: &[TestFile], out: &mut dyn Write) -> io::Result<()> {
    let all = Counts::of(files.iter().flat_map(|file| &file.tests));
    let Counts { tests, failures, errors, time } = all;
    writeln!(
        out,
        r#"{START} tests="{tests}" failures="{failures}" errors="{errors}" time="{time}">"#
    )?;
    files.iter().try_for_each(|file| writeln!(out, "{}", suite(file).into_string()))?;
    writeln!(out, "</testsuites>")
}

fn suite(TestFile { file, title, tests }: &TestFile) -> Markup {
    let (counts, file) = (Counts::of(tests.iter()), one_line(file));
    let name = |test: &Test| {
        let title = title.as_ref().unwrap_or(&file);
        one_line(&if test.label.is_empty() {
            title.clone()
        } else {
            format!("{title}: {}", test.label)
        })
    };
    html! {
        testsuite name=(file) tests=(counts.tests) failures=(counts.failures) errors=(counts.errors) time=(counts.time) {
            @for test in tests {
                testcase classname=(file) name=(name(test)) time=(seconds(test.time)) {
                    @match &test.verdict {
                        Verdict::Invalid(why) => error message=(one_line(why)) { (one_line(why)) }
                        Verdict::Ran(failures) => @if let Some(first) = failures.first() {
                            failure message=(one_line(first)) {
                                @for failure in failures { (one_line(failure)) "\n" }
                            }
                        }
                    }
                }
            }
        }
    }
}
