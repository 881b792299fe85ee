use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::matrix::{Layout, Matrix};
use crate::bundled;
use crate::error::{BadInput, Place, nearest};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// A scenario with the files that it names, as results keep it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) matrices: BTreeMap<String, String>,
}

/// A scenario's text, and where the files that it names are.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) start: Place,
    home: Home,
    /// Those read so far, by the path in the scenario and the way to read it.
    matrices: RefCell<BTreeMap<(String, Layout), ReadMatrix>>,
}

struct ReadMatrix {
    file: Place,
    matrix: Rc<Matrix>,
}

enum Home {
    Folder(PathBuf),
    Bundled(String),
    Stored(BTreeMap<String, String>),
}

impl Source {
    fn new(name: &str, text: String, home: Home) -> Self {
        Self {
            name: name.to_owned(),
            start: Place::start(name, text),
            home,
            matrices: RefCell::default(),
        }
    }

    /// A file if there is one, and otherwise the bundled scenario of that name.
    pub(super) fn open(name: &str) -> Result<Self, BadInput> {
        let path = Path::new(name);
        if (!path.exists() || path.is_dir())
            && let Some((name, text)) = bundled::find(name)
        {
            return Ok(Self::bundled(&name, text));
        }
        let text = read_text(path).map_err(|error| {
            let names = bundled::scenarios().map(|(name, _)| name);
            let short = |full: String| [full.rsplit('/').next().unwrap_or_default().into(), full];
            let help = match nearest(name, &names.flat_map(short).collect::<Vec<_>>()) {
                Some(near) => format!("did you mean the bundled scenario `{near}`?"),
                None => "give a TOML file in UTF-8, or a bundled scenario from `uclab list`".into(),
            };
            BadInput::new(format!("cannot read {name}: {error}"), help)
        })?;
        Ok(Self::new(name, text, Home::Folder(path.parent().unwrap_or(path).to_owned())))
    }

    pub(super) fn bundled(name: &str, text: &str) -> Self {
        let home = Home::Bundled(name.split('/').next().unwrap_or_default().to_owned());
        Self::new(name, text.to_owned(), home)
    }

    pub(super) fn stored(input: &Input) -> Self {
        Self::new(&input.name, input.text.clone(), Home::Stored(input.matrices.clone()))
    }

    pub(super) fn input(&self) -> Input {
        let matrices = self.matrices.borrow();
        let matrices =
            matrices.iter().map(|((path, _), read)| (path.clone(), read.file.text().to_owned()));
        Input {
            name: self.name.clone(),
            text: self.start.text().to_owned(),
            matrices: matrices.collect(),
        }
    }

    /// Where its programs start. For a stored scenario, that is where its file was.
    pub(super) fn folder(&self) -> PathBuf {
        let folder = match &self.home {
            Home::Folder(folder) => Some(folder.as_path()),
            Home::Stored(_) => Path::new(&self.name).parent(),
            Home::Bundled(_) => None,
        };
        folder.filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).to_owned()
    }

    /// The matrix at a path relative to the scenario, which is given at `place`.
    pub(super) fn matrix(
        &self,
        relative: &str,
        layout: &Layout,
        place: &Place,
    ) -> Result<Rc<Matrix>, BadInput> {
        let key = (relative.to_owned(), layout.clone());
        if let Some(read) = self.matrices.borrow().get(&key) {
            return Ok(read.matrix.clone());
        }
        let file = self.neighbour(relative).map_err(|error| {
            place.error(
                format!("cannot read {relative}: {error}"),
                "the path is relative to the scenario file",
            )
        })?;
        let matrix = Rc::new(Matrix::parse(&file, layout)?);
        self.matrices.borrow_mut().insert(key, ReadMatrix { file, matrix: matrix.clone() });
        Ok(matrix)
    }

    fn neighbour(&self, relative: &str) -> io::Result<Place> {
        let path = match &self.home {
            Home::Folder(folder) => folder.join(relative),
            Home::Bundled(folder) => match bundled::file(&format!("{folder}/{relative}")) {
                Some(text) => return Ok(Place::start(relative, text.to_owned())),
                None => relative.into(),
            },
            Home::Stored(files) => {
                let text = files.get(relative).ok_or(io::ErrorKind::NotFound)?;
                return Ok(Place::start(relative, text.clone()));
            }
        };
        Ok(Place::start(&path.display().to_string(), read_text(&path)?))
    }
}

/// Reads UTF-8, or the UTF-16 with a byte-order mark that Windows tools write.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 4 MiB"));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(io::Error::other("it is not UTF-8 text"));
    }
    Ok(text.into_owned())
}
