//! One pass over parsed code, which finds the variables that it uses, the functions that it calls, and the places that
//! need a guard. Rhai's own walk knows nothing of scopes, and skips parts of the tree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rhai::{
    AST, ASTNode, BinaryExpr, Expr, FnCallExpr, FnPtr, ImmutableString, Module, OpAssignment, Position, ScriptFuncDef,
    Stmt, Token,
};

use super::library::{CHANGING, COLLECTING, TAKING_FUNCTIONS, TESTING};
use super::rewrite::Site;
use crate::Period;
use crate::run::memory::Copies;

#[derive(Clone, PartialEq)]
pub(super) enum Access {
    Read,
    /// Passed to something that may or may not change it.
    Lent,
    Changed {
        by: ImmutableString,
    },
    Assigned,
}

/// A variable that the code does not declare.
pub(super) struct Occurrence {
    pub name: ImmutableString,
    pub at: Position,
    pub access: Access,
}

#[derive(PartialEq)]
pub(super) enum CallStyle {
    Plain {
        arguments: usize,
    },
    Method,
    /// Named, to be called by something else.
    Passed,
    /// `name!(...)`, which shares the caller's variables.
    Sharing,
}

pub(super) struct Call {
    pub name: ImmutableString,
    pub at: Position,
    pub style: CallStyle,
}

/// What was found in the top-level statements, or in one named function. Closures count where they are written.
#[derive(Default)]
pub(super) struct Body {
    pub variables: Vec<Occurrence>,
    pub calls: Vec<Call>,
}

pub(super) struct Walk<'a> {
    closures: BTreeMap<&'a str, &'a Arc<ScriptFuncDef>>,
    is_named_function: &'a dyn Fn(&str) -> bool,
    locals: Vec<ImmutableString>,
    body: Body,
    /// Whether the closure being walked may change its `this`.
    changes_this: bool,
    pub sites: Vec<Site>,
    /// Assignments to a whole variable. They need a guard only if there are closures to chain.
    pub plain_assignments: Vec<Position>,
    /// The keys of written maps, which may hold functions to be called as methods.
    pub keys: BTreeSet<ImmutableString>,
    pub copies: Copies,
}

pub(super) fn is_closure(name: &str) -> bool {
    name.starts_with("anon$")
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a AST, is_named_function: &'a dyn Fn(&str) -> bool) -> Walk<'a> {
        Walk {
            closures: tree.iter_fn_def().filter(|f| is_closure(&f.name)).map(|f| (f.name.as_str(), f)).collect(),
            is_named_function,
            locals: Vec::new(),
            body: Body::default(),
            changes_this: false,
            sites: Vec::new(),
            plain_assignments: Vec::new(),
            keys: BTreeSet::new(),
            copies: Copies::new(),
        }
    }

    pub fn body(&mut self, parameters: &[ImmutableString], statements: &[Stmt]) -> Body {
        self.block(parameters.iter().cloned(), statements);
        std::mem::take(&mut self.body)
    }

    fn block(&mut self, declared: impl IntoIterator<Item = ImmutableString>, statements: &[Stmt]) {
        let outer = self.locals.len();
        self.locals.extend(declared);
        statements.iter().for_each(|statement| self.statement(statement));
        self.locals.truncate(outer);
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
                self.read(&flow.expr);
                self.block([], flow.body.statements());
                self.block([], flow.branch.statements());
            }
            Stmt::Switch(switch, at) => {
                self.sites.push(Site::Switch(*at));
                self.read(&switch.0);
                switch.1.expressions.iter().flat_map(|arm| [&arm.lhs, &arm.rhs]).for_each(|part| self.read(part));
            }
            Stmt::For(each, _) => {
                let (item, counter, flow) = &**each;
                self.read(&flow.expr);
                self.block(counter.iter().chain([item]).map(|local| local.name.clone()), flow.body.statements());
            }
            Stmt::TryCatch(flow, _) => {
                self.block([], flow.body.statements());
                self.block(variable_name(&flow.expr).cloned(), flow.branch.statements());
            }
            Stmt::Var(declaration, ..) => {
                self.read(&declaration.1);
                self.locals.push(declaration.0.name.clone());
            }
            Stmt::Assignment(assignment) => self.assignment(&assignment.0, &assignment.1),
            Stmt::FnCall(call, at) => self.function_call(call, *at),
            Stmt::Block(block) => self.block([], block.statements()),
            Stmt::Expr(value) | Stmt::BreakLoop(Some(value), ..) | Stmt::Return(Some(value), ..) => self.read(value),
            _ => {}
        }
    }

    fn assignment(&mut self, operator: &OpAssignment, BinaryExpr { lhs, rhs }: &BinaryExpr) {
        let at = operator.position();
        if !is_flat(rhs) {
            if variable_name(lhs).is_some() && !operator.is_op_assignment() {
                self.plain_assignments.push(at);
            } else {
                self.sites.push(Site::Assignment(at));
            }
        }
        let subtracts = matches!(operator.get_op_assignment_info(), Some((_, _, Token::MinusAssign, ..)));
        if subtracts && !is_number(rhs) {
            self.sites.push(Site::SubtractingAssignment(at));
        }
        self.expression(lhs, Access::Assigned);
        self.read(rhs);
    }

    fn read(&mut self, expression: &Expr) {
        self.expression(expression, Access::Read);
    }

    /// `access` is what happens to the variable that the expression starts from, if it starts from one.
    fn expression(&mut self, expression: &Expr, access: Access) {
        if let Some(closure) = self.closure_in(expression) {
            self.closure(closure, false);
            return;
        }
        let mut copies = Copies::new();
        count_copies(expression, &mut copies);
        merge_copies(&mut self.copies, &copies);
        match expression {
            Expr::Variable(variable, _, at) if !self.locals.contains(&variable.1) => {
                self.body.variables.push(Occurrence { name: variable.1.clone(), at: *at, access });
            }
            Expr::ThisPtr(_) => self.changes_this |= access != Access::Read,
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => {
                let access = self.links(expression).unwrap_or(access);
                self.expression(&chain.lhs, access);
            }
            Expr::Array(items, at) => self.literal(items.iter(), *at),
            Expr::Map(map, at) => {
                self.keys.extend(map.0.iter().map(|(key, _)| key.name.clone()));
                self.literal(map.0.iter().map(|(_, value)| value), *at);
            }
            Expr::InterpolatedString(parts, _) => parts.iter().for_each(|part| self.read(part)),
            Expr::And(parts, _) | Expr::Or(parts, _) | Expr::Coalesce(parts, _) => {
                parts.iter().for_each(|part| self.read(part));
            }
            Expr::Stmt(block) => self.block([], block.statements()),
            Expr::FnCall(call, at) => self.function_call(call, *at),
            _ => {}
        }
    }

    fn literal<'e>(&mut self, items: impl Iterator<Item = &'e Expr> + Clone, at: Position) {
        if !items.clone().all(is_flat) {
            self.sites.push(Site::Literal(at));
        }
        items.for_each(|item| self.read(item));
    }

    /// Walks the properties, indexes and methods after a chain's start. Gives what its first method does to the start.
    fn links(&mut self, mut chain: &Expr) -> Option<Access> {
        let mut first = None;
        while let Expr::Dot(link, flags, _) | Expr::Index(link, flags, _) = chain {
            let ends_here = matches!(chain, Expr::Index(..)) && flags.contains(rhai::ASTFlags::BREAK);
            let (step, rest) = match &link.rhs {
                Expr::Dot(next, ..) | Expr::Index(next, ..) if !ends_here => (&next.lhs, Some(&link.rhs)),
                last => (last, None),
            };
            if let Expr::MethodCall(call, at) = step {
                self.body.calls.push(Call { name: call.name.clone(), at: *at, style: CallStyle::Method });
                let access = self.arguments(&call.name, &call.args, *at);
                let is_own =
                    (self.is_named_function)(&call.name) || self.keys.contains(&call.name) || call.name == "call";
                first.get_or_insert(if is_own && access == Access::Read { Access::Lent } else { access });
            } else {
                self.read(step);
            }
            let Some(rest) = rest else { break };
            chain = rest;
        }
        first
    }

    fn function_call(&mut self, call: &FnCallExpr, at: Position) {
        if let ("Fn", [Expr::StringConstant(name, at)]) = (call.name.as_str(), &call.args[..]) {
            self.body.calls.push(Call { name: name.clone(), at: *at, style: CallStyle::Passed });
            return;
        }
        match (call.name.as_str(), &call.args[..]) {
            ("-", [left, right]) if !is_number(left) && !is_number(right) => self.sites.push(Site::Subtraction(at)),
            ("+", [_, right]) if is_period(right) => self.sites.push(Site::AddedPeriod(at)),
            _ => {}
        }
        if call.is_operator_call() || !rhai::is_valid_identifier(&call.name) {
            call.args.iter().for_each(|operand| self.read(operand));
            return;
        }
        let arguments = call.args.len();
        let style = if call.capture_parent_scope { CallStyle::Sharing } else { CallStyle::Plain { arguments } };
        self.body.calls.push(Call { name: call.name.clone(), at, style });
        if let Some((first, rest)) = call.args.split_first() {
            let access = self.arguments(&call.name, rest, at);
            // A built-in function changes a variable that is its first argument, but only a copy of a part of one.
            let is_lent =
                matches!(first, Expr::Variable(..) | Expr::ThisPtr(_)) && !(self.is_named_function)(&call.name);
            self.expression(first, if is_lent { access } else { Access::Read });
        }
    }

    /// Walks the arguments that follow the value that `function` is called on. Gives what happens to that value.
    fn arguments(&mut self, function: &ImmutableString, arguments: &[Expr], at: Position) -> Access {
        let is_one_of = |names: &[&str]| names.contains(&function.as_str());
        let mut may_change = match function.as_str() {
            "for_each" => true,
            // Text is left as it is, but a list loses its tail.
            "split" => {
                matches!(arguments, [only] if !matches!(only, Expr::StringConstant(..) | Expr::CharConstant(..)))
            }
            _ => false,
        };
        let function_index = usize::from(function == "zip");
        for (index, argument) in arguments.iter().enumerate() {
            let is_function = is_one_of(TAKING_FUNCTIONS) && index == function_index;
            if let Some(closure) = self.closure_in(argument) {
                may_change |= self.closure(closure, is_one_of(TESTING) && !(self.is_named_function)(function));
            } else if let Some(name) = variable_name(argument)
                && is_function
                && (self.is_named_function)(name)
                && !self.locals.contains(name)
            {
                self.sites.push(Site::FunctionName(argument.position(), name.len()));
                self.body.calls.push(Call { name: name.clone(), at: argument.position(), style: CallStyle::Passed });
            } else {
                self.read(argument);
            }
        }
        if is_one_of(COLLECTING) {
            self.sites.push(Site::Collecting(at));
        }
        match (is_one_of(CHANGING), may_change) {
            (true, _) => Access::Changed { by: function.clone() },
            (false, true) => Access::Lent,
            (false, false) => Access::Read,
        }
    }

    /// The parser writes a closure as a constant, or, if it captures variables, as a block that shares and binds them.
    fn closure_in(&self, expression: &Expr) -> Option<Closure<'a>> {
        let (constant, captured) = match expression {
            Expr::Stmt(block) => match block.statements() {
                [Stmt::Share(captured), Stmt::Expr(binding)] => match &**binding {
                    Expr::FnCall(binding, _) => (binding.args.first()?, captured.len()),
                    _ => return None,
                },
                _ => return None,
            },
            other => (other, 0),
        };
        let Expr::DynamicConstant(pointer, at) = constant else { return None };
        let definition = self.closures.get(pointer.read_lock::<FnPtr>()?.fn_name())?;
        Some(Closure { definition, captured, at: *at })
    }

    /// Gives whether the closure may change its `this`.
    fn closure(&mut self, Closure { definition, captured, at }: Closure, is_predicate: bool) -> bool {
        let statements = statements_of(definition);
        if captured > 0 {
            self.sites.push(Site::Capture(at));
        }
        if is_predicate && matches!(statements[..], [Stmt::Expr(_) | Stmt::FnCall(..)] | [Stmt::If(..)]) {
            self.sites.push(Site::Predicate(at));
        }
        let outer = std::mem::take(&mut self.changes_this);
        self.block(definition.params.iter().skip(captured).cloned(), &statements);
        std::mem::replace(&mut self.changes_this, outer)
    }
}

struct Closure<'a> {
    definition: &'a Arc<ScriptFuncDef>,
    /// How many of its first parameters stand for captured variables.
    captured: usize,
    at: Position,
}

/// Rhai shows a function's body to nothing but its own walk.
pub(super) fn statements_of(function: &Arc<ScriptFuncDef>) -> Vec<Stmt> {
    let mut statements = Vec::new();
    AST::new([], Module::from([function.clone()])).walk(&mut |path| {
        if let [ASTNode::Stmt(statement)] = path {
            statements.push((*statement).clone());
        }
        true
    });
    statements
}

/// How many times each variable goes into the value that the expression builds.
fn count_copies(expression: &Expr, copies: &mut Copies) {
    match expression {
        Expr::Variable(variable, ..) => *copies.entry(variable.1.clone()).or_default() += 1,
        Expr::Array(parts, _) | Expr::InterpolatedString(parts, _) => {
            parts.iter().for_each(|part| count_copies(part, copies));
        }
        Expr::Map(map, _) => map.0.iter().for_each(|(_, part)| count_copies(part, copies)),
        Expr::FnCall(call, _) if call.name == "+" => call.args.iter().for_each(|part| count_copies(part, copies)),
        // Each `${...}` is a block.
        Expr::Stmt(block) => {
            if let [Stmt::Expr(only)] = block.statements() {
                count_copies(only, copies);
            }
        }
        _ => {}
    }
}

/// Keeps the greatest count of each variable that is copied more than once.
pub(super) fn merge_copies(into: &mut Copies, from: &Copies) {
    for (name, &count) in from.iter().filter(|(_, count)| **count > 1) {
        let most = into.entry(name.clone()).or_default();
        *most = count.max(*most);
    }
}

fn variable_name(expression: &Expr) -> Option<&ImmutableString> {
    if let Expr::Variable(variable, ..) = expression { Some(&variable.1) } else { None }
}

/// Whether it is text such as `"2h"`. After a space or a sign, as in `day + " 2h"`, it is a part of a longer text.
fn is_period(expression: &Expr) -> bool {
    let Expr::StringConstant(text, _) = expression else { return false };
    text.starts_with(char::is_alphanumeric) && text.parse::<Period>().is_ok()
}

/// Whether the value is surely a number, if it can be worked out at all.
fn is_number(expression: &Expr) -> bool {
    match expression {
        Expr::IntegerConstant(..) => true,
        Expr::DynamicConstant(constant, _) => constant.is_decimal(),
        Expr::FnCall(call, _) => matches!(call.name.as_str(), "*" | "/" | "%" | "**"),
        _ => false,
    }
}

/// Whether the value surely holds no closure, and is no deeper than it is written.
fn is_flat(expression: &Expr) -> bool {
    match expression {
        Expr::DynamicConstant(constant, _) => !constant.is_fnptr(),
        Expr::InterpolatedString(..) | Expr::And(..) | Expr::Or(..) => true,
        Expr::Array(items, _) => items.iter().all(is_flat),
        Expr::Map(map, _) => map.0.iter().all(|(_, value)| is_flat(value)),
        // Only `+` joins lists and maps, and never with a number.
        Expr::FnCall(call, _) if call.is_operator_call() => {
            call.name != "+" || call.args.iter().any(|operand| matches!(operand, Expr::IntegerConstant(..)))
        }
        other => other.is_constant(),
    }
}
