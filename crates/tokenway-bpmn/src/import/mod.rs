//! From BPMN XML to the tree of a process file.
//!
//! What affects behaviour and cannot be said in the format becomes a `placeholder`. What does not is listed.

mod calls;
mod code;
mod compensation;
mod conditions;
mod decisions;
mod dialect;
mod events;
mod flows;
mod form_js;
mod forms;
mod jobs;
mod keys;
mod known;
mod lanes;
mod leftovers;
mod loops;
mod mappings;
mod messages;
mod multiple;
mod nodes;
mod people;
mod scope;
mod timers;
mod xml;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};

use roxmltree::NodeId;
use tokenway_model::{Diagnostic, Dialect, FileLimits, Severity, Source, Span, yaml};

pub use form_js::FormFile;
use keys::Keys;
use xml::{Bpmn, Element};
pub use xml::{decode, is_xml};

use crate::EXTENSION;

pub struct Imported {
    /// One tree for each process, with its spans in the XML.
    pub processes: Vec<yaml::Node>,
    /// How many of them, from the first on, the model means to run. The other pools are only drawn.
    pub executable: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// What all processes of one file share.
struct File<'a> {
    source: &'a Source,
    /// Where the XML begins in the source.
    offset: usize,
    root: Element<'a>,
    dialect: Dialect,
    read_forms: &'a dyn Fn() -> Vec<FormFile>,
    /// The name and JSON of each form beside the file, once one is asked for.
    forms: OnceCell<Vec<(String, tokenway_script::Value)>>,
    /// The jobs that stand for Java code, each with its first place.
    workers: RefCell<BTreeMap<String, Span>>,
    by_id: HashMap<&'a str, Element<'a>>,
    /// The sequence flows of each process and subprocess.
    sequence_flows: HashMap<NodeId, Vec<Element<'a>>>,
    /// The message flows at each node that has any.
    message_flows: HashMap<NodeId, Vec<Element<'a>>>,
    /// Made when it is first needed.
    attachments: OnceCell<compensation::Attachments<'a>>,
    /// The extension elements and attributes that have been read. The others are placeholders, or are listed.
    used: RefCell<HashSet<(NodeId, &'a str)>>,
    left_out: RefCell<BTreeMap<String, (Span, usize)>>,
    diagnostics: RefCell<Vec<Diagnostic>>,
}

/// One process while it is read.
struct Importer<'a> {
    file: &'a File<'a>,
    /// We exported it, so its texts are templates and its extension has all that BPMN has no word for.
    is_ours: bool,
    lanes: HashMap<&'a str, String>,
    ids: HashSet<String>,
    roles: Keys,
    /// All translated code, to find the helper functions that it calls.
    translated: String,
}

/// `read_forms` gives the `.form` files beside the model. It is called only if the model names a form.
pub fn import(source: &Source, read_forms: &dyn Fn() -> Vec<FormFile>) -> Result<Imported, Diagnostic> {
    let (document, offset) = xml::parse(source)?;
    let root = document.root_element();
    let mut by_id = HashMap::new();
    for (id, element) in
        root.descendants().filter(|it| it.kind().is_some()).filter_map(|it| Some((it.attribute("id")?, it)))
    {
        by_id.entry(id).or_insert(element);
    }
    let (forms, workers, sequence_flows, message_flows, used, left_out, diagnostics) = Default::default();
    let dialect = dialect::dialect_of(root);
    let mut file = File {
        source,
        offset,
        root,
        dialect,
        read_forms,
        forms,
        workers,
        by_id,
        sequence_flows,
        message_flows,
        attachments: OnceCell::new(),
        used,
        left_out,
        diagnostics,
    };
    file.sequence_flows = flows::by_scope(&file);
    for flow in root.all("collaboration").flat_map(|collaboration| collaboration.all("messageFlow")) {
        let ends = ["sourceRef", "targetRef"].map(|end| file.referred(flow, end));
        ends.into_iter().flatten().for_each(|end| file.message_flows.entry(end.id()).or_default().push(flow));
    }

    // A pool that is drawn empty has a process with nothing in it.
    let mut elements: Vec<Element> =
        root.all("process").filter(|process| process.children().any(scope::is_node)).collect();
    if elements.is_empty() {
        elements.extend(root.first("process"));
    }
    if elements.is_empty() {
        let message = "the file holds no BPMN 2.0 process";
        return Err(source.diagnostic(Severity::Error, "no_process", file.span(root), message));
    }
    let is_executable = |process: &Element| process.flag("isExecutable") == Some(true);
    elements.sort_by_key(|process| !is_executable(process));
    let executable = match elements.iter().filter(|process| is_executable(process)).count() {
        0 => elements.len(),
        count => count,
    };
    let processes = elements.into_iter().map(|process| Importer::process(&file, process)).collect();
    file.list_leftovers();
    file.list_workers();
    Ok(Imported { processes, executable, diagnostics: file.diagnostics.take() })
}

/// A process's id as a key, which must be safe as a file's name.
fn process_key(id: &str) -> String {
    let safe = |part: &str| {
        part.chars().map(|letter| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' }).collect()
    };
    let parts: Vec<String> = id.split('.').filter(|part| !part.is_empty()).map(safe).collect();
    if parts.is_empty() { "process".to_owned() } else { parts.join(".") }
}

impl<'a> File<'a> {
    /// The element's name, which is where a diagnostic points.
    fn span(&self, element: Element) -> Span {
        let start = self.offset + element.range().start;
        let name = self.source.text()[start..].find(|letter: char| letter.is_whitespace() || letter == '>');
        Span::new(start, start + name.unwrap_or(0))
    }

    /// A reference may have a namespace prefix.
    fn find(&self, reference: &str) -> Option<Element<'a>> {
        let reference = reference.trim();
        self.by_id.get(reference).or_else(|| self.by_id.get(reference.split_once(':')?.1)).copied()
    }

    fn referred(&self, element: Element, attribute: &str) -> Option<Element<'a>> {
        self.find(element.attribute(attribute)?)
    }

    fn warn(&self, element: Element, code: &str, message: &str) {
        self.warn_at(self.span(element), code, message);
    }

    fn warn_at(&self, span: Span, code: &str, message: &str) {
        self.diagnostics.borrow_mut().push(self.source.diagnostic(Severity::Warning, code, span, message));
    }

    /// The keys in our own extension.
    fn own_keys(&self, element: Element<'a>) -> Option<Keys> {
        let mut extensions = element.first("extensionElements")?.children();
        let holder = extensions.find(|it| it.has_tag_name((EXTENSION, "keys")))?;
        let (tree, problems) = yaml::parse(&Source::new("", holder.content()), &FileLimits::default());
        let failure = problems.iter().find(|problem| problem.severity == Severity::Error);
        let mut keys = Keys::at(self.span(holder));
        match (tree.as_ref().and_then(yaml::Node::as_map), failure) {
            (Some(entries), None) => entries.iter().for_each(|(key, value)| keys.adopt(key.as_key(), value)),
            _ => keys.refuse("keys", failure.map_or("they are not a YAML map", |problem| &problem.message)),
        }
        Some(keys)
    }
}

impl<'a> Importer<'a> {
    fn process(file: &'a File<'a>, process: Element<'a>) -> yaml::Node {
        let (span, own) = (file.span(process), file.own_keys(process));
        let roles = Keys::at(span);
        let mut importer = Self {
            file,
            is_ours: own.is_some(),
            lanes: lanes::of_nodes(process),
            ids: HashSet::new(),
            roles,
            translated: String::new(),
        };

        let mut keys = Keys::at(span);
        keys.text("process", process_key(process.attribute("id").unwrap_or_default()));
        let mut pools = file.root.all("collaboration").flat_map(|collaboration| collaboration.all("participant"));
        let pool = pools.find(|pool| own.is_none() && file.referred(*pool, "processRef") == Some(process));
        importer.describe(&mut keys, process, false);
        if let Some(name) = pool.and_then(|pool| pool.filled("name")).filter(|_| !keys.has("name")) {
            keys.text("name", name);
        }
        let mut notes = Keys::at(span);
        let mut members = importer.members(process, &mut notes);
        file.sweep(process, &mut notes);
        // A process has no placeholder of its own, so one of its nodes carries it.
        let carrier = members.iter().position(|member| member.keys.kind() != "start").unwrap_or(0);
        members[carrier].keys.take_refusals(&mut notes);

        match own {
            Some(own) => {
                keys.merge(own);
                // A condition may have been added in a modeller since.
                let written = keys.get("functions").and_then(yaml::Node::as_text).unwrap_or_default();
                let helpers = tokenway_translate::helpers(&importer.translated, written);
                keys.optional("functions", (!helpers.is_empty()).then(|| format!("{written}\n{helpers}")));
            }
            None => {
                if process.flag("isExecutable") == Some(false) {
                    file.leave_out(
                        process,
                        "`isExecutable=\"false\"`; the process is deployed like any other".to_owned(),
                    );
                }
                keys.plain("strict", "false");
                keys.text("dialect", file.dialect.name());
                keys.map("variables", importer.declared(process, true));
                keys.map("roles", importer.roles);
                let helpers = tokenway_translate::helpers(&importer.translated, "");
                keys.optional("functions", Some(helpers).filter(|helpers| !helpers.is_empty()));
            }
        }
        if let Some(function) = tokenway_translate::engine_function(&importer.translated) {
            let mut uses = keys.get("uses").and_then(yaml::Node::as_list).unwrap_or_default().to_vec();
            uses.retain(|used| used.as_key() != function);
            uses.push(yaml::Node::text(function, span));
            keys.set("uses", yaml::Node::list(uses, span));
        }
        keys.set("nodes", scope::assemble(members, span));
        keys.finish()
    }

    /// Takes the name and documentation. In a node they are templates, where a stranger's `${` is only text.
    fn describe(&self, keys: &mut Keys, element: Element, are_templates: bool) {
        let documentation: Vec<String> = element.all("documentation").map(Bpmn::content).collect();
        let (name, description) =
            (element.attribute("name"), (!documentation.is_empty()).then(|| documentation.join("\n\n")));
        if self.is_ours {
            keys.optional("name", name);
            return keys.optional("description", description);
        }
        let literal = |text: &str| {
            (!text.is_empty()).then(|| if are_templates { text.replace("${", "$${") } else { text.to_owned() })
        };
        keys.optional("name", name.and_then(|name| literal(&name.split_whitespace().collect::<Vec<_>>().join(" "))));
        keys.optional("description", description.and_then(|description| literal(description.trim())));
    }

    /// An id that no node has yet.
    fn fresh_id(&mut self, wanted: &str) -> String {
        let mut id = wanted.to_owned();
        while !self.ids.insert(id.clone()) {
            id = format!("{wanted}_{}", self.ids.len() + id.len());
        }
        id
    }
}
