//! Questions that may outgrow one process's memory, or outlast its run.
//!
//! With a disk or several processes, a question is first tried in memory, as without. If it grows too large or too long
//! for that, it begins again in layers, where the same code gives the engine a [`Depot`].

mod archive;
mod dependencies;
mod fingerprints;
mod glossary;
mod outfit;
mod recall;
mod trial;
mod undertaking;

pub use archive::Archive;
pub use dependencies::Dependencies;
pub use fingerprints::Fingerprints;
pub use outfit::{Brief, Order, Outfit};
pub use recall::{Portable, asked_value, needed_value};
pub use trial::Trial;
pub(super) use undertaking::in_depot;

use super::plan::Spilling;
use super::{Context, Subject};
use crate::base::diagnostic::Outcome;
use crate::base::watch::DiskUse;
use crate::contract::Plan;
use crate::engine::Depot;
use crate::value::Value;
use undertaking::Undertaking;

/// How the question in hand is being worked on.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    Trial(&'a Trial),
    Layers(&'a Depot<'a>),
}

/// A question about some model. Its name and operands are part of the checkpoint format.
pub struct Job<'a> {
    pub name: &'static str,
    pub operands: &'a [Value],
}

type Work<'w, T> = &'w mut dyn FnMut(Context) -> Outcome<T>;

/// Answers from the folder, in memory or in layers, as need be. `work` must do the same in every process.
pub(super) fn tackle<T: Portable>(context: Context, subject: &Subject, job: Job, work: Work<T>) -> Outcome<T> {
    let watch = &context.runtime.watch;
    let instance = &subject.instance;
    let outfit = context.services.outfit.get();
    if !matches!(context.mode, Mode::Plain)
        || instance.is_restarted
        || context.evaluator.fuel.is_speculating()
        || outfit.is_some_and(|outfit| outfit.is_busy.get())
    {
        return work(context);
    }
    let parcel = outfit.and_then(|_| undertaking::parcel(context, subject, &job));
    let mut spilling = context.course.map_or(Spilling::Never, |course| course.plan.spilling());
    // A checkpoint must be able to say what it is for, which step it is at, and what its keys name.
    if outfit.is_some()
        && (parcel.is_none() || Plan::length(&instance.plan) == u128::MAX || instance.layout.interner.share().is_none())
    {
        spilling = Spilling::Never;
    }
    let outer = watch.set_disk_use(match (spilling, outfit.is_some_and(|outfit| outfit.folder().is_some())) {
        (Spilling::Never, false) => DiskUse::Nothing,
        (Spilling::Never, true) => DiskUse::CannotHelp,
        (_, false) => DiskUse::WouldHelp,
        (_, true) => DiskUse::Helps,
    });
    let result = match outfit.zip(parcel) {
        Some((outfit, parcel)) => Undertaking::new(context, subject, outfit, (&job, spilling), parcel)
            .and_then(|undertaking| undertaking.carry_out(work)),
        None => work(context),
    };
    watch.set_disk_use(outer);
    result
}
