//! Where keys come from: the Secrets that an object names, and then the user's own.

use base::{At, Diagnostic, Result};
use k8s::Identity;
use stage::{Context, KeyFile, Missing, World};
use yaml::Spanned;

use crate::keys::{Keyring, Method, NO_OWN_KEYS};

/// Which values of a Secret are keys.
#[derive(Clone, Copy)]
pub enum KeyFilter {
    Any,
    Method(Method),
    /// Flux reads only those whose names end in `.agekey` or `.asc`.
    ByExtension,
}

/// The keys of a Secret. The inner error says why it cannot be had, in which case the user's own keys come next.
pub fn of_secret(id: &Identity, filter: KeyFilter, world: &dyn World) -> Result<Result<Keyring>> {
    let secret = match world.key_secret(id) {
        Ok(secret) => secret,
        Err(Missing::Faulty(error)) => return Err(error),
        Err(Missing::NotFound(absence) | Missing::Unknown(absence)) => return Ok(Err(absence)),
    };
    let mut files = Vec::new();
    for (key, bytes) in secret.data()? {
        if !matches!(filter, KeyFilter::ByExtension)
            || key.ends_with(".agekey")
            || key.ends_with(".asc")
        {
            files.push(KeyFile {
                name: format!("{}[{key}]", secret.id),
                bytes: bytes.into(),
            });
        }
    }
    let method = match filter {
        KeyFilter::Method(method) => Some(method),
        _ => None,
    };
    Ok(Ok(Keyring::new(&files, method)))
}

/// `None` if the user has no keys.
pub fn own(world: &dyn World) -> Result<Option<Keyring>> {
    Ok(Keyring::own(world.own_keys()?, world.key_agent()))
}

/// A Secret that is found decides alone, since the controller has no other keys.
pub fn stage_keyring(
    name: Result<&Spanned<String>>,
    filter: KeyFilter,
    cx: &Context,
) -> Result<Keyring> {
    let absence = match name {
        Err(unnamed) => unnamed,
        Ok(name) => {
            let id = Identity::new("v1", "Secret", &cx.owner.namespace, name);
            match of_secret(&id, filter, &**cx.world).at(&name.span)? {
                Ok(keyring) => return Ok(keyring),
                Err(absence) => absence.at(name.span.clone()),
            }
        }
    };
    let Some(keyring) = own(&**cx.world)? else {
        return Err(absence.with_note(NO_OWN_KEYS));
    };
    let message = format!(
        "decrypting with your own keys ({}), because {}",
        keyring.places(),
        absence.message
    );
    let mut warning = Diagnostic::new(message);
    if let Some(span) = &absence.span {
        warning = warning.at(span.clone());
    }
    cx.warn(warning);
    Ok(keyring)
}
