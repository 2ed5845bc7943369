//! Reads a session's inputs by the types of the parameters that they set.

use super::files::unreadable;
use super::names::{Sought, find};
use super::recipe::Input;
use crate::base::diagnostic::{ErrorKind, Fault, Outcome, bad_input};
use crate::base::text;
use crate::base::watch::Watch;
use crate::input::{self, Reader};
use crate::ir::{GlobalId, Program, Type};
use crate::value::Value;

/// The values of the parameters that the input sets.
pub fn read(program: &Program, input: &Input, watch: &Watch) -> Outcome<Vec<(GlobalId, Value)>> {
    let reader = Reader { program, watch };
    let decode = |bytes| watch.charge(<[u8]>::len(bytes)).and_then(|()| text::decode(bytes).map_err(bad_input));
    let single = match input {
        Input::Typed { name, text } => parameter(program, name, None, |ty| reader.argument(ty, text)),
        Input::Data { name, data } => parameter(program, name, None, |ty| reader.data(ty, data)),
        Input::File { name, file, bytes } => {
            parameter(program, name, Some(file), |ty| reader.file(ty, &decode(bytes)?))
        }
        Input::DataFile { file, bytes } => {
            let entries = decode(bytes).and_then(|text| input::data_file(&text, watch));
            let entries = entries.map_err(|fault| reworded(fault, |message| unreadable(file, message).message))?;
            return entries
                .iter()
                .map(|(name, data)| parameter(program, name, Some(file), |ty| reader.data(ty, data)))
                .collect();
        }
    };
    Ok(vec![single?])
}

fn parameter(
    program: &Program,
    name: &str,
    file: Option<&str>,
    read: impl FnOnce(&Type) -> Outcome<Value>,
) -> Outcome<(GlobalId, Value)> {
    let id = find(program, name, Sought::Parameter).map_err(|fault| match file {
        Some(file) => fault.note(format!("while reading {file}")),
        None => fault,
    })?;
    let ty = &program.globals[id].ty;
    let origin = file.map_or(String::new(), |file| format!(" from {file}"));
    let value = read(ty).map_err(|fault| {
        reworded(fault, |message| format!("can't set `{name}`{origin}: {message}"))
            .note(format!("`{name}` has the type `{}`", program.type_name(ty)))
    })?;
    Ok((id, value))
}

/// An error in reading is the input's fault, unless a limit was reached.
fn reworded(mut fault: Fault, reword: impl FnOnce(&str) -> String) -> Fault {
    fault.message = reword(&fault.message);
    if fault.kind != ErrorKind::Limit {
        fault.kind = ErrorKind::Input;
    }
    fault
}
