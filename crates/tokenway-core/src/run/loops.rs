//! `each` and `repeat`. The token at the node holds one token for each running item or pass.

use tokenway_model::{Each, Repeat};
use tokenway_script::{Code, Name, Value, check_size};

use super::{Failure, Outcome, Run};
use crate::token::{Loop, Step};
use crate::{IncidentKind, State, Token, TokenIx};

impl Run<'_> {
    pub(super) fn open_loop(&mut self, key: TokenIx) -> Outcome {
        let activity = &self.node(key).activity;
        let (body, runs) = match (&activity.each, &activity.repeat) {
            (Some(each), _) => self.list_items(key, each)?,
            (None, Some(repeat)) => (Loop::default(), usize::from(self.runs_pass(key, repeat, 0)?)),
            (None, None) => return Ok(Some(Step::Begin)),
        };
        self.make_room(runs)?;
        self.set_state(key, State::Loop(Box::new(body)));
        (0..runs).for_each(|index| self.launch_run(key, index as u32));
        Ok((runs == 0).then_some(Step::Close))
    }

    /// The loop's state, and how many items start at once.
    fn list_items(&self, key: TokenIx, each: &Each) -> Result<(Loop, usize), Failure> {
        let items = match self.evaluate(key, &each.items)? {
            Value::List(items) => items,
            other => {
                let message = format!("`in` must give a list or a range, found {}", other.kind());
                return Err(Failure::new(IncidentKind::Script, message));
            }
        };
        let results = vec![Value::Null; if each.collect.is_some() { items.len() } else { 0 }];
        let runs = if each.sequential { items.len().min(1) } else { items.len() };
        Ok((Loop { items, results, result_bytes: 0 }, runs))
    }

    fn runs_pass(&self, body: TokenIx, repeat: &Repeat, index: u32) -> Result<bool, Failure> {
        if let Some(max) = &repeat.max {
            let max = self.fill_in(body, max)?;
            let not_whole =
                || Failure::new(IncidentKind::Script, format!("`max` must be a whole number, found {}", max.kind()));
            if i64::from(index) >= max.as_i64().ok_or_else(not_whole)? {
                return Ok(false);
            }
        }
        match repeat.condition.as_ref().filter(|_| index > 0 || repeat.test_first) {
            Some(condition) => self.test_around(body, condition, repeat.index.as_ref(), || index.into()),
            None => Ok(true),
        }
    }

    /// Tests in the scope around the node, with one more name in sight.
    fn test_around(
        &self,
        body: TokenIx,
        condition: &Code,
        name: Option<&Name>,
        value: impl Fn() -> Value,
    ) -> Result<bool, Failure> {
        let around = self.reader(body);
        let read =
            |wanted: &str| if name.is_some_and(|name| **name == *wanted) { Some(value()) } else { around(wanted) };
        Ok(condition.test(&self.setting, &read)?)
    }

    fn body(&self, key: TokenIx) -> Option<&Loop> {
        match &self.root[key].state {
            State::Loop(body) => Some(body),
            _ => None,
        }
    }

    fn results(&self, key: TokenIx) -> Value {
        self.body(key).map_or(&[][..], |body| &body.results).iter().cloned().collect()
    }

    fn launch_run(&mut self, body: TokenIx, index: u32) {
        let activity = &self.node(body).activity;
        let mut variables = Vec::new();
        if let Some(each) = &activity.each {
            let item = self.body(body).and_then(|body| body.items.get(index as usize));
            variables.extend(each.item.clone().zip(item.cloned()));
            variables.extend(each.index.clone().map(|name| (name, index.into())));
        }
        variables
            .extend(activity.repeat.as_ref().and_then(|repeat| repeat.index.clone()).map(|name| (name, index.into())));
        self.launch(Token { index: Some(index), variables, ..self.token_in(body, self.root[body].node) }, Step::Begin);
    }

    /// An item or pass has finished. It decides what comes next, so that a failing test stops it and not the others.
    pub(super) fn decide(&mut self, key: TokenIx) -> Outcome {
        let (activity, body) = (&self.node(key).activity, self.root[key].parent);
        let next = self.root[key].index.unwrap_or_default().saturating_add(1);
        let (mut enough, mut another) = (false, false);
        if let Some(each) = &activity.each {
            if let Some(until) = &each.until {
                enough =
                    self.test_around(body, until, each.collect.as_ref().map(|(into, _)| into), || self.results(body))?;
            }
            another = each.sequential && self.body(body).is_some_and(|body| (next as usize) < body.items.len());
        } else if let Some(repeat) = &activity.repeat {
            another = self.runs_pass(body, repeat, next)?;
        }

        if another && !enough {
            self.launch_run(body, next);
        }
        self.root.remove(key);
        if enough {
            self.cancel_held(body);
        }
        if self.root[body].held == 0 {
            // At once, so that no trigger can fire between the last item and the node's end.
            self.drive(body, Step::Close);
        }
        Ok(None)
    }

    /// Refuses an item's result that would take the collected list past the limits of one variable.
    pub(super) fn check_result(&self, item: TokenIx, result: &Value) -> Result<(), Failure> {
        let (limits, used) =
            (self.context.limits, self.body(self.root[item].parent).map_or(0, |body| body.result_bytes));
        check_size(result, limits.value_bytes.saturating_sub(used), limits.value_depth.saturating_sub(1)).map_err(
            |_| {
                let bounds = format!("{} bytes or {} levels", limits.value_bytes, limits.value_depth);
                Failure::new(
                    IncidentKind::Limit,
                    format!("the collected results would pass {bounds}, which is the limit"),
                )
            },
        )
    }

    pub(super) fn close_loop(&mut self, key: TokenIx) -> Outcome {
        self.write_results(key);
        self.disarm(key, false);
        self.set_state(key, State::Moving);
        Ok(Some(Step::Leave))
    }

    pub(super) fn write_results(&mut self, key: TokenIx) {
        if let Some((into, _)) = self.node(key).activity.each.as_ref().and_then(|each| each.collect.as_ref()) {
            self.root.write(key, into, self.results(key));
        }
    }
}
