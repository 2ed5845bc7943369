//! Reads a parameter's value from text, as people and their programs write it.
//!
//! The parameter's type guides the reading. What could mean two things is refused with the cause.

mod data;
mod sequence;

pub use data::{data_file, from_json};

use crate::base::diagnostic::{Outcome, abridge, bad_input, plural};
use crate::ir::{Program, Type};
use crate::value::Value;
use crate::value::parse::{float, integer, ratio};
use sequence::{Node, Piece};

/// Reads a value typed on a command line.
pub fn from_argument(program: &Program, ty: &Type, text: &str) -> Outcome<Value> {
    let reader = Reader { program, from_file: false };
    match program.resolve(ty) {
        Type::Str => Ok(Value::text(serde_json::from_str::<String>(text).unwrap_or_else(|_| text.to_owned()))),
        _ => reader.whole(ty, text),
    }
}

/// Reads a value that fills a file: a `str` takes it whole, and a list of strings or rows a line each.
pub fn from_file(program: &Program, ty: &Type, text: &str) -> Outcome<Value> {
    match program.resolve(ty) {
        Type::Str => Ok(Value::text(text)),
        _ => Reader { program, from_file: true }.whole(ty, text),
    }
}

struct Reader<'a> {
    program: &'a Program,
    from_file: bool,
}

impl Reader<'_> {
    fn whole(&self, ty: &Type, text: &str) -> Outcome<Value> {
        let bracketed = text.trim_start().starts_with(['[', '{']);
        if bracketed && let Ok(json) = serde_json::from_str(text) {
            return data::refuse_repeated_names(text).and_then(|()| from_json(self.program, ty, &json));
        }
        let item = match self.program.resolve(ty) {
            Type::List(item) | Type::Set(item) => Some(self.program.resolve(item)),
            _ => None,
        };
        let by_line = !bracketed && (self.from_file || text.trim().contains('\n'));
        match item {
            Some(Type::Str) if by_line => {
                let lines = text.trim_end().lines().skip_while(|line| line.trim().is_empty());
                Ok(self.collection(ty, lines.map(|line| Value::text(line.trim_end())).collect()))
            }
            Some(Type::List(_) | Type::Set(_) | Type::Tuple(_))
                if !bracketed && !text.trim_start().starts_with('(') =>
            {
                let rows = sequence::rows(text, by_line).map_err(|(line, message)| self.error(line, message))?;
                self.rectangular(&rows, item)?;
                self.value(ty, &Node { line: 1, piece: Piece::Group(rows) })
            }
            _ => {
                let mut nodes = sequence::items(text, 1).map_err(|(line, message)| self.error(line, message))?;
                let scalar =
                    !matches!(self.program.resolve(ty), Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Tuple(_));
                if scalar {
                    return self.scalar(ty, if nodes.len() == 1 { nodes[0].word() } else { text.trim() }, 1);
                }
                let nested = matches!(item, Some(Type::List(_) | Type::Set(_) | Type::Tuple(_)));
                match nodes.as_slice() {
                    [Node { piece: Piece::Group(inner), .. }] if !nested || inner.iter().all(Node::is_group) => {
                        self.value(ty, &nodes.remove(0))
                    }
                    _ => self.value(ty, &Node { line: 1, piece: Piece::Group(nodes) }),
                }
            }
        }
    }

    /// Rows without brackets are taken for a matrix, where a short row is most likely a mistake.
    fn rectangular(&self, rows: &[Node], item: Option<&Type>) -> Outcome<()> {
        let (Some(first), Some(Type::List(cell))) = (rows.first(), item) else { return Ok(()) };
        if self.program.resolve(cell).is_number()
            && rows.len() > 1
            && first.children().iter().any(|cell| cell.word().starts_with(char::is_alphabetic))
        {
            return Err(self
                .error(first.line, "this looks like a header row")
                .help("remove it, and any column of labels, to leave only numbers"));
        }
        match rows.iter().find(|row| row.children().len() != first.children().len()) {
            Some(row) => {
                let message = format!(
                    "the rows are ragged: this one has {}, but the first has {}",
                    plural(row.children().len(), "item"),
                    first.children().len()
                );
                Err(self.error(row.line, message).help("if that is meant, put the rows in brackets: `[[1, 2], [3]]`"))
            }
            None => Ok(()),
        }
    }

    fn error(&self, line: usize, message: impl std::fmt::Display) -> crate::base::diagnostic::Fault {
        bad_input(if self.from_file || line > 1 { format!("line {line}: {message}") } else { message.to_string() })
    }

    fn collection(&self, ty: &Type, items: Vec<Value>) -> Value {
        if matches!(self.program.resolve(ty), Type::Set(_)) { Value::set(items) } else { Value::list(items) }
    }

    fn value(&self, ty: &Type, node: &Node) -> Outcome<Value> {
        let expected = || {
            self.error(node.line, format!("expected `{}`, but found {}", self.program.type_name(ty), node.describe()))
        };
        match (self.program.resolve(ty), &node.piece) {
            (Type::List(item) | Type::Set(item), Piece::Group(nodes)) => {
                if self.program.resolve(item).is_number()
                    && let Some((line, message)) =
                        sequence::decimal_comma(nodes, *self.program.resolve(item) != Type::Int)
                {
                    return Err(self.error(line, message).help("write decimals with a point and no thousands separators, and use one kind of separator between items"));
                }
                Ok(self.collection(ty, nodes.iter().map(|node| self.value(item, node)).collect::<Outcome<_>>()?))
            }
            (Type::Tuple(parts), Piece::Group(nodes)) if parts.len() == nodes.len() => Ok(Value::tuple(
                parts.iter().zip(nodes).map(|(part, node)| self.value(part, node)).collect::<Outcome<Vec<_>>>()?,
            )),
            (Type::Map(key, value), Piece::Group(nodes)) => {
                let entry = |node: &Node| match node.children() {
                    [left, right] => Ok(Value::tuple([self.value(key, left)?, self.value(value, right)?])),
                    _ => Err(self.error(node.line, format!("expected `key: value`, but found {}", node.describe()))),
                };
                let pairs = sequence::entries(nodes).iter().map(entry).collect::<Outcome<Vec<_>>>()?;
                crate::value::apply(crate::value::Op::Map, &pairs).map_err(|error| self.error(node.line, error.message))
            }
            (Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Tuple(_), _)
            | (_, Piece::Group(_) | Piece::Colon) => Err(expected()),
            (_, Piece::Word { text, .. }) => self.scalar(ty, text, node.line),
        }
    }

    fn scalar(&self, ty: &Type, text: &str, line: usize) -> Outcome<Value> {
        let read = match self.program.resolve(ty) {
            Type::Int => integer(text),
            Type::Ratio => ratio(text),
            Type::Float => float(text),
            Type::Str => Ok(Value::text(text)),
            Type::Bool => match text.to_lowercase().as_str() {
                "true" | "yes" | "1" => Ok(true.into()),
                "false" | "no" | "0" => Ok(false.into()),
                _ => Err(format!("`{}` is neither `true` nor `false`", abridge(text, 30))),
            },
            Type::Enum(id) => {
                let constants = &self.program.enums[*id].constants;
                let unknown = || {
                    self.error(line, format!("`{}` is not one of {}", abridge(text, 30), constants.join(", ")))
                        .suggest(text, constants.iter().map(String::as_str))
                };
                return constants.iter().position(|constant| constant == text).map(Value::from).ok_or_else(unknown);
            }
            _ => Err(format!("expected `{}`, but found `{}`", self.program.type_name(ty), abridge(text, 30))),
        };
        read.map_err(|message| self.error(line, message))
    }
}
