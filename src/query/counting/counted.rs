//! A model's runs, counted on its stored edges.

use crate::contract::Attempt;
use crate::engine::{Engine, Explored, Levelled, NodeKeys, Purpose, Sorted, Ways};
use crate::query::inquiry::Inquiry;

/// The ways through a stored graph, and the keys of its final states.
pub struct Counted {
    pub ways: Ways,
    keys: NodeKeys,
    /// If the nodes were sorted, each one's number among the keys.
    origins: Option<Vec<u32>>,
}

impl Counted {
    pub fn of(inquiry: &Inquiry, purpose: Purpose) -> Attempt<Counted> {
        Counted::by(&inquiry.engine, inquiry, purpose)
    }

    pub fn by(engine: &Engine, inquiry: &Inquiry, purpose: Purpose) -> Attempt<Counted> {
        let (levelled, keys, origins) = if inquiry.is_sweep {
            let (levelled, keys) = engine.unrolled()?;
            (levelled, keys, None)
        } else {
            let Explored { graph, keys } = engine.graph()?;
            let Sorted { levelled, origins } = inquiry.in_levels(&graph)?;
            (levelled, keys, Some(origins))
        };
        Counted::through(engine, inquiry, purpose, (levelled, keys), origins)
    }

    /// For a sweep with lanes. It gives way if the sweep is better counted without them.
    pub fn if_worth_it(inquiry: &Inquiry, purpose: Purpose) -> Attempt<Counted> {
        let stored = inquiry.engine.unrolled_if_worth_it()?;
        Counted::through(&inquiry.engine, inquiry, purpose, stored, None)
    }

    fn through(
        engine: &Engine,
        inquiry: &Inquiry,
        purpose: Purpose,
        (levelled, keys): (Levelled, NodeKeys),
        origins: Option<Vec<u32>>,
    ) -> Attempt<Counted> {
        let ways = engine.ways(levelled, purpose)?;
        if ways.total().is_zero() {
            inquiry.note_no_runs()?;
        }
        Ok(Counted { ways, keys, origins })
    }

    pub fn key(&self, node: usize) -> &[u64] {
        self.keys.of(self.origins.as_ref().map_or(node, |origins| origins[node] as usize))
    }
}
