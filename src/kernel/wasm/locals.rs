//! Makes do with few locals. A browser allows 50,000, and its work at each join grows with their number.

use crate::base::ids::{Each, Id};
use crate::kernel::form::{Block, BlockId, Operand, Register, Routine};

/// Visits the registers that a block reads, each with the place of its statement. The exit comes last.
fn each_read(block: &mut Block, mut visit: impl FnMut(usize, &mut Register)) {
    let mut read = |place: usize, operand: &mut Operand| {
        if let Operand::Register(register) = operand {
            visit(place, register);
        }
    };
    for (place, statement) in block.statements.iter_mut().enumerate() {
        statement.each_operand(&mut |operand| read(place, operand));
    }
    block.exit.each_operand(&mut |operand| read(block.statements.len(), operand));
}

/// For each register that only its own block reads, the statement that does so last.
fn last_reads(routine: &mut Routine) -> Each<Register, Option<(BlockId, usize)>> {
    let mut last: Each<Register, _> = std::iter::repeat_n(None, routine.registers).collect();
    for (id, block) in (0..).map(BlockId::at).zip(routine.blocks.iter_mut()) {
        for (place, statement) in block.statements.iter_mut().enumerate() {
            statement.result().into_iter().for_each(|result| last[*result] = Some((id, place)));
        }
    }
    for (id, block) in (0..).map(BlockId::at).zip(routine.blocks.iter_mut()) {
        each_read(block, |place, &mut register| {
            if register.place() < routine.registers {
                last[register] = last[register].filter(|&(own, _)| own == id).map(|_| (id, place));
            }
        });
    }
    last
}

/// Renumbers the registers by a linear scan of each block, so that one is written again after its last use. A result never has the
/// number of one of its own operands. The constants that are passed in still follow the routine's own registers.
pub fn reuse_registers(routine: &mut Routine) {
    let last_reads = last_reads(routine);
    let mut numbers: Each<Register, usize> = last_reads.defaults();
    let mut count = 0;
    let mut fresh = || {
        count += 1;
        count - 1
    };
    for (register, _) in last_reads.entries().filter(|(_, last)| last.is_none()) {
        numbers[register] = fresh();
    }
    let mut free = Vec::new();
    for block in routine.blocks.iter_mut() {
        let mut freed_after = vec![Vec::new(); block.statements.len() + 1];
        for (place, statement) in block.statements.iter_mut().enumerate() {
            if let Some(&mut result) = statement.result()
                && let Some((_, last)) = last_reads[result]
            {
                numbers[result] = free.pop().unwrap_or_else(&mut fresh);
                freed_after[last].push(numbers[result]);
            }
            free.append(&mut freed_after[place]);
        }
        free.extend(freed_after.into_iter().flatten());
    }
    let old_count = std::mem::replace(&mut routine.registers, count);
    let renumber = |register: &mut Register| {
        let constant = register.place().checked_sub(old_count);
        *register = Register::at(constant.map_or_else(|| numbers[*register], |place| count + place));
    };
    for block in routine.blocks.iter_mut() {
        block.parameters.iter_mut().for_each(renumber);
        block.statements.iter_mut().filter_map(|statement| statement.result()).for_each(renumber);
        each_read(block, |_, register| renumber(register));
    }
}
