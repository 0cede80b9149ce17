//! Inputs for which a table has no rule (`rule_gap`), or more than its hit policy allows (`rule_overlap`).
//!
//! A column of constants cuts its input into a few classes, so one value of each class stands for all.

use std::collections::{BTreeMap, HashSet};

use tokenway_feel::{Comparison, Datum, Evaluator, Expr, Scope, Test, Tests, Type, equal};
use tokenway_model::{Diagnostic, Severity};
use tokenway_script::{Decimal, ScriptLimits, Setting};

use crate::table::shown;
use crate::{Decision, HitPolicy, Input, Model, Table};

/// Cells tested for one table, and as many again for combining its columns.
const BUDGET: usize = 300_000;
/// The search goes one call deeper for each.
const MOST_COLUMNS: usize = 50;
const MOST_OVERLAPS: usize = 20;

/// A value, and for each rule whether its cell takes it.
struct Class {
    example: String,
    matches: Vec<bool>,
}

struct Search<'a> {
    table: &'a Table,
    columns: &'a [Vec<Class>],
    budget: usize,
    seen: HashSet<(usize, Vec<usize>)>,
    chosen: Vec<&'a str>,
    gap: Option<String>,
    /// For a rule, an earlier one that it clashes with, and the values.
    overlaps: BTreeMap<usize, (usize, String)>,
}

/// The warnings for one decision of a model. A table that tests anything but plain inputs against constants gets none.
pub fn coverage_warnings(model: &Model, place: usize) -> Vec<Diagnostic> {
    let decision = &model.decisions[place];
    let Some(table) = decision.table.as_deref().filter(|_| decision.errors.is_empty()) else { return Vec::new() };
    // Where many rules may match, so may none.
    if !matches!(table.hit, HitPolicy::Unique | HitPolicy::First | HitPolicy::Priority | HitPolicy::Any) {
        return Vec::new();
    }
    let Some(columns) = columns(model, decision, table) else { return Vec::new() };
    let (seen, chosen, overlaps) = Default::default();
    let mut search = Search { table, columns: &columns, budget: BUDGET, seen, chosen, gap: None, overlaps };
    search.narrow((0..table.rules.len()).collect());

    let mut warnings = Vec::new();
    let mut warn = |code, span, message| warnings.push(model.source.diagnostic(Severity::Warning, code, span, message));
    if let Some(values) = search.gap.filter(|_| table.outputs.iter().all(|output| output.default.is_none())) {
        let advice = "add a rule or a `default`, or give the input its `values` or `type`";
        let message = format!("no rule of `{}` matches {values}, so its result is null; {advice}", decision.key);
        warn("rule_gap", decision.span, message);
    }
    for (later, (earlier, values)) in search.overlaps.into_iter().take(MOST_OVERLAPS) {
        let (first, second, hit) = (earlier + 1, later + 1, table.hit.word());
        let message = format!("rules {first} and {second} both match {values}, which the hit policy `{hit}` refuses");
        warn("rule_overlap", table.rules[later].span, message);
    }
    warnings
}

/// The classes of each column that some rule tests.
fn columns(model: &Model, decision: &Decision, table: &Table) -> Option<Vec<Vec<Class>>> {
    let setting = Setting::new("2000-01-01T00:00:00Z".parse().ok()?, ScriptLimits::default());
    let mut evaluator = Evaluator::new(&setting);
    evaluator.comparing = decision.comparing;
    let (mut columns, mut names, mut budget) = (Vec::new(), HashSet::new(), BUDGET);
    for (place, input) in table.inputs.iter().enumerate() {
        let cells: Vec<&Tests> = table.rules.iter().map(|rule| &rule.tests[place].parsed).collect();
        if cells.iter().all(|cell| matches!(cell, Tests::Any)) {
            continue;
        }
        // What is computed, or comes from another decision, may not take every value.
        let Expr::Name(name) = &input.value.parsed else { return None };
        if !names.insert(name) || names.len() > MOST_COLUMNS || decision.inputs.iter().all(|(it, _)| it != name) {
            return None;
        }
        let declared = model.inputs.iter().find(|(it, _)| it == name).map_or(&Type::Any, |(_, of)| of);
        let mut tests: Vec<&Test> = cells.iter().flat_map(|cell| cell.all()).chain(input.allowed.all()).collect();
        if let Type::Restricted(_, allowed) = declared {
            tests.extend(allowed.all());
        }
        let mut classes: Vec<Class> = Vec::new();
        for value in samples(input, &tests)?.iter().filter(|value| input.of.fits(value) && declared.fits(value)) {
            budget = budget.checked_sub(tests.len() + cells.len())?;
            if !evaluator.passes(value, &input.allowed, Scope::default()).ok()? {
                continue;
            }
            let matches = cells.iter().map(|cell| evaluator.passes(value, cell, Scope::default()).ok());
            let matches = matches.collect::<Option<Vec<bool>>>()?;
            if classes.iter().all(|class| class.matches != matches) {
                classes.push(Class { example: format!("{name} = {}", shown(value)), matches });
            }
        }
        columns.push(classes);
    }
    (!columns.is_empty() && columns.iter().all(|classes| !classes.is_empty())).then_some(columns)
}

/// The constants of these tests, and then values beside and between them. `None` if a test has more than constants.
fn samples(input: &Input, tests: &[&Test]) -> Option<Vec<Datum>> {
    let (mut values, mut others, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_texts = false;
    for test in tests {
        let Test::Bounds(bounds) = test else { return None };
        for (comparison, constant) in bounds {
            match constant {
                Datum::Null => {}
                Datum::Number(number) => numbers.push(*number),
                Datum::Bool(_) => values.extend([Datum::Bool(true), Datum::Bool(false)]),
                Datum::Date(day) => {
                    values.push(constant.clone());
                    others.extend([day.tomorrow(), day.yesterday()].into_iter().flatten().map(Datum::Date));
                }
                other => values.push(other.clone()),
            }
            has_texts |= matches!((comparison, constant), (Comparison::Equal | Comparison::NotEqual, Datum::Text(_)));
        }
    }
    if has_texts {
        others.push("anything else".into());
    }
    numbers.sort();
    numbers.dedup();
    let mut points = numbers.clone();
    points.extend(numbers.iter().filter_map(|number| number.floor().checked_add(Decimal::ONE)));
    for pair in numbers.windows(2) {
        points.push((pair[0].checked_add(pair[1])? / Decimal::TWO).normalize());
    }
    points.extend(numbers.first().and_then(|lowest| lowest.ceil().checked_sub(Decimal::ONE)));
    points.retain(|point| !input.is_whole || point.fract().is_zero());
    Some(values.into_iter().chain(points.into_iter().map(Datum::Number)).chain(others).collect())
}

impl Search<'_> {
    /// `rules` are those that match the values chosen so far.
    fn narrow(&mut self, rules: Vec<usize>) {
        let Some(classes) = self.columns.get(self.chosen.len()) else { return self.judge(&rules) };
        for class in classes {
            let Some(left) = self.budget.checked_sub(rules.len() + 1) else { return };
            self.budget = left;
            let matching: Vec<usize> = rules.iter().copied().filter(|&rule| class.matches[rule]).collect();
            if self.seen.insert((self.chosen.len(), matching.clone())) {
                self.chosen.push(&class.example);
                self.narrow(matching);
                self.chosen.pop();
            }
        }
    }

    fn judge(&mut self, rules: &[usize]) {
        let Some((&first, others)) = rules.split_first() else {
            self.gap.get_or_insert_with(|| self.chosen.join(", "));
            return;
        };
        for &other in others {
            if self.clash(first, other) {
                self.overlaps.entry(other).or_insert_with(|| (first, self.chosen.join(", ")));
            }
        }
    }

    fn clash(&self, one: usize, other: usize) -> bool {
        let mut outputs = self.table.rules[one].outputs.iter().zip(&self.table.rules[other].outputs);
        match self.table.hit {
            HitPolicy::Unique => true,
            HitPolicy::Any => outputs.any(|(a, b)| {
                a.parsed.constant().zip(b.parsed.constant()).is_some_and(|(a, b)| equal(a, b) != Some(true))
            }),
            _ => false,
        }
    }
}
