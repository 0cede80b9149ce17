//! Every public item of release d59893a, as a program may use it. A break fails to compile.
#![allow(dead_code, reason = "compiling is the test")]

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokenway::*;
use uuid::Uuid;

/// Calls each function from one that has its released signature. Generic parameters are in square brackets.
macro_rules! functions {
    ($(fn $($name:ident)::+ $([$($generic:tt)*])? ($($argument:ident: $type:ty),*) -> $result:ty;)+) => {$(
        const _: () = {
            fn call<$($($generic)*)?>($($argument: $type),*) -> $result {
                $($name)::+($($argument),*)
            }
        };
    )+};
}

macro_rules! fields {
    ($($name:ident { $($field:ident: $type:ty,)+ })+) => {$($(
        const _: fn($name) -> $type = |it| it.$field;
    )+)+};
}

macro_rules! traits {
    ($($name:ident: $($bound:path),+;)+) => {$($(
        const _: () = {
            const fn has<T: $bound>() {}
            has::<$name>()
        };
    )+)+};
}

/// All the traits that the compiler gives a type by itself.
trait Plain {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Plain for T {}

functions! {
    fn JobFailure::from[E: Into<Box<dyn std::error::Error + Send + Sync>>](error: E) -> JobFailure;
    fn Value::from[T: Into<Value>](items: Vec<T>) -> Value;
    fn Value::from[T: Into<Value>, const N: usize](items: [T; N]) -> Value;
    fn Value::from[T: Into<Value>](item: Option<T>) -> Value;
    fn Value::from_iter[T: Into<Value>](items: impl IntoIterator<Item = T>) -> Value;
    fn AccountKind::as_str(it: AccountKind) -> &'static str;
    fn AwaitedKind::as_str(it: AwaitedKind) -> &'static str;
    fn Builder::clock(it: Builder, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Builder;
    fn Builder::limits(it: Builder, limits: Limits) -> Builder;
    fn Builder::seed(it: Builder, seed: u64) -> Builder;
    fn Builder::random(it: Builder, source: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static) -> Builder;
    fn Builder::directory(it: Builder, directory: impl Directory) -> Builder;
    fn Builder::in_memory(it: Builder) -> Engine;
    fn Builder::sqlite(it: Builder, path: impl AsRef<Path>) -> Result<Engine>;
    fn Builder::postgres(it: Builder, url: impl AsRef<str>) -> Result<Engine>;
    fn Complete::set(it: Complete, name: impl Into<String>, value: impl Into<Value>) -> Complete;
    fn Complete::values[N: Into<String>, V: Into<Value>](it: Complete, values: impl IntoIterator<Item = (N, V)>) -> Complete;
    fn Complete::new(task: TaskId) -> Complete;
    fn Deploy::new() -> Deploy;
    fn Deploy::file(it: Deploy, path: impl Into<PathBuf>) -> Deploy;
    fn Deploy::strict(it: Deploy, strict: bool) -> Deploy;
    fn Deploy::text(it: Deploy, name: impl Into<String>, content: impl Into<Vec<u8>>) -> Deploy;
    fn Diagnostic::render(it: &Diagnostic, colour: bool) -> String;
    fn Engine::add_account(it: &Engine, request: NewAccount) -> Result<Account>;
    fn Engine::accounts(it: &Engine) -> Result<Vec<Account>>;
    fn Engine::remove_account(it: &Engine, name: &str) -> Result<Account>;
    fn Engine::set_password(it: &Engine, name: &str, password: &str) -> Result<Account>;
    fn Engine::change_password(it: &Engine, name: &str, current: &str, password: &str) -> Result<Account>;
    fn Engine::issue_key(it: &Engine, name: &str) -> Result<ApiKey>;
    fn Engine::keys(it: &Engine, name: &str) -> Result<Vec<ApiKey>>;
    fn Engine::revoke_key(it: &Engine, name: &str, id: &str) -> Result<()>;
    fn Engine::authenticate(it: &Engine, key: &str) -> Result<(Account, Engine)>;
    fn Engine::as_account(it: &Engine, name: &str) -> Result<Engine>;
    fn Engine::timer_thread(it: &Engine) -> Background;
    fn Engine::worker(it: &Engine, jobs: TakeJobs, work: impl FnMut(&Job) -> Result<Values, JobFailure> + Send + 'static) -> Background;
    fn Engine::start(it: &Engine, request: Start) -> Result<Instance>;
    fn Engine::preview_start(it: &Engine, request: Start) -> Result<Preview>;
    fn Engine::cancel(it: &Engine, instance: InstanceId) -> Result<Instance>;
    fn Engine::retry(it: &Engine, request: Retry) -> Result<Instance>;
    fn Engine::set(it: &Engine, request: SetVariables) -> Result<Instance>;
    fn Engine::coverage(it: &Engine) -> Result<Vec<Coverage>>;
    fn Engine::load(it: &Engine, path: impl AsRef<Path>) -> Result<Loaded>;
    fn Engine::load_str(it: &Engine, text: &str) -> Result<Loaded>;
    fn Engine::deploy(it: &Engine, request: Deploy) -> Result<Loaded>;
    fn Engine::process(it: &Engine, key: &str) -> Result<Process>;
    fn Engine::processes(it: &Engine) -> Result<Vec<Process>>;
    fn Engine::draw_process(it: &Engine, key: &str) -> Result<Vec<Diagram>>;
    fn Engine::draw(it: &Engine, id: InstanceId) -> Result<Vec<Diagram>>;
    fn Engine::history(it: &Engine, query: impl Into<HistoryQuery>) -> Result<Vec<Event>>;
    fn Engine::instance(it: &Engine, id: InstanceId) -> Result<Instance>;
    fn Engine::instances(it: &Engine, query: InstanceQuery) -> Result<Vec<Instance>>;
    fn Engine::incidents(it: &Engine, query: IncidentQuery) -> Result<Vec<Incident>>;
    fn Engine::tokens(it: &Engine, id: InstanceId) -> Result<Vec<Token>>;
    fn Engine::take_jobs(it: &Engine, request: TakeJobs) -> Result<Vec<Job>>;
    fn Engine::finish_job(it: &Engine, request: FinishJob) -> Result<Instance>;
    fn Engine::fail_job(it: &Engine, request: FailJob) -> Result<Instance>;
    fn Engine::message(it: &Engine, request: Message) -> Result<Delivery>;
    fn Engine::signal(it: &Engine, request: Signal) -> Result<Delivery>;
    fn Engine::set_directory(it: &Engine, roster: &Roster) -> Result<()>;
    fn Engine::directory(it: &Engine) -> Result<Roster>;
    fn Engine::members(it: &Engine, group: &str) -> Result<Vec<Member>>;
    fn Engine::display_name(it: &Engine, user: &str) -> Result<String>;
    fn Engine::with_request_id(it: &Engine, id: impl AsRef<str>) -> Engine;
    fn Engine::sign_in(it: &Engine, name: &str, password: &str) -> Result<String>;
    fn Engine::open_session(it: &Engine, name: &str) -> Result<String>;
    fn Engine::resume_session(it: &Engine, token: &str) -> Result<(Account, Engine)>;
    fn Engine::sign_out(it: &Engine, token: &str) -> Result<()>;
    fn Engine::tasks(it: &Engine, query: TaskQuery) -> Result<Vec<Task>>;
    fn Engine::task(it: &Engine, id: TaskId) -> Result<Task>;
    fn Engine::complete(it: &Engine, request: Complete) -> Result<Instance>;
    fn Engine::preview_task(it: &Engine, request: Complete) -> Result<Preview>;
    fn Engine::claim(it: &Engine, task: TaskId) -> Result<Task>;
    fn Engine::release(it: &Engine, task: TaskId) -> Result<Task>;
    fn Engine::assign(it: &Engine, task: TaskId, user: &str) -> Result<Task>;
    fn Engine::tick(it: &Engine) -> Result<Tick>;
    fn Engine::purge(it: &Engine, before: Timestamp) -> Result<u64>;
    fn Engine::in_memory() -> Engine;
    fn Engine::sqlite(path: impl AsRef<Path>) -> Result<Engine>;
    fn Engine::postgres(url: impl AsRef<str>) -> Result<Engine>;
    fn Engine::builder() -> Builder;
    fn Engine::as_user(it: &Engine, user: impl AsRef<str>) -> Engine;
    fn Error::new(code: ErrorCode, message: impl Into<String>) -> Error;
    fn Error::code(it: &Error) -> ErrorCode;
    fn Error::message(it: &Error) -> &str;
    fn Error::fields(it: &Error) -> &[FieldError];
    fn Error::diagnostics(it: &Error) -> &[Diagnostic];
    fn Error::instance(it: &Error) -> Option<InstanceId>;
    fn ErrorCode::as_str(it: ErrorCode) -> &'static str;
    fn EventKind::as_str(it: EventKind) -> &'static str;
    fn FailJob::new(lease: LeaseId) -> FailJob;
    fn FailJob::error(it: FailJob, code: impl Into<String>) -> FailJob;
    fn FailJob::message(it: FailJob, message: impl Into<String>) -> FailJob;
    fn FinishJob::new(lease: LeaseId) -> FinishJob;
    fn FinishJob::set(it: FinishJob, name: impl Into<String>, value: impl Into<Value>) -> FinishJob;
    fn FinishJob::values[N: Into<String>, V: Into<Value>](it: FinishJob, values: impl IntoIterator<Item = (N, V)>) -> FinishJob;
    fn HistoryQuery::limit(it: HistoryQuery, limit: usize) -> HistoryQuery;
    fn HistoryQuery::after(it: HistoryQuery, last: u64) -> HistoryQuery;
    fn HistoryQuery::new(instance: InstanceId) -> HistoryQuery;
    fn IncidentKind::as_str(it: IncidentKind) -> &'static str;
    fn IncidentQuery::limit(it: IncidentQuery, limit: usize) -> IncidentQuery;
    fn IncidentQuery::after(it: IncidentQuery, last: IncidentId) -> IncidentQuery;
    fn IncidentQuery::new() -> IncidentQuery;
    fn InstanceQuery::limit(it: InstanceQuery, limit: usize) -> InstanceQuery;
    fn InstanceQuery::after(it: InstanceQuery, last: InstanceId) -> InstanceQuery;
    fn InstanceQuery::new() -> InstanceQuery;
    fn InstanceQuery::process(it: InstanceQuery, process: impl Into<String>) -> InstanceQuery;
    fn InstanceQuery::status(it: InstanceQuery, status: Status) -> InstanceQuery;
    fn InstanceQuery::key(it: InstanceQuery, key: impl Into<String>) -> InstanceQuery;
    fn InstanceQuery::newest_first(it: InstanceQuery) -> InstanceQuery;
    fn JobFailure::retry(message: impl Into<String>) -> JobFailure;
    fn JobFailure::error(code: impl Into<String>) -> JobFailure;
    fn JobFailure::message(it: JobFailure, message: impl Into<String>) -> JobFailure;
    fn Message::new(name: impl Into<String>) -> Message;
    fn Message::key(it: Message, key: impl Into<String>) -> Message;
    fn Message::ttl(it: Message, ttl: Duration) -> Message;
    fn Message::set(it: Message, name: impl Into<String>, value: impl Into<Value>) -> Message;
    fn Message::values[N: Into<String>, V: Into<Value>](it: Message, values: impl IntoIterator<Item = (N, V)>) -> Message;
    fn NewAccount::new(name: impl Into<String>) -> NewAccount;
    fn NewAccount::kind(it: NewAccount, kind: AccountKind) -> NewAccount;
    fn NewAccount::password(it: NewAccount, password: impl Into<String>) -> NewAccount;
    fn Report::passes(it: &Report) -> bool;
    fn Retry::set(it: Retry, name: impl Into<String>, value: impl Into<Value>) -> Retry;
    fn Retry::values[N: Into<String>, V: Into<Value>](it: Retry, values: impl IntoIterator<Item = (N, V)>) -> Retry;
    fn Retry::new(incident: IncidentId) -> Retry;
    fn Roster::new() -> Roster;
    fn Roster::load(path: impl AsRef<Path>) -> Result<Roster>;
    fn Roster::load_str(text: &str) -> Result<Roster>;
    fn Roster::user_ids(it: &Roster) -> Vec<&str>;
    fn Roster::group(it: Roster, name: impl Into<String>, members: impl IntoIterator<Item = impl Into<String>>) -> Roster;
    fn Roster::user(it: Roster, id: impl Into<String>, name: impl Into<String>) -> Roster;
    fn SetVariables::set(it: SetVariables, name: impl Into<String>, value: impl Into<Value>) -> SetVariables;
    fn SetVariables::values[N: Into<String>, V: Into<Value>](it: SetVariables, values: impl IntoIterator<Item = (N, V)>) -> SetVariables;
    fn SetVariables::new(instance: InstanceId) -> SetVariables;
    fn Signal::new(name: impl Into<String>) -> Signal;
    fn Signal::set(it: Signal, name: impl Into<String>, value: impl Into<Value>) -> Signal;
    fn Signal::values[N: Into<String>, V: Into<Value>](it: Signal, values: impl IntoIterator<Item = (N, V)>) -> Signal;
    fn Soundness::as_str(it: Soundness) -> &'static str;
    fn Start::set(it: Start, name: impl Into<String>, value: impl Into<Value>) -> Start;
    fn Start::values[N: Into<String>, V: Into<Value>](it: Start, values: impl IntoIterator<Item = (N, V)>) -> Start;
    fn Start::new(process: impl Into<String>) -> Start;
    fn Start::key(it: Start, key: impl Into<String>) -> Start;
    fn Start::seed(it: Start, seed: u64) -> Start;
    fn Status::as_str(it: Status) -> &'static str;
    fn TakeJobs::new(job: impl Into<String>) -> TakeJobs;
    fn TakeJobs::lease(it: TakeJobs, lease: Duration) -> TakeJobs;
    fn TakeJobs::max(it: TakeJobs, max: usize) -> TakeJobs;
    fn TakeJobs::instance(it: TakeJobs, instance: InstanceId) -> TakeJobs;
    fn TakeJobs::wait(it: TakeJobs, wait: Duration) -> TakeJobs;
    fn TaskQuery::limit(it: TaskQuery, limit: usize) -> TaskQuery;
    fn TaskQuery::after(it: TaskQuery, last: TaskId) -> TaskQuery;
    fn TaskQuery::new() -> TaskQuery;
    fn TaskQuery::instance(it: TaskQuery, instance: InstanceId) -> TaskQuery;
    fn Timestamp::now() -> Timestamp;
    fn Timestamp::from_unix_micros(micros: i64) -> Timestamp;
    fn Timestamp::unix_micros(it: Timestamp) -> i64;
    fn Timestamp::saturating_add(it: Timestamp, duration: Duration) -> Timestamp;
    fn Timestamp::duration_since(it: Timestamp, earlier: Timestamp) -> Duration;
    fn Value::Bool(inner: bool) -> Value;
    fn Value::Integer(inner: i64) -> Value;
    fn Value::Decimal(inner: Decimal) -> Value;
    fn Value::Text(inner: Arc<str>) -> Value;
    fn Value::List(inner: Arc<[Value]>) -> Value;
    fn Value::Map(inner: Arc<Values>) -> Value;
    fn Value::from_json(json: &str) -> Result<Value, JsonError>;
    fn Value::to_json(it: &Value) -> String;
    fn Value::is_null(it: &Value) -> bool;
    fn Value::as_bool(it: &Value) -> Option<bool>;
    fn Value::as_i64(it: &Value) -> Option<i64>;
    fn Value::as_decimal(it: &Value) -> Option<Decimal>;
    fn Value::as_str(it: &Value) -> Option<&str>;
    fn Value::as_list(it: &Value) -> Option<&[Value]>;
    fn Value::as_map(it: &Value) -> Option<&Values>;
    fn Value::get['a](it: &'a Value, key: &str) -> Option<&'a Value>;
    fn WaitingFor::as_str(it: WaitingFor) -> &'static str;
    fn check(path: impl AsRef<Path>) -> Report;
    fn draw(path: impl AsRef<Path>) -> Result<Vec<Diagram>>;
    fn export(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Export>;
    fn import(path: impl AsRef<Path>) -> Result<Import>;
    fn schema() -> String;
}

fields! {
    Account {
        name: String,
        kind: AccountKind,
        has_password: bool,
    }
    ApiKey {
        id: String,
        key: Option<String>,
        created: Timestamp,
    }
    Awaited {
        kind: AwaitedKind,
        node: String,
        name: Option<String>,
        key: Option<String>,
        due: Option<Timestamp>,
    }
    Choice {
        value: Value,
        label: String,
    }
    Coverage {
        process: String,
        version: u32,
        missed_nodes: Vec<String>,
        missed_flows: Vec<String>,
    }
    Delivery {
        delivered: u64,
        buffered: bool,
    }
    Diagnostic {
        severity: Severity,
        code: String,
        message: String,
        file: String,
        line: usize,
        column: usize,
    }
    Diagram {
        process: String,
        subprocess: Option<String>,
        instance: Option<InstanceId>,
        name: String,
        svg: String,
    }
    Event {
        sequence: u64,
        at: Timestamp,
        instance: InstanceId,
        event: EventKind,
        node: Option<String>,
        user: Option<String>,
        task: Option<TaskId>,
        assignee: Option<String>,
        flow: Option<String>,
        message: Option<String>,
        values: Values,
    }
    Export {
        xml: String,
        diagnostics: Vec<Diagnostic>,
    }
    Field {
        name: String,
        kind: FieldType,
        label: String,
        help: Option<String>,
        default: Option<Value>,
        secret: bool,
        required: bool,
        conditional: bool,
        applies: bool,
        min: Option<Value>,
        max: Option<Value>,
        min_length: Option<u64>,
        max_length: Option<u64>,
        pattern: Option<String>,
        format: Option<TextFormat>,
        multiline: bool,
        options: Vec<Choice>,
        group: Option<String>,
        of: Option<Box<Field>>,
        unique: bool,
    }
    FieldError {
        field: String,
        code: String,
        message: String,
    }
    Form {
        fields: Vec<Field>,
    }
    Import {
        files: Vec<ProcessFile>,
        diagnostics: Vec<Diagnostic>,
    }
    Incident {
        id: IncidentId,
        instance: InstanceId,
        node: String,
        kind: IncidentKind,
        message: String,
    }
    Instance {
        id: InstanceId,
        process: String,
        name: String,
        version: u32,
        status: Status,
        key: Option<String>,
        parent: Option<InstanceId>,
        started_by: Option<String>,
        started_at: Timestamp,
        ended_at: Option<Timestamp>,
        variables: Values,
        summary: Summary,
        incidents: Vec<Incident>,
    }
    Job {
        id: JobId,
        lease: LeaseId,
        instance: InstanceId,
        node: String,
        job: String,
        values: Values,
        attempt: u32,
        lease_until: Timestamp,
    }
    Limits {
        file_bytes: usize,
        file_depth: usize,
        value_bytes: usize,
        value_depth: usize,
        script_operations: u64,
        script_time: Duration,
        script_memory: usize,
        run_steps: u64,
        run_time: Duration,
        tokens: usize,
        call_depth: u32,
    }
    Loaded {
        processes: Vec<ProcessVersion>,
        warnings: Vec<Diagnostic>,
    }
    Member {
        id: String,
        name: String,
    }
    PathStep {
        node: String,
        index: Option<u32>,
    }
    Preview {
        form: Form,
        problems: Vec<FieldError>,
    }
    Process {
        process: String,
        version: u32,
        name: String,
        description: Option<String>,
        startable: bool,
        role: Option<String>,
        group: Option<String>,
        triggers: Vec<Awaited>,
    }
    ProcessFile {
        process: String,
        yaml: String,
    }
    ProcessVersion {
        process: String,
        version: u32,
    }
    Report {
        file: String,
        soundness: Soundness,
        diagnostics: Vec<Diagnostic>,
    }
    Summary {
        text: String,
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
    }
    Task {
        id: TaskId,
        instance: InstanceId,
        process: String,
        node: String,
        name: String,
        description: Option<String>,
        role: Option<String>,
        assignee: Option<String>,
        group: Option<String>,
        created: Timestamp,
        due: Option<Timestamp>,
        form: Form,
    }
    Tick {
        fired: u64,
        next_due: Option<Timestamp>,
    }
    Token {
        id: TokenId,
        instance: InstanceId,
        node: String,
        name: String,
        index: Option<u32>,
        path: Vec<PathStep>,
        since: Timestamp,
        waiting_for: WaitingFor,
        reason: String,
        task: Option<TaskId>,
        incident: Option<IncidentId>,
        job: Option<JobId>,
        due: Option<Timestamp>,
        awaits: Vec<Awaited>,
    }
}

traits! {
    Decimal: Plain, Copy, Ord, Display, FromStr, From<i64>;
    SystemTime: From<Timestamp>;
    Uuid: From<IncidentId>, From<InstanceId>, From<JobId>, From<LeaseId>, From<TaskId>, From<TokenId>;
    Account: Plain, Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned;
    AccountKind: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    ApiKey: Plain, Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned;
    Awaited: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    AwaitedKind: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    Background: Send, Sync, Unpin, Debug;
    Builder: Send, Sync, Unpin, Clone, Default, Debug;
    Choice: Plain, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    Complete: Plain, Debug, Clone;
    Coverage: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    Delivery: Plain, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    Deploy: Plain, Debug, Clone, Default;
    Diagnostic: Plain, Debug, Clone, Serialize, DeserializeOwned, PartialEq, Eq, Display, std::error::Error;
    Diagram: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    Engine: Send, Sync, Unpin, Clone, Debug;
    Error: Plain, Debug, Clone, std::error::Error, Display, Serialize;
    ErrorCode: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    Event: Plain, Debug, Clone, PartialEq, Serialize;
    EventKind: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    Export: Plain, Debug, Clone, PartialEq, Serialize;
    FailJob: Plain, Debug, Clone;
    Field: Plain, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    FieldError: Plain, Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned;
    FieldType: Plain, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    FinishJob: Plain, Debug, Clone;
    Form: Plain, Debug, Clone, Default, PartialEq, Serialize, DeserializeOwned;
    HistoryQuery: Plain, Debug, Clone, From<InstanceId>;
    Import: Plain, Debug, Clone, PartialEq, Serialize;
    Incident: Plain, Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned;
    IncidentId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd,
        From<Uuid>, Display, FromStr<Err = Error>;
    IncidentKind: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    IncidentQuery: Plain, Debug, Clone, Default;
    Instance: Plain, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    InstanceId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd,
        From<Uuid>, Display, FromStr<Err = Error>;
    InstanceQuery: Plain, Debug, Clone, Default;
    Job: Plain, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    JobFailure: Plain, Debug, Clone;
    JobId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd, From<Uuid>,
        Display, FromStr<Err = Error>;
    JsonError: Plain, Clone, Debug, PartialEq, Eq, std::error::Error, Display;
    LeaseId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd, From<Uuid>,
        Display, FromStr<Err = Error>;
    Limits: Plain, Debug, Clone, Copy, PartialEq, Eq, Default;
    Loaded: Plain, Debug, Clone, PartialEq, Serialize;
    Member: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    Message: Plain, Debug, Clone;
    NewAccount: Plain, Clone;
    PathStep: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    Preview: Plain, Debug, Clone, PartialEq, Serialize;
    Process: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    ProcessFile: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    ProcessVersion: Plain, Debug, Clone, PartialEq, Eq, Serialize, DeserializeOwned;
    Report: Plain, Debug, Clone, PartialEq, Serialize;
    Retry: Plain, Debug, Clone;
    Roster: Plain, Debug, Clone, Default, PartialEq, Eq, Serialize, DeserializeOwned, Directory;
    SetVariables: Plain, Debug, Clone;
    Severity: Plain, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, DeserializeOwned;
    Signal: Plain, Debug, Clone;
    Soundness: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    Start: Plain, Debug, Clone;
    Status: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
    Summary: Plain, Debug, Clone, Default, PartialEq, Eq, Serialize, DeserializeOwned;
    TakeJobs: Plain, Debug, Clone;
    Task: Plain, Debug, Clone, PartialEq, Serialize, DeserializeOwned;
    TaskId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd, From<Uuid>,
        Display, FromStr<Err = Error>;
    TaskQuery: Plain, Debug, Clone, Default;
    TextFormat: Plain, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    Tick: Plain, Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned;
    TimeError: Plain, Clone, Debug, PartialEq, Eq, std::error::Error, Display;
    Timestamp: Plain, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, From<SystemTime>, Display, Debug,
        FromStr<Err = TimeError>, Serialize, DeserializeOwned;
    Token: Plain, Debug, Clone, PartialEq, Eq, Serialize;
    TokenId: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Ord, PartialOrd, From<Uuid>,
        Display, FromStr<Err = Error>;
    Value: Plain, Serialize, DeserializeOwned, Clone, Debug, Default, From<Decimal>, PartialEq, Eq, Display,
        From<bool>, From<i32>, From<i64>, From<u32>, From<&'static str>, From<String>, From<Arc<str>>,
        From<BTreeMap<String, Value>>, From<u64>, From<usize>, From<Timestamp>, From<&'static String>;
    WaitingFor: Plain, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, DeserializeOwned, Display,
        FromStr<Err = Error>;
}

const _: &[AccountKind] = &[AccountKind::User, AccountKind::Worker, AccountKind::Admin];
const _: &[AwaitedKind] = &[AwaitedKind::Timer, AwaitedKind::Message, AwaitedKind::Signal, AwaitedKind::Job];
const _: &[ErrorCode] = &[
    ErrorCode::InvalidDefinition,
    ErrorCode::InvalidInput,
    ErrorCode::NotFound,
    ErrorCode::Unauthenticated,
    ErrorCode::Forbidden,
    ErrorCode::Conflict,
    ErrorCode::Limit,
    ErrorCode::Storage,
    ErrorCode::Internal,
];
const _: &[EventKind] = &[
    EventKind::InstanceStarted,
    EventKind::InstanceCompleted,
    EventKind::InstanceCancelled,
    EventKind::NodeCompleted,
    EventKind::NodeCancelled,
    EventKind::FlowTaken,
    EventKind::TaskCreated,
    EventKind::TaskClaimed,
    EventKind::TaskReleased,
    EventKind::TaskAssigned,
    EventKind::JobCreated,
    EventKind::JobTaken,
    EventKind::JobFailed,
    EventKind::IncidentRaised,
    EventKind::IncidentRetried,
    EventKind::VariablesSet,
];
const _: &[FieldType] = &[
    FieldType::Text,
    FieldType::Integer,
    FieldType::Decimal,
    FieldType::Boolean,
    FieldType::Date,
    FieldType::Datetime,
    FieldType::Choice,
    FieldType::User,
    FieldType::List,
];
const _: &[IncidentKind] = &[
    IncidentKind::Script,
    IncidentKind::NoFlow,
    IncidentKind::Error,
    IncidentKind::Role,
    IncidentKind::Call,
    IncidentKind::Job,
    IncidentKind::Values,
    IncidentKind::Deadlock,
    IncidentKind::Limit,
];
const _: &[Severity] = &[Severity::Error, Severity::Warning, Severity::Style];
const _: &[Soundness] = &[Soundness::Sound, Soundness::Unsound, Soundness::Unknown];
const _: &[Status] = &[Status::Running, Status::Completed, Status::Cancelled];
const _: &[TextFormat] = &[TextFormat::Email, TextFormat::Url];
const _: &[Value] = &[Value::Null];
const _: &[WaitingFor] =
    &[WaitingFor::User, WaitingFor::Join, WaitingFor::Event, WaitingFor::Job, WaitingFor::Incident];

const _: fn(Values) -> BTreeMap<String, Value> = |values| values;
const _: fn(Result<u8>) -> std::result::Result<u8, Error> = |result| result;
const _: fn(Result<u8, String>) -> std::result::Result<u8, String> = |result| result;
const _: Option<&dyn Directory> = None;

/// An application's directory with only what it must have.
struct Least;

impl Directory for Least {
    fn groups(&self, _user: &str) -> Vec<String> {
        Vec::new()
    }

    fn members(&self, _group: &str) -> Vec<String> {
        Vec::new()
    }
}

/// One with all that it may have.
struct Most;

impl Directory for Most {
    fn groups(&self, user: &str) -> Vec<String> {
        Least.groups(user)
    }

    fn members(&self, group: &str) -> Vec<String> {
        Least.members(group)
    }

    fn is_member(&self, user: &str, group: &str) -> bool {
        Least.is_member(user, group)
    }

    fn display_name(&self, user: &str) -> Option<String> {
        Least.display_name(user)
    }
}
