//! The engines' input and output mappings.

use tokenway_script::{Code, Functions, Name, is_variable_name};

use super::Importer;
use super::keys::Keys;
use super::loops::{LOOP_COUNTER, LOOP_INDEX, MULTI_INSTANCE};
use super::xml::{Bpmn, Element};
use tokenway_translate::literal;

/// A mapping that reads more earlier ones than this would be unreadable written out.
const LONGEST_CHAIN: usize = 20;

/// Whether it is an input, its target, and its code or why it has none.
pub(super) type Mapping<'a> = (bool, Option<&'a str>, Result<String, String>);

fn variables_in(code: &str) -> Vec<Name> {
    Code::expression(code, &Functions::default()).0.uses().iter().map(|used| used.name.clone()).collect()
}

/// There a mapping sees those before it, and here none does. So the code first works out those that it needs.
pub(super) fn seeing(earlier: &[Mapping], is_input: bool, code: &Result<String, String>) -> Result<String, String> {
    let (mut parts, mut needed) = (vec![code.clone()?], variables_in(code.as_ref()?));
    for (_, target, code) in earlier.iter().rev().filter(|(side, ..)| *side == is_input) {
        let Some(name) = target.filter(|&name| code.as_deref() != Ok(name) && needed.iter().any(|it| **it == *name))
        else {
            continue;
        };
        let code = code.as_ref().ok().filter(|_| parts.len() <= LONGEST_CHAIN);
        let code =
            code.ok_or(format!("it reads `{name}`, which an earlier mapping sets; write that expression out"))?;
        needed.retain(|it| **it != *name);
        needed.extend(variables_in(code));
        parts.push(format!("let {name} = {code};"));
    }
    parts.reverse();
    Ok(parts.join(" "))
}

impl<'a> Importer<'a> {
    /// The mappings of `ioMapping` and `inputOutput`.
    fn parameters(&mut self, element: Element<'a>) -> Vec<Mapping<'a>> {
        let children = |name| {
            let holders = self.file.extensions(element, name);
            holders.into_iter().flat_map(|holder| holder.children()).filter(Element::is_element).collect::<Vec<_>>()
        };
        let (zeebe, camunda, mut found) = (children("ioMapping"), children("inputOutput"), Vec::new());
        for parameter in zeebe {
            let code = self.value(parameter.filled("source").unwrap_or_default());
            found.push((parameter.tag_name().name() == "input", parameter.filled("target"), code));
        }
        for parameter in camunda {
            found.push((
                parameter.tag_name().name() == "inputParameter",
                parameter.filled("name"),
                self.parameter(parameter),
            ));
        }
        found
    }

    /// The variables that cross a call, `in` or `out`.
    fn passed(&mut self, element: Element<'a>, name: &'static str) -> Vec<Mapping<'a>> {
        let mut found = Vec::new();
        for passed in self.file.extensions(element, name) {
            let code = match (passed.filled("source"), passed.filled("sourceExpression")) {
                _ if passed.filled("businessKey").is_some() => {
                    self.file.leave_out(passed, "the business key of a called process".to_owned());
                    continue;
                }
                (Some(variable), _) => {
                    is_variable_name(variable).map(|()| variable.to_owned()).map_err(|error| error.to_string())
                }
                (None, Some(expression)) => self.value(expression),
                (None, None) => Err("it passes all variables; name each in `input` or `output`".to_owned()),
            };
            found.push((name == "in", passed.filled("target"), code));
        }
        found
    }

    /// Sets `input` and `output`, and gives the mappings in the order in which those engines run them.
    pub(super) fn mappings(&mut self, element: Element<'a>, keys: &mut Keys) -> Vec<Mapping<'a>> {
        let parameters = self.parameters(element);
        let has = |side: bool| parameters.iter().any(|(is_input, ..)| *is_input == side);
        let has_input = has(true) || !self.file.extensions(element, "in").is_empty();
        let mut output = self.form_outputs(element, has(false), keys);
        let mut input = Keys::at(keys.span);

        let mut ordered = self.passed(element, "out");
        if self.counts_from_one(element) {
            ordered.push((true, Some(LOOP_COUNTER), Ok(format!("{LOOP_INDEX} + 1"))));
        }
        let mut found = ordered.clone();
        for (is_input, target, code) in parameters {
            found.push((is_input, target, seeing(&ordered, is_input, &code)));
            ordered.push((is_input, target, code));
        }
        // What crosses a call does not see what else does.
        found.extend(
            self.passed(element, "in").iter().map(|(_, target, code)| (true, *target, seeing(&ordered, true, code))),
        );
        self.add_headers(element, &mut found);

        for (is_input, target, code) in found {
            let unfit: &[&str] = if is_input { &["catch", "start", "boundary"] } else { &["throw", "end"] };
            let target = target.filter(|target| !target.contains('.') && !unfit.contains(&keys.kind()));
            match code.and_then(|code| Ok((target.ok_or("its target is not a variable that can be set here")?, code))) {
                Ok((target, code)) => (if is_input { &mut input } else { &mut output }).text(target, code),
                Err(why) => keys.refuse(if is_input { "input" } else { "output" }, &why),
            }
        }
        if let Some(answer) = self.answer_of_item(element, keys).filter(|answer| !input.has(answer)) {
            input.text(answer, "()");
        }
        self.note_what_passes(element, !has_input, output.is_empty(), keys);
        keys.map("input", input);
        keys.map("output", output);
        ordered
    }

    /// There a form's values are always kept. Here, with `output` or `each`, only what `output` names is.
    fn form_outputs(&self, element: Element<'a>, has_output: bool, keys: &Keys) -> Keys {
        let maps_output = has_output && self.file.extension(element, "inputOutput").is_some();
        if maps_output && keys.kind() == "service_task" {
            self.file.leave_out(
                element,
                "a worker's results besides the outputs; name each in its task's `output`".to_owned(),
            );
        }
        let mut output = Keys::at(keys.span);
        if maps_output || element.first(MULTI_INSTANCE).is_some() {
            let fields = keys.get("form").and_then(|form| form.get("fields")?.as_map()).unwrap_or_default();
            fields.iter().for_each(|(field, _)| output.text(field.as_key(), field.as_key()));
        }
        output
    }

    fn add_headers(&self, element: Element<'a>, found: &mut Vec<Mapping<'a>>) {
        for header in
            self.file.extensions(element, "taskHeaders").into_iter().flat_map(|headers| headers.parts("header"))
        {
            let (key, value) = (header.filled("key"), literal(header.attribute("value").unwrap_or_default()));
            let is_taken = found.iter().any(|(is_input, target, _)| *is_input && *target == key);
            found.push((
                true,
                key,
                if is_taken { Err("a task header has the name of an input".to_owned()) } else { Ok(value) },
            ));
        }
    }

    /// The variable that a Zeebe instance answers in, which is that instance's own.
    fn answer_of_item(&self, element: Element<'a>, keys: &Keys) -> Option<&'a str> {
        let multiple = self.zeebe_loop(element)?;
        let answer = multiple.filled("outputElement")?.trim_start_matches('=').trim();
        let has_locals = ["subprocess", "script_task", "service_task", "user_task"].contains(&keys.kind());
        (has_locals && is_variable_name(answer).is_ok() && multiple.filled("inputElement") != Some(answer))
            .then_some(answer)
    }

    /// Those engines hand all variables to workers and called processes; here only what is named crosses.
    fn note_what_passes(&self, element: Element<'a>, no_input: bool, no_output: bool, keys: &mut Keys) {
        if keys.kind() == "service_task" && no_input {
            self.file
                .leave_out(element, "the variables that a worker reads; name them in its task's `input`".to_owned());
        }
        let Some(called) = self.file.extension(element, "calledElement") else { return };
        for (attribute, applies) in
            [("propagateAllParentVariables", no_input), ("propagateAllChildVariables", no_output)]
        {
            match called.flag(attribute) {
                Some(false) => {}
                _ if applies => keys.refuse(attribute, "it passes all variables; name each in `input` or `output`"),
                _ => self.file.leave_out(called, format!("`{attribute}`: only the mapped variables cross a call")),
            }
        }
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
                    Ok(format!("{}: {}", literal(entry.attribute("key").unwrap_or_default()), self.parameter(entry)?))
                };
                Ok(format!("#{{ {} }}", parts.map(entry).collect::<Result<Vec<_>, String>>()?.join(", ")))
            }
            other => Err(format!("its value is a {other}")),
        }
    }

    /// In these engines a leading `=` is only text.
    fn juel(&mut self, text: &str) -> Result<String, String> {
        if text.starts_with('=') { Ok(literal(text)) } else { self.value(text) }
    }
}
