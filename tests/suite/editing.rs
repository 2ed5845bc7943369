//! `trellis lsp`, as an editor talks to it.

use super::Folder;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::{Child, ChildStdout};

const SHARED: &str =
    "## Things to share.\n\n## How wide it is.\nparam width = 5\nfn twice(amount: int) -> int { 2 * amount }\n";
const MAIN: &str = r#"use "shared.problem"
enum Way { Left, Right }
model Walk {
  ## Where it is.
  state at: 0..width
  move go(way in Way) { let by = twice(amount = 1); at = (at + by) % width }
  goal at == 4
}
ask ключ = ("😀", width, shortest(Walk).run.last.at)
test ключ.2 == 4
test ключ.2 == 3 with width = 7
"#;

struct Editor {
    folder: Folder,
    server: Child,
    messages: BufReader<ChildStdout>,
    text: String,
}

impl Editor {
    fn start() -> Editor {
        let folder = Folder::with(MAIN);
        folder.save("shared.problem", SHARED);
        let mut server = folder.command(&["lsp"]).spawn().unwrap();
        let messages = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { folder, server, messages, text: String::new() };
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.folder.0.path().join(name)).unwrap().into()
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut self.messages).unwrap().unwrap() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    /// Gives each mistake's line, its column and its message.
    fn open(&mut self, text: &str) -> Vec<(u64, u64, String)> {
        self.text = text.to_owned();
        let document = json!({"uri": self.uri("p.problem"), "languageId": "trellis", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        let Some(Message::Notification(news)) = Message::read(&mut self.messages).unwrap() else { panic!("no news") };
        let mistake = |it: &Value| {
            let [line, column] = ["line", "character"].map(|part| it["range"]["start"][part].as_u64().unwrap());
            (line, column, it["message"].as_str().unwrap().to_owned())
        };
        news.params["diagnostics"].as_array().unwrap().iter().map(mistake).collect()
    }

    /// Asks about the place that `|` marks in a piece of the text.
    fn at(&mut self, method: &str, piece: &str, mut params: Value) -> Result<Value, String> {
        let before = &self.text[..self.text.find(&piece.replace('|', "")).unwrap() + piece.find('|').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({"uri": self.uri("p.problem")});
        params["position"] = json!({"line": before.matches('\n').count(), "character": column});
        self.request(&format!("textDocument/{method}"), params)
    }

    fn hover(&mut self, piece: &str) -> String {
        self.at("hover", piece, json!({})).unwrap()["contents"]["value"].as_str().unwrap().to_owned()
    }

    fn completions(&mut self, text: &str, piece: &str) -> Vec<String> {
        self.open(text);
        let items = self.at("completion", piece, json!({})).unwrap();
        items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }

    /// The number of edits in the main file, and in the shared one.
    fn rename(&mut self, piece: &str, name: &str) -> Result<[usize; 2], String> {
        let edit = self.at("rename", piece, json!({"newName": name}))?;
        Ok(["p.problem", "shared.problem"].map(|file| edit["changes"][self.uri(file)].as_array().map_or(0, Vec::len)))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return self.server.kill().unwrap();
        }
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn every_mistake_of_an_unfinished_file_is_shown_and_no_other() {
    let mut editor = Editor::start();
    assert_eq!(editor.open(MAIN), []);
    let unfinished = "let a = (1 +\nlet b = a + 1\nask c = 1 + \"x\"\n\nmodel M {\n  state x: 0..\n  state y: 0..3\n  \
                      move m { x = 1 2; y = 1 }\n  move n { y = nothing }\n\nask d = len(layers(M)) + missing\n";
    let lines: Vec<u64> = editor.open(unfinished).iter().map(|mistake| mistake.0).collect();
    assert_eq!(lines, [0, 2, 4, 6, 7, 8, 10]);
    let mistakes = editor.open("use \"gone.problem\"\nask a = from_there");
    assert!(matches!(&mistakes[..], [(0, 0, message)] if message.contains("gone.problem")), "{mistakes:?}");
}

#[test]
fn positions_hold_in_any_script_and_with_any_line_ends() {
    let mut editor = Editor::start();
    let mistakes = editor.open("\u{FEFF}let 名 = 1\r\nask a =\u{A0}(\"😀\",\u{200B} 名, wrong)\r\n");
    assert_eq!((mistakes.len(), mistakes[0].0, mistakes[0].1), (1, 1, 19));
    assert!(editor.hover(" |名,").contains("let 名: int"));
}

#[test]
fn a_name_shows_its_type_its_comment_and_its_definition() {
    let mut editor = Editor::start();
    editor.open(MAIN);
    assert_eq!(editor.hover("\", wid|th"), "```trellis\nparam width: int\n```\n\nHow wide it is.");
    assert_eq!(
        editor.hover("last.a|t"),
        "```trellis\nstate at: int\n```\n\n`3 bits at 0..3, for 0..=4`\n\nWhere it is."
    );
    assert!(editor.hover("tw|ice").contains("fn twice(amount: int) -> int"));
    assert!(editor.hover("short|est").contains("`shortest("));
    let definition = editor.at("definition", "tw|ice", json!({})).unwrap();
    assert_eq!(
        (&definition["uri"], &definition["range"]["start"]),
        (&json!(editor.uri("shared.problem")), &json!({"line": 4, "character": 3}))
    );
}

#[test]
fn nothing_is_run_unasked() {
    let mut editor = Editor::start();
    let endless = "fn slow(n: int) -> int { if n == 0 { 1 } else { slow(n - 1) * slow(n - 1) } }
                   model M { state x: 0..slow(99)\nstep { x = 0 } }\nask a = slow(99)";
    assert_eq!(editor.open(endless), []);
    assert!(editor.hover("state |x").contains("can't be known without running"));
}

#[test]
fn completion_knows_what_is_in_scope_and_what_follows_a_dot() {
    let mut editor = Editor::start();
    let names = editor.completions(&MAIN.replace("(at + by) % width }", "max(at, \n}"), "max(at, |");
    assert!(
        ["by", "way", "at", "width", "twice", "Left", "gcd"].iter().all(|name| names.contains(&name.to_string())),
        "{names:?}"
    );
    assert_eq!(editor.completions(&format!("{MAIN}ask b = Way."), "b = Way.|"), ["Left", "Right"]);
    assert_eq!(editor.completions(&format!("{MAIN}ask b = len(runs(Walk)[0].last."), "[0].last.|"), ["at"]);
    assert!(editor.completions(&format!("{MAIN}ask b = shortest(Walk).ti"), "(Walk).ti|").contains(&"ties".to_owned()));
    assert!(!editor.completions(&format!("{MAIN}ask b = w"), "b = w|").contains(&"way".to_owned()));
}

#[test]
fn a_rename_reaches_every_mention_or_is_refused() {
    let mut editor = Editor::start();
    editor.open(MAIN);
    assert_eq!(editor.rename("0..wi|dth", "breadth"), Ok([4, 1]));
    assert_eq!(editor.rename("state a|t", "place"), Ok([5, 0]));
    assert_eq!(editor.rename("amou|nt", "n"), Ok([1, 2]));
    assert!(editor.rename("let b|y", "width").unwrap_err().contains("already means"));
    for name in ["at", "if", "two words", "9"] {
        assert!(editor.rename("let b|y", name).is_err(), "{name}");
    }
    assert!(editor.rename("short|est", "quickest").is_err());
}

#[test]
fn the_outline_formatting_and_runs_from_a_line() {
    let mut editor = Editor::start();
    editor.open(&MAIN.replace("  goal", "goal"));
    let document =
        json!({"textDocument": {"uri": editor.uri("p.problem")}, "options": {"tabSize": 4, "insertSpaces": true}});
    let outline = editor.request("textDocument/documentSymbol", document.clone()).unwrap();
    assert_eq!([&outline[1]["name"], &outline[1]["children"][1]["name"], &outline[2]["name"]], ["Walk", "go", "ключ"]);
    assert_eq!(editor.request("textDocument/formatting", document.clone()).unwrap()[0]["newText"], MAIN);
    let lenses = editor.request("textDocument/codeLens", document).unwrap();
    let run = |lens: &Value| {
        editor.request("workspace/executeCommand", lens["command"].clone()).unwrap().as_str().unwrap().to_owned()
    };
    let results: Vec<String> = lenses.as_array().unwrap().iter().map(run).collect();
    assert_eq!(results[..2], ["ключ = (\"😀\", 5, 4)", "The test on line 10 passes."]);
    assert!(results[2].contains("this test fails"), "{}", results[2]);
}
