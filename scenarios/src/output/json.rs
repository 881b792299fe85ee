use std::io::{self, Write};

use serde::Serialize;

pub(crate) use crate::results::FORMAT;

pub(crate) fn write(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}
