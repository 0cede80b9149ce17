//! The values worth trying for a field: its limits and options, the constants that it meets, and their neighbours.

use std::collections::{BTreeSet, HashMap, HashSet};

use tokenway_model::{Definition, Field, FieldType, Node, NodeKind, Template};
use tokenway_script::tree::{Expr, Operator};
use tokenway_script::{Code, Decimal, Name, Value};

use super::Known;
use super::desk::{Desk, is_predictable, parts};

/// Values tried for one field.
const MOST_VALUES: usize = 64;
/// Constants kept for one variable.
const MOST_CONSTANTS: usize = 20;
/// Up to so many whole numbers are all tried.
const SMALL_RANGE: i64 = 12;

/// How the code of a process uses its variables.
#[derive(Default)]
pub(super) struct Samples {
    /// For each variable that matters, the constants in the code that reads it.
    constants: HashMap<Name, Vec<Value>>,
    /// Those that are not only compared with constants, so that a few values cannot stand for all.
    computed: HashSet<Name>,
    /// Those that are read as anything but true or false.
    not_flags: HashSet<Name>,
}

/// Values that a field accepts.
#[derive(Default)]
pub(super) struct Tried {
    pub values: Vec<Value>,
    /// Whether any other value would go the way of one of these.
    pub stand_for_all: bool,
}

impl Samples {
    pub fn of(definition: &Definition) -> Samples {
        let initial: HashMap<&Name, &Value> = definition.top.variables.iter().map(|(name, it)| (name, it)).collect();
        let mut samples = Samples::default();
        for when in definition.flows.iter().filter_map(|flow| flow.when.as_ref()) {
            samples.note(when, &initial);
        }
        for code in definition.nodes.iter().flat_map(code_of) {
            samples.note(code, &initial);
        }
        samples
    }

    pub fn is_empty(&self) -> bool {
        self.constants.is_empty()
    }

    pub fn matters(&self, name: &Name) -> bool {
        self.constants.contains_key(name)
    }

    pub fn is_flag(&self, name: &Name) -> bool {
        self.matters(name) && !self.not_flags.contains(name)
    }

    fn note(&mut self, code: &Code, initial: &HashMap<&Name, &Value>) {
        let parts = code.tree().filter(|_| is_predictable(code)).map(parts).unwrap_or_default();
        let mut constants: Vec<Value> = parts.iter().filter_map(|part| constant(part)).collect();
        constants.extend(code.uses().iter().filter_map(|used| initial.get(&used.name)).map(|&value| value.clone()));
        constants.retain(|value| value.as_decimal().is_some() || value.as_str().is_some());
        let compared: Vec<&Name> = parts.iter().filter_map(|part| compared_variable(part)).collect();
        let is_logic = |part: &&Expr| matches!(part, Expr::Variable(_) | Expr::Not(_) | Expr::And(_) | Expr::Or(_));
        let is_only_logic = !parts.is_empty() && parts.iter().all(is_logic);

        let mut counts = HashMap::<&Name, usize>::new();
        code.uses().iter().for_each(|used| *counts.entry(&used.name).or_default() += 1);
        for (name, count) in counts {
            let kept = self.constants.entry(name.clone()).or_default();
            let mut is_computed = compared.iter().filter(|&&it| it == name).count() != count;
            for value in &constants {
                if kept.len() == MOST_CONSTANTS {
                    is_computed = true;
                    break;
                }
                if !kept.contains(value) {
                    kept.push(value.clone());
                }
            }
            if is_computed {
                self.computed.insert(name.clone());
            }
            if !is_only_logic {
                self.not_flags.insert(name.clone());
            }
        }
    }

    /// Without null. No values at all, and `stand_for_all`, mean that the field accepts nothing.
    pub fn for_field(&self, field: &Field, desk: &Desk, known: &Known) -> Tried {
        let constants = self.constants.get(&field.name).map_or(&[][..], Vec::as_slice);
        let tried = match field.kind {
            FieldType::Boolean => Some(Tried { values: vec![true.into(), false.into()], stand_for_all: true }),
            FieldType::Choice => options(field, desk, known),
            FieldType::Integer | FieldType::Decimal => self.numbers(field, constants, desk, known),
            FieldType::Text => texts(field, constants),
            _ => None,
        };
        tried.filter(|tried| tried.values.len() <= MOST_VALUES).unwrap_or_default()
    }

    fn numbers(&self, field: &Field, constants: &[Value], desk: &Desk, known: &Known) -> Option<Tried> {
        let limit = |limit: &Option<Template>| match limit {
            Some(limit) => desk.template(limit, known)?.as_decimal().map(Some),
            None => Some(None),
        };
        let (min, max) = (limit(&field.min)?, limit(&field.max)?);
        let is_whole = field.kind == FieldType::Integer;
        if let (true, Some(min), Some(max)) = (is_whole, min, max) {
            let (first, last) = (i64::try_from(min.ceil()).ok()?, i64::try_from(max.floor()).ok()?);
            if last.saturating_sub(first) < SMALL_RANGE {
                return Some(Tried { values: (first..=last).map(Value::Integer).collect(), stand_for_all: true });
            }
        }
        let marks: BTreeSet<Decimal> =
            constants.iter().filter_map(Value::as_decimal).chain(min).chain(max).chain([Decimal::ZERO]).collect();
        let mut points = marks.clone();
        if is_whole {
            points.clear();
            for mark in &marks {
                points.extend([mark.ceil().checked_sub(Decimal::ONE)?, mark.floor().checked_add(Decimal::ONE)?]);
                points.insert(mark.floor());
            }
        } else {
            points.extend([marks.first()?.checked_sub(Decimal::ONE)?, marks.last()?.checked_add(Decimal::ONE)?]);
            for (low, high) in marks.iter().zip(marks.iter().skip(1)) {
                points.insert((low.checked_add(*high)? / Decimal::TWO).normalize());
            }
        }
        points.retain(|&point| min.is_none_or(|min| point >= min) && max.is_none_or(|max| point <= max));
        // The first value that shows a fault is the example, and a negative one seldom convinces.
        let (negative, others): (Vec<Decimal>, Vec<Decimal>) = points.into_iter().partition(|it| *it < Decimal::ZERO);
        let mut values = Vec::new();
        for point in others.into_iter().chain(negative) {
            values.push(if is_whole { Value::Integer(i64::try_from(point).ok()?) } else { point.into() });
        }
        Some(Tried { values, stand_for_all: !self.computed.contains(&field.name) })
    }
}

fn options(field: &Field, desk: &Desk, known: &Known) -> Option<Tried> {
    let options = desk.template(field.options.as_ref()?, known)?;
    let values = options.as_list()?.iter().map(|option| option.get("value").unwrap_or(option).clone());
    Some(Tried { values: values.take(MOST_VALUES + 1).collect(), stand_for_all: true })
}

fn texts(field: &Field, constants: &[Value]) -> Option<Tried> {
    if field.pattern.is_some() || field.format.is_some() || field.min_length.is_some() || field.max_length.is_some() {
        return None;
    }
    // A form trims text, and takes empty text as no value.
    let can_be_typed = |value: &&Value| value.as_str().is_some_and(|text| !text.is_empty() && text == text.trim());
    let values = constants.iter().filter(can_be_typed).cloned().chain(["anything else".into()]).collect();
    Some(Tried { values, stand_for_all: false })
}

/// The code of a node that can fail on a value, or decide where it goes.
fn code_of(node: &Node) -> Vec<&Code> {
    let mut all: Vec<&Code> = node.kind.script().into_iter().collect();
    let is_handed_on = |code: &Code| {
        matches!(node.kind, NodeKind::ServiceTask { .. } | NodeKind::Call(_) | NodeKind::Decision(_))
            && matches!(code.tree(), Some(Expr::Variable(_)))
    };
    all.extend(node.activity.input.iter().map(|(_, code)| code).filter(|code| !is_handed_on(code)));
    all.extend(node.output().into_iter().flatten().map(|(_, code)| code));
    let Some(form) = node.form() else { return all };
    all.extend(form.rules.iter().map(|rule| &rule.check));
    for field in &form.fields {
        all.extend(&field.when);
        all.extend([&field.min, &field.max, &field.options].into_iter().flatten().flat_map(Template::code));
    }
    all
}

fn constant(part: &Expr) -> Option<Value> {
    match part {
        Expr::Literal(value) => Some(value.clone()),
        Expr::Negate(inner) => match &**inner {
            Expr::Literal(value) => value.as_decimal().map(|number| (-number).into()),
            _ => None,
        },
        _ => None,
    }
}

/// The variable in `x < 5` or `5 < x`.
fn compared_variable(part: &Expr) -> Option<&Name> {
    use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let Expr::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, left, right) = part else {
        return None;
    };
    match (&**left, &**right) {
        (Expr::Variable(name), other) | (other, Expr::Variable(name)) if constant(other).is_some() => Some(name),
        _ => None,
    }
}
