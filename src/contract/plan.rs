//! The order of a sweep's steps, and the tasks that a model can be given.

/// The last three are probes, which give each key one edge with their value as its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Step(usize),
    Moves,
    Goal,
    Estimate,
    Judge,
}

impl Task {
    pub fn is_probe(self) -> bool {
        !matches!(self, Task::Step(_) | Task::Moves)
    }
}

#[derive(Clone)]
pub enum Plan {
    Step(usize),
    /// Never empty, and never zero times.
    Repeat {
        times: u128,
        body: Vec<Plan>,
    },
}

impl Plan {
    /// What is left of `plan` after its first `taken` steps.
    pub fn after(plan: &[Plan], mut taken: u128) -> Vec<Plan> {
        let mut rest = Vec::new();
        for item in plan {
            let length = Plan::length(std::slice::from_ref(item));
            match item {
                _ if taken == 0 => rest.push(item.clone()),
                Plan::Repeat { times, body } if taken < length => {
                    rest.extend(Plan::after(body, taken % Plan::length(body)));
                    rest.extend(
                        Some(times - taken / Plan::length(body) - 1)
                            .filter(|&times| times > 0)
                            .map(|times| Plan::Repeat { times, body: body.clone() }),
                    );
                }
                _ => {}
            }
            taken = taken.saturating_sub(length);
        }
        rest
    }

    pub fn length(plan: &[Plan]) -> u128 {
        plan.iter().fold(0, |sum: u128, item| match item {
            Plan::Step(_) => sum.saturating_add(1),
            Plan::Repeat { times, body } => sum.saturating_add(times.saturating_mul(Plan::length(body))),
        })
    }
}

pub fn steps(plan: &[Plan]) -> Box<dyn Iterator<Item = Task> + '_> {
    Box::new(plan.iter().flat_map(|item| match item {
        Plan::Step(step) => Box::new(std::iter::once(Task::Step(*step))) as Box<dyn Iterator<Item = Task>>,
        Plan::Repeat { times, body } => Box::new((0..*times).flat_map(|_| steps(body))),
    }))
}
