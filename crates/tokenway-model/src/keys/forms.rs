//! The field types, and the keys of forms, fields and rules.

use super::Holds::{self, Anything, Code, Flag, LiveCount, Text};
use super::{Key, MAPPING, NAMES, Table, Variant, key, required};
use crate::FieldType;

pub(crate) const FORM: Table = Table {
    title: "a form",
    groups: &[&[
        key("fields", Holds::Named(&Holds::Field), "The fields in order, each named after the variable that it sets."),
        key("rules", Holds::List(&Holds::Table(&RULE)), "Checks across fields, made once every field is valid."),
        key("show", MAPPING, "Labels, each with an expression for a value to show. They may read the fields."),
        key("submit", Text, "The label of the button that submits it. May use ${...}."),
    ]],
};

pub(crate) const RULE: Table = Table {
    title: "a rule",
    groups: &[&[
        required("check", Code, "A condition that the submission must meet."),
        key("message", Text, "What the person is told otherwise. May use ${...}."),
        key("fields", NAMES, "The fields that the message is shown at."),
    ]],
};

pub(crate) const OPTION: Table = Table {
    title: "an option",
    groups: &[&[
        required("value", Anything, "What the variable gets. May use ${...}."),
        key("label", Text, "What the person sees. May use ${...}."),
    ]],
};

const COMMON: &[Key] = &[
    required("type", Text, "What kind of value it takes."),
    key("label", Text, "Its title, for people. May use ${...}."),
    key("help", Text, "A hint on filling it in. May use ${...}."),
    key("default", Anything, "The value offered, and used when the field is left out. May use ${...}."),
    key("secret", Flag, "True keeps the answer off the terminal's screen. Default: false."),
    key("required", Flag, "False lets it be left empty, which gives null. Default: true."),
    key("when", Code, "The field is asked only if this is true. It sees earlier fields."),
];

const RANGE: &[Key] = &[
    key("min", Text, "The least value allowed. May use ${...}."),
    key("max", Text, "The greatest value allowed. May use ${...}."),
];

const LENGTH: &[Key] = &[
    key("min_length", LiveCount, "The fewest characters or items allowed."),
    key("max_length", LiveCount, "The most characters or items allowed."),
];

const TEXT: &[Key] = &[
    key("pattern", Text, "A regular expression that the whole text must match."),
    key("format", Holds::Words(&["email", "url"]), "A shape that the text must have."),
    key("multiline", Flag, "True offers room for several lines. Default: false."),
];

const CHOICE: &[Key] = &[required(
    "options",
    Holds::Either(&[Text, Holds::List(&Holds::Either(&[Text, Holds::Table(&OPTION)]))]),
    "A list of values or of {value, label}, or one ${...} that gives such a list.",
)];

const BUTTONS: &[Key] = &[key("buttons", Flag, "True makes each answer a button that submits the form.")];

const BOOLEAN: &[Key] = &[key("labels", Holds::Pair(&Text), "What to call true, and then false. May use ${...}.")];

const USER: &[Key] = &[key("group", Text, "The directory group that the user must be in.")];

const LIST: &[Key] = &[
    key("of", Holds::Field, "The field that every item must satisfy."),
    key("unique", Flag, "True refuses repeated items. Default: false."),
];

const RECORD: &[Key] =
    &[required("fields", Holds::Named(&Holds::Field), "Its own fields, in order. Each sees those before it.")];

const FILE: &[Key] = &[key("accept", NAMES, "The endings and media types allowed, such as .pdf or image/*.")];

macro_rules! field_types {
    ($($kind:ident, $article:literal $name:literal, [$($group:expr),*], $about:literal;)*) => {
        [$(Variant {
            name: $name,
            kind: FieldType::$kind,
            about: $about,
            table: Table { title: concat!($article, " `", $name, "` field"), groups: &[COMMON, $($group),*] },
        }),*]
    };
}

pub(crate) static FIELD_TYPES: [Variant<FieldType>; 11] = field_types! {
    Text, "a" "text", [LENGTH, TEXT], "Any text.";
    Integer, "an" "integer", [RANGE], "A whole number.";
    Decimal, "a" "decimal", [RANGE], "An exact decimal number.";
    Boolean, "a" "boolean", [BUTTONS, BOOLEAN], "Yes or no.";
    Date, "a" "date", [RANGE], "A day.";
    Datetime, "a" "datetime", [RANGE], "A day and a time.";
    Choice, "a" "choice", [CHOICE, BUTTONS], "One of its options.";
    User, "a" "user", [USER], "A user's id.";
    List, "a" "list", [LENGTH, LIST], "Several values.";
    Record, "a" "record", [RECORD], "Several fields that belong together.";
    File, "a" "file", [FILE], "An uploaded file.";
};

/// What is let through on a field whose type is not known.
pub(crate) const UNTYPED_FIELD: Table = Table {
    title: "a field",
    groups: &[COMMON, RANGE, LENGTH, TEXT, CHOICE, BUTTONS, BOOLEAN, USER, LIST, RECORD, FILE],
};
