//! The API's state, which every request shares. The verbs are in `pipeline`.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{ApiError, Key, Reason, Resource, Seed, Timestamp, Value};
use towtank_store::Store;

use crate::access::{Authentication, Bindings, Mode};
use crate::admission::{Admission, Configured};
use crate::audit::Audit;
use crate::catalog::Catalog;
use crate::kinds::{self, ServiceRanges, Surroundings};
use crate::rest::EncodedCache;
use crate::{Effects, Request, RuntimeConfig, Target, TokenKey};

/// What kube-apiserver's flags decide.
#[derive(Clone)]
pub struct Config {
    pub authentication: Authentication,
    pub authorization: Vec<Mode>,
    pub admission: Admission,
    pub runtime: RuntimeConfig,
    pub service_ranges: ServiceRanges,
    /// The port to which the `kubernetes` Service points.
    pub secure_port: u16,
    pub audit: Option<Audit>,
    /// Without one, ServiceAccounts get no tokens.
    pub token_key: Option<Arc<TokenKey>>,
    /// How many objects one delete-collection works on at once.
    pub delete_collection_workers: NonZeroUsize,
    /// Of one resource, so that a runaway writer meets a refusal before memory runs out.
    pub most_objects: usize,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            authentication: Authentication::default(),
            authorization: vec![Mode::Rbac],
            admission: Admission::default(),
            runtime: RuntimeConfig::default(),
            service_ranges: ServiceRanges::default(),
            secure_port: 6443,
            audit: None,
            token_key: None,
            delete_collection_workers: NonZeroUsize::MIN,
            most_objects: 1_000_000,
        }
    }
}

pub struct Api {
    pub(crate) effects: Arc<dyn Effects>,
    pub(crate) config: Config,
    pub(crate) encoded: EncodedCache,
    pub(crate) bindings: Bindings,
    /// These two give the audit IDs of writes that come without HTTP.
    pub(crate) seed: Seed,
    pub(crate) direct_writes: AtomicU64,
    catalog: Mutex<Arc<Catalog>>,
    pub(crate) configured: Mutex<Arc<Configured>>,
}

impl Api {
    pub async fn start(effects: Arc<dyn Effects>, config: Config, seed: Seed) -> Result<Api, ApiError> {
        let api = Api::new(effects, config, seed);
        api.create_initial_objects().await?;
        api.create_flow_control().await?;
        Ok(api)
    }

    /// It is not fit for requests until [`Api::create_initial_objects`] has ended.
    pub fn new(effects: Arc<dyn Effects>, config: Config, seed: Seed) -> Api {
        let catalog = Mutex::new(Arc::new(Catalog::built_in().narrowed(&config.runtime)));
        Api {
            effects,
            config,
            encoded: EncodedCache::default(),
            bindings: Bindings::default(),
            seed,
            direct_writes: AtomicU64::new(0),
            configured: Mutex::default(),
            catalog,
        }
    }

    /// The same API, for a writer whose commits are treated differently.
    pub fn with_effects(&self, effects: Arc<dyn Effects>, seed: Seed) -> Api {
        Api::new(effects, self.config.clone(), seed)
    }

    /// Creates what kube-apiserver creates at its start, unless the store already has it.
    pub async fn create_initial_objects(&self) -> Result<(), ApiError> {
        self.create_own(kinds::initial_objects(&self.config.service_ranges, self.config.secure_port, self.now()))
            .await?;
        self.store_ready_made(kinds::built_in_services).await
    }

    /// The same for its FlowSchemas and priority levels, which depend on none of those.
    pub async fn create_flow_control(&self) -> Result<(), ApiError> {
        self.create_own(kinds::flow_control::initial_objects().collect()).await
    }

    async fn create_own(&self, objects: Vec<(Resource, Value)>) -> Result<(), ApiError> {
        for (resource, tree) in objects {
            let key = resource.key_of(&tree);
            self.create_if_missing(&mut Request::by_component("kube-apiserver", self.seed), key, tree).await?;
        }
        Ok(())
    }

    /// For what every replica makes at its start, so that it may lose to another.
    pub async fn create_if_missing(&self, request: &mut Request, key: Key, tree: Value) -> Result<(), ApiError> {
        let target = self.target(key)?;
        let is_missing = || self.store().get(&target.key).is_none();
        if is_missing()
            && let Err(refusal) = self.create(request, &target, tree).await
            && is_missing()
        {
            return Err(refusal);
        }
        Ok(())
    }

    /// See [`Effects::barrier`]. A driver calls it before each request.
    pub async fn catch_up(&self) -> Result<(), ApiError> {
        self.effects.barrier().await.map_err(ApiError::internal)
    }

    pub fn store(&self) -> &Arc<Store> {
        self.effects.store()
    }

    pub fn now(&self) -> Timestamp {
        self.effects.now()
    }

    /// See [`Effects::post`].
    pub async fn post(&self, endpoint: &Endpoint, json: Vec<u8>) -> Result<Response, String> {
        self.effects.post(endpoint, json).await
    }

    /// Follows the store, so a CRD is served from the moment that its commit is visible, whoever made it.
    pub fn catalog(&self) -> Arc<Catalog> {
        let definitions = Resource::CUSTOM_RESOURCE_DEFINITIONS;
        let revision = self.store().last_changed(&definitions);
        let mut catalog = self.catalog.lock();
        if catalog.revision < revision {
            *catalog = Arc::new(
                catalog.with_definitions(&self.store().snapshot(&definitions), revision).narrowed(&self.config.runtime),
            );
        }
        catalog.clone()
    }

    /// A key's object in the preferred version of its resource.
    pub fn target(&self, key: Key) -> Result<Target, ApiError> {
        let served = self.catalog().preferred(&key.resource).cloned().ok_or_else(unknown_resource)?;
        let key = Key { resource: served.stored_as().clone(), ..key };
        Ok(Target { served, key, subresource: "" })
    }

    pub(crate) fn surroundings(&self, request: &Request, seed: Seed) -> Surroundings<'_> {
        Surroundings {
            store: self.store(),
            user: request.user.clone(),
            now: self.now(),
            seed,
            service_ranges: &self.config.service_ranges,
            is_dry_run: request.is_dry_run,
        }
    }
}

pub(crate) fn unknown_resource() -> ApiError {
    let error = ApiError::new(Reason::NotFound, "the server could not find the requested resource");
    ApiError { details: towtank_model::value!({}), ..error }
}

pub(crate) fn method_not_allowed() -> ApiError {
    let error =
        ApiError::new(Reason::MethodNotAllowed, "the server does not allow this method on the requested resource");
    ApiError { details: towtank_model::value!({}), ..error }
}
