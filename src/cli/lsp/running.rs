//! Runs a test or an ask from its line, when the user says so, while the server goes on answering.

use super::Reply;
use super::documents::{Document, Documents};
use lsp_server::{Message, Notification, RequestId, Response};
use lsp_types::notification::{Notification as _, ShowMessage};
use lsp_types::{self as lsp, MessageType};
use serde_json::{Value, json};
use std::sync::mpsc;
use std::thread::JoinHandle;
use trellis::unstable::{Heading, Sort};
use trellis::{Canceller, Format, Session, Settings, Style};

/// Its arguments are the file's address, a line from zero, and for an ask its name.
pub const RUN: &str = "trellis.run";
pub const STOP: &str = "trellis.stop";

/// An editor shows a message in a small box.
const WIDTH: usize = 100;
const MOST_CHARACTERS: usize = 4000;

#[derive(Default)]
pub struct Runner {
    /// There is one run at a time.
    current: Option<(Canceller, JoinHandle<()>)>,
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

pub fn lenses(documents: &Documents, params: lsp::CodeLensParams) -> Reply<Option<Vec<lsp::CodeLens>>> {
    let all = commands(documents, documents.get(&params.text_document.uri)?)?;
    Ok(Some(
        all.into_iter().map(|(range, command)| lsp::CodeLens { range, command: Some(command), data: None }).collect(),
    ))
}

/// The same for an editor that shows no lenses, and the way to stop a run.
pub fn actions(
    documents: &Documents,
    params: lsp::CodeActionParams,
    runner: &Runner,
) -> Reply<Option<lsp::CodeActionResponse>> {
    let all = commands(documents, documents.get(&params.text_document.uri)?)?;
    let here =
        all.into_iter().filter(|(range, _)| (range.start.line..=range.end.line).contains(&params.range.start.line));
    let is_running = runner.current.as_ref().is_some_and(|(_, thread)| !thread.is_finished());
    let stop = is_running.then(|| lsp::Command::new("Stop the run".into(), STOP.into(), None));
    Ok(Some(here.map(|(_, command)| command).chain(stop).map(Into::into).collect()))
}

struct Errand {
    path: std::path::PathBuf,
    text: std::sync::Arc<str>,
    line: usize,
    ask: Option<String>,
}

impl Errand {
    fn of(documents: &Documents, arguments: &[Value]) -> Option<Errand> {
        let document = documents.get(&arguments.first()?.as_str()?.parse().ok()?).ok()?;
        let line = usize::try_from(arguments.get(1)?.as_u64()?).ok()?.checked_add(1)?;
        let ask = arguments.get(2).and_then(Value::as_str).map(str::to_owned);
        Some(Errand { path: document.path.clone(), text: document.lines.text.clone(), line, ask })
    }

    /// The files that it uses are read from disk.
    fn run(&self, settings: &Settings) -> Result<String, trellis::Error> {
        let session = Session::parse(&self.path, &self.text, settings)?;
        let Some(name) = &self.ask else {
            let verdict =
                session.test_on_line(self.line, settings).transpose()?.map_or("is no longer there", |()| "passes");
            return Ok(format!("The test on line {} {verdict}.", self.line));
        };
        let mut style = Style::default();
        style.width = Some(WIDTH);
        session.write(&session.ask(name, settings)?, Format::Text(style), settings)
    }
}

impl Runner {
    pub fn stop(&mut self) {
        if let Some((canceller, thread)) = self.current.take() {
            canceller.cancel();
            _ = thread.join();
        }
    }

    /// Unless it fails, the request is answered through `send`: a run's with what the user is shown.
    pub fn obey(
        &mut self,
        documents: &Documents,
        params: lsp::ExecuteCommandParams,
        id: RequestId,
        send: impl Fn(Message) + Send + 'static,
    ) -> Reply<()> {
        if params.command == STOP {
            self.stop();
            send(Response::new_ok(id, ()).into());
            return Ok(());
        }
        let errand = Errand::of(documents, &params.arguments).filter(|_| params.command == RUN);
        let errand =
            errand.ok_or_else(|| format!("`{RUN}` takes an open file's address, a line, and for an ask its name"))?;
        self.stop();
        let (give, cancellers) = mpsc::channel();
        let work = move || {
            let show = |typ: MessageType, message: String| {
                send(Notification::new(ShowMessage::METHOD.into(), lsp::ShowMessageParams { typ, message }).into());
            };
            let settings = Settings::new().on_event(|event| {
                if let trellis::Event::Warning(text) | trellis::Event::Trace(text) = event {
                    show(MessageType::WARNING, text.clone());
                }
            });
            _ = give.send(settings.canceller());
            let (typ, text) = errand
                .run(&settings)
                .map_or_else(|error| (MessageType::ERROR, error.to_string()), |text| (MessageType::INFO, text));
            let text: String = text.chars().take(MOST_CHARACTERS).collect();
            show(typ, text.clone());
            send(Response::new_ok(id, text).into());
        };
        let thread = std::thread::Builder::new().spawn(work).map_err(|error| error.to_string())?;
        self.current = cancellers.recv().ok().map(|canceller| (canceller, thread));
        Ok(())
    }
}
