//! Shapes: one form that holds several symbols, so that they can meet in the same registers.
//!
//! A list of small items is packed into words, as in a key.

use super::symbol::{Dress, LIST_ITEMS, List, RankedSet, Set, Symbol, window_of};
use super::universe::{SET_BITS, Universe};
use super::{Calculator, Flow};
use crate::base::sizes::saturating_usize;
use crate::kernel::build::{Piece, Range};
use crate::kernel::form::Operand;
use crate::value::{Items, Value};
use std::rc::Rc;

const PICK_OPTIONS: usize = 4096;

/// The obstacle where a shape or a symbol is unusable.
pub const NO_COMMON_FORM: &str = "it mixes values that native code can't hold in one form";

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// Holds no value, as for the items of an empty list.
    Nothing,
    Unusable,
    Number(Range),
    Tuple(Vec<Shape>),
    List {
        item: Box<Shape>,
        length: Range,
    },
    Set(Range),
    RankedSet(Universe),
    /// With the shape of its list.
    Dressed(Dress, Box<Shape>),
    Pick(Items),
}

/// How the items of a list lie in words.
#[derive(Clone)]
pub struct Packing {
    pub leaves: Vec<Range>,
    pub item_bits: u32,
    pub per_word: usize,
}

impl Packing {
    pub fn of(item: &Shape, count: usize) -> Option<Packing> {
        let leaves = item.leaves();
        let item_bits = leaves.iter().map(|leaf| leaf.bits()).fold(0, u32::saturating_add);
        (count >= 3 && (1..=32).contains(&item_bits)).then(|| Packing {
            leaves,
            item_bits,
            per_word: (64 / item_bits) as usize,
        })
    }
}

impl Shape {
    fn of_value(value: &Value) -> Shape {
        match value {
            Value::Int(number) => Shape::Number(Range::only(*number)),
            other => Shape::Pick(Items::from_iter([other.clone()])),
        }
    }

    /// The shape that holds some known values part by part.
    fn opened(options: &[Value]) -> Shape {
        let open = |value: &Value| match value {
            Value::Int(_) => Shape::of_value(value),
            _ if value.is_tuple() => Shape::Tuple(value.parts().iter().map(Shape::of_value).collect()),
            Value::List(items) if items.len() <= LIST_ITEMS => Shape::List {
                item: Box::new(items.iter().map(Shape::of_value).fold(Shape::Nothing, Shape::join)),
                length: Range::only(items.len() as i64),
            },
            other => window_of(other).map_or(Shape::Unusable, Shape::Set),
        };
        options.iter().map(open).fold(Shape::Nothing, Shape::join)
    }

    pub fn join(self, other: Shape) -> Shape {
        let joined = match (self, other) {
            (Shape::Nothing, shape) | (shape, Shape::Nothing) => return shape,
            (Shape::Number(a), Shape::Number(b)) => Shape::Number(a.hull(b)),
            (Shape::Tuple(a), Shape::Tuple(b)) if a.len() == b.len() => {
                Shape::Tuple(a.into_iter().zip(b).map(|(a, b)| a.join(b)).collect())
            }
            (Shape::List { item: a, length: x }, Shape::List { item: b, length: y }) => {
                Shape::List { item: Box::new(a.join(*b)), length: x.hull(y) }
            }
            (Shape::Set(a), Shape::Set(b)) => Shape::Set(a.hull(b)),
            (Shape::RankedSet(own), other) | (other, Shape::RankedSet(own)) => {
                let universe = match other {
                    Shape::RankedSet(universe) => Some(universe),
                    Shape::Pick(sets) => Universe::of_values(&sets),
                    Shape::Set(window) => Universe::of_numbers(window),
                    _ => None,
                };
                universe.and_then(|universe| universe.hull(&own)).map_or(Shape::Unusable, Shape::RankedSet)
            }
            (Shape::Dressed(dress, own), other) | (other, Shape::Dressed(dress, own)) => {
                let list = match other {
                    Shape::Dressed(alike, list) if alike == dress => Some(*list),
                    Shape::Pick(options) => {
                        let lists: Option<Vec<Value>> = options.iter().map(|option| dress.take_off(option)).collect();
                        lists.map(|lists| Shape::opened(&lists))
                    }
                    _ => None,
                };
                list.map_or(Shape::Unusable, |list| Shape::Dressed(dress, Box::new(own.join(list))))
            }
            (Shape::Pick(a), Shape::Pick(b)) if a == b => Shape::Pick(a),
            (Shape::Pick(a), Shape::Pick(b)) => match Shape::opened(&a).join(Shape::opened(&b)) {
                opened if opened != Shape::Unusable && opened.leaves().len() <= 16 => opened,
                _ if a.len() + b.len() > PICK_OPTIONS => Shape::Unusable,
                _ => Shape::Pick(a.iter().chain(b.iter().filter(|option| !a.contains(option))).cloned().collect()),
            },
            (Shape::Pick(options), shape) | (shape, Shape::Pick(options)) => Shape::opened(&options).join(shape),
            _ => Shape::Unusable,
        };
        match &joined {
            _ if joined.has_unusable_part() => Shape::Unusable,
            Shape::Set(window) if window.count() > SET_BITS => Shape::Unusable,
            _ => joined,
        }
    }

    fn has_unusable_part(&self) -> bool {
        match self {
            Shape::Tuple(parts) => parts.contains(&Shape::Unusable),
            Shape::List { item, .. } => **item == Shape::Unusable,
            Shape::Dressed(_, list) => **list == Shape::Unusable,
            _ => false,
        }
    }

    /// Jumps ahead where `self` has grown from `before`, so that a loop's shapes settle.
    pub fn widened(self, before: &Shape, boldly: bool) -> Shape {
        match (self, before) {
            (Shape::Number(now), Shape::Number(before)) if boldly => Shape::Number(Range::new(
                if now.low < before.low { i64::MIN } else { now.low },
                if now.high > before.high { i64::MAX } else { now.high },
            )),
            (Shape::Tuple(now), Shape::Tuple(before)) => {
                Shape::Tuple(now.into_iter().zip(before).map(|(now, before)| now.widened(before, boldly)).collect())
            }
            (Shape::List { item, length }, Shape::List { item: before, .. }) => {
                Shape::List { item: Box::new(item.widened(before, boldly)), length }
            }
            (Shape::Dressed(dress, list), Shape::Dressed(_, before)) => {
                Shape::Dressed(dress, Box::new(list.widened(before, boldly)))
            }
            (shape, _) => shape,
        }
    }

    /// The range of each register that holds it.
    pub fn leaves(&self) -> Vec<Range> {
        match self {
            Shape::Nothing | Shape::Unusable => Vec::new(),
            Shape::Number(range) => vec![*range],
            Shape::Pick(options) => vec![Range::below(options.len())],
            Shape::Tuple(parts) => parts.iter().flat_map(Shape::leaves).collect(),
            Shape::Set(window) => word_ranges(window.count() as usize, 64, 1).collect(),
            Shape::RankedSet(universe) => Shape::Set(universe.window()).leaves(),
            Shape::Dressed(_, list) => list.leaves(),
            Shape::List { item, length } => {
                let count = length.high as usize;
                let items = match Packing::of(item, count) {
                    Some(packing) => word_ranges(count, packing.per_word, packing.item_bits).collect(),
                    None => item.leaves().repeat(count),
                };
                std::iter::once(*length).chain(items).collect()
            }
        }
    }
}

fn word_ranges(count: usize, per_word: usize, item_bits: u32) -> impl Iterator<Item = Range> {
    (0..count).step_by(per_word).map(move |first| Range::of_bits((count - first).min(per_word) as u32 * item_bits))
}

impl Calculator<'_> {
    pub fn shape(&self, symbol: &Symbol) -> Shape {
        let shape = match symbol {
            Symbol::Unset | Symbol::Unusable | Symbol::Sublist(_) => Shape::Unusable,
            Symbol::Dressed(dress, list) => {
                Shape::Dressed(dress.clone(), Box::new(self.shape(&Symbol::List(list.clone()))))
            }
            Symbol::Known(value) => Shape::of_value(value),
            Symbol::Number(operand) => Shape::Number(self.code.range(*operand)),
            Symbol::Tuple(parts) => Shape::Tuple(parts.iter().map(|part| self.shape(part)).collect()),
            Symbol::List(list) => {
                let length = self.code.range(list.length).meet(Range::new(0, list.items.len() as i64));
                Shape::List {
                    item: Box::new(self.common_shape(&list.items[..length.high.max(0) as usize])),
                    length: length.hull(Range::only(length.high.max(0))),
                }
            }
            Symbol::Set(set) => Shape::Set(set.window),
            Symbol::RankedSet(set) => Shape::RankedSet(set.universe.clone()),
            Symbol::Pick(_, options) => Shape::Pick(options.clone()),
        };
        if shape.has_unusable_part() { Shape::Unusable } else { shape }
    }

    pub(super) fn common_shape(&self, symbols: &[Symbol]) -> Shape {
        symbols.iter().fold(Shape::Nothing, |shape, symbol| shape.join(self.shape(symbol)))
    }

    /// Adds the operands that hold `symbol` in `shape`. Without a symbol, any that fit.
    pub fn flatten(&mut self, shape: &Shape, symbol: Option<&Symbol>, leaves: &mut Vec<Operand>) -> Flow<()> {
        let Some(symbol) = symbol else {
            leaves.extend(shape.leaves().into_iter().map(|range| Operand::Constant(range.low.max(range.high.min(0)))));
            return Ok(());
        };
        match (shape, symbol) {
            (Shape::Nothing | Shape::Unusable, _) => {}
            // Left as it is, a register may still move with its neighbours when packed.
            (Shape::Number(_), Symbol::Number(operand)) => leaves.push(*operand),
            (Shape::Number(_), _) => leaves.push(self.number(symbol)?),
            (Shape::Tuple(shapes), _) => {
                for (shape, part) in shapes.iter().zip(self.as_tuple(symbol)?.iter()) {
                    self.flatten(shape, Some(part), leaves)?;
                }
            }
            (Shape::Set(window), _) => {
                let set = self.as_set(symbol)?;
                leaves.extend(self.seen_through(&set, *window).words);
            }
            (Shape::RankedSet(universe), _) => leaves.extend(self.ranks_in(symbol, universe)?.words),
            (Shape::Dressed(dress, shape), _) => {
                let list = self.undressed(dress, symbol)?;
                self.flatten(shape, Some(&Symbol::List(list)), leaves)?;
            }
            (Shape::Pick(options), Symbol::Pick(index, own)) if own == options => leaves.push(*index),
            (Shape::Pick(options), _) => {
                let (index, own) = self.options(symbol, PICK_OPTIONS)?;
                let place = |value: &Value| Some(options.iter().position(|option| option == value)? as i64);
                let Some(places) = own.iter().map(place).collect::<Option<Vec<i64>>>() else {
                    return self.unsupported(NO_COMMON_FORM);
                };
                leaves.push(self.look_up(&places.into(), index));
            }
            (Shape::List { item, length }, _) => {
                let list = self.as_list(symbol)?;
                let count = length.high as usize;
                let items = &list.items
                    [..list.items.len().min(count).min(saturating_usize(self.code.range(list.length).high.max(0)))];
                leaves.push(list.length);
                match Packing::of(item, count) {
                    Some(packing) => leaves.extend(self.pack_items(item, &packing, items, count)?),
                    None => (0..count).try_for_each(|place| self.flatten(item, items.get(place), leaves))?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn pack_items(
        &mut self,
        item: &Shape,
        packing: &Packing,
        items: &[Symbol],
        count: usize,
    ) -> Flow<Vec<Operand>> {
        let mut words = Vec::new();
        for first in (0..count).step_by(packing.per_word) {
            let mut pieces = Vec::new();
            let mut shift = 0;
            for symbol in items.iter().skip(first).take(packing.per_word) {
                let mut leaves = Vec::new();
                self.flatten(item, Some(symbol), &mut leaves)?;
                for (leaf, range) in leaves.into_iter().zip(&packing.leaves) {
                    pieces.push(Piece { value: self.distance(leaf, range.low), shift, count: range.bits() });
                    shift += range.bits();
                }
            }
            words.push(self.code.pack(pieces));
        }
        Ok(words)
    }

    pub(super) fn distance(&mut self, value: Operand, from: i64) -> Operand {
        if from == 0 { value } else { self.code.subtract(value, from.into()) }
    }

    /// The item that starts at `shift` in `word`.
    pub(super) fn unpack_item(&mut self, item: &Shape, packing: &Packing, word: Operand, mut shift: u32) -> Symbol {
        let mut leaves = Vec::new();
        for range in &packing.leaves {
            leaves.push(self.code.unpack(word, shift % 64, *range));
            shift += range.bits();
        }
        self.rebuild(item, &mut leaves.into_iter())
    }

    pub(super) fn unpack_items(
        &mut self,
        item: &Shape,
        packing: &Packing,
        words: &[Operand],
        count: usize,
    ) -> Vec<Symbol> {
        let unpack = |place: usize| {
            let shift = (place % packing.per_word) as u32 * packing.item_bits;
            self.unpack_item(item, packing, words[place / packing.per_word], shift)
        };
        (0..count).map(unpack).collect()
    }

    /// The opposite of `flatten`.
    pub fn rebuild(&mut self, shape: &Shape, leaves: &mut dyn Iterator<Item = Operand>) -> Symbol {
        let mut leaf = |this: &mut Self, range: Range| {
            let operand = leaves.next().expect("internal error: a shape has too few leaves");
            this.code.assume(operand, range)
        };
        match shape {
            Shape::Nothing | Shape::Unusable => Symbol::Unusable,
            Shape::Number(range) => leaf(self, *range).into(),
            Shape::Tuple(parts) => Symbol::tuple(parts.iter().map(|part| self.rebuild(part, leaves)).collect()),
            Shape::Set(window) => Symbol::Set(Set {
                window: *window,
                words: shape.leaves().into_iter().map(|range| leaf(self, range)).collect(),
            }),
            Shape::RankedSet(universe) => {
                let words = shape.leaves().into_iter().map(|range| leaf(self, range)).collect();
                Symbol::RankedSet(RankedSet {
                    universe: universe.clone(),
                    ranks: Set { window: universe.window(), words },
                })
            }
            Shape::Dressed(dress, list) => match self.rebuild(list, leaves) {
                Symbol::List(list) => Symbol::Dressed(dress.clone(), list),
                _ => Symbol::Unusable,
            },
            Shape::Pick(options) => {
                let index = leaf(self, Range::below(options.len()));
                self.pick(index, options.clone())
            }
            Shape::List { item, length } => {
                let count = length.high as usize;
                let length = leaf(self, *length);
                let items = match Packing::of(item, count) {
                    Some(packing) => {
                        let words: Vec<Operand> = word_ranges(count, packing.per_word, packing.item_bits)
                            .map(|range| leaf(self, range))
                            .collect();
                        self.unpack_items(item, &packing, &words, count)
                    }
                    None => (0..count).map(|_| self.rebuild(item, leaves)).collect(),
                };
                Symbol::List(List { items: Rc::new(items), length })
            }
        }
    }

    /// `then` or `otherwise`, without a branch.
    pub fn select(&mut self, condition: Operand, then: &Symbol, otherwise: &Symbol) -> Flow<Symbol> {
        match self.code.simplify(condition).constant() {
            Some(0) => return Ok(otherwise.clone()),
            None if !then.is(otherwise) => {}
            _ => return Ok(then.clone()),
        }
        let shape = self.usable(self.shape(then).join(self.shape(otherwise)))?;
        let mut first = Vec::new();
        let mut second = Vec::new();
        self.flatten(&shape, Some(then), &mut first)?;
        self.flatten(&shape, Some(otherwise), &mut second)?;
        let chosen: Vec<Operand> =
            first.into_iter().zip(second).map(|(a, b)| self.code.select(condition, a, b)).collect();
        Ok(self.rebuild(&shape, &mut chosen.into_iter()))
    }

    pub(super) fn usable(&self, shape: Shape) -> Flow<Shape> {
        if shape == Shape::Unusable { self.unsupported(NO_COMMON_FORM) } else { Ok(shape) }
    }
}
