//! Values as the lowering sees them: known outright, or spread over registers.

use super::universe::{SET_BITS, Universe};
use super::{Calculator, Flow};
use crate::kernel::build::Range;
use crate::kernel::form::Operand;
use crate::layout::text_of;
use crate::value::{Items, NOTHING, Value};
use std::rc::Rc;

/// The longest list that native code keeps in registers.
pub const LIST_ITEMS: usize = 4096;

#[derive(Clone)]
pub enum Symbol {
    Unset,
    /// Paths met with values that no one form can hold. It matters only if this is read.
    Unusable,
    Known(Value),
    Number(Operand),
    Tuple(Rc<Vec<Symbol>>),
    List(List),
    Set(Set),
    RankedSet(RankedSet),
    /// A string or a map, as a list.
    Dressed(Dress, List),
    Sublist(Sublist),
    /// One of some known values, by its index. Strings, floats and tables take this form.
    Pick(Operand, Items),
}

pub const UNIT: Symbol = Symbol::Known(NOTHING);

/// The items past `length` mean nothing.
#[derive(Clone)]
pub struct List {
    pub items: Rc<Vec<Symbol>>,
    pub length: Operand,
}

/// Bit `i` stands for `window.low + i`, and no bit past the window is set.
#[derive(Clone, PartialEq)]
pub struct Set {
    pub window: Range,
    pub words: Vec<Operand>,
}

#[derive(Clone, PartialEq)]
pub struct RankedSet {
    pub universe: Universe,
    /// Its window is that of the universe.
    pub ranks: Set,
}

/// What a list stands for.
#[derive(Clone, PartialEq)]
pub enum Dress {
    /// The string with those letters.
    Text,
    /// The map with those values, for these keys.
    Map(Items),
}

/// A list of some of these known items, which all differ. Each has the condition that it is present.
#[derive(Clone, PartialEq)]
pub struct Sublist {
    pub items: Items,
    pub present: Rc<[Operand]>,
}

impl Dress {
    pub fn put_on(&self, list: &Value) -> Value {
        match self {
            Dress::Text => text_of(list),
            Dress::Map(keys) => Value::map(keys.iter().cloned().zip(list.parts().iter().cloned())),
        }
    }

    /// The list behind a value, unless it is a map with other keys.
    pub fn take_off(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Dress::Text, _) if value.is_text() => Some(Value::List(value.items())),
            (Dress::Map(keys), Value::Map(map)) if map.keys().eq(keys.iter()) => {
                Some(Value::list(map.values().cloned()))
            }
            _ => None,
        }
    }
}

impl Sublist {
    /// Unless an item is in both.
    pub fn followed_by(&self, other: &Sublist) -> Option<Sublist> {
        let items: Items = self.items.iter().chain(other.items.iter()).cloned().collect();
        let present = self.present.iter().chain(other.present.iter()).copied().collect();
        (Value::set(items.iter().cloned()).length() == items.len()).then_some(Sublist { items, present })
    }
}

impl From<Operand> for Symbol {
    fn from(operand: Operand) -> Symbol {
        operand.constant().map_or(Symbol::Number(operand), |value| Symbol::Known(Value::Int(value)))
    }
}

impl List {
    pub fn of(items: Vec<Symbol>) -> List {
        List { length: (items.len() as i64).into(), items: Rc::new(items) }
    }

    pub fn is_fixed(&self) -> bool {
        self.length.constant() == Some(self.items.len() as i64)
    }
}

impl Symbol {
    pub fn tuple(parts: Vec<Symbol>) -> Symbol {
        Symbol::Tuple(Rc::new(parts))
    }

    pub fn known(&self) -> Option<Value> {
        let all = |parts: &[Symbol]| parts.iter().map(Symbol::known).collect::<Option<Vec<_>>>();
        match self {
            Symbol::Known(value) => Some(value.clone()),
            Symbol::Tuple(parts) => all(parts).map(Value::tuple),
            Symbol::List(list) => all(list.items.get(..list.length.constant()? as usize)?).map(Value::list),
            Symbol::Dressed(dress, list) => Symbol::List(list.clone()).known().map(|list| dress.put_on(&list)),
            _ => None,
        }
    }

    /// A value that a known or picked symbol may have, which shows what kind it is.
    pub fn example(&self) -> Option<&Value> {
        match self {
            Symbol::Known(value) => Some(value),
            Symbol::Pick(_, options) => options.first(),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Symbol::Number(_) | Symbol::Known(Value::Int(_)))
    }

    pub fn is_tuple(&self) -> bool {
        matches!(self, Symbol::Tuple(_)) || self.example().is_some_and(Value::is_tuple)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Symbol::Dressed(Dress::Text, _)) || self.example().is_some_and(Value::is_text)
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Symbol::Set(_) | Symbol::RankedSet(_)) || self.example().is_some_and(Value::is_set)
    }

    /// Whether both are surely the same value.
    pub fn is(&self, other: &Symbol) -> bool {
        let all = |a: &Rc<Vec<Symbol>>, b: &Rc<Vec<Symbol>>| {
            Rc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is(b)))
        };
        match (self, other) {
            (Symbol::Unset, Symbol::Unset) | (Symbol::Unusable, Symbol::Unusable) => true,
            (Symbol::Known(a), Symbol::Known(b)) => a == b,
            (Symbol::Number(a), Symbol::Number(b)) => a == b,
            (Symbol::Tuple(a), Symbol::Tuple(b)) => all(a, b),
            (Symbol::List(a), Symbol::List(b)) => a.length == b.length && all(&a.items, &b.items),
            (Symbol::Dressed(x, a), Symbol::Dressed(y, b)) => x == y && a.length == b.length && all(&a.items, &b.items),
            (Symbol::Sublist(a), Symbol::Sublist(b)) => a == b,
            (Symbol::Set(a), Symbol::Set(b)) => a == b,
            (Symbol::RankedSet(a), Symbol::RankedSet(b)) => a == b,
            (Symbol::Pick(a, x), Symbol::Pick(b, y)) => a == b && x.address() == y.address(),
            _ => false,
        }
    }
}

impl Calculator<'_> {
    pub fn number(&mut self, symbol: &Symbol) -> Flow<Operand> {
        match symbol {
            Symbol::Known(Value::Int(value)) => Ok((*value).into()),
            Symbol::Number(operand) => Ok(self.code.simplify(*operand)),
            Symbol::Pick(_, options) if options.iter().all(|option| option.small().is_some()) => {
                let number = self.map_options("number", symbol, &|value| Ok(value.clone()))?;
                self.number(&number)
            }
            _ => self.unsupported("it computes with something other than a 64-bit integer"),
        }
    }

    pub fn as_tuple(&mut self, symbol: &Symbol) -> Flow<Rc<Vec<Symbol>>> {
        match symbol {
            Symbol::Tuple(parts) => Ok(parts.clone()),
            Symbol::Known(tuple) if tuple.is_tuple() => {
                Ok(Rc::new(tuple.parts().iter().cloned().map(Symbol::Known).collect()))
            }
            Symbol::Pick(_, options) if options[0].is_tuple() => {
                let part = |place| self.operation(crate::value::Op::Part(place), std::slice::from_ref(symbol));
                Ok(Rc::new((0..options[0].length()).map(part).collect::<Flow<_>>()?))
            }
            _ => self.unsupported("it uses a tuple that native code can't hold"),
        }
    }

    pub fn as_list(&mut self, symbol: &Symbol) -> Flow<List> {
        match symbol {
            Symbol::List(list) => Ok(List { items: list.items.clone(), length: self.code.simplify(list.length) }),
            Symbol::Known(Value::List(items)) if items.len() <= self.longest_list => {
                Ok(List::of(items.iter().cloned().map(Symbol::Known).collect()))
            }
            Symbol::Pick(index, options)
                if options.iter().all(|option| matches!(option, Value::List(items) if items.len() <= LIST_ITEMS)) =>
            {
                let length = self.operation(crate::value::Op::Length, std::slice::from_ref(symbol))?;
                let longest = options.iter().max_by_key(|option| option.length()).map_or(&[][..], Value::as_list);
                let column = |(place, filler): (usize, &Value)| {
                    let column =
                        options.iter().map(|option| option.parts().get(place).unwrap_or(filler).clone()).collect();
                    self.one_of_known(*index, column)
                };
                let items = longest.iter().enumerate().map(column).collect::<Flow<_>>()?;
                Ok(List { items: Rc::new(items), length: self.number(&length)? })
            }
            Symbol::Sublist(list) => {
                let places = self.places_of(list);
                let list = self.members_listed(&places, |this, place| this.pick(place, list.items.clone()))?;
                self.as_list(&list)
            }
            _ => self.unsupported("it uses a list or string that native code can't hold"),
        }
    }

    pub(super) fn as_set(&mut self, symbol: &Symbol) -> Flow<Set> {
        let (index, options) = match symbol {
            Symbol::Set(set) => return Ok(set.clone()),
            Symbol::RankedSet(set) if let Some(window) = set.universe.numbers() => {
                let numbers = Universe::of_numbers(window).expect("internal error: a window is too wide");
                return self.ranks_in(symbol, &numbers).map(|ranks| Set { window, words: ranks.words });
            }
            Symbol::Known(value) if value.is_set() => (0.into(), std::slice::from_ref(value)),
            Symbol::Pick(index, options) if options[0].is_set() => (*index, &options[..]),
            _ => return self.unsupported("it uses a set that native code can't hold"),
        };
        let Some(window) = options
            .iter()
            .try_fold(Range::below(0), |window, option| Some(window.hull(window_of(option)?)))
            .filter(|window| window.count() <= SET_BITS)
        else {
            return self.unsupported("it uses a set of something other than nearby integers");
        };
        let mut columns = vec![vec![0i64; options.len()]; window.count().div_ceil(64) as usize];
        for (row, option) in options.iter().enumerate() {
            for bit in option.items().iter().filter_map(Value::small).map(|member| member.abs_diff(window.low) as usize)
            {
                columns[bit / 64][row] |= 1 << (bit % 64);
            }
        }
        Ok(Set { window, words: columns.into_iter().map(|column| self.look_up(&column.into(), index)).collect() })
    }
}

/// The stretch of numbers that a known set spans, if its members are plain integers.
pub fn window_of(set: &Value) -> Option<Range> {
    let members = set.is_set().then(|| set.members())?;
    members
        .unordered()
        .try_fold(Range::below(0), |window, (member, ())| Some(window.hull(Range::only(member.small()?))))
}
