//! The integer-only form between the typed program and machine code: blocks of 64-bit operations.
//!
//! A register is written once, except a block's parameters. It keeps its value when control goes
//! back to an earlier choice, so backtracking saves and restores nothing.

use crate::base::ids::{Each, Id, ids};

ids! {
    Register,
    BlockId,
}

/// The block at which a routine starts.
pub fn entry() -> BlockId {
    BlockId::at(0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Register(Register),
    Constant(i64),
}

pub const ZERO: Operand = Operand::Constant(0);
pub const ONE: Operand = Operand::Constant(1);

impl Operand {
    pub fn constant(self) -> Option<i64> {
        if let Operand::Constant(value) = self { Some(value) } else { None }
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Constant(value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Code {
    // These wrap. The builder uses them where the ranges show that they can't, and for bits.
    Add, Subtract, Multiply,
    // These give up on overflow.
    CheckedAdd, CheckedSubtract, CheckedMultiply,
    // The divisor is not zero, and the quotient fits. The first two take no negative operand.
    Quotient, Remainder, FloorQuotient, FloorRemainder,
    And, Or, Xor, ShiftLeft, ShiftRight, Min, Max, Popcount, TrailingZeros, LeadingZeros,
    Equal, NotEqual, Less, LessEqual,
    /// `(word >> shift) & mask`, without the sign.
    Extract,
    /// `if a { b } else { c }`
    Select,
    /// The word of the source key at this place.
    Key,
    /// From a table that never changes: an address and an index that is within it.
    Load,
    /// The same from a `memo` table, which does change.
    LoadCell,
}

impl Code {
    pub fn can_fault(self) -> bool {
        matches!(self, Code::CheckedAdd | Code::CheckedSubtract | Code::CheckedMultiply)
    }

    /// Whether it may run on any operands, and so ahead of the branch that guards it.
    pub fn is_harmless(self) -> bool {
        !self.can_fault() && !self.divides() && !matches!(self, Code::Load | Code::LoadCell)
    }

    pub fn divides(self) -> bool {
        matches!(self, Code::Quotient | Code::Remainder | Code::FloorQuotient | Code::FloorRemainder)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    Compute {
        result: Register,
        code: Code,
        operands: [Operand; 3],
    },
    /// Gives up unless the operand is true.
    Guard(Operand),
    Emit(Box<Edge>),
    /// Gives up if the byte at this address says that the run is to stop.
    Poll(Operand),
    /// Counts a round of a loop that might never end.
    Tick,
    /// Sets the byte at this address.
    Flag(Operand),
    /// Has the `Memo` at this address fill its cell for the key, and gives the cell.
    Recall {
        result: Register,
        memo: Operand,
        key: Vec<Operand>,
        /// Whether the call is seldom made in a loop, whose registers it should then leave alone.
        seldom: bool,
    },
    /// Has the runtime call with this number run, and gives up if that fails.
    RuntimeCall {
        result: Register,
        number: Operand,
        words: Vec<Operand>,
    },
}

/// Columns that are not wanted are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edge {
    pub key: Vec<Operand>,
    pub score: Option<Operand>,
    pub shift: Option<Operand>,
    pub chance: Option<[Operand; 2]>,
    /// Each is a mark's number plus one, or zero for none.
    pub marks: Vec<Operand>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump(BlockId, Vec<Operand>),
    Branch(Operand, BlockId, BlockId),
    /// On to the next source state.
    Done,
    /// Ends a `memo` function with this cell.
    Return(Operand),
    /// Leaves the work to the evaluator.
    #[default]
    GiveUp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub parameters: Vec<Register>,
    pub statements: Vec<Statement>,
    pub exit: Exit,
    pub cold: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Routine {
    pub blocks: Each<BlockId, Block>,
    pub registers: usize,
    pub is_function: bool,
}

impl Statement {
    pub fn each_operand(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        match self {
            Statement::Compute { operands, .. } => operands.iter_mut().for_each(visit),
            Statement::Guard(operand) | Statement::Poll(operand) | Statement::Flag(operand) => visit(operand),
            Statement::Recall { memo, key, .. } => std::iter::once(memo).chain(key).for_each(visit),
            Statement::RuntimeCall { number, words, .. } => std::iter::once(number).chain(words).for_each(visit),
            Statement::Emit(edge) => {
                let Edge { key, score, shift, chance, marks } = &mut **edge;
                key.iter_mut()
                    .chain(score)
                    .chain(shift)
                    .chain(chance.iter_mut().flatten())
                    .chain(marks)
                    .for_each(visit);
            }
            Statement::Tick => {}
        }
    }

    pub fn result(&mut self) -> Option<&mut Register> {
        match self {
            Statement::Compute { result, .. }
            | Statement::Recall { result, .. }
            | Statement::RuntimeCall { result, .. } => Some(result),
            _ => None,
        }
    }
}

impl Exit {
    pub fn each_operand(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        match self {
            Exit::Jump(_, arguments) => arguments.iter_mut().for_each(visit),
            Exit::Branch(operand, ..) | Exit::Return(operand) => visit(operand),
            Exit::Done | Exit::GiveUp => {}
        }
    }

    pub fn targets(&mut self) -> impl DoubleEndedIterator<Item = &mut BlockId> {
        let (first, second) = match self {
            Exit::Jump(target, _) => (Some(target), None),
            Exit::Branch(_, then, otherwise) => (Some(then), Some(otherwise)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl Routine {
    pub fn computes(&self, test: fn(Code) -> bool) -> bool {
        let mut statements = self.blocks.iter().flat_map(|block| &block.statements);
        statements.any(|statement| matches!(statement, Statement::Compute { code, .. } if test(*code)))
    }

    pub fn each_operand(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        for block in self.blocks.iter_mut() {
            block.statements.iter_mut().for_each(|statement| statement.each_operand(visit));
            block.exit.each_operand(visit);
        }
    }
}
