//! The plugins that a configuration can name.

use std::sync::Arc;

use towtank_model::names;

use super::built_in::{self, BUILT_IN};
use super::{ConfigError, Setting};
use crate::Preemption;
use crate::plugin::{Filter, Scorer};

/// A plugin made from its arguments: what it does at `filter`, and at `score`.
#[derive(Clone, Default)]
pub struct Plugin {
    pub(super) filter: Option<Arc<dyn Filter>>,
    pub(super) scorer: Option<Arc<dyn Scorer>>,
    pub(super) preemption: Option<Preemption>,
}

impl Plugin {
    pub fn filter(filter: impl Filter + 'static) -> Plugin {
        Plugin { filter: Some(Arc::new(filter)), ..Plugin::default() }
    }

    pub fn scorer(scorer: impl Scorer + 'static) -> Plugin {
        Plugin { scorer: Some(Arc::new(scorer)), ..Plugin::default() }
    }

    pub fn both(plugin: impl Filter + Scorer + 'static) -> Plugin {
        let plugin = Arc::new(plugin);
        Plugin { filter: Some(plugin.clone()), scorer: Some(plugin), preemption: None }
    }
}

type Factory = Box<dyn Fn(&Setting) -> Result<Plugin, ConfigError> + Send + Sync>;

/// kube-scheduler's plugins, and any that are added.
#[derive(Default)]
pub struct Registry {
    added: Vec<(&'static str, Factory)>,
}

impl Registry {
    /// Adds a plugin, which runs in the profiles that enable it. `make` gets its `args` from `pluginConfig`, which may
    /// be absent. Under the name of one of kube-scheduler's, it takes that one's place.
    #[must_use]
    pub fn with(
        mut self,
        name: &'static str,
        make: impl Fn(&Setting) -> Result<Plugin, ConfigError> + Send + Sync + 'static,
    ) -> Registry {
        self.added.insert(0, (name, Box::new(make)));
        self
    }

    /// The plugin that a field names.
    pub(super) fn find(&self, name: &Setting) -> Result<&'static str, ConfigError> {
        let given = name.text()?;
        let known = || BUILT_IN.iter().map(|plugin| plugin.name).chain(self.added.iter().map(|(name, _)| *name));
        known().find(|known| *known == given).ok_or_else(|| {
            let (nearest, _) = names::nearest(given, known()).unwrap_or_default();
            name.error(format!("no plugin is named {given:?}")).help(format!("the nearest is {nearest:?}"))
        })
    }

    pub(super) fn make(&self, name: &str, arguments: &Setting) -> Result<Plugin, ConfigError> {
        match self.added.iter().find(|(added, _)| *added == name) {
            Some((_, make)) => make(arguments),
            None => built_in::make(name, arguments),
        }
    }
}
