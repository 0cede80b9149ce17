//! Every key of the format. The compiler accepts exactly these, and the JSON Schema is made from them.

mod forms;
mod nodes;

pub(crate) use forms::{FIELD_TYPES, FORM, OPTION, RULE, UNTYPED_FIELD};
pub(crate) use nodes::{ASSIGN, BOUNDARY, COLLECT, EACH, FLOW, NODE_TYPES, NodeType, PASS_ALL, REPEAT, UNTYPED_NODE};

/// The keys of one kind of map.
pub(crate) struct Table {
    /// What messages call it: "a role".
    pub title: &'static str,
    pub groups: &'static [&'static [Key]],
}

pub(crate) struct Key {
    pub name: &'static str,
    pub holds: Holds,
    pub required: bool,
    pub about: &'static str,
}

/// One value of a map's `type` key, with the keys that go with it.
pub(crate) struct Variant<T> {
    pub name: &'static str,
    pub kind: T,
    pub about: &'static str,
    pub table: Table,
}

#[derive(Clone, Copy)]
pub(crate) enum Holds {
    Anything,
    /// Any scalar, taken as written.
    Text,
    Code,
    Flag,
    Count,
    /// A count, or `${...}`.
    LiveCount,
    LiveCountUpTo(u8),
    /// A list of exactly two.
    Pair(&'static Holds),
    Words(&'static [&'static str]),
    Table(&'static Table),
    /// Names of the author's choice, each with one of these.
    Named(&'static Holds),
    List(&'static Holds),
    Either(&'static [Holds]),
    Node,
    Field,
}

impl Table {
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + Clone + use<> {
        self.groups.iter().copied().flatten()
    }

    pub fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys().find(|key| key.name == name)
    }
}

const fn key(name: &'static str, holds: Holds, about: &'static str) -> Key {
    Key { name, holds, required: false, about }
}

const fn required(name: &'static str, holds: Holds, about: &'static str) -> Key {
    Key { name, holds, required: true, about }
}

const VALUES: Holds = Holds::Named(&Holds::Anything);
const MAPPING: Holds = Holds::Named(&Holds::Code);
const NAMES: Holds = Holds::Either(&[Holds::Text, Holds::List(&Holds::Text)]);

pub(crate) const FILE: Table = Table {
    title: "a process",
    groups: &[&[
        required("process", Holds::Text, "The key to start or call it by: letters, digits, _, - and inner dots."),
        key("name", Holds::Text, "Its title, for people."),
        key("title", Holds::Text, "What tells one instance from the others in lists. May use ${...}."),
        key("description", Holds::Text, "What it is for."),
        key("format", Holds::Count, "The version of the file format. Default: 1."),
        key("startable", Holds::Flag, "False if only a call may start it. Default: true."),
        key("strict", Holds::Flag, "False allows undeclared variables, and nodes with no way in or out."),
        key("dialect", Holds::Words(&crate::Dialect::NAMES), "The engine whose rules for variables it follows."),
        key("variables", VALUES, "The top-level variables and their first values, taken literally."),
        key("roles", Holds::Named(&Holds::Table(&ROLE)), "Who takes part. Each role is a variable that holds a user."),
        key("viewers", Holds::Table(&VIEWERS), "Who may see an instance without having a task in it."),
        key("functions", Holds::Code, "Rhai functions for all of the file's code. They see only their arguments."),
        key("uses", NAMES, "The functions of the application that the file's code calls."),
        key("summary", Holds::Table(&SUMMARY), "What participants are shown of an instance."),
        required("nodes", Holds::Named(&Holds::Node), "The nodes, by id. An id is used once in the whole file."),
    ]],
};

pub(crate) const ROLE: Table = Table {
    title: "a role",
    groups: &[&[
        key("name", Holds::Text, "Its title, for people."),
        key("group", Holds::Text, "The directory group whose members may act in it."),
        key("user", Holds::Code, "An expression that gives its user, when a task is created and it has none."),
        key("except", NAMES, "Variables that hold the users who may not act in it."),
        key("sticky", Holds::Flag, "Whether its later tasks go to whoever did the last. Default: true."),
    ]],
};

pub(crate) const VIEWERS: Table = Table {
    title: "`viewers`",
    groups: &[&[
        key("users", Holds::Code, "An expression that gives a user id or a list of them."),
        key("groups", NAMES, "The directory groups whose members may see every instance."),
    ]],
};

pub(crate) const SUMMARY: Table = Table {
    title: "the summary",
    groups: &[&[
        key("text", Holds::Text, "Text about the instance. May use ${...}."),
        key("if_cancelled", Holds::Text, "What a cancelled instance shows in place of the text. May use ${...}."),
        key("show", MAPPING, "Labels, each with an expression for the value to show."),
        key("table", Holds::Table(&SUMMARY_TABLE), "A table about the instance."),
    ]],
};

pub(crate) const SUMMARY_TABLE: Table = Table {
    title: "the summary's table",
    groups: &[&[
        required("rows", Holds::Code, "An expression that gives a list, with one item for each row."),
        required("columns", MAPPING, "Each heading, with an expression that may use row and row_index."),
        key("highlight", Holds::Code, "A condition on row and row_index. The rows that meet it stand out."),
    ]],
};

pub(crate) const CALENDAR: Table = Table {
    title: "the calendar",
    groups: &[&[
        key("zone", Holds::Text, "An IANA time zone, such as Europe/Berlin. Default: UTC."),
        key("days", NAMES, "The days of the week that are worked. Default: mon to fri."),
        key("hours", Holds::Text, "The working hours. Default: 09:00-18:00."),
        key("holidays", NAMES, "Dates that are not worked."),
        key("workdays", NAMES, "Dates that are worked, whatever their day of the week."),
    ]],
};

pub(crate) const DIRECTORY: Table = Table {
    title: "a directory",
    groups: &[&[
        key("calendar", Holds::Table(&CALENDAR), "The time zone and the working time."),
        key("groups", Holds::Named(&NAMES), "Each group, with the ids of its members."),
        key("users", Holds::Named(&Holds::Anything), "User ids, each with a name, or a map of `name` and other facts."),
        key("closed", Holds::Flag, "True refuses every user id that the directory does not have. Default: false."),
    ]],
};
