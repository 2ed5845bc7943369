//! `trellis lsp`: the language server.

mod checking;
mod client;
mod documents;
mod features;
mod lines;
mod params;
mod rename;
mod running;
mod wire;

use super::{Ending, Failure};
use checking::Checker;
use client::Client;
use documents::{Documents, path_of};
use lsp_server::{ErrorCode, Message, Notification, Request};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{self as lsp, OneOf};
use running::Runner;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::io;
use std::time::Duration;
use wire::{Inbox, Refusal};

/// A pause in typing this long starts a check.
const PAUSE: Duration = Duration::from_millis(50);

/// The answer to a request, or what to tell the user.
type Reply<T> = Result<T, String>;

fn capabilities(client: &Client) -> lsp::ServerCapabilities {
    lsp::ServerCapabilities {
        position_encoding: Some(client.encoding().0),
        text_document_sync: Some(lsp::TextDocumentSyncCapability::Options(lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::FULL),
            save: Some(true.into()),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(lsp::CodeLensOptions { resolve_provider: None }),
        code_action_provider: Some(true.into()),
        execute_command_provider: Some(lsp::ExecuteCommandOptions {
            commands: vec![running::RUN.into(), running::STOP.into()],
            ..Default::default()
        }),
        ..Default::default()
    }
}

pub fn serve() -> Ending {
    let gone = |reason: String| Failure { status: 1, message: format!("error: the editor has gone: {reason}") };
    match live().map_err(|error| gone(error.to_string()))? {
        Parting::ShutDown => Ok(()),
        Parting::Abrupt => Err(gone("it did not shut the server down".into())),
    }
}

enum Parting {
    ShutDown,
    Abrupt,
}

/// The protocol's three ages: before `initialize`, at work, and after `shutdown`.
fn live() -> io::Result<Parting> {
    let mut inbox = Inbox::open()?;
    let client = loop {
        let Some(Request { id, method, mut params }) = next_request(&mut inbox)? else { return Ok(Parting::Abrupt) };
        if method == request::Initialize::METHOD {
            let client = Client(params.get_mut("capabilities").map_or(Value::Null, Value::take));
            let server = json!({"name": "trellis", "version": env!("CARGO_PKG_VERSION")});
            wire::respond(&id, Ok(json!({"capabilities": capabilities(&client), "serverInfo": server})));
            break client;
        }
        wire::respond(&id, Err(Refusal::new(ErrorCode::ServerNotInitialized, "`initialize` must come first")));
    };
    let documents = Documents::new(client.encoding().1);
    let mut server = Server { client, documents, checker: Checker::default(), runner: Runner::default() };
    if let Parting::Abrupt = server.work(&mut inbox)? {
        return Ok(Parting::Abrupt);
    }
    while let Some(request) = next_request(&mut inbox)? {
        wire::respond(&request.id, Err(Refusal::new(ErrorCode::InvalidRequest, "the server is shut down")));
    }
    Ok(Parting::ShutDown)
}

/// Gives `None` at `exit`, as at the end of the input.
fn next_message(inbox: &mut Inbox) -> io::Result<Option<Message>> {
    let is_exit =
        |message: &Message| matches!(message, Message::Notification(it) if it.method == notification::Exit::METHOD);
    Ok(inbox.take()?.filter(|message| !is_exit(message)))
}

/// Drops the notifications before it.
fn next_request(inbox: &mut Inbox) -> io::Result<Option<Request>> {
    while let Some(message) = next_message(inbox)? {
        if let Message::Request(request) = message {
            return Ok(Some(request));
        }
    }
    Ok(None)
}

struct Server {
    client: Client,
    documents: Documents,
    checker: Checker,
    runner: Runner,
}

impl Server {
    fn work(&mut self, inbox: &mut Inbox) -> io::Result<Parting> {
        loop {
            // Typing may be faster than checking, so only the latest text is checked.
            let mut pause = PAUSE;
            while self.checker.has_work() && inbox.stays_empty(std::mem::take(&mut pause)) {
                self.checker.check_one(&self.documents);
            }
            match next_message(inbox)? {
                None => return Ok(Parting::Abrupt),
                Some(Message::Request(request)) if request.method == request::Shutdown::METHOD => {
                    self.runner.cancel();
                    wire::respond(&request.id, Ok(Value::Null));
                    return Ok(Parting::ShutDown);
                }
                Some(Message::Request(request)) => self.take_up(request, inbox),
                Some(Message::Notification(Notification { method, params })) => {
                    if let Err(error) = self.hear(&method, params) {
                        let message = format!("`{method}` could not be read: {error}");
                        wire::notify(
                            notification::LogMessage::METHOD,
                            json!({"type": lsp::MessageType::ERROR, "message": message}),
                        );
                    }
                }
                Some(Message::Response(_)) => {}
            }
        }
    }

    fn hear(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            notification::Initialized::METHOD if self.client.watches_files() => {
                let method = notification::DidChangeWatchedFiles::METHOD;
                let options = json!({"watchers": [{"globPattern": "**/*.problem"}]});
                let registration = json!({"id": method, "method": method, "registerOptions": options});
                wire::request(request::RegisterCapability::METHOD, json!({"registrations": [registration]}));
            }
            notification::DidOpenTextDocument::METHOD => {
                let document = serde_json::from_value::<params::Opened>(params)?.text_document;
                let path = path_of(&document.uri);
                self.documents.put(document);
                self.checker.files_changed(&self.documents);
                self.checker.text_changed(&path);
            }
            notification::DidChangeTextDocument::METHOD => {
                let change: params::Changed = serde_json::from_value(params)?;
                self.checker.text_changed(&path_of(&change.text_document.uri));
                self.documents.change(change);
            }
            notification::DidCloseTextDocument::METHOD => {
                let uri = serde_json::from_value::<params::OfDocument>(params)?.text_document.uri;
                self.documents.close(&path_of(&uri));
                self.checker.files_changed(&self.documents);
                checking::publish(&uri, None, Vec::new());
            }
            notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {
                self.checker.files_changed(&self.documents);
            }
            notification::Cancel::METHOD if self.runner.is_for(&params["id"]) => self.runner.cancel(),
            _ => {}
        }
        Ok(())
    }

    /// An answer follows the mistakes of the text that it is about, unless that is out of date already.
    fn take_up(&mut self, request: Request, inbox: &mut Inbox) {
        let is_change = |it: &Notification| it.method == notification::DidChangeTextDocument::METHOD;
        while self.checker.has_work() && !inbox.notifications().any(is_change) {
            self.checker.check_one(&self.documents);
        }
        let id = json!(request.id);
        if inbox.notifications().any(|it| it.method == notification::Cancel::METHOD && it.params["id"] == id) {
            return wire::respond(&request.id, Err(Refusal::cancelled()));
        }
        self.answer(request);
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let Server { client, documents, runner, .. } = self;
        let reply = match method.as_str() {
            request::HoverRequest::METHOD => handle(params, |it| features::hover(documents, client, it)),
            request::GotoDefinition::METHOD => handle(params, |it| features::definition(documents, it)),
            request::References::METHOD => handle(params, |it| rename::references(documents, it)),
            request::Completion::METHOD => handle(params, |it| features::completion(documents, client, it)),
            request::Rename::METHOD => handle(params, |it| rename::rename(documents, it)),
            request::DocumentSymbolRequest::METHOD => handle(params, |it| features::outline(documents, client, it)),
            request::Formatting::METHOD => handle(params, |it| features::formatting(documents, it)),
            request::CodeLensRequest::METHOD => handle(params, |it| running::lenses(documents, it)),
            request::CodeActionRequest::METHOD => handle(params, |it| running::actions(documents, it, runner)),
            request::ExecuteCommand::METHOD => {
                let command = serde_json::from_value(params).map_err(|error| error.to_string());
                // The run answers when it ends.
                let Err(reason) = command.and_then(|command| runner.obey(documents, command, &id)) else { return };
                Err(Refusal::new(ErrorCode::InvalidParams, reason))
            }
            request::Initialize::METHOD => {
                Err(Refusal::new(ErrorCode::InvalidRequest, "`initialize` may come only once"))
            }
            _ => Err(Refusal::new(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        };
        wire::respond(&id, reply);
    }
}

fn handle<P: DeserializeOwned, R: Serialize>(
    params: Value,
    work: impl FnOnce(P) -> Reply<R>,
) -> Result<Value, Refusal> {
    let params = serde_json::from_value(params).map_err(|error| Refusal::new(ErrorCode::InvalidParams, error))?;
    let result = work(params).map_err(|message| Refusal::new(ErrorCode::RequestFailed, message))?;
    serde_json::to_value(result).map_err(|error| Refusal::new(ErrorCode::InternalError, error))
}
