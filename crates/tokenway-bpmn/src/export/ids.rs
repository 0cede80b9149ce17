//! XML ids: names without a colon, unique in the whole document. Users' ids are kept wherever they can be.

use std::collections::{HashMap, HashSet};

use super::Exportable;
use super::xml::Element;

/// The ids of one process, of its nodes and of its flows, in the order of its definition.
pub(super) struct ProcessIds {
    pub process: String,
    pub nodes: Vec<String>,
    pub flows: Vec<String>,
}

#[derive(Default)]
pub(super) struct Ids {
    taken: HashSet<String>,
    /// The last number given to each stem.
    numbers: HashMap<String, usize>,
    /// Messages, signals and errors, by element and name.
    declared: HashMap<(&'static str, String), String>,
    pub declarations: Vec<Element>,
}

impl Ids {
    /// Users' ids are all reserved first, so that none is lost to one that we make up.
    pub fn assign(&mut self, processes: &[Exportable]) -> Vec<ProcessIds> {
        let mut keep = |id: &str| (is_xml_name(id) && self.taken.insert(id.to_owned())).then(|| id.to_owned());
        let definitions = || processes.iter().map(|process| process.definition);
        let kept_keys: Vec<_> = definitions().map(|definition| keep(&definition.key)).collect();
        let kept_nodes: Vec<Vec<_>> =
            definitions().map(|definition| definition.nodes.iter().map(|node| keep(&node.id)).collect()).collect();

        let mut all = Vec::new();
        for ((definition, key), kept) in definitions().zip(kept_keys).zip(kept_nodes) {
            let process = key.unwrap_or_else(|| self.fresh(&format!("Process_{}", definition.key)));
            let nodes: Vec<String> = (definition.nodes.iter().zip(kept))
                .map(|(node, kept)| kept.unwrap_or_else(|| self.fresh(&format!("{process}_{}", node.id))))
                .collect();
            let flows = (definition.flows.iter())
                .map(|flow| self.fresh(&format!("Flow_{}_{}", definition[flow.from].id, definition[flow.to].id)))
                .collect();
            all.push(ProcessIds { process, nodes, flows });
        }
        all
    }

    /// An unused id like `wish`, in ASCII because some modellers read no other.
    pub fn fresh(&mut self, wish: &str) -> String {
        let mut stem = wish.replace(|character: char| !character.is_ascii() || !continues_name(character), "_");
        if !stem.starts_with(begins_name) {
            stem.insert(0, '_');
        }
        let mut id = stem.clone();
        while !self.taken.insert(id.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            id = format!("{stem}_{number}");
        }
        id
    }

    /// The id of the `message`, `signal`, `error` or `escalation` of this name, which is declared on first use.
    pub fn declare(&mut self, element: &'static str, name: &str) -> String {
        let key = (element, name.to_owned());
        if let Some(id) = self.declared.get(&key) {
            return id.clone();
        }
        let id = self.fresh(&format!("{element}_{name}"));
        let declaration = Element::new(element).with("id", &id).with("name", name);
        self.declarations.push(match element {
            "error" => declaration.with("errorCode", name),
            "escalation" => declaration.with("escalationCode", name),
            _ => declaration,
        });
        self.declared.insert(key, id.clone());
        id
    }
}

pub(super) fn is_xml_name(text: &str) -> bool {
    text.starts_with(begins_name) && text.chars().all(continues_name)
}

/// Schema validators go by the fourth edition of XML, which has fewer letters than the fifth. These are in both.
fn begins_name(character: char) -> bool {
    matches!(character,
        'A'..='Z' | 'a'..='z' | '_'
        | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{131}' | '\u{134}'..='\u{13e}'
        | '\u{141}'..='\u{148}' | '\u{14a}'..='\u{17e}' | '\u{180}'..='\u{1c3}' | '\u{1fa}'..='\u{217}'
        | '\u{1e00}'..='\u{1e9b}' | '\u{1ea0}'..='\u{1ef9}' // Latin
        | '\u{386}' | '\u{388}'..='\u{38a}' | '\u{38c}' | '\u{38e}'..='\u{3a1}' | '\u{3a3}'..='\u{3ce}' // Greek
        | '\u{401}'..='\u{40c}' | '\u{40e}'..='\u{44f}' | '\u{451}'..='\u{45c}' | '\u{45e}'..='\u{481}'
        | '\u{490}'..='\u{4c4}' | '\u{4d0}'..='\u{4eb}' // Cyrillic
        | '\u{531}'..='\u{556}' | '\u{561}'..='\u{586}' | '\u{10d0}'..='\u{10f6}' // Armenian, Georgian
        | '\u{5d0}'..='\u{5ea}' | '\u{621}'..='\u{63a}' | '\u{641}'..='\u{64a}' // Hebrew, Arabic
        | '\u{905}'..='\u{939}' | '\u{e01}'..='\u{e2e}' // Devanagari, Thai
        | '\u{3041}'..='\u{3094}' | '\u{30a1}'..='\u{30fa}' | '\u{4e00}'..='\u{9fa5}' // kana, ideographs
        | '\u{ac00}'..='\u{d7a3}' // Hangul
    )
}

fn continues_name(character: char) -> bool {
    begins_name(character)
        || matches!(character,
            '0'..='9' | '-' | '.' | '\u{b7}' | '\u{300}'..='\u{345}' | '\u{93c}'..='\u{94d}' | '\u{e30}'..='\u{e3a}'
            | '\u{e40}'..='\u{e4e}' | '\u{3005}' | '\u{30fc}'
        )
}
