//! Source texts and positions in them.

/// A range of bytes in [`Sources`], where every text has its own stretch of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
    pub offset: u32,
    /// Where each line ends.
    breaks: Vec<usize>,
}

/// Every text that a problem was built from.
#[derive(Clone, Default)]
pub struct Sources {
    texts: Vec<Source>,
}

impl Sources {
    /// Returns `None` when the offsets would no longer fit in a [`Span`].
    pub fn add(&mut self, name: &str, text: String) -> Option<&Source> {
        let offset = self.texts.last().map_or(0, |last| last.offset as usize + last.text.len() + 1);
        u32::try_from(offset + text.len() + 1).ok()?;
        let breaks = text.match_indices('\n').map(|(place, _)| place).collect();
        self.texts.push(Source { name: name.to_owned(), text, offset: offset as u32, breaks });
        self.texts.last()
    }

    /// The text that holds `span`, and the span's bytes within it, on character boundaries.
    pub fn locate(&self, span: Span) -> Option<(&Source, std::ops::Range<usize>)> {
        let source = self.texts.iter().rfind(|source| source.offset <= span.start)?;
        let start = source.text.floor_char_boundary((span.start - source.offset) as usize);
        let end = source.text.ceil_char_boundary(span.end.saturating_sub(source.offset) as usize);
        Some((source, start..end.max(start)))
    }

    pub fn text(&self, span: Span) -> &str {
        self.locate(span).map_or("", |(source, range)| &source.text[range])
    }

    pub fn line(&self, span: Span) -> usize {
        self.locate(span).map_or(0, |(source, range)| source.breaks.partition_point(|&end| end < range.start) + 1)
    }
}

/// Decodes a file as editors and spreadsheets save it: UTF-8 or UTF-16, with or without a
/// byte-order mark. The error names the first line that is neither.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let zeros_at = |parity: usize| bytes.iter().skip(parity).step_by(2).take(200).filter(|&&byte| byte == 0).count();
    let half = bytes.len().min(400) / 4;
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err("it is UTF-32; save it as UTF-8".into()),
        [b'P', b'K', 3, 4, ..] => return Err("it is a workbook or zip file; save it as CSV or plain text".into()),
        [0xFF, 0xFE, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ if zeros_at(1) > half && zeros_at(0) <= half => utf16(bytes, u16::from_le_bytes)?,
        _ if zeros_at(0) > half && zeros_at(1) <= half => utf16(bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let line = bytes[..error.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count() + 1;
            format!("line {line} is not UTF-8 or UTF-16; save the file as UTF-8")
        })?,
    };
    Ok(normalize(&text))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let units: Vec<u16> = pairs.iter().map(|&pair| unit(pair)).collect();
    let text = String::from_utf16(&units).ok().filter(|_| rest.is_empty());
    text.ok_or_else(|| "it is damaged or cut short UTF-16; save it again as UTF-8".into())
}

/// Removes what an editor adds unseen: byte-order marks, other line ends, non-breaking spaces.
pub fn normalize(text: &str) -> String {
    let plain = |character| match character {
        '\u{FEFF}' | '\u{200B}' => None,
        '\r' | '\u{2028}' | '\u{2029}' | '\u{85}' => Some('\n'),
        '\u{A0}' | '\u{2007}' | '\u{202F}' => Some(' '),
        other => Some(other),
    };
    text.trim_end_matches('\u{1A}').replace("\r\r\n", "\n").replace("\r\n", "\n").chars().filter_map(plain).collect()
}
