//! The value reader takes any bytes for a parameter of any type without a panic.

#![no_main]

use std::cell::RefCell;
use std::io::Cursor;
use trellis::{Session, Settings};

const PARAMETERS: &str = "enum Colour { Red, Green }
param a = 1; param b = 1 / 2; param c = 0.5; param d = true; param e = \"text\"; param f = Red
param g = [1]; param h = [[0.5]]; param i = {\"word\"}; param j = [\"line\"]; param k = (1, [Red])
param l = {(1, 2): [1 / 2]}; param m = {\"key\": 1}; param n = [(1, \"name\")]; param o = [[{1}]]";

thread_local! {
    static SESSION: RefCell<Session> = Session::parse("fuzz.problem", PARAMETERS, &Settings::new()).unwrap().into();
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, bytes @ ..] = data else { return };
    let name = char::from(b'a' + choice % 15).to_string();
    let settings = &Settings::new();
    SESSION.with_borrow_mut(|session| {
        _ = session.set_from_text(&name, &String::from_utf8_lossy(bytes), settings);
        _ = session.set_from_file(&name, "file", Cursor::new(bytes.to_vec()), settings);
        _ = session.set_from_data_file("data", Cursor::new(bytes.to_vec()), settings);
    });
});
