//! A decision written in YAML.

use tokenway_feel::{Comparing, Dialect, Expr, FreeNames, Role, SyntaxError, Test, Tests, Type};
use tokenway_model::yaml::{self, Node};
use tokenway_model::{Diagnostic, FileLimits, Severity, Source, Span};
use tokenway_script::{Name, nearest};

use crate::model::{MOST_PROBLEMS, key_problem};
use crate::table::{POLICIES, shown};
use crate::{Cell, Decision, HitPolicy, Input, Model, Output, Rule, Table, slips};

const KEYS: [&str; 9] = ["decision", "name", "description", "needs", "inputs", "outputs", "hit", "rules", "expression"];
/// Of inputs, of outputs and of needed decisions.
const MOST_NAMES: usize = 500;

pub(crate) fn is_decision(source: &Source, limits: &FileLimits) -> bool {
    let has_line = |start: &str| source.text().lines().any(|line| line.starts_with(start));
    if has_line("process:") || !source.text().contains("decision") {
        return false;
    }
    let has_key = |tree: Node| tree.get("decision").is_some() && tree.get("process").is_none();
    has_line("decision:") || yaml::parse(source, limits).0.is_some_and(has_key)
}

struct Reader<'a> {
    source: &'a Source,
    dialect: Dialect,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

pub fn read(source: &Source, tree: &Node) -> Result<Model, Vec<Diagnostic>> {
    let mut reader = Reader { source, dialect: Dialect::default(), errors: Vec::new(), warnings: Vec::new() };
    reader.only_keys(tree, &KEYS);
    let key_node = tree.get("decision").unwrap_or(tree);
    let mut decision = Decision::new(&reader.key(key_node), key_node.span);
    decision.name = reader.optional_text(tree, "name").unwrap_or(decision.name);
    decision.comparing = Comparing::Checked;
    decision.description = reader.optional_text(tree, "description");
    for node in reader.names(tree, "needs") {
        let key = reader.key(node);
        reader.dialect.declare(&key);
        decision.needs.push((key.into(), node.span));
    }

    let inputs: Vec<Input> = reader.names(tree, "inputs").iter().map(|node| reader.input(node)).collect();
    let mut names: Vec<Name> = decision.needs.iter().map(|(key, _)| key.clone()).collect();
    let mut declared = Vec::new();
    for input in &inputs {
        for (name, _) in FreeNames::of(&input.value.parsed).names {
            let is_whole = matches!(input.value.parsed, Expr::Name(_));
            declared.push((name.clone(), if is_whole { input.of.clone() } else { Type::Any }));
            names.push(name);
        }
    }
    reader.dialect.only_names = Some(names);

    if let Some(node) = tree.get("expression") {
        for key in ["outputs", "hit", "rules"] {
            if let Some(other) = tree.get(key) {
                reader.error("misplaced_key", other.span, format!("`{key}` cannot be beside `expression`"));
            }
        }
        // A word alone here is a slip more likely than a constant.
        let names = reader.dialect.only_names.take();
        let cell = reader.parse(node, "null", Dialect::expression, Expr::Constant(Default::default()));
        reader.dialect.only_names = names;
        reader.require_known(node, FreeNames::of(&cell.parsed));
        (decision.logic, decision.expression) = (cell.parsed, Some(cell.text));
    } else {
        decision.set_table(reader.table(tree, inputs));
    }
    if !reader.errors.is_empty() {
        reader.errors.sort_by_key(|found| (found.line, found.column));
        return Err(reader.errors);
    }
    let mut model =
        Model { source: source.clone(), decisions: vec![decision], inputs: declared, warnings: reader.warnings };
    model.resolve_names(false);
    Ok(model)
}

fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

impl Reader<'_> {
    fn error(&mut self, code: &str, span: Span, message: impl AsRef<str>) {
        if self.errors.len() < MOST_PROBLEMS {
            self.errors.push(self.source.diagnostic(Severity::Error, code, span, message));
        }
    }

    fn refuse_cell(&mut self, node: &Node, why: Option<String>) {
        if let Some(why) = why {
            self.error("invalid_table", node.span, why);
        }
    }

    fn only_keys(&mut self, node: &Node, known: &[&str]) {
        for (key, _) in node.as_map().unwrap_or_default().iter().take(MOST_PROBLEMS) {
            let name = key.as_key();
            if !known.contains(&name) {
                let message = format!("there is no key `{name}` here{}", hint(name, known.iter().copied()));
                self.error("unknown_key", key.span, message);
            }
        }
    }

    fn text(&mut self, node: &Node) -> String {
        if node.as_text().is_none() {
            self.error("wrong_type", node.span, "expected text");
        }
        node.as_text().unwrap_or_default().to_owned()
    }

    fn optional_text(&mut self, map: &Node, key: &str) -> Option<String> {
        map.get(key).map(|node| self.text(node))
    }

    fn key(&mut self, node: &Node) -> String {
        let key = node.as_text().unwrap_or_default();
        if let Some(why) = key_problem(key) {
            self.error("invalid_name", node.span, why);
        }
        key.to_owned()
    }

    fn list<'n>(&mut self, map: &'n Node, key: &str) -> &'n [Node] {
        let Some(node) = map.get(key) else { return &[] };
        if node.as_list().is_none() {
            self.error("wrong_type", node.span, format!("expected `{key}` to be a list"));
        }
        node.as_list().unwrap_or_default()
    }

    fn names<'n>(&mut self, map: &'n Node, key: &str) -> &'n [Node] {
        let nodes = self.list(map, key);
        if let Some(extra) = nodes.get(MOST_NAMES) {
            self.error("too_large", extra.span, format!("`{key}` has more than the limit of {MOST_NAMES}"));
        }
        &nodes[..nodes.len().min(MOST_NAMES)]
    }

    /// The node that names an input or output, which is written as a name or as a map.
    fn name_node<'n>(&mut self, node: &'n Node, keys: &[&str]) -> &'n Node {
        self.only_keys(node, keys);
        node.get("name").unwrap_or(node)
    }

    /// `empty` is what a cell without any text means.
    fn parse<T>(
        &mut self,
        node: &Node,
        empty: &str,
        parse: fn(&Dialect, &str) -> Result<T, SyntaxError>,
        fallback: T,
    ) -> Cell<T> {
        let Some(scalar) = node.as_scalar() else {
            self.error("needs_quotes", node.span, "a cell is FEEL as text: put a range, list or context in quotes");
            return Cell { text: String::new(), parsed: fallback };
        };
        let text = match scalar.text() {
            text if text.trim().is_empty() => empty,
            _ if scalar.is_null() => "null",
            "True" | "TRUE" => "true",
            "False" | "FALSE" => "false",
            text => text,
        };
        let parsed = parse(&self.dialect, text).unwrap_or_else(|error| {
            let message = format!("this is not FEEL: {}; text with symbols is written '\"so\"'", error.message);
            self.error("feel_syntax", node.span_within(self.source, error.offset, 1), message);
            fallback
        });
        Cell { text: text.trim().to_owned(), parsed }
    }

    fn require_known(&mut self, node: &Node, found: FreeNames) {
        let known = self.dialect.only_names.clone().unwrap_or_default();
        for (name, role) in found.names.iter().filter(|(name, _)| !known.contains(name)) {
            match role {
                Role::InFilter => {}
                Role::Called => self.error("unknown_function", node.span, FreeNames::unknown_function(name)),
                Role::Read => {
                    let hint = hint(name, known.iter().map(|name| &**name));
                    self.error("unknown_variable", node.span, format!("`{name}` is not in `inputs` or `needs`{hint}"));
                }
            }
        }
        for (_, message) in found.wrong_calls {
            self.error("wrong_arguments", node.span, message);
        }
    }

    fn expression(&mut self, node: &Node) -> Cell<Expr> {
        let parse = |dialect: &Dialect, text: &str| dialect.expression(if text == "-" { "null" } else { text });
        let cell = self.parse(node, "-", parse, Expr::Constant(Default::default()));
        self.require_known(node, FreeNames::of(&cell.parsed));
        self.refuse_cell(node, slips::in_output(&cell));
        cell
    }

    fn tests(&mut self, node: &Node) -> Cell<Tests> {
        let cell = self.parse(node, "-", Dialect::tests, Tests::Any);
        let mut found = FreeNames::default();
        found.visit_tests(cell.parsed.all());
        self.require_known(node, found);
        cell
    }

    /// The `values` of an input or output. They read no names, so every word is text.
    fn values(&mut self, map: &Node) -> Vec<Test> {
        let names = self.dialect.only_names.replace(Vec::new());
        let nodes = self.list(map, "values");
        let tests = nodes.iter().flat_map(|node| self.tests(node).parsed.all().to_vec()).collect();
        self.dialect.only_names = names;
        tests
    }

    fn input(&mut self, node: &Node) -> Input {
        let name = self.name_node(node, &["name", "label", "type", "values"]);
        let value = self.parse(name, "", Dialect::expression, Expr::Constant(Default::default()));
        let mut of = Type::Any;
        if let Some(written) = node.get("type") {
            match Type::named(&self.text(written)) {
                Some(named) => of = named,
                None => self.error("unknown_type", written.span, "expected a FEEL type, such as number or date"),
            }
        }
        let values = self.values(node);
        let allowed = if values.is_empty() { Tests::Any } else { Tests::OneOf(values) };
        let is_whole = matches!(node.get("type").and_then(Node::as_text), Some("integer" | "long"));
        Input { label: self.optional_text(node, "label"), value, of, is_whole, allowed }
    }

    fn output(&mut self, node: &Node) -> Output {
        let name = self.name_node(node, &["name", "values", "default"]);
        let default = node.get("default").map(|default| self.expression(default));
        Output { name: self.text(name).into(), values: self.values(node), default }
    }

    fn table(&mut self, tree: &Node, inputs: Vec<Input>) -> Table {
        let head = tree.get("hit").or(tree.get("decision")).unwrap_or(tree).span;
        let hit = self.optional_text(tree, "hit").map_or(Some(HitPolicy::Unique), |name| HitPolicy::named(&name));
        if hit.is_none() {
            let words: Vec<&str> = POLICIES.iter().map(|(_, word, _)| *word).collect();
            self.error("wrong_type", head, format!("expected `hit` to be one of {}", words.join(", ")));
        }
        if tree.get("rules").is_none() {
            self.error("missing_key", head, "a decision needs `rules` or `expression`");
        }
        let outputs = self.names(tree, "outputs").iter().map(|node| self.output(node)).collect();
        let mut table = Table { hit: hit.unwrap_or(HitPolicy::Unique), inputs, outputs, rules: Vec::new() };
        let mut kinds = vec![None; table.inputs.len()];
        for node in self.list(tree, "rules") {
            let rule = self.rule(node, &table, &mut kinds);
            table.rules.extend(rule);
        }
        let declared: Vec<Type> = table.inputs.iter().map(|input| input.of.clone()).collect();
        if let Some(why) = table.finish() {
            self.error("invalid_table", head, why);
        }
        // A declared type stands, whatever the cells suggest.
        for (input, of) in table.inputs.iter_mut().zip(declared).filter(|(_, of)| !matches!(of, Type::Any)) {
            input.of = of;
        }
        table
    }

    /// `kinds` has the type of each column's constants so far.
    fn rule(&mut self, node: &Node, table: &Table, kinds: &mut [Option<&'static str>]) -> Option<Rule> {
        let (inputs, outputs) = (table.inputs.len(), table.outputs.len());
        let Some(cells) = node.as_list().filter(|cells| cells.len() == inputs + outputs) else {
            let message = format!(
                "a rule is a list of {} cells, {inputs} for inputs and {outputs} for outputs; put one with a comma in quotes",
                inputs + outputs
            );
            self.error("invalid_table", node.span, message);
            return None;
        };
        let mut tests = Vec::new();
        for ((node, input), kind) in cells.iter().zip(&table.inputs).zip(kinds) {
            let cell = self.tests(node);
            self.refuse_cell(node, slips::in_column(&cell, input, kind).or_else(|| slips::in_test(&cell, input)));
            tests.push(cell);
        }
        let mut values = Vec::new();
        for (node, output) in cells[inputs..].iter().zip(&table.outputs) {
            let cell = self.expression(node);
            if let Some(value) = cell.parsed.constant()
                && !slips::allows(&output.values, value)
            {
                let message = format!("{} is not among the `values` of `{}`", shown(value), output.name);
                self.error("invalid_table", node.span, message);
            }
            if output.values.is_empty()
                && self.warnings.len() < MOST_PROBLEMS
                && let Some(why) = slips::doubt_of_output(&cell, self.dialect.only_names.as_deref().unwrap_or_default())
            {
                self.warnings.push(self.source.diagnostic(Severity::Warning, "bare_text", node.span, why));
            }
            values.push(cell);
        }
        Some(Rule { span: node.span, tests, outputs: values, note: None })
    }
}
