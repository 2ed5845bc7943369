//! Builds items and the clauses of models.

use super::tree::{Clause, Expr, File, Function, Item, ItemKind, Kind, Model, Name, Pattern};
use super::{Builder, Pair, Parts, Rule, mismatch};
use crate::base::diagnostic::{Outcome, fault};

impl Builder<'_> {
    pub(super) fn file(&self, pairs: pest::iterators::Pairs<Rule>) -> Outcome<File> {
        let items = pairs
            .filter(|pair| pair.as_rule() != Rule::EOI)
            .map(|pair| self.item(pair))
            .collect::<Outcome<Vec<_>>>()?;
        let opening: Vec<&str> = self.source.text.trim_start().lines().map_while(doc_line).collect();
        Ok(File { doc: opening.join("\n"), items })
    }

    /// The `##` lines just above `pair`, unless they open the file, which they then describe.
    fn doc(&self, pair: &Pair) -> String {
        let before = self.source.text[..pair.as_span().start()].trim_end_matches([' ', '\t']);
        let Some(above) = before.strip_suffix('\n') else { return String::new() };
        let mut lines: Vec<&str> = above.rsplit('\n').map_while(doc_line).collect();
        if above.rsplit('\n').nth(lines.len()).is_none() {
            return String::new();
        }
        lines.reverse();
        lines.join("\n")
    }

    fn item(&self, pair: Pair) -> Outcome<Item> {
        let doc = self.doc(&pair);
        let span = self.span(&pair);
        let mut parts = Parts::of(pair.clone());
        let kind = match pair.as_rule() {
            Rule::import => match self.expression(parts.next()?)?.kind {
                Kind::Text(path) => ItemKind::Use(path),
                _ => return Err(fault("`use` takes a plain file name").at(span)),
            },
            Rule::parameter => ItemKind::Parameter {
                name: self.name(parts.next()?),
                annotation: self.wrapped(parts.take(Rule::annotation))?,
                default: self.expression(parts.next()?)?,
            },
            Rule::definition => ItemKind::Definition {
                asked: parts.take(Rule::ask).is_some(),
                pattern: self.pattern(parts.next()?),
                annotation: self.wrapped(parts.take(Rule::annotation))?,
                value: self.expression(parts.next()?)?,
            },
            Rule::requirement => ItemKind::Requirement(self.expression(pair)?),
            Rule::test => ItemKind::Test {
                slow: parts.take(Rule::slow).is_some(),
                condition: self.expression(parts.next()?)?,
                settings: parts.rest().map(|setting| self.named(setting)).collect::<Outcome<_>>()?,
            },
            Rule::function => ItemKind::Function(self.function(parts)?),
            Rule::enumeration => ItemKind::Enum {
                name: self.name(parts.next()?),
                constants: parts.rest().map(|name| self.name(name)).collect(),
            },
            Rule::model => ItemKind::Model(Model {
                game: parts.take(Rule::game).is_some(),
                name: self.name(parts.next()?),
                formals: self.formals(parts.take(Rule::formals))?,
                clauses: parts.rest().map(|clause| self.clause(clause)).collect::<Outcome<_>>()?,
            }),
            _ => return Err(mismatch()),
        };
        Ok(Item { doc, span, kind })
    }

    /// The expression inside an optional wrapper such as `: type`.
    pub(super) fn wrapped(&self, wrapper: Option<Pair>) -> Outcome<Option<Expr>> {
        wrapper.map(|wrapper| self.expression(Parts::of(wrapper).next()?)).transpose()
    }

    /// `name = value` or `name: type`.
    fn named(&self, pair: Pair) -> Outcome<(Name, Expr)> {
        let mut parts = Parts::of(pair);
        let name = self.name(parts.next()?);
        match self.wrapped(parts.take(Rule::annotation))? {
            Some(annotation) => Ok((name, annotation)),
            None => Ok((name, self.expression(parts.next()?)?)),
        }
    }

    fn formals(&self, pair: Option<Pair>) -> Outcome<Vec<(Name, Expr)>> {
        pair.into_iter().flat_map(Pair::into_inner).map(|formal| self.named(formal)).collect()
    }

    fn function(&self, mut parts: Parts) -> Outcome<Function> {
        Ok(Function {
            memo: parts.take(Rule::memo).is_some(),
            name: self.name(parts.next()?),
            formals: self.formals(parts.take(Rule::formals))?,
            result: self.wrapped(parts.take(Rule::result))?,
            body: self.expression(parts.next()?)?,
        })
    }

    fn sources(&self, parts: &mut Parts) -> Outcome<Vec<(Pattern, Expr)>> {
        std::iter::from_fn(|| parts.take(Rule::source)).map(|source| self.source_of(source)).collect()
    }

    fn clause(&self, pair: Pair) -> Outcome<Clause> {
        let mut parts = Parts::of(pair.clone());
        Ok(match pair.as_rule() {
            Rule::field => Clause::Field {
                tally: parts.take(Rule::tally).is_some(),
                name: self.name(parts.next()?),
                domain: self.wrapped(parts.take(Rule::annotation))?,
                start: parts.optional().map(|start| self.expression(start)).transpose()?,
            },
            Rule::unknown => Clause::Unknown {
                name: self.name(parts.next()?),
                domain: self.wrapped(parts.take(Rule::annotation))?.ok_or_else(mismatch)?,
            },
            Rule::function => Clause::Helper(self.function(parts)?),
            Rule::action => Clause::Move {
                name: self.name(parts.next()?),
                sources: self.sources(&mut parts)?,
                body: self.expression(parts.next()?)?,
            },
            Rule::symmetry => {
                Clause::Symmetry { sources: self.sources(&mut parts)?, body: self.expression(parts.next()?)? }
            }
            Rule::opening => Clause::Opening(self.expression(parts.next()?)?),
            Rule::goal => Clause::Goal(self.expression(parts.next()?)?),
            Rule::estimate => {
                Clause::Estimate { at_least: parts.next()?.as_str() == ">=", bound: self.expression(parts.next()?)? }
            }
            Rule::preference => {
                Clause::Prefer { less: parts.next()?.as_str() == "less", field: self.name(parts.next()?) }
            }
            Rule::players => Clause::Players(self.name(parts.next()?), self.name(parts.next()?)),
            Rule::turn => Clause::Turn(self.expression(parts.next()?)?),
            Rule::win => Clause::Ending {
                winner: Some(self.expression(parts.next()?)?),
                condition: self.expression(parts.next()?)?,
            },
            Rule::draw => Clause::Ending { winner: None, condition: self.expression(parts.next()?)? },
            _ => Clause::Statement(self.expression(pair)?),
        })
    }
}

fn doc_line(line: &str) -> Option<&str> {
    let text = line.trim().strip_prefix("##")?;
    Some(text.strip_prefix(' ').unwrap_or(text))
}
