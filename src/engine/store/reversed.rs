//! For each of some places, the things that lead to it.

/// Lists of numbers, as compressed sparse rows.
pub struct Reversed {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Reversed {
    /// `arrows` gives every item with the place that it leads to. It is called twice.
    pub fn new<I: Iterator<Item = (usize, usize)>>(places: usize, arrows: impl Fn() -> I) -> Reversed {
        let mut starts = vec![0u32; places + 1];
        arrows().for_each(|(_, place)| starts[place] += 1);
        for place in 1..starts.len() {
            starts[place] += starts[place - 1];
        }
        // Each list is filled from its end, which leaves its start in `starts`.
        let mut items = vec![0; starts[places] as usize];
        arrows().for_each(|(item, place)| {
            starts[place] -= 1;
            items[starts[place] as usize] = item as u32;
        });
        Reversed { starts, items }
    }

    pub fn of(&self, place: usize) -> impl Iterator<Item = usize> + Clone {
        self.items[self.starts[place] as usize..self.starts[place + 1] as usize].iter().map(|&item| item as usize)
    }
}
