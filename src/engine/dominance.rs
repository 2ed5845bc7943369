//! Dropping states that another beats in every way that matters.

use super::table::Table;
use crate::base::diagnostic::{Outcome, limit};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// A number in the key of which less, or more, is never worse.
pub struct Preference {
    pub word: usize,
    pub shift: u32,
    pub mask: u64,
    pub less: bool,
    /// For a signed number that fills its word: values below this stand for long integers.
    pub least_plain: Option<i64>,
}

type Short<T> = SmallVec<[T; 3]>;

/// The states seen so far that none beats, in groups that are alike but for the preferred fields.
pub struct Fronts {
    preferences: Vec<Preference>,
    groups: HashMap<Short<u64>, Vec<Short<i128>>, ahash::RandomState>,
}

impl Fronts {
    pub fn new(preferences: Vec<Preference>) -> Option<Fronts> {
        (!preferences.is_empty()).then(|| Fronts { preferences, groups: HashMap::default() })
    }

    /// A state's group, and its cost and preferred fields as numbers of which less is better.
    fn rank(&self, key: &[u64], cost: i64) -> Outcome<(Short<u64>, Short<i128>)> {
        let (mut group, mut ranks) = (Short::from_slice(key), Short::from_slice(&[cost.into()]));
        for preference in &self.preferences {
            let bits = key[preference.word] >> preference.shift & preference.mask;
            let value = match preference.least_plain {
                Some(least) if (bits as i64) < least => {
                    return Err(limit("a field with `prefer` must stay within 62 bits"));
                }
                Some(_) => i128::from(bits as i64),
                None => i128::from(bits),
            };
            group[preference.word] &= !(preference.mask << preference.shift);
            ranks.push(if preference.less { value } else { -value });
        }
        Ok((group, ranks))
    }

    /// Records a state, unless one recorded before beats it.
    pub fn admit(&mut self, key: &[u64], cost: i64) -> Outcome<bool> {
        let (group, ranks) = self.rank(key, cost)?;
        let front = self.groups.entry(group).or_default();
        let beaten = front.iter().rev().any(|other| no_worse(other, &ranks));
        if !beaten {
            front.retain(|other| !no_worse(&ranks, other));
            front.push(ranks);
        }
        Ok(!beaten)
    }

    /// Drops the beaten states of a layer whose weights are costs.
    pub fn thin(&self, layer: &mut Table) -> Outcome<()> {
        let ranked = layer
            .records()
            .enumerate()
            .map(|(place, record)| Ok((self.rank(&record[..layer.width], record[layer.width] as i64)?, place)));
        let mut ranked = ranked.collect::<Outcome<Vec<_>>>()?;
        ranked.sort();
        let mut kept = vec![false; ranked.len()];
        for group in ranked.chunk_by(|a, b| a.0.0 == b.0.0) {
            // In order of cost only the other ranks need comparing, and with one of them the front is one state.
            let mut front: Vec<&[i128]> = Vec::new();
            for ((_, ranks), place) in group {
                if !front.iter().any(|other| no_worse(other, &ranks[1..])) {
                    front.retain(|other| !no_worse(&ranks[1..], other));
                    front.push(&ranks[1..]);
                    kept[*place] = true;
                }
            }
        }
        layer.retain(&kept);
        Ok(())
    }
}

fn no_worse(a: &[i128], b: &[i128]) -> bool {
    a.iter().zip(b).all(|(a, b)| a <= b)
}
