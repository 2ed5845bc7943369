//! A checked interpreter of the integer form: the reference for what machine code does unchecked.
//!
//! Machine code trusts the builder's ranges for every load and every division. Here each is checked, and one that
//! machine code would get wrong is a panic. The random tests run both.

use super::abi::RuntimeCalls;
use super::form::{Code, Edge, Exit, Operand, Routine, Statement, entry};
use crate::base::ids::Id;
use crate::base::limits;
use crate::base::watch::Watch;
use crate::contract::{Edges, MarkId, Marking, PackedChance};
use crate::eval::Memo;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// All that a routine may have the address of.
pub struct Memory<'a> {
    pub key: &'a [u64],
    pub tables: &'a [Arc<[i64]>],
    pub memos: &'a [Weak<Memo>],
    pub watch: &'a Watch,
    pub tally_flag: Option<&'a AtomicBool>,
}

impl Memory<'_> {
    fn memos(&self) -> impl Iterator<Item = Rc<Memo>> {
        self.memos.iter().filter_map(Weak::upgrade)
    }

    fn load(&self, code: Code, [a, b, _]: [i64; 3]) -> i64 {
        let word = match code {
            Code::Key => self.key.get(a as usize).map(|&word| word as i64),
            Code::Load => self
                .tables
                .iter()
                .filter(|table| table.as_ptr() as i64 == a)
                .find_map(|table| table.get(b as usize).copied()),
            _ => self.memos().find_map(|memo| memo.cell_at(a.checked_add(b.checked_mul(8)?)?)).map(|cell| cell as i64),
        };
        word.unwrap_or_else(|| panic!("native code would read outside its memory: {code:?} {a:#x}, {b}"))
    }
}

/// Runs the routine for one key, and adds its edges as those of `source`. Gives `None` if it gives up, and otherwise
/// the cell of a function.
pub fn run(
    routine: &Routine,
    memory: &Memory,
    runtime_calls: RuntimeCalls,
    source: u32,
    edges: &mut Edges,
) -> Option<u64> {
    let mut registers = Registers(vec![None; routine.registers]);
    let mut fuel = limits::WHILE_ROUNDS;
    let mut block = &routine.blocks[entry()];
    loop {
        for statement in &block.statements {
            let (result, value) = match statement {
                Statement::Compute { result, code, operands } => {
                    let operands = operands.map(|operand| registers.value(operand));
                    let is_load = matches!(code, Code::Key | Code::Load | Code::LoadCell);
                    (result, if is_load { memory.load(*code, operands) } else { compute(*code, operands)? })
                }
                Statement::RuntimeCall { result, number, words } => {
                    (result, runtime_calls(registers.value(*number) as usize, &registers.values(words))?)
                }
                Statement::Recall { result, memo, key, .. } => {
                    let memo = memory.memos().find(|own| Rc::as_ptr(own) as i64 == registers.value(*memo));
                    let memo = memo.filter(|memo| memo.layout.width == key.len()).expect("native code calls no `memo`");
                    let key: Vec<u64> = registers.values(key).into_iter().map(|word| word as u64).collect();
                    (result, memo.fill_natively(&key) as i64)
                }
                Statement::Guard(condition) if registers.value(*condition) == 0 => return None,
                Statement::Guard(_) => continue,
                Statement::Poll(address) => {
                    assert_eq!(registers.value(*address), memory.watch.flag_address());
                    if memory.watch.stopped() { return None } else { continue }
                }
                Statement::Tick => {
                    fuel -= 1;
                    if fuel == 0 { return None } else { continue }
                }
                Statement::Flag(address) => {
                    let flag = memory.tally_flag.filter(|flag| flag.as_ptr() as i64 == registers.value(*address));
                    flag.expect("native code would write outside its memory").store(true, Relaxed);
                    continue;
                }
                Statement::Emit(edge) => {
                    registers.emit(edge, source, edges);
                    continue;
                }
            };
            registers.0[result.place()] = Some(value);
        }
        block = match &block.exit {
            Exit::Jump(target, arguments) => {
                let target = &routine.blocks[*target];
                assert_eq!(target.parameters.len(), arguments.len());
                for (parameter, value) in target.parameters.iter().zip(registers.values(arguments)) {
                    registers.0[parameter.place()] = Some(value);
                }
                target
            }
            Exit::Branch(condition, then, otherwise) => {
                &routine.blocks[if registers.value(*condition) != 0 { *then } else { *otherwise }]
            }
            Exit::Done => return Some(0),
            Exit::Return(cell) => return Some(registers.value(*cell) as u64),
            Exit::GiveUp => return None,
        };
    }
}

struct Registers(Vec<Option<i64>>);

impl Registers {
    fn value(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Register(register) => self.0[register.place()].expect("native code reads an unwritten register"),
        }
    }

    fn values(&self, operands: &[Operand]) -> Vec<i64> {
        operands.iter().map(|&operand| self.value(operand)).collect()
    }

    fn emit(&self, edge: &Edge, source: u32, edges: &mut Edges) {
        let row = edges.sources.len() as u32;
        edges.sources.push(source);
        edges.keys.extend(edge.key.iter().map(|&word| self.value(word) as u64));
        edges.scores.extend(edge.score.map(|score| self.value(score)));
        edges.shifts.extend(edge.shift.map(|shift| self.value(shift) as u32));
        edges.chances.extend(edge.chance.map(|parts| PackedChance(parts.map(|part| self.value(part)))));
        let marks = edge.marks.iter().filter_map(|&mark| (self.value(mark) as usize).checked_sub(1));
        edges.marks.extend(marks.map(|mark| Marking { edge: row, mark: MarkId::at(mark) }));
    }
}

pub fn floor_quotient(a: i128, b: i128) -> i128 {
    if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) }
}

/// Any operation but a load. Gives `None` on an overflow that is checked for.
pub fn compute(code: Code, [a, b, c]: [i64; 3]) -> Option<i64> {
    use Code::*;
    let floored = || i64::try_from(floor_quotient(a.into(), b.into())).expect("native code's quotient doesn't fit");
    assert!(!matches!(code, Quotient | Remainder) || (a >= 0 && b > 0), "native code divides {a} by {b} with no sign");
    Some(match code {
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        CheckedAdd => a.checked_add(b)?,
        CheckedSubtract => a.checked_sub(b)?,
        CheckedMultiply => a.checked_mul(b)?,
        Quotient => a / b,
        Remainder => a % b,
        FloorQuotient => floored(),
        FloorRemainder => a.wrapping_sub(floored().wrapping_mul(b)),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        // A shift may run ahead of the branch that bounds it, and its result is then unused.
        ShiftLeft => a.wrapping_shl(b as u32),
        ShiftRight => a.wrapping_shr(b as u32),
        Extract => (a as u64).wrapping_shr(b as u32) as i64 & c,
        Min => a.min(b),
        Max => a.max(b),
        Popcount => a.count_ones().into(),
        TrailingZeros => a.trailing_zeros().into(),
        LeadingZeros => a.leading_zeros().into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Select => [c, b][usize::from(a != 0)],
        Key | Load | LoadCell => unreachable!("a load needs its memory"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::build::{Builder, Range};

    /// Reads a table of three at the key, having been told that the key is below three.
    fn look_up(key: u64) -> Option<u64> {
        let mut builder = Builder::new();
        let index = builder.compute(Code::Key, &[0.into()], Range::new(0, 2));
        let cell = builder.load(&Arc::from([5, 6, 7]), index, Range::ANY);
        builder.exit(Exit::Return(cell));
        let tables = builder.tables.clone();
        let memory = Memory { key: &[key], tables: &tables, memos: &[], watch: &Watch::new(), tally_flag: None };
        run(&builder.finish(true), &memory, &mut |_, _| None, 0, &mut Edges::default())
    }

    #[test]
    fn a_load_within_its_table_is_made() {
        assert_eq!(look_up(2), Some(7));
    }

    #[test]
    #[should_panic(expected = "outside its memory")]
    fn a_false_range_is_caught() {
        look_up(3);
    }
}
