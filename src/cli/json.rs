//! The one object that `--json` prints.

/// From names, and values that are JSON already.
pub fn object<'a>(entries: impl Iterator<Item = (&'a str, String)>) -> String {
    let mut object = String::from("{");
    for (name, json) in entries {
        if object.len() > 1 {
            object.push(',');
        }
        for character in serde_json::Value::from(name).to_string().chars() {
            match character.is_control() {
                true => object += &format!("\\u{:04x}", u32::from(character)),
                false => object.push(character),
            }
        }
        object.push(':');
        object += &json;
    }
    object + "}"
}
