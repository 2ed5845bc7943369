//! Runtime calls: expressions that native code hands to an evaluator, and so to general code, and then goes on.
//!
//! A runtime call has no effect, and gives a number. The code passes the registers of the variables that it reads, and
//! the values are assembled from those. It names its expression by number, as each thread has its own program.

use crate::base::source::Span;
use crate::eval::{Evaluator, Instance};
use crate::ir::{Body, Root};
use crate::layout::text_of;
use crate::value::{Codec, NOTHING, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// Results are remembered for runtime calls that have at most this many registers.
const REMEMBERED_WORDS: usize = 4;
const REMEMBERED_RESULTS: usize = 1 << 16;
/// A sweep has runtime calls of its own for each step.
const MOST_CACHED: usize = 64;

pub struct RuntimeCall {
    /// The expression's place in [`crate::ir::Program::model_code`].
    pub site: usize,
    pub span: Span,
    pub slots: usize,
    pub inputs: Vec<(Root, Assembly)>,
    /// A tuple of the values that the assemblies refer to.
    pub known: Vec<u8>,
}

/// How to make a value of registers, which are taken in order.
pub enum Assembly {
    Known(usize),
    Number,
    /// An item of a known list.
    Pick(usize),
    Tuple(Vec<Assembly>),
    /// The length comes first, and the items past it mean nothing.
    List(Vec<Assembly>),
    /// With the list of its letters.
    Text(Box<Assembly>),
    /// A known list of keys, and the list of their values.
    Map {
        keys: usize,
        values: Box<Assembly>,
    },
    /// A register for each item of a known list says whether it is present.
    Sublist(usize),
    /// Each bit of these words stands for an item of a known list.
    Set {
        words: usize,
        members: usize,
    },
}

impl Assembly {
    /// An item past the end of its list may have any registers, and gives `None` if they make no sense.
    fn value(&self, known: &[Value], words: &mut std::slice::Iter<i64>) -> Option<Value> {
        let mut word = || words.next().copied();
        Some(match self {
            Assembly::Known(place) => known[*place].clone(),
            Assembly::Number => Value::Int(word()?),
            Assembly::Pick(options) => known[*options].parts().get(usize::try_from(word()?).ok()?)?.clone(),
            Assembly::Tuple(parts) => {
                let parts: Vec<Option<Value>> = parts.iter().map(|part| part.value(known, words)).collect();
                Value::tuple_of(&parts.into_iter().collect::<Option<Vec<_>>>()?)
            }
            Assembly::List(items) => {
                let length = usize::try_from(word()?).ok();
                let items: Vec<Option<Value>> = items.iter().map(|item| item.value(known, words)).collect();
                Value::List(items.into_iter().take(length?).collect::<Option<_>>()?)
            }
            Assembly::Text(letters) => text_of(&letters.value(known, words)?),
            Assembly::Map { keys, values } => {
                let values = values.value(known, words)?;
                Value::map(known[*keys].parts().iter().cloned().zip(values.parts().iter().cloned()))
            }
            Assembly::Sublist(items) => {
                Value::list(known[*items].parts().iter().filter(|_| word().is_some_and(|own| own != 0)).cloned())
            }
            Assembly::Set { words: count, members } => {
                let bits: Vec<i64> = words.take(*count).copied().collect();
                let is_in = |(place, _): &(usize, &Value)| bits[place / 64] >> (place % 64) & 1 == 1;
                Value::set(known[*members].parts().iter().enumerate().filter(is_in).map(|(_, member)| member.clone()))
            }
        })
    }
}

/// Runs the runtime calls of one instance in one evaluator.
#[derive(Default)]
pub struct Runner {
    cache: HashMap<*const RuntimeCall, CacheEntry, ahash::RandomState>,
    entries_made: u64,
    /// Indexed by a hash of their runtime call's number and their words. A newer result replaces an older.
    results: Vec<([i64; REMEMBERED_WORDS + 1], i64)>,
}

struct CacheEntry {
    /// Keeps its address from being used again.
    _runtime_call: Arc<RuntimeCall>,
    /// From one.
    number: u64,
    body: Rc<Body>,
    known: Value,
}

impl Runner {
    /// Gives `None` on an error, or for a number that no register holds.
    pub fn run(
        &mut self,
        evaluator: &Evaluator,
        instance: &Instance,
        runtime_call: &Arc<RuntimeCall>,
        words: &[i64],
    ) -> Option<i64> {
        if !self.cache.contains_key(&Arc::as_ptr(runtime_call)) {
            self.meet(evaluator, instance, runtime_call);
        }
        let cached = &self.cache[&Arc::as_ptr(runtime_call)];
        if words.len() > REMEMBERED_WORDS {
            return cached.work_out(evaluator, instance, runtime_call, words);
        }
        let mut key = [cached.number as i64; REMEMBERED_WORDS + 1];
        key[1..=words.len()].copy_from_slice(words);
        self.results.resize(REMEMBERED_RESULTS, Default::default());
        let entry = &mut self.results[self.cache.hasher().hash_one(key) as usize % REMEMBERED_RESULTS];
        if entry.0 != key {
            *entry = (key, cached.work_out(evaluator, instance, runtime_call, words)?);
        }
        Some(entry.1)
    }

    fn meet(&mut self, evaluator: &Evaluator, instance: &Instance, runtime_call: &Arc<RuntimeCall>) {
        if self.cache.len() >= MOST_CACHED {
            self.cache.clear();
        }
        self.entries_made += 1;
        let cached = CacheEntry {
            _runtime_call: runtime_call.clone(),
            number: self.entries_made,
            body: evaluator.excerpt(instance.model, runtime_call.site, runtime_call.slots),
            known: Codec::default().read(&mut &runtime_call.known[..]),
        };
        self.cache.insert(Arc::as_ptr(runtime_call), cached);
    }
}

impl CacheEntry {
    fn work_out(
        &self,
        evaluator: &Evaluator,
        instance: &Instance,
        runtime_call: &RuntimeCall,
        words: &[i64],
    ) -> Option<i64> {
        let mut variables =
            SmallVec::<[Value; 24]>::from_elem(NOTHING, runtime_call.slots + instance.layout.places.len());
        let (locals, fields) = variables.split_at_mut(runtime_call.slots);
        let mut words = words.iter();
        for (root, assembly) in &runtime_call.inputs {
            let variable = match *root {
                Root::Local(slot) => &mut locals[slot],
                Root::Field(field) => &mut fields[field],
            };
            *variable = assembly.value(&self.known.parts(), &mut words)?;
        }
        evaluator.inspect(instance, &self.body, fields, locals).ok()?.small()
    }
}
