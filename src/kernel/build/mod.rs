//! Builds a [`Routine`], folding constants, reusing results and tracking ranges as it goes.
//!
//! Ranges are what let native code skip its checks: most are known from the fields' domains, and
//! each branch and guard narrows them for the blocks that it leads to.

mod arithmetic;
mod bits;
mod logic;
mod range;
mod shuffles;

pub use bits::Piece;
pub use range::{Range, low_bits};

use super::form::{Block, BlockId, Code, Exit, Operand, Register, Routine, Statement, ZERO, entry};
use crate::base::ids::Each;
use crate::base::usage::Technique;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::sync::Arc;

type Definition = (Code, [Operand; 3]);

struct RegisterInfo {
    definition: Option<Definition>,
    range: Range,
    /// Narrower ranges, each true from some block on.
    facts: SmallVec<[(BlockId, Range); 2]>,
}

pub struct Builder {
    blocks: Each<BlockId, Block>,
    /// The block that every path to each one comes through last.
    parents: Each<BlockId, BlockId>,
    /// Whether each block is the current one or an ancestor of it.
    in_force: Each<BlockId, bool>,
    current: BlockId,
    registers: Each<Register, RegisterInfo>,
    computed: HashMap<Definition, SmallVec<[(BlockId, Register); 1]>, ahash::RandomState>,
    shuffles: shuffles::ByteTables,
    /// The tables whose addresses the code holds.
    pub tables: Vec<Arc<[i64]>>,
    pub techniques: Vec<Technique>,
}

impl Builder {
    pub fn new() -> Builder {
        Builder {
            blocks: Each::from_iter([Block::default()]),
            parents: Each::from_iter([entry()]),
            in_force: Each::from_iter([true]),
            current: entry(),
            registers: Each::default(),
            computed: HashMap::default(),
            shuffles: Default::default(),
            tables: Vec::new(),
            techniques: Vec::new(),
        }
    }

    pub fn finish(self, is_function: bool) -> Routine {
        let mut routine = Routine { blocks: self.blocks, registers: self.registers.len(), is_function };
        super::tidy::tidy(&mut routine);
        routine
    }

    /// Whether it may be used. If so, that is counted once the routine is finished.
    pub fn takes(&mut self, technique: Technique) -> bool {
        if technique.is_on() && !self.techniques.contains(&technique) {
            self.techniques.push(technique);
        }
        technique.is_on()
    }

    /// A measure of the work done so far.
    pub fn size(&self) -> usize {
        self.registers.len() + self.blocks.len()
    }

    pub fn current(&self) -> BlockId {
        self.current
    }

    pub fn block_after(&mut self, parent: BlockId) -> BlockId {
        self.parents.push(parent);
        self.in_force.push(false);
        self.blocks.push(Block::default())
    }

    pub fn new_block(&mut self) -> BlockId {
        self.block_after(self.current)
    }

    pub fn mark_cold(&mut self, block: BlockId) {
        self.blocks[block].cold = true;
    }

    pub fn common_ancestor(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (a.min(b), self.parents[a.max(b)]);
        }
        a
    }

    pub fn switch_to(&mut self, block: BlockId) {
        let shared = self.common_ancestor(self.current, block);
        for (mut step, in_force) in [(self.current, false), (block, true)] {
            while step != shared {
                self.in_force[step] = in_force;
                step = self.parents[step];
            }
        }
        self.current = block;
    }

    pub fn push(&mut self, statement: Statement) {
        self.blocks[self.current].statements.push(statement);
    }

    pub fn exit(&mut self, exit: Exit) {
        self.blocks[self.current].exit = exit;
    }

    /// Goes on in a new block.
    pub fn step_into(&mut self, block: BlockId, arguments: Vec<Operand>) {
        self.exit(Exit::Jump(block, arguments));
        self.switch_to(block);
    }

    pub fn register(&mut self, range: Range) -> Register {
        self.registers.push(RegisterInfo { definition: None, range, facts: SmallVec::new() })
    }

    pub fn parameter(&mut self, block: BlockId, range: Range) -> Operand {
        let register = self.register(range);
        self.blocks[block].parameters.push(register);
        Operand::Register(register)
    }

    pub fn range(&self, operand: Operand) -> Range {
        match operand {
            Operand::Constant(value) => Range::only(value),
            Operand::Register(register) => {
                let info = &self.registers[register];
                info.facts
                    .iter()
                    .filter(|(block, _)| self.in_force[*block])
                    .fold(info.range, |range, (_, fact)| range.meet(*fact))
            }
        }
    }

    /// The operand, or the constant that it must be here.
    pub fn simplify(&self, operand: Operand) -> Operand {
        match self.range(operand) {
            range if range.low == range.high => Operand::Constant(range.low),
            _ => operand,
        }
    }

    /// Records a fact for the current block and those after it.
    pub fn assume(&mut self, operand: Operand, fact: Range) -> Operand {
        let Operand::Register(register) = operand else { return operand };
        let known = self.range(operand);
        let narrowed = known.meet(fact);
        // A contradiction means that no run comes here, and then any code will do.
        if narrowed != known && !narrowed.is_empty() {
            self.registers[register].facts.push((self.current, narrowed));
            if let Some((Code::Add | Code::CheckedAdd, [base, Operand::Constant(offset), _])) = self.definition(operand)
            {
                let (shifted, _) = Range::spanning(&narrowed.ends().map(|end| end - i128::from(offset)));
                self.assume(base, shifted);
            }
        }
        self.simplify(operand)
    }

    fn definition(&self, operand: Operand) -> Option<Definition> {
        match operand {
            Operand::Register(register) => self.registers[register].definition,
            Operand::Constant(_) => None,
        }
    }

    /// Adds an operation whose result is known to lie in `range`, unless it is there already.
    pub fn compute(&mut self, code: Code, operands: &[Operand], range: Range) -> Operand {
        if range.low == range.high && !code.can_fault() {
            return Operand::Constant(range.low);
        }
        let definition = (code, std::array::from_fn(|place| operands.get(place).copied().unwrap_or(ZERO)));
        let earlier =
            self.computed.get(&definition).and_then(|found| found.iter().rfind(|(block, _)| self.in_force[*block]));
        if let Some(&(_, register)) = earlier.filter(|_| code != Code::LoadCell) {
            return self.assume(Operand::Register(register), range);
        }
        let result = self.register(range);
        self.registers[result].definition = Some(definition);
        self.computed.entry(definition).or_default().push((self.current, result));
        self.push(Statement::Compute { result, code, operands: definition.1 });
        Operand::Register(result)
    }

    /// The index must be within the table.
    pub fn load(&mut self, cells: &Arc<[i64]>, index: Operand, range: Range) -> Operand {
        self.tables.push(cells.clone());
        self.compute(Code::Load, &[(cells.as_ptr() as i64).into(), index], range)
    }

    /// If `arms` are the two short, harmless sides of one branch, moves their work ahead of it and
    /// goes on from there. Gives the condition under which the first would have been taken.
    pub fn flatten_branch(&mut self, arms: [BlockId; 2], most_statements: usize) -> Option<Operand> {
        let head = self.parents[arms[0]];
        let Exit::Branch(condition, then, otherwise) = self.blocks[head].exit else { return None };
        let statements = || arms.iter().flat_map(|&arm| &self.blocks[arm].statements);
        let harmless =
            statements().all(|statement| matches!(statement, Statement::Compute { code, .. } if code.is_harmless()));
        if (arms != [then, otherwise] && arms != [otherwise, then])
            || self.parents[arms[1]] != head
            || !harmless
            || statements().count() > most_statements
            || !self.takes(Technique::Select)
        {
            return None;
        }
        for arm in arms {
            let mut statements = std::mem::take(&mut self.blocks[arm].statements);
            self.blocks[head].statements.append(&mut statements);
        }
        self.switch_to(head);
        self.exit(Exit::GiveUp);
        Some(if arms[0] == then { condition } else { self.not(condition) })
    }
}

#[cfg(test)]
mod tests;
