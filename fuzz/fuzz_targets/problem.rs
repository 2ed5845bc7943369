//! The parser and the checker take any text without a panic, and never speak of their insides.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = trellis::Session::parse("fuzz.problem", text, &trellis::Settings::new()) {
        assert!(!error.to_string().starts_with("error: internal error"), "{error}");
    }
});
