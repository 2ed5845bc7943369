//! Stepping through a model by hand, with the engine to advise and to play the other side.

use super::chance::precision::Precision;
use super::games::analysis::{self, Analysis, Outlook, Tables};
use super::runs::Run;
use super::runs::branches::{Advance, each_branch, tasks};
use super::{Context, Subject, cached, explain, mismatch};
use crate::base::diagnostic::{Outcome, bad_input, plural};
use crate::contract::{Player, Verdict};
use crate::engine::Sought;
use crate::eval::{Evaluator, Extent, Successor};
use crate::ir::{Facet, Function, Member, Model, Question, Type};
use crate::report::Shown;
use crate::value::{self, Op, Value};
use dashu_ratio::RBig;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::cell::{OnceCell, RefCell};
use std::ops::ControlFlow;

pub struct PlayState {
    subject: Subject,
    /// The run at the start and after each move so far.
    history: Vec<Run>,
    analysis: OnceCell<Analysis>,
    /// Of a game that is too large to list.
    tables: RefCell<Tables>,
    dice: ChaCha8Rng,
    /// How often a move has been made or taken back.
    actions_taken: usize,
}

/// One set of choices, and the ways that its dice may fall.
struct Decision {
    as_move: Value,
    outcomes: Vec<(RBig, Advance)>,
}

impl PlayState {
    /// Without an `instance`, takes the file's last game, or else its last model.
    pub fn new(evaluator: &Evaluator, instance: Option<Value>, seed: u64) -> Outcome<PlayState> {
        let models = &evaluator.program.models;
        let instance = match (instance, models.ids().rfind(|&id| models[id].game.is_some()).or(models.last_id())) {
            (Some(instance), _) => instance,
            (None, None) => return Err(bad_input("this file has no model or game to play")),
            (None, Some(id)) => explain::example_instance(evaluator, id)?.ok_or_else(|| {
                bad_input(format!("`{}` needs arguments", models[id].name))
                    .help(format!("give them with `--model '{}(...)'`", models[id].name))
            })?,
        };
        let subject = Subject::of_named(&instance)?;
        if let model @ Model { rules: Some(_), .. } = subject.model(evaluator) {
            return Err(bad_input(format!("`{}` has rules, and no steps or moves to play", model.name))
                .help(format!("`trellis run` shows `runs({0})[0]` or `sample({0}, 1)`", model.name)));
        }
        Ok(PlayState {
            actions_taken: 0,
            history: vec![Run::start(&subject)],
            subject,
            analysis: OnceCell::new(),
            tables: RefCell::default(),
            dice: ChaCha8Rng::seed_from_u64(seed),
        })
    }

    fn run(&self) -> &Run {
        &self.history[self.history.len() - 1]
    }

    fn view(&self, context: Context, facet: Facet, value: &Value) -> Outcome<Shown> {
        super::shown(context, &Type::Of(self.subject.instance.model, facet), value, Extent::Whole)
    }

    /// What the file's `fn picture(state)` makes of the state, if it has one for this model, or else the state.
    pub fn picture(&self, context: Context) -> Outcome<Shown> {
        let state = Value::tuple(self.run().state.clone());
        let state_type = Type::Of(self.subject.instance.model, Facet::State);
        let draws = |function: &Function| {
            function.name == "picture"
                && !function.helper
                && matches!(&function.formals[..], [(_, ty)] if *ty == state_type)
        };
        match context.evaluator.program.functions.entries().find(|(_, function)| draws(function)) {
            Some((id, function)) => {
                super::shown(context, &function.result, &context.evaluator.call(id, &[state], &[])?, Extent::Whole)
            }
            None => self.view(context, Facet::State, &state),
        }
    }

    pub fn players<'p>(&self, evaluator: &'p Evaluator) -> &'p [String] {
        self.subject.model(evaluator).game.as_ref().map_or(&[], |game| &evaluator.program.enums[game.players].constants)
    }

    pub fn mover(&self, evaluator: &Evaluator) -> Outcome<Option<Player>> {
        Ok(self.run().verdict(evaluator)?.and_then(Verdict::mover))
    }

    fn decisions(&self, evaluator: &Evaluator) -> Outcome<Vec<Decision>> {
        let mut decisions = Vec::<Decision>::new();
        let task = tasks(evaluator, &self.subject).nth(self.history.len() - 1);
        let Some(task) = task else { return Ok(decisions) };
        let goes_on = match self.run().verdict(evaluator) {
            Ok(verdict) => verdict.is_none_or(|verdict| !verdict.is_final()),
            // `status` and `mover` report it.
            Err(_) => false,
        };
        if !goes_on {
            return Ok(decisions);
        }
        each_branch(evaluator, &self.subject, task, &self.run().state, &mut |successor| {
            match successor {
                Successor::Rolls(branch) => {
                    decisions.push(Decision { as_move: branch.as_decision(), outcomes: Vec::new() })
                }
                Successor::Reaches(branch, _) => match (&branch.chance, decisions.last_mut()) {
                    (Some(chance), Some(open)) => open.outcomes.push((chance.clone(), Advance::of(branch))),
                    _ => decisions
                        .push(Decision { as_move: branch.as_move(), outcomes: vec![(RBig::ONE, Advance::of(branch))] }),
                },
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        Ok(decisions)
    }

    pub fn moves(&self, context: Context) -> Outcome<Vec<String>> {
        self.decisions(context.evaluator)?
            .iter()
            .map(|decision| Ok(self.view(context, Facet::Move, &decision.as_move)?.inline()))
            .collect()
    }

    /// Makes a move, rolling its dice, and gives it as it turned out; `None` if the roll was lost.
    pub fn make(&mut self, context: Context, number: usize) -> Outcome<Option<String>> {
        let decision = self
            .decisions(context.evaluator)?
            .into_iter()
            .nth(number)
            .ok_or_else(|| bad_input("there is no such move"))?;
        let mut left = RBig::from_parts(self.dice.next_u64().into(), dashu_int::UBig::ONE << 64);
        let falls = |(chance, _): &(RBig, Advance)| {
            left -= chance;
            left < RBig::ZERO
        };
        let Some((_, advance)) = decision.outcomes.into_iter().find(falls) else {
            self.actions_taken += 1;
            return Ok(None);
        };
        let shown = self.view(context, Facet::Move, &advance.as_move)?.inline();
        let mut run = self.run().clone();
        let before = run.score.clone();
        let for_second = self.mover(context.evaluator)? == Some(Player::Second);
        run.take(context.evaluator, advance)?;
        // In a game the score kept is the first player's lead.
        if for_second {
            let gain = value::apply(Op::Subtract, &[run.score, before.clone()])?;
            run.score = value::apply(Op::Subtract, &[before, gain])?;
        }
        self.history.push(run);
        self.actions_taken += 1;
        Ok(Some(shown))
    }

    pub fn undo(&mut self) {
        self.history.truncate((self.history.len() - 1).max(1));
        self.actions_taken += 1;
    }

    pub fn actions_taken(&self) -> usize {
        self.actions_taken
    }

    /// A line on how things stand, if there is anything to say.
    pub fn status(&self, evaluator: &Evaluator) -> Outcome<Option<String>> {
        let model = self.subject.model(evaluator);
        let run = self.run();
        let stuck = self.decisions(evaluator)?.is_empty();
        let score = model.effects.scores.then(|| match self.players(evaluator) {
            [first, _] => format!("{first} leads by {}.", run.score.to_big()),
            _ => format!("The score is {}.", run.score.to_big()),
        });
        let ending = match run.verdict(evaluator)? {
            Some(Verdict::Drawn) => Some("The game is drawn.".into()),
            Some(Verdict::Won(winner)) => Some(format!("{} wins.", self.players(evaluator)[winner.place()])),
            Some(_) if stuck && (model.effects.scores || model.game.as_ref().is_some_and(|game| game.has_endings)) => {
                Some("No move is left.".into())
            }
            Some(Verdict::ToMove(mover)) if stuck => {
                Some(format!("{} wins.", self.players(evaluator)[mover.other().place()]))
            }
            None if (model.goal.is_some() || model.is_sweep()) && run.reached_goal(evaluator)? => {
                Some("The goal is met.".to_owned())
            }
            None if stuck => Some("No move is left, and the goal is not met.".into()),
            _ => None,
        };
        Ok(ending.into_iter().chain(score).reduce(|a, b| format!("{a} {b}")))
    }

    /// The numbers of the best moves, the very best first, and what they lead to.
    pub fn advice(&self, context: Context) -> Outcome<(Vec<usize>, String)> {
        if self.players(context.evaluator).is_empty() {
            return self.way_to_goal(context);
        }
        let Outlook { value, mut best, perfect, plies } = self.outlook(context)?;
        let model = self.subject.model(context.evaluator);
        let effects = model.effects;
        let opening = usize::from(model.is_before_start(&self.run().state));
        let plies = plies.map(|plies| (plies as usize).saturating_sub(opening));
        let [first, second] = self.players(context.evaluator) else { return Err(mismatch()) };
        best.sort_by_key(|&number| Some(number) != perfect);
        let winner = if value.is_negative() { second } else { first };
        let outlook = match plies {
            _ if effects.scores => format!("{first} gains {} more on {second}", value.to_f64()),
            _ if effects.rolls => format!("{first} wins {:.1}% of the time", 100.0 * value.to_f64()),
            Some(plies) => format!("{winner} wins in {}", plural(plies, "more move")),
            None if value.is_true() => format!("{winner} wins"),
            None => "the game is drawn".into(),
        };
        Ok((best, format!("With perfect play {outlook}.")))
    }

    fn outlook(&self, context: Context) -> Outcome<Outlook> {
        let state = &self.run().state;
        // A search's winning move may get no nearer, if the game has cycles that the search never met.
        let has_come_back = self.history.iter().filter(|earlier| earlier.state == *state).count() > 1;
        if self.analysis.get().is_none() && !self.subject.model(context.evaluator).effects.rolls && !has_come_back {
            let tables = &mut *self.tables.borrow_mut();
            match analysis::Decision::at(context, &self.subject, state, Sought::BestMove, Some(tables))? {
                analysis::Decision::Whole(analysis) => _ = self.analysis.set(analysis),
                analysis::Decision::Merged(..) => {}
                analysis::Decision::Searched(opening) => {
                    return Ok(Outlook {
                        value: Value::Int(opening.value),
                        best: opening.best,
                        perfect: None,
                        plies: None,
                    });
                }
            }
        }
        let analysis = cached(&self.analysis, || Analysis::of(context, &self.subject, Precision::Floats))?;
        analysis.outlook(context, state)
    }

    /// Asks `shortest` of the same model, started from here.
    fn way_to_goal(&self, context: Context) -> Outcome<(Vec<usize>, String)> {
        let model = self.subject.model(context.evaluator);
        if model.effects.rolls || (model.goal.is_none() && !model.is_sweep()) {
            return Ok((
                Vec::new(),
                "There are hints only for games, and for models that have a goal and no dice.".into(),
            ));
        }
        let onward =
            context.evaluator.restarted(&self.subject.instance, self.run().state.clone(), self.history.len() - 1)?;
        let best = super::ask::ask(context, &Question::Shortest { exact: true }, &[onward, Value::list([])])?;
        if !super::ask::read(context, &Member::Found, &best, &[])?.is_true() {
            return Ok((Vec::new(), "The goal can't be reached from here.".into()));
        }
        let run = super::ask::read(context, &Member::Run, &best, &[])?.content::<Run>().ok_or_else(mismatch)?;
        let first = self
            .decisions(context.evaluator)?
            .iter()
            .position(|decision| Some(&decision.as_move) == run.all_moves().first());
        Ok((first.into_iter().collect(), format!("The goal is {} away.", plural(run.moves.len(), "move"))))
    }
}
