//! `trellis fmt`.

use crate::Folder;

const UNTIDY: &str = r#"

##A walk.
param   n=3 # steps


model Walk( top:int ){
state at : [ 0 ..= top ; 2 ]
      # The only move.
move go (axis in 0 .. 2,by in[ -1,1 ]){
require at [ axis ]+by>=0
and at[axis]+by<=top
at[axis]+=by;score -by
if by-1==- 2 {mark [by]}
else {mark [ ]}
    # Nothing more.
}
goal at==[n,n]}
let table=[
[1,   20],
[300,  4]]
let names={ "a  b" : { 1 } ,"{n  +1}":{ } }
ask a=sum(x .0 for x in [(1,2)]
if x.0>0)+
table[ 0 ] [1 .. ] .len ( )

"#;

const TIDY: &str = r#"##A walk.
param n = 3  # steps

model Walk(top: int) {
  state at: [0..=top; 2]
  # The only move.
  move go(axis in 0..2, by in [-1, 1]) {
    require at[axis] + by >= 0
      and at[axis] + by <= top
    at[axis] += by; score -by
    if by - 1 == -2 { mark [by] }
    else { mark [] }
    # Nothing more.
  }
  goal at == [n, n] }
let table = [
  [1,   20],
  [300,  4]]
let names = {"a  b": {1}, "{n  +1}": {}}
ask a = sum(x.0 for x in [(1, 2)]
  if x.0 > 0) +
  table[0][1..].len()
"#;

#[test]
fn a_file_is_laid_out_and_then_left_alone() {
    let folder = Folder::with(UNTIDY);
    let checked = folder.trellis(&["fmt", "--check", "."]);
    assert_eq!((checked.status, checked.output.contains("p.problem: would change")), (1, true), "{}", checked.errors);
    assert_eq!(folder.read("p.problem"), UNTIDY);
    assert_eq!(folder.typing(&["fmt", "-"], UNTIDY).output, TIDY);
    folder.trellis(&["fmt", "p.problem"]).prints("");
    assert_eq!(folder.read("p.problem"), TIDY);
    folder.save("windows.problem", format!("\u{FEFF}{}", TIDY.replace('\n', "\r\n")));
    folder.trellis(&["fmt", "--check", "."]).prints("");
}

#[test]
fn a_file_with_a_syntax_error_is_reported_and_kept() {
    let folder = Folder::with("ask a=(1 +");
    folder.save("q.problem", "ask a=undefined");
    folder.trellis(&["fmt", "."]).fails(1, &["never closed"]);
    assert_eq!(
        (folder.read("p.problem"), folder.read("q.problem")),
        ("ask a=(1 +".into(), "ask a = undefined\n".into())
    );
}

#[cfg(unix)]
#[test]
fn the_hidden_files_of_editors_are_skipped_in_a_folder() {
    let folder = Folder::with("test 1 + 1 == 2\n");
    std::os::unix::fs::symlink("someone@somewhere.1", folder.0.path().join(".#p.problem")).unwrap();
    folder.save("._p.problem", b"\0\x05\x16\x07");
    folder.trellis(&["fmt", "--check", "."]).prints("");
    folder.trellis(&["test", "."]).prints("./p.problem: 1 passed\nin all: 1 passed");
}
