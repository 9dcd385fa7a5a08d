//! git over SSH, through the user's own `ssh`, so that their config, agent and hardware keys work.
//!
//! A Secret's key is never written to a disk: it goes into an agent that lives as long as that `ssh`.

use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};

use base::{Diagnostic, Result};
use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::Transport;
use gix::protocol::transport::client::git::ConnectMode;
use gix::protocol::transport::client::git::blocking_io::Connection;
use tempfile::NamedTempFile;

use super::remote::{Remote, failed};
use crate::http::MAX_DOWNLOAD_BYTES;
use crate::login::{KNOWN_HOSTS, SSH_KEY, SSH_PASSPHRASE};

/// `ssh-add` takes a passphrase only from a program. That one answers once, by removing itself.
const WITH_KEY: &str = r#"ask=false
if [ -n "$PASSPHRASE" ]; then
  ask=$(mktemp) && printf '#!/bin/sh\nrm "$0" && printenv PASSPHRASE\n' >"$ask" && chmod u+x "$ask" || exit
fi
printf '%s\n' "$KEY" | SSH_ASKPASS_REQUIRE=force SSH_ASKPASS=$ask ssh-add -q -
added=$?
[ "$ask" = false ] || rm -f "$ask"
[ "$added" = 0 ] || { echo "the Secret's SSH key cannot be opened" >&2; exit 1; }
unset KEY PASSPHRASE
exec ssh "$@""#;

pub fn with_connection<'a, T>(
    remote: &Remote,
    url: &gix::Url,
    work: impl FnOnce(Box<dyn Transport + 'a>) -> Result<T>,
) -> Result<T> {
    if remote.session.login.connection.proxy.is_some() {
        return Err("`proxySecretRef` is not supported with an SSH URL".into());
    }
    let (mut known_hosts, mut log) = (
        NamedTempFile::new().map_err(failed)?,
        tempfile::tempfile().map_err(failed)?,
    );
    let mut command = command(remote, url, &mut known_hosts)?;
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(log.try_clone().map_err(failed)?);
    let mut ssh = command.spawn().map_err(|error| {
        format!(
            "an SSH URL needs the program `{}`, which cannot be started: {error}",
            command.get_program().display()
        )
    })?;
    let (input, output) = ssh
        .stdin
        .take()
        .zip(ssh.stdout.take())
        .ok_or("ssh has no pipes")?;
    let bar =
        remote
            .session
            .options()
            .bar("{wide_msg} {bytes}", crate::login::public(&remote.text), 0);
    let (output, no_host) = (
        bar.wrap_read(output).take(MAX_DOWNLOAD_BYTES),
        None::<(&str, _)>,
    );
    let result = work(Box::new(Connection::new(
        output,
        input,
        Protocol::V2,
        "/",
        no_host,
        ConnectMode::Process,
        false,
    )));
    let _may_have_ended = (ssh.kill(), ssh.wait());
    if bar.position() >= MAX_DOWNLOAD_BYTES {
        return Err(format!(
            "the download is larger than {} MiB",
            MAX_DOWNLOAD_BYTES >> 20
        )
        .into());
    }
    result.map_err(|error| {
        let mut said = String::new();
        let _nothing_to_add = log
            .rewind()
            .and_then(|()| log.take(2000).read_to_string(&mut said));
        if said.trim().is_empty() {
            error
        } else {
            Diagnostic::new(said.trim().replace('\r', ""))
        }
    })
}

fn command(remote: &Remote, url: &gix::Url, known_hosts: &mut NamedTempFile) -> Result<Command> {
    let login = remote.session.login;
    let seconds = remote.session.options().timeout.as_secs_f64().ceil();
    let mut options = format!(
        "BatchMode=yes SendEnv=GIT_PROTOCOL ConnectTimeout={seconds} ServerAliveInterval={seconds}"
    );
    let mut command = match (login.get(SSH_KEY), remote.own_config().ssh_command()) {
        (Some(_), _) if cfg!(windows) => {
            return Err(
                Diagnostic::new("a Secret's SSH key cannot be used on Windows")
                    .with_help("leave the Secret out, so that your own `ssh` logs in"),
            );
        }
        (Some(key), _) => {
            options += " IdentityFile=none LogLevel=ERROR";
            let mut command = Command::new("ssh-agent");
            command
                .args(["sh", "-c", WITH_KEY, "ssh", "-F", "none"])
                .env("KEY", key.replace('\r', ""));
            command.env("PASSPHRASE", login.get(SSH_PASSPHRASE).unwrap_or_default());
            command
        }
        (None, Some(own)) => {
            let mut command = Command::new("sh");
            command.args(["-c", &format!("exec {own} \"$@\""), "ssh"]);
            command
        }
        (None, None) => Command::new("ssh"),
    };
    // As in kapp-controller, a Secret with a key and no known hosts checks no host.
    let hosts = login.get(KNOWN_HOSTS);
    if hosts.is_none() && login.connection.needs_known_host {
        options += " StrictHostKeyChecking=yes";
    } else if hosts.is_some() || login.data.contains_key(SSH_KEY) {
        known_hosts
            .write_all(hosts.as_deref().unwrap_or_default().as_bytes())
            .map_err(failed)?;
        command.arg(format!(
            "-oUserKnownHostsFile=\"{}\"",
            known_hosts.path().display()
        ));
        options += if hosts.is_some() {
            " StrictHostKeyChecking=yes"
        } else {
            " StrictHostKeyChecking=no"
        };
    }
    command
        .env("GIT_PROTOCOL", "version=2")
        .args(options.split(' ').map(|option| format!("-o{option}")));
    command.args(url.port.map(|port| format!("-p{port}")));
    let is_plain = |word: &&str| {
        !word.starts_with('-')
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.:@+".contains(c))
    };
    let host = url.host_unbracketed().unwrap_or_default();
    let destination = url
        .user()
        .map_or(host.to_owned(), |user| format!("{user}@{host}"));
    let path = url.path.to_string();
    let path = path
        .strip_prefix('/')
        .filter(|rest| rest.starts_with('~'))
        .unwrap_or(&path);
    if !is_plain(&destination.as_str()) || host.starts_with('-') || path.starts_with('-') {
        return Err("its URL could be taken for an option of ssh".into());
    }
    command.args([
        destination,
        format!("git-upload-pack '{}'", path.replace('\'', r"'\''")),
    ]);
    Ok(command)
}
