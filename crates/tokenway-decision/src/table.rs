//! Decision tables, and their hit policies.

use tokenway_feel::{Datum, Evaluator, Expr, Extension, FreeNames, Scope, Test, Tests, Type, equal};
use tokenway_model::Span;
use tokenway_script::{Fault, Name, shorten};

#[derive(Debug)]
pub struct Table {
    pub hit: HitPolicy,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub rules: Vec<Rule>,
}

/// A parsed cell, with its text as written.
#[derive(Debug)]
pub struct Cell<T> {
    pub text: String,
    pub parsed: T,
}

#[derive(Debug)]
pub struct Input {
    pub label: Option<String>,
    pub value: Cell<Expr>,
    /// What it must be: the one type of all the constants in its column, or else what the file declares.
    pub of: Type,
    /// Declared as a type of whole numbers. FEEL has none, so only `check` goes by it.
    pub is_whole: bool,
    pub allowed: Tests,
}

#[derive(Debug)]
pub struct Output {
    /// Empty for a single output that has none.
    pub name: Name,
    /// The values that it may have, highest priority first.
    pub values: Vec<Test>,
    pub default: Option<Cell<Expr>>,
}

#[derive(Debug)]
pub struct Rule {
    pub span: Span,
    pub tests: Vec<Cell<Tests>>,
    pub outputs: Vec<Cell<Expr>>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HitPolicy {
    Unique,
    First,
    Priority,
    Any,
    RuleOrder,
    OutputOrder,
    Collect(Option<Aggregate>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Sum,
    Min,
    Max,
    Count,
}

/// With the word and the letters for each.
pub(crate) const POLICIES: [(HitPolicy, &str, &str); 11] = [
    (HitPolicy::Unique, "unique", "u"),
    (HitPolicy::First, "first", "f"),
    (HitPolicy::Priority, "priority", "p"),
    (HitPolicy::Any, "any", "a"),
    (HitPolicy::RuleOrder, "rule_order", "r"),
    (HitPolicy::OutputOrder, "output_order", "o"),
    (HitPolicy::Collect(None), "collect", "c"),
    (HitPolicy::Collect(Some(Aggregate::Sum)), "collect_sum", "c+"),
    (HitPolicy::Collect(Some(Aggregate::Min)), "collect_min", "c<"),
    (HitPolicy::Collect(Some(Aggregate::Max)), "collect_max", "c>"),
    (HitPolicy::Collect(Some(Aggregate::Count)), "collect_count", "c#"),
];

impl HitPolicy {
    pub(crate) fn named(name: &str) -> Option<HitPolicy> {
        let name = name.trim().to_lowercase().replace([' ', '-'], "_");
        POLICIES.iter().find(|(_, word, letters)| name == *word || name == *letters).map(|(policy, ..)| *policy)
    }

    pub fn word(self) -> &'static str {
        POLICIES.iter().find(|(policy, ..)| *policy == self).map_or("", |(_, word, _)| word)
    }

    pub fn gives_many(self) -> bool {
        matches!(self, HitPolicy::RuleOrder | HitPolicy::OutputOrder | HitPolicy::Collect(None))
    }
}

/// What a table gave.
pub(crate) struct Hits {
    /// The places of the rules that the result comes from.
    pub rules: Vec<usize>,
    /// A value for each output. There is at most one row, unless the policy gives many.
    pub rows: Vec<Vec<Datum>>,
}

pub(crate) enum Stop {
    Fault(Fault),
    /// An input's text, and what is wrong with its value.
    Input(String, String),
    /// The rules break the hit policy.
    Violation(Span, String),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl Table {
    /// Settles the columns' types, and says why the table cannot run, if it cannot.
    pub(crate) fn finish(&mut self) -> Option<&'static str> {
        for (column, input) in self.inputs.iter_mut().enumerate() {
            let mut kinds = Vec::new();
            for test in self.rules.iter().flat_map(|rule| rule.tests[column].parsed.all()) {
                match test {
                    Test::Bounds(bounds) => kinds.extend(bounds.iter().map(|(_, end)| end.kind())),
                    // These may well be meant for an input of another type.
                    Test::Value(Expr::List(_)) | Test::Condition(_) => kinds.push("list"),
                    Test::Value(_) => {}
                }
            }
            kinds.retain(|kind| *kind != "null");
            kinds.dedup();
            if let [kind] = kinds[..]
                && kind != "list"
                && !(kind == "date" && matches!(input.of, Type::Kind("date and time")))
            {
                input.of = Type::Kind(kind);
            }
        }
        let names: Vec<&Name> = self.outputs.iter().map(|output| &output.name).collect();
        let is_ranked = self.outputs.iter().any(|output| !output.values.is_empty());
        match self.hit {
            _ if names.is_empty() => Some("a table needs an output"),
            _ if names.len() > 1
                && (0..names.len()).any(|at| names[at].is_empty() || names[..at].contains(&names[at])) =>
            {
                Some("each of several outputs needs a name of its own")
            }
            HitPolicy::Collect(Some(_)) if names.len() > 1 => Some("a table that aggregates has only one output"),
            HitPolicy::Priority | HitPolicy::OutputOrder if !is_ranked => {
                Some("this hit policy needs an output with its values listed, highest priority first")
            }
            _ => None,
        }
    }

    pub(crate) fn hits(&self, evaluator: &mut Evaluator, scope: Scope) -> Result<Hits, Stop> {
        let mut values = Vec::new();
        for input in &self.inputs {
            values.push(input.evaluate(evaluator, scope)?);
        }
        let mut hits: Vec<(usize, Vec<Datum>)> = Vec::new();
        for (place, rule) in self.rules.iter().enumerate() {
            if rule.matches(&values, evaluator, scope)? {
                hits.push((place, row(rule.outputs.iter().map(Some), evaluator, scope)?));
                if self.hit == HitPolicy::First {
                    break;
                }
            }
        }
        if hits.is_empty() && self.outputs.iter().any(|output| output.default.is_some()) {
            let defaults = row(self.outputs.iter().map(|output| output.default.as_ref()), evaluator, scope)?;
            return Ok(Hits { rules: Vec::new(), rows: vec![defaults] });
        }
        self.require_agreement(&hits)?;
        if matches!(self.hit, HitPolicy::Priority | HitPolicy::OutputOrder) {
            hits = self.by_priority(hits, evaluator, scope)?;
        }
        if self.hit == HitPolicy::Priority {
            hits.truncate(1);
        }
        let (rules, mut rows): (Vec<_>, Vec<_>) = hits.into_iter().unzip();
        if let HitPolicy::Collect(Some(aggregate)) = self.hit {
            rows = vec![vec![aggregate.of(rows.concat(), evaluator)?]];
        } else if !self.hit.gives_many() {
            rows.truncate(1);
        }
        Ok(Hits { rules, rows })
    }

    fn require_agreement(&self, hits: &[(usize, Vec<Datum>)]) -> Result<(), Stop> {
        let Some(((first, outputs), others)) = hits.split_first() else { return Ok(()) };
        for (place, row) in others {
            let agrees = row.iter().zip(outputs).all(|(a, b)| equal(a, b) == Some(true));
            let why = match self.hit {
                HitPolicy::Unique => "the hit policy `unique` allows one",
                HitPolicy::Any if !agrees => "the hit policy `any` needs them to give the same outputs",
                _ => continue,
            };
            let message = format!("rules {} and {} both match, and {why}", first + 1, place + 1);
            return Err(Stop::Violation(self.rules[*place].span, message));
        }
        Ok(())
    }

    /// Outputs further left count for more, and equals stay in the order of their rules.
    fn by_priority(
        &self,
        hits: Vec<(usize, Vec<Datum>)>,
        evaluator: &mut Evaluator,
        scope: Scope,
    ) -> Result<Vec<(usize, Vec<Datum>)>, Stop> {
        let mut ranked = Vec::new();
        for (place, row) in hits {
            let mut ranks = Vec::new();
            for (output, value) in self.outputs.iter().zip(&row).filter(|(output, _)| !output.values.is_empty()) {
                let mut rank = 0;
                while rank < output.values.len() && evaluator.test(value, &output.values[rank], scope)? != Some(true) {
                    rank += 1;
                }
                if rank == output.values.len() && !value.is_null() {
                    let message = format!("rule {} gives {}, which has no priority", place + 1, shown(value));
                    return Err(Stop::Violation(self.rules[place].span, message));
                }
                ranks.push(rank);
            }
            ranked.push((ranks, (place, row)));
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(ranked.into_iter().map(|(_, hit)| hit).collect())
    }

    /// DMN's shape: a value for one output, a context for several, and a list of those for many hits.
    pub(crate) fn result(&self, rows: &[Vec<Datum>]) -> Datum {
        let mut shaped = rows.iter().map(|row| match &row[..] {
            [only] => only.clone(),
            _ => Datum::Context(self.outputs.iter().map(|it| it.name.clone()).zip(row.iter().cloned()).collect()),
        });
        if self.hit.gives_many() { shaped.collect() } else { shaped.next().into() }
    }
}

pub(crate) fn shown(value: &Datum) -> String {
    shorten(&value.quoted(), 60)
}

fn row<'a>(
    cells: impl Iterator<Item = Option<&'a Cell<Expr>>>,
    evaluator: &mut Evaluator,
    scope: Scope,
) -> Result<Vec<Datum>, Fault> {
    let mut values = Vec::new();
    for cell in cells {
        let value = cell.map_or(Ok(Datum::Null), |cell| evaluator.evaluate(&cell.parsed, scope))?;
        evaluator.weigh(&value)?;
        values.push(value);
    }
    Ok(values)
}

impl Input {
    /// A value of another type would match only `-`, and pass for an answer.
    fn evaluate(&self, evaluator: &mut Evaluator, scope: Scope) -> Result<Datum, Stop> {
        let value = self.of.read(&evaluator.evaluate(&self.value.parsed, scope)?);
        let refuse = |why: String| Err(Stop::Input(self.value.text.clone(), why));
        let Some(value) = self.of.convert(value.clone()) else {
            return refuse(format!("must be {}, found {}", self.of.describe(), shown(&value)));
        };
        if !value.is_null() && !evaluator.passes(&value, &self.allowed, scope)? {
            return refuse(format!("cannot be {}, which is not among its values", shown(&value)));
        }
        Ok(value)
    }
}

impl Rule {
    fn matches(&self, values: &[Datum], evaluator: &mut Evaluator, scope: Scope) -> Result<bool, Fault> {
        evaluator.spend(1)?;
        for (value, cell) in values.iter().zip(&self.tests) {
            if !evaluator.passes(value, &cell.parsed, scope)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Aggregate {
    fn of(self, mut values: Vec<Datum>, evaluator: &mut Evaluator) -> Result<Datum, Fault> {
        // A rule with an empty output adds nothing.
        values.retain(|value| !value.is_null());
        let function = match self {
            Aggregate::Sum => "sum",
            Aggregate::Min => "min",
            Aggregate::Max => "max",
            Aggregate::Count => "count",
        };
        let is_empty = values.is_empty();
        let result = evaluator.call(&Datum::BuiltIn(function.into()), vec![values.into_iter().collect()], &[])?;
        if result.is_null() && !is_empty {
            return Err(Fault::Failed(format!("the outputs of the rules that match have no {function}")));
        }
        Ok(result)
    }
}

/// A table inside another expression.
impl Extension for Table {
    fn evaluate(&self, evaluator: &mut Evaluator, scope: Scope) -> Result<Datum, Fault> {
        match self.hits(evaluator, scope) {
            Ok(hits) => Ok(self.result(&hits.rows)),
            Err(Stop::Fault(fault)) => Err(fault),
            Err(Stop::Input(input, why)) => Err(Fault::Failed(format!("`{input}` {why}"))),
            Err(Stop::Violation(_, message)) => Err(Fault::Failed(message)),
        }
    }

    fn free_names(&self, found: &mut FreeNames) {
        for input in &self.inputs {
            found.visit(&input.value.parsed);
            found.visit_tests(input.allowed.all());
        }
        for output in &self.outputs {
            found.visit_tests(&output.values);
            output.default.iter().for_each(|cell| found.visit(&cell.parsed));
        }
        for rule in &self.rules {
            rule.tests.iter().for_each(|cell| found.visit_tests(cell.parsed.all()));
            rule.outputs.iter().for_each(|cell| found.visit(&cell.parsed));
        }
    }
}
