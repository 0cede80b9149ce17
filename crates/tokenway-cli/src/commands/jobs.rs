//! `jobs take`, `extend`, `finish` and `fail`: a worker's side of service tasks.

use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use tokenway::{ExtendJob, FailJob, FinishJob, Period, TakeJobs};

use super::Outcome;
use super::instances::changed;
use crate::Context;
use crate::output::inline;
use crate::values::ValueFlags;
use crate::views;

#[derive(clap::Subcommand)]
pub enum Jobs {
    /// Take jobs that are due; no other worker gets them while the lease lasts
    Take {
        /// The `job` of a service task
        #[arg(value_name = "TYPE")]
        job: String,
        /// How long the jobs are yours
        #[arg(long, value_name = "DURATION", default_value = "5m")]
        lease: Period,
        /// The most to take
        #[arg(long, value_name = "N", default_value = "1")]
        max: std::num::NonZeroUsize,
        /// Only those of this instance and its children
        #[arg(long, value_name = "ID")]
        instance: Option<String>,
    },
    /// Renew a lease, so that no other worker gets its job yet
    Extend {
        /// The lease that `jobs take` gave, or a unique part of it
        #[arg(value_name = "LEASE")]
        id: String,
        /// How long from now the job is yours
        #[arg(long, value_name = "DURATION", default_value = "5m")]
        lease: Period,
    },
    /// Finish a job with its results
    Finish {
        /// The lease that `jobs take` gave, or a unique part of it
        lease: String,
        #[command(flatten)]
        values: ValueFlags,
    },
    /// Fail a job, which is tried again while it has retries left
    Fail {
        /// The lease that `jobs take` gave, or a unique part of it
        lease: String,
        /// Throw this error in the process, and do not try again
        #[arg(long, value_name = "CODE", value_parser = NonEmptyStringValueParser::new())]
        error: Option<String>,
        /// What went wrong
        #[arg(long, value_name = "TEXT")]
        message: Option<String>,
    },
}

pub fn run(context: &Context, command: Jobs) -> Outcome {
    let db = context.open()?;
    let engine = &db.engine;
    match command {
        Jobs::Take { job, lease, max, instance } => {
            let mut request = TakeJobs::new(&job).lease(context.duration(&lease)).max(max.get());
            if let Some(instance) = instance {
                request = request.instance(db.id(&instance)?);
            }
            let jobs = engine.take_jobs(request)?;
            let none = || format!("No job of type `{}` is due.", inline(&job));
            context.out.answer(&jobs, || views::job::list(context, &jobs).unwrap_or_else(none));
            Ok(ExitCode::SUCCESS)
        }
        Jobs::Extend { id, lease } => {
            let job = engine.extend_job(ExtendJob::new(db.id(&id)?).lease(context.duration(&lease)))?;
            context.out.answer(&job, || views::job::list(context, std::slice::from_ref(&job)).unwrap_or_default());
            Ok(ExitCode::SUCCESS)
        }
        Jobs::Finish { lease, values } => {
            let request = FinishJob::new(db.id(&lease)?).values(values.with_files(
                values.for_variables()?,
                context,
                &db.engine,
            )?);
            changed(context, engine, "Finished a job of", &engine.finish_job(request)?)
        }
        Jobs::Fail { lease, error, message } => {
            let mut request = FailJob::new(db.id(&lease)?);
            if let Some(code) = error {
                request = request.error(code);
            }
            if let Some(message) = message {
                request = request.message(message);
            }
            changed(context, engine, "Failed a job of", &engine.fail_job(request)?)
        }
    }
}
