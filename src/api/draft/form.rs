//! A draft's parameters, as a form would show them.

use super::super::parameters;
use super::super::recipe::Input;
use super::study::Study;
use crate::base::choice::EngineChoice;
use crate::ir::{Global, GlobalId, Role, Type};
use crate::query::Scope;
use crate::value::Value;

/// About a twentieth of a second, for each default that is text.
const FUEL_FOR_A_DEFAULT: u64 = 1_000_000;

/// What has been typed for a parameter.
pub struct Given {
    pub name: String,
    pub text: String,
    /// With this, the text is read as the contents of a file that has this name.
    pub file: Option<String>,
}

pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub doc: String,
    /// The code of its default.
    pub default: String,
    /// All its values, if it is a bool or an enum.
    pub choices: Vec<String>,
    /// Whether it is a string or a list of strings.
    pub is_text: bool,
    /// Those of its value, if it is text and that is known.
    pub lines: Option<Vec<String>>,
    /// Why what was given can't be read.
    pub mistake: Option<String>,
}

impl From<Given> for Input {
    fn from(Given { name, text, file }: Given) -> Input {
        match file {
            Some(file) => Input::File { name, file, bytes: text.into_bytes() },
            None => Input::Typed { name, text },
        }
    }
}

fn lines_of(text: &Value) -> Vec<String> {
    match text {
        Value::List(lines) => lines.iter().map(|line| line.as_str().to_owned()).collect(),
        whole => whole.as_str().lines().map(str::to_owned).collect(),
    }
}

/// Gives `None` for a draft with mistakes. No code of it runs unless `finds_defaults`, and none of its `require`s.
pub fn of(study: &Study, given: Vec<Given>, finds_defaults: bool) -> Option<Vec<Parameter>> {
    let program = Some(&study.program).filter(|_| study.errors.is_empty())?;
    let mut values = Vec::new();
    let mut mistakes = Vec::new();
    for given in given {
        let name = given.name.clone();
        match parameters::read(program, &given.into(), &study.runtime.watch) {
            Ok(read) => values.extend(read),
            Err(fault) => mistakes.push((name, fault.message.clone())),
        }
    }
    study.runtime.tiering.choice.set(EngineChoice::Reference);
    let evaluator = Scope::new(&study.runtime, program, &values).evaluator;
    let value_of = |id: GlobalId| match values.iter().find(|(own, _)| *own == id) {
        Some((_, value)) => Some(value.clone()),
        None if finds_defaults => evaluator.fuel.speculate(FUEL_FOR_A_DEFAULT, || evaluator.global(id)).result?.ok(),
        None => None,
    };
    let parameter = |(id, global): (GlobalId, &Global)| {
        let ty = program.resolve(&global.ty);
        let is_text = *ty == Type::Str || matches!(ty, Type::List(item) if *program.resolve(item) == Type::Str);
        let mistake = mistakes.iter().find(|(name, _)| *name == global.name).map(|(_, message)| message.clone());
        Parameter {
            name: global.name.clone(),
            type_name: program.type_name(ty),
            doc: program.sources.comment_above(global.body.expr.span).into_iter().collect(),
            default: program.sources.text(global.body.expr.span).to_owned(),
            choices: match *ty {
                Type::Bool => vec!["false".to_owned(), "true".to_owned()],
                Type::Enum(id) => program.enums[id].constants.clone(),
                _ => Vec::new(),
            },
            is_text,
            lines: (is_text && mistake.is_none()).then(|| value_of(id)).flatten().as_ref().map(lines_of),
            mistake,
        }
    };
    Some(program.globals.entries().filter(|(_, global)| global.role == Role::Parameter).map(parameter).collect())
}
