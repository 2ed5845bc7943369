//! Runs a test or an ask from its line, when the user says so, while the server goes on answering.

use super::Reply;
use super::documents::{Document, Documents};
use super::params::{Actions, OfDocument};
use super::wire::{self, Refusal};
use lsp_server::RequestId;
use lsp_types::notification::{Notification as _, ShowMessage};
use lsp_types::{self as lsp, MessageType};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use trellis::unstable::{Draft, Heading, Sort};
use trellis::{Format, Settings, Style};

/// Its arguments are the file's address, a line from zero, and for an ask its name.
pub const RUN: &str = "trellis.run";
pub const STOP: &str = "trellis.stop";

/// An editor shows a message in a small box.
const WIDTH: usize = 100;
const MOST_CHARACTERS: usize = 4000;

#[derive(Default)]
pub struct Runner {
    /// There is one run at a time.
    current: Option<Run>,
}

struct Run {
    request: RequestId,
    orders: Arc<Orders>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct Orders {
    must_stop: AtomicBool,
    /// Nobody waits for the result, so the user is shown nothing.
    is_cancelled: AtomicBool,
}

/// The lines that can be run, each with its command.
fn commands(documents: &Documents, document: &Document) -> Reply<Vec<(lsp::Range, lsp::Command)>> {
    let command = |heading: Heading| {
        let range = document.lines.range(&heading.bytes);
        let mut arguments = vec![json!(document.uri), json!(range.start.line)];
        let title = match heading.sort {
            Sort::Test => "Run test".to_owned(),
            Sort::Ask => format!("Run {}", heading.name),
            _ => return None,
        };
        arguments.extend((heading.sort == Sort::Ask).then(|| json!(heading.name)));
        Some((range, lsp::Command::new(title, RUN.into(), Some(arguments))))
    };
    let headings = documents.draft(&document.path).outline().map_err(|error| error.to_string())?;
    Ok(headings.into_iter().filter_map(command).collect())
}

pub fn lenses(documents: &Documents, params: OfDocument) -> Reply<Vec<lsp::CodeLens>> {
    let all = commands(documents, documents.get(&params.text_document.uri)?)?;
    Ok(all.into_iter().map(|(range, command)| lsp::CodeLens { range, command: Some(command), data: None }).collect())
}

/// The same for an editor that shows no lenses, and the way to stop a run.
pub fn actions(documents: &Documents, params: Actions, runner: &Runner) -> Reply<Vec<lsp::Command>> {
    // An editor that asks for some kind, as for fixes when it saves, may carry out what it gets.
    if params.context.only.is_some_and(|kinds| !kinds.is_empty() && !kinds.iter().any(String::is_empty)) {
        return Ok(Vec::new());
    }
    let all = commands(documents, documents.get(&params.text_document.uri)?)?;
    let here =
        all.into_iter().filter(|(range, _)| (range.start.line..=range.end.line).contains(&params.range.start.line));
    let is_running = runner.current.as_ref().is_some_and(|run| !run.thread.is_finished());
    let stop = is_running.then(|| lsp::Command::new("Stop the run".into(), STOP.into(), None));
    Ok(here.map(|(_, command)| command).chain(stop).collect())
}

struct EditorTask {
    draft: Draft,
    /// From 1, as the editor shows it.
    line: u64,
    task: Task,
}

enum Task {
    Ask(String),
    /// The tests that start on the line, by their places among those of the file.
    Tests(Vec<usize>),
}

impl EditorTask {
    fn of(documents: &Documents, arguments: &[Value]) -> Option<EditorTask> {
        let document = documents.get(arguments.first()?.as_str()?).ok()?;
        let draft = documents.draft(&document.path);
        let line = arguments.get(1)?.as_u64()?;
        let task = match arguments.get(2).and_then(Value::as_str) {
            Some(name) => Task::Ask(name.to_owned()),
            None => {
                let tests = draft.outline().ok()?.into_iter().filter(|heading| heading.sort == Sort::Test);
                let starts = tests.map(|test| u64::from(document.lines.range(&test.bytes).start.line));
                Task::Tests(starts.enumerate().filter(|&(_, start)| start == line).map(|(place, _)| place).collect())
            }
        };
        Some(EditorTask { draft, line: line.checked_add(1)?, task })
    }

    fn run(&self, settings: &Settings) -> Result<String, trellis::Error> {
        let session = self.draft.session(settings)?;
        match &self.task {
            Task::Ask(name) => {
                let style = Style { width: Some(WIDTH), ..Style::default() };
                session.write(&session.ask(name, settings)?, Format::Text(style), settings)
            }
            Task::Tests(places) => {
                let outcomes = places.iter().filter_map(|&place| session.test_at(place, settings));
                let passed = outcomes.collect::<Result<Vec<()>, _>>()?;
                let verdict = if passed.is_empty() { "is no longer there" } else { "passes" };
                Ok(format!("The test on line {} {verdict}.", self.line))
            }
        }
    }

    /// The request is answered with what the user is shown.
    fn carry_out(&self, request: &RequestId, orders: &Orders) {
        let show =
            |kind: MessageType, text: &str| wire::notify(ShowMessage::METHOD, json!({"type": kind, "message": text}));
        let settings = Settings::new().cancel_when(|| orders.must_stop.load(Ordering::SeqCst)).on_event(|event| {
            if let trellis::Event::Warning(text) | trellis::Event::Trace(text) = event {
                show(MessageType::WARNING, text);
            }
        });
        let (kind, text) = match self.run(&settings) {
            _ if orders.is_cancelled.load(Ordering::SeqCst) => {
                return wire::respond(request, Err(Refusal::cancelled()));
            }
            Ok(text) => (MessageType::INFO, text),
            Err(error) => (MessageType::ERROR, error.to_string()),
        };
        // A number that is cut short must not pass for a whole one.
        let text = match text.char_indices().nth(MOST_CHARACTERS) {
            Some((end, _)) => format!("{}... (cut short; `trellis run` prints it all)", &text[..end]),
            None => text,
        };
        show(kind, &text);
        wire::respond(request, Ok(text.into()));
    }
}

impl Runner {
    /// The user is told how far the run got.
    fn stop(&mut self) {
        if let Some(run) = self.current.take() {
            run.orders.must_stop.store(true, Ordering::SeqCst);
            _ = run.thread.join();
        }
    }

    pub fn is_for(&self, request: &Value) -> bool {
        self.current.as_ref().is_some_and(|run| json!(run.request) == *request)
    }

    pub fn cancel(&mut self) {
        if let Some(run) = &self.current {
            run.orders.is_cancelled.store(true, Ordering::SeqCst);
        }
        self.stop();
    }

    /// Unless this fails, it answers the request: for a run, when that ends.
    pub fn obey(&mut self, documents: &Documents, params: lsp::ExecuteCommandParams, id: &RequestId) -> Reply<()> {
        if params.command == STOP {
            self.stop();
            wire::respond(id, Ok(Value::Null));
            return Ok(());
        }
        if params.command != RUN {
            return Err(format!("there is no command `{}`", params.command));
        }
        let editor_task = EditorTask::of(documents, &params.arguments)
            .ok_or_else(|| format!("`{RUN}` takes an open file's address, a line, and for an ask its name"))?;
        self.stop();
        let orders = Arc::new(Orders::default());
        let request = id.clone();
        let own_orders = orders.clone();
        let thread = std::thread::Builder::new().spawn(move || editor_task.carry_out(&request, &own_orders));
        self.current = Some(Run { request: id.clone(), orders, thread: thread.map_err(|error| error.to_string())? });
        Ok(())
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.cancel();
    }
}
