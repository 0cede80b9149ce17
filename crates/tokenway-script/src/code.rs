//! Scripts and expressions: compiled once, and run against variables that the caller looks up.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rhai::{AST, Dynamic, ImmutableString, Scope};

use crate::load::{Defined, Purpose, load};
use crate::run::ENGINE;
use crate::run::convert::{to_dynamic, to_value};
use crate::run::explain::explain;
use crate::run::watch::{Chance, give_back_memory, watched};
use crate::simple::Simple;
use crate::{Dice, Fault, Name, Problem, RandomSource, Setting, Value};

/// The `functions` of a file, which all of its code may call. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Functions(Arc<Defined>);

impl Functions {
    pub fn compile(source: &str) -> (Functions, Vec<Problem>) {
        match load(source, Purpose::Functions, &Defined::default()) {
            Ok(loaded) if loaded.problems.is_empty() => (Functions(Arc::new(loaded.defined)), loaded.problems),
            Ok(loaded) => (Functions(Arc::new(loaded.defined.without_code())), loaded.problems),
            Err(problem) => (Functions(Arc::new(Defined::unreadable())), vec![problem]),
        }
    }
}

/// One occurrence of a variable that the code does not declare itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: Name,
    /// Bytes into the source.
    pub offset: usize,
    /// Whether it may be written here, also by a method such as `push`.
    pub assigned: bool,
}

/// A compiled script or expression.
pub struct Code {
    source: Box<str>,
    /// Or the first of its problems.
    tree: Result<AST, String>,
    uses: Vec<Use>,
    /// Each name of `uses`, once. Only these are looked up and copied for a run.
    variables: Vec<Variable>,
    simple: Option<Simple>,
}

struct Variable {
    name: Name,
    /// The same name, in the form that Rhai takes without allocating.
    key: ImmutableString,
    assigned: bool,
}

type Read<'a> = &'a dyn Fn(&str) -> Option<Value>;

impl Code {
    /// Compiles code that gives a value, and cannot assign, draw or raise. With problems, it fails when run.
    pub fn expression(source: &str, functions: &Functions) -> (Code, Vec<Problem>) {
        Code::compile(source, Purpose::Expression, functions)
    }

    /// Compiles code that may assign, draw and raise. With problems, it fails when run.
    pub fn script(source: &str, functions: &Functions) -> (Code, Vec<Problem>) {
        Code::compile(source, Purpose::Script, functions)
    }

    fn compile(source: &str, purpose: Purpose, functions: &Functions) -> (Code, Vec<Problem>) {
        let (tree, uses, problems) = match load(source, purpose, &functions.0) {
            Ok(loaded) => {
                let tree = loaded.problems.first().map_or(Ok(loaded.tree), |problem| Err(problem.message.clone()));
                (tree, loaded.uses, loaded.problems)
            }
            Err(problem) => (Err(problem.message.clone()), Vec::new(), vec![problem]),
        };
        let mut names = BTreeMap::<&Name, bool>::new();
        for found in &uses {
            *names.entry(&found.name).or_default() |= found.assigned;
        }
        let variables = names
            .into_iter()
            .map(|(name, assigned)| Variable { name: name.clone(), key: (**name).into(), assigned })
            .collect();
        let variable = |word: &str| uses.iter().find(|found| *found.name == *word).map(|found| found.name.clone());
        let simple = tree.as_ref().ok().and_then(|_| Simple::of(source, variable));
        (Code { source: source.into(), tree, uses, variables, simple }, problems)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// In the order of the source.
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    /// Gives the code's value, within the value limits. `read` gives `None` for a name that does not exist.
    pub fn evaluate(&self, setting: &Setting, read: Read) -> Result<Value, Fault> {
        if let Some(value) = self.simple.as_ref().filter(|it| it.target.is_none()).and_then(|it| it.evaluate(read)) {
            return Ok(value);
        }
        let result = self.execute(setting, read, &mut Bindings::new().0, &mut None)?;
        to_value(&result, setting.limits.value_bytes, setting.limits.value_depth)
            .map_err(|unfit| unfit.fault("the result"))
    }

    /// Evaluates a condition.
    pub fn test(&self, setting: &Setting, read: Read) -> Result<bool, Fault> {
        let value = self.evaluate(setting, read)?;
        value
            .as_bool()
            .ok_or_else(|| Fault::Failed(format!("a condition must be true or false, found {}", value.kind())))
    }

    /// Runs a script, and gives each variable that it may have assigned with the value that it now has, within the
    /// value limits. The dice move on even if it fails, so that a retry does not meet the same throws.
    pub fn run(
        &self,
        setting: &Setting,
        read: Read,
        dice: &mut Dice,
        source: Option<&RandomSource>,
    ) -> Result<Vec<(Name, Value)>, Fault> {
        if let Some(simple @ Simple { target: Some(target), .. }) = &self.simple
            && let Some(value) = simple.evaluate(read).filter(|_| read(target).is_some())
        {
            return Ok(vec![(target.clone(), value)]);
        }
        let Bindings(scope) = &mut Bindings::new();
        let mut chance = Some(Chance { dice: dice.clone(), source: source.cloned() });
        let outcome = self.execute(setting, read, scope, &mut chance);
        if let Some(chance) = chance {
            *dice = chance.dice;
        }
        drop(outcome?);
        let mut writes = Vec::new();
        for Variable { name, .. } in self.variables.iter().filter(|variable| variable.assigned) {
            let Some(dynamic) = scope.get_mut(name).map(|dynamic| dynamic.take().flatten()) else { continue };
            let value = to_value(&dynamic, setting.limits.value_bytes, setting.limits.value_depth);
            writes.push((name.clone(), value.map_err(|unfit| unfit.fault(&format!("`{name}`")))?));
        }
        Ok(writes)
    }

    /// Leaves in `scope` the outer variables alone, as the code left them.
    fn execute(
        &self,
        setting: &Setting,
        read: Read,
        scope: &mut Scope,
        chance: &mut Option<Chance>,
    ) -> Result<Dynamic, Fault> {
        let tree = self.tree.as_ref().map_err(|problem| Fault::Failed(problem.clone()))?;
        let mut bytes = 0;
        for variable in &self.variables {
            // A name that does not exist is an error only if the run comes to it.
            if let Some(value) = read(&variable.name) {
                scope.push_dynamic(variable.key.clone(), to_dynamic(&value, &mut bytes));
            }
            if bytes > setting.limits.memory {
                return Err(Fault::Limit("the variables that the script uses pass its memory limit".into()));
            }
        }
        let outer = scope.len();
        let result = watched(setting, chance, bytes, || {
            // Some arithmetic at the very ends of the number ranges panics inside the libraries.
            match catch_unwind(AssertUnwindSafe(|| ENGINE.eval_ast_with_scope::<Dynamic>(scope, tree))) {
                Ok(result) => result.map(Dynamic::flatten).map_err(|error| explain(&error, &self.source)),
                Err(_) => Err(Fault::Failed("a built-in function could not work with the values it was given".into())),
            }
        });
        scope.rewind(outer);
        result
    }
}

/// The variables of one run. Their storage is handed on to the thread's next run, which then allocates none.
struct Bindings(Scope<'static>);

thread_local! {
    static SPARE_SCOPE: Cell<Option<Scope<'static>>> = const { Cell::new(None) };
}

impl Bindings {
    fn new() -> Bindings {
        Bindings(SPARE_SCOPE.take().unwrap_or_default())
    }
}

impl Drop for Bindings {
    fn drop(&mut self) {
        self.0.clear();
        give_back_memory();
        SPARE_SCOPE.set(Some(std::mem::take(&mut self.0)));
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.source).finish()
    }
}
