//! Finished values, kept in the folder so that a run which resumes need not work them out again.

use super::super::Context;
use crate::base::diagnostic::{Outcome, internal};
use crate::base::usage::Technique;
use crate::disk::{Digest, Folder};
use crate::ir::{GlobalId, Role};
use crate::value::Value;
use std::time::{Duration, Instant};

/// A value that took longer than this is worth waiting for the disk to have it safe.
const COSTLY: Duration = Duration::from_secs(1);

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

/// Takes the answer from the folder, with its warnings, or else computes it, and if that took `least_time` keeps it.
pub(super) fn recalled<T: Portable>(
    context: Context,
    folder: Option<&Folder>,
    key: &Digest,
    least_time: Duration,
    compute: impl FnOnce() -> Outcome<T>,
) -> Outcome<T> {
    let Some(folder) = folder else { return compute() };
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
    let (started, warned) = (Instant::now(), monitor.warnings_given());
    let answer = compute()?;
    let is_costly = started.elapsed() > COSTLY || folder.has_checkpoint(key);
    if (is_costly || started.elapsed() >= least_time)
        && let Some(bytes) = answer.to_value().and_then(|value| value.to_bytes())
        && let Err(error) = folder.remember(key, &monitor.warnings_since(warned), &bytes, is_costly)
    {
        monitor.complain(format!("an answer could not be saved, as {}", error.message));
    }
    Ok(answer)
}

/// A value that has been asked for by name.
pub fn recalled_global(context: Context, id: GlobalId) -> Outcome<Value> {
    let evaluator = context.evaluator;
    let global = &evaluator.program.globals[id];
    let Some(outfit) = context.services.outfit.get().filter(|_| global.role != Role::Parameter) else {
        return evaluator.global(id);
    };
    let key = Digest::of([outfit.parameters.as_str(), "value", &global.name]);
    let value = recalled(context, outfit.folder.as_deref(), &key, Duration::ZERO, || evaluator.global(id))?;
    evaluator.set(id, value.clone());
    Ok(value)
}
