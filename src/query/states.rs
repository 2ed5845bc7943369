//! Maps from a model's states, which stay as keys.

use super::{Context, Subject};
use crate::base::diagnostic::Outcome;
use crate::eval::Instance;
use crate::value::{Entries, PackedKeys, Value};
use std::rc::Rc;

/// A smaller map is quicker to use as plain values.
const FEWEST_PACKED: usize = 4096;

/// In the order of their states.
struct SortedKeys {
    instance: Rc<Instance>,
    words: Vec<u64>,
}

impl SortedKeys {
    fn at(&self, rank: usize) -> &[u64] {
        &self.words[rank * self.instance.layout.width..][..self.instance.layout.width]
    }
}

impl PackedKeys for SortedKeys {
    fn key(&self, rank: usize) -> Value {
        Value::tuple(self.instance.layout.read(self.at(rank)))
    }

    fn rank(&self, state: &Value) -> Option<usize> {
        let layout = &self.instance.layout;
        let mut key = vec![0; layout.width];
        state.parts().iter().enumerate().try_for_each(|(field, value)| layout.write(field, value, &mut key))?;
        let order = layout.order();
        let mut ranks = 0..self.words.len() / layout.width;
        while !ranks.is_empty() {
            let middle = ranks.start + ranks.len() / 2;
            match order(self.at(middle), &key) {
                std::cmp::Ordering::Less => ranks.start = middle + 1,
                std::cmp::Ordering::Greater => ranks.end = middle,
                std::cmp::Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

/// `words` has the keys, and `value` gives the value of each by its place, if it is to be in the map.
pub fn map_of_states(
    context: Context,
    subject: &Subject,
    words: &[u64],
    value: impl Fn(usize) -> Option<Value>,
) -> Outcome<Value> {
    let instance = &subject.instance;
    let width = instance.layout.width;
    let key = |place: u32| &words[place as usize * width..][..width];
    let watch = &context.runtime.watch;
    watch.charge(2 * size_of_val(words) + words.len() / width * (4 + size_of::<Value>()))?;
    let has_prelude = subject.has_prelude(context.evaluator);
    let is_kept = |&place: &u32| !(has_prelude && key(place) == instance.start_key) && value(place as usize).is_some();
    let mut places: Vec<u32> = (0..(words.len() / width) as u32).filter(is_kept).collect();
    if places.len() < FEWEST_PACKED.min(context.tuning().stored_states) {
        return Ok(Value::map(
            places.into_iter().filter_map(|place| Some((subject.state(key(place)), value(place as usize)?))),
        ));
    }
    let order = instance.layout.order();
    places.sort_unstable_by(|&a, &b| order(key(a), key(b)));
    watch.check()?;
    let sorted = SortedKeys {
        instance: instance.clone(),
        words: places.iter().flat_map(|&place| key(place)).copied().collect(),
    };
    let values = places.into_iter().filter_map(|place| value(place as usize)).collect();
    Ok(Value::Map(Entries::packed(Box::new(sorted), values).into()))
}
