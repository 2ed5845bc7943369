//! JSON-RPC on standard input and output. Unlike lsp-server's own connection, it outlives a malformed message, and
//! reads ahead, so that the server can see what is waiting.

use lsp_server::{ErrorCode, Message, Notification, RequestId};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// If the editor has gone, the next read says so.
fn write(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    let mut output = io::stdout().lock();
    _ = write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush());
}

pub fn notify(method: &str, params: Value) {
    write(json!({"method": method, "params": params}));
}

/// The server needs no reply to its own requests, so the method serves as the id.
pub fn request(method: &str, params: Value) {
    write(json!({"id": method, "method": method, "params": params}));
}

pub fn respond(id: &RequestId, result: Result<Value, Refusal>) {
    match result {
        Ok(result) => write(json!({"id": id, "result": result})),
        Err(refusal) => refusal.send(&json!(id)),
    }
}

/// Why a request has no result.
pub struct Refusal {
    code: ErrorCode,
    message: String,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl ToString) -> Refusal {
        Refusal { code, message: message.to_string() }
    }

    pub fn cancelled() -> Refusal {
        Refusal::new(ErrorCode::RequestCanceled, "the request was cancelled")
    }

    fn send(self, id: &Value) {
        write(json!({"id": id, "error": {"code": self.code as i32, "message": self.message}}));
    }
}

/// The body of the next message, or `None` at the end of the input.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut header = String::new();
        if input.read_line(&mut header)? == 0 {
            return Ok(None);
        }
        match header.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            _ if header.trim().is_empty() => break,
            _ => {}
        }
    }
    // Without it there is no telling where the next message starts.
    let length: u64 = length.ok_or_else(|| io::Error::other("a message has no Content-Length"))?;
    let mut body = Vec::new();
    Ok((input.take(length).read_to_end(&mut body)? as u64 == length).then_some(body))
}

/// What is no message is answered here with an error, and replies are dropped.
fn parse(body: &[u8]) -> Option<Message> {
    let value: Value = serde_json::from_slice(body)
        .map_err(|error| Refusal::new(ErrorCode::ParseError, error).send(&Value::Null))
        .ok()?;
    let message = match (value.get("method"), value.get("id")) {
        (Some(_), Some(_)) => serde_json::from_slice(body).map(Message::Request),
        (None, Some(_)) if value.get("result").or(value.get("error")).is_some() => return None,
        _ => serde_json::from_slice::<Notification>(body).map(Message::Notification),
    };
    let id = value.get("id").filter(|id| id.is_number() || id.is_string()).unwrap_or(&Value::Null);
    message.map_err(|error| Refusal::new(ErrorCode::InvalidRequest, error).send(id)).ok()
}

/// The messages that have come and are not yet dealt with.
pub struct Inbox {
    coming: Receiver<io::Result<Message>>,
    waiting: VecDeque<io::Result<Message>>,
}

impl Inbox {
    pub fn open() -> io::Result<Inbox> {
        let (sender, coming) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(body) = read_body(&mut input).transpose() {
                let is_broken = body.is_err();
                if let Some(message) = body.map(|body| parse(&body)).transpose() {
                    _ = sender.send(message);
                }
                if is_broken {
                    return;
                }
            }
        })?;
        Ok(Inbox { coming, waiting: VecDeque::new() })
    }

    /// Waits for a message, and gives `None` at the end of the input.
    pub fn take(&mut self) -> io::Result<Option<Message>> {
        self.waiting.pop_front().or_else(|| self.coming.recv().ok()).transpose()
    }

    /// Whether nothing is waiting, and nothing comes for this long.
    pub fn stays_empty(&mut self, time: Duration) -> bool {
        self.waiting.is_empty()
            && match self.coming.recv_timeout(time) {
                Ok(message) => {
                    self.waiting.push_back(message);
                    false
                }
                Err(reason) => reason == RecvTimeoutError::Timeout,
            }
    }

    pub fn notifications(&mut self) -> impl Iterator<Item = &Notification> {
        self.waiting.extend(self.coming.try_iter());
        self.waiting.iter().filter_map(|message| match message {
            Ok(Message::Notification(notification)) => Some(notification),
            _ => None,
        })
    }
}
