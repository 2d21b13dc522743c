//! A watch as a stream of bytes. The driver pulls from it, and keeps its time.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use towtank_model::codec::protobuf;
use towtank_model::selector::FieldTerm;
use towtank_model::{ApiError, Duration, Object, Reason, Resource, Revision, value};
use towtank_store::{Change, Cursor};

use super::cache::Reader;
use super::media::{self, Encoding};
use super::render::{CHUNK_BYTES, Renderer};
use super::reply::{self, Body, Reply};
use super::verbs::Call;
use crate::audit::Trail;
use crate::conversion::Converter;
use crate::pipeline::read_error;
use crate::{Api, Effects, ListOptions, Pending, Selection};

/// How many changes are taken from the store at a time.
const BATCH: usize = 32;

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(45);

pub struct Watch {
    stage: Stage,
    cursor: Cursor,
    /// For a custom kind, it follows the definitions.
    definitions: Option<Cursor>,
    _reader: Reader,
    selection: Selection,
    renderer: Renderer,
    effects: Arc<dyn Effects>,
    converter: Option<Converter>,
    allows_bookmarks: bool,
    /// A Table's columns go with the first event only.
    has_sent_columns: bool,
    timeout: Duration,
    /// Logs its last stage when the watch is dropped.
    pub(super) trail: Option<Box<Trail>>,
}

enum Stage {
    /// Sending what existed at the start.
    Initial {
        objects: std::vec::IntoIter<Object>,
        marks_end: bool,
    },
    Following,
    /// Changes that the cursor has passed are with the conversion webhook.
    Converting(Pending<'static, Result<Vec<Change>, ApiError>>),
    Ended,
}

impl Api {
    pub(super) async fn watch(&self, call: &Call<'_>, renderer: Renderer) -> Result<Reply, ApiError> {
        let (query, target) = (call.query, &renderer.target);
        let media_type = match renderer.encoding {
            Encoding::Json => "application/json",
            Encoding::Protobuf => "application/vnd.kubernetes.protobuf;stream=watch",
            Encoding::Yaml => {
                return Err(media::unacceptable(
                    "application/json;stream=watch, application/vnd.kubernetes.protobuf;stream=watch",
                ));
            }
        };
        let mut selection = query.selection()?;
        selection.check(&target.served)?;
        if !target.key.name.is_empty() {
            if !selection.fields.0.is_empty() && selection.fields.required("metadata.name") != Some(&target.key.name) {
                return Err(ApiError::bad_request("fieldSelector metadata.name doesn't match requested name"));
            }
            selection.fields.0.push(FieldTerm {
                field: "metadata.name".into(),
                value: target.key.name.to_string(),
                wants_equal: true,
            });
        }
        let sends_initial = query.sends_initial_events()?;
        let allows_bookmarks = query.flag("allowWatchBookmarks");
        // Kubernetes has no status for this one.
        let mut revision = query.revision().map_err(|error| ApiError { reason: Reason::Unknown, ..error })?;

        let mut stage = Stage::Following;
        if revision == 0 || sends_initial == Some(true) {
            let snapshot = self.snapshot(target, revision, false).await?;
            revision = snapshot.revision;
            if sends_initial != Some(false) {
                let objects = self
                    .page_of(
                        target,
                        &ListOptions { selection: selection.clone(), ..ListOptions::default() },
                        &snapshot,
                        None,
                    )
                    .await?
                    .objects;
                stage = Stage::Initial {
                    objects: objects.into_iter(),
                    marks_end: sends_initial.is_some() && allows_bookmarks,
                };
            }
        }
        let watch = Watch {
            stage,
            cursor: Cursor::new(self.store().clone(), target.key.resource.clone(), revision),
            definitions: (target.served.custom.as_ref()).map(|_| {
                Cursor::new(self.store().clone(), Resource::CUSTOM_RESOURCE_DEFINITIONS, self.store().revision())
            }),
            _reader: self.encoded.reader(),
            converter: self.converter(&target.served),
            selection,
            renderer,
            effects: self.effects.clone(),
            allows_bookmarks,
            has_sent_columns: false,
            trail: None,
            timeout: query
                .number("timeoutSeconds")?
                .filter(|seconds| *seconds > 0)
                .map_or(DEFAULT_TIMEOUT, Duration::from_secs),
        };
        Ok(reply::with_body(200, media_type, Body::Watch(Box::new(watch))))
    }
}

impl Watch {
    /// How long after its start the driver should end it.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The next events, or `None` at the end. While there are none, `waker` waits for the next change.
    pub fn poll_events(&mut self, waker: &Waker) -> Poll<Option<Bytes>> {
        let mut chunk = Vec::new();
        // Asked first, so that what was written before the definition changed is still sent.
        let is_outdated = self.is_outdated(waker);
        while chunk.len() < CHUNK_BYTES {
            match &mut self.stage {
                Stage::Initial { objects, marks_end } => match objects.next() {
                    Some(object) => self.write_object("ADDED", &object, &mut chunk),
                    None => {
                        if *marks_end {
                            self.write_bookmark(true, &mut chunk);
                        }
                        self.stage = Stage::Following;
                    }
                },
                Stage::Following => match self.cursor.read(BATCH, waker) {
                    Ok(changes) if changes.is_empty() && is_outdated => self.stage = Stage::Ended,
                    Ok(changes) if changes.is_empty() => break,
                    Ok(mut changes) => match self.converter.clone() {
                        Some(converter) => {
                            changes.retain(|change| self.is_in_namespace(change.object()));
                            self.stage = Stage::Converting(Box::pin(converter.present_changes(changes)));
                        }
                        None => changes.iter().for_each(|change| self.write_change(change, &mut chunk)),
                    },
                    Err(error) => self.end_with(&read_error(error), &mut chunk),
                },
                Stage::Converting(conversion) => match conversion.as_mut().poll(&mut Context::from_waker(waker)) {
                    Poll::Pending => break,
                    Poll::Ready(Ok(changes)) => {
                        changes.iter().for_each(|change| self.write_change(change, &mut chunk));
                        self.stage = Stage::Following;
                    }
                    Poll::Ready(Err(error)) => self.end_with(&error, &mut chunk),
                },
                Stage::Ended if chunk.is_empty() => return Poll::Ready(None),
                Stage::Ended => break,
            }
        }
        if chunk.is_empty() { Poll::Pending } else { Poll::Ready(Some(chunk.into())) }
    }

    /// Whether the kind's definition has gone or has a new spec. The client must then start again, to get the new schema.
    fn is_outdated(&mut self, waker: &Waker) -> bool {
        let (Some(cursor), Some(custom)) = (&mut self.definitions, &self.renderer.target.served.custom) else {
            return false;
        };
        let has_fallen_behind = loop {
            match cursor.read(BATCH, waker) {
                Ok(changes) if !changes.is_empty() => {}
                outcome => break outcome.is_err(),
            }
        };
        let known = &custom.definition;
        let is_same = |now: Object| now.uid() == known.uid() && now.tree()["spec"] == known.tree()["spec"];
        has_fallen_behind || !self.effects.store().get(known.key()).is_some_and(is_same)
    }

    /// Tells the client how far it has read, if it allows that.
    pub fn bookmark(&self) -> Option<Bytes> {
        (self.allows_bookmarks && matches!(self.stage, Stage::Following)).then(|| {
            let mut chunk = Vec::new();
            self.write_bookmark(false, &mut chunk);
            chunk.into()
        })
    }

    fn end_with(&mut self, error: &ApiError, chunk: &mut Vec<u8>) {
        self.write_event("ERROR", chunk, |into| reply::encode_status(self.renderer.encoding, &error.to_status(), into));
        self.stage = Stage::Ended;
    }

    fn is_in_namespace(&self, object: &Object) -> bool {
        let namespace = &self.renderer.target.key.namespace;
        namespace.is_empty() || namespace == object.namespace()
    }

    fn is_selected(&self, object: &Object) -> bool {
        self.is_in_namespace(object) && self.selection.matches(&self.renderer.target.served, object)
    }

    /// An object that enters or leaves the selection is added or deleted, as far as this watch can tell.
    fn write_change(&mut self, change: &Change, chunk: &mut Vec<u8>) {
        let selected = |object: Option<&Object>| object.filter(|object| self.is_selected(object)).cloned();
        match (selected(change.before()), selected(change.after())) {
            (None, None) => {}
            (None, Some(after)) => self.write_object("ADDED", &after, chunk),
            (Some(_), Some(after)) => self.write_object("MODIFIED", &after, chunk),
            (Some(_), None) if change.after().is_none() => self.write_object("DELETED", change.object(), chunk),
            (Some(before), None) => self.write_object("DELETED", &at_revision(&before, change.revision()), chunk),
        }
    }

    fn write_object(&mut self, event_type: &str, object: &Object, chunk: &mut Vec<u8>) {
        let with_columns = !std::mem::replace(&mut self.has_sent_columns, true);
        self.write_event(event_type, chunk, |into| {
            self.renderer.object(object, self.effects.now(), with_columns, into)
        });
    }

    fn write_bookmark(&self, ends_initial_events: bool, chunk: &mut Vec<u8>) {
        let mut metadata = value!({"resourceVersion": self.cursor.revision().to_string()});
        metadata.set("annotations", ends_initial_events.then(|| value!({"k8s.io/initial-events-end": "true"})));
        self.write_event("BOOKMARK", chunk, |into| self.renderer.bookmark(metadata, into));
    }

    fn write_event(&self, event_type: &str, chunk: &mut Vec<u8>, write_object: impl FnOnce(&mut Vec<u8>)) {
        if self.renderer.encoding == Encoding::Protobuf {
            let mut sealed = Vec::new();
            write_object(&mut sealed);
            return protobuf::frame_event(event_type, &sealed, chunk);
        }
        for part in ["{\"type\":\"", event_type, "\",\"object\":"] {
            chunk.extend_from_slice(part.as_bytes());
        }
        write_object(chunk);
        chunk.extend_from_slice(b"}\n");
    }
}

fn at_revision(object: &Object, revision: Revision) -> Object {
    Object::new(object.key().clone(), revision, object.tree().clone())
}
