//! Scripts and expressions: compiled once, and run against variables that the caller looks up.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rhai::{AST, Dynamic, ImmutableString, Scope};

use crate::load::{Defined, Purpose, load};
use crate::run::ENGINE;
use crate::run::convert::{is_unchanged, to_dynamic, to_sized_value, to_value};
use crate::run::explain::explain;
use crate::run::memory::Copies;
use crate::run::watch::{Chance, watched};
use crate::tree::{Evaluator, Expr};
use crate::value::Allowance;
use crate::{Dice, Fault, Name, Problem, RandomSource, Setting, Value, check_size};

/// The `functions` of a file, which all of its code may call. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Functions(Arc<Defined>);

impl Functions {
    pub fn compile(source: &str) -> (Functions, Vec<Problem>) {
        Functions::compile_using(source, &[])
    }

    /// `uses` names the application's functions that these, and all other code of the file, may call.
    pub fn compile_using(source: &str, uses: &[Name]) -> (Functions, Vec<Problem>) {
        match load(source, Purpose::Functions, &Defined::using(uses)) {
            Ok(loaded) if loaded.problems.is_empty() => (Functions(Arc::new(loaded.defined)), loaded.problems),
            Ok(loaded) => (Functions(Arc::new(loaded.defined.without_code())), loaded.problems),
            Err(problem) => (Functions(Arc::new(Defined::unreadable())), vec![problem]),
        }
    }

    /// Each name, with the numbers of arguments that it is defined for.
    pub fn signatures(&self) -> impl Iterator<Item = (&str, Vec<usize>)> {
        self.0.arities()
    }
}

/// One occurrence of a variable that the code does not declare itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: Name,
    /// Bytes into the source.
    pub offset: usize,
    /// Whether it looks written here, also by a method such as `push`. Only a run shows all that changes.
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
    /// Tried first. Rhai runs only if this gives up.
    direct: Option<Expr>,
    copies: Option<Arc<Copies>>,
    pub(crate) inspects_values: bool,
}

struct Variable {
    name: Name,
    /// The same name, in the form that Rhai takes without allocating.
    key: ImmutableString,
    assigned: bool,
    occurrences: usize,
}

pub(crate) type Read<'a> = &'a dyn Fn(&str) -> Option<Value>;
/// Gives what stands in for a variable, which is then not copied.
type Lend<'a> = &'a dyn Fn(&str) -> Option<Dynamic>;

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
        let (tree, direct, uses, problems, defined) = match load(source, purpose, &functions.0) {
            Ok(loaded) => {
                let tree = loaded.problems.first().map_or(Ok(loaded.tree), |problem| Err(problem.message.clone()));
                (tree, loaded.direct, loaded.uses, loaded.problems, loaded.defined)
            }
            Err(problem) => (Err(problem.message.clone()), None, Vec::new(), vec![problem], Defined::default()),
        };
        let Defined { copies, inspects_values, .. } = defined;
        let variables = variables_of(&uses);
        (Code { source: source.into(), tree, uses, variables, direct, copies, inspects_values }, problems)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// `None` if the code has problems.
    pub fn tree(&self) -> Option<&Expr> {
        self.direct.as_ref()
    }

    #[cfg(test)]
    pub(crate) fn without_tree(self) -> Code {
        Code { direct: None, ..self }
    }

    /// In the order of the source.
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    /// Gives the code's value, within the value limits. `read` gives `None` for a name that does not exist.
    pub fn evaluate(&self, setting: &Setting, read: Read) -> Result<Value, Fault> {
        if let Some(tree) = &self.direct
            && let Some(value) = Evaluator::new(setting, read, None).run(tree)
            && check_size(&value, setting.limits.value_bytes, setting.limits.value_depth).is_ok()
        {
            return Ok(value);
        }
        self.evaluate_lending(setting, read, None)
    }

    pub(crate) fn evaluate_lending(&self, setting: &Setting, read: Read, lend: Option<Lend>) -> Result<Value, Fault> {
        let Bindings(storage) = &mut Bindings::new();
        let result = self.execute(setting, read, lend, storage, &mut None)?;
        // An expression works on copies. If it changed one that it names again, it may have seen a value that the
        // variable never held.
        for (index, original) in &storage.originals {
            let Variable { name, occurrences, .. } = &self.variables[*index];
            if *occurrences > 1 && storage.scope.get(name).is_some_and(|copy| !is_unchanged(original, copy)) {
                return Err(Fault::Failed(format!("this changes `{name}` in place, which only a script can do")));
            }
        }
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

    /// Runs a script, and gives each variable that it assigns or has changed, with the value that it now has, within the
    /// value limits. The dice move on even if it fails, so that a retry does not meet the same throws.
    pub fn run(
        &self,
        setting: &Setting,
        read: Read,
        dice: &mut Dice,
        source: Option<&RandomSource>,
    ) -> Result<Vec<(Name, Value)>, Fault> {
        // A number from the application's source could not be given back if the tree gave up.
        let own_dice = if source.is_none() { Some(&mut *dice) } else { None };
        if let Some(writes) = self.run_tree(setting, read, own_dice) {
            return Ok(writes);
        }
        let Bindings(storage) = &mut Bindings::new();
        let mut chance = Some(Chance { dice: dice.clone(), source: source.cloned() });
        let outcome = self.execute(setting, read, None, storage, &mut chance);
        if let Some(chance) = chance {
            *dice = chance.dice;
        }
        drop(outcome?);
        let mut writes = Vec::new();
        let mut bytes = 0;
        for (index, original) in &storage.originals {
            let Variable { name, assigned, .. } = &self.variables[*index];
            let Some(copy) = storage.scope.get_mut(name) else { continue };
            let dynamic = copy.take().flatten();
            // Any function that is given the variable as `this` can change it, so the source does not tell.
            if !assigned && is_unchanged(original, &dynamic) {
                continue;
            }
            let (value, size) = to_sized_value(&dynamic, setting.limits.value_bytes, setting.limits.value_depth)
                .map_err(|unfit| unfit.fault(&format!("`{name}`")))?;
            // Variables that share a text in the script each get a copy of it.
            bytes += size;
            if bytes > setting.limits.memory {
                return Err(Fault::Limit("the variables that the script writes pass its memory limit".into()));
            }
            writes.push((name.clone(), value));
        }
        Ok(writes)
    }

    /// Does what `run` does, or else nothing at all.
    fn run_tree(&self, setting: &Setting, read: Read, dice: Option<&mut Dice>) -> Option<Vec<(Name, Value)>> {
        let mut evaluator = Evaluator::new(setting, read, dice.as_deref().cloned());
        evaluator.run(self.direct.as_ref()?)?;
        let mut writes = evaluator.written;
        // An assignment that did not run counts too, as it does in Rhai.
        for Variable { name, .. } in self.variables.iter().filter(|variable| variable.assigned) {
            if !writes.iter().any(|(written, _)| written == name) {
                writes.extend(read(name).map(|value| (name.clone(), value)));
            }
        }
        writes.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let limits = &setting.limits;
        let mut allowance = Allowance::new(limits.value_bytes.min(limits.memory), limits.value_depth);
        for (_, value) in &writes {
            allowance.spend_on(value, 0).ok()?;
        }
        if let (Some(dice), Some(thrown)) = (dice, evaluator.dice) {
            *dice = thrown;
        }
        Some(writes)
    }

    /// Leaves in `scope` the outer variables alone, as the code left them.
    fn execute(
        &self,
        setting: &Setting,
        read: Read,
        lend: Option<Lend>,
        Storage { scope, originals }: &mut Storage,
        chance: &mut Option<Chance>,
    ) -> Result<Dynamic, Fault> {
        let tree = self.tree.as_ref().map_err(|problem| Fault::Failed(problem.clone()))?;
        let mut bytes = 0;
        for (index, variable) in self.variables.iter().enumerate() {
            if let Some(lent) = lend.and_then(|lend| lend(&variable.name)) {
                scope.push_dynamic(variable.key.clone(), lent);
                continue;
            }
            // A name that does not exist is an error only if the run comes to it.
            if let Some(value) = read(&variable.name) {
                scope.push_dynamic(variable.key.clone(), to_dynamic(&value, &mut bytes));
                originals.push((index, value));
            }
            if bytes > setting.limits.memory {
                return Err(Fault::Limit("the variables that the script uses pass its memory limit".into()));
            }
        }
        let outer = scope.len();
        let result = watched(setting, chance, bytes, self.copies.clone(), || {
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

fn variables_of(uses: &[Use]) -> Vec<Variable> {
    let mut variables = BTreeMap::new();
    for Use { name, assigned, .. } in uses {
        let unseen = || Variable { name: name.clone(), key: (**name).into(), assigned: false, occurrences: 0 };
        let variable = variables.entry(name).or_insert_with(unseen);
        variable.assigned |= assigned;
        variable.occurrences += 1;
    }
    variables.into_values().collect()
}

/// The variables of one run. Their storage is handed on to the thread's next run, which then allocates none.
struct Bindings(Storage);

#[derive(Default)]
struct Storage {
    /// The copies that the code works on.
    scope: Scope<'static>,
    /// What they were copied from, each with its index in [`Code::variables`].
    originals: Vec<(usize, Value)>,
}

thread_local! {
    static SPARE_STORAGE: Cell<Option<Storage>> = const { Cell::new(None) };
}

impl Bindings {
    fn new() -> Bindings {
        Bindings(SPARE_STORAGE.take().unwrap_or_default())
    }
}

impl Drop for Bindings {
    fn drop(&mut self) {
        self.0.scope.clear();
        self.0.originals.clear();
        SPARE_STORAGE.set(Some(std::mem::take(&mut self.0)));
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.source).finish()
    }
}
