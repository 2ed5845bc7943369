//! `trellis lsp`, as an editor talks to it.

use crate::Folder;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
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
    /// Of the main file, unless that is `p.problem`.
    address: Option<String>,
    /// The notifications that came while a reply was awaited.
    news: Vec<Value>,
}

impl Editor {
    fn start() -> Editor {
        let documents = json!({
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        });
        Editor::offering(json!({"textDocument": documents}))
    }

    fn offering(capabilities: Value) -> Editor {
        let mut editor = Editor::before_initializing();
        editor.request("initialize", json!({"capabilities": capabilities})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn before_initializing() -> Editor {
        let folder = Folder::with(MAIN);
        folder.save("shared.problem", SHARED);
        let mut server = folder.command(&["lsp"]).spawn().unwrap();
        let messages = BufReader::new(server.stdout.take().unwrap());
        Editor { folder, server, messages, text: String::new(), address: None, news: Vec::new() }
    }

    fn own_uri(&self) -> String {
        self.address.clone().unwrap_or_else(|| self.uri("p.problem"))
    }

    fn uri(&self, name: &str) -> String {
        url::Url::from_file_path(self.folder.0.path().join(name)).unwrap().into()
    }

    fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.messages.read_line(&mut header).unwrap(), 0, "the server has ended");
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.messages.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    fn begin(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string());
    }

    fn reply(&mut self) -> Value {
        loop {
            match self.receive() {
                news if news.get("method").is_some() => self.news.push(news),
                reply => return reply,
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.begin(method, params);
        let reply = self.reply();
        reply.get("result").cloned().ok_or_else(|| reply["error"].to_string())
    }

    fn open_other(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": "trellis", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    fn change(&mut self, uri: &str, text: &str) {
        let change = json!({"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": text}]});
        self.notify("textDocument/didChange", change);
    }

    fn run(&mut self, line: usize, ask: Option<&str>) -> String {
        let command = json!({"command": "trellis.run", "arguments": [self.own_uri(), line, ask]});
        self.request("workspace/executeCommand", command).unwrap().as_str().unwrap().to_owned()
    }

    /// Gives each mistake's line, its column and its message.
    fn open(&mut self, text: &str) -> Vec<(u64, u64, String)> {
        self.text = text.to_owned();
        let uri = self.own_uri();
        self.open_other(&uri, text);
        let news = std::iter::repeat_with(|| self.receive()).find(|news| news["params"]["uri"] == uri).unwrap();
        let mistake = |it: &Value| {
            let [line, column] = ["line", "character"].map(|part| it["range"]["start"][part].as_u64().unwrap());
            (line, column, it["message"].as_str().unwrap().to_owned())
        };
        news["params"]["diagnostics"].as_array().unwrap().iter().map(mistake).collect()
    }

    /// Asks about the place that `|` marks in a piece of the text.
    fn at(&mut self, method: &str, piece: &str, mut params: Value) -> Result<Value, String> {
        let before = &self.text[..self.text.find(&piece.replace('|', "")).unwrap() + piece.find('|').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({"uri": self.own_uri()});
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
        if self.server.try_wait().unwrap().is_some() {
            return;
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
fn unknowns_and_named_domains_are_known() {
    let mut editor = Editor::start();
    let text = "let Row = [0..3; 2]\nmodel M {\n  ## The digits.\n  unknown digits: Row\n  let total = sum(digits)\n  \
                require total == 2\n}\nask a = runs(M)[0].last.digits\n";
    assert_eq!(editor.open(text), []);
    assert_eq!(editor.hover("last.dig|its"), "```trellis\nunknown digits: [int]\n```\n\nThe digits.");
    assert!(editor.hover("require to|tal").contains("let total: int"));
    assert_eq!(editor.rename("sum(dig|its", "row"), Ok([3, 0]));
    assert_eq!(editor.rename(": R|ow", "Line"), Ok([2, 0]));
    assert!(editor.completions(&text.replace("total == 2", "d"), "require d|").contains(&"digits".to_owned()));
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

#[test]
fn the_protocol_is_followed_from_before_the_start_to_after_the_end() {
    let mut editor = Editor::before_initializing();
    let refusal = |editor: &mut Editor, method: &str| editor.request(method, json!({})).unwrap_err();
    assert!(refusal(&mut editor, "textDocument/hover").contains("-32002"));
    editor.request("initialize", json!({"rootUri": "file:///a[1]", "capabilities": {"general": 7}})).unwrap();
    for (method, code) in [("initialize", "-32600"), ("$/unknown", "-32601"), ("textDocument/hover", "-32602")] {
        assert!(refusal(&mut editor, method).contains(code), "{method}");
    }
    for (body, id, code) in
        [("{oops", json!(null), -32700), ("[]", json!(null), -32600), (r#"{"id": 7}"#, json!(7), -32600)]
    {
        editor.send(body);
        let reply = editor.reply();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{body}");
    }
    editor.notify("textDocument/didOpen", json!(3));
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("textDocument/didSave", json!({}));
    assert!(refusal(&mut editor, "textDocument/hover").contains("-32600"));
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::start();
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_run_is_cancelled_by_its_request() {
    let mut editor = Editor::start();
    editor.open("ask slow = count(k * j % 7 == 3 for k in 0..10 ** 6 for j in 0..10 ** 6)");
    for wait in [0, 300] {
        editor.begin(
            "workspace/executeCommand",
            json!({"command": "trellis.run", "arguments": [editor.own_uri(), 0, "slow"]}),
        );
        std::thread::sleep(std::time::Duration::from_millis(wait));
        editor.notify("$/cancelRequest", json!({"id": 1}));
        assert_eq!(editor.reply()["error"]["code"], -32800);
    }
    assert_eq!(editor.news, [] as [Value; 0]);
}

#[test]
fn a_client_gets_only_what_it_has_offered_to_take() {
    let mut editor = Editor::offering(json!({}));
    editor.open(MAIN);
    assert_eq!(editor.hover("\", wid|th"), "param width: int\n\nHow wide it is.");
    let document = json!({"uri": editor.own_uri()});
    let outline = editor.request("textDocument/documentSymbol", json!({"textDocument": document})).unwrap();
    assert_eq!(
        [&outline[1]["name"], &outline[1]["containerName"], &outline[1]["location"]["uri"]],
        ["Left", "Way", &editor.own_uri()]
    );
    let items = editor.at("completion", "\", wid|th", json!({})).unwrap();
    for item in outline.as_array().unwrap().iter().chain(items.as_array().unwrap()) {
        assert!(item["kind"].as_u64().unwrap() <= 18 && !item["documentation"].is_object(), "{item}");
    }
    let on_test = json!({"start": {"line": 9, "character": 0}, "end": {"line": 9, "character": 0}});
    for (context, actions) in [(json!({}), 1), (json!({"only": ["source.fixAll"]}), 0)] {
        let params = json!({"textDocument": document, "range": on_test, "context": context});
        assert_eq!(editor.request("textDocument/codeAction", params).unwrap().as_array().unwrap().len(), actions);
    }
}

#[test]
fn columns_are_in_the_encoding_that_the_client_prefers_and_any_line_end_counts() {
    for (encoding, column) in [("utf-8", 17), ("utf-16", 15), ("utf-32", 14)] {
        let mut editor = Editor::offering(json!({"general": {"positionEncodings": ["other", encoding]}}));
        let mistakes = editor.open("let b = 1\rlet c = 2\r\n\nask a = (\"😀\", wrong, b, c)\r");
        assert_eq!((mistakes.len(), mistakes[0].0, mistakes[0].1), (1, 3, column), "{encoding}");
    }
}

#[test]
fn typing_checks_only_the_latest_text_of_the_files_that_it_affects() {
    let mut editor = Editor::start();
    let [shared, other] = ["shared.problem", "other.problem"].map(|name| editor.uri(name));
    editor.open_other(&shared, SHARED);
    editor.open_other(&other, "ask a = 1");
    editor.open(MAIN);
    editor.hover("tw|ice");
    editor.news.clear();
    (0..100).for_each(|key| editor.change(&shared, &format!("{SHARED}# {key}")));
    editor.change(&shared, &SHARED.replace("twice", "double"));
    editor.hover("state |at");
    let of = |uri: &str| Vec::from_iter(editor.news.iter().filter(|news| news["params"]["uri"] == uri));
    assert!(of(&other).is_empty() && of(&shared).len() < 20, "{}", editor.news.len());
    assert!(
        of(&editor.own_uri()).last().unwrap()["params"]["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .contains("twice")
    );
}

#[test]
fn a_run_takes_every_file_as_it_is_on_the_screen() {
    let mut editor = Editor::start();
    editor.open_other(&editor.uri("shared.problem"), &SHARED.replace("= 5", "= 9"));
    editor.open_other(&editor.uri("unsaved.problem"), "let more = 1");
    std::fs::create_dir(editor.folder.0.path().join("sub")).unwrap();
    // The parser and the protocol count the first lines differently.
    editor.open("use \"sub/../shared.problem\"\u{2028}use \"./unsaved.problem\"\r\r\nask a = width + more\ntest a == 6\ntest a == 10");
    assert_eq!(editor.run(2, Some("a")), "a = 10");
    assert!(editor.run(3, None).contains("this test fails"));
    assert_eq!(editor.run(4, None), "The test on line 5 passes.");
}

#[cfg(unix)]
#[test]
fn any_folder_will_do() {
    use std::os::unix::ffi::OsStrExt;
    let mut names = vec![(&b"a [1]|^"[..], "a%20%5B1%5D%7C%5E"), ("é#?%".as_bytes(), "%C3%A9%23%3F%25")];
    names.extend(cfg!(target_os = "linux").then_some((&b"\xFF"[..], "%FF")));
    for (name, escaped) in names {
        let mut editor = Editor::start();
        let root = editor.folder.0.path().canonicalize().unwrap();
        let real = root.join(std::ffi::OsStr::from_bytes(name));
        std::fs::create_dir_all(real.join("inner")).unwrap();
        std::fs::write(real.join("lib.problem"), "let size = 3").unwrap();
        std::os::unix::fs::symlink(real.join("inner"), root.join("link[2]")).unwrap();
        let root = url::Url::from_file_path(root).unwrap();
        // Some editors leave brackets unescaped.
        editor.address = Some(format!("{root}/link[2]/main.problem"));
        assert_eq!(editor.open("use \"../lib.problem\"\nask a = size"), []);
        let library = format!("{root}/{escaped}/lib.problem");
        assert_eq!(editor.at("definition", "= si|ze", json!({})).unwrap()["uri"], library);
        let edit = editor.at("rename", "= si|ze", json!({"newName": "width"})).unwrap();
        assert!([&library, &editor.own_uri()].iter().all(|uri| edit["changes"][uri].is_array()), "{edit}");
        editor.open_other(&library, "let size = 4");
        assert_eq!(editor.run(1, Some("a")), "a = 4");
    }
}
