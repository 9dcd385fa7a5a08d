//! What a Flux Kustomization decrypts: some files before the build, and objects after it.

use std::sync::{Arc, OnceLock};

use base::{At, Diagnostic, Origin, Origins, Result, Secrecy, Source, Span};
use data_encoding::BASE64;
use k8s::Object;
use memchr::memmem;
use stage::{Context, File, FileSet, Stage};
use yaml::{Document, Preset, Spanned};

use crate::formats::Format;
use crate::formats::yaml::{read_documents, write_document};
use crate::{KeyFilter, Keyring, Mac, decrypt, stage_keyring};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/decrypt";
/// How an encrypted file shows its format. JSON and binary look alike.
const MARKS: [(&str, Format); 4] = [
    ("\"mac\": \"ENC[", Format::Json),
    ("sops_mac=ENC[", Format::Dotenv),
    ("mac: ENC[", Format::Yaml),
    ("[sops]", Format::Ini),
];

/// As a stage it takes what kustomize printed.
#[derive(Clone)]
pub struct FluxDecryption {
    /// The span of `decryption`. Without that field, an encrypted Secret is only refused.
    field: Option<Span>,
    secret: Option<Spanned<String>>,
    keyring: Arc<OnceLock<Result<Keyring>>>,
}

impl FluxDecryption {
    pub fn new(field: Option<Span>, secret: Option<Spanned<String>>) -> Self {
        Self {
            field,
            secret,
            keyring: Arc::default(),
        }
    }

    /// A file that is not encrypted stays as it is.
    pub fn file(&self, file: File, cx: &Context) -> Result<File> {
        let plain = self.content(&file, &file.name, cx)?;
        let name = stage::names::decrypted(&file.name);
        Ok(plain.map_or(file, |plain| File::in_memory(name, plain, Secrecy::Secret)))
    }

    /// In the format that the extension of `name` stands for.
    fn content(&self, file: &File, name: &str, cx: &Context) -> Result<Option<Vec<u8>>> {
        let Some(source) = file.text().ok().filter(|_| self.field.is_some()) else {
            return Ok(None);
        };
        let Some((_, from)) = MARKS
            .into_iter()
            .find(|(mark, _)| holds(source.bytes(), mark))
        else {
            return Ok(None);
        };
        let to = match name.rsplit('.').next() {
            Some("dockerconfigjson") => Format::Json,
            extension => Format::of(extension.unwrap_or_default()),
        };
        // A file such as `.env.secret` has no extension to go by.
        let to = if to == Format::Binary && from != Format::Json {
            from
        } else {
            to
        };
        decrypt::file(
            &source,
            [from, to],
            Mac::Ignored,
            &|| self.keys(cx),
            &**cx.world,
        )
        .map(Some)
    }

    fn keys(&self, cx: &Context) -> Result<&Keyring> {
        let unnamed = self.field.iter().cloned().fold(
            Diagnostic::new("`decryption` has no `secretRef`"),
            Diagnostic::at,
        );
        let find = || {
            stage_keyring(
                self.secret.as_ref().ok_or(unnamed),
                KeyFilter::ByExtension,
                cx,
            )
        };
        self.keyring
            .get_or_init(find)
            .as_ref()
            .map_err(Clone::clone)
    }

    /// `None` if nothing in it is encrypted.
    fn object(&self, document: Document, cx: &Context) -> Result<Option<String>> {
        let object = Object::read(document.root.clone())?;
        let (id, sops) = (&object.id, object.node.get("sops"));
        if object.node.text_at(&["metadata", "annotations", SWITCH]) == "disabled" {
            return Ok(None);
        } else if self.field.is_some() && sops.is_some_and(|sops| sops.get("mac").is_some()) {
            let file = sops
                .and_then(|sops| sops.get("mac")?.span.origin())
                .map(|it| it.span.source.name().to_owned());
            let source = Source::new(file.unwrap_or_else(|| id.to_string()), "", Secrecy::Secret);
            let plain = read_documents(&[document]).and_then(|file| {
                decrypt::documents(file, &source, Mac::Ignored, &|| self.keys(cx), &**cx.world)
            });
            let plain = plain
                .map_err(|error| error.prefixed(format!("cannot decrypt {id}")))
                .at(&object.node.span)?;
            return Ok(Some(
                plain
                    .iter()
                    .map(|entries| write_document(entries))
                    .collect(),
            ));
        } else if !id.is_secret() {
            return Ok(None);
        } else if sops.is_some() {
            let error = Diagnostic::new(format!(
                "{id} is encrypted, and the Kustomization does not decrypt it"
            ));
            return Err(error
                .at(object.node.span.clone())
                .with_help("set `decryption: {provider: sops}`"));
        }
        let (mut json, mut is_changed) = (yaml::to_json(&object.node, &Preset::KUBERNETES)?, false);
        for (key, value) in json
            .get_mut("data")
            .and_then(|data| data.as_object_mut())
            .into_iter()
            .flatten()
        {
            let bytes = go::encoding::decode_base64(value.as_str().unwrap_or_default().as_bytes())
                .unwrap_or_default();
            if let Some(plain) = self
                .content(&stage::data_file(id, key, bytes), key, cx)
                .at(&object.node.span)?
            {
                (*value, is_changed) = (BASE64.encode(&plain).into(), true);
            }
        }
        Ok(is_changed.then(|| yaml::to_yaml(&json, &Preset::KUBERNETES)))
    }
}

impl Stage for FluxDecryption {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let stream = files.named_stream()?;
        let (mut text, mut origins, mut start) = (Vec::new(), Origins::NONE, 0);
        // kustomize indents all that is inside an object, so most can be passed over without being parsed.
        for end in memmem::find_iter(stream.bytes(), "\n---\n")
            .map(|at| at + 1)
            .chain([stream.bytes().len()])
        {
            let own = stream
                .origins()
                .map_or(Origins::NONE, |origins| origins.slice(start..end));
            let piece =
                Source::generated(stream.name(), stream.bytes().slice(start..end), own.clone());
            let may_be =
                holds(piece.bytes(), "\nsops:") || holds(piece.bytes(), "\nkind: Secret\n");
            let document = if may_be {
                yaml::parse(&piece)?.pop()
            } else {
                None
            };
            let name = document
                .as_ref()
                .and_then(|it| it.root.get("metadata")?.get("name")?.span.origin());
            match document
                .map(|document| self.object(document, cx))
                .transpose()?
                .flatten()
            {
                Some(plain) => {
                    if let Some(name) = name {
                        origins.push(
                            text.len(),
                            Origin {
                                verbatim: false,
                                ..name
                            },
                        )
                    }
                    text.extend(
                        [if start > 0 { "---\n" } else { "" }, &plain]
                            .concat()
                            .bytes(),
                    );
                }
                None => {
                    origins.append(text.len(), own);
                    text.extend_from_slice(piece.bytes());
                }
            }
            start = end;
        }
        Ok(files.with_output(text, origins))
    }
}

fn holds(text: &[u8], mark: &str) -> bool {
    memmem::find(text, mark.as_bytes()).is_some()
}
