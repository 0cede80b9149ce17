//! The commands, grouped by what they act on. The comment on each variant is its help text.

mod actions;
mod away;
mod backup;
mod bpmn;
mod check;
mod completions;
mod decisions;
mod definitions;
mod draw;
mod events;
mod feed;
mod files;
mod graph;
mod init;
mod inspect;
mod instances;
mod jobs;
mod play;
mod repair;
mod schema;
mod serve;
mod stats;
mod tasks;
mod test;
mod users;

use std::process::ExitCode;

use clap::Subcommand;
pub use serve::hide_refused_flags;

use crate::Context;
use crate::paging::Paging;

type Outcome = Result<ExitCode, tokenway::Error>;

#[derive(Subcommand)]
pub enum Command {
    /// Run one process in the terminal, prompting each person in turn
    ///
    /// Answers can be piped in, one line for each prompt. An empty line takes the default that the prompt
    /// shows in brackets. Nothing is stored. With --json the prompts go to standard error, and the
    /// instance is written to standard output at the end.
    Play(play::Arguments),
    /// Serve the task inbox and the HTTP API, and fire timers
    Serve(serve::Arguments),
    /// Write the sample processes, their scenarios and a directory of users
    Init(init::Arguments),
    /// Report the problems in process files, and whether each is sound
    Check(check::Arguments),
    /// Draw a process, or an instance with its tokens, as SVG
    Draw(draw::Arguments),
    /// Turn a BPMN 2.0 file into process files
    Import(bpmn::Import),
    /// Turn process files into one BPMN 2.0 file, with diagrams
    Export(bpmn::Export),
    /// Run scenario files (*.test.yaml)
    Test(test::Arguments),
    /// Print the JSON Schema of process files, for editors
    Schema,
    /// Store files of processes and decisions in the database: all of them, or none
    Deploy(definitions::Deploy),
    /// List the deployed processes
    Processes(Paging<String>),
    /// List the nodes, flows and roles of a deployed process
    Graph(graph::Arguments),
    /// List the deployed decisions
    Decisions(Paging<String>),
    /// Run a decision, deployed or in a file, and show the rules that matched
    Decide(decisions::Decide),
    /// Say who is in which group
    #[command(subcommand)]
    Directory(definitions::Directory),
    /// Start an instance of a process
    Start(instances::Start),
    /// List instances, oldest first
    Instances(inspect::Instances),
    /// Show an instance: its status, summary, variables and incidents
    Show(instances::One),
    /// Show where an instance's tokens are, since when, and what each waits for
    Tokens(inspect::Tokens),
    /// List what has happened in an instance
    History(inspect::History),
    /// List what has happened in all instances, as one feed that can be read on from a cursor
    Events(feed::Arguments),
    /// List the open incidents of all instances, oldest first
    Incidents(inspect::Incidents),
    /// Count a process's instances, and show how long they take and where work waits
    Stats(stats::Arguments),
    /// List open tasks; with --as, those that the user may do
    Tasks(tasks::List),
    /// Show an open task and its form
    Task(tasks::One),
    /// Complete a task with the values of its form
    Complete(tasks::Complete),
    /// Take a task of your group for yourself (with --as)
    Claim(tasks::One),
    /// Return a task to its group
    Release(tasks::One),
    /// Give a task to a user
    Assign(tasks::Assign),
    /// Let a user do a task on behalf of its holder
    Delegate(tasks::Delegate),
    /// Give all of one user's open tasks to another
    Reassign(tasks::Reassign),
    /// Say who is absent, and who stands in
    #[command(subcommand)]
    Away(away::Away),
    /// List an instance's actions, such as withdrawing it; with --as, those that the user may fire
    Actions(actions::List),
    /// Fire an action with the values of its form
    Act(actions::Act),
    /// Store a file, to give to a form's `file` field
    Upload(files::Upload),
    /// Fetch an uploaded file
    Download(files::Download),
    /// End an instance and all that it called
    Cancel(instances::Cancel),
    /// Resume the step that an incident stopped, first setting any variables given
    Retry(instances::Retry),
    /// Set variables of a running instance
    Set(instances::Set),
    /// Move running instances to another version of their process
    Migrate(repair::Migrate),
    /// Withdraw tokens of an instance and put new ones before other nodes, to go back or skip a step
    Move(repair::Move),
    /// Delete the instances that ended before a time, with their history
    Purge(instances::Purge),
    /// Copy the database to a new SQLite file, while it is in use
    Backup(backup::Arguments),
    /// Fire the timers that are due
    Tick,
    /// Send a message to the one that waits for it, or start a process with it
    Message(events::Message),
    /// Send a signal to all that wait for it
    Signal(events::Signal),
    /// Act as a worker: take, extend, finish and fail the jobs of service tasks
    #[command(subcommand)]
    Jobs(jobs::Jobs),
    /// Manage the accounts that can reach the server, and their API keys
    #[command(subcommand)]
    User(users::User),
    /// Print a script with which a shell completes these commands
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Play(arguments) => play::run(context, arguments),
            Self::Init(arguments) => init::run(context, arguments),
            Self::Check(arguments) => check::run(context, arguments),
            Self::Draw(arguments) => draw::run(context, arguments),
            Self::Import(arguments) => bpmn::import(context, arguments),
            Self::Export(arguments) => bpmn::export(context, arguments),
            Self::Test(arguments) => test::run(context, arguments),
            Self::Schema => schema::run(context),
            Self::Deploy(arguments) => definitions::deploy(context, arguments),
            Self::Processes(arguments) => definitions::processes(context, arguments),
            Self::Graph(arguments) => graph::run(context, arguments),
            Self::Decisions(arguments) => decisions::list(context, arguments),
            Self::Decide(arguments) => decisions::decide(context, arguments),
            Self::Directory(arguments) => definitions::directory(context, arguments),
            Self::Start(arguments) => instances::start(context, arguments),
            Self::Instances(arguments) => inspect::instances(context, arguments),
            Self::Show(arguments) => inspect::show(context, arguments),
            Self::Tokens(arguments) => inspect::tokens(context, arguments),
            Self::History(arguments) => inspect::history(context, arguments),
            Self::Events(arguments) => feed::run(context, arguments),
            Self::Incidents(arguments) => inspect::incidents(context, arguments),
            Self::Stats(arguments) => stats::run(context, arguments),
            Self::Tasks(arguments) => tasks::list(context, arguments),
            Self::Task(arguments) => tasks::show(context, arguments),
            Self::Complete(arguments) => tasks::complete(context, arguments),
            Self::Claim(arguments) => tasks::claim(context, arguments),
            Self::Release(arguments) => tasks::release(context, arguments),
            Self::Assign(arguments) => tasks::assign(context, arguments),
            Self::Delegate(arguments) => tasks::delegate(context, arguments),
            Self::Reassign(arguments) => tasks::reassign(context, arguments),
            Self::Away(arguments) => away::run(context, arguments),
            Self::Actions(arguments) => actions::list(context, arguments),
            Self::Act(arguments) => actions::act(context, arguments),
            Self::Upload(arguments) => files::upload(context, arguments),
            Self::Download(arguments) => files::download(context, arguments),
            Self::Cancel(arguments) => instances::cancel(context, arguments),
            Self::Retry(arguments) => instances::retry(context, arguments),
            Self::Set(arguments) => instances::set(context, arguments),
            Self::Migrate(arguments) => repair::migrate(context, arguments),
            Self::Move(arguments) => repair::move_tokens(context, arguments),
            Self::Purge(arguments) => instances::purge(context, arguments),
            Self::Backup(arguments) => backup::run(context, arguments),
            Self::Tick => events::tick(context),
            Self::Message(arguments) => events::message(context, arguments),
            Self::Signal(arguments) => events::signal(context, arguments),
            Self::Jobs(arguments) => jobs::run(context, arguments),
            Self::Serve(arguments) => serve::run(context, arguments),
            Self::User(arguments) => users::run(context, arguments),
            Self::Completions(arguments) => completions::run(context, arguments),
        }
    }
}
