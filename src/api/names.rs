//! Finds the value that a caller names, or says which ones there are.

use crate::base::diagnostic::{Outcome, abridge, bad_input};
use crate::ir::{GlobalId, Program, Role};

#[derive(Clone, Copy)]
pub enum Sought {
    Parameter,
    Value,
}

pub fn find(program: &Program, name: &str, sought: Sought) -> Outcome<GlobalId> {
    let (noun, suits): (&str, fn(Role) -> bool) = match sought {
        Sought::Parameter => ("parameter", |role| role == Role::Parameter),
        Sought::Value => ("value", |role| role != Role::Hidden),
    };
    let suitable = || program.globals.entries().filter(|(_, global)| suits(global.role));
    if let Some((id, _)) = suitable().find(|(_, global)| global.name == name) {
        return Ok(id);
    }
    let names: Vec<&str> = suitable().map(|(_, global)| global.name.as_str()).collect();
    let known = match names[..] {
        [] => format!("it has no {noun}s"),
        _ => format!("its {noun}s are {}", abridge(&names.join(", "), 300)),
    };
    Err(bad_input(format!("this problem has no {noun} `{name}`")).help(known).suggest(name, names))
}
