use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const UCLAB: &str = env!("CARGO_BIN_EXE_uclab");

/// What a command left behind.
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `uclab` in a new folder that holds `files`.
pub fn uclab(files: &[(&str, &str)], arguments: &[&str]) -> Finished {
    uclab_in(folder_with(files).path(), arguments)
}

pub fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

pub fn uclab_in(folder: &Path, arguments: &[&str]) -> Finished {
    finish(Command::new(UCLAB).current_dir(folder).args(arguments))
}

/// Runs `uclab` with the words of `line` as its arguments.
pub fn command(folder: impl AsRef<Path>, line: &str) -> Finished {
    uclab_in(folder.as_ref(), &Vec::from_iter(line.split_whitespace()))
}

pub fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }
}

pub fn run(scenario: &str, flags: &[&str]) -> Finished {
    uclab(&[("s.toml", scenario)], &[&["run", "s.toml"], flags].concat())
}

impl Finished {
    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn refused_with(&self, cause: &str) {
        assert!(
            self.status == 2 && self.stderr.contains(cause),
            "{}: {}",
            self.status,
            self.stderr
        );
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}", self.stderr))
    }

    /// The points of a command that must have succeeded.
    #[track_caller]
    pub fn points(&self) -> Vec<Value> {
        assert_eq!(self.status, 0, "{}", self.stderr);
        items(&self.json()["points"]).to_vec()
    }
}

#[track_caller]
pub fn points(scenario: &str) -> Vec<Value> {
    run(scenario, &["--json"]).points()
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The first phase called `name` in a point's first run.
#[track_caller]
pub fn phase<'a>(point: &'a Value, name: &str) -> &'a Value {
    items(&point["runs"][0]["phases"]).iter().find(|phase| phase["name"] == name).unwrap()
}

#[track_caller]
pub fn figure(point: &Value, phase_name: &str, key: &str) -> u64 {
    phase(point, phase_name)[key].as_u64().unwrap()
}

/// Everything about a protocol, from `uclab list`.
pub fn declarations(protocol: &str) -> Value {
    uclab(&[], &["list", protocol, "--json"]).json()["protocols"][0].take()
}

/// The names of all protocols but `process`, whose parties are the user's programs.
pub fn built_in_protocols() -> Vec<String> {
    let listing = uclab(&[], &["list", "--json"]).json();
    let names = items(&listing["protocols"]).iter().filter_map(|own| own["name"].as_str());
    names.filter(|&name| name != "process").map(str::to_owned).collect()
}

/// What became of the workload of a point's first run.
#[track_caller]
pub fn load(point: &Value) -> &Value {
    &phase(point, "load")["load"]
}

/// The code in `language` on a `page` of the manual, block by block.
pub fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = read(repository(), page);
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}
