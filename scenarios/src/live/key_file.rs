//! A secret key on disk: the line `uclab key 1`, and the Ed25519 seed in hex.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use uclab_tls::SecretKey;
use zeroize::Zeroizing;

const HEADER: &str = "uclab key 1\n";

pub(super) fn write(path: &Path, key: &SecretKey) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    writeln!(file, "{HEADER}{}", *Zeroizing::new(hex::encode(&key.0)))
}

pub(super) fn read(path: &Path) -> io::Result<SecretKey> {
    let file = File::open(path)?;
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&file.metadata()?.permissions()) & 0o077 != 0 {
        return Err(io::Error::other("others may read it; run `chmod 600` on it"));
    }
    let (mut text, mut key) =
        (Zeroizing::new(String::with_capacity(512)), SecretKey([0; 32].into()));
    file.take(256).read_to_string(&mut text)?;
    let digits = text.strip_prefix(HEADER).map(str::trim_end);
    let decoded = digits.and_then(|digits| hex::decode_to_slice(digits, &mut *key.0).ok());
    decoded.map(|()| key).ok_or_else(|| io::Error::other("it is no uclab key of format 1"))
}
