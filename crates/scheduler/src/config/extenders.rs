//! Makes an [`Extender`] of each entry of `extenders`.

use std::collections::BTreeSet;

use towtank_model::outbound::{Endpoint, Pem, Tls};
use towtank_model::resources::is_extended;
use towtank_model::{Duration, Str, Value, names, time, value};

use super::setting::MOST;
use super::{ConfigError, Setting};
use crate::Extender;

const FIELDS: &str = "urlPrefix filterVerb preemptVerb prioritizeVerb weight bindVerb enableHTTPS tlsConfig httpTimeout \
    nodeCacheCapable managedResources ignorable";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// In the order of calling, which has the ignorable ones last.
pub fn read(list: &Setting) -> Result<Vec<Extender>, ConfigError> {
    let mut extenders = list.each(extender)?;
    let entries = list.items()?;
    if let Some((_, second)) = extenders.iter().zip(&entries).filter(|(extender, _)| extender.bind.is_some()).nth(1) {
        return Err(second.get("bindVerb").error("only one extender can implement bind"));
    }
    let mut managed = BTreeSet::new();
    for entry in &entries {
        for name in entry.get("managedResources").items()?.iter().map(|resource| resource.get("name")) {
            if !managed.insert(name.text()?) {
                return Err(name.error(format!("{} is given twice", name.value)));
            }
        }
    }
    extenders.sort_by_key(|extender| extender.is_ignorable);
    Ok(extenders)
}

fn extender(entry: &Setting) -> Result<Extender, ConfigError> {
    entry.allow_only(FIELDS)?;
    let prefix = entry.get("urlPrefix").text()?;
    if !prefix.starts_with("http://") && !prefix.starts_with("https://") {
        return Err(entry.get("urlPrefix").invalid("must start with http:// or https://"));
    }
    let (tls, timeout) = (tls(entry)?, timeout(&entry.get("httpTimeout"))?);
    let verb = |field| {
        let url = |verb| format!("{}/{verb}", prefix.trim_end_matches('/'));
        Ok(optional_text(&entry.get(field))?.map(|verb| Endpoint { url: url(verb), tls: tls.clone(), timeout }))
    };
    let (prioritize, weight) = (verb("prioritizeVerb")?, entry.get("weight"));
    let weight = if prioritize.is_some() { weight.number(1..=MOST) } else { weight.number_or(0, 0..=MOST) }?;
    Ok(Extender {
        // Each recorded score names its plugin at no cost, and a configuration is read once.
        name: String::from(prefix).leak(),
        filter: verb("filterVerb")?,
        preempt: verb("preemptVerb")?,
        bind: verb("bindVerb")?,
        prioritize,
        weight: weight as u32,
        has_node_cache: entry.get("nodeCacheCapable").flag()?,
        is_ignorable: entry.get("ignorable").flag()?,
        resources: entry.get("managedResources").each(resource)?,
    })
}

fn optional_text(setting: &Setting) -> Result<Option<String>, ConfigError> {
    let text = setting.is_given().then(|| setting.text()).transpose()?;
    Ok(text.filter(|text| !text.is_empty()).map(String::from))
}

fn resource(entry: &Setting) -> Result<(Str, bool), ConfigError> {
    entry.allow_only("name ignoredByScheduler")?;
    let name = entry.get("name").name(names::qualified_name)?;
    if !is_extended(name) {
        return Err(entry.get("name").error(format!("{name:?} is not an extended resource, such as example.com/gpu")));
    }
    Ok((name.into(), entry.get("ignoredByScheduler").flag()?))
}

fn timeout(setting: &Setting) -> Result<Duration, ConfigError> {
    let Some(text) = optional_text(setting)? else { return Ok(DEFAULT_TIMEOUT) };
    let timeout = time::parse_duration(&text).map_err(|error| setting.error(error))?;
    Ok(if timeout.is_positive() { timeout } else { DEFAULT_TIMEOUT })
}

fn tls(entry: &Setting) -> Result<Tls, ConfigError> {
    let config = entry.get("tlsConfig");
    config.allow_only("insecure serverName certFile keyFile caFile certData keyData caData")?;
    let text = |field: &str| optional_text(&config.get(field));
    let pem = |name| Ok(Pem { file: text(&format!("{name}File"))?, base64: text(&format!("{name}Data"))? });
    let (authority, is_insecure) = (pem("ca")?, config.get("insecure").flag()?);
    if is_insecure && authority.is_given() {
        return Err(config.get("insecure").invalid("cannot be combined with caFile or caData"));
    }
    Ok(Tls {
        is_insecure: (entry.get("enableHTTPS").flag()? && !authority.is_given()) || is_insecure,
        server_name: text("serverName")?,
        authority,
        client_certificate: pem("cert")?,
        client_key: pem("key")?,
    })
}

/// A valid configuration with the `ignoredByScheduler` resources in place of each profile's `ignoredResources`, if
/// there are any.
pub fn with_ignored_resources(config: &Value, extenders: &[Extender]) -> Option<Value> {
    let resources = extenders.iter().flat_map(|extender| &extender.resources);
    let ignored: Value = resources.filter(|(_, is_ignored)| *is_ignored).map(|(name, _)| Value::from(name)).collect();
    ignored.items().first()?;
    let mut config = config.clone();
    let profiles = config["profiles"].items_mut();
    if profiles.is_empty() {
        profiles.push(value!({}));
    }
    for plugins in profiles.iter_mut().map(|profile| profile["pluginConfig"].items_mut()) {
        let place = plugins.iter().position(|plugin| plugin["name"] == "NodeResourcesFit").unwrap_or(plugins.len());
        if place == plugins.len() {
            plugins.push(value!({"name": "NodeResourcesFit"}));
        }
        plugins[place]["args"].set("ignoredResources", &ignored);
    }
    Some(config)
}
