//! Plans a shape's events for one order: when each vertex and each edge comes, and which slot each open vertex has.

use super::order::bits;
use super::steps::Steps;
use super::sweep::{Event, Literal};
use super::terms::{FALSE, Graph, Term, Terms};
use std::collections::{BTreeSet, VecDeque};

pub struct Machine {
    pub slots: usize,
    /// The greatest value in a slot.
    pub top: usize,
    /// Each with its step, and about how many bits the frontier needs after it.
    pub events: Vec<(u32, Event, f64)>,
}

#[derive(Clone, Copy)]
enum Arrival {
    Vertex(usize),
    Edge(usize),
}

/// About how many times the states multiply for an open vertex with these edges, in a planar graph. The ends of a loop's pieces pair
/// off as brackets do, and a vertex may be passed already if it has had two edges. Neighbours that are members are in one part.
fn variety(graph: &Graph, edges: &[Option<usize>]) -> usize {
    let is_free = if graph.is_loop { edges.len() > 1 } else { edges.iter().all(Option::is_none) };
    if is_free { 4 } else { 3 }
}

impl Machine {
    pub fn of(graph: &Graph, literals: &[Term], terms: &Terms, steps: &Steps) -> Machine {
        let (vertices, edges) = graph.split(literals);
        let literal = |term: Term| -> Literal {
            terms
                .as_table(term)
                .map_or(Vec::new(), |(variable, table)| steps.values(variable).map(|value| table[value] != 0).collect())
        };
        let arrivals = arrivals(graph, literals, &|term| Some(steps.step_of(terms.first_variable(term)?)));
        let ends = |arrival| match arrival {
            Arrival::Vertex(vertex) => [vertex; 2],
            Arrival::Edge(edge) => graph.edges[edge],
        };
        // The two ends of an edge leave one after the other.
        let mut leaves_at = vec![0; graph.vertices];
        for (&(_, arrival), time) in arrivals.iter().zip(0u32..) {
            ends(arrival).into_iter().zip(0..).for_each(|(vertex, side)| leaves_at[vertex] = 2 * time + side);
        }
        let mut slot_of = vec![None; graph.vertices];
        let mut leaving: Vec<u32> = Vec::new();
        let mut free = BTreeSet::new();
        let mut events = Vec::new();
        // For each slot, the slots at the other ends of the edges that its vertex has had, if those are still open.
        let mut met: Vec<Vec<Option<usize>>> = Vec::new();
        for (&(step, arrival), time) in arrivals.iter().zip(0u32..) {
            let mut happened = Vec::new();
            let slots = ends(arrival).map(|vertex| {
                *slot_of[vertex].get_or_insert_with(|| {
                    let slot = free.pop_first().unwrap_or(leaving.len());
                    leaving.resize(leaving.len().max(slot + 1), 0);
                    met.resize(leaving.len(), Vec::new());
                    leaving[slot] = leaves_at[vertex];
                    happened.extend(vertices.get(vertex).map(|&term| Event::Enter(slot, literal(term))));
                    slot
                })
            });
            happened.extend(match arrival {
                Arrival::Vertex(_) => None,
                Arrival::Edge(edge) if graph.is_loop => Some(Event::Link(slots, literal(edges[edge]))),
                Arrival::Edge(edge) => Some(Event::Join(slots, literal(edges[edge]), leaving.clone())),
            });
            if let Arrival::Edge(_) = arrival {
                (0..2).for_each(|side| met[slots[side]].push(Some(slots[1 - side])));
            }
            for (slot, _) in slots.into_iter().zip(0..).filter(|&(slot, side)| leaving[slot] == 2 * time + side) {
                free.insert(slot);
                for other in std::mem::take(&mut met[slot]).into_iter().flatten() {
                    met[other].iter_mut().for_each(|end| _ = end.take_if(|end| *end == slot));
                }
                happened.push(if graph.is_loop { Event::Pass(slot) } else { Event::Leave(slot) });
            }
            let open = met.iter().enumerate().filter(|(slot, _)| !free.contains(slot));
            let needed = open.map(|(_, edges)| bits(variety(graph, edges))).sum();
            events.extend(happened.into_iter().map(|event| (step, event, needed)));
        }
        events.push((arrivals.last().map_or(0, |&(step, _)| step), Event::Finish(graph.is_loop), 0.0));
        Machine { slots: leaving.len(), top: leaving.len() + usize::from(graph.is_loop), events }
    }
}

/// In order, each with its step. What depends on no variable comes as late as it can: with the first thing that it is joined to.
fn arrivals(graph: &Graph, literals: &[Term], step_of: &dyn Fn(Term) -> Option<u32>) -> Vec<(u32, Arrival)> {
    let (vertices, edges) = graph.split(literals);
    let mut timed: Vec<(u32, Arrival)> = Vec::new();
    timed.extend(
        vertices.iter().enumerate().filter_map(|(vertex, &literal)| Some((step_of(literal)?, Arrival::Vertex(vertex)))),
    );
    let mut fixed = vec![Vec::new(); graph.vertices];
    let mut is_met = vec![false; graph.vertices];
    for (edge, ends) in graph.edges.iter().enumerate() {
        let needs = || ends.iter().filter_map(|&end| vertices.get(end).copied()).chain([edges[edge]]);
        if needs().all(|literal| literal != FALSE) {
            match needs().filter_map(step_of).max() {
                Some(step) => {
                    timed.push((step, Arrival::Edge(edge)));
                    ends.iter().for_each(|&end| is_met[end] = true);
                }
                None => ends.iter().for_each(|&end| fixed[end].push(edge)),
            }
        }
    }
    timed.sort_by_key(|&(step, _)| step);
    let mut is_done = vec![false; graph.edges.len()];
    let mut spread = |from: usize, step: u32, all: &mut Vec<(u32, Arrival)>| {
        let mut waiting = VecDeque::from([from]);
        while let Some(vertex) = waiting.pop_front() {
            for edge in std::mem::take(&mut fixed[vertex])
                .into_iter()
                .filter(|&edge| !std::mem::replace(&mut is_done[edge], true))
            {
                all.push((step, Arrival::Edge(edge)));
                waiting.extend(graph.edges[edge]);
            }
        }
    };
    let mut all = Vec::new();
    for (step, arrival) in timed {
        if let Arrival::Edge(edge) = arrival {
            graph.edges[edge].into_iter().for_each(|end| spread(end, step, &mut all));
        }
        all.push((step, arrival));
    }
    // What is joined to no variable goes first, as it most likely ends every run.
    let mut first = Vec::new();
    for vertex in (0..graph.vertices).filter(|&vertex| !is_met[vertex]) {
        spread(vertex, 0, &mut first);
    }
    all.iter().chain(&first).for_each(|&(_, arrival)| match arrival {
        Arrival::Vertex(vertex) => is_met[vertex] = true,
        Arrival::Edge(edge) => graph.edges[edge].into_iter().for_each(|end| is_met[end] = true),
    });
    let alone = (0..vertices.len()).filter(|&vertex| !is_met[vertex] && vertices[vertex] != FALSE);
    alone.map(|vertex| (0, Arrival::Vertex(vertex))).chain(first).chain(all).collect()
}
