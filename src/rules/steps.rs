//! Fuses the variables into steps. Neighbouring bools that exclude each other are one choice, so that an exact cover takes a step for
//! each cell and not for each place.

use super::automaton::{Automaton, DEAD, Edge, Layer, NO_EDGE};
use super::constraints::Coded;
use super::sweep::Setting;
use super::terms::Variable;

/// Where the variables are among the steps.
pub struct Steps {
    /// The variables of each. If there are several, option 0 is that all are false, and the others that one is true, from the last back.
    pub groups: Vec<Vec<Variable>>,
    pub options: Vec<usize>,
    step_of: Vec<u32>,
}

impl Steps {
    pub fn step_of(&self, variable: Variable) -> u32 {
        self.step_of[variable as usize]
    }

    /// The variable's value in each option of its step.
    pub fn values(&self, variable: Variable) -> impl Iterator<Item = usize> {
        let step = self.step_of(variable) as usize;
        let group = &self.groups[step];
        let value = move |option: usize| {
            if group.len() == 1 { option } else { usize::from(option > 0 && group[group.len() - option] == variable) }
        };
        (0..self.options[step]).map(value)
    }

    /// For each step and each of its options, what that says of the declared variables.
    pub fn meanings(&self, coded: &[Coded]) -> Vec<Vec<Vec<Setting>>> {
        let of_step = |(group, &options): (&Vec<Variable>, &usize)| {
            let mut meanings = vec![Vec::new(); options];
            for &variable in group {
                for (value, own) in self.values(variable).zip(&mut meanings) {
                    own.extend(coded[variable as usize].meanings[value]);
                }
            }
            meanings
        };
        self.groups.iter().zip(&self.options).map(of_step).collect()
    }

    /// Two bools exclude each other if some automaton that reads both never lets two of its variables be true.
    pub fn fused<'t>(
        order: &[Variable],
        sizes: &[usize],
        tests: impl Iterator<Item = &'t Automaton>,
        most: usize,
    ) -> Steps {
        let mut cliques = vec![Vec::new(); order.len()];
        for (number, automaton) in tests.filter(|automaton| is_clique(automaton)).enumerate() {
            automaton.0.iter().for_each(|layer| cliques[layer.position as usize].push(number));
        }
        let excludes = |a: Variable, b: Variable| {
            cliques[a as usize].iter().any(|own| cliques[b as usize].binary_search(own).is_ok())
        };
        let mut steps = Steps { groups: Vec::new(), options: Vec::new(), step_of: vec![0; order.len()] };
        for &variable in order {
            match (steps.groups.last_mut(), steps.options.last_mut()) {
                (Some(group), Some(options))
                    if *options < most && group.iter().all(|&other| excludes(variable, other)) =>
                {
                    group.push(variable);
                    *options += 1;
                }
                _ => {
                    steps.groups.push(vec![variable]);
                    steps.options.push(sizes[variable as usize]);
                }
            }
            steps.step_of[variable as usize] = steps.groups.len() as u32 - 1;
        }
        if order.is_empty() {
            (steps.groups, steps.options) = (vec![Vec::new()], vec![1]);
        }
        steps
    }

    /// One layer for all that an automaton reads in one step.
    pub fn compose(&self, layers: &[Layer]) -> Layer {
        let position = self.step_of(layers[0].position);
        let group = &self.groups[position as usize];
        let options = self.options[position as usize];
        if group.len() == 1 {
            return Layer { position, ..layers[0].clone() };
        }
        let then = |first: Edge, rest: &[Edge]| match rest.get(first.next as usize) {
            Some(&Edge { next, label }) if next != DEAD => Edge { next, label: first.label + label },
            _ => NO_EDGE,
        };
        // Where each node comes to at the end of the step, if all the bools after it are false.
        let widest = layers
            .iter()
            .flat_map(|layer| &layer.edges)
            .filter(|edge| edge.next != DEAD)
            .map(|edge| edge.next)
            .fold(0, u32::max);
        let mut rests = vec![(0..=widest).map(|next| Edge { next, label: 0 }).collect::<Vec<_>>()];
        for layer in layers.iter().rev() {
            rests.push(layer.rows().map(|row| then(row[0], &rests[rests.len() - 1])).collect());
        }
        rests.reverse();
        let mut own = group.iter().zip((1..options).rev());
        let places: Vec<usize> =
            layers.iter().filter_map(|layer| Some(own.find(|(variable, _)| **variable == layer.position)?.1)).collect();
        let mut edges = Vec::new();
        for node in 0..layers[0].nodes() {
            edges.resize(edges.len() + options, rests[0][node]);
            let mut so_far = Edge { next: node as u32, label: 0 };
            for ((layer, rest), option) in layers.iter().zip(&rests[1..]).zip(&places) {
                let [off, on] = [0, 1]
                    .map(|value| layer.edge(so_far.next, value))
                    .map(|edge| Edge { label: edge.label + so_far.label, ..edge });
                edges[node * options + option] = then(on, rest);
                so_far = off;
            }
        }
        Layer { position, options, edges }
    }
}

/// Whether it reads only bools, and has no path on which two are true.
fn is_clique(automaton: &Automaton) -> bool {
    let mut most = vec![0];
    for layer in automaton.0.iter().rev() {
        let of_row = |row: &[Edge]| {
            row.iter().zip(0..).filter_map(|(edge, own)| Some(most.get(edge.next as usize)? + own)).fold(0, usize::max)
        };
        most = layer.rows().map(of_row).collect();
        if layer.options != 2 || most.iter().any(|&count| count > 1) {
            return false;
        }
    }
    true
}
