//! The decisions of one file.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokenway_feel::{Comparing, Datum, Expr, FreeNames, Role, Type, is_built_in};
use tokenway_model::{Diagnostic, Severity, Source, Span};
use tokenway_script::{Name, nearest};

use crate::Table;

/// For one file, so that a table that is wrong throughout is still refused quickly.
pub(crate) const MOST_PROBLEMS: usize = 100;

#[derive(Debug)]
pub struct Model {
    pub source: Source,
    /// With DMN's business knowledge models, which only other decisions can use.
    pub decisions: Vec<Decision>,
    /// The inputs that the file declares.
    pub inputs: Vec<(Name, Type)>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Decision {
    pub key: Name,
    pub name: String,
    pub description: Option<String>,
    pub span: Span,
    pub is_knowledge: bool,
    pub logic: Expr,
    /// The same as `logic`, if that is a table.
    pub table: Option<Arc<Table>>,
    /// As written, if it is a literal expression.
    pub expression: Option<String>,
    /// What those that need it call its result. The first also names a result that has no output's name.
    pub variables: Vec<Name>,
    /// Whether they also see each output by its name, as in Camunda 7 and Flowable.
    pub shares_outputs: bool,
    pub result_type: Type,
    pub comparing: Comparing,
    /// Places in its own model.
    pub requires: Vec<usize>,
    /// The keys of decisions in other files.
    pub needs: Vec<(Name, Span)>,
    /// The names that it reads from outside. One that only a filter reads may be absent.
    pub inputs: Vec<(Name, Role)>,
    /// Each `name.entry` that it reads.
    pub paths: BTreeSet<(Name, Name)>,
    /// Why it cannot run.
    pub errors: Vec<Diagnostic>,
}

impl Model {
    /// The places of the decisions proper.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        (0..self.decisions.len()).filter(|&place| !self.decisions[place].is_knowledge)
    }

    /// By its key, or else by its name.
    pub fn find(&self, wanted: &str) -> Option<usize> {
        let by_key = self.places().find(|&place| *self.decisions[place].key == *wanted);
        by_key.or_else(|| self.places().find(|&place| self.decisions[place].name == wanted))
    }

    /// Those that no other decision of the file needs.
    pub fn final_places(&self) -> Vec<usize> {
        self.places().filter(|place| self.decisions.iter().all(|other| !other.requires.contains(place))).collect()
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.decisions.iter().flat_map(|decision| &decision.errors).take(MOST_PROBLEMS).chain(&self.warnings)
    }

    pub(crate) fn error(&self, code: &str, span: Span, message: impl AsRef<str>) -> Diagnostic {
        self.source.diagnostic(Severity::Error, code, span, message)
    }

    /// An input whose column holds dates is a date in every other cell too.
    fn adopt_types_of_columns(&mut self) {
        let tables = self.decisions.iter().filter_map(|decision| decision.table.as_ref());
        for input in tables.flat_map(|table| &table.inputs).filter(|input| input.of.is_temporal()) {
            let Expr::Name(name) = &input.value.parsed else { continue };
            match self.inputs.iter_mut().find(|(declared, _)| declared == name) {
                Some((_, of @ Type::Any)) => *of = input.of.clone(),
                Some(_) => {}
                None => self.inputs.push((name.clone(), input.of.clone())),
            }
        }
    }

    /// Works out each decision's inputs: the names in it that nothing it needs provides. Where `allows_wrong_calls`,
    /// a call with the wrong arguments is null, as DMN says. An engine's file may mean a function of that engine's.
    pub(crate) fn resolve_names(&mut self, allows_wrong_calls: bool) {
        self.adopt_types_of_columns();
        for place in 0..self.decisions.len() {
            let decision = &self.decisions[place];
            let mut provided: Vec<Name> = decision.needs.iter().map(|(key, _)| key.clone()).collect();
            provided.extend(decision.requires.iter().flat_map(|&other| self.decisions[other].provides()));
            if decision.is_knowledge {
                provided.extend(decision.variables.iter().cloned());
            }
            let found = FreeNames::of(&decision.logic);
            let (mut inputs, mut problems) = (Vec::new(), Vec::new());
            for (name, role) in found.names.into_iter().filter(|(name, _)| !provided.contains(name)) {
                if role == Role::Called {
                    problems.push((Severity::Error, "unknown_function", FreeNames::unknown_function(&name)));
                } else if is_built_in(&name) && allows_wrong_calls && self.inputs.iter().all(|it| it.0 != name) {
                    // It may be the function itself, as a value.
                    inputs.push((name, Role::InFilter));
                } else {
                    inputs.push((name, role));
                }
            }
            for (_, message) in found.wrong_calls.into_iter().filter(|(name, _)| !provided.contains(name)) {
                let severity = if allows_wrong_calls { Severity::Warning } else { Severity::Error };
                problems.push((severity, "wrong_arguments", message));
            }
            let span = decision.span;
            self.decisions[place].inputs = inputs;
            self.decisions[place].paths = found.paths;
            for (severity, code, message) in problems.into_iter().take(MOST_PROBLEMS) {
                let found = self.source.diagnostic(severity, code, span, message);
                if severity == Severity::Error {
                    self.decisions[place].errors.push(found);
                } else if self.warnings.len() < MOST_PROBLEMS {
                    self.warnings.push(found);
                }
            }
        }
    }
}

impl Decision {
    pub(crate) fn new(key: &str, span: Span) -> Decision {
        Decision {
            key: key.into(),
            name: key.to_owned(),
            description: None,
            span,
            is_knowledge: false,
            logic: Expr::Constant(Default::default()),
            table: None,
            expression: None,
            variables: vec![key.into()],
            shares_outputs: false,
            result_type: Type::Any,
            comparing: Comparing::Standard,
            paths: BTreeSet::new(),
            requires: Vec::new(),
            needs: Vec::new(),
            inputs: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(crate) fn set_table(&mut self, table: Table) {
        let table = Arc::new(table);
        self.logic = Expr::Extension(table.clone());
        self.table = Some(table);
    }

    pub fn output_names(&self) -> Vec<Name> {
        let name = |name: &Name| if name.is_empty() { &self.variables[0] } else { name }.clone();
        match &self.table {
            Some(table) => table.outputs.iter().map(|output| name(&output.name)).collect(),
            None => vec![self.variables[0].clone()],
        }
    }

    /// Why `key.entry` is always null, if that is known.
    pub(crate) fn path_problem(&self, entry: &Name) -> Option<String> {
        let (key, mut names) = (&self.key, self.output_names());
        match (&self.table, &self.logic) {
            (Some(table), _) if names.len() == 1 => {
                let mut cells = table.rules.iter().map(|rule| &rule.outputs[0].parsed);
                let is_plain = |cell: &Expr| {
                    matches!(cell.constant(), Some(Datum::Null | Datum::Bool(_) | Datum::Number(_) | Datum::Text(_)))
                };
                let may_have_it =
                    |cell: &Expr| matches!(cell, Expr::Context(_)) || (!is_plain(cell) && names[0] != *entry);
                return (!cells.any(may_have_it)).then(|| {
                    format!("`{key}` has one output, which is its result; write `{key}` for `{key}.{entry}`")
                });
            }
            (Some(_), _) => {}
            (None, Expr::Context(entries)) => names = entries.iter().map(|(name, _)| name.clone()).collect(),
            (None, _) => return None,
        }
        if names.contains(entry) {
            return None;
        }
        let hint = nearest(entry, names.iter().map(|name| &**name)).map(|near| format!("; did you mean `{near}`?"));
        Some(format!("`{key}` has no output `{entry}`{}", hint.unwrap_or_default()))
    }

    fn provides(&self) -> Vec<Name> {
        let outputs = if self.shares_outputs { self.output_names() } else { Vec::new() };
        [self.variables.clone(), outputs].concat()
    }
}

/// A key is part of file names and of addresses.
pub(crate) fn key_problem(key: &str) -> Option<&'static str> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let is_valid = key.len() <= 200 && key.split('.').all(|part| !part.is_empty() && part.chars().all(is_allowed));
    (!is_valid).then_some("a decision's key has up to 200 letters, digits, `_`, `-`, and single dots between them")
}
