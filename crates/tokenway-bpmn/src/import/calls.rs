//! What crosses a call in each direction, and what a signal takes with it.

use tokenway_model::{ALL_VARIABLES, BUSINESS_KEY, CALLED_PROCESS};
use tokenway_script::is_variable_name;
use tokenway_translate::{Language, literal};

use super::Importer;
use super::code::Purpose;
use super::keys::Keys;
use super::loops::LOOP_COUNTER;
use super::mappings::{Mappings, variables_in};
use super::xml::{Bpmn, Element};

fn passes_all(passed: Element) -> bool {
    passed.filled("variables") == Some("all")
}

impl<'a> Importer<'a> {
    /// Sets `pass` and `pass_all`. `locals` are the call's inputs, and `parameters` the outputs that are yet to be added.
    pub(super) fn cross_call(
        &mut self,
        call: Element<'a>,
        locals: &Keys,
        output: &mut Mappings,
        parameters: &[Element<'a>],
        keys: &mut Keys,
    ) {
        let mut pass = Keys::at(keys.span);
        let (all_in, all_out) = match self.file.extension(call, "calledElement") {
            Some(called) => {
                let all_in = called.flag("propagateAllParentVariables") != Some(false);
                if !all_in {
                    let item =
                        self.zeebe_loop(call).map(|it| it.filled("inputElement").into_iter().chain([LOOP_COUNTER]));
                    locals.names().chain(item.into_iter().flatten()).for_each(|name| pass.text(name, variable(name)));
                }
                (all_in, called.flag("propagateAllChildVariables") != Some(false) && parameters.is_empty())
            }
            None => {
                (self.passed_in(call, locals, &mut pass, keys), self.passed_out(call, locals, output, parameters, keys))
            }
        };
        keys.map("pass", pass);
        match (all_in, all_out) {
            (true, true) => keys.text("pass_all", "both"),
            (true, false) => keys.text("pass_all", "in"),
            (false, true) => keys.text("pass_all", "out"),
            (false, false) => {}
        }
    }

    /// What a signal that is thrown takes with it.
    pub(super) fn signal_values(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let mut values = Keys::at(keys.span);
        if self.passed_in(definition, &Keys::at(keys.span), &mut values, keys) {
            keys.refuse("in", "a signal cannot take all variables; name each in `input`");
        }
        keys.map("input", values);
    }

    /// Reads each `in`, and says whether one passes all variables.
    fn passed_in(&mut self, holder: Element<'a>, locals: &Keys, pass: &mut Keys, keys: &mut Keys) -> bool {
        let mut is_all = self.file.setting(holder, "inheritVariables") == Some("true");
        if self.file.setting(holder, "inheritBusinessKey") == Some("true") {
            pass.text(BUSINESS_KEY, BUSINESS_KEY);
        }
        let all_passed = self.file.extensions(holder, "in");
        let business_keys = all_passed.iter().filter_map(|passed| passed.filled("businessKey"));
        for key in business_keys.chain(self.file.setting(holder, "businessKey")) {
            match self.juel(key) {
                Ok(code) => pass.text(BUSINESS_KEY, code),
                Err(why) => keys.refuse("businessKey", &why),
            }
        }
        for passed in all_passed.into_iter().filter(|passed| passed.filled("businessKey").is_none()) {
            let is_local = passed.flag("local") == Some(true);
            if passes_all(passed) {
                is_all |= !is_local;
                locals.names().filter(|_| is_local).for_each(|name| pass.text(name, variable(name)));
                continue;
            }
            let code = match (passed.filled("sourceExpression"), passed.filled("source")) {
                (Some(expression), _) => self.juel(expression),
                (None, Some(name)) if is_local && !locals.has(name) => Ok("()".to_owned()),
                (None, Some(name)) => Ok(format!("{ALL_VARIABLES}.get({})", literal(name))),
                (None, None) => Err("it has no source".to_owned()),
            };
            match (passed.filled("target"), code) {
                (Some(target), Ok(code)) => pass.text(target, code),
                (None, _) => keys.refuse("in", "it has no target"),
                (_, Err(why)) => keys.refuse("in", &why),
            }
        }
        is_all
    }

    /// Reads each `out`, and says whether one passes all variables.
    fn passed_out(
        &mut self,
        call: Element<'a>,
        locals: &Keys,
        output: &mut Mappings,
        parameters: &[Element<'a>],
        keys: &mut Keys,
    ) -> bool {
        let in_child = |name: &str| match name {
            ALL_VARIABLES => Some(CALLED_PROCESS.to_owned()),
            BUSINESS_KEY => Some(format!("{CALLED_PROCESS}.get({})", literal(name))),
            _ => Some(format!("{CALLED_PROCESS}[{}]", literal(name))),
        };
        let mut is_all = false;
        for passed in self.file.extensions(call, "out") {
            let is_local = passed.flag("local") == Some(true);
            if passes_all(passed) {
                is_all |= !is_local;
                if is_local {
                    self.show_child_to(parameters, output);
                }
                continue;
            }
            let code = match (passed.filled("sourceExpression"), passed.filled("source")) {
                (Some(expression), _) => self.translate(Language::Juel, expression, Purpose::Value, &in_child),
                (None, Some(name)) => Ok(format!("{CALLED_PROCESS}.get({})", literal(name))),
                (None, None) => Err("it has no source".to_owned()),
            };
            match passed.filled("target") {
                Some(target) if is_local || locals.has(target) => output.add_local(target, code),
                Some(target) => output.add(target, code, keys),
                None => keys.refuse("out", "it has no target"),
            }
        }
        is_all
    }

    /// Lets the output parameters read the child's variables in front of the caller's.
    fn show_child_to(&mut self, parameters: &[Element<'a>], output: &mut Mappings) {
        for &parameter in parameters {
            for name in variables_in(&self.source_of(parameter).unwrap_or_default()) {
                let key = literal(&name);
                let code = format!("if {key} in {CALLED_PROCESS} {{ {CALLED_PROCESS}[{key}] }} else {{ {name} }}");
                output.add_local(&name, Ok(code));
            }
        }
    }
}

/// Code that reads a variable, whatever its name.
fn variable(name: &str) -> String {
    if is_variable_name(name).is_ok() { name.to_owned() } else { format!("{ALL_VARIABLES}.get({})", literal(name)) }
}
