//! Strings, and maps whose keys are known. Each is a list in disguise: of its letters, or of its values.

use super::symbol::{Dress, List, Symbol};
use super::{Calculator, Flow, NO_FORM};
use crate::base::usage::Technique;
use crate::kernel::form::{ONE, Operand, ZERO};
use crate::value::{Items, Op, Value};
use std::rc::Rc;

/// The most letters or entries of a known value that are taken one by one.
const LONGEST_KNOWN: usize = 512;

impl Calculator<'_> {
    /// The list behind a string, or behind a map with just these keys.
    pub(super) fn undressed(&mut self, dress: &Dress, symbol: &Symbol) -> Flow<List> {
        let is_short = |value: &Value| value.length() <= LONGEST_KNOWN;
        let plain = match symbol {
            Symbol::Dressed(own, list) if own == dress => return self.as_list(&Symbol::List(list.clone())),
            Symbol::Pick(_, letters) if *dress == Dress::Text && letters.iter().all(|own| own.length() == 1) => {
                return Ok(List::of(vec![symbol.clone()]));
            }
            Symbol::Known(value) if is_short(value) => dress.take_off(value).map(Symbol::Known),
            Symbol::Pick(index, options) if options.iter().all(is_short) => {
                let lists = options.iter().map(|option| dress.take_off(option)).collect::<Option<_>>();
                lists.map(|lists| Symbol::Pick(*index, lists))
            }
            _ => None,
        };
        match plain {
            Some(list) => self.as_list(&list),
            None => self.unsupported("it uses a string or a map that native code can't hold"),
        }
    }

    /// An operation whose first operand is a string, or `join`.
    pub(super) fn text_operation(&mut self, op: Op, operands: &[Symbol]) -> Flow<Symbol> {
        if !self.code.takes(Technique::TextAsList) {
            return self.unsupported("strings as lists are turned off");
        }
        if op == Op::Join {
            return self.joined(&operands[0], operands.get(1)).map(|letters| Symbol::Dressed(Dress::Text, letters));
        }
        let letters = self.undressed(&Dress::Text, &operands[0])?;
        let as_list = || [&[Symbol::List(letters.clone())][..], &operands[1..]].concat();
        let letters = match (op, &operands[1..]) {
            (Op::Length | Op::Index | Op::ToList, _) => return self.list_operation(op, &as_list()),
            (Op::Slice | Op::Reversed | Op::Repeat, _) => {
                self.list_operation(op, &as_list()).and_then(|list| self.as_list(&list))?
            }
            (Op::Concat, [other]) => {
                self.undressed(&Dress::Text, other).and_then(|other| self.concat(&letters, &other))?
            }
            (Op::Contains | Op::IndexOf | Op::Occurrences | Op::StartsWith | Op::EndsWith, [piece]) => {
                let piece = self.undressed(&Dress::Text, piece)?;
                return self.search(op, &letters, &piece).map(Symbol::from);
            }
            _ => return self.unsupported(NO_FORM),
        };
        Ok(Symbol::Dressed(Dress::Text, letters))
    }

    fn joined(&mut self, pieces: &Symbol, separator: Option<&Symbol>) -> Flow<List> {
        let pieces = self.as_list(pieces)?;
        let separator = separator.map_or(Ok(List::of(Vec::new())), |own| self.undressed(&Dress::Text, own))?;
        let each = pieces.items.iter().map(|piece| self.undressed(&Dress::Text, piece)).collect::<Flow<Vec<_>>>()?;
        if separator.items.is_empty() && each.iter().all(|piece| piece.length == ONE) {
            let letters = each.iter().map(|piece| piece.items[0].clone()).collect();
            return Ok(List { items: Rc::new(letters), length: pieces.length });
        }
        let mut all = List::of(Vec::new());
        for (piece, place) in each.iter().zip(0..) {
            let is_present = self.code.less(Operand::Constant(place), pieces.length);
            for part in (place > 0).then_some(&separator).into_iter().chain([piece]) {
                let length = self.code.select(is_present, part.length, ZERO);
                all = self.concat(&all, &List { length, ..part.clone() })?;
            }
        }
        Ok(all)
    }

    /// Looks for a piece at every place.
    fn search(&mut self, op: Op, text: &List, piece: &List) -> Flow<Operand> {
        // Pieces that overlap count once.
        if op == Op::Occurrences && piece.length != ONE {
            return self.unsupported(NO_FORM);
        }
        let last = if op == Op::StartsWith { 0 } else { text.items.len() };
        let [mut found, mut first, mut count] = [ZERO; 3];
        for start in (0..=last).rev() {
            self.check_budget()?;
            let end = self.code.add(piece.length, (start as i64).into());
            let mut is_here = if op == Op::EndsWith {
                self.code.equal(end, text.length)
            } else {
                self.code.less_equal(end, text.length)
            };
            for ((own, sought), place) in text.items[start..].iter().zip(piece.items.iter()).zip(0..) {
                let is_past = self.code.less_equal(piece.length, Operand::Constant(place));
                let same = self.equal(own, sought)?;
                let is_fine = self.code.either(is_past, same);
                is_here = self.code.both(is_here, is_fine);
            }
            match op {
                Op::Occurrences => count = self.code.add(count, is_here),
                Op::IndexOf => first = self.code.select(is_here, (start as i64).into(), first),
                _ => {}
            }
            found = self.code.either(found, is_here);
        }
        match op {
            Op::Occurrences => Ok(count),
            Op::IndexOf => self.insist(found).map(|()| first),
            _ => Ok(found),
        }
    }

    pub(super) fn map_operation(&mut self, op: Op, keys: &Items, values: &List, rest: &[Symbol]) -> Flow<Symbol> {
        if !self.code.takes(Technique::MapAsList) {
            return self.unsupported("maps as lists are turned off");
        }
        let known_keys = Symbol::Known(Value::List(keys.clone()));
        match (op, rest) {
            (Op::Length | Op::ToList | Op::ToSet | Op::Contains, _) => {
                self.operation(op, &[&[known_keys][..], rest].concat())
            }
            (Op::Values, []) => Ok(Symbol::List(values.clone())),
            (Op::Items, []) => self.list_operation(Op::Zip, &[known_keys, Symbol::List(values.clone())]),
            (Op::Lookup, [key]) => self.place_of_key(keys, key).and_then(|place| self.item(&values.items, place)),
            (Op::Get, [_, default]) if keys.is_empty() => Ok(default.clone()),
            (Op::Get, [key, default]) => {
                let places = Symbol::Known(Value::map(keys.iter().cloned().zip((0..).map(Value::Int))));
                let place = self.operation(Op::Get, &[places, key.clone(), Symbol::Known(keys.len().into())])?;
                let place = self.number(&place)?;
                self.item(&[&values.items[..], std::slice::from_ref(default)].concat(), place)
            }
            (Op::ArgMin | Op::ArgMax, []) => {
                let place = self.list_operation(op, &[Symbol::List(values.clone())])?;
                self.operation(Op::Index, &[known_keys, place])
            }
            _ => self.unsupported(NO_FORM),
        }
    }

    /// The place of a value among some that are known. Gives up if it is none of them.
    pub fn place_of_key(&mut self, keys: &Items, key: &Symbol) -> Flow<Operand> {
        let place = self.operation(Op::IndexOf, &[Symbol::Known(Value::List(keys.clone())), key.clone()])?;
        let place = self.number(&place)?;
        Ok(self.code.guard_within(place, crate::kernel::build::Range::below(keys.len())))
    }

    /// The keys and the values of a map that is to be changed at `key`. A known one, which may be meant to grow, must
    /// be sure to have that key.
    pub fn as_map(&mut self, map: &Symbol, key: &Symbol) -> Flow<(Items, List)> {
        let keys = match map {
            Symbol::Dressed(Dress::Map(keys), _) => Some(keys.clone()),
            Symbol::Known(known) => {
                let has_key = self.operation(Op::Contains, &[map.clone(), key.clone()])?;
                (self.number(&has_key)? == ONE).then(|| known.items())
            }
            _ => None,
        };
        let Some(keys) = keys else { return self.unsupported("it changes a map whose keys vary") };
        let values = self.undressed(&Dress::Map(keys.clone()), map)?;
        Ok((keys, values))
    }
}
