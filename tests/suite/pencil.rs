//! The pencil puzzles read boards as people keep them, and refuse what they would misread.

use crate::{Ended, Folder};

fn run(kind: &str, board: &str) -> Ended {
    let folder = Folder::with_example(kind);
    folder.save("board.txt", board);
    folder.run(&["picture", "--set", if kind == "sudoku" { "clues=@board.txt" } else { "board=@board.txt" }])
}

#[test]
fn every_way_to_write_a_board_gives_one_picture() {
    let cases: [(&str, &[&str]); 7] = [
        (
            "slitherlink",
            &[
                "3.2.\n..0.",
                "\u{FEFF}2 4\r\n3 - 2 -\r\n- - 0 -\r\n\r\n",
                "3,,2,\n,,0,\n",
                "# mine\n2;4;;\n3;-;2;-\n-;-;0;-",
                "3\t\t2\t\n\t\t0\t",
                "2x4\n3.2...0.",
                "3.2./..0.",
                "https://puzz.link/p?slither/4/2/8cga\n",
            ],
        ),
        ("shikaku", &[".2.2\n....", "0202\n0000", ",2,,2\n,,,", "http://pzv.jp/p.html?shikaku/4/2/g2g2j"]),
        ("akari", &["#..1\n....", "x - - 1\n- - - -", "https://puzz.link/p?lightup/4/2/.hbh"]),
        ("kakuro", &["# 3\\ 4\\\n\\3 . .\n\\4 . .", "3x3\n- 3, 4,\n,3 0 0\n,4 0 0", "x,3\\,4\\\n\\3,,\n\\4,,"]),
        ("skyscrapers", &["3..\n...\n...\n..3\n...\n...\n...", ".3...\n.....\n.....\n....3\n....."]),
        ("star_battle", &["4 4 1\naabb\naabb\nccdd\nccdd", "https://puzz.link/p?starbattle/4/4/1/94g1s0"]),
        ("sudoku", &["12.4\n.4..\n2.4.\n...1", "4x4\n1204040020400001", "https://puzz.link/p?sudoku/4/4/12g4g4h2g4j1"]),
    ];
    for (kind, boards) in cases {
        let expected = run(kind, boards[0]).output;
        boards.iter().for_each(|board| run(kind, board).prints(expected.trim_end()));
    }
}

#[test]
fn an_address_can_be_typed_as_it_is() {
    let typed =
        Folder::with_example("sudoku").run(&["picture", "-s", "clues=https://puzz.link/p?sudoku/4/4/12g4g4h2g4j1"]);
    typed.prints(run("sudoku", "12.4\n.4..\n2.4.\n...1").output.trim_end());
}

#[test]
fn a_board_in_doubt_is_refused() {
    for (kind, board, cause) in [
        ("slitherlink", "", "the board is empty"),
        ("slitherlink", "3 4\n3.2.\n..0.", "ends on line 3 with 2 rows, where 3 belong"),
        ("slitherlink", "3.2.\n..0.\n1.", "line 3 has 2 cells, where 4 belong"),
        ("slitherlink", "3.2.\n..5.", "line 2 has `5`"),
        ("slitherlink", "3.2...0.", "line 1 has 8 cells"),
        ("slitherlink", "2 2\n3 -\n- 3", "line 1 may be a row or the board's sizes"),
        ("slitherlink", "3   2 1 1\n1 1   0 2", "line 1 has gaps"),
        ("slitherlink", "https://puzz.link/p?slither/4/2/8c", "cut short"),
        ("slitherlink", "https://puzz.link/p?slither/4/2/8cga11", "goes on after its last cell"),
        ("slitherlink", "https://puzz.link/p?slither/f/4/2/8cga", "variants"),
        ("slitherlink", "https://puzz.link/p?akari/4/2/8cga", "is of `akari`"),
        ("nurikabe", "2...\n#...\n....", "line 2 has `#`"),
        ("nurikabe", "2...\n..0.", "line 2 has `0`"),
        ("akari", "..1.\n.-..", "line 2 has `-`, but line 1 has `.`"),
        ("numberlink", "1..1\n.2..", "the 2 of line 2"),
        ("hitori", "1,2,3,4\n1,,3,4", "line 2 has a cell that is left blank"),
        ("heyawake", "1...\n.1..\naabb\naabb", "line 2 has a second clue"),
        ("heyawake", "1...\n....\nabba\nabba", "region `a`, from line 3, is in several pieces"),
        ("kakuro", "# \\3 4\\\n# . .", "line 1 has a clue with no cells"),
        ("star_battle", "aabb\naabb\nccdd\nccdd", "set `stars`"),
        ("skyscrapers", "3...\n....\n....\n....\n....", "cut short"),
        ("sudoku", "1\t2\t\t4\n\t4\t\t\n2\t\t4\t\n\t\t\t1", "blank cells between tabs"),
        ("sudoku", "9 9\n12.4\n.4..\n2.4.\n...1", "line 1 of `clues` gives another size"),
    ] {
        run(kind, board).fails(2, &[cause]);
    }
}

#[test]
fn a_picture_has_the_solution_or_says_why_not() {
    run("slitherlink", "1x2\n33").prints("picture =\n  ╔═══════╗\n  ║ 3   3 ║\n  ╚═══════╝");
    run("slitherlink", "1x2\n00").prints("picture =\n  ·   ·   ·\n    0   0\n  ·   ·   ·\n  No solution");
    let several = run("slitherlink", "1x2\n..").output;
    assert!(several.contains("┅┅┅") && several.contains("Two solutions differ"), "{several}");
}
