//! Where values go in a process that follows another engine's rules.

use tokenway_model::{CALLED_PROCESS, Dialect, Trigger};
use tokenway_script::{Fault, Name, Value, Values, check_size};

use super::{Failure, Run};
use crate::variables::put;
use crate::{Awaits, TokenIx, Variables, find, size};

/// A job's token keeps its `pass` under names that begin so, where no code can read them.
pub(super) const PASSED: &str = "pass:";

impl Run<'_> {
    /// Whether what a person, worker or message brings is only for the node's `output` to read.
    pub fn keeps_results_private(&self, ix: TokenIx, dialect: Dialect) -> bool {
        let node = self.node(ix);
        node.output().is_some()
            && (!dialect.writes_results_beside_output() || node.catches_errors() || node.catches_escalations())
    }

    /// The `pass` of a job or call.
    pub(super) fn passed_values(&self, ix: TokenIx) -> Result<Variables, Fault> {
        match &self.node(ix).activity.imported {
            Some(imported) => self.evaluate_all(ix, &imported.pass),
            None => Ok(Vec::new()),
        }
    }

    /// What a call gives its child. `all` leaves out what a child that declares its variables would refuse.
    pub(super) fn values_for_child(&self, ix: TokenIx, accepts: impl Fn(&str) -> bool) -> Result<Values, Fault> {
        let activity = &self.node(ix).activity;
        let mut values = Values::new();
        let named = match &activity.imported {
            None => self.evaluate_all_with(&activity.input, &self.input_reader(ix))?,
            Some(imported) => {
                if imported.pass_all.to_child {
                    values = self.root.variables_to_hand_over(self.definition(ix), ix);
                    values.retain(|name, _| accepts(name));
                }
                self.passed_values(ix)?
            }
        };
        values.extend(named.into_iter().map(|(name, value)| (name.to_string(), value)));
        Ok(values)
    }

    /// Hands the variables of a child that has completed to its call.
    pub(super) fn return_from_child(&mut self, caller: TokenIx, child: TokenIx, dialect: Dialect) {
        let node = self.node(caller);
        let mut values = self.root.visible_variables(self.definition(child), child);
        if dialect.keeps_child_apart() && node.output().is_some() {
            self.root.declare(caller, &CALLED_PROCESS.into(), values.clone().into());
        }
        if dialect.correlates_by_business_key() {
            values.remove(tokenway_model::BUSINESS_KEY);
        }
        let returns_all = node.activity.imported.as_ref().is_some_and(|imported| imported.pass_all.from_child);
        for (name, value) in values {
            if returns_all {
                // The counts that the child was given stay the loop's.
                if self.root.count_as_variable(self.definition(caller), caller, &name).is_some() {
                    continue;
                }
                self.root.write(caller, &name.into(), value);
            } else if !dialect.keeps_child_apart() && node.output().is_some() {
                self.root.declare(caller, &name.into(), value);
            }
        }
    }

    /// Maps the results of each call that an error or escalation leaves on its way to the token that catches it.
    pub(super) fn return_early(&mut self, thrower: TokenIx, owner: TokenIx) -> Result<(), Failure> {
        let left = self.root.lineage(thrower).take_while(|&(ix, _)| ix != owner);
        let calls: Vec<_> = left.filter(|(_, it)| it.as_instance().is_some()).map(|(ix, it)| (it.parent, ix)).collect();
        for (caller, child) in calls {
            let Some(dialect) = self.definition(caller).dialect.filter(|it| it.returns_results_with_throws()) else {
                continue;
            };
            self.return_from_child(caller, child, dialect);
            let node = self.node(caller);
            let mut results = Variables::new();
            for (name, code) in node.output().into_iter().flatten() {
                if code.uses().iter().any(|used| *used.name == *CALLED_PROCESS) && !self.is_items_own(caller, name) {
                    let value = self.evaluate(caller, code).map_err(|fault| Failure::from(fault).at(&node.id))?;
                    results.push((name.clone(), value));
                }
            }
            self.check_room(size::of_variables(&results), 0)?;
            for (name, value) in results {
                self.root.write(self.root[caller].parent, &name, value);
            }
        }
        Ok(())
    }

    /// Turns each target such as `a.b` into the whole of `a`, with that part changed.
    pub(super) fn merge_nested_targets(&self, ix: TokenIx, output: Variables) -> Result<Variables, Failure> {
        let limits = self.context.limits;
        let mut merged = Variables::new();
        for (target, value) in output {
            let Some((name, path)) = target.split_once('.') else {
                put(&mut merged, &target, value);
                continue;
            };
            let owner = if self.is_items_own(ix, name) { ix } else { self.root[ix].parent };
            let whole = find(&merged, name).or_else(|| Some(self.root.lookup(owner, name)?.1));
            let whole = with_part(whole, path, value);
            check_size(&whole, limits.value_bytes, limits.value_depth)
                .map_err(|why| Fault::Limit(format!("`{name}` cannot be stored: {why}")))?;
            put(&mut merged, &name.into(), whole);
        }
        Ok(merged)
    }

    /// Whether the token is an item of an `each` and has this variable for itself, so that `output` does not pass it on.
    pub(super) fn is_items_own(&self, ix: TokenIx, name: &str) -> bool {
        let Some(each) = &self.node(ix).activity.each else { return false };
        self.is_input(ix, name) || each.item.iter().chain(&each.index).any(|own| **own == *name)
    }

    /// The second subscription of a receiver without a `key`.
    pub(super) fn by_business_key(&self, owner: TokenIx, trigger: &Trigger) -> Option<Awaits> {
        let Trigger::Message { name, key: None } = trigger else { return None };
        if !self.definition(owner).dialect?.correlates_by_business_key() {
            return None;
        }
        let key: Name = self.reader(owner)(tokenway_model::BUSINESS_KEY)?.to_string().into();
        if key.is_empty() { None } else { Some(Awaits::Message(name.clone(), key)) }
    }
}

/// Whatever is in the way and is no map gives way to one. The length of a name bounds the depth.
fn with_part(whole: Option<&Value>, path: &str, part: Value) -> Value {
    let mut entries = whole.and_then(Value::as_map).cloned().unwrap_or_default();
    let (key, value) = match path.split_once('.') {
        Some((key, rest)) => (key, with_part(entries.get(key), rest, part)),
        None => (path, part),
    };
    entries.insert(key.to_owned(), value);
    entries.into()
}
