//! Runs a file's `test` lines.

use super::error::Error;
use super::session::Session;
use super::settings::Settings;
use super::state::SessionState;
use crate::base::diagnostic::{Fault, Outcome, abridge, fault};
use crate::eval::Extent;
use crate::ir::{Body, Expr, Kind, Test};
use crate::query::{self, Context, Scope};
use crate::value::{NOTHING, Op};

/// What became of one `test` line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// Its line in the file.
    pub line: usize,
    /// `None` for a slow test that was left out.
    pub outcome: Option<Result<(), Error>>,
}

impl Session {
    /// Runs the file's tests, the slow ones only if `slow`, and tells `report` of each as it ends.
    /// Tests that set no parameter share their values, but each has the whole of the memory limit.
    pub fn test(&self, settings: &Settings, slow: bool, mut report: impl FnMut(TestResult)) {
        let mut is_fresh = true;
        for (place, test) in self.outline.tests.iter().enumerate() {
            if test.is_slow && !slow {
                report(TestResult { line: test.line, outcome: None });
                continue;
            }
            let attempt = || self.call(settings, move |inner| inner.run_test(place));
            let mut outcome = attempt();
            // What filled the memory may have been left by the tests before.
            if !is_fresh && self.ran_out_of_memory() {
                outcome = attempt();
            }
            is_fresh = self.has_lost_its_work();
            report(TestResult { line: test.line, outcome: Some(outcome) });
        }
    }

    /// For the command: runs the file's test with this place, from 0, if there is one.
    #[doc(hidden)]
    pub fn test_at(&self, place: usize, settings: &Settings) -> Option<Result<(), Error>> {
        (place < self.outline.tests.len()).then(|| self.call(settings, move |inner| inner.run_test(place)))
    }
}

impl SessionState {
    fn run_test(&mut self, place: usize) -> Outcome<()> {
        let program = self.program.clone();
        let test = &program.tests[place];
        let judged = |context: Context| judge(context, &test.condition, &test.condition.expr);
        let verdict = match test.settings[..] {
            [] => self.context().and_then(judged),
            _ => self.scope_of_test(test).and_then(|scope| judged(scope.context())),
        };
        let line = program.sources.line(test.span);
        verdict.map_err(|error| error.note(format!("in the test on line {line}")))?.map_or(Ok(()), Err)
    }

    /// Each of the test's settings may use those before it.
    fn scope_of_test(&self, test: &Test) -> Outcome<Scope> {
        let mut parameters = self.parameters.clone();
        for (id, value) in &test.settings {
            let scope = Scope::new(&self.runtime, &self.program, &parameters);
            parameters.push((*id, scope.evaluator.run(value, &[])?));
        }
        self.scope_for(&parameters)
    }
}

/// The failure of a condition, with both sides of the comparison that failed.
fn judge(context: Context, body: &Body, condition: &Expr) -> Outcome<Option<Fault>> {
    let value = |expr: &Expr| context.evaluator.run_with(expr, std::iter::repeat_n(NOTHING, body.slots), &[]);
    let failure = || fault("this test fails").at(condition.span);
    match &condition.kind {
        Kind::And(both) => {
            judge(context, body, &both[0])?.map_or_else(|| judge(context, body, &both[1]), |failure| Ok(Some(failure)))
        }
        Kind::Apply(op @ (Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual), sides) => {
            let values = [value(&sides[0])?, value(&sides[1])?];
            if crate::value::apply(*op, &values)?.is_true() {
                return Ok(None);
            }
            let side = |place: usize| {
                query::shown(context, &sides[place].ty, &values[place], Extent::Whole)
                    .map(|shown| abridge(&shown.inline(), 2000))
            };
            Ok(Some(failure().note(format!(" left: {}", side(0)?)).note(format!("right: {}", side(1)?))))
        }
        _ => Ok((!value(condition)?.is_true()).then(failure)),
    }
}
