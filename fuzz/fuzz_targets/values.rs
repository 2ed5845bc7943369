//! The value reader takes any bytes for a parameter of any type without a panic.

#![no_main]

use std::cell::RefCell;
use trellis::Problem;

const PARAMETERS: &str = "enum Colour { Red, Green }
param a = 1; param b = 1 / 2; param c = 0.5; param d = true; param e = \"text\"; param f = Red
param g = [1]; param h = [[0.5]]; param i = {\"word\"}; param j = [\"line\"]; param k = (1, [Red])
param l = {(1, 2): [1 / 2]}; param m = {\"key\": 1}; param n = [(1, \"name\")]; param o = [[{1}]]";

thread_local! {
    static PROBLEM: RefCell<Problem> = RefCell::new(Problem::parse("fuzz.problem", PARAMETERS).unwrap());
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let name = char::from(b'a' + choice % 15).to_string();
    PROBLEM.with_borrow_mut(|problem| {
        _ = problem.set(&name, &String::from_utf8_lossy(bytes));
        _ = problem.set_from_file(&name, "file", bytes);
        _ = problem.set_from_data("data", bytes);
    });
});
