//! `--print-app`: the App that `--chart`, `-k` and `--ytt` stand for.

use base::Result;
use carvel::ImpliedApp;
use engine::{ChartOptions, Session};

/// The App stands under a comment with the command that renders it.
pub fn printed_app(session: &Session) -> Result<String> {
    let config = &session.config;
    let tools = &config.tools;
    if tools.remote_chart.is_some() || tools.ytt.iter().any(|path| path.as_os_str() == "-") {
        return Err("`--print-app` needs the chart and the templates on the disk".into());
    } else if tools.chart_options != ChartOptions::default() {
        let message = "`--print-app` cannot stand beside Helm's own flags, \
            since an App has no fields for them";
        return Err(message.into());
    }
    let mut app = ImpliedApp::new(&session.disk, &config.tools, &session.namespace()?)?;
    app.add_facts(&session.facts(&session.disk)?);
    let mut command = vec!["--source".to_owned(), app.root.display().to_string()];
    let values = [session.values_among_files(), config.values.clone()].concat();
    if !app.add_values(&session.disk, &values) {
        command.extend(
            values
                .iter()
                .flat_map(|path| ["--values".to_owned(), path.display().to_string()]),
        );
    }
    for (flag, argument) in &config.value_flags {
        command.extend([flag.name().to_owned(), argument.clone()]);
    }
    let words: Vec<_> = command.iter().map(|word| shell_word(word)).collect();
    Ok(format!(
        "# kubectl apptemplate render -f app.yaml {}\n{}",
        words.join(" "),
        app.to_yaml()
    ))
}

/// Quotes a word for a shell. It stays on one line, so that it cannot leave the comment.
fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if word.chars().all(go::unicode::is_print) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        let mut quoted = b"$".to_vec();
        go::quote::write(&mut quoted, word.as_bytes(), b'\'', true);
        String::from_utf8_lossy(&quoted).into_owned()
    }
}
