//! Drops what a routine doesn't need and numbers the rest in order, so that alike routines are equal.

use super::form::{Block, BlockId, Exit, Operand, Register, Routine, Statement, entry};
use crate::base::ids::{Each, Id};
use smallvec::SmallVec;

pub fn tidy(routine: &mut Routine) {
    keep_reachable(routine);
    keep_live(routine);
    renumber_registers(routine);
}

fn for_each_register<T: Clone>(routine: &Routine, value: T) -> Each<Register, T> {
    std::iter::repeat_n(value, routine.registers).collect()
}

/// Keeps the blocks in reverse postorder, which puts a loop's body right after its head.
fn keep_reachable(routine: &mut Routine) {
    let mut seen: Each<BlockId, bool> = routine.blocks.defaults();
    seen[entry()] = true;
    let mut trail = vec![entry()];
    let mut order = Vec::new();
    while let Some(&block) = trail.last() {
        match routine.blocks[block].exit.targets().rev().find(|target| !seen[**target]) {
            Some(&mut target) => {
                seen[target] = true;
                trail.push(target);
            }
            None => order.extend(trail.pop()),
        }
    }
    let mut numbers: Each<BlockId, Option<BlockId>> = routine.blocks.defaults();
    let mut blocks: Each<BlockId, Block> = Each::default();
    for block in order.into_iter().rev() {
        numbers[block] = Some(blocks.push(std::mem::take(&mut routine.blocks[block])));
    }
    for target in blocks.iter_mut().flat_map(|block| block.exit.targets()) {
        *target = numbers[*target].expect("internal error: a block that is jumped to was dropped");
    }
    routine.blocks = blocks;
}

fn keep_live(routine: &mut Routine) {
    let live = live_registers(routine);
    let liveness = |block: &Block| block.parameters.iter().map(|&register| live[register]).collect();
    let kept_parameters: Each<BlockId, Vec<bool>> = routine.blocks.iter().map(liveness).collect();
    for block in routine.blocks.iter_mut() {
        block.parameters.retain(|&register| live[register]);
        block.statements.retain(|statement| match statement {
            Statement::Compute { result, code, .. } => code.can_fault() || live[*result],
            _ => true,
        });
        if let Exit::Jump(target, arguments) = &mut block.exit {
            let mut kept = kept_parameters[*target].iter();
            arguments.retain(|_| kept.next() == Some(&true));
        }
    }
}

fn live_registers(routine: &mut Routine) -> Each<Register, bool> {
    let parameters: Each<BlockId, Vec<Register>> =
        routine.blocks.iter().map(|block| block.parameters.clone()).collect();
    let mut inputs = for_each_register(routine, SmallVec::<[Operand; 3]>::new());
    let mut needed = Vec::new();
    for block in routine.blocks.iter_mut() {
        for statement in &mut block.statements {
            match statement {
                Statement::Compute { result, code, operands } if !code.can_fault() => inputs[*result].extend(*operands),
                other => other.each_operand(&mut |operand| needed.push(*operand)),
            }
        }
        match &mut block.exit {
            Exit::Jump(target, arguments) => {
                for (&register, argument) in parameters[*target].iter().zip(arguments) {
                    inputs[register].push(*argument);
                }
            }
            other => other.each_operand(&mut |operand| needed.push(*operand)),
        }
    }
    let mut live = for_each_register(routine, false);
    while let Some(operand) = needed.pop() {
        if let Operand::Register(register) = operand
            && !std::mem::replace(&mut live[register], true)
        {
            needed.extend(&inputs[register]);
        }
    }
    live
}

fn renumber_registers(routine: &mut Routine) {
    let mut numbers = for_each_register(routine, None);
    let mut count = 0;
    for block in routine.blocks.iter_mut() {
        for register in block.parameters.iter_mut().chain(block.statements.iter_mut().filter_map(Statement::result)) {
            numbers[*register] = Some(Register::at(count));
            *register = Register::at(count);
            count += 1;
        }
    }
    routine.registers = count;
    routine.each_operand(&mut |operand| {
        if let Operand::Register(register) = operand {
            *register = numbers[*register].expect("internal error: a register is read but never written");
        }
    });
}
