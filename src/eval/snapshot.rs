//! Copies an instance to an evaluator on another thread, as values themselves can't go there.

use super::{Evaluator, Instance, Lazy};
use crate::base::diagnostic::Outcome;
use crate::ir::{GlobalId, ModelId};
use crate::layout::{Interner, Pool};
use crate::value::{Codec, Value};
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// All that an instance's transitions need, in a form that any thread can read.
pub struct InstanceSnapshot {
    model: ModelId,
    globals: Vec<GlobalId>,
    /// The values of those globals, and then a tuple of the instance's constants.
    bytes: Vec<u8>,
    fields: Arc<Pool>,
    marks: Arc<Pool>,
    long_chances: Arc<Pool>,
    tally_passed: Arc<AtomicBool>,
}

impl InstanceSnapshot {
    /// About the most memory that a copy takes.
    pub fn copy_bytes(&self) -> usize {
        self.bytes.len() * 4 * size_of::<Value>()
    }
}

impl Evaluator {
    /// Gives `None` if a value can't be copied. The globals must all be known.
    pub fn instance_snapshot(&self, instance: &Instance, globals: Vec<GlobalId>) -> Option<InstanceSnapshot> {
        let mut codec = Codec::default();
        let mut bytes = Vec::new();
        for &id in &globals {
            self.with_known_global(id, |value| codec.write(value, &mut bytes))?;
        }
        codec.write(&Value::tuple(instance.constants.iter().cloned()), &mut bytes);
        codec.is_portable().then_some(InstanceSnapshot {
            model: instance.model,
            globals,
            bytes,
            fields: instance.layout.interner.share()?,
            marks: instance.marks.share()?,
            long_chances: instance.long_chances.share()?,
            tally_passed: instance.tally_passed.clone(),
        })
    }

    /// Makes this evaluator a copy of another. The instance has no start and no steps, and any global that
    /// the other hadn't worked out is an error here, as the parameters may not be their defaults.
    pub fn take_on(&self, instance_snapshot: &InstanceSnapshot) -> Outcome<Instance> {
        let codec = Codec::default();
        let mut bytes = &instance_snapshot.bytes[..];
        self.globals.iter().for_each(|global| _ = global.replace(Lazy::Running));
        instance_snapshot.globals.iter().for_each(|&id| self.set(id, codec.read(&mut bytes)));
        let constants = codec.read(&mut bytes).parts().to_vec();
        let mut layout = self.layout_of(&self.program.models[instance_snapshot.model], &constants)?;
        layout.interner = Interner::on(instance_snapshot.fields.clone());
        Ok(Instance {
            model: instance_snapshot.model,
            constants,
            layout,
            start: Vec::new(),
            start_key: Vec::new(),
            schedule: Vec::new(),
            steps: Vec::new(),
            marks: Interner::on(instance_snapshot.marks.clone()),
            long_chances: Interner::on(instance_snapshot.long_chances.clone()),
            tally_passed: instance_snapshot.tally_passed.clone(),
            is_restarted: false,
            hosted: OnceCell::new(),
        })
    }
}
