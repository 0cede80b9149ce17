//! Values and texts with `${...}` in them, worked out when they are needed.

use std::fmt::Write;

use tokenway_script::{Code, Fault, Name, Setting, Value, Values, check_size};

/// A literal value, text with `${...}`, one `${...}` alone (which keeps its type), or a list or map of these.
#[derive(Debug)]
pub struct Template(Shape);

#[derive(Debug)]
enum Shape {
    Literal(Value),
    Whole(Box<Code>),
    Text(Vec<Part<Code>>),
    List(Vec<Template>),
    Map(Vec<(String, Template)>),
}

#[derive(Debug)]
pub(crate) enum Part<C> {
    Text(String),
    Code(C),
}

impl Template {
    pub(crate) fn of_value(value: impl Into<Value>) -> Template {
        Template(Shape::Literal(value.into()))
    }

    pub(crate) fn of_parts(mut parts: Vec<Part<Code>>) -> Template {
        match (parts.pop(), parts.is_empty()) {
            (None, _) => Template::of_value(""),
            (Some(Part::Text(text)), true) => Template::of_value(text),
            (Some(Part::Code(code)), true) => Template(Shape::Whole(Box::new(code))),
            (Some(last), false) => {
                parts.push(last);
                Template(Shape::Text(parts))
            }
        }
    }

    pub(crate) fn of_list(items: Vec<Template>) -> Template {
        let literal: Option<Value> = items.iter().map(|item| item.literal().cloned()).collect();
        literal.map_or(Template(Shape::List(items)), Template::of_value)
    }

    pub(crate) fn of_map(entries: Vec<(String, Template)>) -> Template {
        let literal: Option<Values> =
            entries.iter().map(|(key, item)| Some((key.clone(), item.literal()?.clone()))).collect();
        literal.map_or(Template(Shape::Map(entries)), Template::of_value)
    }

    /// Whether it is one `${...}` alone, and so may give any kind of value.
    pub(crate) fn is_expression(&self) -> bool {
        matches!(self.0, Shape::Whole(_))
    }

    /// Its value, if it holds no code.
    pub fn literal(&self) -> Option<&Value> {
        match &self.0 {
            Shape::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The variables that its code reads.
    pub fn variables_read(&self) -> Vec<Name> {
        let read_by = |code: &Code| code.uses().iter().map(|used| used.name.clone()).collect::<Vec<_>>();
        match &self.0 {
            Shape::Literal(_) => Vec::new(),
            Shape::Whole(code) => read_by(code),
            Shape::Text(parts) => parts
                .iter()
                .flat_map(|part| if let Part::Code(code) = part { read_by(code) } else { Vec::new() })
                .collect(),
            Shape::List(items) => items.iter().flat_map(Self::variables_read).collect(),
            Shape::Map(entries) => entries.iter().flat_map(|(_, item)| item.variables_read()).collect(),
        }
    }

    /// The result of any code in it is within the value limits.
    pub fn evaluate(&self, setting: &Setting, read: &dyn Fn(&str) -> Option<Value>) -> Result<Value, Fault> {
        if let Some(value) = self.literal() {
            return Ok(value.clone());
        }
        let limits = setting.limits;
        let mut room = limits.value_bytes;
        let value = self.fill(setting, read, &mut room)?;
        check_size(&value, limits.value_bytes, limits.value_depth).map_err(|error| Fault::Limit(error.to_string()))?;
        Ok(value)
    }

    /// `room` shrinks with each result, so that many large ones are refused before they are all held.
    fn fill(&self, setting: &Setting, read: &dyn Fn(&str) -> Option<Value>, room: &mut usize) -> Result<Value, Fault> {
        let mut run = |code: &Code| {
            let value = code.evaluate(setting, read)?;
            check_size(&value, setting.limits.value_bytes, setting.limits.value_depth)
                .map_err(|error| Fault::Limit(error.to_string()))?;
            *room = room.checked_sub(least_size(&value)).ok_or_else(|| {
                let limit = setting.limits.value_bytes;
                Fault::Limit(format!("the values of `${{...}}` come to more than the limit of {limit} bytes"))
            })?;
            Ok(value)
        };
        match &self.0 {
            Shape::Literal(value) => Ok(value.clone()),
            Shape::Whole(code) => run(code),
            Shape::Text(parts) => {
                let mut text = String::new();
                for part in parts {
                    match part {
                        Part::Text(piece) => text += piece,
                        Part::Code(code) => _ = write!(text, "{}", run(code)?),
                    }
                }
                Ok(text.into())
            }
            Shape::List(items) => items.iter().map(|item| item.fill(setting, read, room)).collect(),
            Shape::Map(entries) => entries
                .iter()
                .map(|(key, item)| Ok((key.clone(), item.fill(setting, read, room)?)))
                .collect::<Result<Values, _>>()
                .map(Value::from),
        }
    }

    /// Its text with "…" for each `${...}`: what may be shown to those who may not see the values.
    pub fn without_values(&self) -> String {
        match &self.0 {
            Shape::Literal(value) => value.to_string(),
            Shape::Whole(_) | Shape::Map(_) => "…".to_owned(),
            Shape::Text(parts) => {
                parts.iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "…" }).collect()
            }
            Shape::List(items) => items.iter().map(Template::without_values).collect::<Vec<_>>().join(", "),
        }
    }

    /// All the code in it.
    pub fn code(&self) -> Vec<&Code> {
        match &self.0 {
            Shape::Literal(_) => Vec::new(),
            Shape::Whole(code) => vec![code],
            Shape::Text(parts) => {
                parts.iter().filter_map(|part| if let Part::Code(code) = part { Some(code) } else { None }).collect()
            }
            Shape::List(items) => items.iter().flat_map(Template::code).collect(),
            Shape::Map(entries) => entries.iter().flat_map(|(_, item)| item.code()).collect(),
        }
    }

    /// Whether any code in it names this variable.
    pub fn reads(&self, name: &str) -> bool {
        let names = |code: &Code| code.uses().iter().any(|used| &*used.name == name);
        match &self.0 {
            Shape::Literal(_) => false,
            Shape::Whole(code) => names(code),
            Shape::Text(parts) => parts.iter().any(|part| matches!(part, Part::Code(code) if names(code))),
            Shape::List(items) => items.iter().any(|item| item.reads(name)),
            Shape::Map(entries) => entries.iter().any(|(_, item)| item.reads(name)),
        }
    }
}

/// A size that the value's JSON is sure to reach.
fn least_size(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(|item| least_size(item) + 1).sum(),
        Value::Map(values) => values.iter().map(|(key, item)| key.len() + least_size(item) + 1).sum(),
        _ => 0,
    }
}

/// Cuts text at each `${...}`, giving the code with its offset. Fails with the offset of one that is not closed.
pub(crate) fn split(text: &str) -> Result<Vec<Part<(usize, &str)>>, usize> {
    let mut parts = Vec::new();
    let mut literal = String::new();
    let mut done = 0;
    while let Some(found) = text[done..].find("${") {
        let (before, start) = (&text[done..done + found], done + found + 2);
        literal += before;
        if before.ends_with('$') {
            literal.push('{');
            done = start;
            continue;
        }
        let length = code_length(&text[start..]).ok_or(start - 2)?;
        if !literal.is_empty() {
            parts.push(Part::Text(std::mem::take(&mut literal)));
        }
        parts.push(Part::Code((start, &text[start..start + length])));
        done = start + length + 1;
    }
    literal += &text[done..];
    if !literal.is_empty() {
        parts.push(Part::Text(literal));
    }
    Ok(parts)
}

/// Where the brace that closes the code is. Braces in the code's own blocks and strings do not count.
fn code_length(code: &str) -> Option<usize> {
    let mut open = vec![b'{'];
    let mut bytes = code.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        match (*open.last()?, byte) {
            (b'{', b'{' | b'"' | b'\'' | b'`') => open.push(byte),
            (b'{', b'}') | (b'"', b'"') | (b'\'', b'\'') | (b'`', b'`') => _ = open.pop(),
            (b'"' | b'\'', b'\\') => _ = bytes.next(),
            (b'`', b'$') if bytes.next_if(|(_, next)| *next == b'{').is_some() => open.push(b'{'),
            _ => {}
        }
        if open.is_empty() {
            return Some(at);
        }
    }
    None
}
