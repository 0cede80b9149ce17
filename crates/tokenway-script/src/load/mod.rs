//! Loading code: it is parsed, checked for what can be known without running it, and given its guards.

mod library;
mod rewrite;
mod switch;
mod syntax;
mod translate;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rhai::{AST, ImmutableString, Module, Token};

pub(crate) use library::is_built_in;
pub use syntax::{NameError, is_variable_name};

use crate::run::memory::Copies;
use crate::text::excerpt;
use crate::tree::Expr;
use crate::{Name, Problem, Use, nearest};
use library::{ADDED_LATER, BUILT_IN, LEFT_OUT, WITH_EFFECTS, later_arity};
use rewrite::Site;
use syntax::Syntax;
use translate::{Translated, Translator};
use walk::{Access, Body, Call, CallStyle, Occurrence, Walk};

/// Suggestions cost time, and whoever has this many mistakes needs no more of them.
const MAX_SUGGESTIONS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Functions,
    Script,
    Expression,
}

/// What callers need to know of the functions of one name.
#[derive(Debug, Default)]
struct Signature {
    arities: BTreeSet<usize>,
    /// The built-in function, reached from this one, that only a script may call.
    effect: Option<&'static str>,
}

/// The functions that a piece of code defines.
#[derive(Debug, Default)]
pub(crate) struct Defined {
    module: Arc<Module>,
    /// The same as trees. Only for the file's `functions`.
    translated: Translated,
    signatures: BTreeMap<ImmutableString, Signature>,
    /// The application's functions that the file declares.
    declared: Arc<BTreeSet<Name>>,
    has_captures: bool,
    pub copies: Option<Arc<Copies>>,
    /// It could tell a [`Tally`](crate::Tally) from the list that it stands for.
    pub inspects_values: bool,
    /// They could not be parsed, so a call of an unknown function may well be a call of one of them.
    is_unreadable: bool,
}

impl Defined {
    pub fn using(declared: &[Name]) -> Defined {
        Defined { declared: Arc::new(declared.iter().cloned().collect()), ..Defined::default() }
    }

    pub fn arities(&self) -> impl Iterator<Item = (&str, Vec<usize>)> {
        self.signatures.iter().map(|(name, signature)| (name.as_str(), signature.arities.iter().copied().collect()))
    }

    pub fn unreadable() -> Defined {
        Defined { is_unreadable: true, ..Defined::default() }
    }

    /// For functions with problems: they have no guards, so calls of them can be checked but not run.
    pub fn without_code(self) -> Defined {
        Defined { module: Arc::default(), translated: Translated::new(), ..self }
    }
}

/// Whether `uses` can declare a function of this name.
pub fn is_function_name(name: &str) -> bool {
    is_variable_name(name).is_ok() && !LEFT_OUT.contains(&name) && !WITH_EFFECTS.contains(&name)
}

pub(crate) struct Loaded {
    pub tree: AST,
    /// Our own tree of a script or expression that has no problems.
    pub direct: Option<Expr>,
    pub defined: Defined,
    pub uses: Vec<Use>,
    pub problems: Vec<Problem>,
}

/// `shared` holds the file's `functions`. An error means that the code could not even be parsed.
pub(crate) fn load(source: &str, purpose: Purpose, shared: &Defined) -> Result<Loaded, Problem> {
    let syntax = Syntax::parse(source)?;
    let named = || syntax.tree.iter_fn_def().filter(|function| !walk::is_closure(&function.name));
    let mut signatures = BTreeMap::<_, Signature>::new();
    for function in named() {
        signatures.entry(function.name.clone()).or_default().arities.insert(function.params.len());
    }

    let is_named_function = |name: &str| {
        signatures.contains_key(name) || shared.signatures.contains_key(name) || shared.declared.contains(name)
    };
    let mut walk = Walk::new(&syntax.tree, &is_named_function);
    let main = walk.body(&[], syntax.tree.statements());
    let functions: Vec<_> = named().map(|f| (&f.name, walk.body(&f.params, &walk::statements_of(f)))).collect();
    let Walk { mut sites, plain_assignments, keys, mut copies, .. } = walk;
    if let Some(shared) = &shared.copies {
        walk::merge_copies(&mut copies, shared);
    }
    let copies = if copies.is_empty() { None } else { Some(Arc::new(copies)) };
    let inspects_values = shared.inspects_values || syntax.tokens.iter().any(|(token, _)| inspects_values(token));
    trace_effects(&mut signatures, &functions, shared);

    let mut review =
        Review { syntax: &syntax, own: &signatures, shared, keys, problems: Vec::new(), renamed_calls: Vec::new() };
    review.problems.extend(syntax.inexact_numbers());
    review.main(&main, purpose);
    functions.iter().for_each(|(name, body)| review.function(name, body));
    let Review { mut problems, renamed_calls, .. } = review;
    problems.sort_by_key(|problem| problem.offset);

    let has_captures = sites.iter().any(|site| matches!(site, Site::Capture(_)));
    if has_captures || shared.has_captures {
        sites.extend(plain_assignments.into_iter().map(Site::Assignment));
    }
    sites.extend(renamed_calls);
    let mut uses: Vec<_> = main.variables.iter().map(|variable| use_of(variable, purpose, &syntax)).collect();
    uses.sort_by_key(|found| found.offset);
    let tree = if sites.is_empty() || !problems.is_empty() {
        syntax.tree.clone()
    } else {
        syntax::parse_guarded(&rewrite::guarded(source, &syntax, &sites))?
    };
    let module = if tree.has_functions() {
        let shared = AST::new([], shared.module.clone());
        Arc::new(Module::from(shared.iter_fn_def().chain(tree.iter_fn_def()).cloned()))
    } else {
        shared.module.clone()
    };
    let tree = AST::new(tree.statements().iter().cloned(), module.clone());

    let count_functions = |name: &str| {
        let of_file = signatures.get(name).into_iter().chain(shared.signatures.get(name));
        of_file.map(|signature| signature.arities.len()).sum::<usize>() + usize::from(shared.declared.contains(name))
    };
    let translator = Translator::new(&syntax, &shared.translated, &count_functions);
    let (direct, translated) = match purpose {
        _ if !problems.is_empty() => (None, Translated::new()),
        Purpose::Functions => (None, translator.functions()),
        Purpose::Script | Purpose::Expression => (Some(translator.code()), Translated::new()),
    };
    let (declared, is_unreadable) = (shared.declared.clone(), false);
    let defined =
        Defined { module, translated, signatures, declared, has_captures, copies, inspects_values, is_unreadable };
    Ok(Loaded { tree, direct, defined, uses, problems })
}

fn inspects_values(token: &Token) -> bool {
    match token {
        Token::Try => true,
        Token::Identifier(word) | Token::Reserved(word) => {
            matches!(word.as_str(), "this" | "type_of" | "print" | "debug")
        }
        _ => false,
    }
}

fn use_of(variable: &Occurrence, purpose: Purpose, syntax: &Syntax) -> Use {
    let assigned = purpose == Purpose::Script && variable.access != Access::Read;
    Use { name: variable.name.as_str().into(), offset: syntax.offset(variable.at), assigned }
}

fn effect_of(name: &str, own: &BTreeMap<ImmutableString, Signature>, shared: &Defined) -> Option<&'static str> {
    let built_in = WITH_EFFECTS.iter().copied().find(|effect| *effect == name);
    built_in.or_else(|| own.get(name)?.effect).or_else(|| shared.signatures.get(name)?.effect)
}

/// Marks each function from which `random` or `raise` can be reached.
fn trace_effects(
    own: &mut BTreeMap<ImmutableString, Signature>,
    functions: &[(&ImmutableString, Body)],
    shared: &Defined,
) {
    let mut callers = BTreeMap::<&str, Vec<&str>>::new();
    for (name, body) in functions {
        body.calls.iter().for_each(|call| callers.entry(&call.name).or_default().push(name));
    }
    let mut reached: Vec<_> = callers.keys().filter_map(|name| Some((*name, effect_of(name, own, shared)?))).collect();
    while let Some((name, effect)) = reached.pop() {
        for caller in callers.remove(name).unwrap_or_default() {
            own.entry(caller.into()).or_default().effect.get_or_insert(effect);
            reached.push((caller, effect));
        }
    }
}

/// Turns what the walk found into problems.
struct Review<'a> {
    syntax: &'a Syntax,
    own: &'a BTreeMap<ImmutableString, Signature>,
    shared: &'a Defined,
    keys: BTreeSet<ImmutableString>,
    problems: Vec<Problem>,
    renamed_calls: Vec<Site>,
}

impl Review<'_> {
    fn report(&mut self, at: rhai::Position, code: &'static str, message: String) {
        self.problems.push(Problem { offset: self.syntax.offset(at), code, message });
    }

    fn main(&mut self, body: &Body, purpose: Purpose) {
        body.calls.iter().for_each(|call| self.call(call));
        match (purpose, self.syntax.tree.statements().first()) {
            (Purpose::Functions, Some(statement)) => {
                let message = "`functions` can hold only definitions, such as `fn double(x) { x * 2 }`";
                self.report(statement.position(), "script_syntax", message.into());
            }
            (Purpose::Expression, None) => {
                self.report(rhai::Position::START, "script_syntax", "expected an expression, found nothing".into());
            }
            (Purpose::Expression, Some(_)) => self.expression(body),
            _ => {}
        }
    }

    fn expression(&mut self, body: &Body) {
        for Occurrence { name, at, access } in &body.variables {
            let name = excerpt(name);
            let message = match access {
                Access::Assigned => format!("only a script can assign to `{name}`; to compare, write `==`"),
                Access::Changed { by } => format!("`{by}` changes `{name}` in place, which only a script can do"),
                Access::Read | Access::Lent => continue,
            };
            self.report(*at, "not_an_expression", message);
        }
        for Call { name, at, .. } in &body.calls {
            if let Some(effect) = effect_of(name, self.own, self.shared) {
                let route = if name == effect { String::new() } else { format!(", and `{}` calls it", excerpt(name)) };
                self.report(*at, "not_an_expression", format!("only a script can call `{effect}`{route}"));
            }
        }
    }

    fn function(&mut self, function: &str, body: &Body) {
        body.calls.iter().for_each(|call| self.call(call));
        for Occurrence { name, at, .. } in &body.variables {
            let (function, name) = (excerpt(function), excerpt(name));
            let message = format!("the function `{function}` sees only its arguments, and `{name}` is not one of them");
            self.report(*at, "unknown_variable", message);
        }
    }

    fn call(&mut self, Call { name, at, style }: &Call) {
        let signatures = self.own.get(name).into_iter().chain(self.shared.signatures.get(name));
        let arities: BTreeSet<usize> = signatures.flat_map(|signature| signature.arities.iter().copied()).collect();
        let quoted = excerpt(name);
        // The file's own function wins over the application's. That wins over a built-in one, which may be newer.
        let is_applications = arities.is_empty() && self.shared.declared.contains(name.as_str());
        let is_later = arities.is_empty() && ADDED_LATER.contains(&name.as_str());
        let message = match style {
            _ if LEFT_OUT.contains(&name.as_str()) => format!("`{name}` is not available in scripts"),
            _ if name == "Fn" => "`Fn` takes the name of one of your functions, written out in quotes".into(),
            CallStyle::Sharing => format!("a function sees only its arguments; call `{quoted}` without the `!`"),
            CallStyle::Passed if is_applications => {
                format!(
                    "`{quoted}` is in `uses`, and cannot be passed by name; write a closure, such as |x| {quoted}(x)"
                )
            }
            CallStyle::Method if is_applications && self.keys.contains(name) => {
                format!("`{quoted}` is both in `uses` and a map's key; call the application's as `{quoted}(...)`")
            }
            _ if is_applications => return self.renamed_calls.push(Site::ApplicationCall(*at)),
            CallStyle::Passed if is_built_in(name) || is_later => {
                format!("`{name}` is built in, and cannot be passed by name; write a closure, such as |x| {name}(x)")
            }
            _ if is_built_in(name) || self.shared.is_unreadable => return,
            CallStyle::Method if self.keys.contains(name) => return,
            CallStyle::Plain { arguments } if is_later && *arguments != later_arity(name) => {
                let expected = if later_arity(name) == 1 { "1 argument" } else { "2 arguments" };
                format!("`{name}` takes {expected}, not {arguments}")
            }
            _ if is_later => return self.renamed_calls.push(Site::LaterCall(*at)),
            CallStyle::Plain { .. } if arities.is_empty() => {
                let suggestion = self.suggestion(name);
                let joint = if suggestion.is_empty() { "; if" } else { " If" };
                format!(
                    "there is no function `{quoted}`{suggestion}{joint} it is the application's, add `uses: [{quoted}]`"
                )
            }
            _ if arities.is_empty() => format!("there is no function `{quoted}`{}", self.suggestion(name)),
            CallStyle::Plain { arguments } if !arities.contains(arguments) => {
                let expected = arities.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
                let noun = if expected == "1" { "argument" } else { "arguments" };
                format!("`{quoted}` takes {expected} {noun}, not {arguments}")
            }
            _ => return,
        };
        self.report(*at, "unknown_function", message);
    }

    fn suggestion(&self, name: &str) -> String {
        let own = self.own.keys().chain(self.shared.signatures.keys()).map(ImmutableString::as_str);
        let declared = self.shared.declared.iter().map(|name| &**name);
        let known = own.chain(declared).chain(BUILT_IN.iter().map(String::as_str)).chain(ADDED_LATER.iter().copied());
        let near = (self.problems.len() < MAX_SUGGESTIONS).then(|| nearest(name, known)).flatten();
        near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
    }
}
