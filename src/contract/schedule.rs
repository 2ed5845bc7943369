//! The order of a sweep's steps, and the tasks that a model can be given.

/// The last four are probes, which give each key one edge with their value as its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Step(usize),
    Moves,
    /// Leads each state to its images under the model's symmetries.
    Images,
    Goal,
    Estimate,
    /// The estimate before it is rounded, times [`FINE_UNITS`]. It is no bound.
    FineEstimate,
    Judge,
}

pub const FINE_UNITS: i64 = 1 << 16;

impl Task {
    pub fn is_probe(self) -> bool {
        !matches!(self, Task::Step(_) | Task::Moves | Task::Images)
    }
}

#[derive(Clone, Debug)]
pub enum Schedule {
    Step(usize),
    /// Never empty, and never zero times.
    Repeat {
        times: u128,
        body: Vec<Schedule>,
    },
}

impl Schedule {
    /// What is left of `schedule` after its first `taken` steps.
    pub fn after(schedule: &[Schedule], mut taken: u128) -> Vec<Schedule> {
        let mut rest = Vec::new();
        for item in schedule {
            let length = Schedule::length(std::slice::from_ref(item));
            match item {
                _ if taken == 0 => rest.push(item.clone()),
                Schedule::Repeat { times, body } if taken < length => {
                    // The round in progress is finished, and then come the whole ones that are left.
                    let round = Schedule::length(body);
                    rest.extend(Schedule::after(body, taken % round));
                    let times = times - taken / round - 1;
                    if times > 0 {
                        rest.push(Schedule::Repeat { times, body: body.clone() });
                    }
                }
                _ => {}
            }
            taken = taken.saturating_sub(length);
        }
        rest
    }

    pub fn length(schedule: &[Schedule]) -> u128 {
        schedule.iter().fold(0, |sum: u128, item| match item {
            Schedule::Step(_) => sum.saturating_add(1),
            Schedule::Repeat { times, body } => sum.saturating_add(times.saturating_mul(Schedule::length(body))),
        })
    }
}

pub fn steps(schedule: &[Schedule]) -> Box<dyn Iterator<Item = Task> + '_> {
    Box::new(schedule.iter().flat_map(|item| match item {
        Schedule::Step(step) => Box::new(std::iter::once(Task::Step(*step))) as Box<dyn Iterator<Item = Task>>,
        Schedule::Repeat { times, body } => Box::new((0..*times).flat_map(|_| steps(body))),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn schedules() -> impl Strategy<Value = Vec<Schedule>> {
        let repeated = |inner| (1..4u128, vec(inner, 1..3)).prop_map(|(times, body)| Schedule::Repeat { times, body });
        vec((0..9usize).prop_map(Schedule::Step).prop_recursive(3, 12, 3, repeated), 0..4)
    }

    proptest! {
        #[test]
        fn the_rest_of_a_schedule_is_the_rest_of_its_steps(schedule in schedules()) {
            let all: Vec<Task> = steps(&schedule).collect();
            prop_assert_eq!(Schedule::length(&schedule), all.len() as u128);
            for taken in 0..=all.len() {
                let rest: Vec<Task> = steps(&Schedule::after(&schedule, taken as u128)).collect();
                prop_assert_eq!(&rest[..], &all[taken..]);
            }
        }
    }
}
