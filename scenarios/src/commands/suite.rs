//! `uclab run` as a test suite. One scenario that cannot run does not keep the others from it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use uclab_runtime::registry::Registry;

use super::{Completion, Files, distinguish};
use crate::error::{BadInput, Error};
use crate::folder::write_whole;
use crate::output::format;
use crate::output::junit::{self, Test, TestFile, Verdict};
use crate::results::{Results, paths};
use crate::runner::{Batch, plan_jobs};
use crate::scenario::{Additions, Purpose, Scenario};

/// The files of a suite that are not simply run.
#[derive(Default)]
pub(super) struct Suite {
    /// Those that are about real and ideal worlds.
    to_compare: Vec<String>,
    judged: Vec<TestFile>,
}

/// Refuses to put the verdicts in the place of any file but earlier ones.
pub(super) fn admit_junit_file(path: &Path) -> Result<(), BadInput> {
    let is_ours = |old: String| old.is_empty() || old.starts_with(junit::START);
    if path.exists() && !(path.is_file() && fs::read_to_string(path).is_ok_and(is_ours)) {
        let cause = format!("{} exists, and is no JUnit file that uclab wrote", path.display());
        return Err(BadInput::new(cause, "choose another file, or remove it"));
    }
    Ok(())
}

impl Suite {
    /// Returns also the scenarios that are to be run.
    pub(super) fn load<'r>(
        files: &[String],
        additions: &Additions,
        registry: &'r Registry,
    ) -> (Self, Vec<Scenario<'r>>) {
        let (mut suite, mut scenarios) = (Self::default(), Vec::new());
        for file in files {
            let load = || {
                let scenario = Scenario::open(file, additions, Purpose::Run, registry)?;
                plan_jobs(&Batch::of(&Vec::from_iter(&scenario.points)), None)?;
                Ok(scenario)
            };
            match load() {
                Ok(scenario) if scenario.is_about_worlds() => suite.to_compare.push(file.clone()),
                Ok(scenario) => scenarios.push(scenario),
                Err(error) => suite.add_invalid(file, &error),
            }
        }
        (suite, scenarios)
    }

    fn add_invalid(&mut self, file: &str, error: &BadInput) {
        eprintln!("{}", error.render().trim_end());
        let verdict = Verdict::Invalid(error.to_string());
        let test = Test { label: String::new(), time: Duration::ZERO, verdict };
        self.judged.push(TestFile { file: paths::shown(file), title: None, tests: vec![test] });
    }

    /// Adds the points of `results`, with the wall `times` by their numbers.
    pub(super) fn add_results(&mut self, results: &Results, times: &BTreeMap<usize, Duration>) {
        for points in results.by_file() {
            let tests = points.iter().map(|point| Test {
                label: point.label.clone(),
                time: times.get(&point.number).copied().unwrap_or_default(),
                verdict: Verdict::Ran(point.failures.clone()),
            });
            let (file, title) =
                (points[0].file.clone(), points[0].text("title").map(str::to_owned));
            self.judged.push(TestFile { file, title, tests: tests.collect() });
        }
    }

    /// Adds a `file` that was cut short, for this reason.
    pub(super) fn add_unfinished(&mut self, file: &str, why: String) {
        let test =
            Test { label: String::new(), time: Duration::ZERO, verdict: Verdict::Ran(vec![why]) };
        let file = paths::shown(file);
        match self.judged.iter_mut().find(|known| known.file == file) {
            Some(known) => known.tests.push(test),
            None => self.judged.push(TestFile { file, title: None, tests: vec![test] }),
        }
    }

    /// Does what `uclab distinguish` does for the files that ask for it.
    pub(super) fn compare(
        &mut self,
        assignments: &[String],
        registry: &Registry,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        for file in std::mem::take(&mut self.to_compare) {
            let files = Files { files: vec![file.clone()], assignments: assignments.to_vec() };
            match distinguish::as_tests(&files, registry, out) {
                Ok(judged) => self.judged.push(judged),
                Err(Error::Input(error)) => self.add_invalid(&file, &error),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Prints the tally, and saves the verdicts in `junit_file`.
    pub(super) fn finish(
        mut self,
        junit_file: Option<&Path>,
        out: &mut dyn Write,
    ) -> Result<Completion, Error> {
        self.judged.sort_by(|a, b| a.file.cmp(&b.file));
        if let Some(path) = junit_file {
            write_whole(path, |file| junit::write(&self.judged, file))?;
        }
        writeln!(out, "{}", junit::tally(&self.judged))?;
        out.flush()?;
        match self.judged.iter().filter(|file| file.is_invalid()).count() {
            0 if self.judged.iter().any(TestFile::has_failed) => Ok(Completion::Failed),
            0 => Ok(Completion::Held),
            count => {
                let cause = format!("{} could not run", format::count(count, "scenario"));
                Err(BadInput::new(cause, "the messages above say why").into())
            }
        }
    }
}
