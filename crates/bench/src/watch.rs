//! A watch that carries on where it was, as client-go's do, when a server drops it for falling behind.

use anyhow::{Context, Result, ensure};
use bytes::{Bytes, BytesMut};
use http::Method;
use http_body_util::BodyExt;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::timeout;
use towtank_model::Value;
use towtank_model::codec::json;
use towtank_suites::{Connection, JSON, PATIENCE};

/// It reads ahead, whether or not anyone is waiting for an event.
pub struct Watch(UnboundedReceiver<Result<Value>>);

impl Watch {
    /// Watches a collection from now on.
    pub async fn open(mut connection: Connection, path: String) -> Result<Self> {
        let mut last = json::decode(&connection.call(Method::GET, &path).await?)?.value;
        let (sender, receiver) = unbounded_channel();
        tokio::spawn(async move {
            loop {
                if let Err(error) = follow(&mut connection, &path, &mut last, &sender).await {
                    return sender.send(Err(error.context(format!("watching {path}"))));
                }
            }
        });
        Ok(Self(receiver))
    }

    /// The object of the next event.
    pub async fn next(&mut self) -> Result<Value> {
        timeout(PATIENCE, self.0.recv()).await.context("waiting for a watch event")?.context("the watch has failed")?
    }
}

/// Passes on what comes after `last`, until the server ends its reply.
async fn follow(
    connection: &mut Connection,
    path: &str,
    last: &mut Value,
    sender: &UnboundedSender<Result<Value>>,
) -> Result<()> {
    let separator = if path.contains('?') { '&' } else { '?' };
    let path = format!("{path}{separator}watch=true&resourceVersion={}", last["metadata"]["resourceVersion"].text());
    let mut response = connection.request(Method::GET, &path, JSON, Bytes::new()).await?;
    ensure!(response.status().is_success(), "the reply was {}", response.status());
    let mut unread = BytesMut::new();
    while let Some(frame) = response.frame().await {
        unread.extend_from_slice(&frame?.into_data().unwrap_or_default());
        while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
            let event = json::decode(&unread.split_to(end + 1))?.value;
            ensure!(event["type"].text() != "ERROR", "the server said {event}");
            *last = event["object"].clone();
            sender.send(Ok(last.clone()))?;
        }
    }
    Ok(())
}
