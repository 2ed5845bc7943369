//! The bundled problems, by the kinds that their index gives them.

use serde_json::{Value, json};

const INDEX: &str = include_str!("../../problems/README.md");

pub fn by_kind() -> Value {
    let table = INDEX.lines().skip_while(|line| !line.starts_with("|---")).skip(1).take_while(|line| !line.is_empty());
    let mut kind = "";
    let mut examples = Vec::new();
    for row in table {
        let [_, heading, links, ..] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { continue };
        kind = if heading.is_empty() { kind } else { heading };
        let linked =
            links.split(['[', ']']).filter_map(|name| trellis::examples().iter().find(|(own, _)| *own == name));
        examples.extend(linked.map(|(name, text)| json!({"kind": kind, "name": name, "text": text})));
    }
    examples.into()
}
