//! `@ytt:base64`, `json`, `toml` and `yaml`.

use base::{Diagnostic, Result, Secrecy, Source, bail};
use gotemplate::Value as GoValue;
use starlark::{Args, Value};

use super::Module;
use crate::data::{Data, Item, Shape, read_documents, write_documents};

fn indent(given: Option<Value>, default: usize) -> Result<usize> {
    let width = given.map_or(Ok(default as i64), |width| width.as_int())?;
    if (0..=8).contains(&width) {
        Ok(width as usize)
    } else {
        bail!("`indent` must be from 0 to 8")
    }
}

fn alphabet(url: Option<Value>, raw: Option<Value>) -> Result<data_encoding::Encoding> {
    Ok(match (Value::flag(url, false)?, Value::flag(raw, false)?) {
        (false, false) => data_encoding::BASE64,
        (false, true) => data_encoding::BASE64_NOPAD,
        (true, false) => data_encoding::BASE64URL,
        (true, true) => data_encoding::BASE64URL_NOPAD,
    })
}

pub fn base64() -> Module {
    Module::new("base64")
        .with("encode", |_, mut args| {
            let [url, raw, _] = base64_options(&mut args)?;
            let [text] = args.exactly()?;
            base::check_bytes(text.as_str()?.len() / 3 * 4)?;
            Ok(alphabet(url, raw)?.encode(text.as_str()?).into())
        })
        .with("decode", |_, mut args| {
            let [url, raw, strict] = base64_options(&mut args)?;
            let mut rules = alphabet(url, raw)?.specification();
            (rules.check_trailing_bits, rules.ignore) =
                (Value::flag(strict, false)?, "\r\n".into());
            let [text] = args.exactly()?;
            let text = text.as_str()?;
            // Go reads nothing after the padding.
            let after_padding = text
                .iter()
                .skip_while(|&&byte| byte != b'=')
                .position(|byte| !b"=\r\n".contains(byte));
            let decoded = rules
                .encoding()
                .ok()
                .and_then(|encoding| encoding.decode(text).ok())
                .filter(|_| after_padding.is_none());
            Ok(decoded.ok_or("illegal base64 data")?.into())
        })
}

/// ytt ignores any other name.
fn base64_options(args: &mut Args) -> Result<[Option<Value>; 3]> {
    let names = ["url", "raw", "strict"];
    args.named
        .retain(|(given, _)| names.iter().any(|name| name.as_bytes() == &given[..]));
    args.options(names)
}

pub fn json() -> Module {
    Module::new("json")
        .with("encode", |_, mut args| {
            let [width, escapes_html] = args.options(["indent", "escape_html"])?;
            let layout = gotemplate::json::Layout {
                indent: indent(width, 0)?,
                escapes_html: Value::flag(escapes_html, true)?,
            };
            let value = to_go(&Data::from_value(&args.exactly::<1>()?[0])?)?;
            Ok(gotemplate::json::encode(&value, layout)?
                .ok_or("JSON has no infinity and no NaN")?
                .into())
        })
        .with_unary("decode", |text| {
            from_go(&gotemplate::json::decode(text.as_str()?)?)
        })
}

pub fn toml() -> Module {
    Module::new("toml")
        .with("encode", |_, mut args| {
            let [width] = args.options(["indent"])?;
            let width = Some(indent(width, 2)?)
                .filter(|width| *width > 0)
                .unwrap_or(2);
            let data = Data::from_value(&args.exactly::<1>()?[0])?;
            if data.shape() != Some(Shape::Map) {
                return Err(data.expected("a map"));
            }
            Ok(gotemplate::toml::encode(
                &to_go(&data)?,
                gotemplate::toml::Layout {
                    indent: width,
                    has_exponents: false,
                },
            )??
            .into())
        })
        .with_unary("decode", |text| {
            from_go(&gotemplate::toml::decode(&text.as_text()?)?)
        })
}

pub fn yaml() -> Module {
    Module::new("yaml")
        .with_unary("encode", |value| {
            Ok(write_documents(&Data::from_value(value)?.as_documents(), false)?.0)
        })
        .with_unary("decode", |text| {
            let parsed = yaml::parse(&Source::new(
                "the text",
                text.as_str()?.to_vec(),
                Secrecy::Secret,
            ));
            let documents = parsed
                .map_err(Diagnostic::from)
                .and_then(|documents| read_documents(&documents, false));
            let at_call = |error: Diagnostic| {
                format!(
                    "{}, in line {} of the text",
                    error.message,
                    error.span.as_ref().map_or(1, |span| span.line())
                )
            };
            match &documents.map_err(at_call)?[..] {
                [] => Ok(Value::None),
                [only] => Ok(only.value.to_plain()),
                several => bail!("expected one document, found {}", several.len()),
            }
        })
}

fn to_go(data: &Data) -> Result<GoValue> {
    Ok(match data {
        Data::Null => GoValue::Nil,
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => GoValue::int64(
            i64::try_from(*number)
                .map_err(|_| "this release cannot encode an integer above 2^63 here")?,
        ),
        Data::Float(number) => (*number).into(),
        Data::Str(text) => text.to_vec().into(),
        Data::Many(collection) => match collection.shape {
            Shape::Map => {
                let entry = |item: &Item| match &item.key {
                    Data::Str(key) => Ok((key.to_vec(), to_go(&item.value)?)),
                    other => Err(other.expected("a string as a key")),
                };
                data.items()
                    .iter()
                    .map(entry)
                    .collect::<Result<gotemplate::Map>>()?
                    .into()
            }
            Shape::List => data
                .items()
                .iter()
                .map(|item| to_go(&item.value))
                .collect::<Result<Vec<_>>>()?
                .into(),
            Shape::Documents => return Err(data.expected("one value")),
        },
    })
}

/// A map's keys come sorted.
fn from_go(value: &GoValue) -> Result<Value> {
    Ok(match value.data()? {
        gotemplate::Data::Null => Value::None,
        gotemplate::Data::Bool(truth) => truth.into(),
        gotemplate::Data::Int(number) => number.into(),
        gotemplate::Data::Float(number) => number.into(),
        gotemplate::Data::Str(_) if value.type_name() == "time.Time" => {
            bail!("a date cannot be a value")
        }
        gotemplate::Data::Str(text) => text[..].into(),
        gotemplate::Data::List(list) => Value::list(
            list.items()
                .iter()
                .map(from_go)
                .collect::<Result<Vec<_>>>()?,
        ),
        gotemplate::Data::Entries(entries) => Value::dict(
            entries
                .iter()
                .map(|(key, value)| Ok((key[..].into(), from_go(value)?)))
                .collect::<Result<Vec<_>>>()?,
        )?,
    })
}
