//! Resuming a token that an incident has stopped.

use tokenway_script::{Code, Fault, Name, Setting, Timestamp, Value, Values};

use super::Run;
use crate::token::{InputTimes, Step};
use crate::{State, TokenIx, Variables, find, size};

impl<'a> Run<'a> {
    /// The names that a stopped token's `output`, `collect` or `note` reads, and that its job, message or call did not bring.
    /// Nothing declares them, but a retry must be able to give them.
    pub fn missing_results(&self, ix: TokenIx) -> Vec<&'a str> {
        let mut missing = Vec::new();
        if self.root[ix].incident.as_ref().is_none_or(|incident| incident.resume != Step::Finish) {
            return missing;
        }
        let node = self.node(ix);
        let results = node.output().into_iter().flatten().chain(node.collect()).map(|(_, code)| code);
        for code in results.chain(node.note.iter().flat_map(|note| note.code())) {
            for used in code.uses() {
                if self.reader(ix)(&used.name).is_none() {
                    missing.push(&*used.name);
                }
            }
        }
        missing
    }

    /// `given` has already been written.
    pub fn retry(&mut self, ix: TokenIx, given: &Values, given_before: &Variables) {
        let mut times = self.input_times(ix).into_vec();
        for (name, value) in given_before {
            if find(&self.root[ix].variables, name) == Some(value) {
                times.retain(|(input, _)| input != name);
            }
        }
        let Some(incident) = self.root.update(ix, |token| token.incident.take()) else { return };
        if incident.resume != Step::Work {
            return self.advance(ix, incident.resume);
        }
        match self.refresh_input(ix, given, &mut times) {
            Ok(()) => self.advance(ix, Step::Work),
            Err(fault) => self.raise_incident(ix, Step::Work, fault.into()),
        }
        self.keep_input_times(ix, times.into());
    }

    pub(super) fn input_times(&self, ix: TokenIx) -> InputTimes {
        let token = &self.root[ix];
        let kept = match &token.incident {
            Some(incident) => incident.input_times.as_ref(),
            None => token.job().and_then(|job| job.input_times.as_ref()),
        };
        match kept {
            Some(times) => times.clone(),
            None => self.node(ix).local_input().iter().map(|(name, _)| (name.clone(), token.since)).collect(),
        }
    }

    /// Keeps them for the next retry, if the work has failed or still may.
    pub(super) fn keep_input_times(&mut self, ix: TokenIx, times: InputTimes) {
        if self.root.get(ix).is_none() || self.node(ix).local_input().is_empty() {
            return;
        }
        let token = self.root.edit(ix);
        if let Some(incident) = &mut token.incident {
            incident.input_times = Some(times);
        } else if let State::Job(job) = &mut token.state {
            job.input_times = Some(times);
        }
    }

    /// Evaluates again each `input` whose variables have changed, or the work would be done with the old values.
    fn refresh_input(&mut self, ix: TokenIx, given: &Values, times: &mut Vec<(Name, Timestamp)>) -> Result<(), Fault> {
        times.retain(|(name, _)| !given.contains_key(&**name));
        let mut first_fault = None;
        for (name, code) in self.node(ix).local_input() {
            if given.contains_key(&**name) {
                continue;
            }
            let place = times.iter().position(|(found, _)| found == name);
            let is_outdated = place.is_some_and(|place| self.is_outdated(ix, name, code, times[place].1, given));
            if !is_outdated && !self.reads_given(ix, code, given) {
                continue;
            }
            let now = self.context.now;
            match place {
                Some(place) => times[place].1 = now,
                None => times.push((name.clone(), now)),
            }
            // The others are kept even if one fails, since the next retry may correct only that one.
            let value = self.evaluate_input(ix, code, now, given).and_then(|value| {
                let old = find(&self.root[ix].variables, name).map_or(0, size::of_value);
                self.check_room(size::of_value(&value), old).map(|()| value)
            });
            match value {
                Ok(value) => self.root.declare(ix, name, value),
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        match first_fault {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }

    /// An expression depends on nothing but variables and the clock. So if it gives another value with the clock as it
    /// was then, a variable has changed, and nobody has to watch the variables while the work goes well.
    fn is_outdated(&self, ix: TokenIx, name: &str, code: &Code, then: Timestamp, given: &Values) -> bool {
        if code.uses().is_empty() {
            return false;
        }
        self.evaluate_input(ix, code, then, given).ok().as_ref() != find(&self.root[ix].variables, name)
    }

    /// A given name that is itself an input means that input, which no other input can see.
    fn reads_given(&self, ix: TokenIx, code: &Code, given: &Values) -> bool {
        code.uses().iter().any(|used| given.contains_key(&*used.name) && !self.is_input(ix, &used.name))
    }

    pub(super) fn is_input(&self, ix: TokenIx, name: &str) -> bool {
        self.node(ix).local_input().iter().any(|(found, _)| **found == *name)
    }

    pub(super) fn evaluate_input(
        &self,
        ix: TokenIx,
        code: &Code,
        now: Timestamp,
        given: &Values,
    ) -> Result<Value, Fault> {
        code.evaluate(&Setting { now, ..self.context.setting() }, &|name| self.read_for_input(ix, name, given))
    }

    /// A name as it was seen before the activity began, when its inputs and its own fields hid nothing.
    fn read_for_input(&self, ix: TokenIx, name: &str, given: &Values) -> Option<Value> {
        if (!given.contains_key(name) || self.is_input(ix, name))
            && let Some(past) = self.past_value(ix, name)
        {
            return Some(past);
        }
        let is_own_field = self.node(ix).activity.local_fields.iter().any(|field| **field == *name);
        let is_hidden = self.is_input(ix, name) || (is_own_field && !given.contains_key(name));
        if !is_hidden {
            return self.reader(ix)(name);
        }
        let token = &self.root[ix];
        if let Some(index) = token.index
            && let Some(value) = find(&self.iteration_variables(token.parent, index), name)
        {
            return Some(value.clone());
        }
        self.reader(token.parent)(name)
    }
}
