//! Runs a process's code where only some variables are known.

use tokenway_model::Template;
use tokenway_script::tree::{BuiltIn, Expr};
use tokenway_script::{Code, Dice, Fault, Name, ScriptLimits, Setting, Timestamp, Value};

use super::Known;

/// Longer code, and a larger value, counts as unknown. That bounds the cost of a step.
const MOST_CODE_BYTES: usize = 2_000;
pub(super) const MOST_VALUE_BYTES: usize = 1_000;
const OPERATIONS_PER_RUN: u64 = 500;

/// Why code gave no result.
pub(super) enum Stop {
    CannotTell,
    /// It fails, because this variable is null.
    Null(Name),
    /// It fails for another reason.
    Fails,
}

pub(super) struct Desk {
    setting: Setting,
}

impl Desk {
    pub fn new() -> Option<Desk> {
        let limits = ScriptLimits {
            operations: OPERATIONS_PER_RUN,
            memory: 1 << 20,
            value_bytes: MOST_VALUE_BYTES,
            ..ScriptLimits::default()
        };
        // No code that reads the clock is run.
        Some(Desk { setting: Setting::new("2000-01-01T00:00:00Z".parse::<Timestamp>().ok()?, limits) })
    }

    pub fn test(&self, code: &Code, known: &Known) -> Result<bool, Stop> {
        attempt(code, known, |known| code.test(&self.setting, &|name| known.get(name).cloned()))
    }

    pub fn evaluate(&self, code: &Code, known: &Known) -> Result<Value, Stop> {
        attempt(code, known, |known| code.evaluate(&self.setting, &|name| known.get(name).cloned()))
    }

    pub fn run(&self, code: &Code, known: &Known) -> Result<Vec<(Name, Value)>, Stop> {
        let run =
            |known: &Known| code.run(&self.setting, &|name| known.get(name).cloned(), &mut Dice::from_seed(0), None);
        attempt(code, known, run)
    }

    pub fn template(&self, template: &Template, known: &Known) -> Option<Value> {
        if !template.code().into_iter().all(is_predictable) {
            return None;
        }
        template.evaluate(&self.setting, &|name| known.get(name).cloned()).ok()
    }
}

/// An unknown variable is left out, which makes the code fail only if the run comes to it.
fn attempt<T>(code: &Code, known: &Known, run: impl Fn(&Known) -> Result<T, Fault>) -> Result<T, Stop> {
    if !is_predictable(code) {
        return Err(Stop::CannotTell);
    }
    let message = match run(known) {
        Ok(result) => return Ok(result),
        Err(Fault::Failed(message)) => message,
        Err(Fault::Limit(_) | Fault::Raised(_)) => return Err(Stop::CannotTell),
    };
    let names = || code.uses().iter().map(|used| &used.name);
    if names().any(|name| !known.contains_key(name)) && !mentions_null(&message) {
        return Err(Stop::CannotTell);
    }
    // A null is to blame if another value in its place gets the code past this failure.
    let is_to_blame = |name: &&Name| {
        [Value::Integer(1), Value::Bool(true), Value::from("a")].into_iter().any(|value| {
            let mut other = known.clone();
            other.insert((*name).clone(), value);
            !matches!(run(&other), Err(Fault::Failed(again)) if again == message)
        })
    };
    match names().filter(|name| known.get(*name).is_some_and(Value::is_null)).find(is_to_blame) {
        Some(name) if mentions_null(&message) => Err(Stop::Null(name.clone())),
        _ if names().all(|name| known.contains_key(name)) => Err(Stop::Fails),
        _ => Err(Stop::CannotTell),
    }
}

fn mentions_null(message: &str) -> bool {
    message.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "null")
}

/// Whether its result depends on nothing but its variables.
pub(super) fn is_predictable(code: &Code) -> bool {
    let may_vary = |part: &&Expr| {
        matches!(
            part,
            Expr::Opaque | Expr::Call(..) | Expr::Each(..) | Expr::BuiltIn(BuiltIn::Random | BuiltIn::User, _)
        )
    };
    code.source().len() <= MOST_CODE_BYTES && code.tree().is_some_and(|tree| !parts(tree).iter().any(may_vary))
}

/// An expression and all that is inside it.
pub(super) fn parts(tree: &Expr) -> Vec<&Expr> {
    let (mut all, mut next) = (vec![tree], 0);
    while let Some(&part) = all.get(next) {
        all.extend(part.children());
        next += 1;
    }
    all
}
