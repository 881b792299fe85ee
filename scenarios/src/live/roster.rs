//! Who takes part in live runs, where, and with which key.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use uclab_live::Peer;
use uclab_runtime::live::Role;
use uclab_tls::{PublicKey, SecretKey};

use super::key_file;
use crate::error::{BadInput, Error, Place};
use crate::scenario::read_text;

const FORMAT: u32 = 1;
const MOST_MEMBERS: usize = 1024;
const HELP: &str = "`uclab roster` makes a valid roster";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: u32,
    member: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Role,
    address: SocketAddr,
    /// Where its socket is bound, if not to its address.
    listen: Option<SocketAddr>,
    public_key: String,
}

pub(crate) struct Roster {
    pub(crate) path: PathBuf,
    pub(super) roles: Vec<Role>,
    pub(super) peers: Vec<Peer>,
    pub(super) listening: Vec<SocketAddr>,
}

pub(super) fn create_private_folder(path: &Path) -> Result<(), Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::saving(path))
}

fn key_path(folder: &Path, role: Role) -> PathBuf {
    folder.join("keys").join(format!("{role}.key"))
}

impl Roster {
    /// Writes `roster.toml` and new keys into `folder`. It overwrites nothing.
    pub(crate) fn create(folder: &Path, members: &[(Role, SocketAddr)]) -> Result<Self, Error> {
        let path = folder.join("roster.toml");
        if path.exists() || folder.join("keys").exists() {
            return Err(BadInput::new(
                format!("{} holds a roster or keys", folder.display()),
                "choose another folder",
            )
            .into());
        }
        let keys: io::Result<Vec<_>> = members.iter().map(|_| SecretKey::generate()).collect();
        let keys = keys.map_err(Error::saving(&path))?;
        let entry = |(&(id, address), key): (_, &SecretKey)| Entry {
            id,
            address,
            listen: None,
            public_key: hex::encode(key.public().0),
        };
        let document =
            Document { format: FORMAT, member: members.iter().zip(&keys).map(entry).collect() };
        let text = toml::to_string(&document).expect("a roster is TOML");
        let roster = Self::parse(&path, text.clone())?;
        fs::create_dir_all(folder).map_err(Error::saving(folder))?;
        create_private_folder(&folder.join("keys"))?;
        for (&(role, _), key) in members.iter().zip(&keys) {
            key_file::write(&key_path(folder, role), key)
                .map_err(Error::saving(&key_path(folder, role)))?;
        }
        fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::saving(&path))?;
        Ok(roster)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, BadInput> {
        let unreadable =
            |error| BadInput::new(format!("cannot read {}: {error}", path.display()), HELP);
        Self::parse(path, read_text(path).map_err(unreadable)?)
    }

    fn parse(path: &Path, text: String) -> Result<Self, BadInput> {
        let file = Place::start(&path.display().to_string(), text);
        let document: Document =
            toml::from_str(file.text()).map_err(|error: toml::de::Error| {
                file.at(error.span().unwrap_or_default()).error(error.message(), HELP)
            })?;
        if document.format != FORMAT {
            return Err(file.error(
                format!("its format is {}, and this uclab reads {FORMAT}", document.format),
                "use a newer uclab",
            ));
        }
        if document.member.len() > MOST_MEMBERS {
            return Err(file.error(format!("a roster has at most {MOST_MEMBERS} members"), HELP));
        }
        let mut roster = Self {
            path: path.to_owned(),
            roles: Vec::new(),
            peers: Vec::new(),
            listening: Vec::new(),
        };
        for Entry { id, address, listen, public_key } in document.member {
            let start = file.text().rfind(&public_key).unwrap_or(0);
            let refuse =
                |cause| Err(file.at(start..start).error(format!("member {id} {cause}"), HELP));
            let mut key = PublicKey([0; 32]);
            if hex::decode_to_slice(&public_key, &mut key.0).is_err() {
                return refuse("has a key that is not 64 hex digits");
            } else if address.ip().is_unspecified() || address.port() == 0 {
                return refuse("has an address that nobody can send to");
            } else if roster.roles.contains(&id) {
                return refuse("is listed twice");
            } else if roster.peers.iter().any(|peer| peer.key == key || peer.address == address) {
                return refuse("shares its key or its address with another");
            }
            roster.roles.push(id);
            roster.listening.push(listen.unwrap_or(address));
            roster.peers.push(Peer {
                name: id.to_string(),
                address,
                key,
                watched: id == Role::Coordinator,
            });
        }
        roster.position(Role::Coordinator)?;
        Ok(roster)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }

    pub(super) fn position(&self, role: Role) -> Result<usize, BadInput> {
        self.roles.iter().position(|&own| own == role).ok_or_else(|| {
            let help =
                "`uclab roster DIR --servers N --clients N --dealer` makes one with all roles";
            BadInput::new(format!("{} has no member {role}", self.path.display()), help)
        })
    }

    /// The secret key of `role`, from `path` or else from the folder `keys` beside the roster.
    pub(super) fn key(&self, role: Role, path: Option<&Path>) -> Result<SecretKey, BadInput> {
        let pinned = self.peers[self.position(role)?].key;
        let path = path.map_or_else(|| key_path(self.folder(), role), Path::to_owned);
        let refuse = |cause: String| {
            BadInput::new(
                format!("cannot use {}: {cause}", path.display()),
                format!("give the key of {role} with --key"),
            )
        };
        let key = key_file::read(&path).map_err(|error| refuse(error.to_string()))?;
        if key.public() == pinned {
            Ok(key)
        } else {
            Err(refuse(format!("the roster pins another key for {role}")))
        }
    }
}
