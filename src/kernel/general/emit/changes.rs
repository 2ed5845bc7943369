//! Assignments. A collection on the way that is shared is copied first, which no program can see.

use super::{Emitter, Held};
use crate::base::limits;
use crate::ir::{Access, Assignment, Expr, Root};
use crate::kernel::general::anatomy::{PAYLOAD, VALUE_BYTES};
use crate::kernel::general::plain::{Sort, is_bool, way_on};
use crate::kernel::general::runtime::{self, Context};
use crate::value::{Header, Op};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value as Word};

impl Emitter<'_, '_> {
    /// Calls a function of `runtime` that takes the context, and gives zero if it fails.
    pub(super) fn call_checked(&mut self, function: *const (), arguments: &[Word]) -> Word {
        let result = self.call(function, &[&[self.context], arguments].concat());
        self.check(result);
        result
    }

    /// The header of the list or the tuple at an address, once nothing else shares it.
    fn own_header(&mut self, address: Word) -> Word {
        let header = self.header(address);
        let owners = self.load(header, Header::OWNERS);
        let is_shared = self.builder.ins().icmp_imm_s(IntCC::NotEqual, owners, 1);
        self.seldom(is_shared, |this| _ = this.call_checked(runtime::unshare as *const (), &[address]));
        self.load(address, PAYLOAD)
    }

    /// The address that a path leads to, where the value may be changed.
    fn target(&mut self, root: Root, path: &[Access]) -> Word {
        let root = match root {
            Root::Local(slot) => self.local(slot),
            Root::Field(field) => self.in_row(Context::FIELDS, field),
        };
        path.iter().fold(root, |whole, access| self.follow(whole, access))
    }

    fn follow(&mut self, whole: Word, access: &Access) -> Word {
        let index = match access {
            Access::Index(index) => self.whole(index),
            Access::Part(place) => {
                let is_small = self.is_small_tuple(whole);
                self.seldom(is_small, |this| _ = this.call_checked(runtime::unshare as *const (), &[whole]));
                self.constant(*place as i64)
            }
            Access::Key(key) => {
                let key = self.address(key);
                return self.call_checked(runtime::entry as *const (), &[whole, key]);
            }
            Access::Slice(..) => unreachable!("internal error: an assignment is not direct"),
        };
        let header = self.own_header(whole);
        self.item(header, index)
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        let Assignment { root, path, op, value } = assignment;
        if let Some((_, bounds)) = assignment.shortening() {
            let list = self.target(*root, path);
            let bounds = self.all(bounds);
            let arguments = [list, self.constant(bounds.len() as i64), self.row(&bounds)];
            self.call_checked(runtime::shorten as *const (), &arguments);
            return;
        }
        match (op, &path[..]) {
            (None, [outer @ .., Access::Key(key)]) => {
                let arguments = [self.target(*root, outer), self.address(key), self.address(value)];
                self.call_checked(runtime::insert as *const (), &arguments);
            }
            (None, [outer @ .., Access::Index(index)]) if is_bool(&self.sources.evaluator.program, value) => {
                let list = self.target(*root, outer);
                self.set_truth(list, index, value);
            }
            (None, _) => {
                let target = self.target(*root, path);
                let held = self.plain(value);
                self.put(held, target);
            }
            (Some(op), _) => {
                let target = self.target(*root, path);
                match assignment.single_item() {
                    Some((_, item)) => self.update_item(target, op, item),
                    None => self.update(target, op, value),
                }
            }
        }
    }

    fn set_truth(&mut self, list: Word, index: &Expr, value: &Expr) {
        let [index, truth] = [index, value].map(|operand| self.whole(operand));
        let header = self.own_header(list);
        let place = self.truth_place(header, index);
        self.builder.ins().istore8(MemFlagsData::trusted(), truth, place, 0);
    }

    fn update(&mut self, target: Word, op: &Op, value: &Expr) {
        let held = self.plain(value);
        let result = match self.sort(value) {
            sort if way_on(sort, *op).is_none() => {
                let arguments = [target, self.address_of(op), self.as_address(held)];
                self.call_checked(runtime::update as *const (), &arguments);
                return;
            }
            Sort::Float => {
                let operands = [self.as_float(Held::At(target)), self.as_float(held)];
                self.on_floats(*op, &operands)
            }
            _ => {
                let operands = [self.as_whole(Held::At(target)), self.as_whole(held)];
                self.on_wholes(*op, &operands)
            }
        };
        let (Held::Whole(number) | Held::Float(number)) = result else {
            unreachable!("internal error: arithmetic gave no number")
        };
        self.store(number, target, PAYLOAD);
    }

    fn update_item(&mut self, target: Word, op: &Op, item: &Expr) {
        let item = self.plain(item);
        let slow = self.slow_path();
        let by_call = |this: &mut Self| {
            let arguments = [this.context, target, this.address_of(op), this.as_address(item)];
            let is_done = this.call(runtime::update_item as *const (), &arguments);
            this.go_on_if(is_done, slow);
        };
        if *op == Op::Concat { self.attempt(|this| this.push(target, item), by_call) } else { by_call(self) }
    }

    /// Adds an item to a list that has room for it, and one owner.
    fn push(&mut self, list: Word, item: Held) {
        let header = self.header(list);
        let owners = self.load(header, Header::OWNERS);
        self.check_that(owners, IntCC::Equal, 1);
        let length = self.count(header, Header::LENGTH);
        let has_room = self.is_below(length, header, Header::ROOM);
        self.check(has_room);
        self.check_that(length, IntCC::UnsignedLessThan, limits::ITEMS as i64);
        let bits = self.own(item);
        let place = self.place(header, length, VALUE_BYTES);
        self.write(bits, place);
        let longer = self.offset(length, 1);
        self.set_count(longer, header, Header::LENGTH);
    }
}
