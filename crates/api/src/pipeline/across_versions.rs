//! Field ownership for a kind with a conversion webhook, whose managers may each speak another version.
//!
//! Ownership cannot wait for a webhook. So it notes the first conversion that it lacks, and is run again with it.

use std::cell::OnceCell;

use towtank_model::ownership::Versions;
use towtank_model::schema::Type;
use towtank_model::{ApiError, Object, Str, Timestamp, Value};

use super::candidate::{Intent, candidate};
use crate::catalog::Catalog;
use crate::conversion::Converter;
use crate::{Api, Request, Target};

/// A tree, and the version that it is wanted in.
type Wanted = (Value, Str);

struct Known<'a> {
    catalog: &'a Catalog,
    target: &'a Target,
    conversions: &'a [(Wanted, Value)],
    lacking: OnceCell<Wanted>,
}

impl Versions for Known<'_> {
    fn type_of(&self, api_version: &str) -> Option<&Type> {
        let own = &self.target.served;
        self.catalog.by_kind(api_version, &own.kind).filter(|_| own.api_version != api_version)?.rules.merging_type()
    }

    fn convert(&self, tree: &Value, api_version: &str) -> Value {
        if tree["apiVersion"] == api_version {
            return tree.clone();
        }
        let wanted = (tree.clone(), api_version.into());
        match self.conversions.iter().find(|(known, _)| *known == wanted) {
            Some((_, converted)) => converted.clone(),
            None => self.lacking.get_or_init(|| wanted).0.clone(),
        }
    }
}

impl Api {
    pub(super) async fn candidate_across_versions(
        &self,
        converter: Converter,
        (request, target, intent): (&mut Request, &Target, &Intent),
        current: Option<&Object>,
        now: Timestamp,
    ) -> Result<Value, ApiError> {
        let (catalog, earlier_warnings, mut conversions) = (self.catalog(), request.warnings.len(), Vec::new());
        loop {
            let wanted = {
                let known = Known { catalog: &catalog, target, conversions: &conversions, lacking: OnceCell::new() };
                let outcome = candidate(request, target, intent, current, now, &known);
                let Some(wanted) = known.lacking.into_inner() else { return outcome };
                wanted
            };
            request.warnings.truncate(earlier_warnings);
            let converted = converter.convert_tree(&wanted.0, &wanted.1).await?;
            conversions.push((wanted, converted));
        }
    }
}
