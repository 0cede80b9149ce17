//! Parsed code as a tree that can be inspected, and evaluated without Rhai.
//!
//! The tree is evaluated on our own values, so nothing is copied in or out. It has no side effects: a script's
//! assignments are only collected, and its dice are a copy. So it can give up at any point, and Rhai then runs the code
//! from its beginning. It gives up on every error, on whatever it lacks, and on long work, so Rhai alone words errors and
//! enforces limits. A property test holds it to Rhai's results.

mod evaluate;
mod operators;
mod places;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use evaluate::Evaluator;

use crate::{Name, Value};

/// An expression or a statement. Statements that have no value give null.
#[derive(Debug)]
pub enum Expr {
    Literal(Value),
    /// A variable of the process.
    Variable(Name),
    /// A parameter, or a variable of `let` or `for`, by its place among those in sight.
    Local(usize),
    List(Vec<Expr>),
    Map(Vec<(Name, Expr)>),
    /// Text in backticks.
    Interpolation(Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Coalesce(Vec<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `owner.name`, or if it is optional, `owner?.name`.
    Property {
        owner: Box<Expr>,
        name: Name,
        is_optional: bool,
    },
    Index(Box<Expr>, Box<Expr>),
    Call(Arc<Function>, Vec<Expr>),
    BuiltIn(BuiltIn, Vec<Expr>),
    /// A list's method that calls a function on each item.
    Each(ListMethod, Box<Expr>, Arc<Function>),
    /// The condition, then both branches.
    If(Box<[Expr; 3]>),
    /// Its cases are all integers or all texts.
    Switch {
        subject: Box<Expr>,
        arms: Vec<(Vec<Value>, Expr)>,
        otherwise: Box<Expr>,
    },
    Block(Vec<Expr>),
    Let(Box<Expr>),
    /// Never within an operand, where Rhai's order of evaluation would show. The same goes for `Push`.
    Assign {
        target: Box<Expr>,
        operator: Option<Operator>,
        value: Box<Expr>,
    },
    Push(Box<Expr>, Box<Expr>),
    /// Its body sees the item, and then the item's index, as locals.
    For(Box<Items>, Box<Expr>),
    While(Box<Expr>, Box<Expr>),
    Break,
    Continue,
    Return(Box<Expr>),
    /// Anything else. It may read, write or raise whatever its code can.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    In,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Len,
    IsEmpty,
    Sum,
    Random,
    User,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListMethod {
    Some,
    All,
    Filter,
    Map,
}

/// What a `for` goes through.
#[derive(Debug)]
pub enum Items {
    List(Expr),
    Range { from: Expr, to: Expr, is_inclusive: bool },
}

/// A function of the file, or a closure that captures nothing. Its parameters are its first locals.
#[derive(Debug)]
pub struct Function {
    pub(crate) body: Expr,
    /// The longest chain of calls that begins with it.
    pub(crate) height: usize,
}

impl Expr {
    /// Its direct parts, in the order written. The bodies of the functions that it calls are not among them.
    pub fn children(&self) -> Vec<&Expr> {
        use Expr::*;
        match self {
            Literal(_) | Variable(_) | Local(_) | Break | Continue | Opaque => Vec::new(),
            Not(part) | Negate(part) | Property { owner: part, .. } | Each(_, part, _) | Let(part) | Return(part) => {
                vec![part]
            }
            Binary(_, first, second) | Index(first, second) | Push(first, second) | While(first, second) => {
                vec![first, second]
            }
            List(parts) | Interpolation(parts) | And(parts) | Or(parts) | Coalesce(parts) => parts.iter().collect(),
            Call(_, parts) | BuiltIn(_, parts) | Block(parts) => parts.iter().collect(),
            Map(entries) => entries.iter().map(|(_, value)| value).collect(),
            If(parts) => parts.iter().collect(),
            Switch { subject, arms, otherwise } => {
                let mut parts = vec![&**subject];
                parts.extend(arms.iter().map(|(_, body)| body));
                parts.push(otherwise);
                parts
            }
            Assign { target, value, .. } => vec![target, value],
            For(items, body) => match &**items {
                Items::List(list) => vec![list, body],
                Items::Range { from, to, .. } => vec![from, to, body],
            },
        }
    }
}
