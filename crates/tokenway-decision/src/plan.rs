//! Running a decision: first all that it needs, each once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokenway_feel::{Datum, Evaluator, Role, Scope, Type, is_built_in};
use tokenway_model::Diagnostic;
use tokenway_script::{Fault, Name, Setting, Value, Values, check_size, nearest};

use crate::table::{Stop, shown};
use crate::{Decision, Model};

/// A model, and the place of a decision in it.
pub type Found = (Arc<Model>, usize);

/// Finds a decision of another file by its key. It must give the same model each time.
pub type Resolve<'a> = &'a dyn Fn(&str) -> Result<Option<Found>, Vec<Diagnostic>>;

pub enum Failure {
    /// The files are at fault.
    Definition(Vec<Diagnostic>),
    /// The key of a needed decision that is not there, and where it is needed.
    Missing(Name, Box<Diagnostic>),
    Input(Vec<InputProblem>),
    /// The key of a decision that cannot answer for these values, and where and why.
    Run(Name, Box<Diagnostic>),
    Limit(String),
}

pub struct InputProblem {
    pub name: String,
    pub code: &'static str,
    pub message: String,
}

pub struct Answer {
    pub result: Value,
    /// Counted from 1.
    pub rules: Vec<u32>,
    /// A map of the outputs for each hit.
    pub rows: Value,
    /// Each output's value, or the list of its values if there may be many.
    pub outputs: Values,
    pub is_many: bool,
}

/// Decisions in an order in which each comes after those that it needs. The last is the one asked for.
pub struct Plan {
    steps: Vec<Step>,
}

struct Step {
    found: Found,
    /// The earlier steps that it reads.
    reads: Vec<usize>,
}

/// What one step gave.
struct Outcome {
    result: Datum,
    rules: Vec<usize>,
    rows: Vec<Vec<Datum>>,
}

fn identity((model, place): &Found) -> (*const Model, usize) {
    (Arc::as_ptr(model), *place)
}

impl Plan {
    pub fn new(wanted: Found, resolve: Resolve) -> Result<Plan, Failure> {
        let mut steps = Vec::new();
        // `None` while a decision waits for those that it needs.
        let mut places = HashMap::from([(identity(&wanted), None)]);
        let mut path = vec![Step { found: wanted, reads: Vec::new() }];
        while let Some(mut step) = path.pop() {
            let (model, decision) = (step.found.0.clone(), step.decision());
            if !decision.errors.is_empty() {
                return Err(Failure::Definition(decision.errors.clone()));
            }
            let done = step.reads.len();
            let next = if let Some(&place) = decision.requires.get(done) {
                (model.clone(), place)
            } else if let Some((key, span)) = decision.needs.get(done - decision.requires.len()) {
                let message =
                    format!("the decision `{key}` is not loaded; deploy it too, or put {key}.yaml beside this file");
                let missing = || Failure::Missing(key.clone(), model.error("unknown_decision", *span, message).into());
                resolve(key).map_err(Failure::Definition)?.ok_or_else(missing)?
            } else {
                step.check_paths(&steps)?;
                places.insert(identity(&step.found), Some(steps.len()));
                steps.push(step);
                continue;
            };
            match places.get(&identity(&next)) {
                Some(Some(place)) => {
                    step.reads.push(*place);
                    path.push(step);
                }
                Some(None) => {
                    let circle = path.iter().chain([&step]).skip_while(|it| identity(&it.found) != identity(&next));
                    let keys: Vec<&str> = circle.map(|it| &*it.decision().key).collect();
                    let message =
                        format!("decisions need each other in a circle: {} -> {}", keys.join(" -> "), keys[0]);
                    return Err(Failure::Definition(vec![model.error("decision_cycle", decision.span, message)]));
                }
                None => {
                    places.insert(identity(&next), None);
                    path.extend([step, Step { found: next, reads: Vec::new() }]);
                }
            }
        }
        Ok(Plan { steps })
    }

    /// Every name that it takes from outside, and whether that must be given.
    pub fn inputs(&self) -> BTreeMap<&str, bool> {
        let mut inputs = BTreeMap::new();
        for (name, role) in self.steps.iter().flat_map(|step| &step.decision().inputs) {
            *inputs.entry(&**name).or_default() |= *role != Role::InFilter;
        }
        inputs
    }

    /// Each name that is missing, and each that nothing in the files reads.
    pub fn name_problems<'a>(&self, given: impl Iterator<Item = &'a str> + Clone) -> Vec<InputProblem> {
        const MOST: usize = 100;
        let inputs = self.inputs();
        let is_known = |name: &str| {
            self.steps.iter().map(|step| &step.found.0).any(|model| {
                let read = model.decisions.iter().flat_map(|decision| &decision.inputs).map(|(name, _)| name);
                model.inputs.iter().map(|(name, _)| name).chain(read).any(|known| **known == *name)
            })
        };
        let mut problems = Vec::new();
        for name in given.clone().filter(|name| !inputs.contains_key(name) && !is_known(name)).take(MOST) {
            let hint = nearest(name, inputs.keys().copied()).map(|near| format!("; did you mean `{near}`?"));
            let message = format!("is not an input of the decision{}", hint.unwrap_or_default());
            problems.push(InputProblem { name: name.to_owned(), code: "unknown", message });
        }
        for (name, _) in inputs.iter().filter(|(name, required)| **required && given.clone().all(|it| it != **name)) {
            let message = "is an input of the decision; give it, even if as null".to_owned();
            problems.push(InputProblem { name: (*name).to_owned(), code: "required", message });
        }
        problems
    }

    pub fn run(&self, given: &Values, setting: &Setting) -> Result<Answer, Failure> {
        let problems = self.name_problems(given.keys().map(String::as_str));
        if !problems.is_empty() {
            return Err(Failure::Input(problems));
        }
        let given: HashMap<&str, Datum> = given.iter().map(|(name, value)| (&**name, value.into())).collect();
        let mut evaluator = Evaluator::new(setting);
        let mut outcomes: Vec<Outcome> = Vec::new();
        for step in &self.steps {
            evaluator.comparing = step.decision().comparing;
            let outcome = self.scope(step, &given, &outcomes, &mut evaluator);
            let outcome = outcome.and_then(|scope| evaluate(step.decision(), &mut evaluator, scope));
            outcomes.push(outcome.map_err(|stop| step.failure(stop))?);
        }
        let last = self.steps.len() - 1;
        let step = &self.steps[last];
        let answer = answer(step.decision(), &outcomes[last]).map_err(|fault| step.failure(fault.into()))?;
        check_size(&answer.result, setting.limits.value_bytes, setting.limits.value_depth)
            .map_err(|why| Failure::Limit(format!("the result {why}")))?;
        Ok(answer)
    }

    fn scope(
        &self,
        step: &Step,
        given: &HashMap<&str, Datum>,
        outcomes: &[Outcome],
        evaluator: &mut Evaluator,
    ) -> Result<Scope, Stop> {
        let mut scope = Scope::default();
        for (name, _) in &step.decision().inputs {
            let declared = step.found.0.inputs.iter().find(|(declared, _)| declared == name);
            let of = declared.map_or(&Type::Any, |(_, of)| of);
            let value = match given.get(&**name) {
                Some(value) => of.convert(of.read(value)).ok_or_else(|| {
                    Stop::Input(name.to_string(), format!("must be {}, found {}", of.describe(), shown(value)))
                })?,
                None if is_built_in(name) => Datum::BuiltIn(name.clone()),
                None => continue,
            };
            scope = evaluator.bind(scope, name.clone(), value)?;
        }
        for (number, &place) in step.reads.iter().enumerate() {
            let (needed, outcome) = (self.steps[place].decision(), &outcomes[place]);
            if number >= step.decision().requires.len() {
                scope = evaluator.bind(scope, needed.key.clone(), outcome.result.clone())?;
                continue;
            }
            for name in &needed.variables {
                scope = evaluator.bind(scope, name.clone(), outcome.result.clone())?;
            }
            if needed.shares_outputs {
                for (name, value) in columns(needed, &outcome.rows) {
                    scope = evaluator.bind(scope, name, value)?;
                }
            }
        }
        Ok(scope)
    }
}

impl Step {
    fn decision(&self) -> &Decision {
        &self.found.0.decisions[self.found.1]
    }

    /// An output that a needed decision does not have would be null in every run.
    fn check_paths(&self, steps: &[Step]) -> Result<(), Failure> {
        let decision = self.decision();
        for ((key, span), &place) in decision.needs.iter().zip(&self.reads[decision.requires.len()..]) {
            let mut entries = decision.paths.iter().filter(|(name, _)| name == key);
            if let Some(why) = entries.find_map(|(_, entry)| steps[place].decision().path_problem(entry)) {
                let message = format!("in `{}`, {why}", decision.key);
                return Err(Failure::Definition(vec![self.found.0.error("unknown_output", *span, message)]));
            }
        }
        Ok(())
    }

    fn failure(&self, stop: Stop) -> Failure {
        let (model, decision) = (&self.found.0, self.decision());
        let at = |code, span, why: String| Failure::Run(decision.key.clone(), model.error(code, span, why).into());
        match stop {
            Stop::Input(name, message) => Failure::Input(vec![InputProblem { name, code: "type", message }]),
            Stop::Violation(span, why) => at("hit_policy", span, why),
            Stop::Fault(Fault::Limit(why)) => Failure::Limit(format!("the decision `{}` {why}", decision.name)),
            Stop::Fault(fault) => at("decision_failed", decision.span, fault.to_string()),
        }
    }
}

fn evaluate(decision: &Decision, evaluator: &mut Evaluator, scope: Scope) -> Result<Outcome, Stop> {
    let mut outcome = match &decision.table {
        Some(table) => {
            let hits = table.hits(evaluator, scope)?;
            Outcome { result: table.result(&hits.rows), rules: hits.rules, rows: hits.rows }
        }
        None => {
            let (_, result) = evaluator.define(scope, &decision.variables[0], &decision.logic)?;
            Outcome { rows: vec![vec![result.clone()]], result, rules: Vec::new() }
        }
    };
    let of = &decision.result_type;
    outcome.result = of.convert(outcome.result.clone()).ok_or_else(|| {
        Fault::Failed(format!("the result must be {}, and is {}", of.describe(), shown(&outcome.result)))
    })?;
    Ok(outcome)
}

fn gives_many(decision: &Decision) -> bool {
    decision.table.as_ref().is_some_and(|table| table.hit.gives_many())
}

fn columns(decision: &Decision, rows: &[Vec<Datum>]) -> Vec<(Name, Datum)> {
    let mut columns = Vec::new();
    for (place, name) in decision.output_names().into_iter().enumerate() {
        let mut values = rows.iter().map(|row| row[place].clone());
        columns.push((name, if gives_many(decision) { values.collect() } else { values.next().into() }));
    }
    columns
}

fn answer(decision: &Decision, outcome: &Outcome) -> Result<Answer, Fault> {
    let names = decision.output_names();
    let as_context = |row: &Vec<Datum>| Datum::Context(names.iter().cloned().zip(row.iter().cloned()).collect());
    let mut outputs = Values::new();
    for (name, value) in columns(decision, &outcome.rows) {
        outputs.insert(name.to_string(), value.to_value()?);
    }
    Ok(Answer {
        result: outcome.result.to_value()?,
        rules: outcome.rules.iter().map(|place| *place as u32 + 1).collect(),
        rows: outcome.rows.iter().map(as_context).collect::<Datum>().to_value()?,
        outputs,
        is_many: gives_many(decision),
    })
}
