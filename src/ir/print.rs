//! The typed program as text, for people who work on Trellis.
//!
//! Locals are `%slot`, a model's constants `$place` and its fields `@name`. Operations are named as in `Op`.

use super::{Access, Body, Domain, Expr, Function, Id, Kind, Model, Pattern, Program, Root};
use crate::value::Value;

const INDENT: &str = "  ";

struct Printer<'a> {
    program: &'a Program,
    /// A helper doesn't know its model, so its fields go by number.
    model: Option<&'a Model>,
}

impl std::fmt::Display for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let printer = Printer { program: self, model: None };
        for (id, global) in self.globals.entries() {
            let head = format!("global {} {}: {}", id.place(), global.name, self.type_name(&global.ty));
            writeln!(formatter, "{}", printer.definition(&head, &global.body))?;
        }
        for function in self.functions.iter() {
            writeln!(formatter, "{}", printer.function(function))?;
        }
        for model in self.models.iter() {
            writeln!(formatter, "{}", Printer { program: self, model: Some(model) }.model(model))?;
        }
        for requirement in &self.requirements {
            writeln!(formatter, "{}", printer.definition("requirement", requirement))?;
        }
        self.tests.iter().try_for_each(|test| writeln!(formatter, "{}", printer.definition("test", &test.condition)))
    }
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn braced(lines: impl Iterator<Item = String>) -> String {
    let inside: String = lines.map(|line| format!("\n{line}")).collect();
    format!("{{{}\n}}", inside.replace('\n', &format!("\n{INDENT}")))
}

fn pattern(bound: &Pattern) -> String {
    match bound {
        Pattern::Slot(slot) => format!("%{slot}"),
        Pattern::Tuple(parts) => format!("({})", commas(parts.iter().map(pattern))),
    }
}

/// Without a type, a bool or an enum constant is a number.
fn literal(value: &Value) -> String {
    let items = || commas(value.items().iter().map(literal));
    match value {
        Value::Int(_) | Value::Big(_) | Value::Ratio(_) => value.to_ratio().to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::SmallStr(_) | Value::Str(_) => format!("{:?}", value.as_str()),
        Value::SmallTuple(_) | Value::Tuple(_) => format!("({})", items()),
        Value::List(_) => format!("[{}]", items()),
        Value::SmallSet(_) | Value::Set(_) => format!("{{{}}}", items()),
        Value::Map(entries) => {
            format!(
                "{{{}}}",
                commas(entries.iter().map(|(key, value)| format!("{}: {}", literal(key), literal(value))))
            )
        }
        Value::Object(_) => "object".into(),
    }
}

impl Printer<'_> {
    fn definition(&self, head: &str, body: &Body) -> String {
        format!("{head} = {}", self.expr(&body.expr))
    }

    fn function(&self, function: &Function) -> String {
        let formal = |(slot, (_, ty)): (usize, &(_, _))| format!("%{slot}: {}", self.program.type_name(ty));
        let formals = commas(function.formals.iter().enumerate().map(formal));
        let result = self.program.type_name(&function.result);
        let mut head = format!("fn {}({formals}) -> {result}", function.name);
        if let Some(bounds) = &function.memo {
            head += &format!(" memo {}", self.domain(&bounds.domain));
        }
        self.definition(&head, &function.body)
    }

    fn model(&self, model: &Model) -> String {
        let mut lines = Vec::new();
        for (place, constant) in (model.formals.len()..).zip(&model.constants) {
            lines.push(self.definition(&format!("${place}"), constant));
        }
        for field in &model.fields {
            let keyword = model.keyword_of(field);
            let head = format!("{keyword} @{}: {}", field.name, self.domain(&field.bounds.domain));
            lines.push(field.start.as_ref().map_or(head.clone(), |start| self.definition(&head, start)));
        }
        for (place, definition) in (model.fields.len()..).zip(model.rules.iter().flat_map(|rules| &rules.definitions)) {
            lines.push(self.definition(&format!("@{place}"), definition));
        }
        lines.extend(model.is_sweep().then(|| self.definition("schedule", &model.schedule)));
        for (number, step) in model.steps.iter().enumerate() {
            lines.push(self.definition(&format!("step {number}"), &step.body));
        }
        for action in &model.moves {
            lines.push(self.definition(&format!("move {}", action.name), &action.body));
        }
        lines.extend(model.symmetries.iter().map(|body| self.definition("symmetry", body)));
        lines.extend(model.goal.iter().map(|goal| self.definition("goal", goal)));
        lines.extend(model.estimate.iter().map(|estimate| self.definition("estimate", &estimate.bound)));
        for &(field, less) in &model.preferences {
            lines.push(format!("prefer {} {}", if less { "less" } else { "more" }, self.field(field)));
        }
        if let Some(game) = &model.game {
            lines.extend([self.definition("turn", &game.turn), self.definition("judge", &game.judge)]);
        }
        let formals = commas((0..model.formals.len()).map(|place| format!("${place}")));
        format!("model {}({formals}) {}", model.name, braced(lines.into_iter()))
    }

    fn domain(&self, domain: &Domain) -> String {
        match domain {
            Domain::Range { from, to } => format!("{}..{}", self.expr(from), self.expr(to)),
            Domain::Listed(values) => self.expr(values),
            Domain::Named(bounds) => self.domain(&bounds.domain),
            Domain::Copies { item, count } => format!("[{}; {}]", self.domain(item), self.expr(count)),
            Domain::UpTo { item, most } => format!("[{}; ..={}]", self.domain(item), self.expr(most)),
            Domain::Each { key, item, pattern: bound, rounds } => {
                let each = format!("{} for {} in {}", self.domain(item), pattern(bound), self.expr(rounds));
                key.as_ref().map_or(format!("[{each}]"), |key| format!("{{{}: {each}}}", self.expr(key)))
            }
            Domain::Entries(entry) => format!("{{{}: {}}}", self.domain(&entry[0]), self.domain(&entry[1])),
            Domain::Tuple(parts) => format!("({})", commas(parts.iter().map(|part| self.domain(part)))),
            Domain::Subset(item) => format!("{{{}}}", self.domain(item)),
            Domain::AnyInt => "int".into(),
            Domain::Any(_) => "any".into(),
        }
    }

    fn field(&self, field: usize) -> String {
        let named = self.model.and_then(|model| model.fields.get(field));
        named.map_or_else(|| format!("@{field}"), |field| format!("@{}", field.name))
    }

    fn call(&self, name: impl std::fmt::Display, operands: &[Expr]) -> String {
        format!("{name}({})", commas(operands.iter().map(|operand| self.expr(operand))))
    }

    fn expr(&self, expr: &Expr) -> String {
        let show = |inner: &Expr| self.expr(inner);
        match &expr.kind {
            Kind::Nothing => "()".into(),
            Kind::Literal(value) => literal(value),
            Kind::Empty => "{}".into(),
            Kind::Local(slot) => format!("%{slot}"),
            Kind::Global(id) => format!("global {}", id.place()),
            Kind::Constant(place) => format!("${place}"),
            Kind::Field(field) => self.field(*field),
            Kind::Stuck => "stuck".into(),
            Kind::Mover => "mover".into(),
            Kind::Apply(op, operands) => self.call(format_args!("{op:?}"), operands),
            Kind::Show(inner) => format!("show {}", show(inner)),
            Kind::Widen(inner, _) => format!("({} as {})", show(inner), self.program.type_name(&expr.ty)),
            Kind::And(both) => format!("({} and {})", show(&both[0]), show(&both[1])),
            Kind::Or(both) => format!("({} or {})", show(&both[0]), show(&both[1])),
            Kind::If(parts) => format!("if {} then {} else {}", show(&parts[0]), show(&parts[1]), show(&parts[2])),
            Kind::Block(lines) => braced(lines.iter().map(show)),
            Kind::Bind(bound, value) => format!("let {} = {}", pattern(bound), show(value)),
            Kind::Assign(assignment) => {
                let root = match assignment.root {
                    Root::Local(slot) => format!("%{slot}"),
                    Root::Field(field) => self.field(field),
                };
                let path: String = assignment.path.iter().map(|access| self.access(access)).collect();
                let op = assignment.op.map_or(String::new(), |op| format!("{op:?}"));
                format!("{root}{path} {op}= {}", show(&assignment.value))
            }
            Kind::For(bound, parts) => format!("for {} in {} do {}", pattern(bound), show(&parts[0]), show(&parts[1])),
            Kind::While(parts) => format!("while {} do {}", show(&parts[0]), show(&parts[1])),
            Kind::Break => "break".into(),
            Kind::Continue => "continue".into(),
            Kind::Return(value) => format!("return {}", show(value)),
            Kind::Gather(fold, slot, loops) => format!("gather {fold:?} %{slot} {}", braced([show(loops)].into_iter())),
            Kind::Yield(_, slot, item) => format!("yield {} to %{slot}", show(item)),
            Kind::Call(id, arguments) => self.call(&self.program.functions[*id].name, arguments),
            Kind::Refuse(message) => format!("refuse {}", show(message)),
            Kind::Choose(choice) => {
                let keyword = if choice.roll { "roll" } else { "choose" };
                format!("{keyword} {} in {}", pattern(&choice.pattern), show(&choice.values))
            }
            Kind::Require(condition) => format!("require {}", show(condition)),
            Kind::Score(amount) => format!("score {}", show(amount)),
            Kind::Mark(key) => format!("mark {}", show(key)),
            Kind::Step(number) => format!("step {number}"),
            Kind::Repeat(parts) => format!("repeat for {} do {}", show(&parts[0]), show(&parts[1])),
            Kind::Instance(id, arguments) => self.call(&self.program.models[*id].name, arguments),
            Kind::Ask(question, operands) => self.call(format_args!("ask {question:?}"), operands),
        }
    }

    fn access(&self, access: &Access) -> String {
        match access {
            Access::Index(index) | Access::Key(index) => format!("[{}]", self.expr(index)),
            Access::Part(place) => format!(".{place}"),
            Access::Slice(from, None) => format!("[{}..]", self.expr(from)),
            Access::Slice(from, Some(to)) => format!("[{}..{}]", self.expr(from), self.expr(to)),
        }
    }
}
