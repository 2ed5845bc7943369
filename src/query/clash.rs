//! Why a model of rules has no run: the question `clash`, and the warning.

use super::{Context, Subject};
use crate::base::diagnostic::{Fault, Outcome, fault, internal};
use crate::base::source::Span;
use crate::base::watch::Phase;
use crate::rules::{Clash, Grounded, Unfinished};
use crate::value::Value;

/// The topic of the warning that a model of any kind has no run.
pub const NO_RUNS: &str = "no runs";

/// The work that a warning may take, which is some tenths of a second.
const WARNING_WORK: u64 = 2_000_000;
/// The most rules that it lists of a clash, and of those that may be the one at fault.
const LISTED: usize = 12;
const LISTED_CULPRITS: usize = 100;

fn with_rules<T>(
    context: Context,
    subject: &Subject,
    allowance: Option<u64>,
    work: impl FnOnce(Clash) -> Outcome<T>,
) -> Outcome<T> {
    let Context { evaluator, runtime, .. } = context;
    let _seeking = runtime.watch.enter(Phase::WorkingOnRules);
    let settings = &context.tuning().deriving;
    let grounded = Grounded::labelled(evaluator, &Subject::of(&subject.value)?.instance, settings)?;
    work(Clash::new(&grounded, allowance, settings, &runtime.watch, &runtime.usage)?)
}

pub fn clash(context: Context, subject: &Subject) -> Outcome<Value> {
    with_rules(context, subject, None, |mut rules| {
        let members = rules.least()?.map_err(|Unfinished| internal("a search without a limit gave up"))?;
        Ok(Value::list(members.into_iter().map(|member| Value::text(rules.member(member).text))))
    })
}

fn listed(rules: &Clash, members: &[usize], most: usize) -> String {
    let mut lines: Vec<String> = members.iter().take(most).map(|&member| rules.member(member).text).collect();
    lines.extend((members.len() > most).then(|| format!("and {} more", members.len() - most)));
    lines.iter().map(|line| format!("\n  {line}")).collect()
}

/// Warns once for each model. `impossible` is a rule that narrowing has left with no way to hold.
pub fn warn_of_clash(context: Context, subject: &Subject, impossible: Option<Span>) -> Outcome<()> {
    if context.is_news(subject.instance.model, NO_RUNS)? {
        context.warn(&*warning(context, subject, impossible)?);
    }
    Ok(())
}

fn warning(context: Context, subject: &Subject, impossible: Option<Span>) -> Outcome<Fault> {
    let model = subject.model(context.evaluator);
    let warning = fault(format!("no values meet all the rules of `{}`", model.name));
    let ask = "the question `clash` gives a whole list of rules that can't all hold";
    with_rules(context, subject, Some(WARNING_WORK), |mut rules| {
        let members = match (rules.least()?, impossible) {
            (Ok(members), _) => members,
            (Err(Unfinished), Some(span)) => {
                return Ok(warning.at(span).note("the others leave this one no way to hold").help(ask));
            }
            (Err(Unfinished), None) => return Ok(warning.at(model.span).help(ask)),
        };
        let &first = members.first().ok_or_else(|| internal("the sweep and the clauses disagree about a run"))?;
        let mut culprits = Vec::new();
        let mut is_whole = true;
        for &member in &members {
            match rules.is_culprit(member)? {
                Ok(is_culprit) => culprits.extend(is_culprit.then_some(member)),
                Err(Unfinished) => is_whole = false,
            }
        }
        let heading = if members.len() == 1 {
            "this can never hold"
        } else {
            "these can't all hold, though they can without any one"
        };
        let warning = warning
            .at(rules.member(culprits.last().copied().unwrap_or(first)).span)
            .note(format!("{heading}:{}", listed(&rules, &members, LISTED)));
        let warning = match culprits.len() {
            0 if is_whole => warning.note("no single rule is to blame, as dropping any one leaves another clash"),
            0 => warning,
            1 if members.len() == 1 => warning.note("without it there is a solution"),
            all if all == members.len() && all <= LISTED => warning.note("dropping any one of them gives a solution"),
            _ => warning.note(format!(
                "dropping any one of these gives a solution:{}",
                listed(&rules, &culprits, LISTED_CULPRITS)
            )),
        };
        Ok(if members.len() > LISTED { warning.help(ask) } else { warning })
    })
}
