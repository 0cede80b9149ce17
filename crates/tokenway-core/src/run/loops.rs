//! `each` and `repeat`. The token at the node holds one token for each running item or pass.

use tokenway_model::{Dialect, Each, Repeat};
use tokenway_script::{Code, Name, Tally, Value, check_size};

use super::{Failure, Outcome, Run};
use crate::state::Loop;
use crate::token::Step;
use crate::{IncidentKind, State, Token, TokenIx, Variables, size};

impl Run<'_> {
    pub(super) fn open_loop(&mut self, ix: TokenIx) -> Outcome {
        let activity = &self.node(ix).activity;
        let (state, runs) = match (&activity.each, &activity.repeat) {
            (Some(each), _) => self.list_items(ix, each)?,
            (None, Some(repeat)) => (Loop::default(), usize::from(self.runs_pass(ix, repeat, 0)?)),
            (None, None) => return Ok(Some(Step::Begin)),
        };
        self.check_token_limit(runs)?;
        let mut added = size::of_items(&state.items) + size::of_items(&state.results);
        for index in 0..runs {
            added += size::TOKEN + size::of_variables(&self.variables_of_run(ix, &state.items, index as u32));
        }
        self.check_room(added, 0)?;
        self.set_state(ix, State::Loop(Box::new(state)));
        if runs == 0 {
            return Ok(Some(Step::Close));
        }
        for index in 0..runs {
            self.spawn_iteration(ix, index as u32);
        }
        Ok(None)
    }

    /// The loop's state, and how many items start at once.
    fn list_items(&self, ix: TokenIx, each: &Each) -> Result<(Loop, usize), Failure> {
        let items = match self.evaluate(ix, &each.items)? {
            Value::List(items) => items,
            other => {
                let message = format!("`in` must give a list or a range, found {}", other.kind());
                return Err(Failure::new(IncidentKind::Script, message));
            }
        };
        let results = vec![Value::Null; if each.collect.is_some() { items.len() } else { 0 }];
        let runs = if each.sequential { items.len().min(1) } else { items.len() };
        Ok((Loop { items, results, ..Loop::default() }, runs))
    }

    fn runs_pass(&self, loop_ix: TokenIx, repeat: &Repeat, index: u32) -> Result<bool, Failure> {
        if let Some(max) = &repeat.max {
            let max = self.evaluate_template(loop_ix, max)?;
            let Some(max) = max.as_i64() else {
                let message = format!("`max` must be a whole number, found {}", max.kind());
                return Err(Failure::new(IncidentKind::Script, message));
            };
            if i64::from(index) >= max {
                return Ok(false);
            }
        }
        let Some(condition) = &repeat.condition else { return Ok(true) };
        if index == 0 && !repeat.test_first {
            return Ok(true);
        }
        let around = self.reader(loop_ix);
        let read = |name: &str| if repeat.index.as_deref() == Some(name) { Some(index.into()) } else { around(name) };
        Ok(condition.test(&self.setting, &read)?)
    }

    /// Asks the tally first, since going through a long list after each of its items takes quadratic time.
    fn test_until(&mut self, item: TokenIx, until: &Code, into: Option<&Name>) -> Result<bool, Failure> {
        let loop_ix = self.root[item].parent;
        let definition = self.definition(item);
        let is_long = self.root[loop_ix].as_loop().is_some_and(|state| state.items.len() >= Tally::LONG_LIST);
        let tally = if is_long { self.root.tally(loop_ix) } else { None };
        // With a dialect it sees the item that has just finished.
        let around = |name: &str| match definition.dialect {
            Some(_) => self.root.loop_count(definition, item, name, true).or_else(|| self.reader(item)(name)),
            None => self.reader(loop_ix)(name),
        };
        let into = into.map(|name| &**name);
        if tally.is_some_and(|tally| tally.is_false(until, &self.setting, into, &around)) {
            return Ok(false);
        }
        let read = |name: &str| if into == Some(name) { Some(self.results(loop_ix)) } else { around(name) };
        Ok(until.test(&self.setting, &read)?)
    }

    fn results(&self, loop_ix: TokenIx) -> Value {
        let results: &[Value] = match self.root[loop_ix].as_loop() {
            Some(state) => &state.results,
            None => &[],
        };
        results.iter().cloned().collect()
    }

    /// The `as` and `index` of one item or pass.
    pub(super) fn iteration_variables(&self, loop_ix: TokenIx, index: u32) -> Variables {
        let items = self.root[loop_ix].as_loop().map_or(&[][..], |state| &state.items);
        self.variables_of_run(loop_ix, items, index)
    }

    fn variables_of_run(&self, loop_ix: TokenIx, items: &[Value], index: u32) -> Variables {
        let activity = &self.node(loop_ix).activity;
        let mut variables = Vec::new();
        if let Some(each) = &activity.each {
            if let Some(name) = &each.item
                && let Some(item) = items.get(index as usize)
            {
                variables.push((name.clone(), item.clone()));
            }
            if let Some(name) = &each.index {
                let first = self.definition(loop_ix).dialect.map_or(0, Dialect::first_index);
                variables.push((name.clone(), index.saturating_add(first).into()));
            }
        }
        if let Some(repeat) = &activity.repeat
            && let Some(name) = &repeat.index
        {
            variables.push((name.clone(), index.into()));
        }
        variables
    }

    fn spawn_iteration(&mut self, loop_ix: TokenIx, index: u32) {
        let variables = self.iteration_variables(loop_ix, index);
        let token = self.new_token_in(loop_ix, self.root[loop_ix].node);
        self.spawn(Token { index: Some(index), variables, ..token }, Step::Begin);
    }

    /// An item or pass has finished. It decides what comes next, so that a failing test stops it and not the others.
    pub(super) fn decide(&mut self, ix: TokenIx) -> Outcome {
        let activity = &self.node(ix).activity;
        let loop_ix = self.root[ix].parent;
        let next = self.root[ix].index.unwrap_or_default().saturating_add(1);
        let mut ends_early = false;
        let mut has_next = false;
        if let Some(each) = &activity.each {
            if let Some(until) = &each.until {
                ends_early = self.test_until(ix, until, each.collect.as_ref().map(|(into, _)| into))?;
            }
            has_next = each.sequential
                && self.root[loop_ix].as_loop().is_some_and(|state| (next as usize) < state.items.len());
        } else if let Some(repeat) = &activity.repeat {
            has_next = self.runs_pass(loop_ix, repeat, next)?;
        }

        if has_next && !ends_early {
            self.spawn_iteration(loop_ix, next);
        }
        self.root.remove(ix);
        if ends_early {
            self.cancel_held(loop_ix);
        }
        if self.root[loop_ix].held == 0 {
            // At once, so that no trigger can fire between the last item and the node's end.
            self.advance(loop_ix, Step::Close);
        }
        Ok(None)
    }

    /// Refuses an item's result that would take the collected list past the limits of one variable.
    pub(super) fn check_result(&self, item: TokenIx, result: &Value) -> Result<(), Failure> {
        let limits = self.context.limits;
        let used = self.root[self.root[item].parent].as_loop().map_or(0, |state| state.result_bytes);
        if check_size(result, limits.value_bytes.saturating_sub(used), limits.value_depth.saturating_sub(1)).is_ok() {
            return Ok(());
        }
        let bounds = format!("{} bytes or {} levels", limits.value_bytes, limits.value_depth);
        Err(Failure::new(IncidentKind::Limit, format!("the collected results would pass {bounds}, which is the limit")))
    }

    pub(super) fn close_loop(&mut self, ix: TokenIx) -> Outcome {
        if self.node(ix).activity.each.is_some() && self.is_undone_as_a_whole(ix) {
            self.root.insert(self.bare_record(ix));
        }
        self.write_results(ix);
        self.disarm(ix);
        self.set_state(ix, State::Moving);
        Ok(Some(Step::Leave))
    }

    pub(super) fn write_results(&mut self, ix: TokenIx) {
        if let Some((into, _)) = self.node(ix).collect() {
            self.root.write(ix, into, self.results(ix));
        }
    }
}
