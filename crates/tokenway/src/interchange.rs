//! BPMN 2.0 XML, in and out.

use std::path::Path;

use serde::Serialize;
use tokenway_bpmn::Exportable;
use tokenway_model::{FileLimits, Source, compile_tree, yaml};

use crate::diagram::require_drawable;
use crate::form_files::forms_beside;
use crate::request::{Input, TEXT_NAME};
use crate::sources::Sources;
use crate::{Diagnostic, Limits, Result};

/// What [`import`] made of a BPMN file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Import {
    /// One for each process.
    pub files: Vec<ProcessFile>,
    /// Placeholders, what was left out, and anything else that is wrong, at the lines of the XML.
    pub diagnostics: Vec<Diagnostic>,
}

/// The content of one process file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProcessFile {
    /// The process's key. Save it as `<key>.yaml`, so that calls find it.
    pub process: String,
    /// The file's text.
    pub yaml: String,
}

/// What [`export`] made of process files.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Export {
    /// One BPMN 2.0 document, with diagrams.
    pub xml: String,
    /// What loading the files found.
    pub diagnostics: Vec<Diagnostic>,
}

/// Turns a BPMN file into process files. What cannot run is kept as a placeholder, and what has no effect is listed.
///
/// Only to run, check or draw a BPMN file, there is no need to import it.
pub fn import(path: impl AsRef<Path>) -> Result<Import> {
    import_source(read_xml(path.as_ref()).map_err(|diagnostic| vec![diagnostic])?, Some(path.as_ref()))
}

/// Does what [`import`] does, for text. Diagnostics call it `<text>`. An encoding that the XML declares is ignored.
pub fn import_str(xml: &str) -> Result<Import> {
    let source = Source::decode(TEXT_NAME, xml.as_bytes(), &FileLimits::default());
    import_source(source.map_err(|diagnostic| vec![diagnostic])?, None)
}

fn import_source(source: Source, path: Option<&Path>) -> Result<Import> {
    let read_forms = || forms_beside(path, &FileLimits::default());
    let imported = tokenway_bpmn::import(&source, &read_forms).map_err(|diagnostic| vec![diagnostic])?;
    let mut files = Vec::<ProcessFile>::new();
    let mut diagnostics = imported.diagnostics;
    for tree in &imported.processes {
        let found = compile_tree(&source, tree).diagnostics;
        let process = tree.get("process").and_then(yaml::Node::as_text).unwrap_or_default().to_owned();
        // The key becomes a file's name, so it must be a safe one, and no other's.
        let is_safe = !process.is_empty() && !process.starts_with('.') && !process.contains(['/', '\\', ':']);
        if !is_safe || files.iter().any(|file| file.process == process) {
            let message = format!("the process `{process}` needs an id of its own that can name a file");
            return Err(vec![source.diagnostic(crate::Severity::Error, "invalid_name", tree.span, message)].into());
        }
        diagnostics.extend(found);
        files.push(ProcessFile { process, yaml: yaml::write(tree) });
    }
    diagnostics.sort_by_key(|found| (found.line, found.column));
    Ok(Import { files, diagnostics })
}

fn read_xml(path: &Path) -> Result<Source, Diagnostic> {
    let limits = FileLimits::default();
    let bytes = Source::read_bytes(path, &limits)?;
    tokenway_bpmn::decode(&path.display().to_string(), &bytes, &limits)
}

/// Turns process files, with those that they call, into one BPMN document. Importing it gives the same processes back.
/// They need not be free of errors, as long as their graphs are well formed.
pub fn export(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Export> {
    let inputs: Vec<Input> = paths.into_iter().map(|path| Input::File(path.as_ref().to_owned())).collect();
    export_inputs(&inputs)
}

/// Does what [`export`] does, for texts. Diagnostics call them `<text 1>`, `<text 2>` and so on, or `<text>` if there
/// is one. No files lie beside a text, so give the processes that it calls too.
///
/// ```
/// let exported = tokenway::export_str(["process: a\nnodes:\n  go: { type: start, next: end }\n  end: { type: end }"])?;
/// let imported = tokenway::import_str(&exported.xml)?;
/// assert_eq!(imported.files[0].process, "a");
/// # Ok::<(), tokenway::Error>(())
/// ```
pub fn export_str(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Export> {
    let texts: Vec<_> = texts.into_iter().collect();
    let mut inputs = Vec::new();
    for (number, text) in (1..).zip(&texts) {
        let name = if texts.len() == 1 { TEXT_NAME.to_owned() } else { format!("<text {number}>") };
        inputs.push(Input::text(&name, text.as_ref()));
    }
    export_inputs(&inputs)
}

fn export_inputs(inputs: &[Input]) -> Result<Export> {
    let sources = Sources::gather(inputs, &Limits::default());
    if sources.is_incomplete || (sources.files.is_empty() && !inputs.is_empty()) {
        return Err(sources.without_process());
    }
    let mut trees = Vec::new();
    for file in &sources.files {
        require_drawable(&file.definition)?;
        let (tree, diagnostics) = yaml::parse(&file.yaml, &FileLimits::default());
        trees.push(tree.ok_or(diagnostics)?);
    }
    let processes: Vec<Exportable> = trees
        .iter()
        .zip(&sources.files)
        .map(|(tree, file)| Exportable { tree, definition: &file.definition })
        .collect();
    Ok(Export { xml: tokenway_bpmn::export(&processes), diagnostics: sources.diagnostics })
}
