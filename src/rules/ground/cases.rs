//! What has no term of its own is tried for every value that it reads.
//!
//! An operation or a plain function is *tabulated*: the evaluator runs it on each case. A `while` or a recursion on unknowns is first
//! unrolled for a while. If that doesn't end it, it is tabulated with the function around it, or else run again as a decision
//! tree, which fixes a variable whenever the code would branch on it.

use super::control::Code;
use super::failures::Work;
use super::{Exit, Flow, Grounder};
use crate::base::diagnostic::{ErrorKind, Fault, limit};
use crate::base::limits;
use crate::base::ranking::Ranking;
use crate::base::usage::Technique;
use crate::ir::FunctionId;
use crate::rules::symbol::{Symbol, numbered, small};
use crate::rules::terms::{FALSE, Memo, TRUE, Term, Terms, Variable};
use crate::value::Value;
use hashbrown::HashSet;

/// A call with no more cases than this is tabulated if inlining it takes more than this work for each. Its terms
/// would make a large automaton and many clauses.
const FEW_CASES: u64 = 1 << 12;
const WORK_FOR_A_CASE: u64 = 8;
/// A case that an earlier part of its rule excuses may never end. It gets this much fuel, until this many have run out.
const EXCUSED_FUEL: u64 = 1 << 20;
const UNFINISHED_CASES: u32 = 4;

#[derive(Default)]
pub(super) struct Cases {
    /// The reading of the terms' work at which unrolling is given up, if something is ready to take over.
    deadline: Option<u64>,
    /// The reading at which any code is given up, as the call that it is in can be tabulated for less.
    pub break_even: Option<u64>,
    /// For a clash: when each table that has been made has no value, in a case that an earlier part excuses.
    pub blanks: Vec<Term>,
    /// Whether a decision tree is being made, and the variables that are fixed in the case in hand.
    is_splitting: bool,
    fixed: Vec<(Variable, usize)>,
    tried: u64,
    /// The calls that are under way, each with the number of conditions at its start.
    calls: Vec<(FunctionId, usize)>,
}

impl Cases {
    fn fixed_term(&self, terms: &mut Terms, term: Term) -> Term {
        self.fixed
            .iter()
            .fold(term, |term, &(variable, value)| terms.assign(term, variable, value, &mut Memo::default()))
    }
}

/// One of the things whose values are combined.
struct Axis {
    /// The place of the term's value among `values`.
    place: Term,
    term: Term,
    values: Vec<i64>,
}

fn too_many_cases() -> Fault {
    limit(format!("this must be tried for every value that it reads, and there are more than {}", limits::CASES))
        .help("split it into rules that each read a few unknowns, and use `for`, `sum`, `count`, `all` and `any` to join them")
}

fn product(sizes: impl Iterator<Item = u64>) -> u64 {
    sizes.fold(1, u64::saturating_mul)
}

impl<'a> Grounder<'a> {
    fn leaves(operands: &[Symbol]) -> Vec<Term> {
        let mut leaves = Vec::new();
        for operand in operands {
            operand.all_terms(&mut |term| {
                leaves.push(term);
                true
            });
        }
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }

    fn count_values(&self, term: Term) -> u64 {
        let (low, high) = self.terms.bounds(term);
        self.terms.as_table(term).map_or(u64::MAX, |(_, values)| values.len() as u64).min(high.abs_diff(low) + 1)
    }

    pub(super) fn read_one_variable(&self, operands: &[Symbol]) -> bool {
        let mut only = None;
        let mut is_own =
            |term| self.terms.as_table(term).is_some_and(|(variable, _)| *only.get_or_insert(variable) == variable);
        operands.iter().all(|operand| operand.all_terms(&mut is_own))
    }

    /// The combinations of their values, if there are plainly no more than this.
    pub(super) fn few_cases(&self, operands: &[Symbol], most: u64) -> Option<u64> {
        let mut seen = HashSet::<Term>::new();
        let mut cases = 1u64;
        let mut fits = |term| {
            cases = cases.saturating_mul(if seen.insert(term) { self.count_values(term) } else { 1 });
            cases <= most
        };
        operands.iter().all(|operand| operand.all_terms(&mut fits)).then_some(cases)
    }

    pub(super) fn axis_of(&mut self, term: Term) -> Flow<(Term, Vec<i64>)> {
        if self.count_values(term) > limits::CASES {
            return Err(too_many_cases().into());
        }
        let (low, high) = self.terms.bounds(term);
        let Some((variable, table)) = self.terms.as_table(term) else {
            return Ok((self.terms.sum(-low, [(term, 1)]), (low..=high).collect()));
        };
        let mut values = table.to_vec();
        values.sort_unstable();
        values.dedup();
        let places = table.iter().map(|value| values.partition_point(|other| other < value) as i64).collect();
        Ok((self.terms.table(variable, places), values))
    }

    pub(super) fn tabulate(&mut self, operands: &[Symbol], work: Work) -> Flow<Symbol> {
        self.tabulate_by(operands, false, work)
    }

    /// The cases are those of the variables or of the terms, whichever are fewer. Only the first can all come about, so
    /// work that `may_loop` prefers them, and skips those that the conditions rule out.
    fn tabulate_by(&mut self, operands: &[Symbol], may_loop: bool, work: Work) -> Flow<Symbol> {
        let operands: Vec<Symbol> = operands.iter().map(|operand| self.in_this_case(operand.clone())).collect();
        let leaves = Self::leaves(&operands);
        if leaves.is_empty() {
            return self.settle(work(&operands.iter().map(|operand| operand.value(&mut |_| 0)).collect::<Vec<_>>()));
        }
        let variables = self.terms.support(leaves.iter().copied());
        let of_terms = product(leaves.iter().map(|&leaf| self.count_values(leaf)));
        let of_variables = product(variables.iter().map(|&(_, size)| size as u64));
        if of_terms.min(of_variables) > limits::CASES {
            return Err(if self.cases.is_splitting {
                Exit::Needs(variables[0].0, variables[0].1)
            } else {
                too_many_cases().into()
            });
        }
        self.evaluator.usage().note(Technique::Tabulated);
        let by_variables = of_variables <= if may_loop { limits::CASES } else { of_terms };
        let terms = match by_variables {
            true => variables.iter().map(|&(variable, size)| self.terms.variable(variable, size)).collect(),
            false => leaves,
        };
        let axis = |term| self.axis_of(term).map(|(place, values)| Axis { place, term, values });
        let axes: Vec<Axis> = terms.into_iter().map(axis).collect::<Flow<_>>()?;
        let is_decided = |condition: &Term| self.terms.support([*condition]).iter().all(|own| variables.contains(own));
        let [conditions, premises]: [Vec<Term>; 2] = [&self.conditions, &self.premises]
            .map(|all| all.iter().copied().filter(|_| by_variables && may_loop).filter(is_decided).collect());
        // In a clash, each part of an `and` or an `all` stands alone, so it needs its values where an earlier one is false.
        let mut patience = if self.surroundings.is_some() { UNFINISHED_CASES } else { 0 };
        let ranking = Ranking::new(axes.iter().map(|axis| axis.values.len() as u64)).ok_or_else(too_many_cases)?;
        let strides: Vec<u64> = ranking.strides().collect();
        let mut results = Vec::new();
        let mut failed = vec![0; ranking.count() as usize];
        let mut excused = failed.clone();
        let mut memo = Memo::default();
        for case in 0..ranking.count() {
            self.evaluator.check_progress()?;
            memo.clear();
            let along = |axis: usize| axes[axis].values[(case / strides[axis]) as usize % axes[axis].values.len()];
            let value_of = |variable| along(variables.partition_point(|&(other, _)| other < variable)) as usize;
            let mut of = |term| match by_variables {
                true => self.terms.evaluate(term, &value_of, &mut memo),
                false => along(axes.partition_point(|axis| axis.term < term)),
            };
            let is_reached = conditions.iter().all(|&condition| of(condition) != 0);
            let is_excused = premises.iter().any(|&premise| of(premise) == 0);
            let values: smallvec::SmallVec<[Value; 4]> =
                operands.iter().map(|operand| operand.value(&mut of)).collect();
            excused[case as usize] = (is_reached && is_excused).into();
            if is_reached && is_excused && patience > 0 {
                let result = self.evaluator.fuel.speculate(EXCUSED_FUEL, || work(&values)).result;
                patience -= u32::from(result.is_none());
                results.push(result.and_then(Result::ok));
                continue;
            }
            let result = (is_reached && !is_excused).then(|| work(&values)).transpose();
            failed[case as usize] = result.is_err().into();
            // Each such case may take a long time, so the first is looked into at once.
            if let Some(error) = result.as_ref().err().filter(|error| error.kind == ErrorKind::Limit) {
                let fails = self.nested(&axes, &failed);
                self.refuse_if(fails, &[], &|_| Err(error.clone())).and(Err(Exit::Failed(error.clone())))?;
            }
            results.push(result.ok().flatten());
        }
        self.terms.work += ranking.count();
        let fails = self.nested(&axes, &failed);
        self.refuse_if(fails, &operands, work)?;
        if self.surroundings.is_some() {
            excused.iter_mut().zip(&results).for_each(|(excused, result)| *excused &= i64::from(result.is_none()));
            let is_blank = self.nested(&axes, &excused);
            self.cases.blanks.push(is_blank);
        }
        let some = results.iter().flatten().next().ok_or(Exit::Dead)?;
        let results = || results.iter().map(|result| result.as_ref().unwrap_or(some));
        if let Some(numbers) = results().map(small).collect::<Option<Vec<_>>>() {
            let term = self.nested(&axes, &numbers);
            return Ok(self.number(term));
        }
        let (places, distinct) = numbered(results());
        let index = self.nested(&axes, &places);
        Ok(Symbol::among(self.terms, index, distinct.into()))
    }

    /// A decision diagram with a value for each case.
    fn nested(&mut self, axes: &[Axis], values: &[i64]) -> Term {
        match axes {
            _ if values.iter().all(|&value| value == values[0]) => self.terms.constant(values[0]),
            [first, rest @ ..] if !rest.is_empty() => {
                let options =
                    values.chunks(values.len() / first.values.len()).map(|part| self.nested(rest, part)).collect();
                self.terms.select(first.place, options)
            }
            _ => self.terms.look_up(axes[0].place, values.iter().copied()),
        }
    }

    /// Each value that it may have, in order, with when it has that.
    pub(super) fn possible_values(&mut self, symbol: &Symbol) -> Flow<Vec<(Term, Value)>> {
        let (place, values) = match symbol {
            Symbol::Known(value) => return Ok(vec![(TRUE, value.clone())]),
            Symbol::Number(term) => {
                let (place, values) = self.axis_of(*term)?;
                (place, values.into_iter().map(Value::Int).collect())
            }
            Symbol::Pick(place, values) => (*place, values.clone()),
            _ => {
                let whole = self.tabulate(std::slice::from_ref(symbol), &|values| Ok(values[0].clone()))?;
                return self.possible_values(&whole);
            }
        };
        let mut all = Vec::new();
        for (value, own) in values.iter().zip(0..) {
            self.check_limits()?;
            all.push((self.terms.is(place, own), value.clone()));
        }
        all.retain(|(condition, _)| *condition != FALSE);
        all.sort_by(|a, b| a.1.cmp(&b.1));
        Ok(all)
    }

    pub(super) fn call(&mut self, id: FunctionId, arguments: &[Symbol]) -> Flow<Symbol> {
        let Grounder { evaluator, instance, program, .. } = *self;
        let function = &program.functions[id];
        let arguments: Vec<Symbol> = arguments.iter().map(|argument| self.in_this_case(argument.clone())).collect();
        let is_plain = function.effects == Default::default();
        let work = |values: &[Value]| evaluator.call(id, values, &instance.constants);
        if is_plain && (function.memo.is_some() || self.read_one_variable(&arguments)) {
            return self.tabulate_by(&arguments, true, &work);
        }
        let earlier = self.cases.calls.iter().rfind(|(other, _)| *other == id).map(|&(_, depth)| depth);
        if earlier.is_some_and(|depth| self.conditions.len() > depth) {
            self.unroll_once_more()?;
        }
        if self.cases.calls.len() >= limits::CALLS_ON_UNKNOWNS {
            return self.settle(Err(limit(format!("calls on unknowns are nested {} deep", limits::CALLS_ON_UNKNOWNS))));
        }
        let mut inline = |this: &mut Self| {
            this.cases.calls.push((id, this.conditions.len()));
            let arguments = arguments.iter().map(|argument| this.in_this_case(argument.clone())).collect();
            let result = this.enter(&function.body, arguments);
            this.cases.calls.pop();
            result
        };
        match earlier {
            None if is_plain && let Some(cases) = self.few_cases(&arguments, limits::CASES) => {
                let outer = self.cases.break_even;
                let own = (cases <= FEW_CASES).then(|| self.terms.work + WORK_FOR_A_CASE * cases.max(64));
                self.cases.break_even = own.or(outer);
                let inlined = self.unrolled(&mut inline);
                self.cases.break_even = outer;
                match inlined {
                    Err(Exit::Stuck) if own.is_some() || outer.is_none() => self.tabulate_by(&arguments, true, &work),
                    Ok(_) if own.is_some_and(|work| self.terms.work > work) => {
                        self.tabulate_by(&arguments, true, &work)
                    }
                    result => result,
                }
            }
            None => inline(self),
            Some(_) => self.unbounded(&mut inline),
        }
    }

    /// For a round or a call that only some values of the unknowns come to.
    pub(super) fn unroll_once_more(&mut self) -> Flow<()> {
        self.terms.work += 100;
        if self.cases.deadline.is_some_and(|deadline| self.terms.work > deadline) { Err(Exit::Stuck) } else { Ok(()) }
    }

    /// Runs code. If it gets stuck, or needs a variable, all that it has done is undone.
    fn tentatively(&mut self, code: Code<'_, 'a>) -> Flow<Symbol> {
        let variables = self.variables(self.frame.bound.len());
        let jumps: Vec<usize> = self.targets.iter().map(|target| target.paths.len()).collect();
        let conditions = self.conditions.len();
        let statements = self.statements.len();
        let result = code(self);
        if let Err(Exit::Stuck | Exit::Needs(..)) = result {
            self.restore(&variables);
            self.targets.iter_mut().zip(jumps).for_each(|(target, jumps)| target.paths.truncate(jumps));
            self.conditions.truncate(conditions);
            self.statements.truncate(statements);
        }
        result
    }

    fn unrolled(&mut self, code: Code<'_, 'a>) -> Flow<Symbol> {
        let outer = self.cases.deadline;
        self.cases.deadline = outer.or(Some(self.terms.work + self.settings.unrolling));
        let result = self.tentatively(code);
        self.cases.deadline = outer;
        result
    }

    /// Runs a loop or a recursive call, which may go on for as long as the unknowns say.
    pub(super) fn unbounded(&mut self, code: Code<'_, 'a>) -> Flow<Symbol> {
        if self.cases.deadline.is_some() || self.cases.is_splitting {
            return code(self);
        }
        match self.unrolled(code) {
            Err(Exit::Stuck) => {}
            result => return result,
        }
        self.evaluator.usage().note(Technique::DecisionTree);
        (self.cases.is_splitting, self.cases.tried) = (true, 0);
        let result = self.case_by_case(code);
        self.cases.is_splitting = false;
        result
    }

    fn case_by_case(&mut self, code: Code<'_, 'a>) -> Flow<Symbol> {
        self.cases.tried += 1;
        if self.cases.tried > limits::CASES / 8 {
            return Err(too_many_cases().into());
        }
        // A case that can't come here might never end.
        let guard = self.guard();
        if self.cases.fixed_term(self.terms, guard) == FALSE {
            return Err(Exit::Dead);
        }
        let (variable, size) = match self.tentatively(code) {
            Err(Exit::Needs(variable, size)) => (variable, size),
            result => return result,
        };
        let index = self.terms.variable(variable, size);
        self.take_all(index, size, &mut |this, value| {
            this.cases.fixed.push((variable, value));
            let result = this.case_by_case(code);
            this.cases.fixed.pop();
            result
        })
    }

    /// With the values of the variables that are fixed.
    pub(super) fn in_this_case(&mut self, symbol: Symbol) -> Symbol {
        if self.cases.fixed.is_empty() {
            return symbol;
        }
        symbol.with_terms(self.terms, &mut |terms, term| self.cases.fixed_term(terms, term))
    }

    /// The same for a term that the code branches on. In a decision tree that must be a constant.
    pub(super) fn case_term(&mut self, term: Term) -> Flow<Term> {
        let term = self.cases.fixed_term(self.terms, term);
        match self.cases.is_splitting.then(|| self.terms.support([term])).as_deref() {
            Some(&[(variable, size), ..]) => Err(Exit::Needs(variable, size)),
            _ => Ok(term),
        }
    }
}
