//! What a model's transitions and probes may use, through any calls.

use super::{Domain, Expr, FunctionId, GlobalId, Kind, Model, ModelId, Program, Question};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Reach {
    /// With those that the fields' domains use.
    pub globals: BTreeSet<GlobalId>,
    /// Whether it has a question, an instance or a `memo fn`, whose results are kept by the evaluator that runs it.
    pub keeps_results: bool,
    /// Whether it has a question.
    pub asks: bool,
    /// Whether that may be a `trace`.
    pub traces: bool,
    functions: BTreeSet<FunctionId>,
}

impl Model {
    /// The code of its transitions and probes.
    fn behaviour(&self) -> impl Iterator<Item = &Expr> {
        let transitions = self.steps.iter().map(|step| &step.body).chain(self.moves.iter().map(|each| &each.body));
        let of_game = self.game.iter().flat_map(|game| [&game.turn, &game.judge]);
        let bounds = self.estimate.iter().flat_map(|estimate| estimate.fine.iter().chain([&estimate.bound]));
        let definitions = self.rules.iter().flat_map(|rules| &rules.definitions);
        let others = self.symmetries.iter().chain(of_game).chain(&self.goal).chain(bounds).chain(definitions);
        transitions.chain(others).map(|body| &body.expr)
    }
}

impl Program {
    /// Every expression in a model's transitions and probes and in helpers, in an order that depends on the text alone.
    pub fn model_code(&self, model: ModelId) -> Vec<&Expr> {
        let helpers = self.functions.iter().filter(|function| function.helper).map(|function| &function.body.expr);
        with_all_within(self.models[model].behaviour().chain(helpers).collect())
    }

    /// The same for the values, functions and tests.
    pub fn plain_code(&self) -> Vec<&Expr> {
        let values = self.globals.iter().map(|global| &global.body);
        let functions = self.functions.iter().map(|function| &function.body);
        let bodies = values.chain(functions).chain(self.tests.iter().map(|test| &test.condition));
        with_all_within(bodies.map(|body| &body.expr).collect())
    }
}

fn with_all_within(mut all: Vec<&Expr>) -> Vec<&Expr> {
    let mut opened = 0;
    while let Some(&expr) = all.get(opened) {
        expr.each_child(&mut |child| all.push(child));
        opened += 1;
    }
    all
}

impl Reach {
    pub fn of(program: &Program, model: &Model) -> Reach {
        let mut waiting: Vec<&Expr> = model.behaviour().collect();
        model.fields.iter().for_each(|field| add_code(&field.bounds.domain, &mut waiting));
        Reach::of_code(program, waiting)
    }

    pub fn of_code<'p>(program: &'p Program, mut waiting: Vec<&'p Expr>) -> Reach {
        let mut reach = Reach::default();
        while let Some(expr) = waiting.pop() {
            match expr.kind {
                Kind::Global(id) => _ = reach.globals.insert(id),
                Kind::Ask(ref question, _) => {
                    reach.traces |= matches!(question, Question::Trace(..));
                    reach.asks = true;
                    reach.keeps_results = true;
                }
                Kind::Instance(..) => reach.keeps_results = true,
                Kind::Call(id, _) if reach.functions.insert(id) => {
                    reach.keeps_results |= program.functions[id].memo.is_some();
                    waiting.push(&program.functions[id].body.expr);
                }
                _ => {}
            }
            expr.each_child(&mut |child| waiting.push(child));
        }
        reach
    }
}

fn add_code<'p>(domain: &'p Domain, code: &mut Vec<&'p Expr>) {
    match domain {
        Domain::Range { from, to } => code.extend([from, to]),
        Domain::Listed(expr) | Domain::Copies { count: expr, .. } | Domain::UpTo { most: expr, .. } => code.push(expr),
        Domain::Each { key, rounds, .. } => code.extend(key.iter().chain([rounds])),
        _ => {}
    }
    domain.parts().iter().for_each(|part| add_code(part, code));
}
