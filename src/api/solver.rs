//! Asking for values.

use super::{Answer, Error, Play, Problem};
use crate::base::diagnostic::Outcome;
use crate::eval::Evaluator;
use crate::ir::{GlobalId, Role};
use crate::{query, report};

/// Computes the values of one problem with one set of parameters. See [`Problem::solve`].
pub struct Solver<'a> {
    pub(super) problem: &'a Problem,
    pub(super) evaluator: &'a Evaluator<'a>,
}

impl<'a> Solver<'a> {
    /// The value of a parameter, an `ask`, a `let`, or an expression from [`Problem::define`].
    pub fn ask(&self, name: &str) -> Result<Answer, Error> {
        self.problem.find(name, false).and_then(|id| self.answer(id)).map_err(|fault| self.problem.error(fault))
    }

    fn answer(&self, id: GlobalId) -> Outcome<Answer> {
        let global = &self.problem.program.globals[id];
        let shown = query::shown(self.evaluator, &global.ty, &self.evaluator.global(id)?)
            .map_err(|fault| fault.at(global.body.expr.span))?;
        Ok(Answer { name: global.name.clone(), doc: global.doc.clone(), shown })
    }

    /// The parameters and asks, each model's key, and what runs natively.
    pub fn explain(&self) -> Result<String, Error> {
        query::explain::explain(self.evaluator).map_err(|fault| self.problem.error(fault))
    }

    /// One self-contained HTML page with the file's description, its parameters and `answers`.
    pub fn page(&self, title: &str, answers: &[Answer]) -> String {
        let program = &self.problem.program;
        let ids = (0..program.globals.len()).filter(|&id| program.globals[id].role == Role::Parameter);
        let parameters: Vec<Answer> = ids.filter_map(|id| self.answer(id).ok()).collect();
        let [parameters, answers] = [&parameters[..], answers].map(|list| {
            list.iter().map(|answer| (answer.name.as_str(), answer.doc.as_str(), &answer.shown)).collect::<Vec<_>>()
        });
        report::page(title, &program.doc, &parameters, &answers)
    }

    /// Starts to play the named model instance, or else the file's last game or model.
    /// `seed` decides how the dice fall.
    pub fn play(&self, name: Option<&str>, seed: u64) -> Result<Play<'a>, Error> {
        let instance = name.map(|name| self.evaluator.global(self.problem.find(name, false)?)).transpose();
        let table = instance.and_then(|instance| query::play::Table::new(self.evaluator, instance, seed));
        Ok(Play { problem: self.problem, table: table.map_err(|fault| self.problem.error(fault))? })
    }
}
