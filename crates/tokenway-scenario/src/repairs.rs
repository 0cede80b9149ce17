//! The steps `deploy`, `migrate` and `move`.

use tokenway::{Deploy, Error, ErrorCode, Migrate, Move};
use tokenway_model::yaml::Node;

use crate::file::process;
use crate::reader::Reader;
use crate::verbs::{Command, command};

pub(crate) fn deploy(reader: &mut Reader, file: &Node, _: &Node) -> Option<Command> {
    let request = process(reader, file)?.add_to(Deploy::new(), &reader.source);
    command(move |call| {
        for deployed in call.caller.deploy(request.clone())?.processes {
            let graph = call.session.engine.graph(&deployed.process)?;
            call.session.nodes.extend(graph.nodes.into_iter().map(|node| node.id));
        }
        Ok(())
    })
}

pub(crate) fn migrate(reader: &mut Reader, process: &Node, step: &Node) -> Option<Command> {
    let mut request = Migrate::new(reader.text(process, "a process's key")?);
    request = request.dry_run(is_on(reader, step, "dry_run")).force(is_on(reader, step, "force"));
    if let Some(version) = step.get("from") {
        request = request.from(reader.number(version, "a version")?);
    }
    if let Some(version) = step.get("to") {
        request = request.to(reader.number(version, "a version")?);
    }
    if let Some(reason) = reader.optional_text(step, "reason") {
        request = request.reason(reason);
    }
    for (old, new) in step.get("map").map(|map| reader.entries(map, "old ids to new ids")).unwrap_or_default() {
        request = request.map(old, reader.text(new, "a node's id")?);
    }
    command(move |call| {
        let mut request = request.clone();
        if call.instance.is_some() {
            request = request.instance(call.instance()?);
        }
        match call.caller.migrate(request)?.refused.pop() {
            Some(refused) => Err(Error::new(ErrorCode::Conflict, refused.reason).into()),
            None => Ok(()),
        }
    })
}

pub(crate) fn move_tokens(reader: &mut Reader, to: &Node, step: &Node) -> Option<Command> {
    let (to, from) = (nodes(reader, to), step.get("from").map(|from| nodes(reader, from)).unwrap_or_default());
    let (dry_run, force) = (is_on(reader, step, "dry_run"), is_on(reader, step, "force"));
    let reason = reader.optional_text(step, "reason").unwrap_or_default();
    command(move |call| {
        let mut request = Move::new(call.instance()?).dry_run(dry_run).force(force).reason(&reason);
        request = to.iter().fold(request, |request, node| request.to(node));
        request = from.iter().fold(request, |request, node| request.from(node));
        Ok(call.caller.move_tokens(request)?)
    })
}

/// One id, or a list of them.
fn nodes(reader: &mut Reader, node: &Node) -> Vec<String> {
    match node.as_text() {
        Some(id) => vec![id.to_owned()],
        None => reader.texts(node, "nodes"),
    }
}

fn is_on(reader: &mut Reader, step: &Node, key: &str) -> bool {
    step.get(key).and_then(|flag| reader.one_of(flag, "value", &["true", "false"])).is_some_and(|flag| flag == "true")
}
