//! What binds one request: whose budgets it draws on, and the limit that each sets.

use std::time::Duration;

use smallvec::SmallVec;

use crate::fingerprint::Fingerprint;

/// How many times `concurrency` a self-pacing search engine, or all addresses of an unlisted name, may use.
const WIDE: u32 = 4;

/// The `pacing` settings in force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    pub factor: f64,
    pub min_delay: Duration,
    pub max_delay: Duration,
    pub max_wait: Duration,
    pub concurrency: u32,
    pub strict: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            factor: 2.0,
            min_delay: Duration::from_millis(100),
            max_delay: Duration::from_secs(3600),
            max_wait: Duration::from_secs(10),
            concurrency: 1,
            strict: false,
        }
    }
}

impl Pace {
    /// The pause after a response that took this long.
    pub fn pause(&self, took: Duration) -> Duration {
        let scaled = Duration::try_from_secs_f64(took.as_secs_f64() * self.factor).unwrap_or(self.max_delay);
        scaled.max(self.min_delay).min(self.max_delay)
    }
}

/// A rule's `rate`: `count` requests at once, and `count` more in each `period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub count: u32,
    pub period: Duration,
}

/// How a client's requests are grouped into budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// One budget across all its addresses.
    Verified(Fingerprint),
    /// One that all unverified claimants of the name share, and one for the address.
    Claimant(Fingerprint),
    /// Only the shared one, as the address may be a proxy's.
    ClaimantInDoubt(Fingerprint),
    /// One for the address, and lanes that all addresses of the name share.
    Unlisted(Fingerprint),
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Only Crawl-delay and a rate apply.
    Unlimited,
    Normal,
    /// For search engines that set their own pace.
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub holder: Holder,
    /// The IPv4 address or IPv6 /64.
    pub network: u128,
    pub host: Fingerprint,
    pub origin: Fingerprint,
    pub pace: Pace,
    pub lanes: Lanes,
    pub crawl_delay: Duration,
    /// The rule that sets it, if that is for some paths only. They then keep a spacing of their own.
    pub delay_rule: Option<Fingerprint>,
    /// With the rule that sets it.
    pub rate: Option<(Fingerprint, Rate)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Who {
    /// Two halves, as a `u128` would pad every table entry.
    Address(u64, u64),
    Verified(Fingerprint),
    Claimants(Fingerprint),
    Unlisted(Fingerprint),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// One crawler's requests to one host, for [`Limit::Order`].
    Line {
        of: Fingerprint,
        verified: bool,
    },
    Rule(Fingerprint),
    /// A rule's paths on one host.
    Paths(Fingerprint),
    Host(Fingerprint),
    Origin(Fingerprint),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub who: Who,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Binds nothing. Its line lets one request of an address forward at a time, so addresses take turns.
    Order,
    /// Starts are `step` apart on average, and may run `slack` ahead of that.
    Spacing { step: Duration, slack: Duration },
    /// At most `width` at once. A pause stops only the lane that earned it, or else all of them.
    Lanes { width: u32, own_pauses: bool },
}

impl Limit {
    /// Whether a start costs anything.
    pub fn binds(self) -> bool {
        !matches!(self, Self::Order | Self::Spacing { step: Duration::ZERO, .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub key: Key,
    pub limit: Limit,
}

/// What a request waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    CrawlDelay,
    Rate,
    Pace,
    BackOff,
}

impl Claim {
    pub fn bound(&self) -> Bound {
        match self.key.scope {
            Scope::Rule(_) => Bound::Rate,
            Scope::Host(_) | Scope::Paths(_) if self.limit.binds() => Bound::CrawlDelay,
            _ => Bound::Pace,
        }
    }

    /// Whether this is the budget in which the host's errors are counted.
    pub fn backs_off(&self) -> bool {
        matches!((self.key.scope, self.limit), (Scope::Host(_), Limit::Spacing { .. }))
    }
}

pub(super) type Claims = SmallVec<[Claim; 8]>;

impl Plan {
    pub(super) fn address(&self) -> Who {
        Who::Address((self.network >> 64) as u64, self.network as u64)
    }

    /// The budget that it shares with other addresses.
    pub(super) fn fleet(&self) -> Option<Who> {
        match self.holder {
            Holder::Verified(name) => Some(Who::Verified(name)),
            Holder::Claimant(name) | Holder::ClaimantInDoubt(name) => Some(Who::Claimants(name)),
            Holder::Unlisted(name) => Some(Who::Unlisted(name)),
            Holder::Address => None,
        }
    }

    /// In the order in which a waiting request passes their lines: the narrowest first, so that a wait
    /// for one rule or host holds up no request for another.
    pub fn claims(&self) -> Claims {
        let (address, fleet) = (self.address(), self.fleet());
        let binds_address = !matches!(self.holder, Holder::Verified(_) | Holder::ClaimantInDoubt(_));
        let unlisted = matches!(self.holder, Holder::Unlisted(_));
        let holders = [binds_address.then_some(address), fleet.filter(|_| !unlisted)];
        let mut claims = Claims::new();
        let mut claim = |holders: &[Option<Who>], scope, limit| {
            for &who in holders.iter().flatten() {
                claims.push(Claim { key: Key { who, scope }, limit });
            }
        };
        if let Some((rule, Rate { count, period })) = self.rate {
            let step = period / count.max(1);
            claim(&holders, Scope::Rule(rule), Limit::Spacing { step, slack: period - step });
        }
        let spacing = |step| Limit::Spacing { step, slack: Duration::ZERO };
        if let Some(rule) = self.delay_rule {
            claim(&holders, Scope::Paths(rule.and(self.host)), spacing(self.crawl_delay));
        }
        if let Holder::Verified(name) | Holder::ClaimantInDoubt(name) = self.holder {
            let verified = matches!(self.holder, Holder::Verified(_));
            claim(&[Some(address)], Scope::Line { of: name.and(self.host), verified }, Limit::Order);
        }
        claim(
            &holders,
            Scope::Host(self.host),
            spacing(if self.delay_rule.is_some() { Duration::ZERO } else { self.crawl_delay }),
        );
        let normal = Limit::Lanes { width: self.pace.concurrency, own_pauses: false };
        let wide = Limit::Lanes { width: self.pace.concurrency.saturating_mul(WIDE), own_pauses: true };
        let origin = Scope::Origin(self.origin);
        match self.lanes {
            Lanes::Unlimited => return claims,
            Lanes::Normal => claim(&holders, origin, normal),
            Lanes::Wide => claim(&holders, origin, wide),
        }
        if unlisted {
            claim(&[fleet], origin, wide);
        }
        claims
    }

    /// The gap that its next request must keep, after a response that took this long.
    pub fn gap(&self, took: Duration) -> Duration {
        let pause = if self.lanes == Lanes::Unlimited { Duration::ZERO } else { self.pace.pause(took) };
        pause.max(self.crawl_delay)
    }

    /// How many requests it may have at the origin, if that is limited.
    pub fn width(&self) -> Option<u32> {
        self.claims().iter().find_map(|claim| match claim.limit {
            Limit::Lanes { width, .. } => Some(width),
            _ => None,
        })
    }
}
