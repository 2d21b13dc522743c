//! Keeps a ServiceAccount named `default` in every active Namespace.

use towtank_model::{Key, Resource, Write, value};
use towtank_store::{Change, Mirror};

use crate::{Context, Controller, Step, namespace};

const DEFAULT: &str = "default";

/// Its keys are Namespaces.
pub struct ServiceAccounts;

impl Controller for ServiceAccounts {
    fn name(&self) -> &'static str {
        "serviceaccount-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        match change {
            Change::Added(_) if key.resource == Resource::NAMESPACES => due.push(key.clone()),
            Change::Deleted { .. } if key.resource == Resource::SERVICE_ACCOUNTS && key.name == DEFAULT => {
                due.push(Resource::NAMESPACES.key("", &key.namespace));
            }
            _ => {}
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let is_needed = context.cluster.get(key).is_some()
            && !namespace::is_terminating(&key.name, context.cluster)
            && context.cluster.get(&Resource::SERVICE_ACCOUNTS.key(&key.name, DEFAULT)).is_none();
        Step::write_all(is_needed.then(|| Write::Create {
            resource: Resource::SERVICE_ACCOUNTS,
            tree: value!({"metadata": {"name": DEFAULT, "namespace": &key.name}}),
        }))
    }
}
