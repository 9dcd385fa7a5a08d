//! Finds out how a registry is reached, and logs in to it.

use base::{Diagnostic, Memo, Result, bail};
use k8s::Repository;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value as Json;

use super::credentials::{self, Credential, Found};
use super::own_logins::OwnLogins;
use super::signatures::Gathered;
use super::{MAX_JSON_BYTES, Registry};
use crate::http::{Authorization, Request, Response, parse_url};
use crate::{ByLogin, Connection};

/// What a run has learnt of registries.
#[derive(Default)]
pub struct Known {
    endpoints: Memo<(Connection, String), Result<Endpoint>>,
    own_logins: OwnLogins,
    pub(super) signatures: ByLogin<String, Gathered>,
    authorizations: ByLogin<Repository, Option<Authorization>>,
}

/// The URL of a registry's API, and how it asks for a login.
type Endpoint = (Url, Option<Challenge>);

#[derive(Clone)]
enum Challenge {
    Basic,
    /// A token is to be had at `realm`.
    Bearer {
        realm: String,
        service: String,
        /// Those that the refused request needs, with spaces between them.
        scopes: String,
    },
}

impl Registry<'_> {
    pub(super) fn send_authorized(
        self,
        request: impl FnOnce(&Url) -> Result<Request>,
    ) -> Result<Response> {
        let (http, known) = (self.session.http(), &self.session.fetcher.registries);
        let way = (
            self.session.login.connection.clone(),
            self.repository.registry.clone(),
        );
        let (base, challenge) = known.endpoints.get(way, || self.ping())?;
        let authorize = |challenge: Option<Challenge>| {
            let value = challenge
                .map(|challenge| self.answer(&challenge, &base))
                .transpose()?
                .flatten();
            Ok(value.map(|value| Authorization(value, base.clone())))
        };
        let authorization =
            self.session
                .once(&known.authorizations, self.repository.clone(), || {
                    authorize(challenge.map(Challenge::without_scopes))
                })?;
        let mut request = Request {
            authorization,
            ..request(&base)?
        };
        let response = http.send(&request)?;
        if response.status != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let challenge = Challenge::of(&response);
        let fresh = if response.url.origin() == base.origin() {
            // A token may have run out or lack a scope, or only this repository needs a login.
            authorize(challenge)?
        } else {
            request.url = response.url.clone();
            self.answer_anonymously(challenge, &response.url)?
        };
        if fresh.is_none() || fresh == request.authorization {
            return Ok(response);
        }
        request.authorization = fresh;
        http.send(&request)
    }

    /// For a host that the registry redirected to, which gets no login.
    fn answer_anonymously(
        self,
        challenge: Option<Challenge>,
        url: &Url,
    ) -> Result<Option<Authorization>> {
        let Some(Challenge::Bearer {
            realm,
            service,
            scopes,
        }) = challenge
        else {
            return Ok(None);
        };
        let realm = self.checked_realm(&realm, url)?;
        // The repository may have another name there.
        let scopes = if scopes.is_empty() {
            self.pull_scope()
        } else {
            scopes
        };
        let response = self.ask_for_token(&realm, &service, &scopes, &Credential::None)?;
        if response.is_denied() {
            return Ok(None);
        }
        Ok(Some(Authorization(bearer_of(response)?, url.clone())))
    }

    /// Where plain HTTP is allowed it goes first: a TLS server refuses it at once, but a plain one may wait out a handshake.
    fn ping(self) -> Result<Endpoint> {
        let (http, host) = (self.session.http(), &self.repository.registry);
        let (secure, plain) = (
            parse_url(&format!("https://{host}/v2/"))?,
            parse_url(&format!("http://{host}/v2/"))?,
        );
        let ping = |base: &Url| {
            http.send(&Request {
                max_bytes: MAX_JSON_BYTES,
                ..Request::get(base.clone())
            })
        };
        let is_from = |response: &Response, base: &Url| response.url.origin() == base.origin();
        let mut redirects = false;
        let earlier = match http.is_safe(&plain).then(|| ping(&plain)) {
            Some(Ok(response))
                if response.status != StatusCode::BAD_REQUEST && is_from(&response, &plain) =>
            {
                return Ok((plain, Challenge::of(&response)));
            }
            Some(Err(error)) if error.kind == base::Kind::Stalled => return Err(error),
            Some(Ok(response)) => {
                redirects = !is_from(&response, &plain);
                None
            }
            other => other.and_then(Result::err),
        };
        match ping(&secure) {
            Ok(response) => Ok((
                secure.clone(),
                Challenge::of(&response).filter(|_| is_from(&response, &secure)),
            )),
            Err(error) if error.kind == base::Kind::Untrusted => Err(error),
            Err(_) if redirects => Ok((plain, None)),
            Err(error) if http.is_safe(&plain) => Err(earlier.unwrap_or(error)),
            Err(error) => Err(error.with_help(format!(
                "if this registry has no TLS, pass `--plain-http {host}`"
            ))),
        }
    }

    /// `urls` are those that it would be sent to.
    fn credential(self, urls: &[&Url]) -> Result<Found> {
        if let Some(given) = credentials::from_secret(self.session.login, self.repository)? {
            return Ok(given);
        }
        let http = self.session.http();
        if urls.iter().all(|url| http.guards_own_login(url)) {
            return Ok(self
                .session
                .fetcher
                .registries
                .own_logins
                .find(self.repository));
        }
        let description =
            "without your own login, which the source's `insecure` or its proxy would lay open";
        Ok(Found {
            credential: Credential::None,
            is_own: true,
            description: description.into(),
        })
    }

    /// The value of the `Authorization` header.
    fn answer(self, challenge: &Challenge, base: &Url) -> Result<Option<String>> {
        let realm = match challenge {
            Challenge::Bearer { realm, .. } => parse_url(realm).ok(),
            Challenge::Basic => None,
        };
        let Found {
            credential, is_own, ..
        } = self.credential(&[base, realm.as_ref().unwrap_or(base)])?;
        let (realm, service, scopes) = match (challenge, &credential) {
            (_, Credential::Token(token)) => return Ok(Some(format!("Bearer {token}"))),
            (Challenge::Basic, Credential::Basic(value)) => return Ok(Some(value.clone())),
            (Challenge::Basic, _) => return Ok(None),
            (
                Challenge::Bearer {
                    realm,
                    service,
                    scopes,
                },
                _,
            ) => (self.checked_realm(realm, base)?, service, scopes),
        };
        // Some services read only the first scope, so the challenge's goes first.
        let pull = self.pull_scope();
        let mut scopes: Vec<_> = scopes.split_whitespace().collect();
        if !scopes.contains(&pull.as_str()) {
            scopes.push(&pull);
        }
        let scopes = scopes.join(" ");
        let mut response = self.ask_for_token(&realm, service, &scopes, &credential)?;
        // A login of the user's that has run out must not bar a public image.
        if is_own && !matches!(credential, Credential::None) && response.status.is_client_error() {
            response = self.ask_for_token(&realm, service, &scopes, &Credential::None)?;
        }
        if response.is_denied() {
            return Err(self.denied(&response));
        }
        bearer_of(response).map(Some)
    }

    fn pull_scope(self) -> String {
        format!("repository:{}:pull", self.repository.path)
    }

    fn checked_realm(self, realm: &str, named_by: &Url) -> Result<Url> {
        let (http, realm) = (self.session.http(), parse_url(realm)?);
        if !http.is_safe(&realm) || !http.may_lead(named_by, &realm) {
            bail!(
                "the registry's login service, {}, has no TLS",
                realm.authority()
            );
        }
        Ok(realm)
    }

    fn ask_for_token(
        self,
        realm: &Url,
        service: &str,
        scopes: &str,
        credential: &Credential,
    ) -> Result<Response> {
        let mut request = Request {
            max_bytes: MAX_JSON_BYTES,
            ..Request::get(realm.clone())
        };
        // A form has all scopes in one field, and a query has one in each.
        let scopes = match credential {
            Credential::Identity(_) => vec![scopes],
            _ => scopes.split_whitespace().collect(),
        };
        let fields = scopes.into_iter().map(|scope| ("scope", scope));
        request
            .url
            .query_pairs_mut()
            .extend_pairs(fields)
            .append_pair("service", service);
        match credential {
            Credential::Basic(value) => {
                request.authorization = Some(Authorization(value.clone(), realm.clone()))
            }
            Credential::Identity(token) => {
                let grant = [
                    ("grant_type", "refresh_token"),
                    ("refresh_token", token),
                    ("client_id", "kubectl-apptemplate"),
                ];
                request.url.query_pairs_mut().extend_pairs(grant);
                request.body = std::mem::replace(&mut request.url, realm.clone())
                    .query()
                    .unwrap_or_default()
                    .into();
                request.headers.push((
                    "Content-Type".into(),
                    "application/x-www-form-urlencoded".into(),
                ));
                request.method = Method::POST;
            }
            Credential::None | Credential::Token(_) => {}
        }
        self.session.http().send(&request)
    }

    pub(super) fn denied(self, response: &Response) -> Diagnostic {
        let (host, status) = (&self.repository.registry, response.status);
        let used = self
            .credential(&[&response.url])
            .map(|found| found.description)
            .unwrap_or_default();
        Diagnostic::new(format!("{host} answered {status} {used}")).with_help(format!(
            "check the name, and log in with `docker login {host}`"
        ))
    }
}

/// The `Authorization` value for the token that a login service sent.
fn bearer_of(response: Response) -> Result<String> {
    let answer: Json = serde_json::from_slice(&response.ok()?.body).unwrap_or_default();
    let token = ["token", "access_token"]
        .into_iter()
        .find_map(|key| answer[key].as_str().filter(|it| !it.is_empty()));
    Ok(format!(
        "Bearer {}",
        token.ok_or("the registry's login service sent no token")?
    ))
}

impl Challenge {
    /// The scope in the answer to a greeting is only an example.
    fn without_scopes(mut self) -> Self {
        if let Self::Bearer { scopes, .. } = &mut self {
            scopes.clear();
        }
        self
    }

    fn of(response: &Response) -> Option<Self> {
        let values = response
            .headers
            .get_all("www-authenticate")
            .iter()
            .filter_map(|value| value.to_str().ok());
        values
            .filter_map(|value| http_auth::parse_challenges(value).ok())
            .flatten()
            .find_map(|challenge| {
                let parameter = |name: &str| {
                    let found = challenge
                        .params
                        .iter()
                        .find(|(key, _)| key.eq_ignore_ascii_case(name));
                    found.map(|(_, value)| value.to_unescaped())
                };
                match challenge.scheme.to_lowercase().as_str() {
                    "basic" => Some(Self::Basic),
                    "bearer" => Some(Self::Bearer {
                        realm: parameter("realm")?,
                        service: parameter("service").unwrap_or_default(),
                        scopes: parameter("scope").unwrap_or_default(),
                    }),
                    _ => None,
                }
            })
    }
}
