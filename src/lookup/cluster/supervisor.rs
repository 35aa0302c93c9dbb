//! Keeps the connection to Redis, and says once when it is lost and once when it is back.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, RedisResult};

use super::{Cluster, PATIENCE, SETTLE, TAKE};
use crate::admission::PassKey;

const INTERVAL: Duration = Duration::from_secs(1);
const CONNECT_PATIENCE: Duration = Duration::from_secs(2);
const SECRET_KEY: &str = "crawlgate:pass-secret";
const SECRET_SECONDS: u64 = 86_400;

pub async fn run(cluster: Weak<Cluster>, client: Client, mut secret: Vec<u8>) {
    // `None` until the first attempt has ended.
    let mut said_connected = None;
    while let Some(cluster) = cluster.upgrade() {
        if said_connected != Some(true) || cluster.is_connected() {
            match check_in(&cluster, &client, &mut secret).await {
                Ok(()) => cluster.catch_up().await,
                Err(error) => cluster.lose(&error),
            }
        }
        let connected = cluster.is_connected();
        if said_connected.replace(connected) != Some(connected) {
            report(&cluster, connected);
        }
        drop(cluster);
        tokio::time::sleep(INTERVAL).await;
    }
}

fn report(cluster: &Cluster, connected: bool) {
    if connected {
        tracing::info!("connected to Redis; budgets are shared with the other nodes");
    } else {
        cluster.outages.fetch_add(1, Relaxed);
        let fault = cluster.fault.lock().take().unwrap_or_default();
        tracing::warn!("Redis is not answering ({fault}); this node paces alone until it is back");
    }
}

/// Connects if need be, and agrees with the other nodes on the secret that signs passes.
async fn check_in(cluster: &Cluster, client: &Client, secret: &mut Vec<u8>) -> RedisResult<()> {
    let known = cluster.connection.load_full();
    let mut connection = match &known {
        Some(connection) => MultiplexedConnection::clone(connection),
        None => connect(client).await?,
    };
    let shared = redis::cmd("GETEX").arg(SECRET_KEY).arg("EX").arg(SECRET_SECONDS).query_async(&mut connection).await?;
    match shared {
        Some::<Vec<u8>>(shared) if shared != *secret => {
            cluster.pass_key.store(Arc::new(PassKey::new(&shared)));
            *secret = shared;
        }
        Some(_) => {}
        // Offering the one in use keeps passes valid when Redis restarts empty.
        None => {
            let mut offer = redis::cmd("SET");
            offer
                .arg(SECRET_KEY)
                .arg(&*secret)
                .arg("NX")
                .arg("EX")
                .arg(SECRET_SECONDS)
                .exec_async(&mut connection)
                .await?;
        }
    }
    if known.is_none() {
        cluster.connection.store(Some(Arc::new(connection)));
    }
    Ok(())
}

async fn connect(client: &Client) -> RedisResult<MultiplexedConnection> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(CONNECT_PATIENCE))
        .set_response_timeout(Some(PATIENCE));
    let mut connection = client.get_multiplexed_async_connection_with_config(&config).await?;
    // A replica or a full server answers, and would fail every request.
    redis::cmd("SET").arg("crawlgate:probe").arg(1).arg("EX").arg(1).exec_async(&mut connection).await?;
    for script in [&*TAKE, &*SETTLE] {
        script.load_async(&mut connection).await?;
    }
    Ok(connection)
}
