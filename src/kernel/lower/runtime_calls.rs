//! Makes a runtime call of an expression that has no native form.
//!
//! An obstacle is met in the middle of making code. So on the way out it names the nearest expression that could
//! be a runtime call, and the lowering starts again with that.

use super::Lowering;
use crate::base::usage::Technique;
use crate::ir::{Effects, Expr, Kind, Root, Type};
use crate::kernel::build::Range;
use crate::kernel::form::{Operand, Statement};
use crate::kernel::runtime_call::{Assembly, RuntimeCall};
use crate::kernel::symbols::{Dress, Flow, NO_COMMON_FORM, Set, Symbol};
use crate::value::{Codec, Items, Value};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What is passed to a runtime call.
#[derive(Default)]
struct Arguments {
    words: Vec<Operand>,
    known: Vec<Value>,
}

impl Arguments {
    fn keep(&mut self, value: Value) -> usize {
        self.known.push(value);
        self.known.len() - 1
    }

    fn add(&mut self, symbol: &Symbol) -> Option<Assembly> {
        Some(match symbol {
            Symbol::Unset | Symbol::Unusable => return None,
            Symbol::Known(value) => Assembly::Known(self.keep(value.clone())),
            Symbol::Number(word) => {
                self.words.push(*word);
                Assembly::Number
            }
            Symbol::Pick(index, options) => {
                self.words.push(*index);
                Assembly::Pick(self.keep(Value::List(options.clone())))
            }
            Symbol::Tuple(parts) => Assembly::Tuple(parts.iter().map(|part| self.add(part)).collect::<Option<_>>()?),
            Symbol::List(list) => {
                self.words.push(list.length);
                Assembly::List(list.items.iter().map(|item| self.add(item)).collect::<Option<_>>()?)
            }
            Symbol::Dressed(dress, list) => {
                let list = Box::new(self.add(&Symbol::List(list.clone()))?);
                match dress {
                    Dress::Text => Assembly::Text(list),
                    Dress::Map(keys) => Assembly::Map { keys: self.keep(Value::List(keys.clone())), values: list },
                }
            }
            Symbol::Sublist(list) => {
                self.words.extend(list.present.iter());
                Assembly::Sublist(self.keep(Value::List(list.items.clone())))
            }
            Symbol::Set(set) => self.add_set(set, (set.window.low..=set.window.high).map(Value::Int).collect()),
            Symbol::RankedSet(set) => self.add_set(&set.ranks, set.universe.members()),
        })
    }

    fn add_set(&mut self, set: &Set, members: Items) -> Assembly {
        self.words.extend(&set.words);
        Assembly::Set { words: set.words.len(), members: self.keep(Value::List(members)) }
    }
}

impl Lowering<'_> {
    /// Proposes the expression in which an obstacle has been met, unless one within it will do.
    pub(super) fn propose_runtime_call(&mut self, expr: &Expr) {
        let functions = &self.calc.evaluator.program.functions;
        // A plain function goes as a whole.
        if self.proposed_runtime_call.is_none()
            && Technique::RuntimeCall.is_on()
            && self.inlining.iter().all(|call| functions[call.function].helper)
            && !self.runtime_call_sites.contains(&std::ptr::from_ref(expr))
            && self.range_of(&expr.ty).is_some()
            && self.inputs_of(expr).is_some()
        {
            self.proposed_runtime_call = Some(expr);
        }
    }

    /// The variables that an expression reads, unless it has an effect or needs what only the source state has.
    fn inputs_of(&self, expr: &Expr) -> Option<Vec<Root>> {
        let functions = &self.calc.evaluator.program.functions;
        let field_count = self.subject?.instance.layout.places.len();
        let [mut own, mut locals, mut fields] = [const { BTreeSet::new() }; 3];
        let has_effect = expr.contains(&mut |inner| {
            match &inner.kind {
                Kind::Bind(pattern, _) | Kind::For(pattern, _) => own.extend(pattern.slots()),
                Kind::Gather(_, slot, _) => _ = own.insert(*slot),
                Kind::Local(slot) => _ = locals.insert(*slot),
                Kind::Field(field) => _ = fields.insert(*field),
                Kind::Call(id, _) if functions[*id].effects.reads_fields => fields.extend(0..field_count),
                _ => {}
            }
            match &inner.kind {
                Kind::Call(id, _) => Effects { reads_fields: false, ..functions[*id].effects } != Effects::default(),
                Kind::Assign(assignment) => !matches!(assignment.root, Root::Local(slot) if own.contains(&slot)),
                Kind::Yield(_, slot, _) => !own.contains(slot),
                Kind::Mover | Kind::Stuck | Kind::Return(_) | Kind::Break | Kind::Continue => true,
                Kind::Choose(_) | Kind::Require(_) | Kind::Score(_) | Kind::Mark(_) => true,
                _ => false,
            }
        });
        let is_held = |&field: &usize| !matches!(self.source[field], Symbol::Unset);
        let locals = locals.difference(&own).map(|&slot| Root::Local(slot));
        (!has_effect && fields.iter().all(is_held))
            .then(|| locals.chain(fields.iter().map(|&field| Root::Field(field))).collect())
    }

    /// The values of a type, if one register holds them.
    pub(super) fn range_of(&self, ty: &Type) -> Option<Range> {
        let program = &self.calc.evaluator.program;
        match program.resolve(ty) {
            Type::Int => Some(Range::ANY),
            Type::Bool => Some(Range::BOOL),
            Type::Enum(id) => Some(Range::below(program.enums[*id].constants.len())),
            _ => None,
        }
    }

    pub(super) fn runtime_call(&mut self, expr: &Expr) -> Flow<Symbol> {
        let mut arguments = Arguments::default();
        let (Some(runtime_call), Some(range)) =
            (self.describe_runtime_call(expr, &mut arguments), self.range_of(&expr.ty))
        else {
            return self.calc.unsupported(NO_COMMON_FORM);
        };
        let code = &mut self.calc.code;
        let result = code.register(Range::ANY);
        code.push(Statement::RuntimeCall {
            result,
            number: (self.runtime_calls.len() as i64).into(),
            words: arguments.words,
        });
        code.techniques.push(Technique::RuntimeCall);
        self.runtime_calls.push(Arc::new(runtime_call));
        Ok(code.guard_within(Operand::Register(result), range).into())
    }

    fn describe_runtime_call(&self, expr: &Expr, arguments: &mut Arguments) -> Option<RuntimeCall> {
        let pack = |root: Root| Some((root, arguments.add(&self.path.variables[self.variable(root)])?));
        let inputs = self.inputs_of(expr)?.into_iter().map(pack).collect::<Option<_>>()?;
        let mut codec = Codec::default();
        let mut known = Vec::new();
        codec.write(&Value::tuple(arguments.known.drain(..)), &mut known);
        let code = self.calc.evaluator.program.model_code(self.subject?.instance.model);
        let site = code.iter().position(|&other| std::ptr::eq(other, expr))?;
        let slots = self.path.variables.len() - self.nesting.base;
        codec.is_portable().then_some(RuntimeCall { site, span: expr.span, slots, inputs, known })
    }
}
