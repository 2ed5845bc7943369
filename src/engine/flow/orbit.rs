//! All the images of a state, and the one that is kept for them.
//!
//! A model gives each state a few images: one for each *generator*. Images of images may be new, as a turn is two
//! reflections. Each that is gets an *element*, which says how to make it.

use crate::contract::{Edges, Keys};

/// What a generator makes of an earlier element. The first element is the state itself, and has no such entry.
#[derive(Clone, Copy)]
pub struct Element {
    pub origin: usize,
    pub generator: usize,
}

pub struct Symmetry {
    generators: usize,
    /// The elements whose images are needed, in order.
    origins: Vec<Source>,
    /// Those of which the least is kept. Where the images are the state sorted, the state itself is not among them.
    candidates: Vec<Source>,
}

/// Where an element's keys are.
#[derive(Clone, Copy)]
enum Source {
    State,
    Image { origin: usize, generator: usize },
}

/// For each origin, the images of a batch.
#[derive(Default)]
pub struct Orbits(Vec<Edges>);

impl Symmetry {
    /// `elements` are numbered from 1.
    pub fn new(generators: usize, elements: &[Element], candidates: &[usize]) -> Symmetry {
        let mut origins: Vec<usize> = elements.iter().map(|element| element.origin).collect();
        origins.dedup();
        let source = |&number: &usize| match number.checked_sub(1).map(|place| elements[place]) {
            None => Source::State,
            Some(Element { origin, generator }) => {
                Source::Image { origin: origins.partition_point(|&earlier| earlier < origin), generator }
            }
        };
        Symmetry {
            generators,
            origins: origins.iter().map(source).collect(),
            candidates: candidates.iter().map(source).collect(),
        }
    }

    pub fn generators(&self) -> usize {
        self.generators
    }

    /// How many images are made for each state.
    pub fn images(&self) -> usize {
        self.generators * self.origins.len()
    }

    /// Makes every image of `states`, whose stride is their width. Gives `false` if `images_of` does.
    #[inline]
    pub fn fill(&self, states: Keys, orbits: &mut Orbits, mut images_of: impl FnMut(Keys, &mut Edges) -> bool) -> bool {
        let width = states.stride;
        let length = states.words.len() * self.generators;
        orbits.0.resize_with(self.origins.len(), Edges::default);
        for (place, &source) in self.origins.iter().enumerate() {
            let (earlier, own) = orbits.0.split_at_mut(place);
            let keys = match source {
                Source::State => states,
                Source::Image { origin, generator } => Keys {
                    words: &earlier[origin].keys[generator * width..][..length],
                    stride: self.generators * width,
                },
            };
            if !images_of(keys, &mut own[0]) || own[0].keys.len() != length {
                return false;
            }
            // A later generator's keys then end in a whole stride too.
            own[0].keys.resize(length + self.generators * width, 0);
        }
        true
    }

    /// The images that [`Symmetry::fill`] has made, in lists that have those of one state after another.
    pub fn made<'o>(&self, orbits: &'o Orbits, width: usize) -> impl Iterator<Item = Keys<'o>> {
        let padding = self.generators * width;
        orbits.0.iter().map(move |images| Keys { words: &images.keys[..images.keys.len() - padding], stride: width })
    }

    /// Replaces each of the states whose orbits these are with the one that is kept for it.
    #[inline]
    pub fn keep_least(&self, words: &mut [u64], width: usize, orbits: &Orbits) {
        let mut is_first = !matches!(self.candidates[0], Source::State);
        for &source in &self.candidates {
            let Source::Image { origin, generator } = source else { continue };
            let images = orbits.0[origin].keys[generator * width..].chunks(self.generators * width);
            if width == 1 && !is_first {
                words.iter_mut().zip(images).for_each(|(key, image)| *key = image[0].min(*key));
                continue;
            }
            for (key, image) in words.chunks_exact_mut(width).zip(images) {
                if is_first || image[..width] < *key {
                    key.copy_from_slice(&image[..width]);
                }
            }
            is_first = false;
        }
    }
}
