//! Parsed FEEL.

use std::fmt::Debug;
use std::sync::Arc;

use tokenway_script::{Fault, Name};

use crate::{Datum, Evaluator, FreeNames, Scope, Type};

#[derive(Debug, Clone)]
pub enum Expr {
    /// Also a negative number, and a date, time or duration that is made from a literal.
    Constant(Datum),
    Name(Name),
    List(Vec<Expr>),
    /// Each entry sees those before it.
    Context(Vec<(Name, Expr)>),
    /// A comparison with its operand, or two of them for a range with both ends.
    Range(Vec<(Comparison, Expr)>),
    Negate(Box<Expr>),
    Arithmetic(Box<Expr>, Operator, Box<Expr>),
    Compare(Box<Expr>, Comparison, Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    In(Box<Expr>, Vec<Test>),
    InstanceOf(Box<Expr>, Type),
    If(Box<[Expr; 3]>),
    Loop(Quantifier, Vec<Iteration>, Box<Expr>),
    Path(Box<Expr>, Name),
    Filter(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Arguments),
    Function(Arc<Lambda>),
    Extension(Arc<dyn Extension>),
}

/// An expression that FEEL has no syntax for, such as a decision table.
pub trait Extension: Debug + Send + Sync {
    fn evaluate(&self, evaluator: &mut Evaluator, scope: Scope) -> Result<Datum, Fault>;

    fn free_names(&self, found: &mut FreeNames);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    For,
    Some,
    Every,
}

/// `name in list`, or `name in first..last`.
#[derive(Debug, Clone)]
pub struct Iteration {
    pub name: Name,
    pub over: Expr,
    pub last: Option<Expr>,
}

#[derive(Debug, Clone, Default)]
pub struct Arguments {
    pub values: Vec<Expr>,
    /// One for each value, or none.
    pub names: Vec<Name>,
}

#[derive(Debug)]
pub struct Lambda {
    pub parameters: Vec<(Name, Type)>,
    pub body: Expr,
}

/// What a cell of a decision table asks of its input.
#[derive(Debug, Clone)]
pub enum Tests {
    /// `-`
    Any,
    OneOf(Vec<Test>),
    /// `not(...)`
    NoneOf(Vec<Test>),
}

#[derive(Debug, Clone)]
pub enum Test {
    /// All of these hold: one for `5` and for `< 5`, and two for `[1..5]`.
    Bounds(Vec<(Comparison, Datum)>),
    /// The input equals this, or is in this list or range.
    Value(Expr),
    /// An expression that reads the input as `?`.
    Condition(Expr),
}

impl Expr {
    pub fn constant(&self) -> Option<&Datum> {
        if let Expr::Constant(value) = self { Some(value) } else { None }
    }
}

impl Tests {
    pub fn all(&self) -> &[Test] {
        match self {
            Tests::Any => &[],
            Tests::OneOf(tests) | Tests::NoneOf(tests) => tests,
        }
    }
}
