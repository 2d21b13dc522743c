//! One write of one Event, with its retries.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use kube::{Client, Error};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::time::{sleep, timeout};
use towtank_controllers::recorder::{Delivery, Fate};
use towtank_model::Value;

const MOST_TRIES: u32 = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
const LONGEST_TRY: Duration = Duration::from_secs(30);

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');

pub(super) async fn deliver(client: Client, delivery: Delivery) -> (Delivery, Fate) {
    for earlier_tries in 0..MOST_TRIES {
        if earlier_tries > 0 {
            sleep((FIRST_PAUSE * (1 << (earlier_tries - 1))).min(LONGEST_PAUSE)).await;
        }
        let cause = match timeout(LONGEST_TRY, write(&client, &delivery)).await {
            Ok(Ok(())) => return (delivery, Fate::Delivered),
            // An earlier try arrived, and only its answer was lost.
            Ok(Err(Error::Api(status))) if status.reason == "AlreadyExists" && earlier_tries > 0 => {
                return (delivery, Fate::Delivered);
            }
            // The server's word is final, unless it is to ask again later.
            Ok(Err(Error::Api(status))) if status.code != 429 => {
                tracing::warn!(logger = "events", object = %delivery.key, "an Event was refused: {}", status.message);
                return (delivery, Fate::Refused);
            }
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        tracing::info!(logger = "events", object = %delivery.key, "cannot write an Event: {cause}");
    }
    (delivery, Fate::Dropped)
}

async fn write(client: &Client, delivery: &Delivery) -> kube::Result<()> {
    let Delivery { key, event, patch, .. } = delivery;
    let api_version = event["apiVersion"].text();
    let root = if api_version == "v1" { "api" } else { "apis" };
    let collection =
        format!("/{root}/{api_version}/namespaces/{}/events", utf8_percent_encode(&key.namespace, ESCAPED));
    if let Some(patch) = patch {
        let request = http::Request::patch(format!("{collection}/{}", key.name));
        match send(client, request.header(CONTENT_TYPE, "application/merge-patch+json"), patch).await {
            Err(Error::Api(status)) if status.code == 404 => {}
            outcome => return outcome,
        }
    }
    send(client, http::Request::post(collection).header(CONTENT_TYPE, "application/json"), event).await
}

async fn send(client: &Client, request: http::request::Builder, body: &Value) -> kube::Result<()> {
    client.request_text(request.body(body.to_string().into_bytes()).map_err(Error::HttpError)?).await.map(drop)
}
