use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde_json::Value;
use uclab_runtime::names::is_reserved;
use uclab_runtime::registry::{Registry, Spec};

use super::{Completion, find_protocol};
use crate::bundled;
use crate::error::{BadInput, Error, suggest};
use crate::machine::VERSION;
use crate::output::format;
use crate::scenario::{Scenario, literal};

const SCENARIO: &str = include_str!("../../template/scenario.toml.in");
const MANIFEST: &str = include_str!("../../template/Cargo.toml.in");
const TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/template");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The scenario file to create, or with --crate the folder
    path: PathBuf,
    /// The scenario's protocol [default: the first in `uclab list`]
    #[arg(long, conflicts_with = "as_crate")]
    protocol: Option<String>,
    /// Copy this bundled scenario, with the matrices that it names
    #[arg(long, value_name = "NAME", conflicts_with_all = ["as_crate", "protocol"])]
    from: Option<String>,
    /// Create a crate with a small protocol and a realization of its own
    #[arg(long = "crate")]
    as_crate: bool,
    /// Where the crate finds uclab: a checkout or a git URL [default: the source of this binary]
    #[arg(long, value_name = "PATH|URL", requires = "as_crate")]
    uclab: Option<String>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let (path, shown) = (&args.path, args.path.display());
    let is_free = !path.exists()
        || (args.as_crate && fs::read_dir(path).is_ok_and(|mut d| d.next().is_none()));
    if !is_free {
        return Err(BadInput::new(format!("{shown} exists"), "choose another name").into());
    }
    if args.as_crate {
        let manifest = MANIFEST.replace("@NAME@", &package_name(path));
        let manifest = manifest.replace("@UCLAB@", &dependency(args.uclab.as_deref())?);
        copy_template(&TEMPLATE, path)?;
        for (name, text) in [("Cargo.toml", &*manifest), (".gitignore", "/target\n")] {
            create(&path.join(name), text)?;
        }
        writeln!(out, "Created {shown}. In it, try `cargo run --release -- run toss.toml`.")?;
    } else if let Some(name) = &args.from {
        copy_bundled(name, path, registry)?;
        writeln!(out, "Created {shown}. Try `uclab run {shown}`.")?;
    } else {
        let first = registry.specs().next().map_or("", Spec::name);
        create(
            path,
            &scenario(
                find_protocol(args.protocol.as_deref().unwrap_or(first), registry)?,
                registry,
            ),
        )?;
        writeln!(out, "Created {shown}. Try `uclab run {shown}`.")?;
    }
    Ok(Completion::Held)
}

fn copy_bundled(name: &str, path: &Path, registry: &Registry) -> Result<(), Error> {
    let Some((full_name, text)) = bundled::find(name) else {
        let short = |(full, _): (String, _)| full.rsplit('/').next().unwrap_or_default().to_owned();
        let help = suggest(name, bundled::scenarios().map(short));
        return Err(BadInput::new(format!("no bundled scenario is called `{name}`"), help).into());
    };
    for (matrix, contents) in Scenario::bundled_matrices(&full_name, text, registry)? {
        let copy = path.with_file_name(matrix);
        if !fs::read_to_string(&copy).is_ok_and(|there| there == contents) {
            create(&copy, &contents)?;
        }
    }
    create(path, text)
}

/// Copies the sources and the scenarios. Files that end in `.in` are filled in first, and the new
/// crate needs no `rustfmt.toml` to have the defaults.
fn copy_template(folder: &Dir, home: &Path) -> Result<(), Error> {
    for file in folder.files() {
        if file.path().extension().is_some_and(|end| end != "in")
            && !file.path().ends_with("rustfmt.toml")
        {
            create(&home.join(file.path()), file.contents_utf8().expect("the template is text"))?;
        }
    }
    folder.dirs().try_for_each(|below| copy_template(below, home))
}

fn create(path: &Path, text: &str) -> Result<(), Error> {
    let attempt = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    attempt().map_err(Error::saving(path))
}

fn package_name(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let is_usable =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.starts_with("uclab");
    if is_usable { name } else { format!("my-{name}") }
}

fn dependency(source: Option<&str>) -> Result<String, BadInput> {
    if let Some(url) = source.filter(|source| source.contains("://")) {
        return Ok(format!("{{ git = {} }}", literal(&url.into())));
    }
    let folder = Path::new(source.unwrap_or(env!("CARGO_MANIFEST_DIR")));
    let candidates = [folder.join("scenarios"), folder.to_owned()].into_iter();
    let found = candidates
        .filter(|path| path.join("Cargo.toml").exists())
        .find_map(|p| p.canonicalize().ok());
    match (found, source) {
        (Some(path), _) => Ok(format!("{{ path = {} }}", literal(&path.to_string_lossy().into()))),
        (None, Some(source)) => {
            Err(BadInput::new(format!("{source} holds no crate"), "give a checkout of uclab"))
        }
        (None, None) => {
            let cause = format!("the source of this uclab {VERSION} is no longer on this machine");
            Err(BadInput::new(cause, "name a checkout or a git URL with --uclab"))
        }
    }
}

fn scenario(spec: &Spec, registry: &Registry) -> String {
    let mut settings = spec.defaults();
    if let Some((_, protocol)) = registry.get(spec.name()) {
        // Only for the defaults that depend on other keys.
        let _ = protocol.plan(&mut settings);
    }
    let parameters = spec.parameters().iter().map(|parameter| {
        let example =
            settings.get(&format!("params.{}", parameter.name)).map_or("...".into(), literal);
        format!("# {} ({})\n# {} = {example}\n", parameter.summary, parameter.kind, parameter.name)
    });
    let functionalities = spec.functionalities().iter().map(|functionality| {
        let (all, default) =
            (&functionality.realizations, Value::from(functionality.realizations[0]));
        format!(
            "# {} ({})\n# {} = {default}\n",
            functionality.summary,
            format::list(all),
            functionality.name
        )
    });
    let own_message = spec.messages().iter().rfind(|message| !is_reserved(message.name));
    SCENARIO
        .replace("@PROTOCOL@", spec.name())
        .replace("@MESSAGE@", own_message.map_or("abort", |message| message.name))
        .replace("@PARAMS@", &Vec::from_iter(parameters).join("\n"))
        .replace("@REALIZE@", &Vec::from_iter(functionalities).join("\n"))
}
