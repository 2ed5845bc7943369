//! Runs a file's `test` lines.

use super::settings::Runtime;
use super::{Error, Problem, Settings};
use crate::base::diagnostic::{Outcome, abridge, fault};
use crate::eval::Evaluator;
use crate::ir::{Body, Expr, Kind, Test};
use crate::query;
use crate::value::Op;

/// What became of one `test` line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// Its line in the file.
    pub line: usize,
    /// `None` for a slow test that was left out.
    pub outcome: Option<Result<(), Error>>,
}

impl Problem {
    /// Runs the file's tests, the slow ones only if `slow`, and tells `report` of each as it ends.
    pub fn test(&self, settings: &Settings, slow: bool, mut report: impl FnMut(TestResult)) {
        settings.apply(|runtime| {
            let shared = runtime.evaluator(&self.program, &self.parameters);
            for test in &self.program.tests {
                let outcome = (slow || !test.slow)
                    .then(|| self.run_test(runtime, &shared, test).map_err(|fault| self.error(fault)));
                report(TestResult { line: self.program.sources.line(test.span), outcome });
            }
        });
    }

    /// Tests that set no parameter share their values.
    fn run_test(&self, runtime: &Runtime, shared: &Evaluator, test: &Test) -> Outcome<()> {
        let mut parameters = self.parameters.clone();
        for (id, value) in &test.settings {
            parameters.push((*id, runtime.evaluator(&self.program, &parameters).run(value, &[])?));
        }
        let own = (!test.settings.is_empty()).then(|| runtime.evaluator(&self.program, &parameters));
        let evaluator = own.as_ref().unwrap_or(shared);
        let verdict =
            evaluator.check_requirements().and_then(|()| judge(evaluator, &test.condition, &test.condition.expr));
        match verdict
            .map_err(|error| error.note(format!("in the test on line {}", self.program.sources.line(test.span))))?
        {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }
}

/// The failure of a condition, with both sides of the comparison that failed.
fn judge(evaluator: &Evaluator, body: &Body, condition: &Expr) -> Outcome<Option<crate::base::diagnostic::Fault>> {
    let value = |expr: &Expr| evaluator.run_with(expr, std::iter::repeat_n(crate::value::NOTHING, body.slots), &[]);
    let failure = || fault("this test fails").at(condition.span);
    match &condition.kind {
        Kind::And(both) => judge(evaluator, body, &both[0])?
            .map_or_else(|| judge(evaluator, body, &both[1]), |failure| Ok(Some(failure))),
        Kind::Apply(op @ (Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual), sides) => {
            let values = [value(&sides[0])?, value(&sides[1])?];
            if crate::value::apply(*op, &values)?.is_true() {
                return Ok(None);
            }
            let side = |place: usize| {
                query::shown(evaluator, &sides[place].ty, &values[place]).map(|shown| abridge(&shown.inline(), 2000))
            };
            Ok(Some(failure().note(format!(" left: {}", side(0)?)).note(format!("right: {}", side(1)?))))
        }
        _ => Ok((!value(condition)?.is_true()).then(failure)),
    }
}
