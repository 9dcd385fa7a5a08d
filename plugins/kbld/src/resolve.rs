//! What each reference becomes. The World is asked once, about all that need a registry.

use std::collections::HashMap;

use base::{Diagnostic, Result, Span};
use k8s::Platform;
use stage::{Image, ImageAnswer, ImageQuery, Wanted, World};

use crate::config::Config;
use crate::origins::{Address, Origin, PlatformSelected};

pub struct Reference {
    pub text: String,
    /// Where it first stands.
    pub span: Span,
}

pub struct Resolved {
    pub url: String,
    pub origins: Vec<Origin>,
}

enum Plan {
    Known(Resolved),
    /// With the reference as the override left it.
    Ask(String, Box<ImageQuery>),
}

pub fn resolve_all(
    references: &[Reference],
    config: &Config,
    platform: Option<&Platform>,
    world: &dyn World,
) -> Result<HashMap<String, Resolved>> {
    let (mut results, mut asked, mut queries) = (Vec::new(), Vec::new(), Vec::new());
    for reference in references {
        match plan(&reference.text, config, platform) {
            Ok(Plan::Known(resolved)) => results.push((reference, Ok(resolved))),
            Err(error) => results.push((reference, Err(error))),
            Ok(Plan::Ask(url, query)) => {
                asked.push((reference, url));
                queries.push(*query);
            }
        }
    }
    for (((reference, url), query), answer) in asked
        .into_iter()
        .zip(&queries)
        .zip(world.resolve_images(&queries))
    {
        results.push((
            reference,
            answer.map(|answer| from_answer(url, query, answer)),
        ));
    }
    let failures: Vec<_> = results
        .iter()
        .filter_map(|(what, result)| Some((*what, result.as_ref().err()?)))
        .collect();
    match failures[..] {
        [] => results
            .into_iter()
            .map(|(reference, result)| Ok((reference.text.clone(), result?)))
            .collect(),
        [(Reference { text, span }, cause)] => Err(cause
            .clone()
            .prefixed(format!("cannot resolve the image `{text}`"))
            .at(span.clone())),
        [(first, cause), ..] => {
            let lines: String = failures
                .iter()
                .map(|(reference, cause)| format!("\n`{}`: {}", reference.text, cause.message))
                .collect();
            let error =
                Diagnostic::new(format!("cannot resolve {} images:{lines}", failures.len()));
            Err(error
                .at(first.span.clone())
                .with_optional_help(cause.help.clone()))
        }
    }
}

fn plan(reference: &str, config: &Config, platform: Option<&Platform>) -> Result<Plan> {
    let entry = config
        .overrides
        .iter()
        .find(|entry| entry.pattern().fits(reference));
    let url = entry.map_or(reference, |entry| &entry.new_image).to_owned();
    if let Some(entry) = entry.filter(|entry| entry.preresolved) {
        let mut origins = entry.origins.clone();
        if !origins
            .iter()
            .filter_map(|origin| origin.preresolved.as_ref())
            .any(|earlier| earlier.url == url)
        {
            origins.push(Origin {
                preresolved: Some(Address {
                    url: url.clone(),
                    tag: String::new(),
                }),
                ..Origin::default()
            });
        }
        return Ok(Plan::Known(Resolved { url, origins }));
    }
    let tag_selection = entry.and_then(|entry| entry.tag_selection.as_ref());
    if let Some(source) = config
        .sources
        .iter()
        .find(|source| tag_selection.is_none() && source.fits(&url))
    {
        return Err(
            Diagnostic::new("`sources` says to build it, and no image is built here")
                .with_help("build and push it with kbld, and add the lock file that kbld writes")
                .with_note_at("its source is at", source.span.clone()),
        );
    }
    let image = Image::new(&url, tag_selection).map_err(|error| {
        error.with_help("a search rule with `updateStrategy: {none: {}}` leaves a field alone")
    })?;
    let platform = entry
        .and_then(|entry| entry.platform.as_ref())
        .or(platform)
        .cloned();
    Ok(match &image.reference {
        Wanted::Named(digest) if k8s::is_digest(digest) && platform.is_none() => {
            Plan::Known(Resolved {
                url: format!("{}@{digest}", image.repository),
                origins: Vec::new(),
            })
        }
        _ => Plan::Ask(url, Box::new(ImageQuery { image, platform })),
    })
}

fn from_answer(
    given: String,
    ImageQuery { image, platform }: &ImageQuery,
    answer: ImageAnswer,
) -> Resolved {
    let mut resolved = Resolved {
        url: format!("{}@{}", image.repository, answer.digest),
        origins: Vec::new(),
    };
    if let Some(tag) = answer.tag {
        let url = if matches!(image.reference, Wanted::Highest(_)) {
            format!("{given}:{tag}")
        } else {
            given
        };
        resolved.origins.push(Origin {
            resolved: Some(Address { url, tag }),
            ..Origin::default()
        });
    }
    if let Some((
        digest,
        Platform {
            os,
            architecture,
            variant,
            ..
        },
    )) = answer.platform_digest.zip(platform.clone())
    {
        let index = std::mem::replace(&mut resolved.url, format!("{}@{digest}", image.repository));
        let selected = PlatformSelected {
            index,
            os,
            architecture,
            variant,
        };
        resolved.origins.push(Origin {
            platform_selected: Some(selected),
            ..Origin::default()
        });
    }
    resolved
}
