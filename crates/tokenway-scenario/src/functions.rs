//! A scenario file's `functions`: Rhai code that stands in for those of an application.

use std::sync::Arc;

use tokenway::{Builder, Value};
use tokenway_model::yaml::Node;
use tokenway_script::{Code, Fault, Functions, ScriptLimits, Setting};

use crate::clock::Clock;
use crate::reader::Reader;

/// As many as an application's function can have.
const PARAMETERS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone)]
pub(crate) struct StandIn {
    name: String,
    arity: usize,
    /// Calls it with the first of [`PARAMETERS`].
    call: Arc<Code>,
}

impl StandIn {
    pub fn read_all(reader: &mut Reader, node: &Node) -> Vec<StandIn> {
        let Some(source) = reader.text(node, "Rhai code, such as `fn vat(net) { net / 5 }`") else { return Vec::new() };
        let (functions, problems) = Functions::compile(&source);
        for problem in &problems {
            let span = node.span_within(&reader.source, problem.offset, 1);
            reader.error(problem.code, span, problem.message.clone());
        }
        if !problems.is_empty() {
            return Vec::new();
        }
        let mut stand_ins = Vec::new();
        for (name, arities) in functions.signatures() {
            match StandIn::new(name, &arities, &functions) {
                Ok(stand_in) => stand_ins.push(stand_in),
                Err(why) => reader.error("invalid_function", node.span, format!("`{name}` cannot stand in: {why}")),
            }
        }
        stand_ins
    }

    fn new(name: &str, arities: &[usize], functions: &Functions) -> Result<StandIn, &'static str> {
        let &[arity] = arities else { return Err("an application has only one function of a name") };
        let parameters = PARAMETERS.get(..arity).ok_or("an application's function takes four arguments at most")?;
        let (call, problems) = Code::expression(&format!("{name}({})", parameters.join(", ")), functions);
        if !problems.is_empty() {
            return Err("it must only compute, without `random` or `raise`; to fail, use `throw`");
        }
        Ok(StandIn { name: name.to_owned(), arity, call: Arc::new(call) })
    }

    pub fn add_to(&self, builder: Builder, clock: &Clock) -> Builder {
        let (stand_in, clock) = (self.clone(), clock.clone());
        let run = move |arguments: &[Value]| stand_in.run(&clock, arguments);
        match self.arity {
            0 => builder.try_function(&self.name, move || run(&[])),
            1 => builder.try_function(&self.name, move |a: Value| run(&[a])),
            2 => builder.try_function(&self.name, move |a: Value, b: Value| run(&[a, b])),
            3 => builder.try_function(&self.name, move |a: Value, b: Value, c: Value| run(&[a, b, c])),
            _ => builder.try_function(&self.name, move |a: Value, b: Value, c: Value, d: Value| run(&[a, b, c, d])),
        }
    }

    fn run(&self, clock: &Clock, arguments: &[Value]) -> Result<Value, Fault> {
        let read = |name: &str| arguments.get(PARAMETERS.iter().position(|parameter| *parameter == name)?).cloned();
        self.call.evaluate(&Setting::new(clock.now(), ScriptLimits::default()), &read)
    }
}
