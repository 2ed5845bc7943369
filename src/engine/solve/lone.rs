//! A long sweep with just one run through it. Once a loop's rounds come back to a state they only repeat, so whole
//! periods are skipped. The period is found by Brent's method: each state is compared with one that is kept, and
//! that is replaced after twice as many rounds each time.

use crate::base::usage::Technique;
use crate::contract::{Attempt, Edges, Keys, Schedule, Task};
use crate::engine::flow::Engine;
use dashu_int::{IBig, UBig};

/// The run so far.
#[derive(Clone)]
pub struct Lone {
    pub key: Vec<u64>,
    pub score: IBig,
    /// How often it has made each mark.
    pub marks: Vec<UBig>,
}

pub enum Walked {
    MeetsGoal(Lone),
    NoRun,
    Forks,
}

impl Lone {
    /// Does again, this many times, all that it has done since it was `earlier`.
    fn repeat_since(&mut self, earlier: &Lone, times: u128) {
        self.score += (&self.score - &earlier.score) * times;
        for (place, made) in self.marks.iter_mut().enumerate() {
            *made += (&*made - earlier.marks.get(place).unwrap_or(&UBig::ZERO)) * times;
        }
    }
}

impl Engine<'_> {
    pub fn lone_run(&self) -> Attempt<Walked> {
        let mut run = Lone { key: self.space.start.clone(), score: IBig::ZERO, marks: Vec::new() };
        if let Some(ending) = self.walk(self.schedule(), &mut run, &mut Edges::default())? {
            return Ok(ending);
        }
        let meets_goal = self.verdicts(&[Keys { words: &run.key, stride: run.key.len() }])?[0].is_final();
        Ok(if meets_goal { Walked::MeetsGoal(run) } else { Walked::NoRun })
    }

    /// Gives `None` if the run gets through.
    fn walk(&self, schedule: &[Schedule], run: &mut Lone, edges: &mut Edges) -> Attempt<Option<Walked>> {
        for item in schedule {
            let ending = match item {
                Schedule::Step(step) => self.step_alone(Task::Step(*step), run, edges)?,
                Schedule::Repeat { times, body } => self.repeat_alone(*times, body, run, edges)?,
            };
            if ending.is_some() {
                return Ok(ending);
            }
        }
        Ok(None)
    }

    fn step_alone(&self, task: Task, run: &mut Lone, edges: &mut Edges) -> Attempt<Option<Walked>> {
        self.expand_batch(task, Keys { words: &run.key, stride: run.key.len() }, edges)?;
        if edges.sources.len() != 1 {
            return Ok(Some(if edges.sources.is_empty() { Walked::NoRun } else { Walked::Forks }));
        }
        run.key.copy_from_slice(&edges.keys);
        edges.scores.iter().for_each(|&score| run.score += score);
        for place in edges.marks.iter().map(|marking| marking.mark.place()) {
            run.marks.resize(run.marks.len().max(place + 1), UBig::ZERO);
            run.marks[place] += 1u8;
        }
        Ok(None)
    }

    fn repeat_alone(
        &self,
        mut left: u128,
        body: &[Schedule],
        run: &mut Lone,
        edges: &mut Edges,
    ) -> Attempt<Option<Walked>> {
        let mut kept = run.clone();
        let mut since_kept = 0;
        let mut patience = 1;
        while left > 0 {
            if let Some(ending) = self.walk(body, run, edges)? {
                return Ok(Some(ending));
            }
            left -= 1;
            since_kept += 1;
            if run.key == kept.key && left >= since_kept && self.usage.takes(Technique::SkippedPeriods) {
                run.repeat_since(&kept, left / since_kept);
                left %= since_kept;
            } else if since_kept == patience {
                kept.clone_from(run);
                since_kept = 0;
                patience *= 2;
            }
        }
        Ok(None)
    }
}
