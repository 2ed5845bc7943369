//! From words and groups to values of a type.

use super::sequence::{Gap, Node, Piece, entries};
use super::{Reading, ambiguity};
use crate::base::diagnostic::{Outcome, abridge};
use crate::ir::Type;
use crate::value::parse::{float, integer, ratio};
use crate::value::{self, Op, Value};

impl Reading<'_> {
    pub(super) fn value(self, ty: &Type, node: &Node) -> Outcome<Value> {
        self.watch.check()?;
        match (self.program.resolve(ty), &node.piece) {
            (Type::List(item) | Type::Set(item), Piece::Group(nodes)) => {
                let item = self.program.resolve(item);
                if item.is_number() {
                    self.refuse_ambiguity(nodes, item)?;
                }
                self.collection(ty, nodes.iter().map(|node| self.value(item, node)).collect::<Outcome<_>>()?)
            }
            (Type::Tuple(parts), Piece::Group(nodes)) if parts.len() == nodes.len() => Ok(Value::tuple(
                parts.iter().zip(nodes).map(|(part, node)| self.value(part, node)).collect::<Outcome<Vec<_>>>()?,
            )),
            (Type::Map(key, value), Piece::Group(nodes)) => {
                let entry = |node: &Node| match node.children() {
                    [left, right] => Ok(Value::tuple([self.value(key, left)?, self.value(value, right)?])),
                    _ => Err(self.error(node.line, format!("expected `key: value`, but found {}", node.describe()))),
                };
                let pairs = entries(nodes).iter().map(entry).collect::<Outcome<Vec<_>>>()?;
                value::apply(Op::Map, &pairs).map_err(|error| self.error(node.line, error.message))
            }
            (Type::List(_) | Type::Set(_) | Type::Map(..) | Type::Tuple(_), _)
            | (_, Piece::Group(_) | Piece::Colon) => {
                let message = format!("expected `{}`, but found {}", self.program.type_name(ty), node.describe());
                Err(self.error(node.line, message))
            }
            (_, Piece::Word { text, .. }) => self.scalar(ty, text, node.line),
        }
    }

    pub(super) fn refuse_ambiguity(self, nodes: &[Node], number: &Type) -> Outcome<()> {
        let Some([first, second]) = ambiguity::split_number(nodes, number) else { return Ok(()) };
        let (joint, meaning) = match second.gap() {
            Gap::TightComma => (",", "a decimal comma or a thousands separator"),
            _ => (" ", "a space as its thousands separator"),
        };
        let message = format!("`{}{joint}{}` could be two numbers, or one with {meaning}", first.word(), second.word());
        Err(self.error(second.line, message).help(
            "write decimals with a point and no thousands separators, and use one kind of separator between items",
        ))
    }

    pub(super) fn scalar(self, ty: &Type, text: &str, line: usize) -> Outcome<Value> {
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
