//! The schemas of the library's types.

use serde_json::{Value as Json, json};
use tokenway::*;

use super::schema::{Components, Described, named, plain, view};

plain! {
    InstanceId, TaskId, TokenId, IncidentId, JobId, LeaseId => {"type": "string", "format": "uuid"};
    Timestamp => {"type": "string", "description": "A time in RFC 3339", "examples": ["2026-01-05T09:00:00Z"]};
    Value => {"description": "Any JSON. Numbers keep every digit."};
    Values => {"type": "object"};
    Status => {"type": "string", "enum": [Status::Running, Status::Completed, Status::Cancelled]};
    AccountKind => {"type": "string", "enum": [AccountKind::User, AccountKind::Worker, AccountKind::Admin]};
    Roster => {
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "groups": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}},
            "users": {"type": "object", "additionalProperties": {"type": "string"}},
        },
    };
    // These lists of words may grow, so a client must not be generated to refuse a new one.
    EventKind => {"type": "string", "examples": [EventKind::InstanceStarted, EventKind::NodeCompleted]};
    IncidentKind => {"type": "string", "examples": [IncidentKind::Script, IncidentKind::NoFlow]};
    WaitingFor => {"type": "string", "examples": [WaitingFor::User, WaitingFor::Join, WaitingFor::Job]};
    AwaitedKind => {"type": "string", "examples": [AwaitedKind::Timer, AwaitedKind::Message]};
    FieldType => {"type": "string", "examples": [FieldType::Text, FieldType::Integer, FieldType::List]};
    TextFormat => {"type": "string", "examples": [TextFormat::Email, TextFormat::Url]};
    Severity => {"type": "string", "examples": [Severity::Error, Severity::Warning, Severity::Style]};
    ErrorCode => {"type": "string", "examples": [ErrorCode::InvalidInput, ErrorCode::NotFound, ErrorCode::Conflict]};
}

view! {
    Loaded { processes: Vec<ProcessVersion>, warnings: Vec<Diagnostic> }
    ProcessVersion { process: String, version: u32 }
    Diagnostic { severity: Severity, code: String, message: String, file: String, line: usize, column: usize }
    Process {
        process: String, version: u32, name: String, description: Option<String>, startable: bool,
        role: Option<String>, group: Option<String>, triggers: Vec<Awaited>
    }
    Instance {
        id: InstanceId, process: String, name: String, version: u32, status: Status, key: Option<String>,
        parent: Option<InstanceId>, started_by: Option<String>, started_at: Timestamp, ended_at: Option<Timestamp>,
        variables: Values, summary: Summary, incidents: Vec<Incident>
    }
    Summary { text: String, columns: Vec<String>, rows: Vec<Vec<String>> }
    Incident { id: IncidentId, instance: InstanceId, node: String, kind: IncidentKind, message: String }
    Token {
        id: TokenId, instance: InstanceId, node: String, name: String, index: Option<u32>, path: Vec<PathStep>,
        since: Timestamp, waiting_for: WaitingFor, reason: String, task: Option<TaskId>, incident: Option<IncidentId>,
        job: Option<JobId>, due: Option<Timestamp>, awaits: Vec<Awaited>
    }
    PathStep { node: String, index: Option<u32> }
    Awaited { kind: AwaitedKind, node: String, name: Option<String>, key: Option<String>, due: Option<Timestamp> }
    Event {
        sequence: u64, at: Timestamp, instance: InstanceId, event: EventKind, node: Option<String>,
        user: Option<String>;
        task: Option<TaskId>, assignee: Option<String>, flow: Option<String>, message: Option<String>, values: Values
    }
    Task {
        id: TaskId, instance: InstanceId, process: String, node: String, name: String, description: Option<String>,
        role: Option<String>, assignee: Option<String>, group: Option<String>, created: Timestamp,
        due: Option<Timestamp>, form: Form
    }
    Form { fields: Vec<Field> }
    Field {
        name: String, kind as "type": FieldType, label: String, secret: bool, required: bool, conditional: bool,
        applies: bool, multiline: bool, unique: bool;
        help: Option<String>, default: Option<Value>, min: Option<Value>, max: Option<Value>, min_length: Option<u64>,
        max_length: Option<u64>, pattern: Option<String>, format: Option<TextFormat>, options: Vec<Choice>,
        group: Option<String>, of: Option<Box<Field>>
    }
    Choice { value: Value, label: String }
    Preview { form: Form, problems: Vec<FieldError> }
    FieldError { field: String, code: String, message: String }
    Job {
        id: JobId, lease: LeaseId, instance: InstanceId, node: String, job: String, values: Values, attempt: u32,
        lease_until: Timestamp
    }
    Delivery { delivered: u64, buffered: bool }
    Tick { fired: u64, next_due: Option<Timestamp> }
    Account { name: String, kind: AccountKind, has_password: bool }
    ApiKey { id: String, created: Timestamp; key: Option<String> }
    Member { id: String, name: String }
}

impl Described for Error {
    fn schema(components: &mut Components) -> Json {
        named("Error", components, |components| {
            let properties = json!({
                "code": ErrorCode::schema(components),
                "message": String::schema(components),
                "fields": Vec::<FieldError>::schema(components),
                "diagnostics": Vec::<Diagnostic>::schema(components),
                "instance": InstanceId::schema(components),
            });
            json!({"type": "object", "properties": properties, "required": ["code", "message"]})
        })
    }
}
