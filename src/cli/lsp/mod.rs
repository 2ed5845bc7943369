//! `trellis lsp`: the language server.

mod documents;
mod features;
mod rename;
mod running;

use super::{Ending, Failure};
use documents::Documents;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{self as lsp, OneOf};
use running::Runner;
use serde_json::Value;

/// The answer to a request, or what to tell the user.
type Reply<T> = Result<T, String>;

fn capabilities() -> lsp::ServerCapabilities {
    lsp::ServerCapabilities {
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

struct Server<'c> {
    connection: &'c Connection,
    documents: Documents,
    runner: Runner,
    /// Whether the mistakes that the editor shows are out of date.
    is_stale: bool,
}

pub fn serve() -> Ending {
    let broken =
        |error: &dyn std::fmt::Display| Failure { status: 1, message: format!("error: the editor has gone: {error}") };
    let (connection, threads) = Connection::stdio();
    let offer = serde_json::to_value(capabilities()).map_err(|error| broken(&error))?;
    connection.initialize(offer).map_err(|error| broken(&error))?;
    let mut server =
        Server { connection: &connection, documents: Documents::default(), runner: Runner::default(), is_stale: false };
    let is_orderly = server.run().map_err(|error| broken(&error))?;
    server.runner.stop();
    drop(server);
    drop(connection);
    threads.join().map_err(|error| broken(&error))?;
    if is_orderly { Ok(()) } else { Err(broken(&"it did not shut the server down")) }
}

impl Server<'_> {
    /// Tells whether the editor has ended it properly.
    fn run(&mut self) -> Result<bool, lsp_server::ProtocolError> {
        for message in &self.connection.receiver {
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request)? => return Ok(true),
                Message::Request(request) => self.answer(request),
                Message::Notification(notification) => _ = self.hear(notification),
                Message::Response(_) => {}
            }
            // Typing may be faster than checking, so only the latest text is checked.
            if self.connection.receiver.is_empty() && std::mem::take(&mut self.is_stale) {
                for document in self.documents.open() {
                    self.publish(features::diagnostics(&self.documents, document));
                }
            }
        }
        Ok(false)
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        _ = self.connection.sender.send(message.into());
    }

    fn publish(&self, diagnostics: lsp::PublishDiagnosticsParams) {
        self.send(Notification::new(notification::PublishDiagnostics::METHOD.into(), diagnostics));
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            notification::DidOpenTextDocument::METHOD => {
                let document = serde_json::from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.put(document.uri, document.version, &document.text);
            }
            notification::DidChangeTextDocument::METHOD => {
                let lsp::DidChangeTextDocumentParams { text_document, content_changes } =
                    serde_json::from_value(params)?;
                content_changes.into_iter().for_each(|change| self.documents.change(&text_document, change));
            }
            notification::DidCloseTextDocument::METHOD => {
                let uri = serde_json::from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.close(&uri);
                self.publish(lsp::PublishDiagnosticsParams::new(uri, Vec::new(), None));
            }
            notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let documents = &self.documents;
        let reply = match method.as_str() {
            request::HoverRequest::METHOD => {
                handle::<request::HoverRequest>(params, |it| features::hover(documents, it))
            }
            request::GotoDefinition::METHOD => {
                handle::<request::GotoDefinition>(params, |it| features::definition(documents, it))
            }
            request::References::METHOD => {
                handle::<request::References>(params, |it| rename::references(documents, it))
            }
            request::Completion::METHOD => {
                handle::<request::Completion>(params, |it| features::completion(documents, it))
            }
            request::Rename::METHOD => handle::<request::Rename>(params, |it| rename::rename(documents, it)),
            request::DocumentSymbolRequest::METHOD => {
                handle::<request::DocumentSymbolRequest>(params, |it| features::outline(documents, it))
            }
            request::Formatting::METHOD => {
                handle::<request::Formatting>(params, |it| features::formatting(documents, it))
            }
            request::CodeLensRequest::METHOD => {
                handle::<request::CodeLensRequest>(params, |it| running::lenses(documents, it))
            }
            request::CodeActionRequest::METHOD => {
                handle::<request::CodeActionRequest>(params, |it| running::actions(documents, it, &self.runner))
            }
            request::ExecuteCommand::METHOD => {
                let sender = self.connection.sender.clone();
                let started = serde_json::from_value(params).map_err(|error| error.to_string()).and_then(|command| {
                    self.runner.obey(documents, command, id.clone(), move |message| _ = sender.send(message))
                });
                // The run answers when it ends.
                let Err(refusal) = started else { return };
                Err((ErrorCode::InvalidParams, refusal))
            }
            _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        };
        self.send(match reply {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }
}

fn handle<R: request::Request>(
    params: Value,
    work: impl FnOnce(R::Params) -> Reply<R::Result>,
) -> Result<Value, (ErrorCode, String)> {
    let params = serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let result = work(params).map_err(|message| (ErrorCode::RequestFailed, message))?;
    serde_json::to_value(result).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}
