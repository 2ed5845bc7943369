//! Random expressions and statements, each as text and as a function that works it out for one value of every name.

use super::forms::{Form, RISKY, SAFE, SHAPES, Type};
use super::values::{V, cell, ints};
use crate::expressions::Generator;
use std::rc::Rc;

/// The values of the names in scope.
type Names = Vec<V>;

type Evaluation = Box<dyn Fn(&Names) -> Option<V>>;

pub struct Code {
    pub text: String,
    pub value: Evaluation,
}

/// What the statements make of one value for every unknown.
#[derive(Clone, Default)]
pub struct Verdict {
    pub is_broken: bool,
    pub score: i64,
    pub marks: Vec<V>,
}

type Judge = Rc<dyn Fn(&Names, &mut Verdict) -> Option<()>>;

pub struct Statement {
    pub text: String,
    pub judge: Judge,
}

pub struct Writer<'g> {
    pub generator: &'g mut Generator,
    pub names: Vec<(String, Type)>,
    pub is_careless: bool,
}

fn code(text: String, value: impl Fn(&Names) -> Option<V> + 'static) -> Code {
    Code { text, value: Box::new(value) }
}

fn statement(text: String, judge: impl Fn(&Names, &mut Verdict) -> Option<()> + 'static) -> Statement {
    Statement { text, judge: Rc::new(judge) }
}

fn rule(condition: Code) -> Statement {
    statement(format!("require {}", condition.text), move |names, verdict| {
        verdict.is_broken |= !(condition.value)(names)?.holds();
        Some(())
    })
}

fn with(names: &Names, value: V) -> Names {
    names.iter().cloned().chain([value]).collect()
}

pub fn cells() -> Vec<V> {
    (0..2).flat_map(|row| (0..3).map(move |col| cell(row, col))).collect()
}

pub fn edges() -> Vec<V> {
    let cells = cells();
    [(0, 1), (0, 3), (1, 2), (1, 4), (2, 5), (3, 4), (4, 5), (4, 0)]
        .map(|(a, b)| V::Tuple(vec![cells[a].clone(), cells[b].clone()]))
        .into()
}

impl Writer<'_> {
    /// At least one of them.
    pub fn some_of(&mut self, all: Vec<V>) -> Vec<V> {
        let sure = self.generator.below(all.len());
        all.into_iter()
            .enumerate()
            .filter(|&(place, _)| place == sure || self.generator.below(4) > 0)
            .map(|(_, item)| item)
            .collect()
    }

    fn constant(&mut self, ty: Type) -> V {
        match ty {
            Type::Bool => V::Bool(self.generator.below(3) > 0),
            Type::Int => V::Int(self.generator.below(5) as i64 - 1),
            Type::Text => V::Text(self.generator.pick(&["a", "bb", "<1>"]).into()),
            Type::Cell => self.generator.pick(&cells()),
            Type::Bools => V::List((0..2).map(|_| self.constant(Type::Bool)).collect()),
            Type::Ints => V::List(self.some_of(ints([2, 0, 1]))),
            Type::Set => V::Set(self.some_of(ints(0..3)).into_iter().collect()),
            Type::Cells => V::Set(self.some_of(cells()).into_iter().collect()),
            Type::Edges => V::Set(self.some_of(edges()).into_iter().collect()),
            Type::Map => {
                V::Map(self.some_of(ints(0..3)).into_iter().map(|key| (key, self.constant(Type::Int))).collect())
            }
        }
    }

    fn leaf(&mut self, ty: Type) -> Code {
        let named: Vec<usize> = (0..self.names.len()).filter(|&place| self.names[place].1 == ty).collect();
        if !named.is_empty() && self.generator.below(5) > 0 {
            let place = self.generator.pick(&named);
            return code(self.names[place].0.clone(), move |names| Some(names[place].clone()));
        }
        let value = self.constant(ty);
        code(if matches!(value, V::Int(..0)) { format!("({value})") } else { value.to_string() }, move |_| {
            Some(value.clone())
        })
    }

    fn applied(&mut self, (_, text, operands, meaning): Form, depth: usize) -> Code {
        let operands: Vec<Code> = operands.iter().map(|&ty| self.code(ty, depth)).collect();
        let text = operands
            .iter()
            .enumerate()
            .fold(text.to_owned(), |text, (place, own)| text.replace(&format!("${place}"), &own.text));
        code(text, move |names| {
            meaning(&operands.iter().map(|operand| (operand.value)(names)).collect::<Option<Vec<_>>>()?)
        })
    }

    /// Something to walk, with the type of its items.
    fn source(&mut self, depth: usize) -> (Code, Type) {
        let (whole, item) = self.generator.pick(&[
            (Type::Ints, Type::Int),
            (Type::Set, Type::Int),
            (Type::Cells, Type::Cell),
            (Type::Map, Type::Int),
            (Type::Bools, Type::Bool),
        ]);
        (self.code(whole, depth), item)
    }

    /// Writes something with one more name in scope.
    fn naming<T>(&mut self, ty: Type, write: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let name = format!("_v{}", self.names.len());
        self.names.push((name.clone(), ty));
        let written = write(self);
        self.names.pop();
        (name, written)
    }

    fn comprehension(&mut self, ty: Type, depth: usize) -> Option<Code> {
        let (open, close, item_type) = match ty {
            Type::Bool => (self.generator.pick(&["all(", "any("]), ")", Type::Bool),
            Type::Int => self.generator.pick(&[("sum(", ")", Type::Int), ("count(", ")", Type::Bool)]),
            Type::Bools => ("[", "]", Type::Bool),
            Type::Ints => ("[", "]", Type::Int),
            Type::Set => ("{", "}", Type::Int),
            Type::Cells => ("{", "}", Type::Cell),
            _ => return None,
        };
        let (source, each) = self.source(depth);
        let (name, (item, filter)) = self.naming(each, |writer| {
            let has_filter = writer.generator.below(2) == 0;
            (writer.code(item_type, depth), has_filter.then(|| writer.code(Type::Bool, depth)))
        });
        let filtered = filter.as_ref().map_or(String::new(), |filter| format!(" if {}", filter.text));
        Some(code(format!("{open}{} for {name} in {}{filtered}{close}", item.text, source.text), move |names| {
            let mut items = Vec::new();
            for names in (source.value)(names)?.items().into_iter().map(|each| with(names, each)) {
                if filter.as_ref().map_or(Some(V::Bool(true)), |filter| (filter.value)(&names))?.holds() {
                    items.push((item.value)(&names)?);
                    if ty == Type::Bool && items[items.len() - 1].holds() == (open == "any(") {
                        return items.pop();
                    }
                }
            }
            Some(match ty {
                Type::Bool => V::Bool(open == "all("),
                Type::Int => V::Int(items.iter().map(V::int).sum()),
                Type::Set | Type::Cells => V::Set(items.into_iter().collect()),
                _ => V::List(items),
            })
        }))
    }

    pub fn code(&mut self, ty: Type, depth: usize) -> Code {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let forms = match self.generator.below(16) {
            0..3 if ty != Type::Bool => return self.leaf(ty),
            0..3 => {
                let is_or = self.generator.below(3) > 0;
                let [a, b] = [0; 2].map(|_| self.code(ty, depth));
                let text = format!("({} {} {})", a.text, if is_or { "or" } else { "and" }, b.text);
                return code(text, move |names| {
                    if (a.value)(names)?.holds() == is_or { Some(V::Bool(is_or)) } else { (b.value)(names) }
                });
            }
            3 => {
                let [condition, then, otherwise] = [Type::Bool, ty, ty].map(|ty| self.code(ty, depth));
                let text = format!("(if {} {{ ({}) }} else {{ ({}) }})", condition.text, then.text, otherwise.text);
                return code(text, move |names| {
                    if (condition.value)(names)?.holds() { (then.value)(names) } else { (otherwise.value)(names) }
                });
            }
            4..7 if let Some(comprehension) = self.comprehension(ty, depth) => return comprehension,
            7 if ty == Type::Bool => SHAPES,
            8..11 if self.is_careless && RISKY.iter().any(|form| form.0 == ty) => RISKY,
            _ => SAFE,
        };
        let suitable: Vec<Form> = forms.iter().filter(|form| form.0 == ty).copied().collect();
        // Those that can take an unknown as it is are the more likely.
        let takes_a_name = |form: &Form| form.2.iter().any(|ty| self.names.iter().any(|own| own.1 == *ty));
        let favoured: Vec<Form> = suitable.iter().filter(|form| takes_a_name(form)).copied().collect();
        let is_favoured = !favoured.is_empty() && self.generator.below(3) > 0;
        let form = self.generator.pick(if is_favoured { &favoured } else { &suitable });
        self.applied(form, depth)
    }

    pub fn score(&mut self, depth: usize) -> Statement {
        let amount = self.code(Type::Int, depth);
        statement(format!("score {}", amount.text), move |names, verdict| {
            (amount.value)(names).map(|amount| verdict.score += amount.int())
        })
    }

    pub fn mark(&mut self, depth: usize) -> Statement {
        let key = self.code(Type::Int, depth);
        statement(format!("mark {}", key.text), move |names, verdict| {
            (key.value)(names).map(|key| verdict.marks.push(key))
        })
    }

    /// A bound on a sum with many summands, alone or inside another rule.
    fn long_sum(&mut self) -> Statement {
        let summands: Vec<Code> = (0..4).map(|_| self.code(Type::Bool, 2)).collect();
        let test = self.generator.below(4);
        let bound = 1 + self.generator.below(3) as i64;
        let count = format!("count([{}])", summands.iter().map(|own| own.text.as_str()).collect::<Vec<_>>().join(", "));
        let text = format!("{count} {} {bound}", ["==", "<=", ">=", "% 3 !="][test]);
        rule(code(text, move |names| {
            let count: i64 = summands.iter().map(|own| Some((own.value)(names)?.int())).sum::<Option<_>>()?;
            Some(V::Bool([count == bound, count <= bound, count >= bound, count % 3 != bound][test]))
        }))
    }

    /// Bounds on how many of an unknown's parts are of some kind, as an exact cover has them.
    pub fn cardinality(&mut self) -> Statement {
        let place = self.generator.below(self.names.len());
        let (name, ty) = self.names[place].clone();
        let (text, sought) = match ty {
            Type::Set | Type::Cells | Type::Edges => (format!("len({name} & $)"), self.constant(ty)),
            Type::Bools => (format!("count({name}, $)"), V::Bool(true)),
            Type::Ints => (format!("count({name}, $)"), self.constant(Type::Int)),
            _ => return self.long_sum(),
        };
        let (test, bound) = self.generator.pick(&[("<=", 1), ("<=", 1), ("==", 1), ("==", 2), (">=", 2)]);
        rule(code(format!("{} {test} {bound}", text.replace('$', &sought.to_string())), move |names| {
            let is_sought =
                |item: &&V| if let V::Set(members) = &sought { members.contains(item) } else { **item == sought };
            let count = names[place].items().iter().filter(is_sought).count();
            Some(V::Bool(if test == "<=" { count <= bound } else { count == bound || (test == ">=" && count > bound) }))
        }))
    }

    /// A `while` among the rules themselves, which no function holds.
    fn halving(&mut self) -> Statement {
        let start = self.code(Type::Int, 2);
        let text = format!(
            "if true {{ var rest = abs({}) % 7; while rest > 0 {{ if rest == 5 {{ break }}; score 1; require rest != 3; rest //= 2 }} }}",
            start.text
        );
        statement(text, move |names, verdict| {
            let rests = std::iter::successors(Some((start.value)(names)?.int().abs() % 7), |rest| Some(rest / 2));
            for rest in rests.take_while(|&rest| rest > 0 && rest != 5) {
                verdict.score += 1;
                verdict.is_broken |= rest == 3;
            }
            Some(())
        })
    }

    pub fn statement(&mut self, depth: usize) -> Statement {
        match self.generator.below(if depth == 0 { 12 } else { 17 }) {
            0 => self.score(2),
            1 => self.mark(1),
            2 => self.long_sum(),
            3 => self.cardinality(),
            4 => self.halving(),
            5..8 if self.names.iter().any(|(_, ty)| matches!(ty, Type::Cells | Type::Edges)) => {
                let depth = self.generator.below(2);
                let shape = self.generator.pick(SHAPES);
                rule(self.applied(shape, depth))
            }
            5..12 => {
                let depth = 1 + self.generator.below(3);
                rule(self.code(Type::Bool, depth))
            }
            12 | 13 => {
                let (source, each) = self.source(1);
                let (name, (stop, body)) =
                    self.naming(each, |writer| (writer.code(Type::Bool, 1), writer.statement(depth - 1)));
                let jump = self.generator.pick(&["", "", "break", "continue"]);
                let text = format!("for {name} in {} {{ if {} {{ {jump} }}; {} }}", source.text, stop.text, body.text);
                statement(text, move |names, verdict| {
                    for names in (source.value)(names)?.items().into_iter().map(|each| with(names, each)) {
                        match ((stop.value)(&names)?.holds(), jump) {
                            (true, "break") => break,
                            (true, "continue") => {}
                            _ => (body.judge)(&names, verdict)?,
                        }
                    }
                    Some(())
                })
            }
            14 | 15 => {
                let condition = self.code(Type::Bool, 2);
                let [then, otherwise] = [0; 2].map(|_| self.statement(depth - 1));
                statement(
                    format!("if {} {{ {} }} else {{ {} }}", condition.text, then.text, otherwise.text),
                    move |names, verdict| {
                        (if (condition.value)(names)?.holds() { &then } else { &otherwise }.judge)(names, verdict)
                    },
                )
            }
            _ => {
                let ty = self.generator.pick(&[Type::Int, Type::Ints, Type::Set]);
                let value = self.code(ty, 2);
                let (name, body) = self.naming(ty, |writer| writer.statement(depth - 1));
                statement(format!("if true {{ let {name} = {}; {} }}", value.text, body.text), move |names, verdict| {
                    (body.judge)(&with(names, (value.value)(names)?), verdict)
                })
            }
        }
    }
}
