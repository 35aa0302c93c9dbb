//! The files and pages that operators deploy from.

use std::fs;
use std::net::TcpStream;
use std::path::Path;

use serde_json::Value;

use crate::support::*;

fn project_file(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

fn yaml_blocks(page: &str) -> Vec<String> {
    let text = project_file(&format!("docs/deploy/{page}.md"));
    text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

#[test]
fn every_deployment_config_is_valid() {
    let manifest: Vec<Value> = serde_saphyr::from_multiple(&project_file("conf/kubernetes.yaml")).unwrap();
    let mut configs = ["systemd", "nginx", "caddy", "cloudflare"].map(yaml_blocks).concat();
    configs.push(manifest[0]["data"]["crawlgate.yaml"].as_str().unwrap().into());
    configs.push(project_file("packaging/deb/crawlgate.yaml"));
    assert_eq!(configs.len(), 7);

    let folder = Folder::default();
    Authority::default().issue(&folder, "site", &[HOST]);
    for config in configs {
        // No test looks up a name outside this machine, or writes outside its folder.
        let config = config.replace("//app:", "//localhost:").replace("/var/log/crawlgate/", "");
        cli(&["check", "--config", &folder.write("crawlgate.yaml", config)]).success();
    }
}

#[test]
fn the_nginx_config_carries_addresses_refusals_and_streams() {
    let site = Site::start(
        &yaml_blocks("nginx")[0].replace("http://127.0.0.1:3000", "$ORIGIN").replace("127.0.0.1:8080", "$LISTEN"),
    );
    site.origin.robots("User-agent: *\nDisallow: /private\n");
    site.origin.echo_tunnel("/ws");
    site.origin.take_over("/events", |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n")?;
        connection.read_request_head().map(drop)
    });
    site.dns.host("192.0.2.1", "crawl-1.googlebot.com");

    let (authority, front, folder) = (Authority::default(), free_address(), site.folder.root().display());
    authority.issue(&site.folder, "example.org", &[HOST]);
    let shipped = project_file("conf/nginx.conf")
        .replace("127.0.0.1:8080", &site.address.to_string())
        .replace("listen 443", &format!("listen {front}"))
        .replace("/etc/ssl", &folder.to_string());
    let _nginx = Process::start(&mut nginx(&site.folder, &shipped));
    eventually("nginx listens", || TcpStream::connect(front).is_ok());
    let connect = || authority.connect(front, HOST).unwrap();

    let googlebot = |target| site.get(target).host("site.example:8443").agent(GOOGLEBOT).ip("192.0.2.1");
    assert_eq!(googlebot("/a//%7eb?c").send_on(&mut connect()).status, 200);
    let seen = site.origin.last_page();
    assert_eq!((seen.target.as_str(), seen.header("host")), ("/a//%7eb?c", Some("site.example:8443")));
    assert_eq!((seen.header("crawlgate-trust"), seen.header("x-forwarded-proto")), (Some("verified"), Some("https")));
    assert_eq!(googlebot("/private").send_on(&mut connect()).reason(), "disallowed");

    let mut tunnel = connect();
    assert_eq!(site.get("/ws").websocket().send_on(&mut tunnel).status, 101);
    tunnel.write("ping\n").unwrap();
    read_until(&mut tunnel, "ping");

    let mut events = connect();
    events.write(site.get("/events").request.to_bytes()).unwrap();
    read_until(&mut events, "data: 1");
}
