//! Which plugins run at each extension point, in what order and with what weight, as kube-scheduler merges the lists.

use super::built_in::{BUILT_IN, default_weight};
use super::setting::MOST;
use super::{ConfigError, Registry, Setting};

pub const POINTS: &str =
    "preEnqueue queueSort preFilter filter postFilter preScore score reserve permit preBind bind postBind";

/// Once Kubernetes' own. Configurations still disable them.
const RETIRED: [&str; 5] = ["AzureDiskLimits", "CinderLimits", "EBSLimits", "GCEPDLimits", "SelectorSpread"];

#[derive(Clone)]
pub struct Enabled<'a> {
    pub name: &'static str,
    pub weight: u32,
    /// Where the file enables it, or would.
    pub place: Setting<'a>,
}

/// What the file says at one point.
pub struct Lists<'a> {
    pub enabled: Vec<Enabled<'a>>,
    disabled: Vec<&'a str>,
}

impl<'a> Lists<'a> {
    pub fn read(point: &Setting<'a>, registry: &Registry) -> Result<Lists<'a>, ConfigError> {
        point.allow_only("enabled disabled")?;
        let enabled = point.get("enabled").each(|entry| {
            entry.allow_only("name weight")?;
            let name = registry.find(&entry.get("name"))?;
            Ok(Enabled { name, weight: entry.get("weight").weight(MOST)? as u32, place: entry.clone() })
        })?;
        point.get("enabled").unique_by(&["name"])?;
        let disabled = point.get("disabled").each(|entry| {
            entry.allow_only("name weight")?;
            let name = entry.get("name").text()?;
            if name == "*" || RETIRED.contains(&name) { Ok(name) } else { registry.find(&entry.get("name")) }
        })?;
        Ok(Lists { enabled, disabled })
    }

    fn disables(&self, name: &str) -> bool {
        self.disabled.iter().any(|disabled| *disabled == "*" || *disabled == name)
    }

    /// For `multiPoint`: a default plugin that is named again keeps its place, and loses its default weight.
    pub fn over_defaults(&self, place: &Setting<'a>) -> Vec<Enabled<'a>> {
        let defaults = BUILT_IN.iter().filter(|plugin| !self.disables(plugin.name)).map(|plugin| {
            let default = || Enabled { name: plugin.name, weight: default_weight(plugin.name), place: place.clone() };
            named(&self.enabled, plugin.name).cloned().unwrap_or_else(default)
        });
        followed_by(defaults.collect(), &self.enabled)
    }

    /// First those that both lists enable, then the rest of `multiPoint`'s, then the rest of this point's.
    pub fn over_multi_point(&self, multi_point: impl Iterator<Item = Enabled<'a>>) -> Vec<Enabled<'a>> {
        let inherited: Vec<_> = multi_point.filter(|plugin| !self.disables(plugin.name)).collect();
        let in_both = self.enabled.iter().filter(|plugin| named(&inherited, plugin.name).is_some()).cloned();
        followed_by(followed_by(in_both.collect(), &inherited), &self.enabled)
    }
}

pub fn named<'list, 'a>(list: &'list [Enabled<'a>], name: &str) -> Option<&'list Enabled<'a>> {
    list.iter().find(|plugin| plugin.name == name)
}

fn followed_by<'a>(mut first: Vec<Enabled<'a>>, more: &[Enabled<'a>]) -> Vec<Enabled<'a>> {
    let rest: Vec<_> = more.iter().filter(|plugin| named(&first, plugin.name).is_none()).cloned().collect();
    first.extend(rest);
    first
}
