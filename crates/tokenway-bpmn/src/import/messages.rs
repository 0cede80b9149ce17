//! Which message a node sends or waits for. The two ends of a message flow must arrive at one name.

use super::keys::Keys;
use super::scope::is_node;
use super::xml::{Bpmn, Element};
use super::{File, Importer};

fn name_of(message: Element<'_>) -> Option<&str> {
    message.filled("name").or(message.filled("id"))
}

impl<'a> File<'a> {
    /// The message flows that have this node at that end, each with what is at its other end.
    fn arrows(&self, node: Element<'a>, leaving: bool) -> impl Iterator<Item = (Element<'a>, Option<Element<'a>>)> {
        let (own, other) = if leaving { ("sourceRef", "targetRef") } else { ("targetRef", "sourceRef") };
        let flows = self.message_flows.get(&node.id()).into_iter().flatten();
        flows
            .filter(move |flow| self.referred(**flow, own) == Some(node))
            .map(move |&flow| (flow, self.referred(flow, other)))
    }

    fn stated_message(&self, element: Element<'a>) -> Option<Element<'a>> {
        self.referred(element.first("messageEventDefinition").unwrap_or(element), "messageRef")
    }

    /// A receiver's message, by itself or by what leads to it. One that is only drawn goes by its first arrow.
    fn awaited(&self, receiver: Element<'a>) -> Option<Element<'a>> {
        let senders = self.arrows(receiver, false).flat_map(|(flow, sender)| [Some(flow), sender]).flatten();
        let stated = std::iter::once(receiver).chain(senders).find_map(|element| self.stated_message(element));
        stated.or_else(|| Some(self.arrows(receiver, false).next()?.0))
    }

    fn sent(&self, sender: Element<'a>) -> Option<Element<'a>> {
        let (flow, receiver) = self.arrows(sender, true).max_by_key(|(_, receiver)| receiver.is_some_and(is_node))?;
        let awaited = || self.awaited(receiver.filter(|&receiver| is_node(receiver))?);
        self.stated_message(flow).or_else(awaited).or(Some(flow))
    }
}

impl<'a> Importer<'a> {
    /// `holder` has the reference to the message.
    pub(super) fn message(&mut self, node: Element<'a>, holder: Element<'a>, id: &str, keys: &mut Keys) {
        let (file, sends) = (self.file, ["throw", "end"].contains(&keys.kind()));
        let message =
            file.referred(holder, "messageRef").or_else(|| if sends { file.sent(node) } else { file.awaited(node) });
        let name = message.and_then(name_of).or(holder.filled("messageRef")).unwrap_or_else(|| {
            if !self.is_ours {
                file.warn(node, "assumed", &format!("`{id}` names no message, so its message is called `{id}`"));
            }
            id
        });
        self.fixed_name("message", "message", name, keys);
        let receivers: Vec<Element> =
            file.arrows(node, true).filter_map(|(_, receiver)| receiver.filter(|&it| is_node(it))).collect();
        let mut awaited =
            receivers.iter().filter_map(|&receiver| Some((receiver.filled("id")?, name_of(file.awaited(receiver)?)?)));
        if let Some((receiver, other)) = awaited.find(|(_, other)| sends && *other != name) {
            file.warn(
                node,
                "assumed",
                &format!("`{id}` sends `{name}`, so its flow does not reach `{receiver}`, which waits for `{other}`"),
            );
        }
        let mut processes = receivers.iter().map(|receiver| receiver.ancestors().find(|it| it.is("process")));
        if sends && processes.next().is_some_and(|first| processes.any(|other| other != first)) {
            keys.refuse("messageFlow", "it sends to several pools, and a message has one receiver; send one to each");
        }
        let starts_process = keys.kind() == "start" && node.parent().is_some_and(|scope| scope.is("process"));
        let subscription = message.and_then(|message| file.extension(message, "subscription"));
        if let Some(key) = subscription.and_then(|it| it.filled("correlationKey")).filter(|_| !starts_process) {
            keys.or_refuse("key", "correlationKey", self.template(key));
        }
        message.filter(|message| message.is("message")).into_iter().for_each(|message| file.sweep(message, keys));
    }
}
