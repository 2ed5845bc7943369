//! The integer form as text, for people who work on Trellis.

use super::form::{Code, Edge, Exit, Operand, Routine, Statement};
use crate::base::ids::Id;
use std::fmt::{Display, Formatter, Result};

fn commas(operands: impl IntoIterator<Item = impl Display>) -> String {
    operands.into_iter().map(|operand| operand.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Routine {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        for (id, block) in self.blocks.entries() {
            let parameters = commas(block.parameters.iter().copied().map(Operand::Register));
            writeln!(formatter, "b{}({parameters}):{}", id.place(), if block.cold { " cold" } else { "" })?;
            for statement in &block.statements {
                writeln!(formatter, "  {statement}")?;
            }
            writeln!(formatter, "  {}", block.exit)?;
        }
        Ok(())
    }
}

impl Display for Operand {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        match self {
            Operand::Register(register) => write!(formatter, "r{}", register.place()),
            Operand::Constant(value) => write!(formatter, "{value}"),
        }
    }
}

impl Display for Statement {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        match self {
            Statement::Compute { result, code: Code::Load, operands } => {
                write!(formatter, "r{} = Load table, {}", result.place(), operands[1])
            }
            Statement::Compute { result, code, operands } => {
                write!(formatter, "r{} = {code:?} {}", result.place(), commas(&operands[..arity(*code)]))
            }
            Statement::Guard(condition) => write!(formatter, "guard {condition}"),
            Statement::Emit(edge) => write!(formatter, "emit {edge}"),
            Statement::Poll(_) => formatter.write_str("poll"),
            Statement::Tick => formatter.write_str("tick"),
            Statement::Flag(_) => formatter.write_str("flag"),
            Statement::RuntimeCall { result, words, .. } => {
                write!(formatter, "r{} = runtime call [{}]", result.place(), commas(words))
            }
            Statement::Recall { result, key, .. } => {
                write!(formatter, "r{} = recall [{}]", result.place(), commas(key))
            }
        }
    }
}

fn arity(code: Code) -> usize {
    match code {
        Code::Popcount | Code::TrailingZeros | Code::LeadingZeros | Code::Key => 1,
        Code::Extract | Code::Select => 3,
        _ => 2,
    }
}

impl Display for Edge {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        write!(formatter, "[{}]", commas(&self.key))?;
        let chance = self.chance.as_slice().as_flattened();
        let columns = [
            ("score", self.score.as_slice()),
            ("shift", self.shift.as_slice()),
            ("chance", chance),
            ("marks", &self.marks),
        ];
        for (name, operands) in columns.into_iter().filter(|(_, operands)| !operands.is_empty()) {
            write!(formatter, " {name} {}", commas(operands))?;
        }
        Ok(())
    }
}

impl Display for Exit {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        match self {
            Exit::Jump(target, arguments) => write!(formatter, "jump b{}({})", target.place(), commas(arguments)),
            Exit::Branch(condition, then, otherwise) => {
                write!(formatter, "branch {condition} to b{} else b{}", then.place(), otherwise.place())
            }
            Exit::Done => formatter.write_str("done"),
            Exit::Return(cell) => write!(formatter, "return {cell}"),
            Exit::GiveUp => formatter.write_str("give up"),
        }
    }
}
