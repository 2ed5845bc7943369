//! From the integer form to Cranelift's.

mod addition;
mod edges;
mod operations;

use crate::base::ids::{Each, Id};
use crate::base::limits;
use crate::kernel::abi::{Adding, Batch, Status, call_runtime, fill_cell};
use crate::kernel::form::{self, BlockId, Exit, Operand, Routine, Statement};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Variable};
use std::mem::offset_of;

/// Every routine takes one pointer and gives one word: a transition takes a [`Batch`] and gives a
/// [`Status`], and a function takes a key and gives a cell.
///
/// The registers from `routine.registers` on stand for the words of the batch's constants. With `adding`, edges go to the batch's cells.
pub fn translate(routine: &Routine, relay: Option<i64>, adding: Option<Adding>, builder: &mut FunctionBuilder) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    let blocks = routine.blocks.iter().map(|_| builder.create_block()).collect();
    let [give_up, full, done] = [(); 3].map(|()| builder.create_block());
    let registers = (0..routine.registers).map(|_| builder.declare_var(I64)).collect();
    let [key, source, edges, marks, fuel, cached] = [(); 6].map(|()| builder.declare_var(I64));
    builder.switch_to_block(entry);
    let argument = builder.block_params(entry)[0];
    let mut translator = Translator {
        builder,
        routine,
        relay,
        adding,
        blocks,
        registers,
        argument,
        key,
        source,
        edges,
        marks,
        fuel,
        cached,
        give_up,
        full,
        done,
    };
    translator.frame();
    for (number, block) in routine.blocks.entries() {
        translator.builder.switch_to_block(translator.blocks[number]);
        if block.cold {
            translator.builder.set_cold_block(translator.blocks[number]);
        }
        translator.block(number, block.cold);
    }
    builder.seal_all_blocks();
}

/// The relay calls [`fill_cell`] with every register saved, and leaves the cell in the key's first word.
pub fn translate_relay(builder: &mut FunctionBuilder, c_convention: CallConv) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [memo, key] = [0, 1].map(|place| builder.block_params(entry)[place]);
    let cell = call(builder, c_convention, fill_cell as *const (), &[memo, key]);
    builder.ins().store(MemFlagsData::trusted(), cell, key, 0);
    builder.ins().return_(&[]);
    builder.seal_all_blocks();
}

pub fn relay_signature() -> Signature {
    Signature { params: vec![AbiParam::new(I64); 2], returns: Vec::new(), call_conv: CallConv::PreserveAll }
}

/// Calls a function of `abi`, which takes words and gives one.
fn call(builder: &mut FunctionBuilder, call_conv: CallConv, function: *const (), arguments: &[Value]) -> Value {
    let word = AbiParam::new(I64);
    let signature =
        builder.import_signature(Signature { params: vec![word; arguments.len()], returns: vec![word], call_conv });
    let callee = builder.ins().iconst(I64, function as i64);
    let call = builder.ins().call_indirect(signature, callee, arguments);
    builder.inst_results(call)[0]
}

struct Translator<'t, 'f> {
    builder: &'t mut FunctionBuilder<'f>,
    routine: &'t Routine,
    relay: Option<i64>,
    adding: Option<Adding>,
    blocks: Each<BlockId, Block>,
    registers: Vec<Variable>,
    argument: Value,
    key: Variable,
    source: Variable,
    edges: Variable,
    marks: Variable,
    fuel: Variable,
    /// How far into the cache the next edge of this state has its place, in bytes.
    cached: Variable,
    give_up: Block,
    full: Block,
    done: Block,
}

fn unchanging() -> MemFlagsData {
    MemFlagsData::trusted().with_readonly()
}

impl Translator<'_, '_> {
    fn constant(&mut self, value: i64) -> Value {
        self.builder.ins().iconst(I64, value)
    }

    fn set(&mut self, variable: Variable, value: i64) {
        let value = self.constant(value);
        self.builder.def_var(variable, value);
    }

    fn increase(&mut self, variable: Variable, amount: Value) -> Value {
        let old = self.builder.use_var(variable);
        let new = self.builder.ins().iadd(old, amount);
        self.builder.def_var(variable, new);
        new
    }

    fn field(&mut self, offset: usize) -> Value {
        self.builder.ins().load(I64, MemFlagsData::trusted(), self.argument, offset as i32)
    }

    fn finish_with(&mut self, block: Block, status: Status) {
        self.builder.switch_to_block(block);
        self.builder.set_cold_block(block);
        let status = self.constant(status as i64);
        self.builder.ins().return_(&[status]);
    }

    /// The code around the routine: for a transition, the loop over the batch's keys.
    fn frame(&mut self) {
        if self.routine.is_function {
            self.builder.def_var(self.key, self.argument);
            self.set(self.fuel, limits::WHILE_ROUNDS as i64);
            self.builder.ins().jump(self.blocks[form::entry()], &[]);
            return self.finish_with(self.give_up, Status::GaveUp);
        }
        let head = self.builder.create_block();
        let end = self.builder.create_block();
        let keys = self.field(offset_of!(Batch, keys));
        self.builder.def_var(self.key, keys);
        [self.source, self.edges, self.marks].into_iter().for_each(|counter| self.set(counter, 0));
        self.builder.ins().jump(head, &[]);

        self.builder.switch_to_block(head);
        self.set(self.fuel, limits::WHILE_ROUNDS as i64);
        self.set(self.cached, 0);
        let source = self.builder.use_var(self.source);
        let count = self.field(offset_of!(Batch, count));
        let more = self.builder.ins().icmp(IntCC::UnsignedLessThan, source, count);
        self.builder.ins().brif(more, self.blocks[form::entry()], &[], end, &[]);

        self.builder.switch_to_block(self.done);
        let stride = self.field(offset_of!(Batch, stride_bytes));
        let one = self.constant(1);
        self.increase(self.key, stride);
        self.increase(self.source, one);
        self.builder.ins().jump(head, &[]);

        self.builder.switch_to_block(end);
        for (counter, offset) in
            [(self.edges, offset_of!(Batch, edge_count)), (self.marks, offset_of!(Batch, mark_count))]
        {
            let count = self.builder.use_var(counter);
            self.builder.ins().store(MemFlagsData::trusted(), count, self.argument, offset as i32);
        }
        let status = self.constant(Status::Finished as i64);
        self.builder.ins().return_(&[status]);
        self.finish_with(self.give_up, Status::GaveUp);
        self.finish_with(self.full, Status::Full);
    }

    fn value(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => self.constant(value),
            Operand::Register(register) => match self.registers.get(register.place()) {
                Some(&variable) => self.builder.use_var(variable),
                None => {
                    let offset = offset_of!(Batch, constants) as i32;
                    let constants = self.builder.ins().load(I64, unchanging(), self.argument, offset);
                    let place = register.place() - self.registers.len();
                    self.builder.ins().load(I64, unchanging(), constants, 8 * place as i32)
                }
            },
        }
    }

    /// Goes to `exit` if `condition` is `truth`, and otherwise on.
    fn leave_if(&mut self, condition: Value, truth: bool, exit: Block, cold: bool) {
        let onward = self.builder.create_block();
        let (then, otherwise) = if truth { (exit, onward) } else { (onward, exit) };
        self.builder.ins().brif(condition, then, &[], otherwise, &[]);
        self.builder.switch_to_block(onward);
        if cold {
            self.builder.set_cold_block(onward);
        }
    }

    fn statement(&mut self, statement: &Statement, cold: bool) {
        match statement {
            Statement::Compute { result, code, operands } => {
                let operands = operands.map(|operand| self.value(operand));
                let value = self.compute(*code, operands, cold);
                self.builder.def_var(self.registers[result.place()], value);
            }
            Statement::Guard(condition) => {
                let condition = self.value(*condition);
                self.leave_if(condition, false, self.give_up, cold);
            }
            Statement::Emit(edge) if let Some(adding) = self.adding => self.add(adding, edge),
            Statement::Emit(edge) => self.emit(edge),
            Statement::Poll(address) => {
                let address = self.value(*address);
                let stopped = self.builder.ins().atomic_load(I8, MemFlagsData::trusted(), address);
                self.leave_if(stopped, true, self.give_up, cold);
            }
            Statement::Tick => {
                let spent = self.constant(-1);
                let left = self.increase(self.fuel, spent);
                self.leave_if(left, false, self.give_up, cold);
            }
            Statement::Flag(address) => {
                let address = self.value(*address);
                let set = self.builder.ins().iconst(I8, 1);
                self.builder.ins().atomic_store(MemFlagsData::trusted(), set, address);
            }
            Statement::RuntimeCall { result, number, words } => {
                let row = self.row(&[&[*number], &words[..]].concat());
                let count = self.constant(1 + words.len() as i64);
                let convention = self.builder.func.signature.call_conv;
                let is_done = call(self.builder, convention, call_runtime as *const (), &[self.argument, row, count]);
                self.leave_if(is_done, false, self.give_up, cold);
                let value = self.builder.ins().load(I64, MemFlagsData::trusted(), row, 0);
                self.builder.def_var(self.registers[result.place()], value);
            }
            Statement::Recall { result, memo, key, seldom } => {
                let cell = self.recall(*memo, key, *seldom);
                self.builder.def_var(self.registers[result.place()], cell);
            }
        }
    }

    fn element(&mut self, base: Value, index: Value, bytes: usize) -> Value {
        let size = self.constant(if bytes.is_power_of_two() { bytes.ilog2().into() } else { bytes as i64 });
        let offset = if bytes.is_power_of_two() {
            self.builder.ins().ishl(index, size)
        } else {
            self.builder.ins().imul(index, size)
        };
        self.builder.ins().iadd(base, offset)
    }

    /// The address of these words on the stack.
    fn row(&mut self, words: &[Operand]) -> Value {
        let room = StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words.len() as u32, 3);
        let slot = self.builder.create_sized_stack_slot(room);
        let address = self.builder.ins().stack_addr(I64, slot, 0);
        for (place, &word) in words.iter().enumerate() {
            let word = self.value(word);
            self.builder.ins().store(MemFlagsData::trusted(), word, address, 8 * place as i32);
        }
        address
    }

    fn recall(&mut self, memo: Operand, key: &[Operand], seldom: bool) -> Value {
        let address = self.row(key);
        let arguments = [self.value(memo), address];
        let Some(relay) = self.relay.filter(|_| seldom) else {
            let convention = self.builder.func.signature.call_conv;
            return call(self.builder, convention, fill_cell as *const (), &arguments);
        };
        let signature = self.builder.import_signature(relay_signature());
        let relay = self.constant(relay);
        self.builder.ins().call_indirect(signature, relay, &arguments);
        self.builder.ins().load(I64, MemFlagsData::trusted(), address, 0)
    }

    fn block(&mut self, number: BlockId, cold: bool) {
        let block = &self.routine.blocks[number];
        block.statements.iter().for_each(|statement| self.statement(statement, cold));
        match &block.exit {
            Exit::Jump(target, arguments) => {
                let values: Vec<Value> = arguments.iter().map(|&argument| self.value(argument)).collect();
                for (&parameter, value) in self.routine.blocks[*target].parameters.iter().zip(values) {
                    self.builder.def_var(self.registers[parameter.place()], value);
                }
                // A loop's test is repeated at its end, which saves a jump in each round.
                let head = &self.routine.blocks[*target];
                if *target < number && head.statements.len() == 1 && matches!(head.exit, Exit::Branch(..)) {
                    return self.block(*target, cold);
                }
                self.builder.ins().jump(self.blocks[*target], &[])
            }
            Exit::Branch(condition, then, otherwise) => {
                let condition = self.value(*condition);
                self.builder.ins().brif(condition, self.blocks[*then], &[], self.blocks[*otherwise], &[])
            }
            Exit::Return(cell) => {
                let cell = self.value(*cell);
                self.builder.ins().return_(&[cell])
            }
            Exit::Done => self.builder.ins().jump(self.done, &[]),
            Exit::GiveUp => self.builder.ins().jump(self.give_up, &[]),
        };
    }
}
