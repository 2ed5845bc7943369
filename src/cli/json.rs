//! The one object that `--json` prints.

/// Its text in pieces, from names and the pieces of their values' JSON, which may be too large to copy.
pub fn object<'a>(entries: impl Iterator<Item = (&'a str, Vec<String>)>) -> Vec<String> {
    let mut pieces = vec!["{".to_owned()];
    for (name, json) in entries {
        let mut heading = String::from(if pieces.len() > 1 { "," } else { "" });
        for character in serde_json::Value::from(name).to_string().chars() {
            match character.is_control() {
                true => heading += &format!("\\u{:04x}", u32::from(character)),
                false => heading.push(character),
            }
        }
        pieces.push(heading + ":");
        pieces.extend(json);
    }
    pieces.push("}\n".to_owned());
    pieces
}
