//! The command line and the config file, as a new user meets them.

use crate::support::*;

#[test]
fn the_shipped_examples_pass_the_check() {
    for name in ["minimal.yaml", "crawlgate.yaml"] {
        let path = format!("{}/conf/{name}", env!("CARGO_MANIFEST_DIR"));
        assert!(cli(&["check", "--config", &path]).success().contains("valid"));
    }
}

#[test]
fn a_bad_file_stops_check_and_run_with_its_line() {
    let folder = Folder::default();
    let path = folder.write("site.yaml", "origin: http://127.0.0.1:1\npacing:\n  facter: 3\n");
    for command in ["check", "run"] {
        let said = cli(&[command, "--config", &path]).failure();
        assert!(said.contains("site.yaml:3") && said.contains("`factor`"), "{said}");
    }
    assert!(cli(&["check", "--config", &format!("{path}.missing")]).failure().contains("site.yaml.missing"));
}

#[test]
fn a_bad_origin_on_the_command_line_shows_a_good_one() {
    assert!(cli(&["run", "--origin", "localhost:3000"]).failure().contains("http://127.0.0.1:3000"));
}

#[test]
fn the_start_says_what_is_listening_and_what_is_enforced() {
    let site = Site::start("");
    site.wait_for_output(&format!("http://{}", site.admin_address));
    let said = site.output();
    assert!(
        [&site.url(""), site.origin.url(), "enforcing robots.txt"].iter().all(|text| said.contains(text)),
        "{said}"
    );
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(cli(&["completions", shell]).success().contains("crawlers"));
    }
}
