//! Random integers that come from functions, recurrences, strings, floats and maps.

use crate::expectation::list;
use crate::expressions::{Datum, Expr, Generator, Variables, one, place, two, wrapped};
use dashu_int::IBig;
use std::collections::BTreeSet;

fn variables<const N: usize>(values: [(&str, IBig); N]) -> Variables {
    values.into_iter().map(|(name, value)| (name.to_owned(), Datum::Int(value))).collect()
}

impl Generator {
    /// An expression of these integers alone.
    fn body(&mut self, names: &[&str], depth: usize) -> Expr<IBig> {
        let own = names.iter().map(|&name| (name.to_owned(), Datum::Int(IBig::ZERO))).collect();
        let outer = std::mem::replace(&mut self.scope, own);
        let body = self.int(depth);
        self.scope = outer;
        body
    }

    /// Defines a `fn` or a `memo fn`, and calls it.
    pub fn call(&mut self, depth: usize) -> Expr<IBig> {
        let name = self.fresh();
        if self.below(2) == 0 {
            let body = self.body(&["a", "b"], depth + 1);
            self.functions += &format!("fn {name}(a: int, b: int) -> int {{ {} }}\n", body.text);
            let run = move |a, b| (body.run)(&variables([("a", a), ("b", b)]));
            return two(&format!("{name}(@, @)"), self.int(depth), self.int(depth), run);
        }
        let base = self.body(&["a"], depth);
        let step = self.body(&["a", "k", "last"], depth + 1);
        // With the large factor, results outgrow a word.
        let factor: i64 = self.pick(&[1, 1, 1 << 40]);
        self.functions += &format!(
            "memo fn {name}(k: 0..6, a: -2..3) -> int {{\nif k == 0 {{ return {} }}\nlet last = {name}(k - 1, a)\n{factor} * {}\n}}\n",
            base.text, step.text
        );
        let run = move |rounds: IBig, a: IBig| {
            let mut last = (base.run)(&variables([("a", a.clone())]))?;
            for k in 1..=place(&rounds)? {
                last = factor * (step.run)(&variables([("a", a.clone()), ("k", k.into()), ("last", last)]))?;
            }
            Some(last)
        };
        two(&format!("{name}(@, @)"), wrapped(self.int(depth), 0, 6), wrapped(self.int(depth), -2, 5), run)
    }

    pub fn int_of_other_types(&mut self, depth: usize) -> Expr<IBig> {
        match self.below(11) {
            9 => one("int((2 ** 62 + @) % 1e3)", wrapped(self.int(depth), 0, 5), |more| {
                Some(((IBig::ONE << 62) + more) % IBig::from(1000))
            }),
            10 => one("int(2 ** 53 + @ > 2.0 ** 53)", wrapped(self.int(depth), -1, 4), |more| {
                Some((more > IBig::ZERO).into())
            }),
            6 => one("len(str(@))", self.int(depth), |value| Some(value.to_string().len().into())),
            7 => one("len(histogram(@))", self.list(depth), |list| Some(BTreeSet::from_iter(list).len().into())),
            8 => two("len(str((@, list(@))))", self.int(depth), self.set(depth), |first, members| {
                Some(format!("({first}, {})", list(members.iter())).len().into())
            }),
            0 => one("ord(\"naïve\"[@])", wrapped(self.int(depth), 0, 5), |at| {
                Some(u32::from("naïve".chars().nth(place(&at)?)?).into())
            }),
            1 => one("len(str(@))", wrapped(self.int(depth), -20, 150), |value| Some(value.to_string().len().into())),
            2 => one("floor(sqrt(@))", wrapped(self.int(depth), 0, 50), |value| Some(place(&value)?.isqrt().into())),
            3 => one("ceil(@ * 0.25)", wrapped(self.int(depth), 0, 9), |value| Some(place(&value)?.div_ceil(4).into())),
            4 => one("{1: 7, 4: -2}.get(@, 3)", wrapped(self.int(depth), 0, 5), |key| {
                Some([3, 7, 3, 3, -2][place(&key)?].into())
            }),
            _ => two("{0: @, 1: 5}[@]", self.int(depth), wrapped(self.int(depth), 0, 2), |first, key| {
                Some(if key == IBig::ZERO { first } else { 5.into() })
            }),
        }
    }
}
