//! Holds `src/` to the order of imports that `docs/architecture.md` draws.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::Path;

/// A module or an item, from the crate's root.
type Name = Vec<String>;

/// Each module's source, without its comments and its tests.
fn modules() -> BTreeMap<Name, String> {
    fn add(folder: &Path, name: &Name, found: &mut BTreeMap<Name, String>) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let mut own = name.clone();
            let stem = path.file_stem().unwrap().to_str().unwrap();
            own.extend((stem != "mod").then(|| stem.to_owned()));
            if path.is_dir() {
                add(&path, &own, found);
            } else if !matches!(stem, "lib" | "main" | "tests") {
                let text = read_to_string(&path).unwrap();
                let code = text.lines().take_while(|line| *line != "mod tests {");
                found.insert(
                    own,
                    code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
                );
            }
        }
    }
    let mut found = BTreeMap::new();
    add(Path::new("src"), &Name::new(), &mut found);
    found
}

/// Reads `a::b::{c, d::e}` from the front of `text`, and adds each path in it, continued from `name`.
fn read_paths(text: &mut &str, mut name: Name, found: &mut Vec<Name>) {
    loop {
        if let Some(inside) = text.strip_prefix('{') {
            *text = inside.trim_start();
            while !text.starts_with('}') {
                read_paths(text, name.clone(), found);
                *text = text[text.find([',', '}']).unwrap()..].trim_start_matches(',').trim_start();
            }
            *text = &text[1..];
            return;
        }
        let word;
        (word, *text) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        match word {
            "crate" => name.clear(),
            "super" => _ = name.pop(),
            "self" | "" => {}
            _ => name.push(word.to_owned()),
        }
        match text.strip_prefix("::") {
            Some(rest) => *text = rest,
            None => return found.push(name),
        }
    }
}

/// The paths in a module that begin with one of `starts`, less `skipped` bytes of that.
fn paths(module: &Name, code: &str, starts: &[&str], skipped: usize) -> Vec<Name> {
    let mut found = Vec::new();
    for (place, _) in starts.iter().flat_map(|start| code.match_indices(start)) {
        if !code[..place].ends_with("::") {
            read_paths(&mut &code[place + skipped..], module.clone(), &mut found);
        }
    }
    found
}

/// Who imports what. An item that a folder passes on from one of its files counts as that file's.
fn imports() -> BTreeSet<(Name, Name)> {
    let modules = modules();
    let mut passed_on = BTreeMap::new();
    for (module, code) in &modules {
        for item in paths(module, code, &["use "], "use ".len()) {
            if item.len() > module.len() + 1 && item.starts_with(module) && modules.contains_key(&item[..=module.len()])
            {
                passed_on.insert([&module[..], &item[item.len() - 1..]].concat(), item);
            }
        }
    }
    // A function may have the name of its file.
    passed_on.retain(|name, _| !modules.contains_key(name));
    let mut imports = BTreeSet::new();
    for (module, code) in &modules {
        for mut item in paths(module, code, &["crate::", "super::"], 0) {
            while let Some(origin) = (1..=item.len()).find_map(|length| passed_on.get(&item[..length])) {
                item = origin.clone();
            }
            while !item.is_empty() && !modules.contains_key(&item) {
                item.pop();
            }
            imports.insert((module.clone(), item));
        }
    }
    assert!(imports.len() > 500, "the imports are no longer found");
    imports
}

/// For each folder that the page draws, its line, counted from the top of its drawing.
fn drawn_lines() -> BTreeMap<Name, usize> {
    let page = read_to_string("docs/architecture.md").unwrap();
    let mut lines = BTreeMap::new();
    for drawing in page.split("```layers").skip(1) {
        for (number, line) in drawing.split("```").next().unwrap().lines().enumerate() {
            for folder in line.split_whitespace() {
                lines.insert(folder.split('/').map(str::to_owned).collect(), number);
            }
        }
    }
    lines
}

/// The two modules of one folder that an import leads from and to, unless it stays within one.
fn siblings((from, to): &(Name, Name)) -> Option<(&[String], &[String])> {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    Some((from.get(..=shared)?, to.get(..=shared)?))
}

#[test]
fn each_folder_imports_only_from_the_lines_below_it() {
    let lines = drawn_lines();
    for module in modules().keys() {
        assert!(lines.contains_key(&module[..1]), "`{}` is not in the drawing", module[0]);
    }
    for import in &imports() {
        if let Some((from, to)) = siblings(import).and_then(|(from, to)| lines.get(from).zip(lines.get(to))) {
            assert!(from < to, "{} imports {}", import.0.join("/"), import.1.join("/"));
        }
    }
}

#[test]
fn the_engine_and_the_reports_know_nothing_of_the_language() {
    for (from, to) in imports() {
        let allowed: &[&str] = match from[0].as_str() {
            "engine" => &["engine", "contract", "crew", "disk", "base"],
            "report" => &["report", "base"],
            _ => continue,
        };
        assert!(allowed.contains(&to[0].as_str()), "{} imports {}", from.join("/"), to.join("/"));
    }
    for (module, code) in modules().iter().filter(|(module, _)| module[0] == "engine") {
        let makes_a_message = |item: &Name| matches!(item.last().unwrap().as_str(), "fault" | "bad_input" | "limit");
        assert!(
            !paths(module, code, &["crate::"], 0).iter().any(makes_a_message),
            "{} words a message",
            module.join("/")
        );
    }
}

#[test]
fn the_command_uses_only_what_the_library_exports() {
    for (module, code) in modules().iter().filter(|(module, _)| module[0] == "cli") {
        assert!(!code.contains("crate::"), "{} reaches into the library", module.join("/"));
    }
}

#[test]
fn no_modules_of_a_folder_import_each_other_in_a_circle() {
    let imports = imports();
    let mut left: BTreeSet<_> = imports.iter().filter_map(siblings).collect();
    // An import is in no circle if its target imports nothing, or if nothing imports its source.
    loop {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = left.iter().copied().unzip();
        let before = left.len();
        left.retain(|(from, to)| sources.contains(to) && targets.contains(from));
        if left.len() == before {
            break;
        }
    }
    let circles: Vec<String> =
        left.iter().map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

/// `value`, and the code that changes values in place, know which form they have. Any other match must take both.
#[test]
fn no_match_on_a_value_misses_its_small_form() {
    let knows_forms = |module: &Name| module[0] == "value" || matches!(&*module.join("/"), "eval/assign" | "ir");
    for (module, code) in modules().iter().filter(|(module, _)| !knows_forms(module)) {
        for (line, kind) in code.lines().flat_map(|line| ["Tuple", "Str", "Set"].map(|kind| (line, kind))) {
            let names = |form: &str| {
                line.contains(&format!("(Value::{form}{kind}(")) || line.contains(&format!(" Value::{form}{kind}("))
            };
            assert_eq!(names(""), names("Small"), "{}: {line}", module.join("/"));
        }
    }
}
