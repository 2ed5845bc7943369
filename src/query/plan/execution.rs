//! A plan as it is followed: which method is at work, and which have been abandoned.

use super::{Ask, Facts, ModelKind, Plan, PlanStep, plan};
use crate::base::events::Abandoned;
use crate::base::usage::Technique;
use crate::contract::{Method, Methods};
use crate::query::space::dense_format;
use crate::query::{Context, Subject};
use std::cell::{Cell, RefCell};

pub struct Execution {
    pub plan: Plan,
    /// The methods that have given way since the latest new beginning.
    passed: Cell<Methods>,
    /// A rival that has given the answer.
    winner: Cell<Option<Method>>,
    abandoned: RefCell<Vec<Abandoned>>,
}

impl Facts {
    /// Those of the model. The question's own are all false.
    pub(in crate::query) fn of(context: Context, subject: &Subject) -> Facts {
        let model = subject.model(context.evaluator);
        let kind = match () {
            _ if model.is_sweep() => {
                ModelKind::Sweep { steps: crate::contract::Schedule::length(&subject.instance.schedule) }
            }
            _ if model.game.is_some() => ModelKind::Game,
            _ => ModelKind::Graph,
        };
        Facts {
            kind,
            rolls: model.effects.rolls,
            weighs: model.effects.weighs.is_some(),
            has_rules: model.rules.is_some(),
            has_lanes: dense_format(&subject.instance, model).is_some(),
            has_one_counter: subject.instance.layout.counters() == 1,
            has_symmetry: !model.symmetries.is_empty(),
            has_modulus: false,
            has_costs: false,
            is_monotone: false,
            has_estimate: false,
            has_preferences: false,
            long_loop: context.tuning().squared_rounds,
        }
    }
}

impl Context<'_> {
    /// Does `work` by the plan for this question, unless it is part of one that has a plan already.
    pub(in crate::query) fn planned<T>(self, ask: Ask, facts: Facts, work: impl FnOnce(Context) -> T) -> T {
        let own = self.execution.is_none().then(|| Execution::new(plan(ask, facts)));
        work(Context { execution: self.execution.or(own.as_ref()), ..self })
    }

    /// The method whose turn it is.
    pub(in crate::query) fn method(self) -> Option<Method> {
        Some(self.execution?.current(self.is_in_layers())?.method)
    }
}

impl Execution {
    fn new(plan: Plan) -> Execution {
        let optional = [
            (Technique::Lanes, Method::Lanes),
            (Technique::Polynomials, Method::Polynomials),
            (Technique::Tabulation, Method::Tabulation),
            (Technique::DepthFirst, Method::DepthFirst),
            (Technique::SideBeam, Method::SideBeam),
            (Technique::Deepening, Method::IdaStar),
            (Technique::AlphaBeta, Method::AlphaBeta),
        ];
        let turned_off = optional.into_iter().filter(|(technique, _)| !technique.is_on()).map(|(_, method)| method);
        Execution {
            plan,
            passed: Cell::new(turned_off.collect()),
            winner: Cell::new(None),
            abandoned: RefCell::default(),
        }
    }

    fn steps(&self, is_in_layers: bool) -> impl Iterator<Item = &PlanStep> {
        let steps = if is_in_layers { self.plan.in_layers.as_slice() } else { &self.plan.in_memory };
        steps.iter().filter(|step| !self.passed.get().has(step.method))
    }

    /// Those that may still be used.
    pub fn methods(&self, is_in_layers: bool) -> Methods {
        self.steps(is_in_layers).map(|step| step.method).collect()
    }

    pub fn current(&self, is_in_layers: bool) -> Option<PlanStep> {
        let is_at_work =
            |step: &&PlanStep| self.winner.get().map_or(!step.method.is_rival(), |winner| step.method == winner);
        self.steps(is_in_layers).find(is_at_work).copied()
    }

    pub fn abandon(&self, method: Method, reason: &str) {
        debug_assert!(self.plan.in_memory.iter().any(|step| step.method == method), "{method:?} is not in the plan");
        if !self.passed.replace(self.passed.get().with(method)).has(method) {
            self.note(method.name(), reason);
        }
    }

    pub fn won_by(&self, rival: Method) {
        debug_assert!(self.methods(false).has(rival), "{rival:?} is not in the plan");
        if let Some(listing) = self.current(false) {
            self.note(listing.method.name(), "a rival had the answer first");
        }
        self.winner.set(Some(rival));
    }

    /// What [`Execution::begin_again`] can go back to.
    pub fn place(&self) -> Methods {
        self.passed.get()
    }

    /// Gives up something other than a method, and with it all that has been done since `place`.
    pub fn begin_again(&self, place: Methods, what: &str, reason: &str) {
        self.note(what, reason);
        self.passed.set(place);
        self.winner.set(None);
    }

    fn note(&self, what: &str, reason: &str) {
        self.abandoned.borrow_mut().push(Abandoned { what: what.to_owned(), reason: reason.to_owned() });
    }

    /// Those since the last call.
    pub fn take_abandoned(&self) -> Vec<Abandoned> {
        self.abandoned.take()
    }
}
