//! The engines' input and output mappings.

use tokenway_model::{ALL_VARIABLES, Dialect};
use tokenway_script::{Code, Functions, Name, is_variable_name};
use tokenway_translate::literal;

use super::Importer;
use super::keys::Keys;
use super::loops::LOOP_COUNTER;
use super::xml::{Bpmn, Element};

/// A mapping that reads more earlier ones than this would be unreadable written out.
const LONGEST_CHAIN: usize = 50;

/// The mappings of one direction. There each sees those before it, and here none does.
pub(super) struct Mappings {
    /// Each variable that has been set so far, with its code or why it has none.
    earlier: Vec<(String, Result<String, String>)>,
    pub written: Keys,
    key: &'static str,
}

pub(super) fn variables_in(code: &str) -> Vec<Name> {
    Code::expression(code, &Functions::default()).0.uses().iter().map(|used| used.name.clone()).collect()
}

impl Mappings {
    /// Begins with what the node has under this key.
    fn of(key: &'static str, node: &Keys) -> Self {
        Self { earlier: Vec::new(), written: node.inner(key), key }
    }

    /// Sets a variable that only later mappings see.
    pub fn add_local(&mut self, name: &str, code: Result<String, String>) {
        let mut code = code;
        for (earlier, _) in self.earlier.iter().filter(|(name, _)| is_variable_name(name).is_ok()) {
            code = code.map(|code| code.replace(&format!("{ALL_VARIABLES}.get({})", literal(earlier)), earlier));
        }
        self.earlier.push((name.to_owned(), code));
    }

    pub fn add(&mut self, name: &str, code: Result<String, String>, node: &mut Keys) {
        self.add_local(name, code);
        self.write_last(name, node);
    }

    fn write_last(&mut self, target: &str, node: &mut Keys) {
        match self.last_written_out() {
            Ok(code) => self.written.text(target, code),
            Err(why) => node.refuse(self.key, &why),
        }
    }

    /// The last mapping's code, after that of the earlier ones which it needs.
    fn last_written_out(&self) -> Result<String, String> {
        let ((_, code), earlier) = self.earlier.split_last().ok_or("there is no mapping")?;
        let (mut parts, mut needed) = (vec![code.clone()?], variables_in(code.as_ref()?));
        for (name, code) in earlier.iter().rev() {
            if code.as_ref() == Ok(name) || !needed.iter().any(|it| **it == **name) {
                continue;
            }
            let code = code.as_ref().ok().filter(|_| parts.len() <= LONGEST_CHAIN);
            let code =
                code.ok_or(format!("it reads `{name}`, which an earlier mapping sets; write that expression out"))?;
            needed.retain(|it| **it != **name);
            needed.extend(variables_in(code));
            parts.push(format!("let {name} = {code};"));
        }
        parts.reverse();
        Ok(parts.join(" "))
    }
}

impl<'a> Importer<'a> {
    /// Sets `input` and `output`, and what a worker or a called process gets besides.
    pub(super) fn mappings(&mut self, element: Element<'a>, keys: &mut Keys) {
        let (mut input, mut output) = (Mappings::of("input", keys), Mappings::of("output", keys));
        if let Some(answer) = self.answer_of_item(element) {
            input.add(answer, Ok("()".to_owned()), keys);
        }
        let parameters = self.parameters(element);
        for &parameter in parameters.iter().filter(|&&parameter| is_input(parameter)) {
            self.add_parameter(parameter, &mut input, keys);
        }
        let outputs: Vec<Element> = parameters.into_iter().filter(|&parameter| !is_input(parameter)).collect();
        // With an output mapping, a Zeebe script's result is only for that to read.
        let result = self.file.extension(element, "script").and_then(|script| script.filled("resultVariable"));
        if let Some(result) = result.filter(|result| !outputs.is_empty() && !input.written.has(result)) {
            input.add(result, Ok(result.to_owned()), keys);
        }
        if element.is("callActivity") && keys.kind() == "call" {
            self.cross_call(element, &input.written, &mut output, &outputs, keys);
        }
        if keys.kind() == "decision_task" {
            self.decision_result(element, !outputs.is_empty(), &mut output, keys);
        }
        for parameter in outputs {
            self.add_parameter(parameter, &mut output, keys);
        }
        self.headers(element, keys);
        keys.map("input", input.written);
        keys.map("output", output.written);
    }

    /// The same for an event, which must be of a kind that can have them.
    pub(super) fn event_mappings(&mut self, event: Element<'a>, id: &str, keys: &mut Keys) {
        let is_plain = self.definitions(event).is_empty();
        let throws = ["throw", "end"].contains(&keys.kind());
        let cannot_map = keys.kind() == "terminate" || (throws && !is_plain && !sends(keys));
        if self.is_ours || cannot_map || (self.parameters(event).is_empty() && !keys.has("job")) {
            return;
        }
        if throws && is_plain {
            keys.text("type", "task");
        }
        let payload = keys.take("input");
        self.mappings(event, keys);
        if keys.has("error") && self.file.dialect == Dialect::Camunda8 {
            let message = "an error brings no variables here, so this mapping reads only those of the process";
            self.file.warn(event, "assumed", message);
        }
        if ["start", "boundary"].contains(&keys.kind()) && keys.take("input").is_some() {
            keys.refuse("input", "this kind of event has no variables of its own");
        }
        if self.needs_wrapping(keys) {
            self.wrap(id, keys, payload);
        } else if let Some(payload) = payload {
            keys.set("input", payload);
        }
    }

    /// Whether an event has a mapping that only an activity around it can have.
    pub(super) fn needs_wrapping(&self, keys: &Keys) -> bool {
        match keys.kind() {
            "catch" => keys.has("input"),
            "throw" | "end" => keys.has("output") || (keys.has("input") && self.file.dialect != Dialect::Camunda8),
            _ => false,
        }
    }

    fn parameters(&self, element: Element<'a>) -> Vec<Element<'a>> {
        let holders = ["ioMapping", "inputOutput"].into_iter().flat_map(|name| self.file.extensions(element, name));
        holders.flat_map(|holder| holder.children()).filter(Element::is_element).collect()
    }

    /// The code of a parameter of `ioMapping` or `inputOutput`.
    pub(super) fn source_of(&mut self, parameter: Element<'a>) -> Result<String, String> {
        if !is_zeebe(parameter) {
            return self.parameter(parameter);
        }
        match parameter.filled("source") {
            Some(feel) if feel.starts_with('=') => self.value(feel),
            Some(text) => Ok(literal(text)),
            None => Ok("()".to_owned()),
        }
    }

    fn add_parameter(&mut self, parameter: Element<'a>, mappings: &mut Mappings, keys: &mut Keys) {
        let code = self.source_of(parameter);
        let Some(target) = parameter.filled(if is_zeebe(parameter) { "target" } else { "name" }) else {
            return keys.refuse(mappings.key, "it has no target");
        };
        let Some((name, path)) = target.split_once('.').filter(|_| is_zeebe(parameter)) else {
            return mappings.add(target, code, keys);
        };
        if is_variable_name(name).is_err() || path.split('.').any(str::is_empty) {
            return keys.refuse(mappings.key, &format!("`{target}` is not a part of a variable"));
        }
        // An input makes a new map. An output changes the one around the node, which the engine does.
        let is_new = is_input(parameter) && !mappings.written.has(name);
        if !is_input(parameter) {
            mappings.add(target, code.clone(), keys);
        }
        let path: Vec<String> = path.split('.').map(literal).collect();
        let whole = if is_new { "()" } else { name };
        let code = code.map(|code| format!("with_part({whole}, [{}], {code})", path.join(", ")));
        if is_input(parameter) {
            mappings.add(name, code, keys);
        } else {
            mappings.add_local(name, code);
        }
        self.translated.push_str("with_part()\n");
    }

    /// A header is no variable: only the worker sees it.
    fn headers(&self, element: Element<'a>, keys: &mut Keys) {
        let mut pass = keys.inner("pass");
        for header in self.file.extensions(element, "taskHeaders").into_iter().flat_map(|it| it.parts("header")) {
            match header.filled("key") {
                Some(key) if self.has_input(element, key) => {
                    keys.refuse("taskHeaders", &format!("the header `{key}` has the name of an input"))
                }
                Some(key) if keys.kind() == "service_task" => {
                    pass.text(key, literal(header.attribute("value").unwrap_or_default()))
                }
                _ => self.file.leave_out(header, "a header that no worker reads".to_owned()),
            }
        }
        keys.map("pass", pass);
    }

    fn has_input(&self, element: Element<'a>, name: &str) -> bool {
        self.parameters(element).into_iter().any(|it| is_input(it) && it.filled("target") == Some(name))
    }

    /// The variable that a Zeebe instance answers in, which is that instance's own.
    fn answer_of_item(&self, element: Element<'a>) -> Option<&'a str> {
        let multiple = self.zeebe_loop(element)?;
        let path = multiple.filled("outputElement")?.strip_prefix('=')?.trim();
        let answer = path.split('.').next()?;
        let is_path = path.split('.').all(|part| is_variable_name(part).is_ok());
        (is_path && answer != LOOP_COUNTER && multiple.filled("inputElement") != Some(answer)).then_some(answer)
    }

    /// Text, an expression, or a list or map of them.
    fn parameter(&mut self, parameter: Element<'a>) -> Result<String, String> {
        let is_structure = ["list", "map"].contains(&parameter.tag_name().name());
        let Some(inner) = (if is_structure { Some(parameter) } else { parameter.first_element_child() }) else {
            return Some(parameter.content().trim())
                .filter(|text| !text.is_empty())
                .map_or(Ok("()".to_owned()), |text| self.juel(text));
        };
        let parts = inner.children().filter(Element::is_element);
        match inner.tag_name().name() {
            "list" => {
                Ok(format!("[{}]", parts.map(|item| self.parameter(item)).collect::<Result<Vec<_>, _>>()?.join(", ")))
            }
            "map" => {
                let entry = |entry: Element<'a>| {
                    let key = entry.attribute("key").unwrap_or_default();
                    if key.contains("${") || key.contains("#{") {
                        return Err(format!("the key `{key}` is worked out at run time"));
                    }
                    Ok(format!("{}: {}", literal(key), self.parameter(entry)?))
                };
                Ok(format!("#{{ {} }}", parts.map(entry).collect::<Result<Vec<_>, String>>()?.join(", ")))
            }
            other => Err(format!("its value is a {other}")),
        }
    }

    /// In these engines a leading `=` is only text.
    pub(super) fn juel(&mut self, text: &str) -> Result<String, String> {
        if text.starts_with('=') { Ok(literal(text)) } else { self.value(text) }
    }
}

fn sends(keys: &Keys) -> bool {
    keys.has("message") || keys.has("signal")
}

fn is_input(parameter: Element) -> bool {
    parameter.tag_name().name().starts_with("input")
}

fn is_zeebe(parameter: Element) -> bool {
    !parameter.tag_name().name().ends_with("Parameter")
}
