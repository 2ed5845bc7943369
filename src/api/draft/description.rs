//! What a name is, in a line of code and perhaps some words.

use super::study::Study;
use crate::base::choice::EngineChoice;
use crate::check::Meaning;
use crate::ir::{BUILTINS, ModelId, Role, Type};
use crate::query::Scope;
use std::ops::Range;

/// About a hundredth of a second, for the parameters and `let`s that a model's domains need.
const FUEL_FOR_BITS: u64 = 200_000;

/// The manual's tables say what each built-in does.
const MANUAL: [&str; 2] = [include_str!("../../../docs/builtins.md"), include_str!("../../../docs/language.md")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Parameter,
    Ask,
    Value,
    Variable,
    Function,
    Model,
    Enum,
    EnumConstant,
    Field,
    Move,
    Member,
    Test,
    Keyword,
}

pub fn sort(study: &Study, meaning: &Meaning) -> Sort {
    match *meaning {
        Meaning::Variable { .. } => Sort::Variable,
        Meaning::Global(id) if study.program.globals[id].role == Role::Parameter => Sort::Parameter,
        Meaning::Global(_) => Sort::Value,
        Meaning::Function(_) | Meaning::Builtin => Sort::Function,
        Meaning::Model(_) => Sort::Model,
        Meaning::Enum(_) => Sort::Enum,
        Meaning::EnumConstant(_) => Sort::EnumConstant,
        Meaning::Field(..) => Sort::Field,
        Meaning::Move(..) => Sort::Move,
        Meaning::Part(_) => Sort::Member,
    }
}

/// As it would be declared, with its type.
pub fn declaration(study: &Study, name: &str, meaning: &Meaning) -> String {
    let program = &study.program;
    let typed = |name: &str, ty: &Type| format!("{name}: {}", program.type_name(ty));
    let listed =
        |formals: &[(String, Type)]| formals.iter().map(|(name, ty)| typed(name, ty)).collect::<Vec<_>>().join(", ");
    let if_any =
        |formals: &[(String, Type)]| if formals.is_empty() { String::new() } else { format!("({})", listed(formals)) };
    match *meaning {
        Meaning::Variable { ref ty, mutable } => format!("{} {}", if mutable { "var" } else { "let" }, typed(name, ty)),
        Meaning::Global(id) => match &program.globals[id] {
            global if global.role == Role::Parameter => format!("param {}", typed(name, &global.ty)),
            global if global.role == Role::Ask => format!("ask {}", typed(name, &global.ty)),
            global => format!("let {}", typed(name, &global.ty)),
        },
        Meaning::Function(id) => {
            let function = &program.functions[id];
            let result = match program.resolve(&function.result) {
                Type::Unit => String::new(),
                result => format!(" -> {}", program.type_name(result)),
            };
            format!(
                "{}fn {name}({}){result}",
                if function.memo.is_some() { "memo " } else { "" },
                listed(&function.formals)
            )
        }
        Meaning::Model(id) => {
            let model = &program.models[id];
            format!("{} {name}{}", if model.game.is_some() { "game" } else { "model" }, if_any(&model.formals))
        }
        Meaning::Enum(id) => format!("enum {name} {{ {} }}", program.enums[id].constants.join(", ")),
        Meaning::EnumConstant(id) => typed(name, &Type::Enum(id)),
        Meaning::Field(id, place) => program.models[id].fields.get(place).map_or(name.to_owned(), |field| {
            format!("{} {}", program.models[id].keyword_of(field), typed(name, &field.ty))
        }),
        Meaning::Move(id, place) => {
            let model = &program.models[id];
            let sites =
                model.moves.get(place).into_iter().flat_map(|action| &action.arguments).map(|&site| &model.sites[site]);
            format!(
                "move {name}{}",
                if_any(&sites.map(|site| (site.label.clone(), site.ty.clone())).collect::<Vec<_>>())
            )
        }
        Meaning::Part(Some(ref ty)) => typed(name, ty),
        Meaning::Part(None) => name.to_owned(),
        Meaning::Builtin => {
            let forms = BUILTINS.iter().filter(|builtin| builtin.name == name);
            let forms: Vec<String> = forms.map(|builtin| format!("fn {name}{}", builtin.signature)).collect();
            if forms.is_empty() { format!("fn {name}(...)") } else { forms.join("\n") }
        }
    }
}

/// The rows of the manual's tables that are about this built-in.
pub fn manual_entry(name: &str) -> String {
    let call = format!("`{name}(");
    let rows = MANUAL
        .iter()
        .flat_map(|page| page.lines())
        .filter_map(|line| line.strip_prefix("| ")?.strip_suffix('|')?.split_once(" |"));
    let own = rows.filter(|(forms, _)| forms.contains(&call));
    own.map(|(forms, meaning)| format!("{forms}\n\n{}", meaning.trim())).collect::<Vec<_>>().join("\n\n")
}

fn bits(study: &Study, id: ModelId, field: usize) -> Option<String> {
    // A program with errors can't be run at all, and an unknown is in no key.
    if !study.errors.is_empty() || study.program.models[id].rules.is_some() {
        return None;
    }
    if !study.program.models[id].formals.is_empty() {
        return Some("Its bits depend on the model's arguments: see `trellis explain --model`.".to_owned());
    }
    study.runtime.tiering.choice.set(EngineChoice::Reference);
    let evaluator = Scope::new(&study.runtime, &study.program, &[]).evaluator;
    let layout = evaluator.fuel.speculate(FUEL_FOR_BITS, || evaluator.layout(id)).result;
    Some(match layout.and_then(Result::ok) {
        Some(layout) => format!("`{}`", layout.describe(field)),
        None => "Its bits can't be known without running the file: see `trellis explain`.".to_owned(),
    })
}

pub fn at(study: &Study, byte: usize) -> Option<(Range<usize>, String)> {
    let places = study.index.mentions.iter().filter_map(|mention| Some((mention, study.place(mention.span)?)));
    let mut own = places.filter(|(_, place)| place.path == study.path);
    let (mention, place) = own.find(|(_, place)| (place.bytes.start..=place.bytes.end).contains(&byte))?;
    let name = study.program.sources.text(mention.span);
    let defined = study.index.mentions.iter().find(|other| Some(other.span) == mention.definition);
    let meaning = if let (Meaning::Part(None), Some(defined)) = (&mention.meaning, defined) {
        &defined.meaning
    } else {
        &mention.meaning
    };
    let words = match *meaning {
        Meaning::Builtin => vec![Some(manual_entry(name))],
        Meaning::Variable { .. } | Meaning::Part(_) | Meaning::EnumConstant(_) => Vec::new(),
        Meaning::Field(id, field) => {
            vec![bits(study, id, field), mention.definition.and_then(|span| study.program.sources.comment_above(span))]
        }
        _ => vec![mention.definition.and_then(|span| study.program.sources.comment_above(span))],
    };
    let code = format!("```trellis\n{}\n```", declaration(study, name, meaning));
    Some((place.bytes, std::iter::once(code).chain(words.into_iter().flatten()).collect::<Vec<_>>().join("\n\n")))
}
