//! Parameters from text and from files: what is read, and what is refused as ambiguous.

use crate::Folder;
use trellis::{Session, Settings};

/// The ways in which editors and spreadsheets save one text.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{windows}");
    let texts = [
        text.to_owned(),
        windows.clone(),
        marked.clone(),
        text.replace('\n', "\r"),
        format!("{text}\n\n \n"),
        text.replace(' ', "\t"),
        text.replace(' ', "\u{A0}"),
    ];
    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([little(&marked), little(&windows), marked.encode_utf16().flat_map(u16::to_be_bytes).collect()])
        .collect()
}

fn read(ty: &str, text: &str, from_file: bool) -> Result<String, String> {
    let settings = &Settings::new();
    let source = format!("enum E {{ Red }}\nparam p: {ty} = error(\"unset\")");
    let mut session = Session::parse("p.problem", &source, settings).unwrap();
    let set = match from_file {
        true => session.set_from_file("p", "data.txt", std::io::Cursor::new(text.to_owned()), settings),
        false => session.set_from_text("p", text, settings),
    };
    set.map(|()| session.ask("p", settings).unwrap().to_string()).map_err(|error| error.to_string())
}

#[test]
fn every_kind_of_file_reads_the_same_however_it_was_saved() {
    let problem = "# Größe 大小\nparam größe = [[0]]\nfn sum_of(rows: [[int]]) -> int {\n  sum(flatten(rows))\n}\nask total = sum_of(größe) +\n  1\n";
    for (name, text, options) in [
        ("p.problem", problem, &["--set", "größe=1 2; 3 4"][..]),
        ("m.csv", "1,2\n3,4\n", &["--set", "größe=@m.csv"]),
        ("m.txt", "1 2\n3 4\n", &["--set", "größe=@m.txt"]),
        ("d.json", "{\n \"größe\": [[1, 2], [3, 4]]\n}\n", &["--data", "d.json"]),
        ("d.toml", "# rows\n\"größe\" = [[1, 2],\n [3, 4]]\n", &["--data", "d.toml"]),
    ] {
        for bytes in savings(text) {
            let folder = Folder::with(problem);
            folder.save(name, bytes);
            folder.run(options).prints("total = 11");
        }
    }
}

#[test]
fn lists_take_any_separator() {
    for text in [
        "1 1 2 2",
        "1,1,2,2",
        "1;1;2;2",
        "[1 1 2 2]",
        "[1, 1, 2, 2,]",
        "[1,1,2,2]",
        "1\n1\n2\n2\n",
        "(1, 1, 2, 2)",
        "1,\u{A0}1, 2, 2",
    ] {
        assert_eq!(
            [read("[int]", text, false), read("[int]", text, true)],
            [Ok("[1, 1, 2, 2]".into()), Ok("[1, 1, 2, 2]".into())],
            "{text}"
        );
    }
}

#[test]
fn the_type_guides_the_reading() {
    for (ty, text, value) in [
        ("{str}", "[0001,1011]", r#"{"0001", "1011"}"#),
        ("{str}", "1011,0001", r#"{"0001", "1011"}"#),
        ("{str}", r#"["a b", ""]"#, r#"{"", "a b"}"#),
        ("{str}", "", "{}"),
        ("[int]", "[]", "[]"),
        ("int", "10**18", "1000000000000000000"),
        ("int", "1e3", "1000"),
        ("ratio", "0.1", "1/10"),
        ("[ratio]", "1/3 25%", "[1/3, 1/4]"),
        ("(bool, E)", "true Red", "(true, Red)"),
        ("{int: int}", "1: 38, 4: 14", "{1: 38, 4: 14}"),
        ("{int: int}", r#"{"1": 38}"#, "{1: 38}"),
        ("[(int, int)]", "(1, 2), (3, 4)", "[(1, 2), (3, 4)]"),
        ("[[int]]", "[[1], [2, 3]]", "[[1], [2, 3]]"),
    ] {
        assert_eq!(read(ty, text, false).as_deref(), Ok(value), "{text}");
    }
    assert_eq!(read("[[float]]", "sep=;\n\"1.5\";2\n3;4\n;\n", true).as_deref(), Ok("[[1.5, 2.0], [3.0, 4.0]]"));
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause_file_and_line() {
    for (ty, text, cause) in [
        ("[[float]]", "1;2\n1,5;2\n", "line 2: `1,5` could be two numbers"),
        ("[[float]]", "1,2\n\"1,5\",2\n", "line 2: `1,5` has a decimal comma"),
        ("[float]", "1,5\n2,5\n", "line 1: `1,5` could be two numbers"),
        ("[int]", "1,000", "thousands separator"),
        ("int", "1.000", "thousands separator"),
        ("[[int]]", "1,2\n3\n", "line 2: the rows are ragged"),
        ("[[int]]", "from,to\n1,2\n", "line 1: this looks like a header row"),
        ("[[int]]", "1,2,3\n4,,6\n", "line 2: an item is missing"),
        ("[int]", "[1, 2", "cut short"),
        ("int", "2.5", "not a whole number"),
        ("[ratio]", "33/.5111111111111111111111111111111111111111111111111^66633", "is not a number"),
    ] {
        let message = read(ty, text, true).unwrap_err();
        assert!(message.contains(cause) && message.contains("data.txt"), "{message}");
    }
    let folder = Folder::with("param n = 1\nask a = n");
    folder.save("d.json", r#"{"n": 1, "n": 2}"#);
    folder.run(&["--data", "d.json"]).fails(2, &["given twice"]);
    let labels = Folder::with("param label = \"\"\nask a = label");
    labels.save("d.json", r#"{"label": 1e3}"#);
    labels.run(&["--data", "d.json"]).fails(2, &["found the number", "in quotes"]);
    folder.save("n.txt", b"caf\xE9");
    folder.run(&["--set", "n=@n.txt"]).fails(2, &["line 1 is not UTF-8"]);
}

#[test]
fn a_million_flips_come_from_standard_input() {
    let folder = Folder::with_example("pancake_syrup");
    folder
        .typing(&["run", "p.problem", "--set", "flips=@-"], &("2 ".repeat(1_000_000) + "1 1 2 1"))
        .prints("coated = true");
}

#[test]
fn a_record_is_read_from_an_object() {
    let folder =
        Folder::with("param items = [record(size = 1, name = \"a\")]\nask first = items[0].size + len(items[0].name)");
    folder.save("d.toml", "[[items]]\nname = \"abc\"\nsize = 40\n");
    folder.run(&["--data", "d.toml"]).prints("first = 43");
    folder
        .run(&["--set", r#"items=[{"size": 2, "nane": "x"}]"#])
        .fails(2, &["expected `record(size = int, name = str)`"]);
}

#[test]
fn no_digit_or_entry_is_lost() {
    let folder = Folder::with("param n = 1\nparam prices = {\"a\": 1}\nask a = n");
    for (text, value) in [("1.2345678901234567891e19", "12345678901234567891"), ("-1_000", "-1000"), ("0xff", "255")] {
        folder.save("d.toml", format!("n = {text}"));
        folder.run(&["--data", "d.toml"]).prints(&format!("a = {value}"));
    }
    for (text, value) in [("10**9+7", "1000000007"), ("1e9 + 7", "1000000007"), ("2^61-1", "2305843009213693951")] {
        folder.run(&["--set", &format!("n={text}")]).prints(&format!("a = {value}"));
    }
    folder.run(&["--set", "n=3-5"]).fails(2, &["not a number"]);
    folder.run(&["--set", r#"prices={"a": 1, "a": 2}"#]).fails(2, &["`a` is given twice"]);
}

#[test]
fn tables_in_files_are_csv() {
    for (ty, text, value) in [
        (
            "[[str]]",
            "New York,Los Angeles\nParis,Le Havre\n",
            r#"[["New York", "Los Angeles"], ["Paris", "Le Havre"]]"#,
        ),
        (
            "[[str]]",
            "\"a, b\",\"say \"\"hi\"\"\"\n\"two\nlines\",\n",
            r#"[["a, b", "say \"hi\""], ["two\nlines", ""]]"#,
        ),
        ("[(str, int)]", "St Ives;3\nRye;4\n", r#"[("St Ives", 3), ("Rye", 4)]"#),
        ("[[int]]", "1\t2\n3\t4\n", "[[1, 2], [3, 4]]"),
        ("[[int]]", " 1  2\n30 40\n", "[[1, 2], [30, 40]]"),
    ] {
        assert_eq!(read(ty, text, true).as_deref(), Ok(value), "{text}");
    }
    for (ty, text, cause) in
        [("[[int]]", "\t1\t2\n3\t4\t\n", "line 1: an item is missing"), ("[int]", "1,200\n850\n", "thousands")]
    {
        let message = read(ty, text, true).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_text_in_a_file_is_left_as_it_is() {
    assert_eq!(read("[str]", "[N] [C]\n[Z] [M]\n", true).as_deref(), Ok(r#"["[N] [C]", "[Z] [M]"]"#));
    assert_eq!(read("[str]", "[\"a\", \"b\"]\n", true).as_deref(), Ok(r#"["a", "b"]"#));
    let folder = Folder::with("param text = \"\"\nask codes = [ord(character) for character in text]");
    folder.save("d.json", "{\"text\": \"\u{2028}\u{A0}\u{200B}\"}");
    folder.run(&["--data", "d.json"]).prints("codes = [8232, 160, 8203]");
    folder.save("t.txt", "a\u{A0}\u{200B}b");
    folder.run(&["--set", "text=@t.txt"]).prints("codes = [97, 160, 8203, 98]");
    folder.save("d.json", "\n");
    folder.run(&["--data", "d.json"]).fails(2, &["empty"]);
}

#[test]
fn a_word_where_text_belongs_makes_no_header() {
    let folder = Folder::with("param rows: [(str, int, float)] = []\nask total = len(rows)");
    for (first, is_header) in [("Anna,1200,\"2,5\"", false), ("Anna,1200,n/a", false), ("name,age,share", true)] {
        folder.save("rows.csv", format!("{first}\nBo,35,0.75\n"));
        let ended = folder.run(&["--set", "rows=@rows.csv"]);
        ended.fails(2, &["line 1"]);
        assert_eq!(ended.errors.contains("header row"), is_header, "{}", ended.errors);
    }
}
