//! `sample`: runs that are drawn with equal chances, by their dice, or by their weights.

use super::counted::Counted;
use super::weighted::{factors, sorted};
use crate::base::diagnostic::{Fault, Outcome, fault};
use crate::contract::{Attempt, Method, Path};
use crate::engine::{Number, Purpose, TrackedFloat, Undrawable, WeighedGraph};
use crate::query::inquiry::{Inquiry, consult};
use crate::query::large::{JobSpec, run_job};
use crate::query::plan::{Ask, Facts};
use crate::query::runs::{Run, follow};
use crate::query::space::Needs;
use crate::query::{Context, Subject};
use crate::value::{Value, allow_items};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub fn sample(context: Context, subject: &Subject, size: &Value, seed: Option<&Value>) -> Outcome<Value> {
    let rolls = subject.model(context.evaluator).effects.rolls;
    let run = |path: Path| follow(context.evaluator, subject, &path, rolls).map(Run::into_value);
    sample_paths(context, subject, size, seed)?.into_iter().map(run).collect::<Outcome<Vec<_>>>().map(Value::list)
}

pub fn sample_paths(context: Context, subject: &Subject, size: &Value, seed: Option<&Value>) -> Outcome<Vec<Path>> {
    let operands: Vec<Value> = std::iter::once(size).chain(seed).cloned().collect();
    if size.is_negative() {
        return Err(fault("a sample's size can't be negative"));
    }
    let size = allow_items(&*size.to_big())?;
    let seed = seed.map_or(Ok(0), |seed| i128::try_from(&*seed.to_big()));
    let seed = seed.map_err(|_| fault("a seed must fit in 128 bits"))?;
    let facts = Facts::of(context, subject);
    let draw = match () {
        _ if facts.weighs => by_weights,
        _ if facts.rolls => by_dice,
        _ => by_rank,
    };
    let job = JobSpec { name: if facts.weighs { "weighed sample" } else { "sample" }, operands: &operands };
    run_job(context, subject, (Ask::Sample, facts), job, &mut |context| draw(context, subject, size, seed))
}

/// Gives numbers below any total, all equally likely, and the same for the same seed.
fn lottery(seed: i128) -> impl FnMut(&UBig) -> UBig {
    let mut key = [0; 32];
    key[..16].copy_from_slice(&seed.to_le_bytes());
    let mut random = ChaCha8Rng::from_seed(key);
    // Drawing just enough bits, and again if they are too many, makes every number equally likely.
    move |total: &UBig| loop {
        let mut bytes = vec![0; total.bit_len().div_ceil(8)];
        random.fill_bytes(&mut bytes);
        let rank = UBig::from_le_bytes(&bytes) >> (bytes.len() * 8 - total.bit_len());
        if rank < *total {
            return rank;
        }
    }
}

fn nothing_to_sample() -> Fault {
    fault("there is nothing to sample, as no run meets the goal")
}

fn by_dice(context: Context, subject: &Subject, size: usize, seed: i128) -> Outcome<Vec<Path>> {
    let draw = |inquiry: &Inquiry| inquiry.engine.draw_runs(size, &mut lottery(seed));
    consult(context, subject, Needs::CHANCES, draw)?.ok_or_else(nothing_to_sample)
}

fn by_rank(context: Context, subject: &Subject, size: usize, seed: i128) -> Outcome<Vec<Path>> {
    let ranks = |total: &UBig| {
        let mut below = lottery(seed);
        (0..size).map(|_| below(total)).collect::<Vec<_>>()
    };
    let paths = consult(context, subject, Needs::PLAIN, |inquiry| {
        if context.method() == Some(Method::ForwardBackward) {
            let (paths, total) = inquiry.engine.runs_by_rank(ranks)?;
            if total.is_zero() {
                inquiry.note_no_runs()?;
            }
            return Ok(paths);
        }
        let ways = Counted::of(inquiry, Purpose::Runs)?.ways;
        let ranks = if ways.total().is_zero() { Vec::new() } else { ranks(&ways.total()) };
        ranks.into_iter().map(|rank| Ok(inquiry.watch.check().map(|()| ways.unrank(rank))?)).collect()
    })?;
    if paths.len() < size { Err(nothing_to_sample()) } else { Ok(paths) }
}

fn by_weights(context: Context, subject: &Subject, size: usize, seed: i128) -> Outcome<Vec<Path>> {
    let needs = Needs { marks: true, keeps_order: true, ..Needs::PLAIN };
    let drawn = consult(context, subject, needs, |inquiry| try_by_weights(inquiry, subject, size, seed))?;
    drawn.map_err(|reason| match reason {
        Undrawable::NegativeWeight => fault("`sample` can't draw by weights, as one is negative"),
        Undrawable::NoWeight => fault("there is nothing to sample, as no run that meets the goal has any weight"),
    })
}

/// In floats, which give each choice its chance to nine digits or more.
fn try_by_weights(
    inquiry: &Inquiry,
    subject: &Subject,
    size: usize,
    seed: i128,
) -> Attempt<Result<Vec<Path>, Undrawable>> {
    let mut below = lottery(seed);
    let whole = UBig::ONE << 64;
    let mut fraction = || RBig::from_parts(below(&whole).into(), whole.clone());
    if inquiry.engine.is_in_layers() {
        return inquiry.engine.draw_by_weights(&|first| factors(subject, first), size, &mut fraction);
    }
    let graph = &sorted(inquiry, &inquiry.engine.graph()?)?.levelled.graph;
    let all = factors(subject, 0);
    let mut taken =
        graph.links.marks.iter().filter(|marking| graph.links.targets[marking.edge as usize].get().is_some());
    if taken.any(|marking| all[marking.mark.place()] < RBig::ZERO) {
        return Ok(Err(Undrawable::NegativeWeight));
    }
    let weighed = WeighedGraph::<TrackedFloat>::new(&inquiry.engine, graph, &|_| all.clone())?;
    if size > 0 && weighed.total().is_nothing() {
        return Ok(Err(Undrawable::NoWeight));
    }
    Ok(Ok((0..size).map(|_| weighed.draw(&mut fraction)).collect::<Outcome<_>>()?))
}
