use std::io::{self, Write};

use serde::Serialize;

pub(crate) use crate::results::FORMAT;

pub(crate) fn write(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(EscapingControls(out), document)?;
    writeln!(out)
}

/// JSON allows the control characters from DEL on as they are. Escaped, they reach a program
/// unchanged, and a terminal not at all.
struct EscapingControls<'a>(&'a mut dyn Write);

impl Write for EscapingControls<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let mut written = 0;
        for (position, control) in text.char_indices().filter(|(_, c)| *c > '~' && c.is_control()) {
            write!(self.0, "{}\\u{:04x}", &text[written..position], u32::from(control))?;
            written = position + control.len_utf8();
        }
        self.0.write_all(text[written..].as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
