//! Copies values, or an instance, to an evaluator on another thread, as values themselves can't go there.

use super::{Evaluator, Instance, Lazy};
use crate::base::diagnostic::{Outcome, internal};
use crate::ir::{GlobalId, ModelId};
use crate::layout::{Domain, Interner, Pool};
use crate::value::Value;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Some globals and one more value, in a form that any thread can read.
pub struct Snapshot {
    globals: Vec<(GlobalId, Vec<u8>)>,
    value: Vec<u8>,
}

impl Snapshot {
    /// About the most memory that a copy takes.
    pub fn copy_bytes(&self) -> usize {
        (self.value.len() + self.globals.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()) * 4 * size_of::<Value>()
    }
}

/// All that an instance's transitions need.
pub struct InstanceSnapshot {
    model: ModelId,
    /// With a tuple of the instance's constants.
    pub values: Snapshot,
    /// The bytes of the domains that its layout is made for, if they are guessed.
    guessed: Option<Vec<u8>>,
    fields: Arc<Pool>,
    marks: Arc<Pool>,
    long_chances: Arc<Pool>,
    tally_passed: Arc<AtomicBool>,
}

impl Evaluator {
    /// Leaves out the globals that aren't known. Gives `None` if `value`, or a global that `is_needed`, has no bytes.
    pub fn snapshot(
        &self,
        globals: impl IntoIterator<Item = GlobalId>,
        is_needed: impl Fn(GlobalId) -> bool,
        value: &Value,
    ) -> Option<Snapshot> {
        let mut copies = Vec::new();
        for id in globals {
            match self.with_known_global(id, Value::to_bytes) {
                Some(Some(bytes)) => copies.push((id, bytes)),
                Some(None) if is_needed(id) => return None,
                _ => {}
            }
        }
        Some(Snapshot { globals: copies, value: value.to_bytes()? })
    }

    /// Sets the snapshot's globals, and gives its value.
    pub fn restore(&self, snapshot: &Snapshot) -> Value {
        snapshot.globals.iter().for_each(|(id, bytes)| self.set(*id, Value::from_bytes(bytes)));
        Value::from_bytes(&snapshot.value)
    }

    /// Gives `None` if a value can't be copied.
    pub fn instance_snapshot(&self, instance: &Instance, globals: Vec<GlobalId>) -> Option<InstanceSnapshot> {
        let guessed = match &instance.layout.guessed {
            Some(domains) => Some(Value::list(domains.iter().map(Domain::to_value)).to_bytes()?),
            None => None,
        };
        Some(InstanceSnapshot {
            guessed,
            model: instance.model,
            values: self.snapshot(globals, |_| true, &Value::tuple(instance.constants.iter().cloned()))?,
            fields: instance.layout.interner.share()?,
            marks: instance.marks.share()?,
            long_chances: instance.long_chances.share()?,
            tally_passed: instance.tally_passed.clone(),
        })
    }

    /// Makes this evaluator a copy of another. The instance has no start and no steps, and any global that
    /// the other hadn't worked out is an error here, as the parameters may not be their defaults.
    pub fn take_on(&self, snapshot: &InstanceSnapshot) -> Outcome<Instance> {
        self.globals.iter().for_each(|global| _ = global.replace(Lazy::Running));
        let constants = self.restore(&snapshot.values).parts().to_vec();
        let mut layout = self.layout_of(&self.program.models[snapshot.model], &constants)?;
        if let Some(bytes) = &snapshot.guessed {
            let domains = Value::from_bytes(bytes).parts().iter().map(Domain::from_value).collect::<Option<_>>();
            layout = layout.narrowed(domains.ok_or_else(|| internal("a domain can't be read from its bytes"))?);
        }
        layout.interner = Interner::on(snapshot.fields.clone());
        Ok(Instance {
            marks: Interner::on(snapshot.marks.clone()).into(),
            long_chances: Interner::on(snapshot.long_chances.clone()).into(),
            tally_passed: snapshot.tally_passed.clone(),
            ..Instance::new(snapshot.model, constants, layout)
        })
    }
}
