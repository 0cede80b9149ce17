//! Internal to Tokenway: use `tokenway::import` and `tokenway::export`. Nothing here is a stable interface.
//!
//! Import builds the same tree that YAML is read into, with its spans in the XML, so the one compiler checks both
//! and reports at the XML's own lines.

mod export;
mod import;

pub use export::{Exportable, export};
pub use import::{FormFile, Imported, decode, import, is_xml};

/// BPMN's own elements.
const MODEL: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";
/// Our extension: `<tokenway:keys>` holds, as YAML, the keys that BPMN has no word for.
const EXTENSION: &str = "urn:tokenway:bpmn:1";
/// The language of the scripts and conditions that we export.
const RHAI: &str = "https://rhai.rs";
