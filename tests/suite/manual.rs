//! Keeps the lists in the manual complete.

use std::fs::read_to_string;

#[test]
fn every_built_in_is_documented() {
    let source = read_to_string("src/ir/builtins.rs").unwrap();
    let page = read_to_string("docs/builtins.md").unwrap();
    let names: Vec<&str> = source.split("form(\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(names.len() > 50);
    names.iter().for_each(|name| assert!(page.contains(&format!("`{name}(")), "{name} is missing"));
}

#[test]
fn every_problem_is_in_the_index() {
    let index = read_to_string("problems/README.md").unwrap();
    trellis::examples()
        .iter()
        .for_each(|(name, _)| assert!(index.contains(&format!("({name}.problem)")), "{name} is missing"));
}
