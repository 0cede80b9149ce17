//! Variables belong to tokens, and a name means the nearest token above that has it, up to the instance.

use tokenway_model::{ALL_VARIABLES, BUSINESS_KEY, Definition, Node};
use tokenway_script::{Name, Value, Values, check_size, nearest};

use crate::root::Change;
use crate::state::Loop;
use crate::{Error, ErrorCode, FieldError, Limits, Root, State, TokenIx, size};

/// In order of declaration. A scope has few, so searching beats hashing.
pub type Variables = Vec<(Name, Value)>;

pub fn find<'a>(variables: &'a [(Name, Value)], name: &str) -> Option<&'a Value> {
    variables.iter().find(|(found, _)| **found == *name).map(|(_, value)| value)
}

/// Gives the value that it replaces.
pub(crate) fn put(variables: &mut Variables, name: &Name, value: Value) -> Option<Value> {
    if let Some((_, old)) = variables.iter_mut().find(|(found, _)| found == name) {
        return Some(std::mem::replace(old, value));
    }
    variables.push((name.clone(), value));
    None
}

/// What a name that nothing declares reads as, in a form or where the dialect does not stop at it.
pub(crate) fn undeclared_value(definition: &Definition) -> Option<Value> {
    if definition.strict { None } else { Some(Value::Null) }
}

pub(crate) fn scope_variables(node: &Node) -> &[(Name, Value)] {
    node.kind.inside().map_or(&[], |scope| &scope.variables)
}

/// The variables that one run of a node has for itself.
pub(crate) fn own_names(node: &Node) -> Vec<&Name> {
    let mut names: Vec<&Name> = scope_variables(node).iter().map(|(name, _)| name).collect();
    names.extend(&node.activity.local_fields);
    names.extend(node.local_input().iter().map(|(name, _)| name));
    names.extend(node.activity.each.iter().flat_map(|each| each.item.iter().chain(&each.index)));
    names.extend(node.activity.repeat.iter().flat_map(|repeat| &repeat.index));
    names
}

impl Root {
    /// The token that holds the variable that `from` sees under this name, and its value.
    pub(crate) fn lookup(&self, from: TokenIx, name: &str) -> Option<(TokenIx, &Value)> {
        let mut ix = from;
        loop {
            let token = &self[ix];
            if let Some(value) = find(&token.variables, name) {
                return Some((ix, value));
            }
            if token.instance == ix {
                return None;
            }
            ix = token.parent;
        }
    }

    pub(crate) fn read(&self, definition: &Definition, from: TokenIx, name: &str) -> Option<Value> {
        if let Some(count) = self.count_as_variable(definition, from, name) {
            return Some(count);
        }
        match self.lookup(from, name) {
            Some((_, value)) => Some(value.clone()),
            None => self.read_undeclared(definition, from, name),
        }
    }

    fn read_undeclared(&self, definition: &Definition, from: TokenIx, name: &str) -> Option<Value> {
        let Some(dialect) = definition.dialect else { return undeclared_value(definition) };
        if let Some(count) = self.loop_count(definition, from, name, false) {
            return Some(count);
        }
        match name {
            ALL_VARIABLES => Some(self.visible_variables(definition, from).into()),
            BUSINESS_KEY if dialect.correlates_by_business_key() => {
                Some(self.instance_of(from).key.clone().map_or(Value::Null, Value::Text))
            }
            _ if dialect.stops_at_missing_variable() => None,
            _ => Some(Value::Null),
        }
    }

    /// The counts that other engines keep of the nearest `each`. `is_over` says that the item at `from` has finished.
    pub(crate) fn loop_count(
        &self,
        definition: &Definition,
        from: TokenIx,
        name: &str,
        is_over: bool,
    ) -> Option<Value> {
        let wanted = name.strip_prefix("nrOf").or(name.strip_prefix("numberOf"))?;
        let instance = self[from].instance;
        let mut scopes = self.lineage(from).take_while(|(_, token)| token.instance == instance);
        let (item, each) = scopes.find_map(|(_, token)| {
            token.index?;
            Some((token, definition[token.node].activity.each.as_ref()?))
        })?;
        let total = self[item.parent].as_loop()?.items.len();
        let active = (self[item.parent].held as usize).saturating_sub(usize::from(is_over));
        let started = if each.sequential { item.index? as usize + 1 } else { total };
        match wanted {
            "Instances" => Some(total.into()),
            "CompletedInstances" => Some(started.saturating_sub(active).into()),
            // In Camunda 7 and Flowable, a sequential loop always has one.
            "ActiveInstances" if each.sequential && name.starts_with("nrOf") => Some(1.into()),
            "ActiveInstances" => Some(active.into()),
            _ => None,
        }
    }

    /// Every variable that a token sees, but for the roles that only stand for a group.
    pub(crate) fn visible_variables(&self, definition: &Definition, from: TokenIx) -> Values {
        let instance = self[from].instance;
        let mut values = Values::new();
        for (_, token) in self.lineage(from).take_while(|(_, token)| token.instance == instance) {
            for (name, value) in &token.variables {
                if definition.role(name).is_none_or(|role| role.sticky) {
                    values.entry(name.to_string()).or_insert_with(|| value.clone());
                }
            }
        }
        values
    }

    /// A count of the nearest `each`, where the dialect makes it a variable. It hides one that a caller has passed.
    pub(crate) fn count_as_variable(&self, definition: &Definition, from: TokenIx, name: &str) -> Option<Value> {
        let is_count = definition.dialect?.count_variables().contains(&name);
        if is_count { self.loop_count(definition, from, name, false) } else { None }
    }

    /// What a worker gets, or a called process that is given all variables.
    pub(crate) fn variables_to_hand_over(&self, definition: &Definition, from: TokenIx) -> Values {
        let mut values = self.visible_variables(definition, from);
        for &name in definition.dialect.iter().flat_map(|dialect| dialect.count_variables()) {
            values.extend(self.loop_count(definition, from, name, false).map(|count| (name.to_owned(), count)));
        }
        values
    }

    /// A name that nothing declares, which `strict: false` allows, is written at the top level.
    pub(crate) fn write(&mut self, from: TokenIx, name: &Name, value: Value) {
        let mut owner = self.holder(from, name);
        // A compensation handler may see an old copy, but what it writes must not be lost with that.
        while let Some(record) = self[owner].as_record()
            && !self[owner].variables.iter().take(record.own as usize).any(|(own, _)| own == name)
        {
            if self.lookup(self[owner].parent, name).is_none() {
                break;
            }
            self.declare(owner, name, value.clone());
            owner = self.holder(self[owner].parent, name);
        }
        self.declare(owner, name, value);
    }

    fn holder(&self, from: TokenIx, name: &str) -> TokenIx {
        self.lookup(from, name).map_or_else(|| self[from].instance, |(owner, _)| owner)
    }

    pub(crate) fn declare(&mut self, owner: TokenIx, name: &Name, value: Value) {
        self.note_except(owner, name, &value);
        self.note_viewers(owner, name, &value);
        self.note_title(owner, name);
        self.note_conditions(owner, name);
        let part = || Change::Variable(owner, name.clone());
        self.edit_part(owner, part, size::of_variable(name, &value), |token| {
            put(&mut token.variables, name, value).map_or(0, |old| size::of_variable(name, &old))
        });
    }

    pub(crate) fn clear_variables(&mut self, ix: TokenIx) {
        self.edit_part(ix, || Change::Token(ix), 0, |token| size::of_variables(&std::mem::take(&mut token.variables)));
    }

    pub(crate) fn forget(&mut self, owner: TokenIx, name: &Name) {
        let remove = |token: &mut crate::Token| {
            let removed = token.variables.extract_if(.., |(found, _)| found == name);
            removed.map(|(_, value)| size::of_variable(name, &value)).sum()
        };
        self.edit_part(owner, || Change::Token(owner), 0, remove);
    }

    /// Keeps the result of one item of a loop.
    pub(crate) fn collect(&mut self, ix: TokenIx, index: u32, result: Value) {
        let added = size::of_value(&result);
        self.edit_part(
            ix,
            || Change::Result(ix, index),
            added,
            |token| {
                let State::Loop(state) = &mut token.state else { return added };
                if let Some(tally) = &state.tally {
                    tally.set(index as usize, result.clone());
                }
                state.result_bytes += Loop::json_size(&result);
                size::of_value(&std::mem::replace(&mut state.results[index as usize], result))
            },
        );
    }

    pub(crate) fn visible_names(&self, from: TokenIx) -> Vec<&str> {
        let instance = self[from].instance;
        let scopes = self.lineage(from).take_while(|(_, token)| token.instance == instance);
        scopes.flat_map(|(_, token)| token.variables.iter().map(|(name, _)| &**name)).collect()
    }
}

/// Refuses a submission that is too large or too deep.
pub fn check_submission(values: &Values, limits: &Limits) -> Result<(), Error> {
    if is_plainly_small(values, limits) {
        return Ok(());
    }
    check_size(&values.clone().into(), limits.value_bytes, limits.value_depth + 1)
        .map_err(|why| Error::new(ErrorCode::Limit, format!("the values are refused: {why}")))
}

/// Most submissions hold a few numbers and flags, and need not be copied to be measured.
fn is_plainly_small(values: &Values, limits: &Limits) -> bool {
    let mut most_bytes = 0;
    for (name, value) in values {
        if !matches!(value, Value::Null | Value::Bool(_) | Value::Integer(_)) {
            return false;
        }
        // JSON may spell a byte of the name with six.
        most_bytes += 6 * name.len() + 32;
    }
    most_bytes < limits.value_bytes
}

pub fn variables(values: &Values) -> Variables {
    values.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect()
}

/// A problem for each name that is not among the `known` variables.
pub(crate) fn undeclared(definition: &Definition, values: &Values, known: &[&str]) -> Vec<FieldError> {
    if !definition.strict {
        return Vec::new();
    }
    let names = values.keys().filter(|name| !known.contains(&name.as_str()));
    unknown_names(names, known, &format!("a variable of `{}` here", definition.key))
}

pub(crate) fn unknown_names<'a>(
    names: impl Iterator<Item = &'a String>,
    known: &[&str],
    what: &str,
) -> Vec<FieldError> {
    // Suggestions cost time, and a submission may hold very many names.
    const SUGGESTIONS: usize = 20;
    let mut problems = Vec::new();
    for name in names {
        let mut message = format!("is not {what}");
        if problems.len() < SUGGESTIONS
            && let Some(near) = nearest(name, known.iter().copied())
        {
            message += &format!("; did you mean `{near}`?");
        }
        problems.push(FieldError::new(name, "unknown", message));
    }
    problems
}
