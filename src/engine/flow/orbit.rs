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
    /// The elements whose images are needed, in order. The state itself is `None`.
    origins: Vec<Option<Image>>,
    /// All but the state itself.
    elements: Vec<Image>,
}

/// Where an element's keys are: among the images of which origin.
#[derive(Clone, Copy)]
struct Image {
    origin: usize,
    generator: usize,
}

/// For each origin, the images of a batch.
#[derive(Default)]
pub struct Orbits(Vec<Edges>);

impl Symmetry {
    /// `elements` are numbered from 1.
    pub fn new(generators: usize, elements: &[Element]) -> Symmetry {
        let mut origins: Vec<usize> = elements.iter().map(|element| element.origin).collect();
        origins.dedup();
        let image = |&Element { origin, generator }: &Element| Image {
            origin: origins.partition_point(|&earlier| earlier < origin),
            generator,
        };
        Symmetry {
            generators,
            origins: origins.iter().map(|number| number.checked_sub(1).map(|place| image(&elements[place]))).collect(),
            elements: elements.iter().map(image).collect(),
        }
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
                None => states,
                Some(Image { origin, generator }) => Keys {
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

    /// For each element, what it makes of the states whose orbits these are.
    #[inline]
    pub fn images<'o>(&self, orbits: &'o Orbits, states: Keys) -> impl Iterator<Item = Keys<'o>> + use<'_, 'o> {
        let width = states.stride;
        let length = states.words.len() * self.generators;
        self.elements.iter().map(move |&Image { origin, generator }| Keys {
            words: &orbits.0[origin].keys[generator * width..][..length],
            stride: self.generators * width,
        })
    }

    /// Replaces each of the states whose orbits these are with the one that is kept for it.
    #[inline]
    pub fn keep_least(&self, words: &mut [u64], width: usize, orbits: &Orbits) {
        for images in self.images(orbits, Keys { words, stride: width }) {
            if width == 1 {
                words.iter_mut().zip(images.records()).for_each(|(key, image)| *key = image[0].min(*key));
                continue;
            }
            for (key, image) in words.chunks_exact_mut(width).zip(images.records()) {
                if image[..width] < *key {
                    key.copy_from_slice(&image[..width]);
                }
            }
        }
    }
}
