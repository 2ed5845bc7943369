//! Source texts and positions in them.

use std::sync::Arc;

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
    pub text: Arc<str>,
    pub offset: u32,
    /// Where each line ends.
    breaks: Arc<[usize]>,
}

/// Every text that a problem was built from.
#[derive(Clone, Default)]
pub struct Sources {
    texts: Vec<Source>,
}

impl Source {
    /// A text that stands for a part of this one, from `offset` on, and is only to be parsed.
    pub fn piece(&self, offset: u32, text: &str) -> Source {
        Source { name: self.name.clone(), text: text.into(), offset, breaks: Arc::new([]) }
    }

    /// The line and the character in it, both from 1, of a byte of the text.
    pub fn position(&self, byte: usize) -> (usize, usize) {
        let line = self.breaks.partition_point(|&end| end < byte);
        let start = line.checked_sub(1).map_or(0, |above| self.breaks[above] + 1);
        (line + 1, self.text[start..byte].chars().count() + 1)
    }
}

impl Sources {
    /// Returns `None` when the offsets would no longer fit in a [`Span`].
    pub fn add(&mut self, name: &str, text: String) -> Option<&Source> {
        let offset = self.texts.last().map_or(0, |last| last.offset as usize + last.text.len() + 1);
        u32::try_from(offset + text.len() + 1).ok()?;
        let breaks = text.match_indices('\n').map(|(place, _)| place).collect();
        self.texts.push(Source { name: name.to_owned(), text: text.into(), offset: offset as u32, breaks });
        self.texts.last()
    }

    /// In the order in which they were added.
    pub fn all(&self) -> &[Source] {
        &self.texts
    }

    pub fn forget_last(&mut self) {
        self.texts.pop();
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

    /// The `##` lines just above the one on which the span starts.
    pub fn comment_above(&self, span: Span) -> Option<String> {
        let (source, bytes) = self.locate(span)?;
        let (above, _) = source.text[..bytes.start].rsplit_once('\n')?;
        let mut lines: Vec<&str> =
            above.rsplit('\n').map_while(|line| Some(line.trim().strip_prefix("##")?.trim_start())).collect();
        lines.reverse();
        Some(lines.join("\n")).filter(|comment| !comment.is_empty())
    }

    pub fn line(&self, span: Span) -> usize {
        self.locate(span).map_or(0, |(source, range)| source.breaks.partition_point(|&end| end < range.start) + 1)
    }
}
