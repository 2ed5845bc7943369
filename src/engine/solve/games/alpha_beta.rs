//! Alpha-beta with a null window: tests whether the mover can get some value, and skips the moves that can't change that.
//!
//! Moves are ordered by the history heuristic: those that have settled a test before are tried first. A move is known
//! only by the bits that it changes.
//!
//! Every bound rests on a finite tree of play, so it is true in a game with cycles too. But if play comes back to a
//! position on the trail, no such tree may exist, and the search gives up.

use super::rules::Stuck;
use super::transpositions::{Bounds, FAR, TranspositionTable};
use super::verdict_cache::VerdictCache;
use crate::contract::{Attempt, Edges, Halt, Keys, Player, Task, Verdict};
use crate::engine::flow::{Engine, Prover, Quotient};
use crate::engine::store::instructions::by_width;
use crate::engine::store::table::hash;

const HISTORY_SIZE: usize = 1 << 14;
const TRAIL_SLOTS: usize = 1 << 12;
const DEEPEST: usize = 1 << 16;

/// If each position that is remembered has been searched this often, listing them once would be faster.
const MOST_VISITS: usize = 8;

const REPORTED_POSITIONS: usize = 1 << 16;

/// What the searches of one game have learnt: a transposition table and a history table.
#[derive(Default)]
pub struct SearchTables {
    transpositions: TranspositionTable,
    history: Vec<i64>,
    verdicts: VerdictCache,
    searched: usize,
}

impl SearchTables {
    pub fn is_empty(&self) -> bool {
        self.searched == 0
    }
}

pub enum Stop {
    /// The game has a cycle, a mistake, values too large for the table, or is better listed.
    Unsuited,
    /// It has searched as many positions as it was allowed. The tables keep what it has learnt.
    TurnOver,
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Stop {
    fn from(halt: T) -> Stop {
        Stop::Halt(halt.into())
    }
}

/// A move that has to be searched.
#[derive(Clone, Copy)]
struct Candidate {
    /// Where its target's key is among the words. The key by which that is remembered follows.
    key: usize,
    gain: i64,
    /// Of the player who then moves.
    sign: i64,
    slot: usize,
    /// Its place in the order of trying, the greatest first.
    rank: (i64, i64),
    /// Whether trying it took any search.
    was_searched: bool,
}

/// A position on the trail. Values are for its mover.
struct Frame {
    key: usize,
    sign: i64,
    need: i64,
    best: i64,
    first: usize,
    /// The candidate that is being tried. Those of the last frame go on to the end.
    current: usize,
    first_word: usize,
    searched_before: usize,
    /// The frame before it in the same slot of the trail, plus one.
    earlier: u32,
}

pub struct AlphaBeta<'a> {
    engine: &'a Engine<'a>,
    quotient: Option<&'a Quotient<'a>>,
    stuck: Stuck,
    tables: &'a mut SearchTables,
    /// The most positions that it may search, with those of earlier turns.
    allowance: usize,
    frames: Vec<Frame>,
    candidates: Vec<Candidate>,
    words: Vec<u64>,
    /// For each hash of a key, the last frame that has it, plus one.
    trail: Vec<u32>,
    edges: Edges,
    verdicts: Edges,
    kept: Vec<u64>,
    prover: Prover,
}

impl<'a> AlphaBeta<'a> {
    /// The engine must not merge images itself.
    pub fn new(
        engine: &'a Engine,
        quotient: Option<&'a Quotient<'a>>,
        stuck: Stuck,
        tables: &'a mut SearchTables,
        allowance: usize,
    ) -> Self {
        tables.history.resize(HISTORY_SIZE, 0);
        tables.verdicts.prepare(engine, allowance);
        AlphaBeta {
            engine,
            quotient,
            stuck,
            tables,
            allowance,
            frames: Vec::new(),
            candidates: Vec::new(),
            words: Vec::new(),
            trail: vec![0; TRAIL_SLOTS],
            edges: Edges::default(),
            verdicts: Edges::default(),
            kept: Vec::new(),
            prover: Prover::default(),
        }
    }

    /// A bound on the value for the mover, whose sign this is: a lower one if it meets the need, else an upper one.
    pub fn test(&mut self, key: &[u64], sign: i64, need: i64) -> Result<i64, Stop> {
        self.tables.transpositions.make_room(self.engine)?;
        self.words = [key, key].concat();
        if let Some(quotient) = self.quotient {
            let (root, kept) = self.words.split_at_mut(key.len());
            let root = Keys { words: root, stride: key.len() };
            self.engine.expand_batch(Task::Judge, root, &mut self.verdicts)?;
            quotient.proving(
                |task, keys, edges| self.engine.expand_batch(task, keys, edges),
                |run| {
                    self.prover.represent(quotient.symmetry(), kept, key.len(), run)?;
                    self.prover.check_verdicts_of_targets(
                        quotient.symmetry(),
                        Task::Judge,
                        root,
                        &self.verdicts.scores,
                        run,
                    )
                },
            )?;
        }
        by_width!(key.len(), up_to 2, WIDTH => self.search::<WIDTH>(sign, need))
    }

    /// `WIDTH` is the key's width, or zero for any.
    #[inline(always)]
    fn search<const WIDTH: usize>(&mut self, mut sign: i64, mut need: i64) -> Result<i64, Stop> {
        let mut key = 0;
        loop {
            let mut result = self.enter::<WIDTH>(key, sign, need)?;
            while let Some(value) = result {
                let Some(frame) = self.frames.last_mut() else { return Ok(value) };
                let tried = self.candidates[frame.current];
                frame.best = frame.best.max(tried.gain + frame.sign * tried.sign * value);
                if frame.best >= frame.need || frame.current + 1 == self.candidates.len() {
                    result = Some(self.leave::<WIDTH>()?);
                } else {
                    frame.current += 1;
                    result = None;
                }
            }
            let frame = self.frames.last().expect("internal error: a search has no position");
            let next = self.candidates[frame.current];
            key = next.key;
            sign = next.sign;
            need = if next.sign == frame.sign { frame.need - next.gain } else { next.gain - frame.need + 1 };
        }
    }

    /// Settles a position by its moves alone, or else puts it on the trail.
    #[inline(always)]
    fn enter<const WIDTH: usize>(&mut self, key: usize, sign: i64, need: i64) -> Result<Option<i64>, Stop> {
        let AlphaBeta { engine, tables, words, edges, verdicts, kept, candidates, prover, .. } = self;
        let width = if WIDTH == 0 { engine.space.width() } else { WIDTH };
        let is_scored = engine.space.wants.scores;
        let known = tables.transpositions.bounds(&words[key + width..][..width]);
        if known.least >= need || known.most < need {
            return Ok(Some(if known.least >= need { known.least } else { known.most }));
        }
        let position = Keys { words: &words[key..][..width], stride: width };
        engine.expand_batch(Task::Moves, position, edges)?;
        let targets = Keys { words: &edges.keys, stride: width };
        tables.verdicts.judge(engine, targets, verdicts)?;
        kept.clone_from(&edges.keys);
        // A bound is used for the position's images too, so the tree that it rests on must hold for them.
        if let Some(quotient) = self.quotient {
            let symmetry = quotient.symmetry();
            quotient.proving(
                |task, keys, edges| engine.expand_batch(task, keys, edges),
                |run| {
                    prover.represent(symmetry, kept, width, run)?;
                    prover.check_verdicts_of_targets(symmetry, Task::Judge, targets, &verdicts.scores, run)?;
                    prover.check_edges(symmetry, Task::Moves, (position, width), edges, run)
                },
            )?;
        }
        if edges.sources.is_empty() {
            return if is_scored || self.stuck == Stuck::Loses {
                Ok(Some(-i64::from(!is_scored)))
            } else {
                Err(Stop::Unsuited)
            };
        }
        if verdicts.scores.contains(&Verdict::Won(mover_of(sign)).code()) {
            return Ok(Some(1));
        }

        tables.transpositions.touch(kept, width);
        let first = candidates.len();
        let first_word = words.len();
        let mut best = -FAR;
        let targets = edges.keys.chunks_exact(width).zip(kept.chunks_exact(width));
        for (edge, ((target, remembered), &code)) in targets.zip(&verdicts.scores).enumerate() {
            let gain = if is_scored { edges.scores[edge] } else { 0 };
            if gain.unsigned_abs().max(need.unsigned_abs()) > FAR as u64 / 4 {
                return Err(Stop::Unsuited);
            }
            let next_sign = match Verdict::from_code(code).expect("internal error: a position has no verdict") {
                Verdict::ToMove(mover) => mover.sign(),
                ended => {
                    best = best.max(-i64::from(ended != Verdict::Drawn));
                    continue;
                }
            };
            let Bounds { least, most } = tables.transpositions.bounds(remembered);
            let (least, most) = if next_sign == sign { (least, most) } else { (-most, -least) };
            if gain + least >= need || gain + most < need {
                best = best.max(gain + if gain + least >= need { least } else { most });
                continue;
            }
            let change = target.iter().zip(&words[key..]).fold(sign as u64, |sum, (a, b)| hash(&[sum ^ a ^ b], 0));
            let slot = change as usize % HISTORY_SIZE;
            let rank = (gain, tables.history[slot]);
            candidates.push(Candidate { key: words.len(), gain, sign: next_sign, slot, rank, was_searched: false });
            words.extend_from_slice(target);
            words.extend_from_slice(remembered);
        }
        if best >= need || candidates.len() == first {
            candidates.truncate(first);
            words.truncate(first_word);
            return Ok(Some(best));
        }
        candidates[first..].sort_by_key(|candidate| std::cmp::Reverse(candidate.rank));
        let searched_before = tables.searched;
        self.push(
            width,
            Frame { key, sign, need, best, first, current: first, first_word, searched_before, earlier: 0 },
        )?;
        Ok(None)
    }

    #[inline(always)]
    fn push(&mut self, width: usize, mut frame: Frame) -> Result<(), Stop> {
        let key_of = |frame: &Frame| &self.words[frame.key + width..][..width];
        let slot = hash(key_of(&frame), 0) as usize % TRAIL_SLOTS;
        frame.earlier = self.trail[slot];
        let at = |number: u32| number.checked_sub(1).map(|place| &self.frames[place as usize]);
        let mut alike = std::iter::successors(at(frame.earlier), |earlier| at(earlier.earlier));
        if self.frames.len() > DEEPEST || alike.any(|earlier| key_of(earlier) == key_of(&frame)) {
            return Err(Stop::Unsuited);
        }
        if self.tables.searched >= self.allowance {
            return Err(Stop::TurnOver);
        }
        self.tables.searched += 1;
        if self.tables.searched.is_multiple_of(REPORTED_POSITIONS) {
            self.take_stock(Keys { words: &self.words, stride: width })?;
        }
        if let Some(source) = self.frames.last() {
            self.candidates[source.current].was_searched = true;
        }
        self.frames.push(frame);
        self.trail[slot] = self.frames.len() as u32;
        Ok(())
    }

    #[cold]
    fn take_stock(&self, sample: Keys) -> Result<(), Stop> {
        let SearchTables { transpositions, searched, .. } = &*self.tables;
        self.engine.observer.layer(REPORTED_POSITIONS, sample)?;
        let is_repeating = !transpositions.is_full_size && *searched > MOST_VISITS * (transpositions.len + DEEPEST);
        if is_repeating { Err(Stop::Unsuited) } else { Ok(()) }
    }

    /// Takes the last position off the trail, and gives its bound.
    #[inline(always)]
    fn leave<const WIDTH: usize>(&mut self) -> Attempt<i64> {
        let width = if WIDTH == 0 { self.engine.space.width() } else { WIDTH };
        let frame = self.frames.pop().expect("internal error: a search has no position");
        let SearchTables { transpositions, history, searched, .. } = &mut *self.tables;
        let key = &self.words[frame.key + width..][..width];
        self.trail[hash(key, 0) as usize % TRAIL_SLOTS] = frame.earlier;
        let mut bounds = Bounds { most: frame.best, ..Bounds::NONE };
        if frame.best >= frame.need {
            bounds = Bounds { least: frame.best, ..Bounds::NONE };
            for failed in self.candidates[frame.first..frame.current].iter().filter(|failed| failed.was_searched) {
                history[failed.slot] -= 1;
                history[self.candidates[frame.current].slot] += 1;
            }
        }
        // A bound that is nearer to the need is true too, and fits the table.
        bounds = Bounds { least: bounds.least.min(FAR / 2), most: bounds.most.max(-FAR / 2) };
        transpositions.narrow(key, bounds, *searched - frame.searched_before);
        transpositions.make_room(self.engine)?;
        self.candidates.truncate(frame.first);
        self.words.truncate(frame.first_word);
        Ok(frame.best.clamp(-FAR / 2, FAR / 2))
    }
}

fn mover_of(sign: i64) -> Player {
    if sign > 0 { Player::First } else { Player::Second }
}
