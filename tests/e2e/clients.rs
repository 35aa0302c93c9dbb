//! Real clients.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

/// Git, with none of this machine's settings.
fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=test", "-c", "user.email=test@site.example", "-c", "init.defaultBranch=main"]);
    command.args(arguments);
    command
}

/// Serves the repositories in `root` through Git's own CGI program.
fn smart_http(root: PathBuf) -> impl Fn(&Request) -> Response {
    move |request| {
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let scratch = Folder::default();
        let mut backend = git(&root, &["http-backend"]);
        backend.stdin(File::open(scratch.write("body", &request.body)).unwrap()).env("GIT_PROJECT_ROOT", &root);
        backend.envs([("PATH_INFO", path), ("QUERY_STRING", query), ("REQUEST_METHOD", &request.method)]);
        backend.envs([("GIT_HTTP_EXPORT_ALL", "1"), ("REMOTE_USER", "test")]);
        for (variable, header) in [("CONTENT_TYPE", "content-type"), ("GIT_PROTOCOL", "git-protocol")] {
            backend.env(variable, request.header(header).unwrap_or_default());
        }
        let output = backend.output().unwrap().stdout;
        let (head, body) = output.split_at(memchr::memmem::find(&output, b"\r\n\r\n").unwrap() + 4);
        let fields = str::from_utf8(head).unwrap().lines().filter_map(|line| line.split_once(": "));
        fields.fold(Response::new(200, body), |response, (name, value)| response.with(name, value))
    }
}

#[test]
fn git_pushes_and_clones_although_robots_txt_forbids_everything() {
    let site = Site::start("");
    let root = site.folder.root();
    site.origin.robots("User-agent: *\nDisallow: /\nCrawl-delay: 600\n");
    site.origin.route("/repo.git", smart_http(root.into()));
    let git = |arguments: &[&str]| run(&mut git(root, arguments)).success();
    git(&["init", "--bare", "repo.git"]);
    git(&["init", "work"]);
    // Larger than Git's post buffer, so that the push is chunked.
    let content: String = std::iter::repeat_with(fastrand::alphanumeric).take(2_000_000).collect();
    site.folder.write("work/file", &content);
    git(&["-C", "work", "add", "file"]);
    git(&["-C", "work", "commit", "-m", "Add a file"]);

    git(&["-C", "work", "push", &site.url("/repo.git"), "main"]);
    git(&["clone", &site.url("/repo.git"), "copy"]);
    assert!(site.folder.read("copy/file") == content);
    assert!(site.origin.pages().iter().all(|page| page.header("crawlgate-category") == Some("tool")));
}

#[test]
fn chromium_loads_a_page_with_its_script_and_cookies_over_http2() {
    let site = SecureSite::start("");
    let page = "<script>document.cookie = 'a=1'; document.cookie = 'b=2'</script><body><script>\
                document.write('<script src=/app.js></' + 'script>')</script>";
    site.origin.answer("/page", Response::new(200, page));
    let script = "document.body.append('spoken: ' + performance.getEntriesByType('navigation')[0].nextHopProtocol)";
    site.origin.answer("/app.js", Response::new(200, script).with("content-type", "text/javascript"));

    let browser = Chromium::default().flag("--ignore-certificate-errors");
    let dom = browser.dom(&format!("https://{HOST}:{}/page", site.tls_address.port()));
    assert!(dom.contains("spoken: h2"), "{dom}");
    let seen = site.origin.pages().into_iter().find(|page| page.target == "/app.js").unwrap();
    assert_eq!((seen.headers.all("cookie"), seen.header("crawlgate-category")), (vec!["a=1; b=2"], Some("browser")));
}

#[test]
fn h2load_gets_every_page_over_both_versions() {
    let site = SecureSite::start("");
    for (flags, protocol) in [(["-m", "10"].as_slice(), "h2"), (&["--h1"], "http/1.1")] {
        let url = format!("https://{}/", site.tls_address);
        let report = run(Command::new("h2load").args(["-n", "1000", "-c", "4"]).args(flags).arg(url)).success();
        assert!(report.contains(&format!("protocol: {protocol}")) && report.contains("1000 2xx"), "{report}");
    }
}

#[test]
fn curl_verifies_the_certificate_and_uploads_over_both_versions() {
    let site = SecureSite::start("");
    site.origin.route("/size", |request| Response::plain(request.body.len().to_string()));
    let (ca, upload) =
        (site.folder.write("ca.pem", site.authority.pem()), site.folder.write("upload", vec![0; 900_000]));
    for version in ["1.1", "2"] {
        let mut curl = Command::new("curl");
        curl.args([
            "-qsS",
            "--noproxy",
            "*",
            "--cacert",
            &ca,
            "-w",
            " %{http_version}",
            "-H",
            "Expect:",
            "-T",
            &upload,
        ]);
        curl.args([&format!("--http{version}"), "--connect-to", &format!("::{}", site.tls_address)]);
        assert_eq!(run(curl.arg(format!("https://{HOST}/size"))).success(), format!("900000 {version}"));
    }
}
