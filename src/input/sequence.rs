//! Splits text into words and bracketed groups, whatever separates them.

use crate::base::diagnostic::{abridge, plural};
use crate::base::limits;

#[derive(Clone)]
pub struct Node {
    pub line: usize,
    pub piece: Piece,
}

#[derive(Clone)]
pub enum Piece {
    Word { text: String, before: Gap },
    Group(Vec<Node>),
    Colon,
}

/// What came between a word and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    None,
    /// A comma with no space around it, which may be part of a number.
    TightComma,
    Comma,
    Line,
    Other,
}

/// A line number and what is wrong there.
type Slip = (usize, String);

impl Node {
    pub fn children(&self) -> &[Node] {
        if let Piece::Group(nodes) = &self.piece { nodes } else { &[] }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.piece, Piece::Group(_))
    }

    pub fn word(&self) -> &str {
        if let Piece::Word { text, .. } = &self.piece { text } else { "[...]" }
    }

    pub fn describe(&self) -> String {
        match &self.piece {
            Piece::Word { text, .. } => format!("`{}`", abridge(text, 30)),
            Piece::Group(nodes) => plural(nodes.len(), "item"),
            Piece::Colon => "`:`".into(),
        }
    }

    fn gap(&self) -> Gap {
        if let Piece::Word { before, .. } = self.piece { before } else { Gap::None }
    }
}

/// The words and groups of `text`, which starts on `line`.
pub fn items(text: &str, mut line: usize) -> Result<Vec<Node>, Slip> {
    let is_separator = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let mut open: Vec<(char, usize, Vec<Node>)> = Vec::new();
    let (mut nodes, mut rest) = (Vec::<Node>::new(), text);
    loop {
        let (separators, after) = rest.split_at(rest.find(|c| !is_separator(c)).unwrap_or(rest.len()));
        let Some(first) = after.chars().next() else { break };
        let same_line = separators.rsplit('\n').next().unwrap_or("");
        line += separators.matches('\n').count();
        let starts_row = nodes.is_empty() || same_line.len() < separators.len();
        if same_line.matches([',', ';']).count() > usize::from(!starts_row) {
            return Err((line, "an item is missing between two separators".into()));
        }
        let before = match separators {
            _ if nodes.is_empty() => Gap::None,
            _ if starts_row => Gap::Line,
            "," => Gap::TightComma,
            _ if separators.contains(',') => Gap::Comma,
            _ => Gap::Other,
        };
        rest = &after[first.len_utf8()..];
        match first {
            '[' | '(' | '{' if open.len() < limits::NESTING => open.push((first, line, std::mem::take(&mut nodes))),
            '[' | '(' | '{' => return Err((line, "brackets are nested too deep".into())),
            ']' | ')' | '}' => match open.pop() {
                Some((opener, line, outer)) if matches!((opener, first), ('[', ']') | ('(', ')') | ('{', '}')) => {
                    let group = Piece::Group(std::mem::replace(&mut nodes, outer));
                    nodes.push(Node { line, piece: group });
                }
                _ => return Err((line, format!("this `{first}` closes nothing"))),
            },
            ':' => nodes.push(Node { line, piece: Piece::Colon }),
            '"' | '\'' | '“' | '‘' => {
                let closer = match first {
                    '“' => '”',
                    '‘' => '’',
                    plain => plain,
                };
                let (text, after) = rest
                    .split_once(closer)
                    .filter(|(text, _)| !text.contains('\n'))
                    .ok_or((line, "a quote is never closed".to_owned()))?;
                nodes.push(Node { line, piece: Piece::Word { text: text.to_owned(), before: Gap::None } });
                rest = after;
            }
            _ => {
                let (text, after) =
                    after.split_at(after.find(|c| is_separator(c) || "[](){}:".contains(c)).unwrap_or(after.len()));
                nodes.push(Node { line, piece: Piece::Word { text: text.to_owned(), before } });
                rest = after;
            }
        }
    }
    match open.pop() {
        Some((opener, line, _)) => Err((line, format!("this `{opener}` is never closed; the text may be cut short"))),
        None => Ok(nodes),
    }
}

/// A group for each line, or on a command line for each stretch between semicolons.
pub fn rows(text: &str, by_line: bool) -> Result<Vec<Node>, Slip> {
    let mut rows = Vec::new();
    for (index, row) in text.split(if by_line { '\n' } else { ';' }).enumerate() {
        let line = if by_line { index + 1 } else { 1 };
        // Spreadsheets may name their separator on the first line, and pad with empty rows.
        if (index == 0 && row.starts_with("sep=")) || row.chars().all(|c| c.is_whitespace() || c == ',' || c == ';') {
            continue;
        }
        if row.trim().contains("\t\t") {
            return Err((line, "an item is missing between two tabs".into()));
        }
        let cells = items(row, line)?;
        if let Some(slip) = decimal_comma(&cells, false) {
            return Err(slip);
        }
        rows.push(Node { line, piece: Piece::Group(cells) });
    }
    Ok(rows)
}

/// Finds a comma that may be inside a number, as in `1,5; 2,5` or `1,000`.
pub fn decimal_comma(nodes: &[Node], fractions: bool) -> Option<Slip> {
    let has = |gap: Gap| nodes.iter().any(|node| node.gap() == gap);
    let tight = nodes.iter().filter(|node| node.gap() == Gap::TightComma).count();
    let lines = nodes.iter().filter(|node| node.gap() == Gap::Line).count();
    let points = nodes.iter().any(|node| node.word().contains('.'));
    let mixed = has(Gap::Other) || (fractions && !points && (has(Gap::Comma) || (lines > 0 && tight <= lines + 1)));
    let numeric = |node: &Node| node.word().trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    let padded = |node: &Node| node.word().len() == 3 && node.word().starts_with('0') && !node.word().contains('.');
    let suspect = |pair: &&[Node]| {
        pair[1].gap() == Gap::TightComma
            && pair.iter().all(numeric)
            && (mixed || (padded(&pair[1]) && !padded(&nodes[0])))
    };
    let pair = nodes.windows(2).find(suspect)?;
    Some((
        pair[1].line,
        format!(
            "`{},{}` could be two numbers, or one with a decimal comma or a thousands separator",
            pair[0].word(),
            pair[1].word()
        ),
    ))
}

/// Turns each `key : value` into a group of two.
pub fn entries(mut nodes: &[Node]) -> Vec<Node> {
    let mut entries = Vec::new();
    loop {
        nodes = match nodes {
            [key, Node { piece: Piece::Colon, .. }, value, rest @ ..] => {
                entries.push(Node { line: key.line, piece: Piece::Group(vec![key.clone(), value.clone()]) });
                rest
            }
            [other, rest @ ..] => {
                entries.push(other.clone());
                rest
            }
            [] => return entries,
        };
    }
}
