//! Finds the questions that a file puts to a model, and writes out their plans for `explain`.

use crate::base::diagnostic::Outcome;
use crate::contract::Method;
use crate::engine::Wanted;
use crate::ir::{Expr, Kind, Member, ModelId, Program, Question, Type};
use crate::query::distances::distance_facts;
use crate::query::optimum::search::{Merit, search_facts};
use crate::query::plan::{Ask, Coverage, Facts, plan};
use crate::query::{Context, Subject};

/// A question as it is written, with the part of its answer that is read. Without one, the answer is printed whole.
#[derive(PartialEq)]
struct Written<'p> {
    question: &'p Question,
    /// Whether it has a `mod` or a `beam`.
    has_option: bool,
    member: Option<&'p Member>,
}

/// The question that an expression's value answers, if that is plain to see.
fn origin<'p>(program: &'p Program, expr: &'p Expr, depth: usize) -> Option<(&'p Question, &'p [Expr])> {
    match &expr.kind {
        Kind::Ask(question, operands) => Some((question, operands)),
        Kind::Global(id) if depth > 0 => origin(program, &program.globals[*id].body.expr, depth - 1),
        _ => None,
    }
}

fn questions(program: &Program, model: ModelId) -> Vec<Written<'_>> {
    fn search<'p>(program: &'p Program, expr: &'p Expr, model: ModelId, found: &mut Vec<Written<'p>>) {
        let (asked, member) = match &expr.kind {
            Kind::Ask(Question::Read(member), operands) => (origin(program, &operands[0], 8), Some(member)),
            Kind::Ask(question, operands) => (Some((question, &operands[..])), None),
            _ => (None, None),
        };
        if let Some((question, [first, rest @ ..])) = asked
            && matches!(program.resolve(&first.ty), Type::Of(own, _) if *own == model)
        {
            let has_option =
                matches!(rest.first(), Some(Expr { kind: Kind::Apply(_, given), .. }) if !given.is_empty());
            found.push(Written { question, has_option, member });
        }
        expr.each_child(&mut |child| search(program, child, model, found));
    }
    let mut found = Vec::new();
    let bodies = program.globals.iter().map(|global| &global.body).chain(program.functions.iter().map(|own| &own.body));
    bodies.for_each(|body| search(program, &body.expr, model, &mut found));
    // An answer of which some part is read is seldom printed too.
    let read: Vec<&Question> = found.iter().filter(|own| own.member.is_some()).map(|own| own.question).collect();
    found.retain(|own| own.member.is_some() || !read.iter().any(|&question| std::ptr::eq(question, own.question)));
    found
}

/// A heading for the question, and what is planned for it, unless it needs no method.
fn asked(context: Context, subject: &Subject, written: &Written) -> Outcome<Option<(String, Ask, Facts)>> {
    let &Written { question, has_option, member } = written;
    let plain = Facts::of(context, subject);
    let counted = Facts { has_modulus: has_option, ..plain };
    let with_dice = |name: &str| match member {
        Some(Member::Values | Member::Policy) => (format!("{name}.values"), Ask::Actions(Coverage::EveryState), plain),
        Some(Member::BestMoves) | None => (format!("{name}.best_moves"), Ask::Actions(Coverage::Start), plain),
        Some(_) => (format!("{name}.value"), Ask::Worth(Coverage::Start), plain),
    };
    let best = |name: &str, merit: Merit| {
        if plain.rolls {
            return Ok(Some(with_dice(name)));
        }
        let facts = search_facts(context, subject, merit)?;
        let (part, ask) = match member {
            _ if has_option => (" with a beam", Ask::Beam),
            Some(Member::Found) => (".found", Ask::Best(Wanted::Existence)),
            Some(Member::Value | Member::Bound | Member::Proved) => (".value", Ask::Best(Wanted::Cost)),
            Some(Member::AnyRun) => (".any_run", Ask::Best(Wanted::AnyRun)),
            Some(Member::Ties) => (".ties", Ask::Best(Wanted::Ties)),
            Some(Member::Runs) => (".runs", Ask::Best(Wanted::AllRuns)),
            Some(Member::Marginals) => (".marginals", Ask::Best(Wanted::AllRuns)),
            Some(Member::Ranked) => (".ranked", Ask::Ranked),
            _ => (".run", Ask::Best(Wanted::FirstRun)),
        };
        Ok(Some((format!("{name}{part}"), ask, facts)))
    };
    let (name, ask, facts) = match question {
        Question::Count => ("count", Ask::Count, counted),
        Question::Terms => ("terms", Ask::Terms, counted),
        Question::Scores { .. } => ("scores", Ask::Scores, counted),
        Question::Endings { .. } if subject.model(context.evaluator).rules.is_some() => ("endings", Ask::Runs, plain),
        Question::Endings { .. } => ("endings", Ask::Endings, counted),
        Question::TotalScore { .. } => ("total_score", Ask::TotalScore, counted),
        Question::Marginals { .. } => ("marginals", Ask::Marginals, counted),
        Question::Runs if member == Some(&Member::At) => ("runs[k]", Ask::FirstRuns, plain),
        Question::Runs => ("runs", Ask::Runs, plain),
        Question::Solutions => ("solutions", Ask::Solutions, plain),
        Question::Unique => ("unique", Ask::Unique, plain),
        Question::Possible => ("possible", Ask::Possible, plain),
        Question::Forced => ("forced", Ask::Forced, plain),
        Question::Clash => ("clash", Ask::Clash, plain),
        Question::Sample => ("sample", Ask::Sample, plain),
        Question::Layers => ("layers", Ask::Layers, plain),
        Question::Distances => ("distances", Ask::Distances, distance_facts(context, subject)?),
        Question::Probability { .. } => ("probability", Ask::Probability, plain),
        Question::Expected { .. } => ("expected", Ask::Worth(Coverage::Start), plain),
        Question::Minimize { .. } => return best("minimize", Merit::LeastScore),
        Question::Maximize { .. } => return best("maximize", Merit::MostScore),
        Question::Shortest { .. } => return best("shortest", Merit::FewestMoves),
        Question::BestChance { .. } => return best("best_chance", Merit::BestChance),
        Question::WorstChance { .. } => return best("worst_chance", Merit::WorstChance),
        Question::Solve { .. } if member == Some(&Member::Positions) => ("solve.positions", Ask::Layers, plain),
        Question::Solve { .. } if plain.rolls => return Ok(Some(with_dice("solve"))),
        Question::Solve { .. } => match member {
            Some(Member::Plies) => ("solve.plies", Ask::Plies, plain),
            Some(Member::Values | Member::PliesFrom) | None => ("solve.values", Ask::Values, plain),
            Some(_) => ("solve.value", Ask::Verdict, plain),
        },
        Question::Strategy => ("strategy", Ask::Values, plain),
        Question::Replay | Question::Read(_) | Question::Trace(..) => return Ok(None),
    };
    Ok(Some((if facts.has_modulus { format!("{name} with mod") } else { name.to_owned() }, ask, facts)))
}

/// The lines for each different question that the file's values and functions put to this model.
pub fn plans_in_file(context: Context, subject: &Subject) -> Outcome<Vec<String>> {
    let mut headings = Vec::new();
    let mut lines = Vec::new();
    for written in questions(&context.evaluator.program, subject.instance.model) {
        let Some((heading, ask, facts)) = asked(context, subject, &written)? else { continue };
        if headings.contains(&heading) {
            continue;
        }
        lines.push(format!("  Plan for {heading}"));
        if facts.has_rules && plan(ask, facts).in_memory[0].method != Method::ClauseLearning {
            lines.push(
                "    first, if the sweep seems large: clause learning, in case the runs are few enough to list".into(),
            );
        }
        if facts.has_estimate || facts.has_preferences {
            lines.push(
                "    before and after: a check of `estimate` and `prefer`; a small model may do without them".into(),
            );
        }
        if facts.has_estimate && matches!(ask, Ask::Best(wanted) if wanted > Wanted::AnyRun) {
            let first = plan(Ask::Best(Wanted::AnyRun), facts).in_memory[0];
            lines.push(format!("    first, a search of its own for the best value: {first}"));
        }
        lines.extend(plan(ask, facts).lines().into_iter().map(|line| format!("    {line}")));
        headings.push(heading);
    }
    Ok(lines)
}
