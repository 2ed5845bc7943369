//! Drops what a routine doesn't need and numbers the rest in order, so that alike routines are equal.

use super::form::{Block, Exit, Operand, Register, Routine, Statement};

pub fn tidy(routine: &mut Routine) {
    keep_reachable(routine);
    let live = live_registers(routine);
    let kept: Vec<Vec<bool>> = routine
        .blocks
        .iter()
        .map(|block| block.parameters.iter().map(|&register| live[register as usize]).collect())
        .collect();
    let (mut numbers, mut count) = (vec![0; routine.registers], 0);
    for block in &mut routine.blocks {
        block.parameters.retain(|&register| live[register as usize]);
        block.statements.retain(|statement| {
            !is_optional(statement) || matches!(statement, Statement::Compute { result, .. } if live[*result as usize])
        });
        if let Exit::Jump(target, arguments) = &mut block.exit {
            *arguments = arguments
                .iter()
                .zip(&kept[*target])
                .filter(|(_, kept)| **kept)
                .map(|(argument, _)| *argument)
                .collect();
        }
        for register in block.parameters.iter_mut().chain(block.statements.iter_mut().filter_map(Statement::result)) {
            (numbers[*register as usize], *register) = (count, count);
            count += 1;
        }
    }
    routine.registers = count as usize;
    routine.each_operand(&mut |operand| {
        if let Operand::Register(register) = operand {
            *register = numbers[*register as usize];
        }
    });
}

fn is_optional(statement: &Statement) -> bool {
    matches!(statement, Statement::Compute { code, .. } if !code.can_fault())
}

/// Keeps the blocks in reverse postorder, which puts a loop's body right after its head.
fn keep_reachable(routine: &mut Routine) {
    let (mut seen, mut order, mut trail) = (vec![false; routine.blocks.len()], Vec::new(), vec![0]);
    seen[0] = true;
    while let Some(&block) = trail.last() {
        match routine.blocks[block].exit.targets().rev().find(|target| !seen[**target]) {
            Some(&mut target) => {
                seen[target] = true;
                trail.push(target);
            }
            None => order.extend(trail.pop()),
        }
    }
    order.reverse();
    let mut numbers = vec![0; routine.blocks.len()];
    order.iter().enumerate().for_each(|(number, &block)| numbers[block] = number);
    let mut blocks: Vec<Block> = order.iter().map(|&block| std::mem::take(&mut routine.blocks[block])).collect();
    blocks.iter_mut().flat_map(|block| block.exit.targets()).for_each(|target| *target = numbers[*target]);
    routine.blocks = blocks;
}

fn live_registers(routine: &mut Routine) -> Vec<bool> {
    let parameters: Vec<Vec<Register>> = routine.blocks.iter().map(|block| block.parameters.clone()).collect();
    let mut inputs = vec![smallvec::SmallVec::<[Operand; 3]>::new(); routine.registers];
    let mut needed = Vec::new();
    for block in &mut routine.blocks {
        for statement in &mut block.statements {
            match statement {
                Statement::Compute { result, code, operands } if !code.can_fault() => {
                    inputs[*result as usize].extend(*operands)
                }
                other => other.each_operand(&mut |operand| needed.push(*operand)),
            }
        }
        match &mut block.exit {
            Exit::Jump(target, arguments) => parameters[*target]
                .iter()
                .zip(arguments)
                .for_each(|(&register, argument)| inputs[register as usize].push(*argument)),
            other => other.each_operand(&mut |operand| needed.push(*operand)),
        }
    }
    let mut live = vec![false; routine.registers];
    while let Some(operand) = needed.pop() {
        if let Operand::Register(register) = operand
            && !std::mem::replace(&mut live[register as usize], true)
        {
            needed.extend(&inputs[register as usize]);
        }
    }
    live
}
