//! Finished values, kept in the folder so that a run which resumes need not work them out again.

use super::archive::Entry;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::system::Instant;
use crate::base::usage::Technique;
use crate::eval::Evaluator;
use crate::ir::{GlobalId, Role};
use crate::query::Context;
use crate::value::Value;
use std::time::Duration;

/// A value that took longer than this is worth waiting for the disk to have it safe.
const COSTLY: Duration = Duration::from_secs(1);

/// A value that is only needed by others is kept if it has no more than a part for each this much of its time.
const TIME_FOR_A_PART: Duration = Duration::from_micros(1);

/// When a value is worth a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Worth {
    IfSlow,
    /// A table that is quickly made is no quicker to read, and rows that it shares would be written many times.
    IfSlowForItsSize,
}

/// An answer that the folder can keep. These forms are part of the checkpoint format.
pub trait Portable: Sized {
    /// `None` if this one is better worked out again.
    fn to_value(&self) -> Option<Value>;
    fn from_value(value: &Value) -> Option<Self>;
}

impl Portable for Value {
    fn to_value(&self) -> Option<Value> {
        Some(self.clone())
    }

    fn from_value(value: &Value) -> Option<Value> {
        Some(value.clone())
    }
}

impl Portable for usize {
    fn to_value(&self) -> Option<Value> {
        Some((*self).into())
    }

    fn from_value(value: &Value) -> Option<usize> {
        value.position()
    }
}

impl Portable for i64 {
    fn to_value(&self) -> Option<Value> {
        Some(Value::Int(*self))
    }

    fn from_value(value: &Value) -> Option<i64> {
        value.small()
    }
}

/// An edge's number in a run.
impl Portable for u32 {
    fn to_value(&self) -> Option<Value> {
        Some(Value::Int((*self).into()))
    }

    fn from_value(value: &Value) -> Option<u32> {
        value.small()?.try_into().ok()
    }
}

impl<T: Portable> Portable for Vec<T> {
    fn to_value(&self) -> Option<Value> {
        self.iter().map(T::to_value).collect::<Option<Vec<_>>>().map(Value::list)
    }

    fn from_value(value: &Value) -> Option<Vec<T>> {
        value.parts().iter().map(T::from_value).collect()
    }
}

/// A list of one item, or of none.
impl<T: Portable> Portable for Option<T> {
    fn to_value(&self) -> Option<Value> {
        self.iter().map(T::to_value).collect::<Option<Vec<_>>>().map(Value::list)
    }

    fn from_value(value: &Value) -> Option<Option<T>> {
        Vec::from_value(value).map(|mut items| items.pop())
    }
}

/// Counts a value's parts off `left`, and gives `None` if they are more.
fn count_off(value: &Value, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1 + value.as_str().len() / size_of::<Value>())?;
    match value {
        _ if value.is_set() => value.members().keys().try_for_each(|member| count_off(member, left)),
        Value::Map(entries) => entries.iter().flat_map(<[&Value; 2]>::from).try_for_each(|part| count_off(part, left)),
        _ => value.parts().iter().try_for_each(|part| count_off(part, left)),
    }
}

/// Whether a value has few parts for the time that it took, and there is room for another copy of them.
fn is_small_for(value: &Value, time: Duration, context: Context) -> bool {
    let allowed = time.div_duration_f64(TIME_FOR_A_PART) as usize;
    let mut left = allowed;
    count_off(value, &mut left).is_some()
        && context.runtime.watch.budget.has_room((allowed - left) * size_of::<Value>())
}

/// Takes the answer from the folder, with its warnings, or else computes it, and keeps it if that is worth while.
pub(super) fn recalled<T: Portable>(
    context: Context,
    entry: Option<&Entry>,
    worth: Worth,
    compute: impl FnOnce() -> Outcome<T>,
) -> Outcome<T> {
    let Some(entry @ Entry { folder, key, .. }) = entry else { return compute() };
    let monitor = &context.runtime.monitor;
    match folder.recall(key) {
        Ok(Some((warnings, bytes))) => {
            context.runtime.usage.note(Technique::Recalled);
            warnings.into_iter().for_each(|warning| monitor.warn(warning));
            return T::from_value(&Value::from_bytes(&bytes)).ok_or_else(|| internal("a kept answer has another form"));
        }
        Ok(None) => {}
        Err(error) => monitor.complain(format!("{}, so that answer is worked out again", error.message)),
    }
    let started = Instant::now();
    let warned = monitor.warnings_given();
    let answer = compute()?;
    let time = started.elapsed();
    let is_costly = time > COSTLY || folder.has_checkpoint(key);
    if (is_costly || time >= context.tuning().worth_remembering)
        && let Some(value) = answer.to_value()
        && (worth != Worth::IfSlowForItsSize || is_small_for(&value, time, context))
    {
        keep(context, entry, &value, warned, is_costly);
    }
    Ok(answer)
}

/// Parameters are not kept, and nor is what the compiler works out ahead of time.
fn entry_of(context: Context, id: GlobalId) -> Outcome<Option<Entry>> {
    let Evaluator { program, fuel, .. } = context.evaluator;
    let archive = context.services.resources.get().and_then(|resources| resources.archive.as_ref());
    let global = &program.globals[id];
    let is_kept = global.role != Role::Parameter && !global.name.is_empty() && !fuel.is_speculating();
    archive.filter(|_| is_kept).map(|archive| archive.value(context, id)).transpose()
}

/// A value that the evaluator needs for the first time.
pub fn needed_value(context: Context, id: GlobalId, compute: &dyn Fn() -> Outcome<Value>) -> Outcome<Value> {
    recalled(context, entry_of(context, id)?.as_ref(), Worth::IfSlowForItsSize, compute)
}

/// One that has been asked for by name, and so is kept however quick or large it is.
pub fn asked_value(context: Context, id: GlobalId) -> Outcome<Value> {
    let started = Instant::now();
    let warned = context.runtime.monitor.warnings_given();
    let value = context.evaluator.global(id)?;
    if let Some(entry) = entry_of(context, id)?.filter(|entry| !entry.folder.has_answer(&entry.key)) {
        keep(context, &entry, &value, warned, started.elapsed() > COSTLY);
    }
    Ok(value)
}

/// The warnings that go with it are those after the first `warned`.
fn keep(context: Context, entry: &Entry, value: &Value, warned: usize, is_costly: bool) {
    let monitor = &context.runtime.monitor;
    let remember = |bytes: Vec<u8>| {
        entry.list()?;
        entry.folder.remember(&entry.key, &monitor.warnings_since(warned), &bytes, is_costly)
    };
    if let Some(Err(error)) = value.to_bytes().map(remember) {
        monitor.complain(format!("an answer could not be saved, as {}", error.message));
    }
}
