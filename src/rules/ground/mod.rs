//! Grounding: symbolic execution of a model's rules, once, with symbols for the unknowns.
//!
//! Loops unroll and calls are inlined. Where a condition reads an unknown both ways are taken, and their variables merged
//! afterwards. Code that reads none goes to the evaluator. What is left is a list of [`Statement`]s.

mod cases;
mod collections;
mod control;
mod failures;
mod folds;
mod globals;
mod labels;
mod merge;
mod operations;

use super::constraints::{Constraints, Origin, Role, Statement, large_score};
use super::symbol::{BLANK, Symbol};
use super::terms::{FALSE, TRUE, Term, Terms, Variable};
use super::unknowns::{Declared, Unknowns, add_coordinates};
use crate::base::diagnostic::{Fault, Outcome, internal, limit};
use crate::base::limits;
use crate::base::source::Span;
use crate::base::system::with_stack;
use crate::base::tuning::Deriving;
use crate::eval::{Evaluator, Instance};
use crate::ir::{Body, Expr, Fold, Kind, Pattern, Program, Slot, Type};
use crate::value::{NOTHING, Value};
use control::{Jump, Target};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// Why an expression ended without a value.
enum Exit {
    /// No way leads on from here: each has jumped, or would fail and has been shown impossible.
    Dead,
    /// An `any` or an `all` has its answer, whatever the unknowns are.
    Decided,
    /// A loop or a recursion on unknowns doesn't seem to end by being unrolled, or a call is not worth inlining.
    Stuck,
    /// While code is tried case by case: it can't go on without this variable, which has this size.
    Needs(Variable, usize),
    Failed(Fault),
}

impl From<Fault> for Exit {
    fn from(fault: Fault) -> Exit {
        Exit::Failed(fault)
    }
}

type Flow<T> = Result<T, Exit>;

/// The variables of one call. The evaluator can work in `values`, where `symbols` has nothing.
#[derive(Default)]
struct Frame<'a> {
    /// The name and type in each slot.
    variables: &'a [(String, Type)],
    values: Vec<Value>,
    symbols: Vec<Option<Symbol>>,
    /// The `let`s and `var`s that are in scope.
    bound: Vec<Slot>,
}

struct Grounder<'a> {
    evaluator: &'a Evaluator,
    program: &'a Program,
    instance: &'a Instance,
    settings: &'a Deriving,
    terms: &'a mut Terms,
    /// The unknowns, and the `let`s that read them.
    fields: Vec<Symbol>,
    frame: Frame<'a>,
    /// What must hold for the code in hand to be reached.
    conditions: Vec<Term>,
    /// So must these, but only a failure cares: an `all` or an `and` has had no false part so far, or the like.
    premises: Vec<Term>,
    targets: Vec<Target>,
    statements: Vec<Statement>,
    /// The numbers in the values of the loops that are under way.
    coordinates: Vec<i64>,
    /// If the rules get labels.
    surroundings: Option<labels::Surroundings>,
    cases: cases::Cases,
    /// For each expression that the evaluator could run, by its address: the variables that it reads.
    inputs: HashMap<usize, Option<Box<[Slot]>>, ahash::RandomState>,
}

/// Whether each rule is to say what it is called, which takes time.
#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    None,
    Wanted,
}

/// The rules as they were written out. Those that are one `require` of a user's share their origin.
pub struct Grounded {
    pub(super) terms: Terms,
    pub(super) variables: Vec<Declared>,
    pub(super) statements: Vec<Statement>,
}

impl Grounded {
    pub(super) fn of(
        evaluator: &Evaluator,
        instance: &Instance,
        settings: &Deriving,
        labels: Labels,
    ) -> Outcome<Grounded> {
        let Unknowns { mut terms, symbols, variables, padding, is_empty } = Unknowns::of(evaluator, instance)?;
        let model = &evaluator.program.models[instance.model];
        let mut grounder = Grounder {
            evaluator,
            program: &evaluator.program,
            instance,
            settings,
            terms: &mut terms,
            fields: symbols,
            frame: Frame::default(),
            conditions: Vec::new(),
            premises: Vec::new(),
            targets: Vec::new(),
            statements: Vec::new(),
            coordinates: Vec::new(),
            surroundings: (labels == Labels::Wanted).then(Default::default),
            cases: cases::Cases::default(),
            inputs: HashMap::default(),
        };
        let definitions = model.rules.iter().flat_map(|rules| &rules.definitions);
        for body in definitions.chain(model.steps.iter().map(|step| &step.body)).filter(|_| !is_empty) {
            match grounder.enter(body, Vec::new()) {
                Ok(symbol) => grounder.fields.push(symbol),
                Err(Exit::Failed(error)) => return Err(error),
                Err(_) => return Err(internal("the rules ended early")),
            }
        }
        let label = is_empty.then(|| "an unknown has no value to take".to_owned());
        let origin = Rc::new(Origin { span: model.fields[0].span, coordinates: Vec::new(), label });
        let padding = if is_empty { vec![FALSE] } else { padding };
        let mut statements = grounder.statements;
        statements.extend(padding.into_iter().map(|term| Statement { role: Role::Rule, term, origin: origin.clone() }));
        Ok(Grounded { terms, variables, statements })
    }

    pub fn labelled(evaluator: &Evaluator, instance: &Instance, settings: &Deriving) -> Outcome<Grounded> {
        Grounded::of(evaluator, instance, settings, Labels::Wanted)
    }

    pub(super) fn constraints(self) -> Constraints {
        Constraints::new(self.terms, &self.variables, self.statements)
    }
}

impl Frame<'_> {
    fn get(&self, slot: Slot) -> Symbol {
        self.symbols[slot].clone().unwrap_or_else(|| Symbol::Known(self.values[slot].clone()))
    }

    fn set(&mut self, slot: Slot, symbol: Symbol) {
        (self.values[slot], self.symbols[slot]) = match symbol {
            Symbol::Known(value) => (value, None),
            symbol => (NOTHING, Some(symbol)),
        };
    }
}

/// The variables from outside that some code reads, if it does nothing but give a value from them.
fn inputs(program: &Program, code: &Expr) -> Option<Box<[Slot]>> {
    let mut own = Vec::new();
    let mut read = Vec::new();
    let has_effects = code.contains(&mut |inner| {
        match &inner.kind {
            Kind::Local(slot) if !own.contains(slot) => read.push(*slot),
            Kind::Bind(pattern, _) | Kind::For(pattern, _) => own.extend(pattern.slots()),
            Kind::Gather(_, slot, _) => own.push(*slot),
            Kind::Yield(_, slot, _) => return !own.contains(slot),
            Kind::Assign(change) => return !matches!(change.root, crate::ir::Root::Local(slot) if own.contains(&slot)),
            Kind::Call(id, _) => return program.functions[*id].effects != Default::default(),
            Kind::Field(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) => return true,
            Kind::Break | Kind::Continue | Kind::Return(_) => return true,
            _ => {}
        }
        false
    });
    read.sort_unstable();
    read.dedup();
    (!has_effects && !matches!(code.kind, Kind::Bind(..))).then(|| read.into())
}

impl<'a> Grounder<'a> {
    /// Runs a function's body or the like, in a frame of its own.
    fn enter(&mut self, body: &'a Body, arguments: Vec<Symbol>) -> Flow<Symbol> {
        let mut frame = Frame {
            variables: &body.variables,
            values: vec![NOTHING; body.slots],
            symbols: vec![None; body.slots],
            bound: Vec::new(),
        };
        arguments.into_iter().enumerate().for_each(|(slot, argument)| frame.set(slot, argument));
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = with_stack(1 << 20, 16 << 20, || self.catch(Jump::Return, &mut |this| this.eval(&body.expr)));
        self.frame = caller;
        result
    }

    fn eval(&mut self, expr: &Expr) -> Flow<Symbol> {
        let result = match &expr.kind {
            Kind::Nothing => return Ok(BLANK),
            Kind::Literal(value) => return Ok(Symbol::Known(value.clone())),
            Kind::Local(slot) => Ok(self.frame.get(*slot)),
            Kind::Field(field) => Ok(self.fields[*field].clone()),
            _ if self.is_plain(expr) => {
                let value = self.evaluator.run_in(expr, &mut self.frame.values, &self.instance.constants);
                self.settle(value)
            }
            Kind::For(..) | Kind::If(_) | Kind::Call(..) if let Some(around) = &mut self.surroundings => {
                around.spans.push(expr.span);
                let result = self.symbolically(expr);
                self.surroundings.iter_mut().for_each(|around| _ = around.spans.pop());
                result
            }
            _ => self.symbolically(expr),
        };
        match result {
            Ok(symbol @ (Symbol::Number(_) | Symbol::Pick(..))) => Ok(self.in_this_case(symbol)),
            Err(Exit::Failed(error)) => Err(error.at(expr.span).into()),
            other => other,
        }
    }

    /// Whether the evaluator can run it.
    fn is_plain(&mut self, expr: &Expr) -> bool {
        let known = self.inputs.entry(std::ptr::from_ref(expr).addr()).or_insert_with(|| inputs(self.program, expr));
        known.as_ref().is_some_and(|slots| slots.iter().all(|&slot| self.frame.symbols[slot].is_none()))
    }

    fn all(&mut self, exprs: &[Expr]) -> Flow<SmallVec<[Symbol; 3]>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn condition(&mut self, expr: &Expr) -> Flow<Term> {
        let symbol = self.eval(expr)?;
        self.term(&symbol)
    }

    /// Of a symbol whose type promises a bool or a place.
    fn term(&mut self, symbol: &Symbol) -> Flow<Term> {
        Ok(symbol.term(self.terms).ok_or_else(|| internal("a condition on unknowns is no term"))?)
    }

    fn number(&self, term: Term) -> Symbol {
        Symbol::number(self.terms, term)
    }

    fn check_limits(&self) -> Outcome<()> {
        if self.terms.work > limits::TERM_WORK {
            return Err(limit("these rules are too large to write out")
                .help("name what several rules share with a `let`, or narrow the domains"));
        }
        self.evaluator.check_progress()
    }

    fn symbolically(&mut self, expr: &Expr) -> Flow<Symbol> {
        self.check_limits()?;
        if self.cases.break_even.is_some_and(|work| self.terms.work > work) {
            return Err(Exit::Stuck);
        }
        let evaluator = self.evaluator;
        match &expr.kind {
            Kind::Apply(op, operands) => {
                let operands = self.all(operands)?;
                self.operate(*op, &operands)
            }
            Kind::And(both) | Kind::Or(both) => {
                let first = self.condition(&both[0])?;
                let decisive = usize::from(matches!(expr.kind, Kind::Or(_)));
                self.fork(first, 2, &mut |this, truth| {
                    if truth == decisive { Ok(Symbol::Known(truth.into())) } else { this.eval(&both[1]) }
                })
            }
            Kind::If(parts) => {
                let condition = self.condition(&parts[0])?;
                self.fork(condition, 2, &mut |this, truth| this.eval(&parts[2 - truth]))
            }
            Kind::Block(lines) => {
                let outer = self.frame.bound.len();
                let last = lines.iter().try_fold(BLANK, |_, line| self.eval(line));
                self.frame.bound.truncate(outer);
                last
            }
            Kind::Bind(pattern, value) => {
                let value = self.eval(value)?;
                self.frame.bound.extend(pattern.slots());
                self.bind(pattern, value).map(|()| BLANK)
            }
            Kind::Assign(assignment) => self.assign(assignment).map(|()| BLANK),
            Kind::For(pattern, parts) => self.for_loop(pattern, parts),
            Kind::While(parts) => self.unbounded(&mut |this| this.while_loop(parts)),
            Kind::Break => self.jump(Jump::Break, BLANK),
            Kind::Continue => self.jump(Jump::Continue, BLANK),
            Kind::Return(value) => {
                let value = self.eval(value)?;
                self.jump(Jump::Return, value)
            }
            Kind::Gather(fold, _, loops) => self.gather(*fold, loops, None),
            Kind::Call(id, arguments) => {
                let arguments = self.all(arguments)?;
                self.call(*id, &arguments)
            }
            Kind::Require(condition) => self.require(condition, expr.span, None).map(|_| BLANK),
            Kind::Score(amount) => {
                let amount = self.eval(amount)?;
                self.score(&amount, expr.span).map(|()| BLANK)
            }
            Kind::Mark(key) => {
                let key = self.eval(key)?;
                for (condition, key) in self.possible_values(&key)? {
                    let guard = self.guard();
                    let term = self.terms.all([guard, condition]);
                    self.state(Role::Mark(key), term, expr.span);
                }
                Ok(BLANK)
            }
            Kind::Refuse(message) => {
                let message = self.eval(message)?;
                self.refuse_if(TRUE, &[message], &|values| Err(crate::base::diagnostic::fault(values[0].as_str())))?;
                Err(Exit::Dead)
            }
            Kind::Show(inner) => {
                let operand = self.eval(inner)?;
                self.tabulate(&[operand], &|values| evaluator.show(&inner.ty, &values[0]))
            }
            Kind::Widen(inner, rounding) => {
                let operand = self.eval(inner)?;
                self.widen(operand, &expr.ty, *rounding)
            }
            Kind::Instance(model, arguments) => {
                let arguments = self.all(arguments)?;
                self.tabulate(&arguments, &|values| evaluator.instantiate(*model, values.to_vec()))
            }
            Kind::Ask(question, operands) => {
                let operands = self.all(operands)?;
                self.tabulate(&operands, &|values| evaluator.ask(question, values))
            }
            _ => Err(internal("a transition's statement is among rules").into()),
        }
    }

    fn bind(&mut self, pattern: &Pattern, symbol: Symbol) -> Flow<()> {
        match (pattern, symbol) {
            (Pattern::Slot(slot), symbol) => self.frame.set(*slot, symbol),
            (Pattern::Tuple(patterns), Symbol::Known(value)) if value.length() == patterns.len() => {
                for (pattern, part) in patterns.iter().zip(&value.parts()) {
                    self.bind(pattern, Symbol::Known(part.copy()))?;
                }
            }
            (Pattern::Tuple(patterns), whole) => {
                for (pattern, part) in patterns.iter().zip(self.unpack(&whole, patterns.len())?) {
                    self.bind(pattern, part)?;
                }
            }
        }
        Ok(())
    }

    /// Binds a loop's variables for one round.
    fn round<T>(
        &mut self,
        pattern: &Pattern,
        (round, item): (usize, &Symbol),
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let outer = self.coordinates.len();
        item.known().inspect(|value| add_coordinates(value, &mut self.coordinates));
        let result = self.bind(pattern, item.clone()).and_then(|()| {
            let label = self.surroundings.is_some().then(|| self.round_label(pattern, round));
            self.surroundings.iter_mut().zip(label).for_each(|(around, label)| around.rounds.push(label));
            let result = body(self);
            self.surroundings.iter_mut().for_each(|around| _ = around.rounds.pop());
            result
        });
        self.coordinates.truncate(outer);
        result
    }

    fn guard(&mut self) -> Term {
        self.guard_from(0)
    }

    fn guard_from(&mut self, depth: usize) -> Term {
        self.terms.all(self.conditions[depth..].iter().copied())
    }

    fn state(&mut self, role: Role, term: Term, span: Span) {
        let origin = Rc::new(Origin { span, coordinates: self.coordinates.clone(), label: None });
        self.statements.push(Statement { role, term, origin });
    }

    /// Makes a rule of each part of an `and` or an `all`, and gives the whole. `part` is the nearest such part of an `and`.
    fn require(&mut self, condition: &Expr, span: Span, part: Option<Span>) -> Flow<Term> {
        match &condition.kind {
            Kind::And(both) => {
                let first = self.require(&both[0], span, Some(both[0].span))?;
                if first == FALSE {
                    return Ok(first);
                }
                self.premises.push(first);
                let second = self.require(&both[1], span, Some(both[1].span));
                self.premises.pop();
                if let Err(Exit::Dead) = second { Ok(first) } else { Ok(self.terms.all([first, second?])) }
            }
            Kind::Gather(Fold::All, _, loops) if !self.is_plain(condition) => {
                let whole = self.gather(Fold::All, loops, Some((span, part)))?;
                self.term(&whole)
            }
            _ => {
                let earlier_tables = self.cases.blanks.len();
                let whole = self.condition(condition)?;
                let guard = self.guard_with_values(earlier_tables);
                let origin =
                    Rc::new(Origin { span, coordinates: self.coordinates.clone(), label: self.label(span, part) });
                for conjunct in self.terms.conjuncts(whole) {
                    let term = self.terms.implies(guard, conjunct);
                    self.statements.push(Statement { role: Role::Rule, term, origin: origin.clone() });
                }
                Ok(whole)
            }
        }
    }

    /// The guard of a rule that has made the tables after so many. Where an earlier part is false and one of them has no value,
    /// the rule is taken to hold, so that no clash rests on a value that was made up.
    fn guard_with_values(&mut self, earlier_tables: usize) -> Term {
        let guard = self.guard();
        let is_blank = self.terms.any(self.cases.blanks.split_off(earlier_tables));
        if is_blank == FALSE {
            return guard;
        }
        let is_needed = self.terms.all(self.premises.clone());
        let counts = self.terms.implies(is_blank, is_needed);
        self.terms.all([guard, counts])
    }

    fn score(&mut self, amount: &Symbol, span: Span) -> Flow<()> {
        let amount = amount.term(self.terms).ok_or_else(large_score)?;
        let guard = self.guard();
        let (offset, parts) = self.terms.summands(amount);
        for &(part, times) in parts.iter().chain([&(TRUE, offset)]) {
            let scaled = self.terms.sum(0, [(part, times)]);
            let term = self.terms.product(guard, scaled);
            self.state(Role::Score, term, span);
        }
        Ok(())
    }
}
