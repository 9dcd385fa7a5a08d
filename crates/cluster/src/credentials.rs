//! Turns a kubeconfig's user into a plain token or certificate.
//!
//! The credential program is run here, since kube would run it three times for one client.

use std::io::{ErrorKind, IsTerminal};
use std::process::{Command, Stdio};

use base::{Diagnostic, Result};
use data_encoding::BASE64;
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

/// Follows kubectl: an empty field is absent, a token file is trimmed, and a fixed login goes before a program.
pub fn prepare(user: &mut AuthInfo, cluster: ExecAuthCluster) -> Result<(), String> {
    for field in [
        &mut user.username,
        &mut user.token_file,
        &mut user.client_certificate,
        &mut user.client_certificate_data,
        &mut user.client_key,
    ] {
        field.take_if(|text| text.is_empty());
    }
    for field in [&mut user.token, &mut user.client_key_data] {
        field.take_if(|text| text.expose_secret().is_empty());
    }
    if let Some(path) = user.token_file.take() {
        match std::fs::read_to_string(&path) {
            Ok(text) => user.token = Some(text.trim().into()),
            Err(_) if user.token.is_some() => {}
            Err(cause) => return Err(format!("cannot read its `tokenFile`, `{path}`: {cause}")),
        }
    }
    let has_certificate =
        user.client_certificate.is_some() || user.client_certificate_data.is_some();
    if user.token.is_some() || user.username.is_some() || has_certificate {
        user.exec = None;
    }
    if let Some(program) = user.exec.as_mut().filter(|it| it.provide_cluster_info) {
        program.cluster = Some(cluster);
    }
    Ok(())
}

/// Replaces the user's credential program with what it prints, and gives the time at which that runs out.
pub fn run_program(user: &mut AuthInfo) -> Result<Option<Timestamp>> {
    let Some(program) = user.exec.take() else {
        return Ok(None);
    };
    let printed = output_of(&program)?;
    // A parser's message is left out, since it may quote the token.
    let answer: Value = serde_json::from_slice(&printed)
        .or_else(|_| serde_yaml::from_slice(&printed))
        .unwrap_or_default();
    let field = |name: &str| answer["status"][name].as_str().filter(|it| !it.is_empty());
    user.token = field("token").map(Into::into);
    if let Some((certificate, key)) = field("clientCertificateData").zip(field("clientKeyData")) {
        let encoded = |pem: &str| BASE64.encode(format!("{pem}\n").as_bytes());
        user.client_certificate_data = Some(encoded(certificate));
        user.client_key_data = Some(encoded(key).into());
    } else if user.token.is_none() {
        return Err(
            "what the kubeconfig's credential program printed is not an ExecCredential".into(),
        );
    }
    let end = field("expirationTimestamp").and_then(|text| text.parse().ok());
    // With a clock that is off, the program would otherwise run for each request.
    Ok(end.filter(|end| *end > Timestamp::now()))
}

fn output_of(program: &ExecConfig) -> Result<Vec<u8>> {
    let name = program
        .command
        .as_deref()
        .ok_or("the kubeconfig's `exec` has no `command`")?;
    let may_ask = program.interactive_mode != Some(ExecInteractiveMode::Never);
    let is_interactive = may_ask && std::io::stdin().is_terminal();
    let mut request = json!({"apiVersion": program.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if let Some(cluster) = &program.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let variables = program
        .env
        .iter()
        .flatten()
        .filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let shared_if = |is_shared| {
        if is_shared {
            Stdio::inherit()
        } else {
            Stdio::null()
        }
    };
    let output = Command::new(name)
        .args(program.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(shared_if(is_interactive))
        .stderr(shared_if(may_ask))
        .output();
    match output {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(format!(
            "the kubeconfig's credential program failed: `{name}` ended with {}",
            output.status
        )
        .into()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            // The hint is a part of the message, since callers that quote this failure keep only that.
            let hint = program
                .install_hint
                .as_deref()
                .map(|hint| format!(": {}", hint.trim()));
            Err(Diagnostic::new(format!(
                "the kubeconfig's credential program, `{name}`, is not installed{}",
                hint.unwrap_or_default()
            )))
        }
        Err(cause) => Err(format!(
            "the kubeconfig's credential program, `{name}`, cannot be started: {cause}"
        )
        .into()),
    }
}
