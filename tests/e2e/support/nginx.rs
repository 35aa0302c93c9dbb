//! Real nginx, confined to a folder.

use std::process::Command;

use super::Folder;

/// A command that runs nginx as one process. `http` is what its http block holds.
pub fn nginx(folder: &Folder, http: &str) -> Command {
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let config = format!(
        "daemon off; master_process off; pid pid; pcre_jit on; events {{ worker_connections 4096; }}\n\
         http {{ access_log off; {}\n{http}\n}}",
        scratch.concat()
    );
    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-c", &folder.write("nginx.conf", config), "-p"]).arg(folder.root());
    command
}
