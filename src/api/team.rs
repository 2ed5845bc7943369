//! A session over several processes: one leads, and the others serve it.

use super::error::Error;
use super::recipe::Recipe;
use super::session::Session;
use super::settings::Settings;
use super::state::SessionState;
use super::worker::Worker;
use crate::base::diagnostic::{Outcome, bad_input};
use crate::crew::{Crew, Team};
use crate::ir::{GlobalId, Id};
use crate::query::{self, Order, ScopeSnapshot};
use crate::value::Value;
use std::sync::Arc;

impl Session {
    /// For the command: spreads large questions over the team, whose other processes must be in [`Session::serve`].
    #[doc(hidden)]
    pub fn lead(&mut self, team: &Arc<Team>, settings: &Settings) -> Result<(), Error> {
        self.recipe.team = Some(team.clone()).filter(|team| team.count() > 1);
        let team = self.recipe.team.clone();
        self.call(settings, move |inner| {
            inner.team = team;
            inner.forget();
            Ok(())
        })
    }

    /// For the command: takes part in the leader's questions until it is dismissed. Their errors are the leader's to
    /// report. One that is returned has left the others waiting, and only ending them all will do.
    #[doc(hidden)]
    pub fn serve(team: &Arc<Team>, settings: &Settings) -> Result<(), Error> {
        let mut worker = Worker::start()?;
        while let Some(order) = team.await_order() {
            if !worker.is_usable() {
                std::mem::replace(&mut worker, Worker::start()?).retire();
            }
            let team = team.clone();
            worker.call(settings, move |inner| {
                _ = inner.obey(&order, &Crew::new(Some(team)));
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl SessionState {
    fn obey(&mut self, order: &[u8], crew: &Crew) -> Outcome<()> {
        let order = Order::read(order).and_then(|order| self.take_snapshot(&order.snapshot).map(|()| order));
        match order.and_then(|order| Ok((order, self.context()?))) {
            Ok((order, context)) => query::obey(context, order, crew),
            Err(error) => crew.conclude(Err(error)),
        }
    }

    /// Comes to have the leader's problem and parameters. What is worked out stays, if they are the same as before.
    fn take_snapshot(&mut self, snapshot: &ScopeSnapshot) -> Outcome<()> {
        let as_fault = |error: Error| bad_input(format!("a process can't read the problem: {error}"));
        if self.files.units.is_empty() {
            let mut recipe = Recipe::new(snapshot.path.clone().into());
            recipe.texts = snapshot.texts.iter().map(|(path, text)| (path.into(), text.as_str().into())).collect();
            self.follow(&recipe).map_err(as_fault)?;
        }
        if self.files.digest() != snapshot.source {
            return Err(bad_input("the processes don't all see the same problem files"));
        }
        if self.snapshot(&self.parameters).as_ref() != Some(snapshot) {
            self.forget_expressions();
            snapshot.expressions.iter().try_for_each(|text| self.define(text).map(drop)).map_err(as_fault)?;
            let parameter = |(place, bytes): (&usize, &Vec<u8>)| (GlobalId::at(*place), Value::from_bytes(bytes));
            self.parameters = snapshot.parameters.iter().map(parameter).collect();
        }
        Ok(())
    }
}
