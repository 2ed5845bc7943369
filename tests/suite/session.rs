//! The owned `Session`: what it keeps, and what goes in and out of it.

use std::time::Duration;
use trellis::unstable::Technique;
use trellis::{Data, ErrorKind, Session, Settings};

const STAIRS: &str = "param steps = 10
param strides = {1, 2}
memo fn ways(left: 0..=steps) -> int { if left == 0 { 1 } else { sum(ways(left - by) for by in strides if by <= left) } }
let endless = sum(k for k in 0..10 ** 11)
ask total = ways(steps)";

fn stairs() -> Session {
    Session::parse("stairs.problem", STAIRS, &Settings::new()).unwrap()
}

#[test]
fn it_moves_between_threads_and_takes_and_gives_data() {
    let mut session = stairs();
    let total = std::thread::spawn(move || {
        let settings = Settings::new();
        session.set("strides", Data::List(vec![1.into(), 2.into(), 3.into()]), &settings).unwrap();
        session.eval("(total, [ways(2)], \"x\")", &settings).unwrap().to_data()
    });
    // OEIS A000073.
    let expected = Data::Tuple(vec![274.into(), Data::List(vec![2.into()]), "x".into()]);
    assert_eq!(total.join().unwrap(), expected);
}

#[test]
fn it_keeps_its_tables_and_code_until_a_parameter_changes() {
    let mut session = stairs();
    let settings = Settings::new();
    let compilations = |session: &Session| session.usage().unwrap().count(Technique::NativeMemo);
    session.set("steps", 5000.into(), &settings).unwrap();
    session.set("strides", Data::List(vec![1.into()]), &settings).unwrap();
    assert_eq!(session.eval("ways(4000)", &settings).unwrap().to_string(), "1");
    assert_eq!(compilations(&session), 1);
    assert_eq!(session.eval("ways(5000) + ways(3)", &settings).unwrap().to_string(), "2");
    assert_eq!(compilations(&session), 1);
    session.set("strides", Data::List(vec![2.into()]), &settings).unwrap();
    assert_eq!(session.eval("ways(3)", &settings).unwrap().to_string(), "0");
}

#[test]
fn a_limit_belongs_to_one_call() {
    let session = stairs();
    let brief = Settings::new().time_per_call(Duration::from_millis(50));
    assert_eq!(session.ask("endless", &brief).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(
        session.eval("len([0; 90_000_000])", &Settings::new().memory_limit(1 << 28)).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(session.ask("total", &Settings::new()).unwrap().to_string(), "89");
}

#[test]
fn each_mistake_has_its_span() {
    let error =
        Session::parse("p.problem", "let é = 1\nask a = é + nope\nask b = 1 + true", &Settings::new()).err().unwrap();
    let spans: Vec<_> = error.diagnostics().iter().map(|found| found.location.clone().unwrap().span).collect();
    assert_eq!(spans, [(2, 13)..(2, 17), (3, 9)..(3, 17)]);
    assert_eq!(error.diagnostics()[0].message, "`nope` is not defined");
}

#[test]
fn data_of_the_wrong_type_is_refused_and_changes_nothing() {
    let mut session = stairs();
    let settings = Settings::new();
    assert_eq!(session.set("steps", Data::List(Vec::new()), &settings).unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(session.ask("total", &settings).unwrap().to_string(), "89");
}
