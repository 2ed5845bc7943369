//! Random rules that can't all hold. Each clash must have no run, and have one without any one member.

use super::code::Writer;
use super::forms::Type;
use super::values::V;
use super::{combinations, deriving, model, unknowns};
use crate::expressions::Generator;
use crate::harness::Outcomes;
use proptest::prelude::*;
use std::cell::RefCell;
use trellis::unstable::Tuning;
use trellis::{Event, Session, Settings};

/// What a member's text begins and ends with, and whether it holds for each value of the unknowns.
type Member = (String, String, Vec<bool>);

fn has_run<'m>(members: impl Iterator<Item = &'m Member> + Clone, values: usize) -> bool {
    (0..values).any(|place| members.clone().all(|member| member.2[place]))
}

fn named<'m>(members: &'m [Member], text: &str) -> Vec<&'m Member> {
    let is_named = |(start, end, _): &&Member| {
        text.split(['\n', '"']).map(str::trim).any(|line| line.starts_with(start) && line.ends_with(end))
    };
    members.iter().filter(is_named).collect()
}

pub fn hold(generator: &mut Generator, outcomes: &Outcomes) -> Result<(), TestCaseError> {
    let mut writer = Writer { generator, names: Vec::new(), is_careless: false };
    let (mut lines, domains) = unknowns(&mut writer);
    let values = combinations(&domains);
    let mut members: Vec<Member> = Vec::new();
    writer.names.push(("k".into(), Type::Int));
    let spare = writer.generator.below(3);
    for rule in 0..30 {
        let depth = 1 + writer.generator.below(2);
        let condition = writer.code(Type::Bool, depth);
        let holds = |k: i64, own: &Vec<V>| Some((condition.value)(&[&own[..], &[V::Int(k)]].concat())?.holds());
        let round = |k| {
            Some((
                format!("Rule {rule}: "),
                format!("k = {k}"),
                values.iter().map(|own| holds(k, own)).collect::<Option<_>>()?,
            ))
        };
        let rounds: Option<Vec<Member>> = (0..2).map(round).collect();
        let is_over = !has_run(members.iter().rev().skip(2 * spare), values.len());
        // Most rules that can never hold are left out.
        if let Some(rounds) =
            rounds.filter(|rounds| !is_over && (rounds.iter().all(|own| own.2.contains(&true)) || rule == 20))
        {
            members.extend(rounds);
            lines.push(format!("## Rule {rule}.\n  for k in 0..2 {{ require ({}) == true }}", condition.text));
        }
    }
    let text = model(&lines) + "ask clashing = clash(M)\nask total = count(M)";
    let warnings = RefCell::new(String::new());
    let listen = |event: &Event| {
        if let Event::Warning(warning) = event {
            warnings.borrow_mut().push_str(warning);
        }
    };
    let deriving = deriving(generator);
    let settings = Settings::new().tuning(Tuning { deriving, ..Tuning::STANDARD }).on_event(listen);
    let failure = |error| TestCaseError::fail(format!("with {deriving:?}, on\n{text}\n{error}"));
    let session = Session::parse("random.problem", &text, &settings).map_err(failure)?;
    let answer = session.ask("clashing", &settings).map_err(failure)?.to_string();
    session.ask("total", &settings).map_err(failure)?;
    outcomes.usage.include(&session.usage().unwrap());
    let report = format!("with {deriving:?}, on\n{text}\ngave {answer} and {}", warnings.borrow());
    if has_run(members.iter(), values.len()) {
        prop_assert!(answer == "[]", "{}", report);
        outcomes.refused();
        return Ok(());
    }
    let without = |all: &[&Member], dropped: &Member| {
        has_run(all.iter().copied().filter(|&own| !std::ptr::eq(own, dropped)), values.len())
    };
    let warning = warnings.borrow().clone();
    let notes: Vec<&str> = warning.rsplit("= note: ").take(2).collect();
    for clash in [&answer, notes[1]].map(|text| named(&members, text)) {
        prop_assert!(!has_run(clash.iter().copied(), values.len()), "it has a run, {}", report);
        prop_assert!(clash.iter().all(|member| without(&clash, member)), "it is not least, {}", report);
    }
    let all: Vec<&Member> = members.iter().collect();
    let culprits: Vec<&Member> = members.iter().filter(|member| without(&all, member)).collect();
    let is_every_one = notes[0].starts_with("without it") || notes[0].contains("of them");
    prop_assert_eq!(named(&members, notes[usize::from(is_every_one)]), culprits, "{}", report);
    outcomes.answered();
    Ok(())
}
