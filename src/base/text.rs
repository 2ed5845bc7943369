//! Text on its way in from a file, and on its way out to a terminal.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;

/// Decodes UTF-8 or UTF-16, with any line ends. Every other character stays as it is.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err("it is a workbook or zip file; save it as CSV or plain text".into());
    }
    let (text, _, is_damaged) = encoding_without_mark(bytes).decode(bytes);
    if is_damaged || text.contains('\0') {
        let line =
            text.split([char::REPLACEMENT_CHARACTER, '\0']).take(1).flat_map(|sound| sound.matches('\n')).count();
        return Err(format!("line {} is not UTF-8 or UTF-16; save the file as UTF-8", line + 1));
    }
    Ok(if has_foreign_line_ends(&text) { Cow::Owned(with_plain_line_ends(&text)) } else { text })
}

/// The encoding of a file with no byte-order mark. UTF-8 text has no zero byte; in UTF-16 it is
/// half of every ASCII character.
fn encoding_without_mark(bytes: &[u8]) -> &'static Encoding {
    match bytes.iter().take(400).position(|&byte| byte == 0) {
        None => UTF_8,
        Some(place) if place % 2 == 0 => UTF_16BE,
        Some(_) => UTF_16LE,
    }
}

fn has_foreign_line_ends(text: &str) -> bool {
    text.contains('\r') || text.ends_with('\u{1A}')
}

/// The line ends of Windows and old Macs become `\n`, and the end mark of DOS goes.
pub fn with_plain_line_ends(text: &str) -> String {
    text.trim_end_matches('\u{1A}').replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// What a character means outside a string, where editors and web pages add some that can't be seen.
pub fn plain_character(character: char) -> Option<char> {
    match character {
        '\u{FEFF}' | '\u{200B}' => None,
        '\u{2028}' | '\u{2029}' | '\u{85}' => Some('\n'),
        '\u{A0}' | '\u{2007}' | '\u{202F}' => Some(' '),
        other => Some(other),
    }
}

/// Escapes the control characters, with which a text could send commands to a terminal.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\t' {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// The same, keeping the line breaks.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
