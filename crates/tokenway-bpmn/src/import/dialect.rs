//! Which engine a file was made for.

use tokenway_model::Dialect;

use super::xml::{Bpmn, Element};

/// The engine whose extensions are in this namespace.
pub(super) fn engine_of(namespace: &str) -> Option<Dialect> {
    let known = [
        ("camunda.org/schema/1.0/bpmn", Dialect::Camunda7),
        ("operaton.org/schema/1.0/bpmn", Dialect::Camunda7),
        ("camunda.org/schema/zeebe", Dialect::Camunda8),
        ("activiti.org/bpmn", Dialect::Flowable),
        ("flowable.org/bpmn", Dialect::Flowable),
    ];
    known.into_iter().find(|(part, _)| namespace.contains(part)).map(|(_, dialect)| dialect)
}

/// A file may declare namespaces that it does not use, so what it uses counts first, then how its conditions are
/// written, and last what it declares.
pub(super) fn dialect_of(root: Element) -> Dialect {
    let mut uses = [(Dialect::Flowable, 0), (Dialect::Camunda7, 0), (Dialect::Camunda8, 0)];
    let (mut has_feel, mut has_juel) = (false, false);
    for element in root.descendants().filter(Element::is_element) {
        let namespaces = element.attributes().map(|it| it.namespace()).chain([element.tag_name().namespace()]);
        for dialect in namespaces.flatten().filter_map(engine_of) {
            uses.iter_mut().filter(|(it, _)| *it == dialect).for_each(|(_, count)| *count += 1);
        }
        if element.is("conditionExpression") {
            let condition = element.content();
            has_feel |= condition.trim_start().starts_with('=');
            has_juel |= ["${", "#{"].iter().any(|opening| condition.trim_start().starts_with(opening));
        }
    }
    if let Some((dialect, 1..)) = uses.into_iter().max_by_key(|(_, count)| *count) {
        return dialect;
    }
    let declared: Vec<Dialect> = root.namespaces().filter_map(|namespace| engine_of(namespace.uri())).collect();
    if has_feel && declared.contains(&Dialect::Camunda8) {
        return Dialect::Camunda8;
    }
    let fitting = declared.into_iter().find(|&dialect| !has_juel || dialect != Dialect::Camunda8);
    fitting.unwrap_or(if has_juel { Dialect::Camunda7 } else { Dialect::Bpmn })
}
