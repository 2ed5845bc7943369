//! Shares machine code between routines that differ only in their constants.
//!
//! The steps of a sweep, and the instances of a model, mostly do. Constants are built in until
//! another routine differs in them; then the code is made again with those passed in.

use super::backend::{MachineCode, Target};
use super::form::{Operand, Register, Routine, Statement, ZERO};
use crate::base::ids::Id;
use crate::base::usage::Technique;
use hashbrown::HashMap;
use std::sync::Arc;

/// After this many remakes of one routine, its other constants are passed in too.
const REMAKES: usize = 3;

struct Entry {
    code: Arc<MachineCode>,
    /// For each constant, its value if it is built in.
    built_in: Vec<Option<i64>>,
    remakes: usize,
}

impl Entry {
    fn fits(&self, constants: &[i64]) -> bool {
        self.built_in.iter().zip(constants).all(|(own, &value)| own.is_none_or(|own| own == value))
    }

    /// What stays built in when the code is made again, to fit these constants too.
    fn kept_for(&self, constants: &[i64]) -> Vec<Option<i64>> {
        let stays = |own: i64, value: i64| own == value && (self.remakes < REMAKES || own == 0);
        self.built_in.iter().zip(constants).map(|(own, &value)| own.filter(|&own| stays(own, value))).collect()
    }

    /// The code, and those of the constants that it must be passed.
    fn with(&self, constants: &[i64]) -> (Arc<MachineCode>, Vec<i64>) {
        let passed = constants.iter().zip(&self.built_in).filter(|(_, own)| own.is_none());
        (self.code.clone(), passed.map(|(&value, _)| value).collect())
    }
}

#[derive(Default)]
pub struct CodeCache {
    entries: HashMap<Routine, Entry, ahash::RandomState>,
    pub compilations: usize,
}

impl CodeCache {
    /// The code for `routine`, and the constants to pass to it. If `many_alike` routines are to come,
    /// only the constants that are unlikely to differ start out built in.
    pub fn code(
        &mut self,
        isa: &Target,
        mut routine: Routine,
        many_alike: bool,
    ) -> Result<(Arc<MachineCode>, Vec<i64>), String> {
        let many_alike = many_alike && Technique::SharedCode.is_on();
        if !Technique::SharedCode.is_on() {
            self.entries.clear();
        }
        let mut constants = Vec::new();
        let divisors = divisors(&routine);
        routine.each_operand(&mut |operand| {
            if let Some(value) = operand.constant() {
                constants.push(value);
                *operand = ZERO;
            }
        });
        let earlier = self.entries.get(&routine);
        if let Some(entry) = earlier.filter(|entry| entry.fits(&constants)) {
            return Ok(entry.with(&constants));
        }
        let lasts = |value: &i64| !many_alike || *value == 0 || divisors.contains(value);
        let (built_in, remakes) = match earlier {
            None => (constants.iter().map(|&value| Some(value).filter(lasts)).collect(), 0),
            Some(entry) => (entry.kept_for(&constants), entry.remakes + 1),
        };
        let code = Arc::new(MachineCode::compile(isa.clone(), filled_in(routine.clone(), &built_in))?);
        self.compilations += 1;
        let entry = Entry { code, built_in, remakes };
        Ok(self.entries.entry(routine).insert(entry).get().with(&constants))
    }
}

/// Dividing by a built-in constant is many times faster.
fn divisors(routine: &Routine) -> Vec<i64> {
    let divisor = |statement: &Statement| match statement {
        Statement::Compute { code, operands, .. } if code.divides() => operands[1].constant(),
        _ => None,
    };
    routine.blocks.iter().flat_map(|block| &block.statements).filter_map(divisor).collect()
}

/// The constants that are passed in become registers after the routine's own.
fn filled_in(mut routine: Routine, built_in: &[Option<i64>]) -> Routine {
    let mut built_in = built_in.iter();
    let mut registers = routine.registers;
    routine.each_operand(&mut |operand| {
        if operand.constant().is_none() {
            return;
        }
        *operand = match built_in.next().expect("internal error: a routine has more constants than its twin") {
            Some(value) => Operand::Constant(*value),
            None => {
                registers += 1;
                Operand::Register(Register::at(registers - 1))
            }
        };
    });
    routine
}
