//! Hash consing of small sets: one that comes up again and again is made once and shared, so that working on them allocates nothing.

use super::small_sets::Bits;
use super::{Members, Op, Shared, Value};
use crate::base::usage::Technique;
use std::cell::RefCell;

const PLACE_BITS: u32 = 12;

/// The latest bits to have come to a place. Their set is kept only once they come again, as one that is shared can't change in place.
type Sighting = (u64, Option<Shared<Members>>);

thread_local! {
    static SIGHTINGS: RefCell<Vec<Sighting>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub fn set_of(bits: Bits) -> Value {
    let make = || Shared::new(Members::from(bits));
    let keep = || {
        Technique::SharedSets.note_on_thread();
        make()
    };
    Value::Set(SIGHTINGS.with_borrow_mut(|sightings| {
        sightings.resize(1 << PLACE_BITS, (u64::MAX, None));
        match &mut sightings[(bits.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - PLACE_BITS)) as usize] {
            (known, set) if *known == bits.0 && Technique::SharedSets.is_on() => set.get_or_insert_with(keep).clone(),
            other => {
                *other = (bits.0, None);
                make()
            }
        }
    }))
}

/// A small set with one number more or less, for the union or the difference.
#[inline]
pub fn with_item(members: &Members, op: Op, item: &Value) -> Option<Value> {
    Some(set_of(members.bits()?.combined(op, Bits::of([item])?)))
}
