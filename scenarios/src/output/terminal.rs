//! Keeps control characters in users' text from reaching a terminal, which would obey them.

use std::io::{self, Write};

/// Without line breaks or other control characters, and without the characters that XML forbids.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// With its lines and tabs, and with spaces for all other control characters. Every byte keeps its
/// position, so that an error can still point into the text.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            printable.extend(std::iter::repeat_n(' ', character.len_utf8()));
        } else {
            printable.push(character);
        }
    }
    printable
}

/// Passes on [`printable`] text. Each write must end with a whole character.
pub(crate) struct Printable<W>(pub(crate) W);

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
