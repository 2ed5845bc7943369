//! Random graphs whose `prefer` and `estimate` are true by construction, or but for one place.
//!
//! A van has a place, a time and some fuel. The roads from each state are arbitrary, but the van may
//! always wait or spill fuel for free, so being earlier or having more is never worse. That is the hard
//! case for dominance: the best run from a state may lead through one that it beats. The last two
//! places are a dead end, where going round may lower the cost for ever.

use crate::expectation::{Cause, Expectation, list, table};
use crate::expressions::Generator;

/// A place, a time and the fuel.
type State = (usize, usize, usize);

/// The cost of a run that is not there, and of one that can always be improved.
const NO_RUN: i64 = i64::MAX;
const NO_BEST: i64 = i64::MIN;

struct Map {
    places: usize,
    times: usize,
    tank: usize,
    goal: usize,
    /// For each state, where each road leads and what it costs.
    roads: Vec<Vec<(State, i64)>>,
    /// The number of a state in which the van can neither wait nor spill, so that it is worse off than it seems.
    ban: usize,
}

impl Map {
    fn random(generator: &mut Generator) -> Map {
        let places = 4 + generator.below(4);
        let mut map = Map {
            places,
            times: 2 + generator.below(3),
            tank: generator.pick(&[1, 1, 2, 3]),
            goal: places - 3,
            roads: Vec::new(),
            ban: 1000,
        };
        let costs = generator.pick(&[&[0, 0, 1, 5][..], &[0, 0, 0, 1], &[1, 2, 9], &[-1, 0, 3, 4, 6, 7], &[0]]);
        let is_time_travel = generator.below(2) == 0;
        for (place, time, _) in map.states() {
            let road = |generator: &mut Generator| {
                let earliest = if is_time_travel { 0 } else { time };
                let (to, cost) = match place > map.goal {
                    true => (map.goal + 1 + generator.below(2), generator.pick(&[-2, 0, 1])),
                    false => (generator.below(places), generator.pick(costs)),
                };
                ((to, earliest + generator.below(map.times - earliest), generator.below(map.tank)), cost)
            };
            let roads = (0..generator.pick(&[0, 1, 1, 2])).map(|_| road(generator)).collect();
            map.roads.push(roads);
        }
        map
    }

    fn states(&self) -> Vec<State> {
        let count = self.places * self.times * self.tank;
        (0..count).map(|k| (k / self.tank / self.times, k / self.tank % self.times, k % self.tank)).collect()
    }

    fn number(&self, (place, time, fuel): State) -> usize {
        (place * self.times + time) * self.tank + fuel
    }

    fn moves(&self, state @ (place, time, fuel): State) -> Vec<(State, i64)> {
        let mut moves = self.roads[self.number(state)].clone();
        if self.number(state) == self.ban {
            return moves;
        }
        moves.extend((time + 1 < self.times).then_some(((place, time + 1, fuel), 0)));
        moves.extend((fuel > 0).then(|| ((place, time, fuel - 1), 0)));
        moves
    }

    /// The least cost from each state, by Bellman and Ford. What still falls after a round for each state has no least.
    fn costs(&self) -> Vec<i64> {
        let states = self.states();
        let mut costs: Vec<i64> = states.iter().map(|state| if state.0 == self.goal { 0 } else { NO_RUN }).collect();
        for round in 0..2 * states.len() {
            for &state in states.iter().filter(|state| state.0 != self.goal) {
                for (next, cost) in self.moves(state) {
                    let total = match costs[self.number(next)] {
                        rest @ (NO_RUN | NO_BEST) => rest,
                        rest => rest + cost,
                    };
                    if total < costs[self.number(state)] {
                        costs[self.number(state)] = if round < states.len() { total } else { NO_BEST };
                    }
                }
            }
        }
        costs
    }

    /// The rules, with the moves in the given order.
    fn model(&self, name: &str, order: usize, sign: i64, promises: &str) -> String {
        let Map { places, times, tank, goal, ban, .. } = self;
        let mut moves = [
            format!("move wait {{ require time + 1 < {times} and here() != {ban}; time += 1 }}"),
            format!("move spill {{ require fuel > 0 and here() != {ban}; fuel -= 1 }}"),
            format!(
                "move go(k in 0..len(roads[here()])) {{ let (to, cost) = roads[here()][k]; (at, time, fuel) = to; score {sign} * cost }}"
            ),
        ];
        moves.rotate_left(order);
        format!(
            "model {name} {{\nstate at: 0..{places}\nstate time: 0..{times}\nstate fuel: 0..{tank} = {tank} - 1\n\
             fn here() -> int {{ (at * {times} + time) * {tank} + fuel }}\n{}\ngoal at == {goal}\n{promises}}}\n",
            moves.join("\n")
        )
    }
}

pub fn random(generator: &mut Generator, is_honest: bool) -> (String, Vec<Expectation>) {
    let mut map = Map::random(generator);
    let mut slip = usize::MAX;
    if !is_honest {
        *(if generator.below(2) == 0 { &mut map.ban } else { &mut slip }) = generator.below(map.roads.len());
    }
    let (sign, question, relation) = generator.pick(&[(1, "minimize", ">="), (-1, "maximize", "<=")]);
    let costs = map.costs();
    let best = costs[map.number((0, 0, map.tank - 1))];
    let mut promises = generator.pick(&["", "prefer less time\n", "prefer more fuel\nprefer less time\n"]).to_owned();
    if best != NO_BEST && generator.below(3) > 0 {
        // Any bound is true of a dead end, and none is asked of a state that no run reaches.
        let bound = |(state, &cost): (usize, &i64)| match cost {
            _ if state == slip => sign * 99,
            NO_RUN | NO_BEST => sign * generator.pick(&[-9, 0, 50]),
            cost => sign * (cost - generator.pick(&[0, 0, 1, 6])),
        };
        promises += &format!("estimate {relation} {}[here()]\n", list(costs.iter().enumerate().map(bound)));
    }
    let order = generator.below(3);
    let text = table("roads", "[((int, int, int), int)]", &map.roads)
        + &map.model("M", order, sign, &promises)
        + &map.model("Plain", order, sign, "");
    let if_found = |part: &str, value: String| {
        let answer = match best {
            NO_BEST => Err(Cause::ImprovingCycle),
            NO_RUN => Ok("[]".to_owned()),
            _ => Ok(format!("[{value}]")),
        };
        (format!("[{part} for best in [{question}(M)] if best.found]"), answer)
    };
    let value = sign.wrapping_mul(best);
    let replayed = "replay(M, best.run.moves)";
    let expected = vec![
        if_found("best.value", value.to_string()),
        if_found(&format!("({replayed}.score, {replayed}.reached_goal)"), format!("({value}, true)")),
        if_found(&format!("str(best.run.moves) == str({question}(Plain).run.moves)"), "true".to_owned()),
    ];
    (text, expected)
}
