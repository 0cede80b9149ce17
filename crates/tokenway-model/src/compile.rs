//! From a tree to a [`Definition`], finding all that is wrong on the way.
//!
//! Three passes: `outline` numbers the nodes, `scopes` works out who declares which variable, and the
//! rest compile each node and its flows against those two. After an error a harmless stand-in takes the
//! place of what was wrong, so that the passes go on without reporting its consequences.

mod activity;
mod code;
mod compensation;
mod dialect;
mod events;
mod fields;
mod flows;
mod forms;
mod header;
mod nodes;
mod outline;
mod patterns;
mod roles;
mod scopes;

use std::collections::HashMap;

use tokenway_script::{Functions, Name};

use crate::keys::FILE;
use crate::report::Report;
use crate::{Definition, Diagnostic, Dialect, FileLimits, NodeIx, Severity, Source, Span, yaml};

/// A few bytes can spell a part that takes a kilobyte, so the size of the file does not bound memory alone.
const MOST_PARTS: usize = 750_000;

#[derive(Debug)]
pub struct Compiled {
    /// Present whenever the graph is well formed, so that it can be checked. Run it only without errors.
    pub definition: Option<Definition>,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// Compiles a process file.
pub fn compile(source: &Source, limits: &FileLimits) -> Compiled {
    if let Err(refusal) = limits.check_size(source.name(), source.text().len()) {
        return Compiled { definition: None, diagnostics: vec![refusal] };
    }
    let mut report = Report::new(source);
    match yaml::parse_into(&mut report, limits) {
        Some(tree) => run(report, &tree),
        None => Compiled { definition: None, diagnostics: report.finish() },
    }
}

/// Compiles a source that was deployed once. It was admitted under the limits and checks of its day, so only what
/// would keep it from running counts.
pub fn compile_stored(source: &Source) -> Result<Definition, Vec<Diagnostic>> {
    let limits = FileLimits { bytes: usize::MAX / 4, depth: FileLimits::DEEPEST };
    let mut report = Report::of_stored(source);
    if let Some(tree) = yaml::parse_into(&mut report, &limits) {
        let compiled = run(report, &tree);
        if !compiled.has_errors()
            && let Some(definition) = compiled.definition
        {
            return Ok(definition);
        }
    }
    Err(compile(source, &limits).diagnostics)
}

/// Compiles a process that is part of a larger file, or that another front end has built.
pub fn compile_tree(source: &Source, tree: &yaml::Node) -> Compiled {
    let mut report = Report::new(source);
    if let Some(span) = tree.deeper_than(FileLimits::DEEPEST) {
        let message = format!("the process is nested deeper than the limit of {}", FileLimits::DEEPEST);
        report.error("nesting_too_deep", span, message);
        return Compiled { definition: None, diagnostics: report.finish() };
    }
    run(report, tree)
}

fn run<'a>(report: Report<'a>, tree: &'a yaml::Node) -> Compiled {
    let mut compiler = Compiler {
        // The second of two equal keys is dropped, and with it perhaps flows and declarations.
        incomplete: report.has("duplicate_key"),
        report,
        parts: 0,
        strict: true,
        dialect: None,
        well_formed: true,
        functions: Functions::default(),
        functions_failed: false,
        node_ids: HashMap::new(),
        names: scopes::Names::default(),
        roles: roles::Roles::default(),
        patterns: patterns::Patterns::default(),
        mentions: Vec::new(),
        current: None,
    };
    let definition = compiler.definition(tree).filter(|_| compiler.well_formed);
    Compiled { definition, diagnostics: compiler.report.finish() }
}

struct Compiler<'a> {
    report: Report<'a>,
    parts: usize,
    strict: bool,
    dialect: Option<Dialect>,
    /// Whether every node has a kind, and every flow and start is where the engine expects it.
    well_formed: bool,
    /// Part of the file could not be read, so nothing is reported for seeming unreachable.
    incomplete: bool,
    functions: Functions,
    functions_failed: bool,
    node_ids: HashMap<Name, NodeIx>,
    names: scopes::Names,
    roles: roles::Roles<'a>,
    patterns: patterns::Patterns,
    /// For each node. Empty unless the process has compensation.
    mentions: Vec<compensation::Mentions>,
    /// The node whose code is being compiled.
    current: Option<NodeIx>,
}

impl<'a> Compiler<'a> {
    fn definition(&mut self, tree: &'a yaml::Node) -> Option<Definition> {
        self.check_format(tree)?;
        let keys = self.report.keys(tree, &FILE, Span::at(tree.span.start));
        let key = keys.get("process").and_then(|key| self.process_key(key));
        self.strict = self.report.flag(&keys, "strict", true);
        self.dialect = self.read_dialect(&keys);
        let uses = self.uses(keys.get("uses"));
        self.compile_functions(keys.get("functions"), &uses);

        let mut outline = self.outline(&keys);
        self.find_handlers(&mut outline);
        self.read_roles(keys.get("roles"));
        self.declare(&mut outline, &keys);
        self.check_exceptions();
        self.compile_role_users();
        let top_level = scopes::Sight::of(self.names.top());
        let instance_title = self.text_template(&keys, "title", top_level);
        let summary = keys.get("summary").map(|summary| self.summary(summary, top_level));
        let viewers = keys.get("viewers").map(|viewers| self.viewers(viewers)).unwrap_or_default();
        let flows = self.flows(&outline);
        let (top, nodes) = self.nodes(outline, &flows);
        let name = self.report.optional_text(&keys, "name");
        let description = self.report.optional_text(&keys, "description");
        let startable = self.report.flag(&keys, "startable", true);
        Some(Definition {
            key: key?,
            name,
            description,
            startable,
            strict: self.strict,
            dialect: self.dialect,
            except_names: roles::except_names(&self.roles.declared, &nodes),
            roles: std::mem::take(&mut self.roles.declared),
            instance_title,
            viewers,
            summary,
            top,
            has_compensation: nodes.iter().any(|node| node.activity.compensation.is_some()),
            field_nodes: nodes::field_nodes(&nodes),
            nodes,
            flows,
            node_ids: std::mem::take(&mut self.node_ids),
            span: keys.place("process")?,
        })
    }

    /// Counts one more node, flow or field. False if the rest is not worth compiling.
    fn has_room(&mut self, span: Span) -> bool {
        self.parts += 1;
        if self.parts > MOST_PARTS && !self.report.is_full() {
            let message =
                format!("the process has more than {MOST_PARTS} nodes, flows, fields and short statements of code");
            self.report.stop("file_too_large", span, message);
        }
        self.well_formed &= !self.report.is_full();
        !self.report.is_full()
    }

    /// Like [`Self::has_room`]. Compiled code grows with its operators and brackets, at about four to a part.
    fn has_room_for_code(&mut self, code: &str, span: Span) -> bool {
        self.parts += code.bytes().filter(u8::is_ascii_punctuation).count() / 4;
        self.has_room(span)
    }

    /// Reports an error after which the graph cannot be handed on.
    fn malformed(&mut self, code: &str, span: Span, message: impl Into<String>) {
        self.well_formed = false;
        self.report.error(code, span, message);
    }
}
