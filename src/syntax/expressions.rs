//! Builds expressions and statements, and settles the precedence of operators.

use super::tree::{Argument, Expr, Form, Generator, Kind, Operator, Pattern};
use super::{Builder, Grammar, Pair, Parts, Rule, mismatch};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::limits;
use crate::base::source::Span;
use dashu_int::IBig;
use pest::Parser;

impl Builder<'_> {
    pub(super) fn expression(&self, pair: Pair) -> Outcome<Expr> {
        let span = self.span(&pair);
        let text = pair.as_str();
        let mut parts = Parts::of(pair.clone());
        let kind = match pair.as_rule() {
            Rule::expression => return self.operators(&mut parts, 0, 0),
            Rule::boolean => Kind::Bool(text == "true"),
            Rule::integer => Kind::Int(integer(text).ok_or_else(mismatch)?),
            Rule::float => match text.replace('_', "").parse::<f64>() {
                Ok(value) if value.is_finite() => Kind::Float(value),
                _ => {
                    return Err(fault("this number is too large for a float")
                        .at(span)
                        .help("write an exact power, as in `10 ** 400`"));
                }
            },
            Rule::string => self.string(parts)?,
            Rule::pasted => Kind::Text(unindented(&self.source.text[pair.as_span().start()..][3..text.len() - 3])),
            Rule::name => Kind::Name(text.to_owned()),
            Rule::round => {
                let is_tuple = pair.into_inner().any(|part| part.as_rule() == Rule::comma);
                let mut items = self.all(parts.rest().filter(|part| part.as_rule() != Rule::comma))?;
                match items.pop() {
                    Some(only) if !is_tuple => return Ok(Expr { span, ..only }),
                    last => Kind::Tuple(items.into_iter().chain(last).collect()),
                }
            }
            Rule::square => self.square(parts)?,
            Rule::curly => self.curly(parts, span)?,
            Rule::conditional => Kind::If(self.next(&mut parts)?, self.next(&mut parts)?, self.maybe(&mut parts)?),
            Rule::block => Kind::Block(self.all(parts.rest())?),
            Rule::assignment => {
                let target = self.next(&mut parts)?;
                let Some(sign) = parts.optional() else { return self.line(target, text) };
                Kind::Assign(target, Operator::spelled(sign.as_str().trim_end_matches('=')), self.next(&mut parts)?)
            }
            rule => self.statement(rule, text, parts)?,
        };
        node(kind, span)
    }

    /// An expression that is a line by itself. It may also be read as a `weigh`.
    fn line(&self, plain: Box<Expr>, text: &str) -> Outcome<Expr> {
        let rest = text.strip_prefix("weigh").filter(|rest| rest.trim_start().starts_with(['(', '[', '-']));
        let Some((rest, pairs)) = rest.and_then(|rest| Some((rest, Grammar::parse(Rule::lone_expression, rest).ok()?)))
        else {
            return Ok(*plain);
        };
        let span = plain.span;
        let skipped = text.len() - rest.len();
        let written = &self.source.text[(span.start - self.source.offset) as usize + skipped..][..rest.len()];
        let factor = Builder { source: &self.source.piece(span.start + skipped as u32, written) }
            .expression(Parts(pairs).next()?);
        match factor {
            Ok(factor) => node(Kind::Weigh(Box::new(factor), Some(plain)), span),
            Err(_) => Ok(*plain),
        }
    }

    fn statement(&self, rule: Rule, text: &str, mut parts: Parts) -> Outcome<Kind> {
        Ok(match rule {
            Rule::binding => Kind::Bind {
                mutable: parts.take(Rule::var).is_some(),
                pattern: self.pattern(parts.next()?),
                annotation: self.wrapped(parts.take(Rule::annotation))?.map(Box::new),
                value: self.next(&mut parts)?,
            },
            Rule::repetition => {
                let (pattern, values) = self.source_of(parts.next()?)?;
                Kind::For(pattern, Box::new(values), self.next(&mut parts)?)
            }
            Rule::while_loop => Kind::While(self.next(&mut parts)?, self.next(&mut parts)?),
            Rule::jump if text.starts_with("break") => Kind::Break,
            Rule::jump if text.starts_with("continue") => Kind::Continue,
            Rule::jump => Kind::Return(self.maybe(&mut parts)?),
            Rule::step => Kind::Step(self.next(&mut parts)?),
            Rule::choice => {
                let roll = parts.take(Rule::roll).is_some();
                let (pattern, values) = self.source_of(parts.next()?)?;
                Kind::Choose { roll, pattern, values: Box::new(values) }
            }
            Rule::requirement => Kind::Require(self.next(&mut parts)?, self.maybe(&mut parts)?),
            Rule::score => Kind::Score(self.next(&mut parts)?),
            Rule::mark => Kind::Mark(self.next(&mut parts)?),
            Rule::weight => Kind::Weigh(self.next(&mut parts)?, None),
            _ => return Err(mismatch()),
        })
    }

    fn next(&self, parts: &mut Parts) -> Outcome<Box<Expr>> {
        Ok(Box::new(self.expression(parts.next()?)?))
    }

    fn maybe(&self, parts: &mut Parts) -> Outcome<Option<Box<Expr>>> {
        Ok(parts.optional().map(|part| self.expression(part)).transpose()?.map(Box::new))
    }

    fn all<'a>(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Outcome<Vec<Expr>> {
        pairs.map(|pair| self.expression(pair)).collect()
    }

    pub(super) fn pattern(&self, pair: Pair) -> Pattern {
        if pair.as_rule() == Rule::name {
            return Pattern::Name(self.name(pair));
        }
        let span = self.span(&pair);
        let is_list = pair.as_rule() == Rule::list_pattern;
        let mut parts: Vec<Pattern> = pair.into_inner().map(|part| self.pattern(part)).collect();
        if parts.len() == 1 && !is_list { parts.remove(0) } else { Pattern::Tuple(parts, span) }
    }

    pub(super) fn source_of(&self, pair: Pair) -> Outcome<(Pattern, Expr)> {
        let mut parts = Parts::of(pair);
        Ok((self.pattern(parts.next()?), self.expression(parts.next()?)?))
    }

    /// Reads operands for as long as they are joined by operators of at least `weakest` strength.
    fn operators(&self, parts: &mut Parts, weakest: u8, depth: usize) -> Outcome<Expr> {
        let mut left = self.operand(parts, depth)?;
        let mut chained = false;
        while let Some(operator) = parts.0.peek().and_then(|pair| Operator::spelled(pair.as_str())) {
            let strength = operator.strength();
            if strength < weakest {
                break;
            }
            parts.next()?;
            // `**` groups to the right, and its exponent may have a sign.
            let weakest_on_right = if operator == Operator::Power { Operator::NEGATION } else { strength + 1 };
            let right = self.operators(parts, weakest_on_right, depth + 1)?;
            let span = left.span.to(right.span);
            let kind = match left.kind {
                Kind::Compare(first, mut links) if chained && strength == Operator::COMPARISON => {
                    links.push((operator, right));
                    Kind::Compare(first, links)
                }
                _ if strength == Operator::COMPARISON => Kind::Compare(Box::new(left), vec![(operator, right)]),
                _ => Kind::Binary(operator, Box::new(left), Box::new(right)),
            };
            chained = strength == Operator::COMPARISON;
            left = node(kind, span)?;
        }
        Ok(left)
    }

    fn operand(&self, parts: &mut Parts, depth: usize) -> Outcome<Expr> {
        let first = parts.next()?;
        let start = self.span(&first);
        if depth > limits::EXPRESSION_DEPTH {
            return Err(too_deep(start));
        }
        if first.as_rule() == Rule::prefix {
            let negate = first.as_str() == "-";
            let weakest = if negate { Operator::NEGATION } else { Operator::COMPARISON };
            let operand = Box::new(self.operators(parts, weakest, depth + 1)?);
            let span = start.to(operand.span);
            return node(if negate { Kind::Negate(operand) } else { Kind::Not(operand) }, span);
        }
        let mut value = self.expression(first)?;
        while let Some(postfix) = [Rule::call, Rule::index, Rule::member].into_iter().find_map(|rule| parts.take(rule))
        {
            let span = start.to(self.span(&postfix));
            let whole = Box::new(value);
            let kind = match postfix.as_rule() {
                Rule::call => Kind::Call(whole, self.arguments(Parts::of(postfix))?),
                Rule::index => self.index(whole, Parts::of(postfix))?,
                _ => Kind::Member(whole, self.name(Parts::of(postfix).next()?)),
            };
            value = node(kind, span)?;
        }
        Ok(value)
    }

    fn arguments(&self, mut parts: Parts) -> Outcome<Vec<Argument>> {
        let mut arguments = Vec::new();
        while let Some(pair) = parts.optional() {
            let mut inner = Parts::of(pair);
            let name = inner.take(Rule::name).map(|name| self.name(name));
            let mut value = self.expression(inner.next()?)?;
            if let Some(clauses) = parts.take(Rule::comprehension) {
                let span = value.span.to(self.span(&clauses));
                value = node(self.comprehension(Form::List, value, clauses)?, span)?;
            }
            arguments.push(Argument { name, value });
        }
        Ok(arguments)
    }

    fn index(&self, whole: Box<Expr>, mut parts: Parts) -> Outcome<Kind> {
        if let Some(dots) = parts.take(Rule::up_to) {
            let to = self.maybe(&mut parts)?;
            return Ok(Kind::Slice { whole, from: None, inclusive: dots.as_str() == "..=" && to.is_some(), to });
        }
        let index = self.next(&mut parts)?;
        Ok(match index.kind {
            _ if parts.take(Rule::onwards).is_some() => {
                Kind::Slice { whole, from: Some(index), to: None, inclusive: false }
            }
            Kind::Binary(dots @ (Operator::Range | Operator::RangeInclusive), from, to) => {
                Kind::Slice { whole, from: Some(from), to: Some(to), inclusive: dots == Operator::RangeInclusive }
            }
            _ => Kind::Index(whole, index),
        })
    }

    fn comprehension(&self, form: Form, item: Expr, clauses: Pair) -> Outcome<Kind> {
        let generator = |clause: Pair| match clause.as_rule() {
            Rule::source => self.source_of(clause).map(|(pattern, values)| Generator::For(pattern, values)),
            _ => self.expression(Parts::of(clause).next()?).map(Generator::If),
        };
        Ok(Kind::Comprehension {
            form,
            item: Box::new(item),
            generators: clauses.into_inner().map(generator).collect::<Outcome<_>>()?,
        })
    }

    fn square(&self, mut parts: Parts) -> Outcome<Kind> {
        let Some(first) = self.maybe(&mut parts)? else { return Ok(Kind::List(Vec::new())) };
        if let Some(clauses) = parts.take(Rule::comprehension) {
            return self.comprehension(Form::List, *first, clauses);
        }
        if let Some(mut copies) = parts.take(Rule::copies).map(Parts::of) {
            return Ok(match (copies.take(Rule::up_to), self.next(&mut copies)?) {
                (None, count) => Kind::Copies(first, count),
                (Some(dots), most) => Kind::UpTo { item: first, most, inclusive: dots.as_str() == "..=" },
            });
        }
        Ok(Kind::List(std::iter::once(*first).chain(self.all(parts.rest())?).collect()))
    }

    fn curly(&self, mut parts: Parts, span: Span) -> Outcome<Kind> {
        if parts.take(Rule::empty_map).is_some() {
            return Ok(Kind::Map(Vec::new()));
        }
        let mut items = Vec::new();
        let mut entries = Vec::new();
        while let Some(entry) = parts.optional() {
            let mut halves = Parts::of(entry);
            let key = *self.next(&mut halves)?;
            let value = self.maybe(&mut halves)?;
            match (parts.take(Rule::comprehension), value) {
                (Some(clauses), None) => return self.comprehension(Form::Set, key, clauses),
                (Some(clauses), Some(value)) => {
                    let span = key.span.to(value.span);
                    return self.comprehension(Form::Map, node(Kind::Tuple(vec![key, *value]), span)?, clauses);
                }
                (None, None) => items.push(key),
                (None, Some(value)) => entries.push((key, *value)),
            }
        }
        match (items.is_empty(), entries.is_empty()) {
            (_, true) => Ok(Kind::Set(items)),
            (true, false) => Ok(Kind::Map(entries)),
            (false, false) => Err(fault("this mixes a set's items with a map's `key: value` entries").at(span)),
        }
    }

    fn hole(&self, mut parts: Parts) -> Outcome<Expr> {
        let value = self.next(&mut parts)?;
        let Some(places) = parts.optional() else { return Ok(*value) };
        let digits = Parts::of(places).next()?;
        let places = node(Kind::Int(integer(digits.as_str()).ok_or_else(mismatch)?), self.span(&digits))?;
        let span = value.span;
        node(Kind::Places(value, Box::new(places)), span)
    }

    fn string(&self, parts: Parts) -> Outcome<Kind> {
        let mut pieces = Vec::new();
        let mut literal = String::new();
        for part in parts.rest() {
            match (part.as_rule(), part.as_str()) {
                (Rule::escape, "\\n") => literal.push('\n'),
                (Rule::escape, "\\t") => literal.push('\t'),
                (Rule::escape, escape) => literal.push_str(&escape[1..]),
                (Rule::text, text) => literal.push_str(text),
                _ => {
                    pieces.push(node(Kind::Text(std::mem::take(&mut literal)), self.span(&part))?);
                    pieces.push(self.hole(Parts::of(part))?);
                }
            }
        }
        let Some(span) = pieces.last().map(|piece| piece.span) else { return Ok(Kind::Text(literal)) };
        pieces.push(node(Kind::Text(literal), span)?);
        Ok(Kind::Template(pieces))
    }
}

/// Pasted text without a first line break, and without the indent that all its lines share.
fn unindented(text: &str) -> String {
    let is_blank = |character: char| character == ' ' || character == '\t';
    let Some(text) = text.trim_start_matches(is_blank).strip_prefix('\n') else { return text.to_owned() };
    let shared = |indent: usize, line: &str, first: &str| {
        line.bytes().zip(first.bytes()).take(indent).take_while(|&(a, b)| a == b && is_blank(a.into())).count()
    };
    let mut filled = text.split('\n').filter(|line| !line.chars().all(is_blank)).peekable();
    let first = filled.peek().copied().unwrap_or_default();
    let indent = filled.fold(first.len(), |indent, line| shared(indent, line, first));
    // The blanks before the closing quotes only set those in line.
    let text = if text.trim_end_matches(is_blank).ends_with('\n') { text.trim_end_matches(is_blank) } else { text };
    text.split('\n').map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

fn integer(text: &str) -> Option<IBig> {
    let digits = text.replace('_', "");
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (digits.as_str(), 10),
    };
    IBig::from_str_radix(digits, radix).ok()
}

/// Only what can grow without brackets counts towards the depth; `lines` limits the brackets.
fn node(kind: Kind, span: Span) -> Outcome<Expr> {
    let depth = 1 + match &kind {
        Kind::Not(inner)
        | Kind::Negate(inner)
        | Kind::Call(inner, _)
        | Kind::Index(inner, _)
        | Kind::Member(inner, _)
        | Kind::Slice { whole: inner, .. }
        | Kind::If(_, _, Some(inner)) => inner.depth,
        Kind::Binary(_, left, right) => left.depth.max(right.depth),
        Kind::Compare(first, links) => first.depth + links.len(),
        Kind::Comprehension { generators, .. } => generators.len(),
        _ => 0,
    };
    if depth > limits::EXPRESSION_DEPTH { Err(too_deep(span)) } else { Ok(Expr { kind, span, depth }) }
}

fn too_deep(span: Span) -> Fault {
    let message = format!("this expression chains more than {} operations", limits::EXPRESSION_DEPTH);
    fault(message).at(span).help("put the terms in a list and use `sum`, `all` or `any`")
}
