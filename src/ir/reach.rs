//! What a model's transitions and probes may use, through any calls.

use super::{Domain, Expr, FunctionId, GlobalId, Kind, Model, Program};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Reach {
    /// With those that the fields' domains use.
    pub globals: BTreeSet<GlobalId>,
    /// Whether it has a question, an instance or a `memo fn`, whose results are kept by the evaluator that runs it.
    pub keeps_results: bool,
    functions: BTreeSet<FunctionId>,
}

impl Reach {
    pub fn of(program: &Program, model: &Model) -> Reach {
        let transitions = model.steps.iter().map(|step| &step.body).chain(model.moves.iter().map(|each| &each.body));
        let rules = model.game.iter().flat_map(|game| [&game.turn, &game.judge]);
        let bounds = model.estimate.iter().map(|estimate| &estimate.bound);
        let mut waiting: Vec<&Expr> =
            transitions.chain(rules).chain(&model.goal).chain(bounds).map(|body| &body.expr).collect();
        model.fields.iter().for_each(|field| add_code(&field.bounds.domain, &mut waiting));
        let mut reach = Reach::default();
        while let Some(expr) = waiting.pop() {
            match expr.kind {
                Kind::Global(id) => _ = reach.globals.insert(id),
                Kind::Ask(..) | Kind::Instance(..) => reach.keeps_results = true,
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
        Domain::Named(values) => code.push(values),
        Domain::Copies { item, count: expr } | Domain::Each { item, rounds: expr, .. } => {
            code.push(expr);
            add_code(item, code);
        }
        Domain::Tuple(parts) => parts.iter().for_each(|part| add_code(part, code)),
        Domain::Subset(item) => add_code(item, code),
        Domain::AnyInt | Domain::Any(_) => {}
    }
}
