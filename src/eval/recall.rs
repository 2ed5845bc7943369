//! A call of a `memo fn`: from its table, or by native code, or else by the evaluator.

use super::memo::{BUSY, EMPTY, Key, Memo, is_plain};
use super::{Activity, Evaluator, Flow, Frame, Locals};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::base::profile::Spot;
use crate::ir::FunctionId;
use crate::value::Value;
use smallvec::smallvec;

impl Evaluator {
    #[inline(never)]
    pub(super) fn recall(&self, id: FunctionId, arguments: Locals) -> Flow<Value> {
        let memo = self.memo(id)?;
        let mut key: Key = smallvec![0; memo.layout.width];
        for (place, argument) in arguments.iter().enumerate() {
            if memo.layout.write(place, argument, &mut key).is_none() {
                return Err(self.outside_domain(id, &memo, place, &arguments).into());
            }
        }
        match memo.get(&key) {
            EMPTY => {}
            BUSY => return Err(self.needs_itself(id, &arguments).into()),
            cell => return Ok(memo.value(cell)),
        }
        if let Some(value) = self.try_natively(id, &memo, &key)? {
            return Ok(value);
        }
        memo.put(&key, BUSY);
        let value = self.enter(id, arguments, &mut Frame::new(&mut [], &[], Activity::None));
        memo.put(&key, value.as_ref().map_or(EMPTY, |value| memo.cell(value)));
        value
    }

    #[inline(never)]
    fn try_natively(&self, id: FunctionId, memo: &Memo, key: &[u64]) -> Outcome<Option<Value>> {
        // Machine code spends no fuel, so a speculation can't use it.
        if self.fuel.is_speculating() || !self.host.prepare_memo(self, id)? {
            return Ok(None);
        }
        let spot = Spot::of(self.program.functions[id].body.expr.span);
        let cell = self.watch.profile.visit(spot, || memo.fill_natively(key));
        if is_plain(cell) {
            return Ok(Some(memo.value(cell)));
        }
        self.watch.check()?;
        self.host.memo_gave_up(self, id);
        Ok(None)
    }

    #[cold]
    fn needs_itself(&self, id: FunctionId, arguments: &[Value]) -> Fault {
        fault(format!("`{}` needs its own result", self.show_call(id, arguments)))
            .help("for states that can come round again, write a `model` or a `game`")
    }

    #[cold]
    fn outside_domain(&self, id: FunctionId, memo: &Memo, place: usize, arguments: &[Value]) -> Fault {
        let name = &self.program.functions[id].formals[place].0;
        fault(format!(
            "in `{}`, `{name}` is outside its domain {}",
            self.show_call(id, arguments),
            memo.layout.domains[place]
        ))
    }
}
