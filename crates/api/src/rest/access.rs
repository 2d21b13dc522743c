//! Lets a request in, or turns it away.

use percent_encoding::percent_decode_str;
use towtank_cel::Question;
use towtank_model::{ApiError, Reason};

use super::Exchange;
use crate::Api;
use crate::access::{User, forbidden, impersonation};
use crate::audit::Trail;

pub fn is_health_check(path: &str) -> bool {
    let path = path.strip_suffix("/ping").unwrap_or(path.trim_end_matches('/'));
    matches!(path, "/healthz" | "/livez" | "/readyz")
}

impl Api {
    /// Returns the user as whom the request goes on.
    pub(super) async fn let_in(
        &self,
        exchange: &Exchange<'_>,
        mut trail: Option<&mut Trail>,
    ) -> Result<User, ApiError> {
        let mut user = exchange.caller.user.clone();
        if matches!(user, User::Rejected) {
            return Err(ApiError::new(Reason::Unauthorized, "Unauthorized"));
        }
        if let Some(trail) = &mut trail {
            trail.received().await?;
        }
        if let Some(wanted) = impersonation::wanted(&exchange.head.headers) {
            user = self.impersonate(user.info(), wanted)?;
            trail.iter_mut().for_each(|trail| trail.note_impersonated(user.info()));
        }
        if user.is_master() {
            trail.iter_mut().for_each(|trail| trail.note_decision(true, ""));
            return Ok(user);
        }
        let question = exchange.question();
        let decision = self.authorize(user.info(), &question);
        trail.iter_mut().for_each(|trail| trail.note_decision(decision.is_allowed, &decision.reason));
        if decision.is_allowed { Ok(user) } else { Err(forbidden(user.info(), &question, &decision.reason)) }
    }
}

impl Exchange<'_> {
    fn question(&self) -> Question {
        let Some(route) = self.route else {
            let path = percent_decode_str(self.head.uri.path()).decode_utf8_lossy().into();
            return Question { verb: self.head.method.as_str().to_lowercase().into(), path, ..Question::default() };
        };
        Question {
            verb: route.verb.name().into(),
            group: route.group().into(),
            resource: route.resource.as_ref().into(),
            subresource: route.subresource.as_ref().into(),
            namespace: route.namespace.as_ref().into(),
            name: route.name_asked(self.query).into(),
            ..Question::default()
        }
    }
}
