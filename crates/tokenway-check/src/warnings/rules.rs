//! Rules that no values satisfy, found by trying every value of the few small fields that they read.

use std::collections::{BTreeSet, HashMap};

use tokenway_model::{Form, Rule};

use super::fields::{Candidates, is_always_needed};
use super::{Constants, Finding};

/// Combinations of values that are tried for one set of rules.
const MOST_COMBINATIONS: u64 = 10_000;
/// Rules of one form that are looked at, since grouping them is quadratic.
const MOST_RULES: usize = 200;

/// Rules, and the fields that they read.
#[derive(Clone)]
struct Group<'a> {
    rules: Vec<&'a Rule>,
    fields: BTreeSet<&'a str>,
}

/// The first rule that cannot hold, alone or together with earlier rules about the same fields.
pub(super) fn impossible(form: &Form, constants: &Constants) -> Option<Finding> {
    if form.rules.is_empty() {
        return None;
    }
    let needed = form.fields.iter().filter(|field| is_always_needed(field));
    let candidates: HashMap<&str, Candidates> = needed
        .filter_map(|field| Some((&*field.name, Candidates::of(field, constants)?)))
        .filter(|(_, candidates)| candidates.count() > 0)
        .collect();
    let mut groups: Vec<Group> = Vec::new();
    for rule in form.rules.iter().take(MOST_RULES).filter(|rule| !constants.may_read_the_clock(&rule.check)) {
        let alone = Group { rules: vec![rule], fields: rule.check.uses().iter().map(|used| &*used.name).collect() };
        if alone.combinations(&candidates).is_none() {
            continue;
        }
        if alone.is_unsatisfiable(&candidates, constants) {
            let why = if alone.fields.is_empty() {
                "this rule is always false".to_owned()
            } else {
                format!("this rule is false for every allowed value of {}", alone.names())
            };
            return Some((rule.span, why));
        }
        let mut joint = alone.clone();
        for earlier in groups.extract_if(.., |earlier| !earlier.fields.is_disjoint(&alone.fields)) {
            joint.rules.extend(earlier.rules);
            joint.fields.extend(earlier.fields);
        }
        if joint.rules.len() > 1 && joint.is_unsatisfiable(&candidates, constants) {
            let why = format!("no allowed values of {} satisfy both this rule and those before it", joint.names());
            return Some((rule.span, why));
        }
        groups.push(joint);
    }
    None
}

impl Group<'_> {
    /// `None` if there are too many, or if the rules read anything but such fields.
    fn combinations(&self, candidates: &HashMap<&str, Candidates>) -> Option<u64> {
        let product =
            self.fields.iter().try_fold(1, |product, name| candidates.get(name)?.count().checked_mul(product));
        product.filter(|&product| product <= MOST_COMBINATIONS)
    }

    /// True only if each combination was tried, and some rule was false for it.
    fn is_unsatisfiable(&self, candidates: &HashMap<&str, Candidates>, constants: &Constants) -> bool {
        let is_refused = |mut combination: u64| {
            let mut values = HashMap::new();
            for &name in &self.fields {
                let of_field = &candidates[name];
                values.insert(name, of_field.get(combination % of_field.count()));
                combination /= of_field.count();
            }
            self.rules.iter().any(|rule| constants.test(&rule.check, &|name| values.get(name).cloned()) == Some(false))
        };
        self.combinations(candidates).is_some_and(|count| (0..count).all(is_refused))
    }

    fn names(&self) -> String {
        self.fields.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    }
}
