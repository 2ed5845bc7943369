//! A formula in conjunctive normal form, inside a SAT solver, and the gates that it is built from.

use super::cuts::Cuts;
use crate::base::diagnostic::Outcome;
use crate::base::watch::Watch;
use crate::rules::terms::Graph;
use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, lbool};

pub use batsat::Lit;

/// The conflicts before the solver first restarts. Puzzles gain by doing that more often than it would.
const FIRST_RESTART: i32 = 30;
/// "At most one" of no more than this many is a clause for each pair.
const PAIRWISE: usize = 16;
/// A vertex of a loop with more edges than this has a gate for each, and not a clause with all the others.
const FEW_EDGES: usize = 8;

/// Stops the solver when its turn is over, or the run is.
struct Referee<'a> {
    watch: &'a Watch,
    conflicts_left: u64,
}

impl Callbacks for Referee<'_> {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.conflicts_left = self.conflicts_left.saturating_sub((!matches!(kind, ClauseKind::Axiom)).into());
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0 || self.watch.stopped()
    }
}

pub struct Formula<'a> {
    solver: Solver<Referee<'a>>,
    pub cuts: Cuts,
    /// A literal that is always true.
    pub truth: Lit,
    /// The clauses that have been added.
    pub size: u64,
    buffer: Vec<Lit>,
}

impl<'a> Formula<'a> {
    pub fn new(watch: &'a Watch) -> Formula<'a> {
        let mut solver = Solver::new(
            SolverOpts { restart_first: FIRST_RESTART, ..SolverOpts::default() },
            Referee { watch, conflicts_left: 0 },
        );
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        Formula { solver, cuts: Cuts::default(), truth, size: 0, buffer: Vec::new() }
    }

    pub fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn constant(&self, truth: bool) -> Lit {
        if truth { self.truth } else { !self.truth }
    }

    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(literals);
        self.size += 1;
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    pub fn any(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let open: Vec<Lit> = literals.into_iter().filter(|&literal| literal != !self.truth).collect();
        match open[..] {
            [] => !self.truth,
            [only] => only,
            _ if open.contains(&self.truth) => self.truth,
            _ => {
                let gate = self.fresh();
                open.iter().for_each(|&literal| self.clause([!literal, gate]));
                self.clause(open.into_iter().chain([!gate]));
                gate
            }
        }
    }

    pub fn all(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        !self.any(literals.into_iter().map(|literal| !literal))
    }

    /// The sum and the carry.
    pub fn full_adder(&mut self, inputs: [Lit; 3]) -> (Lit, Lit) {
        let sum = self.fresh();
        let carry = self.fresh();
        for case in 0u32..8 {
            let differs = (0..3).map(|place| if case >> place & 1 == 1 { !inputs[place] } else { inputs[place] });
            self.clause(differs.chain([if case.count_ones() % 2 == 1 { sum } else { !sum }]));
        }
        for (a, b) in [(0, 1), (0, 2), (1, 2)].map(|(a, b)| (inputs[a], inputs[b])) {
            self.clause([!a, !b, carry]);
            self.clause([a, b, !carry]);
        }
        (sum, carry)
    }

    /// If `guard` holds, no two of them do. Many take Sinz's sequential counter.
    pub fn at_most_one(&mut self, guard: Lit, literals: &[Lit]) {
        if literals.len() <= PAIRWISE {
            for (place, &a) in literals.iter().enumerate() {
                literals[..place].iter().for_each(|&b| self.clause([!guard, !a, !b]));
            }
            return;
        }
        let mut earlier = literals[0];
        for &literal in &literals[1..] {
            self.clause([!guard, !earlier, !literal]);
            earlier = self.any([earlier, literal]);
        }
    }

    /// Literals of which just one is true.
    pub fn choice(&mut self, options: usize) -> Vec<Lit> {
        match options {
            1 => vec![self.truth],
            2 => {
                let second = self.fresh();
                vec![!second, second]
            }
            _ => {
                let literals: Vec<Lit> = (0..options).map(|_| self.fresh()).collect();
                self.at_most_one(self.truth, &literals);
                self.clause(literals.iter().copied());
                literals
            }
        }
    }

    /// Where `holds` is true, the vertices or edges with these literals are connected, or one loop.
    pub fn shape(&mut self, graph: &Graph, literals: &[Lit], holds: Lit) {
        self.cuts.add(graph, literals, holds, self.truth);
        if graph.is_loop {
            self.add_degrees(graph, literals, holds);
        }
    }

    /// A loop has an edge, and meets each vertex twice or never.
    fn add_degrees(&mut self, graph: &Graph, literals: &[Lit], holds: Lit) {
        self.clause(literals.iter().copied().chain([!holds]));
        for edges in graph.incident(literals) {
            if edges.len() > FEW_EDGES {
                let mut has_one = !self.truth;
                let mut has_two = !self.truth;
                for edge in edges {
                    self.clause([!holds, !has_two, !edge]);
                    let is_second = self.all([has_one, edge]);
                    (has_one, has_two) = (self.any([has_one, edge]), self.any([has_two, is_second]));
                }
                self.clause([!holds, !has_one, has_two]);
                continue;
            }
            for (a, &first) in edges.iter().enumerate() {
                self.clause(edges[..a].iter().chain(&edges[a + 1..]).copied().chain([!holds, !first]));
                for (b, &second) in edges[..a].iter().enumerate() {
                    edges[..b].iter().for_each(|&third| self.clause([!holds, !first, !second, !third]));
                }
            }
        }
    }

    /// Whether it has a model in which the assumptions hold, unless the conflicts run out first.
    pub fn solve(&mut self, assumptions: &[Lit], conflicts: &mut u64) -> Outcome<Option<bool>> {
        self.solver.cb_mut().conflicts_left = *conflicts;
        let verdict = self.solver.solve_limited_th(&mut self.cuts, assumptions);
        *conflicts = self.solver.cb().conflicts_left;
        self.solver.cb().watch.check()?;
        Ok((verdict != lbool::UNDEF).then_some(verdict == lbool::TRUE))
    }

    /// In the latest model.
    pub fn is_true(&self, literal: Lit) -> bool {
        self.solver.value_lit(literal) == lbool::TRUE
    }

    /// Whether the latest refutation needed this assumption.
    pub fn is_blamed(&self, assumption: Lit) -> bool {
        self.solver.is_ok() && self.solver.unsat_core_contains_var(assumption.var())
    }

    /// Each unit takes about as long as a sweep takes for a state.
    pub fn work(&self) -> u64 {
        self.size + self.solver.num_propagations() + self.cuts.work / 16
    }
}
