//! `@ytt:md5`, `regexp`, `sha256` and `version`.

use base::{Diagnostic, Result, check_bytes};
use data_encoding::HEXLOWER;
use go::regexp::Regexp;
use sha2::Digest;
use starlark::{Args, Value};

use super::Module;

/// The release of ytt whose behaviour this is.
const VERSION: [u64; 3] = [0, 49, 0];

pub fn md5() -> Module {
    Module::new("md5").with_unary("sum", |text| {
        Ok(HEXLOWER.encode(&md5::Md5::digest(text.as_str()?)))
    })
}

pub fn sha256() -> Module {
    Module::new("sha256").with_unary("sum", |text| {
        Ok(HEXLOWER.encode(&sha2::Sha256::digest(text.as_str()?)))
    })
}

pub fn regexp() -> Module {
    Module::new("regexp")
        .with_positional("match", |_, args| {
            let [pattern, text] = args.exactly()?;
            Ok(Regexp::new(&pattern.as_text()?)?
                .is_match(text.as_str()?)
                .into())
        })
        .with_positional("replace", |thread, args| {
            let [pattern, text, replacement] = args.exactly()?;
            let (pattern, text) = (Regexp::new(&pattern.as_text()?)?, text.as_str()?);
            let template: &[u8] = if replacement.is_callable() {
                b"$0"
            } else {
                replacement.as_str()?
            };
            let (mut out, mut copied) = (Vec::new(), 0);
            for (found, mut new) in pattern.expansions(text, template) {
                if replacement.is_callable() {
                    new = thread
                        .call(&replacement, Args::of([new.into()]))?
                        .as_str()?
                        .to_vec();
                }
                out.extend([&text[copied..found.start], &new].concat());
                check_bytes(out.len())?;
                copied = found.end;
            }
            Ok([&out, &text[copied..]].concat().into())
        })
}

pub fn version(is_ignored: bool) -> Module {
    Module::new("version").with_unary("require_at_least", move |wanted| -> Result<Value> {
        let wanted = wanted.as_text()?;
        let numbers = wanted
            .trim_start_matches('v')
            .split(['-', '+'])
            .next()
            .unwrap_or_default()
            .split('.')
            .map(str::parse);
        let numbers = numbers
            .collect::<Result<Vec<u64>, _>>()
            .ok()
            .filter(|numbers| numbers.len() == 3);
        let numbers =
            numbers.ok_or_else(|| format!("`{wanted}` is not a version of three numbers"))?;
        if numbers[..] > VERSION[..] && !is_ignored {
            let message = format!(
                "this needs ytt {wanted}, and this release follows ytt {}",
                VERSION.map(|number| number.to_string()).join(".")
            );
            return Err(Diagnostic::new(message)
                .with_help("`--ignore-required-versions` renders it anyway"));
        }
        Ok(Value::None)
    })
}
