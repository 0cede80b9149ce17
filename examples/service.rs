//! A web service that has invoices approved and paid: `cargo run --example service`, and then
//!
//! ```sh
//! curl localhost:3000/invoices -H 'x-user: anna' --json '{"supplier": "Ural Tools", "net": "19.99"}'
//! curl localhost:3000/tasks -H 'x-user: boris'
//! curl localhost:3000/tasks/TASK -H 'x-user: boris' --json '{"approved": true}'
//! curl localhost:3000/invoices/INVOICE -H 'x-user: anna'
//! curl localhost:3000/invoices/INVOICE/tokens -H 'x-user: anna'
//! ```

use axum::extract::{FromRequestParts, Path, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use tokenway::{Complete, Decimal, Engine, ErrorCode, InstanceId, Job, JobFailure, Roster};
use tokenway::{Start, TakeJobs, Task, TaskId, TaskQuery, Token};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = open("invoices.db".as_ref())?;
    Ok(serve(engine, TcpListener::bind("127.0.0.1:3000").await?).await?)
}

fn open(database: &std::path::Path) -> tokenway::Result<Engine> {
    let engine = Engine::builder()
        .directory(Roster::new().group("managers", ["boris", "vera"]))
        .function("vat", |net: Decimal| (net / Decimal::from(5)).round_dp(2))
        .sqlite(database)?;
    engine.load_str(include_str!("invoice.yaml"))?;
    Ok(engine)
}

async fn serve(engine: Engine, listener: TcpListener) -> std::io::Result<()> {
    // Each works until its handle is dropped.
    let _payments = engine.async_worker(TakeJobs::new("payment").max(4), pay);
    let _timers = engine.timer_thread();

    let routes = Router::new()
        .route("/invoices", post(enter_invoice))
        .route("/invoices/{id}", get(outcome))
        .route("/invoices/{id}/tokens", get(tokens))
        .route("/tasks", get(inbox))
        .route("/tasks/{id}", post(decide))
        .with_state(engine);
    axum::serve(listener, routes).await
}

#[derive(Serialize, Deserialize)]
struct Invoice {
    supplier: String,
    net: Decimal,
}

async fn enter_invoice(User(user): User, Json(invoice): Json<Invoice>) -> Reply<InstanceId> {
    let request = Start::new("invoice").data(&invoice)?;
    let instance = user.call(|user| user.start(request)).await?;
    Ok(Json(instance.id))
}

async fn inbox(User(user): User) -> Reply<Vec<Task>> {
    Ok(Json(user.call(|user| user.tasks(TaskQuery::new())).await?))
}

#[derive(Serialize, Deserialize)]
struct Decision {
    approved: bool,
}

async fn decide(User(user): User, Path(task): Path<TaskId>, Json(decision): Json<Decision>) -> Reply<InstanceId> {
    let request = Complete::new(task).data(&decision)?;
    let instance = user.call(|user| user.complete(request)).await?;
    Ok(Json(instance.id))
}

async fn tokens(User(user): User, Path(id): Path<InstanceId>) -> Reply<Vec<Token>> {
    Ok(Json(user.call(move |user| user.tokens(id)).await?))
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    gross: Decimal,
    reference: Option<String>,
}

async fn outcome(State(operator): State<Engine>, User(user): User, Path(id): Path<InstanceId>) -> Reply<Outcome> {
    // Only a participant finds the instance, and only the operator sees its variables.
    user.call(move |user| user.instance(id)).await?;
    let instance = operator.call(move |operator| operator.instance(id)).await?;
    Ok(Json(instance.read()?))
}

#[derive(Deserialize)]
struct Payment {
    payee: String,
    amount: Decimal,
}

#[derive(Serialize)]
struct Paid {
    bank_reference: String,
}

async fn pay(job: Job) -> Result<Paid, JobFailure> {
    let payment: Payment = job.read()?;
    // Call the bank here. A job can come twice, and its id is what tells the bank that a payment is a repeat.
    println!("paying {} to {}", payment.amount, payment.payee);
    Ok(Paid { bank_reference: job.id.to_string() })
}

/// The handle of whoever sent the request.
struct User(Engine);

impl FromRequestParts<Engine> for User {
    type Rejection = StatusCode;

    async fn from_request_parts(request: &mut Parts, engine: &Engine) -> Result<Self, StatusCode> {
        // Anyone can send any header. A real service asks its own sign-in here.
        match request.headers.get("x-user").map(|name| name.to_str()) {
            Some(Ok(name)) => Ok(Self(engine.as_user(name))),
            _ => Err(StatusCode::UNAUTHORIZED),
        }
    }
}

type Reply<T> = Result<Json<T>, Refusal>;

struct Refusal(tokenway::Error);

impl From<tokenway::Error> for Refusal {
    fn from(error: tokenway::Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.code() {
            ErrorCode::InvalidInput | ErrorCode::Limit => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Forbidden => StatusCode::FORBIDDEN,
            ErrorCode::Conflict => StatusCode::CONFLICT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self.0)).into_response()
    }
}

#[cfg(test)]
#[path = "tests/service.rs"]
mod tests;
