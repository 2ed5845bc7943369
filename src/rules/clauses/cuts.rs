//! Connected sets and loops, by lazy clause generation: a theory that the solver consults as it goes.
//!
//! When the vertices and edges that are ruled out cut two members apart, that cut is a conflict. What is cut off from a member is
//! ruled out too.

use crate::rules::terms::Graph;
use batsat::{Lit, Theory, TheoryArg, lbool};
use hashbrown::{HashMap, HashSet};
use std::rc::Rc;

/// Between its decisions the solver earns this many visits to a vertex or an edge, and this many for each literal that it sets.
const VISITS_FOR_A_CALL: usize = 600;
const VISITS_FOR_A_LITERAL: usize = 8;
const UNSEEN: u32 = u32::MAX;

struct Shape {
    /// Where this is true, it must be in one piece.
    holds: Lit,
    /// The members of a loop are its edges, and all its vertices are there.
    is_loop: bool,
    vertices: Vec<Lit>,
    /// For each vertex, its edges and where they lead.
    neighbours: Vec<Vec<(Lit, u32)>>,
    size: usize,
}

/// Vertices that are still joined.
struct Part {
    vertices: std::ops::Range<usize>,
    has_member: bool,
}

#[derive(Default)]
pub struct Cuts {
    shapes: Vec<Shape>,
    /// For each of the solver's variables, the shapes that read it.
    readers: Vec<Vec<u32>>,
    is_changed: Vec<bool>,
    /// How much of the solver's trail has been read: now, and at the start of each level.
    read: usize,
    levels: Vec<usize>,
    credit: usize,
    /// The true literals that made each of these false.
    reasons: HashMap<Lit, Rc<[Lit]>, ahash::RandomState>,
    /// Of the shape in hand: the vertices part by part, and the part of each.
    order: Vec<u32>,
    part_of: Vec<u32>,
    /// The visits so far.
    pub work: u64,
    pub conflicts: usize,
}

fn truth(solver: &TheoryArg, literal: Lit) -> lbool {
    solver.value(literal.var()) ^ !literal.sign()
}

impl Shape {
    /// The literals that make this vertex a member.
    fn members(&self, vertex: u32) -> impl Iterator<Item = Lit> {
        let edges = self.neighbours[vertex as usize].iter().filter(|_| self.is_loop).map(|&(edge, _)| edge);
        edges.chain((!self.is_loop).then_some(self.vertices[vertex as usize]))
    }
}

impl Cuts {
    /// `always` is true in every model. For a loop, clauses must see to it that each vertex has two edges or none.
    pub fn add(&mut self, graph: &Graph, literals: &[Lit], holds: Lit, always: Lit) {
        let (vertices, edges) = graph.split(literals);
        let mut neighbours = vec![Vec::new(); graph.vertices];
        for (&[a, b], &edge) in graph.edges.iter().zip(edges) {
            neighbours[a].push((edge, b as u32));
            neighbours[b].push((edge, a as u32));
        }
        for variable in
            literals.iter().chain([&holds]).filter(|&&own| own != always).map(|own| own.var().idx() as usize)
        {
            self.readers.resize(self.readers.len().max(variable + 1), Vec::new());
            self.readers[variable].push(self.shapes.len() as u32);
        }
        let vertices = if graph.is_loop { vec![always; graph.vertices] } else { vertices.to_vec() };
        let size = graph.vertices + 2 * edges.len();
        self.shapes.push(Shape { holds, is_loop: graph.is_loop, vertices, neighbours, size });
        self.is_changed.push(true);
    }

    fn check(&mut self, solver: &mut TheoryArg, is_thorough: bool) {
        let news = &solver.model()[self.read..];
        let readers = news.iter().filter_map(|literal| self.readers.get(literal.var().idx() as usize));
        readers.flatten().for_each(|&shape| self.is_changed[shape as usize] = true);
        self.credit += VISITS_FOR_A_CALL + VISITS_FOR_A_LITERAL * news.len();
        self.read += news.len();
        let trail = self.read;
        for number in 0..self.shapes.len() {
            let Shape { holds, size, .. } = self.shapes[number];
            if (is_thorough || (self.is_changed[number] && self.credit >= size)) && truth(solver, holds) == lbool::TRUE
            {
                (self.is_changed[number], self.credit) = (false, self.credit.saturating_sub(size));
                self.work += size as u64;
                self.check_shape(solver, number);
                if !solver.is_ok() || solver.model().len() > trail {
                    return;
                }
            }
        }
    }

    /// By a breadth-first search of what is not ruled out.
    fn parts(&mut self, solver: &TheoryArg, number: usize) -> Vec<Part> {
        let Cuts { shapes, order, part_of, .. } = self;
        let shape = &shapes[number];
        let is_open = |literal: Lit| truth(solver, literal) != lbool::FALSE;
        order.clear();
        part_of.clear();
        part_of.resize(shape.vertices.len(), UNSEEN);
        let mut parts = Vec::new();
        for start in 0..shape.vertices.len() as u32 {
            if part_of[start as usize] != UNSEEN || !shape.members(start).any(is_open) {
                continue;
            }
            let first = order.len();
            let mut has_member = false;
            order.push(start);
            part_of[start as usize] = parts.len() as u32;
            for place in first.. {
                let Some(&vertex) = order.get(place) else { break };
                has_member = has_member || shape.members(vertex).any(|own| truth(solver, own) == lbool::TRUE);
                for &(edge, next) in &shape.neighbours[vertex as usize] {
                    if part_of[next as usize] == UNSEEN && is_open(edge) && is_open(shape.vertices[next as usize]) {
                        part_of[next as usize] = parts.len() as u32;
                        order.push(next);
                    }
                }
            }
            parts.push(Part { vertices: first..order.len(), has_member });
        }
        parts
    }

    /// False literals, one of which any way out of the part needs.
    fn exits(&self, solver: &TheoryArg, shape: &Shape, part: &Part) -> Vec<Lit> {
        let own = self.part_of[self.order[part.vertices.start] as usize];
        let edges = self.order[part.vertices.clone()].iter().flat_map(|&vertex| &shape.neighbours[vertex as usize]);
        let obstacle = |&(edge, next): &(Lit, u32)| {
            if truth(solver, edge) == lbool::FALSE { edge } else { shape.vertices[next as usize] }
        };
        let mut exits: Vec<Lit> = edges.filter(|(_, next)| self.part_of[*next as usize] != own).map(obstacle).collect();
        exits.sort_unstable();
        exits.dedup();
        exits
    }

    /// The member of the part that has been one for longest, which makes the cut as strong as it can be.
    fn oldest_member(&self, solver: &TheoryArg, shape: &Shape, part: &Part) -> Option<Lit> {
        let members = self.order[part.vertices.clone()].iter().flat_map(|&vertex| shape.members(vertex));
        let members: HashSet<Lit, ahash::RandomState> =
            members.filter(|&own| truth(solver, own) == lbool::TRUE).collect();
        solver.model().iter().copied().find(|literal| members.contains(literal))
    }

    fn check_shape(&mut self, solver: &mut TheoryArg, number: usize) {
        let mut parts = self.parts(solver, number);
        parts.sort_by_key(|part| (!part.has_member, part.vertices.len()));
        let shape = &self.shapes[number];
        let [first, second, ..] = &parts[..] else { return };
        let Some(member) = first.has_member.then(|| self.oldest_member(solver, shape, first)).flatten() else { return };
        if second.has_member {
            let exits = [first, second].map(|part| self.exits(solver, shape, part));
            let others = self.oldest_member(solver, shape, second).into_iter().chain([member, shape.holds]);
            // The solver misreads a conflict of one literal, so the first on its trail, which is always true, is added.
            let clause: Vec<Lit> = exits
                .into_iter()
                .min_by_key(Vec::len)
                .into_iter()
                .flatten()
                .chain(others.chain([solver.model()[0]]).map(|own| !own))
                .collect();
            self.conflicts += 1;
            return solver.raise_conflict(&clause, true);
        }
        for part in &parts[1..] {
            let reason: Rc<[Lit]> =
                self.exits(solver, shape, part).into_iter().map(|exit| !exit).chain([member, shape.holds]).collect();
            for literal in self.order[part.vertices.clone()].iter().flat_map(|&vertex| shape.members(vertex)) {
                if truth(solver, literal) == lbool::UNDEF {
                    self.reasons.insert(!literal, reason.clone());
                    solver.propagate(!literal);
                }
            }
        }
    }
}

impl Theory for Cuts {
    fn partial_check(&mut self, solver: &mut TheoryArg) {
        if !self.shapes.is_empty() {
            self.check(solver, self.levels.is_empty());
        }
    }

    fn final_check(&mut self, solver: &mut TheoryArg) {
        self.check(solver, true);
    }

    fn create_level(&mut self) {
        self.levels.push(self.read);
    }

    fn pop_levels(&mut self, count: usize) {
        let kept = self.levels.len() - count;
        self.read = self.levels.drain(kept..).next().unwrap_or(self.read);
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    fn explain_propagation(&mut self, literal: Lit) -> &[Lit] {
        &self.reasons[&literal]
    }
}
