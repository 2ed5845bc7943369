//! From the integer form to a module's bytes.

mod edges;
mod operations;

use super::nesting::Piece;
use crate::base::ids::{Each, Id};
use crate::base::limits;
use crate::kernel::abi::{Batch, Status, call_runtime, fill_cell};
use crate::kernel::form::{BlockId, Exit, Operand, Register, Routine, Statement};
use std::mem::offset_of;
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BlockType, CodeSection, ExportKind, ExportSection, Function, FunctionSection, ImportSection, InstructionSink,
    MemArg, MemArgTarget, MemoryType, Module, RefType, TableType, TypeSection,
};

// The locals. The first two are the parameters, and all before `FUEL` have 32 bits.
const ARGUMENT: u32 = 0;
const ROW: u32 = 1;
const KEY: u32 = 2;
const CONSTANTS: u32 = 3;
const SOURCE: u32 = 4;
const EDGES: u32 = 5;
const MARKS: u32 = 6;
const ADDRESS: u32 = 7;
const SELECTOR: u32 = 8;
const FUEL: u32 = 9;
const FIRST_REGISTER: u32 = 10;

// The types of functions, by how many addresses they take. Each gives a word.
const TAKES_TWO: u32 = 0;
const TAKES_THREE: u32 = 1;

// The labels around every routine, by their depth. A function has only the first.
const GIVE_UP: u32 = 0;
const FULL: u32 = 1;
const NEXT_KEY: u32 = 2;
const DONE: u32 = 3;

/// A module that imports a memory and a table and exports `run`, and the words that its row must have.
pub fn module(routine: &Routine, pieces: &[Piece]) -> (Vec<u8>, usize) {
    let mut function = Function::new([(FUEL - KEY, I32), (1 + routine.registers as u32, I64)]);
    let labels = routine.blocks.defaults();
    let mut translator =
        Translator { function: &mut function, routine, depth: 0, labels, restart: 0, dispatch: Vec::new(), row: 0 };
    translator.frame(pieces);
    let row = translator.row;

    let mut types = TypeSection::new();
    types.ty().function([I32; 2], [I64]);
    types.ty().function([I32; 3], [I64]);
    let memory = MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let table = TableType { element_type: RefType::FUNCREF, table64: false, minimum: 0, maximum: None, shared: false };
    let mut module = Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("engine", "memory", memory).import("engine", "table", table))
        .section(FunctionSection::new().function(TAKES_TWO))
        .section(ExportSection::new().export("run", ExportKind::Func, 0))
        .section(CodeSection::new().function(&function));
    (module.finish(), row)
}

struct Translator<'t> {
    function: &'t mut Function,
    routine: &'t Routine,
    /// The labels that are open.
    depth: u32,
    /// The depth of the label that leads to each block from here.
    labels: Each<BlockId, u32>,
    restart: u32,
    /// It is empty unless the routine is irreducible.
    dispatch: Vec<BlockId>,
    row: usize,
}

/// A place in memory, this far from the address on the stack.
fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

fn local(register: Register) -> u32 {
    FIRST_REGISTER + register.place() as u32
}

impl Translator<'_> {
    fn code(&mut self) -> InstructionSink<'_> {
        self.function.instructions()
    }

    fn open_block(&mut self) -> u32 {
        self.code().block(BlockType::Empty);
        self.depth += 1;
        self.depth - 1
    }

    fn open_loop(&mut self) -> u32 {
        self.code().loop_(BlockType::Empty);
        self.depth += 1;
        self.depth - 1
    }

    fn end(&mut self) {
        self.code().end();
        self.depth -= 1;
    }

    fn go_to(&mut self, label: u32) {
        let distance = self.depth - 1 - label;
        self.code().br(distance);
    }

    /// The condition is on the stack, in 32 bits.
    fn go_if(&mut self, label: u32) {
        let distance = self.depth - 1 - label;
        self.code().br_if(distance);
    }

    /// Pushes an address or a count of the batch.
    fn field(&mut self, offset: usize) {
        self.code().local_get(ARGUMENT).i32_load(at(offset));
    }

    fn push(&mut self, operand: Operand) -> InstructionSink<'_> {
        let registers = self.routine.registers;
        let mut code = self.code();
        match operand {
            Operand::Constant(value) => code.i64_const(value),
            Operand::Register(register) => match register.place().checked_sub(registers) {
                Some(constant) => code.local_get(CONSTANTS).i64_load(at(8 * constant)),
                None => code.local_get(local(register)),
            },
        };
        code
    }

    fn push_address(&mut self, operand: Operand) -> InstructionSink<'_> {
        self.push(operand).i32_wrap_i64();
        self.code()
    }

    /// The code around the routine: for a transition, the loop over the batch's keys.
    fn frame(&mut self, pieces: &[Piece]) {
        self.open_block();
        if self.routine.is_function {
            self.code().local_get(ARGUMENT).local_set(KEY);
            self.body(pieces);
        } else {
            self.open_block();
            self.each_key(pieces);
            self.end();
            self.code().i64_const(Status::Full as i64).return_();
        }
        self.end();
        self.code().i64_const(Status::GaveUp as i64).end();
    }

    fn each_key(&mut self, pieces: &[Piece]) {
        for (offset, variable) in [(offset_of!(Batch, keys), KEY), (offset_of!(Batch, constants), CONSTANTS)] {
            self.field(offset);
            self.code().local_set(variable);
        }
        self.open_loop();
        self.field(offset_of!(Batch, count));
        self.code().local_get(SOURCE).i32_le_u().if_(BlockType::Empty);
        for (offset, counter) in [(offset_of!(Batch, edge_count), EDGES), (offset_of!(Batch, mark_count), MARKS)] {
            self.code().local_get(ARGUMENT).local_get(counter).i32_store(at(offset));
        }
        self.code().i64_const(Status::Finished as i64).return_().end();
        self.open_block();
        self.body(pieces);
        self.end();
        self.field(offset_of!(Batch, stride_bytes));
        self.code().local_get(KEY).i32_add().local_set(KEY);
        self.count_one(SOURCE);
        self.go_to(NEXT_KEY);
        self.end();
    }

    fn count_one(&mut self, counter: u32) {
        self.code().local_get(counter).i32_const(1).i32_add().local_set(counter);
    }

    fn body(&mut self, pieces: &[Piece]) {
        self.code().i64_const(limits::WHILE_ROUNDS as i64).local_set(FUEL);
        for (place, piece) in pieces.iter().enumerate() {
            match *piece {
                Piece::Before(block) => self.labels[block] = self.open_block(),
                Piece::Loop(head) => self.labels[head] = self.open_loop(),
                Piece::Restart => {
                    self.code().i32_const(0).local_set(SELECTOR);
                    self.restart = self.open_loop();
                }
                Piece::Dispatch(ref heads) => {
                    let distances: Vec<u32> = heads.iter().map(|&head| self.depth - 1 - self.labels[head]).collect();
                    self.code().local_get(SELECTOR).br_table(distances, 0);
                    self.dispatch = heads.clone();
                }
                Piece::End => self.end(),
                Piece::Code(block) => {
                    let next = match pieces[place + 1..] {
                        [Piece::End, Piece::Code(next) | Piece::Loop(next), ..] => Some(next),
                        _ => None,
                    };
                    self.block(block, next);
                }
            }
        }
    }

    /// Makes ready for a jump between two blocks, and gives the label to jump to.
    fn way(&mut self, from: BlockId, to: BlockId) -> u32 {
        match self.dispatch.binary_search(&to) {
            Ok(place) if to <= from => {
                self.code().i32_const(place as i32).local_set(SELECTOR);
                self.restart
            }
            _ => self.labels[to],
        }
    }

    /// Without a jump, control goes on to `next`.
    fn block(&mut self, number: BlockId, next: Option<BlockId>) {
        let block = &self.routine.blocks[number];
        block.statements.iter().for_each(|statement| self.statement(statement));
        let target = match block.exit {
            Exit::Jump(target, ref arguments) => {
                arguments.iter().for_each(|&argument| _ = self.push(argument));
                for &parameter in self.routine.blocks[target].parameters.iter().rev() {
                    self.code().local_set(local(parameter));
                }
                target
            }
            Exit::Branch(condition, then, otherwise) if Some(then) == next => {
                self.push(condition).i64_eqz();
                let label = self.way(number, otherwise);
                self.go_if(label);
                then
            }
            Exit::Branch(condition, then, otherwise) => {
                self.push(condition).i64_const(0).i64_ne();
                let label = self.way(number, then);
                self.go_if(label);
                otherwise
            }
            Exit::Return(cell) => {
                self.push(cell).return_();
                return;
            }
            Exit::Done => return self.go_to(DONE),
            Exit::GiveUp => return self.go_to(GIVE_UP),
        };
        if Some(target) != next {
            let label = self.way(number, target);
            self.go_to(label);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Compute { result, code, operands } => self.compute(code, operands, local(result)),
            Statement::Guard(condition) => {
                self.push(condition).i64_eqz();
                self.go_if(GIVE_UP);
            }
            Statement::Emit(ref edge) => self.emit(edge),
            Statement::Poll(address) => {
                self.push_address(address).i32_load8_u(at(0));
                self.go_if(GIVE_UP);
            }
            Statement::Tick => {
                self.code().local_get(FUEL).i64_const(1).i64_sub().local_tee(FUEL).i64_eqz();
                self.go_if(GIVE_UP);
            }
            Statement::Flag(address) => _ = self.push_address(address).i32_const(1).i32_store8(at(0)),
            Statement::RuntimeCall { result, number, ref words } => {
                self.fill_row(&[&[number], &words[..]].concat());
                self.code().local_get(ARGUMENT).local_get(ROW).i32_const(1 + words.len() as i32);
                self.code().i32_const(call_runtime as *const () as i32).call_indirect(0, TAKES_THREE).i64_eqz();
                self.go_if(GIVE_UP);
                self.code().local_get(ROW).i64_load(at(0)).local_set(local(result));
            }
            Statement::Recall { result, memo, ref key, .. } => {
                self.fill_row(key);
                self.push_address(memo).local_get(ROW);
                self.code()
                    .i32_const(fill_cell as *const () as i32)
                    .call_indirect(0, TAKES_TWO)
                    .local_set(local(result));
            }
        }
    }

    fn fill_row(&mut self, words: &[Operand]) {
        self.row = self.row.max(words.len());
        for (place, &word) in words.iter().enumerate() {
            self.code().local_get(ROW);
            self.push(word).i64_store(at(8 * place));
        }
    }
}
