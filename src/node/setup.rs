//! A config, and the clients of the outside world that are made from it.

use std::sync::Arc;

use foldhash::HashMap;

use crate::admission::PassKey;
use crate::config::Config;
use crate::fingerprint::Fingerprint;
use crate::lookup::cluster::Cluster;
use crate::lookup::robots::Source;
use crate::lookup::verify::{Verifier, VerifyOptions};
use crate::origin::{self, Origin};
use crate::policy::Site;

pub struct Setup {
    pub config: Config,
    pub verifier: Verifier,
    pub cluster: Option<Arc<Cluster>>,
    /// Each also as the source of its robots.txt.
    pub(super) origins: HashMap<Fingerprint, (Arc<Origin>, Arc<dyn Source>)>,
    /// By secret.
    written_keys: HashMap<String, PassKey>,
    random_key: PassKey,
}

impl Setup {
    /// Takes over from `previous` all that has been learnt and is still valid.
    pub fn new(config: Config, previous: Option<&Self>) -> anyhow::Result<Self> {
        let tls = origin::tls::connector(&config)?;
        let origins = config.origins.iter().map(|url| {
            let earlier = previous.and_then(|setup| setup.origins.get(&url.id())).map(|(origin, _)| &**origin);
            let origin = Arc::new(Origin::new(url, config.origin_timeout, tls.as_ref(), earlier));
            (origin.id, (origin.clone(), origin as Arc<dyn Source>))
        });
        let verify = &config.file.verify;
        let dns_servers = verify.dns_servers.iter().map(|server| server.0).collect();
        let options = VerifyOptions { dns_servers, dns_timeout: verify.dns_timeout.0, fetch: verify.fetch };
        let verifier = Verifier::new(options, config.catalogue.clone(), previous.map(|setup| &setup.verifier))?;
        let cluster = match (&config.file.cluster, previous) {
            (cluster, Some(setup)) if *cluster == setup.config.file.cluster => setup.cluster.clone(),
            (cluster, _) => cluster.as_ref().map(|cluster| Cluster::join(&cluster.redis)).transpose()?,
        };
        let secrets = config.sites.all().iter().filter_map(|site| Some(site.pass_secret.as_ref()?.expose()));
        Ok(Self {
            verifier,
            cluster,
            origins: origins.collect(),
            written_keys: secrets.map(|secret| (secret.into(), PassKey::new(secret.as_bytes()))).collect(),
            random_key: previous.map_or_else(PassKey::random, |setup| setup.random_key.clone()),
            config,
        })
    }

    /// In the order of the config.
    pub fn origins(&self) -> impl Iterator<Item = &Arc<Origin>> {
        self.config.origins.iter().filter_map(|url| self.origins.get(&url.id())).map(|(origin, _)| origin)
    }

    /// Calls `with` on the key that signs this site's passes.
    pub fn with_pass_key<T>(&self, site: &Site, with: impl FnOnce(&PassKey) -> T) -> T {
        match (site.pass_secret.as_ref().and_then(|secret| self.written_keys.get(secret.expose())), &self.cluster) {
            (Some(key), _) => with(key),
            (None, Some(cluster)) => with(&cluster.pass_key()),
            (None, None) => with(&self.random_key),
        }
    }
}
