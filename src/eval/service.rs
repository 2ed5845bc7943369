//! What general code asks of the evaluator. The code keeps its variables as the evaluator does.

use super::choices::follow;
use super::walk::{Course, Walk};
use super::{Activity, BUSY, EMPTY, Ending, Evaluator, Exit, Flow, Frame, Lazy, Memo, Scope};
use crate::base::diagnostic::{Fault, Outcome, internal};
use crate::ir::{Choice, Expr, FunctionId};
use crate::value::{NOTHING, Value};
use std::rc::Rc;

impl Ending {
    #[inline]
    fn of(flow: Flow<Value>, frame: &mut Frame) -> Outcome<Ending> {
        match flow {
            Ok(value) => Ok(Ending::Finished(value)),
            Err(Exit::Failed(fault)) => Err(fault),
            Err(Exit::Decided) => Ok(Ending::Decided),
            Err(Exit::Dropped) => Ok(Ending::Dropped),
            Err(Exit::Return) => Ok(Ending::Returned(std::mem::replace(&mut frame.returned, NOTHING))),
            Err(Exit::Break | Exit::Continue) => Err(stray_jump()),
        }
    }
}

impl Evaluator {
    /// Evaluates an expression or a statement.
    #[inline]
    pub fn run_among(&self, expr: &Expr, locals: &mut [Value], scope: Scope) -> Outcome<Ending> {
        let mut frame = Frame::within(locals, scope);
        Ending::of(self.eval(expr, &mut frame), &mut frame)
    }

    /// Calls a function, and leaves nothing in the arguments' places.
    pub fn call_among(&self, id: FunctionId, arguments: &mut [Value], scope: Scope) -> Outcome<Ending> {
        if let Some(result) = self.known_result(id, arguments) {
            arguments.iter_mut().for_each(|argument| argument.assign(NOTHING));
            return Ok(Ending::Finished(result));
        }
        let arguments = arguments.iter_mut().map(|argument| std::mem::replace(argument, NOTHING)).collect();
        let mut frame = Frame::within(&mut [], scope);
        Ending::of(self.invoke(id, arguments, &mut frame), &mut frame)
    }

    /// The result that a `memo fn` has for these arguments already, if its keys are short. Most calls are for one, and it moves nothing.
    #[inline]
    fn known_result(&self, id: FunctionId, arguments: &[Value]) -> Option<Value> {
        let Lazy::Ready(memo) = &*self.memos[id].borrow() else { return None };
        let mut words = [0; 8];
        let key = words.get_mut(..memo.layout.width)?;
        arguments.iter().enumerate().try_for_each(|(place, argument)| memo.layout.write_brief(place, argument, key))?;
        Some(memo.get(key)).filter(|&cell| cell != EMPTY && cell != BUSY).map(|cell| memo.value(cell))
    }

    /// Takes the value that the branch's trail has for a choice. Tells whether it has one.
    #[inline]
    pub fn follow_among(choice: &Choice, locals: &mut [Value], scope: Scope) -> Outcome<bool> {
        follow(choice, &mut Frame::within(locals, scope))
    }

    /// The course of a loop through `values`, if it has one.
    pub fn course_among(&self, values: &Expr, locals: &mut [Value], constants: &[Value]) -> Outcome<Option<Course>> {
        let walk: Walk = self
            .walk(values, &mut Frame::new(locals, constants, Activity::None))
            .map_err(|exit| if let Exit::Failed(fault) = exit { fault } else { stray_jump() })?;
        walk.course(values, self)
    }

    /// The table of a `memo fn` that has been called.
    pub fn known_memo(&self, id: FunctionId) -> Option<Rc<Memo>> {
        if let Lazy::Ready(memo) = &*self.memos[id].borrow() { Some(memo.clone()) } else { None }
    }

    /// Where the number of calls in progress is kept, and the lowest address of the stack at which one may start.
    pub fn depth_guard(&self) -> (*mut usize, usize) {
        (self.depth.calls.as_ptr(), self.depth.lowest_address)
    }
}

fn stray_jump() -> Fault {
    internal("a jump has left the statement that general code handed over")
}
