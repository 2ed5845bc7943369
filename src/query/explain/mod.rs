//! Describes a problem: its parameters and asks, its models' keys and plans, and what runs natively.

mod plans;

use super::derived::derivation;
use super::learning::likely_instance;
use super::space::Needs;
use super::tiering::{FIRST_ALLOWANCE, Kernels};
use super::{Context, Subject};
use crate::base::diagnostic::{Outcome, abridge, plural};
use crate::base::tuning::{Deriving, Racing};
use crate::contract::{Schedule, Task};
use crate::eval::Evaluator;
use crate::ir::{Body, Expr, FunctionId, GlobalId, Kind, Model, ModelId, Role};
use crate::kernel::{Compiler, Job, Obstacle, is_too_long};
use crate::rules::Derivation;
use crate::value::Value;
use plans::plans_in_file;

/// How many of a loop's steps are tried, as each may be lowered differently.
const STEPS_TRIED: usize = 400;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    ForUsers,
    /// With the typed program, and the integer form of each transition and `memo fn`.
    WithCode,
}

pub fn explain(context: Context, detail: Detail) -> Outcome<String> {
    let evaluator = context.evaluator;
    let program = &evaluator.program;
    let mut sections = vec![
        program.doc.clone(),
        values(evaluator, Role::Parameter, "Parameters"),
        values(evaluator, Role::Ask, "Asks"),
    ];
    for (id, model) in program.models.entries() {
        sections.push(match example_instance(evaluator, id)? {
            Some(instance) => describe_model(context, &Subject::of(&instance)?, detail)?,
            None => {
                format!("Model {}\n  its layout depends on arguments that are known only while running; give some with `--model`", model.name)
            }
        });
    }
    let functions = program.functions.entries().filter(|(_, function)| !function.helper);
    let functions = functions.map(|(id, _)| describe_function(context, id, detail));
    sections.push(functions.collect::<Outcome<Vec<_>>>()?.join("\n"));
    if detail == Detail::WithCode {
        sections.push(format!("The typed program{}", indented(&program.to_string())));
    }
    sections.retain(|section| !section.is_empty());
    evaluator.watch.check().map(|()| sections.join("\n\n"))
}

pub fn explain_model(context: Context, id: GlobalId) -> Outcome<String> {
    let subject = Subject::of_named(&context.evaluator.global(id)?)?;
    describe_model(context, &subject, Detail::ForUsers)
}

fn describe_function(context: Context, id: FunctionId, detail: Detail) -> Outcome<String> {
    let evaluator = context.evaluator;
    let function = &evaluator.program.functions[id];
    let general = failing_native(&function.body.expr);
    if function.memo.is_none() {
        return Ok(format!("Fn {}: {general}", function.name));
    }
    let table = if evaluator.memo(id)?.flat_table().is_some() { "a flat table" } else { "a hash table" };
    let engine = match Compiler::function_listing(context.surroundings(FIRST_ALLOWANCE), id)? {
        Ok(code) if detail == Detail::WithCode => format!("native{}", indented(&code)),
        Ok(_) => "native".to_owned(),
        Err(obstacle) => format!("{general}, as {}", hindrance(evaluator, obstacle)),
    };
    Ok(format!("Memo fn {}: {table}, {engine}", function.name))
}

/// What runs the code if native code does not.
fn failing_native(code: &Expr) -> &'static str {
    if is_too_long(code) { "evaluator (too long to compile)" } else { "general code" }
}

fn indented(code: &str) -> String {
    code.lines().map(|line| format!("\n    {line}")).collect()
}

fn values(evaluator: &Evaluator, role: Role, title: &str) -> String {
    let mut lines = Vec::new();
    for (id, global) in evaluator.program.globals.entries().filter(|(_, global)| global.role == role) {
        let value = (role == Role::Parameter).then(|| evaluator.global(id).ok()).flatten();
        let value =
            value.map(|value| format!(" = {}", abridge(&evaluator.brief(&global.ty, &value), 60))).unwrap_or_default();
        lines.push(format!("  {}: {}{value}", global.name, evaluator.program.type_name(&global.ty)));
        lines.extend(global.doc.lines().map(|line| format!("      {line}")));
    }
    if lines.is_empty() { String::new() } else { format!("{title}\n{}", lines.join("\n")) }
}

/// The first instance of a model in the file's values whose arguments need no variable.
pub fn example_instance(evaluator: &Evaluator, model: ModelId) -> Outcome<Option<Value>> {
    fn search<'e>(expr: &'e Expr, model: ModelId, found: &mut Vec<&'e Expr>) {
        let mut bound = Vec::new();
        let mut is_free = |inner: &Expr| match &inner.kind {
            Kind::Gather(_, slot, _) => {
                bound.push(*slot);
                false
            }
            Kind::Local(slot) => bound.first().is_none_or(|first| slot < first),
            _ => false,
        };
        if matches!(expr.kind, Kind::Instance(id, _) if id == model) && !expr.contains(&mut is_free) {
            found.push(expr);
        }
        expr.each_child(&mut |child| search(child, model, found));
    }
    let program = &evaluator.program;
    if program.models[model].formals.is_empty() {
        return evaluator.instantiate(model, Vec::new()).map(Some);
    }
    for body in
        program.globals.iter().map(|global| &global.body).chain(program.tests.iter().map(|test| &test.condition))
    {
        let mut found = Vec::new();
        search(&body.expr, model, &mut found);
        if let Some(expr) = found.first() {
            return evaluator.run_with(expr, std::iter::repeat_n(crate::value::NOTHING, body.slots), &[]).map(Some);
        }
    }
    Ok(None)
}

fn hindrance(evaluator: &Evaluator, Obstacle { span, reason }: Obstacle) -> String {
    let sources = &evaluator.program.sources;
    match span.and_then(|span| Some((span, sources.text(span).lines().next()?))) {
        Some((span, text)) if text.trim() == "{" => format!("{reason} (line {})", sources.line(span)),
        Some((span, text)) => format!("{reason} (line {}: {})", sources.line(span), abridge(text, 50)),
        None => reason.to_owned(),
    }
}

fn describe_model(context: Context, subject: &Subject, detail: Detail) -> Outcome<String> {
    let evaluator = context.evaluator;
    let model = subject.model(evaluator);
    if model.rules.is_some() {
        // Clause learning could take as long as the answer.
        let settings = Deriving { racing: Racing::Sweep, ..context.tuning().deriving };
        return describe_rules(
            context,
            &subject.clone().swept_as(Derivation::of(evaluator, &subject.instance, &settings)?),
        );
    }
    let effects = model.effects;
    let needs = Needs {
        scores: effects.scores,
        chances: effects.rolls,
        marks: effects.marks || effects.weighs.is_some(),
        lanes: !effects.rolls,
        ..Needs::PLAIN
    };
    let guessed = likely_instance(context, subject, needs)?;
    let instance = guessed.as_ref().unwrap_or(&subject.instance);
    let format = &needs.key_format(context.evaluator, instance)?;
    let kind = match () {
        _ if model.game.is_some() => "a game".into(),
        _ if model.is_sweep() => match Schedule::length(&instance.schedule) {
            u128::MAX => "a sweep of over 10^38 steps".to_owned(),
            steps => format!("a sweep of {steps} steps"),
        },
        _ => "a graph".into(),
    };
    let mut lines =
        vec![format!("Model {}: {kind}, with keys of {}", model.name, plural(instance.layout.width, "word"))];
    let name_width = model.fields.iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
    for (number, field) in model.fields.iter().enumerate() {
        let held = instance.layout.held(number);
        let note = match format.lanes() {
            Some(lanes) if field.tally => format!(" (counted outside the key, in {} lanes)", lanes.count()),
            _ if held.is_interned() => " (interned)".into(),
            _ if *held != instance.layout.domains[number] => " (a first guess)".into(),
            _ => String::new(),
        };
        let padding = " ".repeat(name_width.saturating_sub(field.name.chars().count()));
        lines.push(format!("  {}{padding}  {}{note}", field.name, instance.layout.describe(number)));
    }
    let kernels = Kernels { context, subject: crate::kernel::Subject { instance, format, wants: needs.wants(format) } };
    lines.extend(describe_jobs(kernels, model, detail)?);
    lines.extend(plans_in_file(context, subject)?);
    Ok(lines.join("\n"))
}

fn describe_rules(context: Context, subject: &Subject) -> Outcome<String> {
    let evaluator = context.evaluator;
    let model = subject.model(evaluator);
    let Derivation { sweep, account, .. } = derivation(&subject.instance).ok_or_else(super::mismatch)?;
    let lanes: i64 = sweep.tallies.iter().map(|(_, top)| top + 1).product();
    let mut lines = vec![format!(
        "Model {}: rules, as a sweep of {} on native tables, with keys of {}{}",
        model.name,
        plural(sweep.steps.len(), "step"),
        plural(sweep.bits, "bit"),
        if lanes > 1 { format!(" and {lanes} lanes") } else { String::new() },
    )];
    let written = Subject::of(&subject.value)?.instance;
    for (field, domain) in model.fields.iter().zip(&written.layout.domains) {
        lines.push(format!("  unknown {}: {}", field.name, abridge(&domain.to_string(), 80)));
    }
    lines.extend(
        account.iter().flat_map(|account| account.lines(&evaluator.program.sources)).map(|line| format!("  {line}")),
    );
    lines.extend(plans_in_file(context, subject)?);
    Ok(lines.join("\n"))
}

/// A line for each transition and probe as written, which says what runs it.
fn describe_jobs(kernels: Kernels, model: &Model, detail: Detail) -> Outcome<Vec<String>> {
    let evaluator = kernels.context.evaluator;
    let instance = kernels.subject.instance;
    let mut written: Vec<(String, &Body, Vec<Job>)> = Vec::new();
    for (number, step) in model.steps.iter().enumerate() {
        let own = (0..instance.steps.len()).filter(|&step| instance.steps[step].0 == number).take(STEPS_TRIED);
        let line = evaluator.program.sources.line(step.body.expr.span);
        written.push((format!("step on line {line}"), &step.body, own.map(Job::Step).collect()));
    }
    for (number, action) in model.moves.iter().enumerate() {
        written.push((format!("move {}", action.name), &action.body, vec![Job::Moves(number..number + 1)]));
    }
    written.extend(
        model.symmetries.first().map(|body| ("symmetry".to_owned(), body, vec![Job::Images(model.symmetries.len())])),
    );
    for (task, name) in [(Task::Goal, "goal"), (Task::Estimate, "estimate"), (Task::Judge, "turn, win and draw")] {
        written.extend(model.probe(task).map(|body| (name.to_owned(), body, vec![Job::Probe(task)])));
    }
    let mut lines = Vec::new();
    for (name, body, jobs) in written {
        let engine = describe_engine(kernels, body, &jobs)?;
        let mut line = format!("  {name}: {engine}");
        if let (Detail::WithCode, Some(job)) = (detail, jobs.first())
            && let Ok(code) =
                Compiler::kernel_listing(kernels.context.surroundings(FIRST_ALLOWANCE), kernels.subject, job)?
        {
            line += &indented(&code);
        }
        lines.push(line);
    }
    Ok(lines)
}

/// What runs the slowest of the jobs.
fn describe_engine(kernels: Kernels, body: &Body, jobs: &[Job]) -> Outcome<String> {
    let evaluator = kernels.context.evaluator;
    let mut runtime_call = None;
    for job in jobs {
        match kernels.compile(job)? {
            Ok(kernel) => runtime_call = runtime_call.or(kernel.first_runtime_call()),
            Err(obstacle) => {
                return Ok(format!("{}, as {}", failing_native(&body.expr), hindrance(evaluator, obstacle)));
            }
        }
    }
    let with_runtime_call =
        |span| hindrance(evaluator, Obstacle { span: Some(span), reason: "native, calling general code" });
    Ok(runtime_call.map_or("native".into(), with_runtime_call))
}
