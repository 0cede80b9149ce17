//! From Rhai's tree to [ours](crate::tree). Whatever ours lacks becomes `Opaque`.

use std::collections::BTreeMap;
use std::sync::Arc;

use rhai::{
    ASTFlags, BinaryExpr, Expr as Parsed, FnCallExpr, FnPtr, ImmutableString, OpAssignment, Position, ScriptFuncDef,
    Stmt,
};

use super::switch::written_cases;
use super::syntax::Syntax;
use super::walk::{is_closure, statements_of};
use crate::Value;
use crate::tree::{BuiltIn, Expr, Function, Items, ListMethod, Operator};

/// These two bound the recursion of whatever goes through a tree.
const DEEPEST: usize = 40;
const LONGEST_CHAIN_OF_CALLS: usize = 6;

/// By name and number of parameters. `None` while it is being translated, so a recursive call is opaque.
pub(super) type Translated = BTreeMap<(ImmutableString, usize), Option<Arc<Function>>>;

pub(super) struct Translator<'a> {
    syntax: &'a Syntax,
    definitions: BTreeMap<(ImmutableString, usize), &'a Arc<ScriptFuncDef>>,
    /// The file's `functions`, unless the code has its own, which could replace those that they call.
    shared: Option<&'a Translated>,
    /// How many functions have this name, in the file or the application. With any, it is not a built-in one.
    count_functions: &'a dyn Fn(&str) -> usize,
    own: Translated,
    /// How many functions are being translated.
    nesting: usize,
    body: Body,
}

/// The function, or the top-level code, that is being translated.
#[derive(Default)]
struct Body {
    /// A place that has no name holds an empty one.
    locals: Vec<ImmutableString>,
    depth: usize,
    is_in_operand: bool,
    /// Of the highest function that it calls.
    height: usize,
}

impl<'a> Translator<'a> {
    pub fn new(syntax: &'a Syntax, shared: &'a Translated, count_functions: &'a dyn Fn(&str) -> usize) -> Self {
        let definitions: BTreeMap<_, _> =
            syntax.tree.iter_fn_def().map(|it| ((it.name.clone(), it.params.len()), it)).collect();
        let shared = if definitions.keys().all(|(name, _)| is_closure(name)) { Some(shared) } else { None };
        Self { syntax, definitions, shared, count_functions, own: Translated::new(), nesting: 0, body: Body::default() }
    }

    pub fn code(mut self) -> Expr {
        self.block(self.syntax.tree.statements())
    }

    pub fn functions(mut self) -> Translated {
        for (name, arity) in self.definitions.keys().cloned().collect::<Vec<_>>() {
            self.function(&name, arity);
        }
        self.own
    }

    fn function(&mut self, name: &ImmutableString, arity: usize) -> Option<Arc<Function>> {
        let key = (name.clone(), arity);
        let Some(&definition) = self.definitions.get(&key) else { return self.shared?.get(&key)?.clone() };
        if !self.own.contains_key(&key) && self.nesting < LONGEST_CHAIN_OF_CALLS {
            self.own.insert(key.clone(), None);
            let inner = Body { locals: definition.params.to_vec(), ..Body::default() };
            let outer = std::mem::replace(&mut self.body, inner);
            self.nesting += 1;
            let body = self.block(&statements_of(definition));
            self.nesting -= 1;
            let height = std::mem::replace(&mut self.body, outer).height + 1;
            self.own.insert(key.clone(), Some(Arc::new(Function { body, height })));
        }
        self.own.get(&key)?.clone()
    }

    fn callee(&mut self, name: &ImmutableString, arity: usize) -> Option<Arc<Function>> {
        let function = self.function(name, arity).filter(|function| function.height <= LONGEST_CHAIN_OF_CALLS)?;
        self.body.height = self.body.height.max(function.height);
        Some(function)
    }

    /// Translates one level further down. What `translate` cannot do is opaque.
    fn nested(&mut self, translate: impl FnOnce(&mut Self) -> Option<Expr>) -> Expr {
        if self.body.depth >= DEEPEST {
            return Expr::Opaque;
        }
        self.body.depth += 1;
        let translated = translate(self);
        self.body.depth -= 1;
        translated.unwrap_or(Expr::Opaque)
    }

    fn block(&mut self, statements: &[Stmt]) -> Expr {
        let outer = self.body.locals.len();
        let mut translated = Vec::with_capacity(statements.len());
        for statement in statements {
            translated.push(self.nested(|this| this.statement(statement)));
            if let Stmt::Var(declaration, ..) = statement {
                self.body.locals.push(declaration.0.name.clone());
            }
        }
        self.body.locals.truncate(outer);
        match translated[..] {
            [] => Expr::Literal(Value::Null),
            [Expr::Let(_)] | [_, _, ..] => Expr::Block(translated),
            [_] => translated.remove(0),
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Option<Expr> {
        Some(match statement {
            Stmt::Expr(value) => self.expression(value)?,
            Stmt::FnCall(call, _) => self.call(call)?,
            Stmt::Block(block) => self.block(block.statements()),
            Stmt::Var(declaration, flags, _) if !flags.contains(ASTFlags::CONSTANT) => {
                Expr::Let(self.boxed(&declaration.1))
            }
            Stmt::Assignment(assignment) if !self.body.is_in_operand => {
                self.assignment(&assignment.0, &assignment.1)?
            }
            Stmt::If(flow, _) => {
                let condition = self.operand(&flow.expr);
                Expr::If(Box::new([
                    condition,
                    self.block(flow.body.statements()),
                    self.block(flow.branch.statements()),
                ]))
            }
            Stmt::Switch(switch, at) => self.switch(&switch.0, &switch.1.expressions, *at)?,
            Stmt::For(each, _) => {
                let (item, index, flow) = &**each;
                let items = self.items(&flow.expr);
                self.body.locals.push(item.name.clone());
                self.body.locals.push(index.as_ref().map(|index| index.name.clone()).unwrap_or_default());
                let body = self.block(flow.body.statements());
                self.body.locals.truncate(self.body.locals.len() - 2);
                Expr::For(Box::new(items), Box::new(body))
            }
            // `loop` has null as its condition, so it is left to Rhai.
            Stmt::While(flow, _) => Expr::While(self.boxed(&flow.expr), Box::new(self.block(flow.body.statements()))),
            Stmt::BreakLoop(None, flags, _) if flags.contains(ASTFlags::BREAK) => Expr::Break,
            Stmt::BreakLoop(None, ..) => Expr::Continue,
            // With this flag it is a `throw`.
            Stmt::Return(_, flags, _) if flags.contains(ASTFlags::BREAK) => return None,
            Stmt::Return(Some(value), ..) => Expr::Return(self.boxed(value)),
            Stmt::Return(None, ..) => Expr::Return(Box::new(Expr::Literal(Value::Null))),
            _ => return None,
        })
    }

    fn assignment(&mut self, assignment: &OpAssignment, BinaryExpr { lhs, rhs }: &BinaryExpr) -> Option<Expr> {
        let operator = match assignment.get_op_assignment_info() {
            Some((.., sign)) => Some(operator(sign)?),
            None => None,
        };
        Some(Expr::Assign { target: self.boxed(lhs), operator, value: self.boxed(rhs) })
    }

    fn switch(&mut self, subject: &Parsed, parsed: &[BinaryExpr], at: Position) -> Option<Expr> {
        let cases = written_cases(self.syntax, self.syntax.token_at(at))?;
        let has_condition = |arm: &BinaryExpr| !matches!(arm.lhs, Parsed::BoolConstant(true, _));
        if cases.len() != parsed.len() || parsed.iter().any(has_condition) || cases.iter().all(Vec::is_empty) {
            return None;
        }
        let subject = self.boxed(subject);
        let (mut arms, mut otherwise) = (Vec::new(), Expr::Literal(Value::Null));
        for (cases, arm) in cases.into_iter().zip(parsed) {
            let body = self.nested(|this| this.expression(&arm.rhs));
            if cases.is_empty() {
                otherwise = body;
            } else {
                arms.push((cases, body));
            }
        }
        Some(Expr::Switch { subject, arms, otherwise: Box::new(otherwise) })
    }

    fn items(&mut self, items: &Parsed) -> Items {
        if let Parsed::FnCall(call, _) = items
            && let (".." | "..=", [from, to]) = (call.name.as_str(), &call.args[..])
        {
            return Items::Range { from: self.operand(from), to: self.operand(to), is_inclusive: call.name == "..=" };
        }
        Items::List(self.operand(items))
    }

    fn operand(&mut self, operand: &Parsed) -> Expr {
        let outer = std::mem::replace(&mut self.body.is_in_operand, true);
        let translated = self.nested(|this| this.expression(operand));
        self.body.is_in_operand = outer;
        translated
    }

    fn boxed(&mut self, operand: &Parsed) -> Box<Expr> {
        Box::new(self.operand(operand))
    }

    fn operands(&mut self, operands: &[Parsed]) -> Vec<Expr> {
        operands.iter().map(|operand| self.operand(operand)).collect()
    }

    fn expression(&mut self, expression: &Parsed) -> Option<Expr> {
        Some(match expression {
            Parsed::Unit(_) => Expr::Literal(Value::Null),
            Parsed::BoolConstant(flag, _) => Expr::Literal(Value::Bool(*flag)),
            Parsed::IntegerConstant(integer, _) => Expr::Literal(Value::Integer(*integer)),
            Parsed::StringConstant(text, _) => Expr::Literal(text.as_str().into()),
            Parsed::DynamicConstant(constant, _) => Expr::Literal(constant.as_decimal().ok()?.into()),
            Parsed::Variable(variable, ..) => match self.body.locals.iter().rposition(|local| *local == variable.1) {
                Some(place) => Expr::Local(place),
                None => Expr::Variable(variable.1.as_str().into()),
            },
            Parsed::InterpolatedString(parts, _) => Expr::Interpolation(self.operands(parts)),
            Parsed::Array(items, _) => Expr::List(self.operands(items)),
            Parsed::Map(map, _) => {
                Expr::Map(map.0.iter().map(|(key, item)| (key.name.as_str().into(), self.operand(item))).collect())
            }
            Parsed::And(operands, _) => Expr::And(self.operands(operands)),
            Parsed::Or(operands, _) => Expr::Or(self.operands(operands)),
            Parsed::Coalesce(operands, _) => Expr::Coalesce(self.operands(operands)),
            Parsed::Stmt(block) => self.block(block.statements()),
            Parsed::FnCall(call, _) => self.call(call)?,
            Parsed::Dot(chain, ..) | Parsed::Index(chain, ..) => {
                let start = self.operand(&chain.lhs);
                self.links(start, expression)?
            }
            _ => return None,
        })
    }

    fn call(&mut self, call: &FnCallExpr) -> Option<Expr> {
        if (self.count_functions)(&call.name) > 0 {
            let function = self.callee(&call.name, call.args.len())?;
            // Each argument takes its place among the locals before the next is evaluated.
            let (outer, mut arguments) = (self.body.locals.len(), Vec::new());
            for argument in &call.args {
                arguments.push(self.operand(argument));
                self.body.locals.push(ImmutableString::default());
            }
            self.body.locals.truncate(outer);
            return Some(Expr::Call(function, arguments));
        }
        // Our comparisons have a space after their names.
        Some(match (call.name.trim_end(), &call.args[..]) {
            ("!", [operand]) => Expr::Not(self.boxed(operand)),
            ("-", [operand]) => Expr::Negate(self.boxed(operand)),
            // The parser writes `in` so.
            ("contains", [collection, item]) => Expr::Binary(Operator::In, self.boxed(item), self.boxed(collection)),
            ("random", [_, _]) => Expr::BuiltIn(BuiltIn::Random, self.operands(&call.args)),
            ("user", [_]) => Expr::BuiltIn(BuiltIn::User, self.operands(&call.args)),
            (name, [_]) => Expr::BuiltIn(measure(name)?, self.operands(&call.args)),
            (sign, [left, right]) => Expr::Binary(operator(sign)?, self.boxed(left), self.boxed(right)),
            _ => return None,
        })
    }

    /// The properties, indexes and methods after a chain's start. Rhai nests them to the right, and we to the left.
    fn links(&mut self, mut owner: Expr, mut chain: &Parsed) -> Option<Expr> {
        let mut length = 0;
        while let Parsed::Dot(link, flags, _) | Parsed::Index(link, flags, _) = chain {
            let is_index = matches!(chain, Parsed::Index(..));
            let (step, rest) = match &link.rhs {
                Parsed::Dot(next, ..) | Parsed::Index(next, ..) if !(is_index && flags.contains(ASTFlags::BREAK)) => {
                    (&next.lhs, Some(&link.rhs))
                }
                last => (last, None),
            };
            let is_optional = flags.contains(ASTFlags::NEGATED);
            length += 1;
            owner = match step {
                _ if self.body.depth + length > DEEPEST => return None,
                // On null it would skip all the rest of the chain.
                _ if is_optional && (is_index || rest.is_some()) => return None,
                _ if is_index => Expr::Index(Box::new(owner), self.boxed(step)),
                Parsed::Property(property, _) => {
                    Expr::Property { owner: Box::new(owner), name: property.2.as_str().into(), is_optional }
                }
                Parsed::MethodCall(call, _) if !is_optional => self.method(owner, call, rest.is_none())?,
                _ => return None,
            };
            let Some(rest) = rest else { break };
            chain = rest;
        }
        Some(owner)
    }

    fn method(&mut self, owner: Expr, call: &FnCallExpr, is_last: bool) -> Option<Expr> {
        if (self.count_functions)(&call.name) > 0 {
            return None;
        }
        let (method, function) = match (call.name.as_str(), &call.args[..]) {
            (name, []) => return Some(Expr::BuiltIn(measure(name)?, vec![owner])),
            ("contains", [item]) => return Some(Expr::Binary(Operator::In, self.boxed(item), Box::new(owner))),
            ("push", [item]) if is_last && !self.body.is_in_operand => {
                return Some(Expr::Push(Box::new(owner), self.boxed(item)));
            }
            ("some", [function]) => (ListMethod::Some, function),
            ("all", [function]) => (ListMethod::All, function),
            ("filter", [function]) => (ListMethod::Filter, function),
            ("map", [function]) => (ListMethod::Map, function),
            _ => return None,
        };
        let name: ImmutableString = match function {
            Parsed::DynamicConstant(closure, _) => closure.read_lock::<FnPtr>()?.fn_name().into(),
            Parsed::Variable(name, ..) if !self.body.locals.contains(&name.1) => name.1.clone(),
            _ => return None,
        };
        // Of several functions with one name, Rhai might take the one that also gets the index.
        if !is_closure(&name) && (self.count_functions)(&name) != 1 {
            return None;
        }
        Some(Expr::Each(method, Box::new(owner), self.callee(&name, 1)?))
    }
}

/// The built-in functions of one value that can also be written as its methods.
fn measure(name: &str) -> Option<BuiltIn> {
    match name {
        "len" => Some(BuiltIn::Len),
        "is_empty" => Some(BuiltIn::IsEmpty),
        "sum" => Some(BuiltIn::Sum),
        _ => None,
    }
}

fn operator(sign: &str) -> Option<Operator> {
    Some(match sign {
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        _ => return None,
    })
}
