//! Which built-in resources clients see: kube-apiserver's `--runtime-config`.

use towtank_model::names::split_api_version;
use towtank_model::schema::facts;

/// kube-apiserver has these groups too, with every version off by default.
const UNSERVED_GROUPS: [&str; 3] = ["extensions", "internal.apiserver.k8s.io", "storagemigration.k8s.io"];

/// All that is on by default, less what was switched off.
#[derive(Clone, Debug, Default)]
pub struct RuntimeConfig {
    switches: Vec<(String, bool)>,
}

impl RuntimeConfig {
    /// A key is `api/all`, `api/ga`, `api/beta`, `api/alpha`, `GROUP/VERSION` or `GROUP/VERSION/RESOURCE`. Switching
    /// on what is off by default is refused.
    pub fn new(switches: &[(String, bool)]) -> Result<RuntimeConfig, String> {
        // The core group has no name, and three other spellings.
        let plain = |key: &str| match key {
            "api/v1" | "api/legacy" => "v1".to_owned(),
            _ => key.strip_prefix('/').unwrap_or(key).to_owned(),
        };
        let config = RuntimeConfig { switches: switches.iter().map(|(key, is_on)| (plain(key), *is_on)).collect() };
        config.switches.iter().try_for_each(|(key, _)| config.check(key))?;
        Ok(config)
    }

    fn check(&self, key: &str) -> Result<(), String> {
        let versions = || facts().group_versions.iter();
        let is_served = versions().any(|version| {
            let plural = key.strip_prefix(version.api_version).and_then(|rest| rest.strip_prefix('/'));
            key == version.api_version || version.resources.iter().any(|resource| Some(resource.name) == plural)
        });
        let group = key.split_once('/').map(|(group, _)| group);
        let is_known_group = |group: &str| {
            UNSERVED_GROUPS.contains(&group) || versions().any(|known| split_api_version(known.api_version).0 == group)
        };
        let stays_stable = ["api/beta", "api/alpha"].iter().all(|stage| self.switch(stage) == Some(false));
        if is_served || key == "api/ga" || key == "api/all" && stays_stable {
            Ok(())
        } else if !matches!(key, "api/all" | "api/beta" | "api/alpha") && !group.is_some_and(is_known_group) {
            Err(format!("{key:?} is no built-in API; expected one like batch/v1 or batch/v1/cronjobs"))
        } else if self.switch(key) == Some(true) {
            Err(format!("{key}=true is not supported: towtank has only the APIs that are on by default"))
        } else {
            Ok(())
        }
    }

    fn switch(&self, key: &str) -> Option<bool> {
        self.switches.iter().rfind(|(given, _)| given == key).map(|(_, is_on)| *is_on)
    }

    pub(crate) fn is_default(&self) -> bool {
        self.switches.iter().all(|(_, is_on)| *is_on)
    }

    /// The narrowest switch decides. Whatever is on by default is generally available.
    pub(crate) fn serves(&self, api_version: &str, plural: &str) -> bool {
        let keys = [&format!("{api_version}/{plural}"), api_version, "api/ga", "api/all"];
        keys.into_iter().find_map(|key| self.switch(key)).unwrap_or(true)
    }
}
