//! From steps to Cranelift's form. This file has what all steps are made of.

mod calls;
mod changes;
mod control;
mod frames;
mod items;
mod loops;
mod numbers;
mod slots;
mod tuples;
mod values;

use super::anatomy::{PAYLOAD, VALUE_BYTES};
use super::runtime::{self, Entry, Status};
use super::steps::{Flattened, Form};
use super::tables::Tables;
use crate::base::profile::Spot;
use crate::base::source::Span;
use crate::eval::{Evaluator, Landmark};
use crate::ir::{Each, Expr, FunctionId, Slot};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind, Type, Value as Word,
};
use cranelift_frontend::FunctionBuilder;
use std::cell::Cell;
use std::collections::BTreeMap;

/// What the code is made from. It holds addresses within all of these.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub evaluator: &'a Evaluator,
    pub entries: &'a Each<FunctionId, Cell<Entry>>,
    pub unit: &'a Flattened,
    pub tables: &'a Tables,
}

/// A value at hand.
#[derive(Clone, Copy)]
enum Held {
    Whole(Word),
    Float(Word),
    /// Any value, borrowed at this address.
    At(Word),
}

/// Where the row of variables is.
#[derive(Clone, Copy)]
enum Locals {
    Own(StackSlot),
    Callers(Word),
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
struct Exits {
    onward: Block,
    out: Block,
}

struct Emitter<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    sources: Sources<'a>,
    context: Word,
    /// The last argument of the unit.
    extra: Word,
    locals: Locals,
    /// Takes a status, and ends the unit with it.
    end: Block,
    /// Where a failed check goes, while a fast path is being made.
    slow: Option<Block>,
    loops: Vec<Exits>,
    /// The end of each open fold.
    folds: Vec<Block>,
    /// The innermost loop or function, for the profile.
    spot: Spot,
    /// The variables of the open loops through numbers, which are in registers, and go to their slots only for
    /// the evaluator.
    counters: BTreeMap<Slot, Word>,
    /// The places at which a branch can start.
    landmarks: Vec<(Landmark, Block)>,
    /// In a transition's own body: takes a landmark, and goes there.
    restart: Option<Block>,
}

pub fn emit<'a>(builder: &'a mut FunctionBuilder, sources: Sources<'a>) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [context, inputs, result, extra] = [0, 1, 2, 3].map(|place| builder.block_params(entry)[place]);
    let locals = match sources.unit.form {
        Form::Body => Locals::Callers(inputs),
        _ => Locals::Own(stack_slot(builder, sources.unit.slots as i64 * VALUE_BYTES)),
    };
    let end = builder.create_block();
    let status = builder.append_block_param(end, I64);
    let spot = Spot::of(sources.unit.span);
    let mut emitter = Emitter {
        spot,
        builder,
        sources,
        context,
        extra,
        locals,
        end,
        slow: None,
        loops: Vec::new(),
        folds: Vec::new(),
        counters: BTreeMap::new(),
        landmarks: Vec::new(),
        restart: None,
    };
    match sources.unit.form {
        Form::Function(id) => emitter.function(id, status, inputs, result),
        Form::Loop => emitter.resumed_loop(status, inputs, result),
        Form::Body => emitter.body(status, result),
    }
    emitter.builder.seal_all_blocks();
}

fn stack_slot(builder: &mut FunctionBuilder, bytes: i64) -> StackSlot {
    builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, 3))
}

impl Emitter<'_, '_> {
    fn constant(&mut self, value: i64) -> Word {
        self.builder.ins().iconst(I64, value)
    }

    fn address_of<T>(&mut self, thing: &T) -> Word {
        self.constant(std::ptr::from_ref(thing).expose_provenance() as i64)
    }

    fn offset(&mut self, word: Word, by: i64) -> Word {
        self.builder.ins().iadd_imm_s(word, by)
    }

    fn local(&mut self, slot: Slot) -> Word {
        assert!(slot < self.sources.unit.slots, "internal error: a variable is outside its frame");
        let distance = slot as i64 * VALUE_BYTES;
        match self.locals {
            Locals::Own(row) => self.builder.ins().stack_addr(I64, row, distance as i32),
            Locals::Callers(row) => self.offset(row, distance),
        }
    }

    /// The address of room that lasts as long as the frame.
    fn scratch(&mut self, bytes: i64) -> Word {
        let slot = stack_slot(self.builder, bytes);
        self.builder.ins().stack_addr(I64, slot, 0)
    }

    fn load(&mut self, address: Word, offset: i32) -> Word {
        self.builder.ins().load(I64, MemFlagsData::trusted(), address, offset)
    }

    fn load_float(&mut self, address: Word) -> Word {
        self.builder.ins().load(F64, MemFlagsData::trusted(), address, PAYLOAD)
    }

    fn store(&mut self, word: Word, address: Word, offset: i32) {
        self.builder.ins().store(MemFlagsData::trusted(), word, address, offset);
    }

    /// Calls a function of `runtime`, and gives its result, which means nothing if it has none.
    fn call(&mut self, function: *const (), arguments: &[Word]) -> Word {
        let callee = self.constant(function as i64);
        self.call_address(callee, arguments)
    }

    fn call_address(&mut self, callee: Word, arguments: &[Word]) -> Word {
        let word = AbiParam::new(I64);
        let call_conv = self.builder.func.signature.call_conv;
        let signature = Signature { params: vec![word; arguments.len()], returns: vec![word], call_conv };
        let signature = self.builder.import_signature(signature);
        let call = self.builder.ins().call_indirect(signature, callee, arguments);
        self.builder.inst_results(call)[0]
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// A block that is cold if the current one is.
    fn following_block(&mut self) -> Block {
        let is_cold = self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block));
        if is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    fn go_on_if(&mut self, condition: Word, otherwise: Block) {
        let onward = self.following_block();
        self.builder.ins().brif(condition, onward, &[], otherwise, &[]);
        self.builder.switch_to_block(onward);
    }

    fn leave_if(&mut self, condition: Word, target: Block) {
        let onward = self.following_block();
        self.builder.ins().brif(condition, target, &[], onward, &[]);
        self.builder.switch_to_block(onward);
    }

    fn go_on_in(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Does `work` out of line, if the condition holds.
    fn seldom(&mut self, condition: Word, work: impl FnOnce(&mut Self)) {
        let aside = self.cold_block();
        self.aside_if(condition, aside, work);
    }

    fn only_if(&mut self, condition: Word, work: impl FnOnce(&mut Self)) {
        let aside = self.following_block();
        self.aside_if(condition, aside, work);
    }

    fn aside_if(&mut self, condition: Word, aside: Block, work: impl FnOnce(&mut Self)) {
        let onward = self.following_block();
        self.builder.ins().brif(condition, aside, &[], onward, &[]);
        self.builder.switch_to_block(aside);
        work(self);
        self.go_on_in(onward);
    }

    /// The word that one of two arms makes.
    fn choose(&mut self, condition: Word, arm: impl Fn(&mut Self, bool) -> Word) -> Word {
        let [then, otherwise] = [(); 2].map(|()| self.following_block());
        self.builder.ins().brif(condition, then, &[], otherwise, &[]);
        self.join([then, otherwise], I64, arm)
    }

    /// Fills the two blocks that a branch leads to, and goes on with the word that either has made.
    fn join(&mut self, blocks: [Block; 2], ty: Type, arm: impl Fn(&mut Self, bool) -> Word) -> Word {
        let onward = self.following_block();
        let result = self.builder.append_block_param(onward, ty);
        for (block, holds) in blocks.into_iter().zip([true, false]) {
            self.builder.switch_to_block(block);
            let word = arm(self, holds);
            self.builder.ins().jump(onward, &[word.into()]);
        }
        self.builder.switch_to_block(onward);
        result
    }

    /// Makes a fast path, and the slow one that takes over when one of its checks fails.
    fn attempt(&mut self, fast: impl FnOnce(&mut Self), slow: impl FnOnce(&mut Self)) {
        let onward = self.following_block();
        let aside = self.cold_block();
        let outer = self.slow.replace(aside);
        fast(self);
        self.slow = outer;
        self.builder.ins().jump(onward, &[]);
        self.builder.switch_to_block(aside);
        slow(self);
        self.go_on_in(onward);
    }

    fn slow_path(&self) -> Block {
        self.slow.expect("internal error: a check is outside any fast path")
    }

    fn check(&mut self, condition: Word) {
        self.go_on_if(condition, self.slow_path());
    }

    fn check_that(&mut self, word: Word, relation: IntCC, other: i64) {
        let holds = self.builder.ins().icmp_imm_s(relation, word, other);
        self.check(holds);
    }

    fn poll(&mut self, stopped: Block) {
        let address = self.constant(self.sources.evaluator.watch.flag_address());
        let flag = self.builder.ins().atomic_load(I8, MemFlagsData::trusted(), address);
        self.leave_if(flag, stopped);
    }

    /// A plain store is atomic on every processor that there is code for, and is far cheaper than one that says so.
    fn tell_spot(&mut self) {
        let address = self.constant(self.sources.evaluator.watch.profile.address());
        let spot = self.constant(self.spot.bits().into());
        self.builder.ins().istore32(MemFlagsData::trusted(), spot, address, 0);
    }

    fn end_with(&mut self, status: Status) {
        let status = self.constant(status as i64);
        self.builder.ins().jump(self.end, &[status.into()]);
    }

    /// Fails at `span`, with the fault that is in the context.
    fn fail_at(&mut self, span: &Span) {
        let arguments = [self.context, self.address_of(span)];
        self.call(runtime::locate as *const (), &arguments);
        self.end_with(Status::Failed);
    }

    /// Goes on if the status is `Finished`, and otherwise fails at `span`.
    fn finished_or_fail_at(&mut self, status: Word, span: &Span) {
        let onward = self.following_block();
        let failed = self.cold_block();
        self.builder.ins().brif(status, failed, &[], onward, &[]);
        self.builder.switch_to_block(failed);
        self.fail_at(span);
        self.builder.switch_to_block(onward);
    }

    /// The address of the row of variables, with each in its slot.
    fn whole_row(&mut self) -> Word {
        for (slot, counter) in self.counters.clone() {
            let slot = self.local(slot);
            self.put(Held::Whole(counter), slot);
        }
        self.local(0)
    }

    /// Has the evaluator run a statement, and gives its status.
    fn hand_over(&mut self, expr: &Expr, into: Option<Word>) -> Word {
        let into = into.unwrap_or_else(|| self.constant(0));
        let count = self.constant(self.sources.unit.slots as i64);
        let arguments = [self.context, self.whole_row(), count, self.address_of(expr), into];
        let evaluate = match self.sources.unit.form {
            Form::Function(id) if !self.sources.evaluator.program.functions[id].helper => runtime::evaluate::<false>,
            _ => runtime::evaluate::<true>,
        };
        self.call(evaluate as *const (), &arguments)
    }

    /// The same for one that has no jump in it, though it may drop the branch.
    fn evaluate(&mut self, expr: &Expr, into: Option<Word>) {
        let status = self.hand_over(expr, into);
        let onward = self.following_block();
        self.builder.ins().brif(status, self.end, &[status.into()], onward, &[]);
        self.builder.switch_to_block(onward);
    }
}
