//! The engine of the page. The host writes a request as JSON and calls `serve`, which posts any news and then one reply.
//! `page/protocol.ts` has the same messages.

#![cfg(target_family = "wasm")]

mod editing;
mod examples;
mod game;
mod problem;
mod running;
mod trial;

use problem::Problem;
use serde::Deserialize;
use serde_json::{Value, json};
use trellis::unstable::MeteredAllocator;
use trellis::{Error, ErrorKind};

#[global_allocator]
static ALLOCATOR: MeteredAllocator = MeteredAllocator;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    #[link_name = "post"]
    fn post_bytes(json: *const u8, length: usize);
}

fn post(message: Value) {
    let json = message.to_string();
    // SAFETY: the host only reads those bytes.
    unsafe { post_bytes(json.as_ptr(), json.len()) }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Examples {},
    /// The text of the attached bytes.
    Decode {
        name: String,
    },
    Colours {
        problem: Problem,
    },
    Mistakes {
        problem: Problem,
    },
    Describe {
        problem: Problem,
        at: usize,
    },
    Complete {
        problem: Problem,
        at: usize,
    },
    Format {
        problem: Problem,
    },
    Form {
        problem: Problem,
        finds_defaults: bool,
    },
    Run {
        problem: Problem,
        memory: u64,
    },
    Play {
        problem: Problem,
        memory: u64,
        model: String,
        seed: u64,
    },
    Move {
        place: usize,
    },
    Undo {
        moves: usize,
    },
    Advise {},
    Trial(trial::Trial),
}

fn reply(request: Request, attached: &[u8]) -> Result<Value, Error> {
    match request {
        Request::Examples {} => Ok(examples::by_kind()),
        Request::Decode { name } => editing::decode(&name, attached),
        Request::Colours { problem } => Ok(editing::colours(&problem)),
        Request::Mistakes { problem } => editing::mistakes(&problem),
        Request::Describe { problem, at } => editing::describe(&problem, at),
        Request::Complete { problem, at } => editing::complete(&problem, at),
        Request::Format { problem } => problem.draft().formatted().map(Value::from),
        Request::Form { problem, finds_defaults } => editing::form(&problem, finds_defaults),
        Request::Run { problem, memory } => running::run(&problem, memory),
        Request::Play { problem, memory, model, seed } => game::start(&problem, memory, &model, seed),
        Request::Move { place } => game::make(place),
        Request::Undo { moves } => game::undo(moves),
        Request::Advise {} => game::advise(),
        Request::Trial(trial) => trial.run(),
    }
}

/// Room for a request, which `serve` frees.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    Box::into_raw(vec![0u8; length].into_boxed_slice()).cast()
}

/// The first `json_length` bytes are the request, and the rest are attached to it.
///
/// # Safety
/// The bytes must be from `reserve(length)`, and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn serve(bytes: *mut u8, length: usize, json_length: usize) {
    std::panic::set_hook(Box::new(|panic| post(json!({"panic": panic.to_string()}))));
    // SAFETY: the caller's promise.
    let bytes = unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes, length)) };
    let (json, attached) = bytes.split_at(json_length);
    post(match serde_json::from_slice(json).map(|request| reply(request, attached)) {
        Ok(Ok(reply)) => json!({"reply": reply}),
        Ok(Err(error)) => json!({"failure": {"text": error.to_string(), "isLimit": error.kind() == ErrorKind::Limit}}),
        Err(error) => json!({"failure": {"text": format!("error: the text can't be read: {error}"), "isLimit": false}}),
    });
}
