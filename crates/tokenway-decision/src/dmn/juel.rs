//! A cell in JUEL, as Camunda 7 and Flowable allow. It runs as it would in an imported process.

use std::sync::Arc;

use tokenway_feel::{Datum, Evaluator, Expr, Extension, FreeNames, Role, Scope};
use tokenway_script::{Code, Fault, Functions, Name};
use tokenway_translate::Language;

/// What a run of Rhai costs, in FEEL's operations.
const COST: usize = 100;

#[derive(Debug)]
struct Juel {
    code: Code,
    /// What it calls the input of its cell.
    subject: Option<Name>,
}

pub(super) fn expression(text: &str, subject: Option<Name>) -> Result<Expr, String> {
    let whole = if text.contains("${") || text.contains("#{") { text.to_owned() } else { format!("${{{text}}}") };
    let rhai = tokenway_translate::expression(Language::Juel, &whole, &|_| None)?;
    let (functions, _) = Functions::compile(&tokenway_translate::helpers(&rhai, ""));
    let (code, problems) = Code::expression(&rhai, &functions);
    match problems.into_iter().next() {
        Some(problem) => Err(problem.message),
        None => Ok(Expr::Extension(Arc::new(Juel { code, subject }))),
    }
}

impl Juel {
    fn feel_name<'n>(&self, name: &'n str) -> &'n str {
        if self.subject.as_deref() == Some(name) { "?" } else { name }
    }
}

impl Extension for Juel {
    fn evaluate(&self, evaluator: &mut Evaluator, scope: Scope) -> Result<Datum, Fault> {
        evaluator.spend(COST)?;
        let read = |name: &str| evaluator.lookup(scope, self.feel_name(name))?.to_value().ok();
        Ok((&self.code.evaluate(evaluator.setting, &read)?).into())
    }

    fn free_names(&self, found: &mut FreeNames) {
        for used in self.code.uses() {
            found.add(&self.feel_name(&used.name).into(), Role::Read);
        }
    }
}
