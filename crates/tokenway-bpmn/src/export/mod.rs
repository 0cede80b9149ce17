//! Processes as one BPMN 2.0 file, with our layout as its diagrams.
//!
//! Standard XML alone carries whatever it can, so that edits in a modeller survive. Every other key is kept as
//! YAML in our extension, so that import gives the same process back.

mod diagram;
mod events;
mod ids;
mod keys;
mod process;
mod xml;

use tokenway_model::{Definition, yaml};

use crate::{EXTENSION, MODEL};
use process::{Document, process};
use xml::Element;

/// A process as it was written, and as it was compiled.
pub struct Exportable<'a> {
    pub tree: &'a yaml::Node,
    pub definition: &'a Definition,
}

/// The same processes always give the same bytes.
pub fn export(processes: &[Exportable]) -> String {
    let mut document = Document::default();
    let ids = document.ids.assign(processes);
    let pairs = || processes.iter().zip(&ids);
    document.processes = pairs().map(|(it, own)| (&*it.definition.key, own.process.as_str())).collect();
    document.nodes = ids.iter().flat_map(|own| &own.nodes).map(String::as_str).collect();
    let elements: Vec<Element> = pairs().map(|(it, own)| process(it, own, &mut document)).collect();
    Element::new("definitions")
        .with("xmlns", MODEL)
        .with("xmlns:bpmndi", "http://www.omg.org/spec/BPMN/20100524/DI")
        .with("xmlns:dc", "http://www.omg.org/spec/DD/20100524/DC")
        .with("xmlns:di", "http://www.omg.org/spec/DD/20100524/DI")
        .with("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
        .with("xmlns:tokenway", EXTENSION)
        .with("id", document.ids.fresh("Definitions"))
        .with("targetNamespace", "urn:tokenway:processes")
        .with("exporter", "Tokenway")
        .children(document.ids.declarations)
        .children(document.collaborations)
        .children(elements)
        .children(document.diagrams)
        .document()
}
