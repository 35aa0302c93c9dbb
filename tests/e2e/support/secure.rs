//! A site with a TLS listener beside its plain one.

use std::net::SocketAddr;
use std::ops::Deref;

use super::{Authority, HOST, Http2, Setup, Site, free_address};

pub struct SecureSite {
    pub site: Site,
    pub authority: Authority,
    pub tls_address: SocketAddr,
}

impl SecureSite {
    /// The certificate, for [`HOST`], is in `site.pem` and `site.key`.
    #[track_caller]
    pub fn start(yaml: &str) -> Self {
        let (setup, authority, tls_address) = (Setup::default(), Authority::default(), free_address());
        authority.issue(&setup.folder, "site", &[HOST]);
        let site = setup.start(&format!(
            "listen: [$LISTEN, {{address: '{tls_address}', tls: true}}]\n\
             certificates: [{{cert: site.pem, key: site.key}}]\n{yaml}"
        ));
        Self { site, authority, tls_address }
    }

    pub fn http2(&self) -> Http2 {
        Http2::connect(&self.authority, self.tls_address)
    }
}

impl Deref for SecureSite {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}
