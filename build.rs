//! Bundles the files of `problems/`, so that an installed binary has them too.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=problems");
    let mut names = Vec::new();
    for entry in fs::read_dir("problems")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".problem").map(str::to_owned));
    }
    names.sort();
    let entry = |name: &String| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/problems/{name}.problem\"))),\n")
    };
    let list = format!("&[\n{}]", names.iter().map(entry).collect::<String>());
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("examples.rs"), list)?)
}
