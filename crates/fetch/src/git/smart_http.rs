//! Lets gix speak git's HTTP protocol through our own client.

use std::cell::{OnceCell, RefCell};
use std::io::{self, BufRead, Cursor, Read, Write};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::Arc;

use base::{Result, bail};
use bytes::Bytes;
use gix::protocol::transport::client::blocking_io::http::{
    GetResponse, Http, PostBodyDataKind, PostResponse,
};
use reqwest::{Method, StatusCode, Url};

use super::remote::Remote;
use crate::http::{Authorization, Client, Request, Response, parse_url};
use crate::login;

pub struct SmartHttp<'a> {
    remote: &'a Remote<'a>,
    http: Arc<Client>,
    home: Url,
    /// The URL's, if it has no password.
    lone_user: Option<String>,
    /// From the user's git configuration.
    extra_headers: Vec<(String, String)>,
    /// From the Secret, or from the URL.
    given_login: Option<Authorization>,
    /// Where the first request was redirected to.
    moved: Option<String>,
}

/// gix takes the readers of a response before it writes the request, so the first read sends it.
struct Exchange<'a> {
    remote: &'a Remote<'a>,
    http: Arc<Client>,
    request: RefCell<Request>,
    response: OnceCell<Option<Response>>,
}

pub struct RequestBody<'a>(Rc<Exchange<'a>>);

pub struct ResponsePart<'a> {
    exchange: Rc<Exchange<'a>>,
    part: fn(&Response) -> Bytes,
    content: Option<Cursor<Bytes>>,
}

impl<'a> SmartHttp<'a> {
    /// `text` is `url` as it was written.
    pub fn new(remote: &'a Remote<'a>, url: &gix::Url, text: &str) -> Result<Self> {
        let home = parse_url(&login::public(text))?;
        let http = remote.http(&home);
        let secret = remote.session.login;
        let password = secret.get("password").or(url.password().map(str::to_owned));
        let with_user_of_url = url
            .user()
            .zip(password)
            .map(|(user, password)| login::basic(user, &password));
        let given_login = secret
            .basic_or_bearer()
            .or(with_user_of_url)
            .map(|value| Authorization(value, home.clone()));
        if given_login.is_some() && !http.is_safe(&home) {
            bail!("a password for git is sent only over HTTPS");
        }
        let mut extra_headers = Vec::new();
        if given_login.is_none() && http.guards_own_login(&home) {
            extra_headers = remote.own_config().extra_headers(&home);
        }
        Ok(Self {
            remote,
            http,
            home,
            lone_user: url.user().map(str::to_owned),
            extra_headers,
            given_login,
            moved: None,
        })
    }

    fn request(
        &self,
        url: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Request> {
        let header = |line: &str| {
            line.split_once(": ")
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        let url = parse_url(url)?;
        let is_at_home = url.origin() == self.home.origin();
        Ok(Request {
            private_headers: if is_at_home {
                self.extra_headers.clone()
            } else {
                Vec::new()
            },
            headers: headers
                .into_iter()
                .filter_map(|line| header(line.as_ref()))
                .collect(),
            authorization: self
                .given_login
                .as_ref()
                .or(self.remote.accepted_login.get())
                .cloned(),
            ..Request::get(url)
        })
    }

    /// If the server asks for a login, it gets that of the user's git, or else the URL's user, which may be a token.
    fn first_response(&self, mut request: Request) -> Result<Response> {
        let (http, home, user) = (&self.http, &self.home, self.lone_user.as_deref());
        let mut response = http.send(&request)?;
        if response.status != StatusCode::UNAUTHORIZED || request.authorization.is_some() {
            return response.ok();
        }
        let own = http.guards_own_login(home).then(|| own_login(home, user));
        let as_token = user
            .filter(|_| http.is_safe(home))
            .map(|user| login::basic(user, ""));
        for value in own.flatten().into_iter().chain(as_token) {
            let login = Authorization(value, home.clone());
            request.authorization = Some(login.clone());
            response = http.send(&request)?;
            if response.status != StatusCode::UNAUTHORIZED {
                self.remote.accepted_login.get_or_init(|| login);
                break;
            }
        }
        response.ok()
    }

    fn noted<T>(&self, result: Result<T>) -> gix::Result<T> {
        result.map_err(|error| {
            self.remote.fault.replace(Some(error));
            gix::Error::from_error(io::Error::other("the request failed"))
        })
    }
}

/// What the user's git would use, if git is installed and has one without asking.
fn own_login(home: &Url, user: Option<&str>) -> Option<String> {
    let user = match user {
        // A line end would let the URL name another host to the helper.
        Some(user) if user.contains(char::is_control) => return None,
        Some(user) => format!("username={user}\n"),
        None => String::new(),
    };
    let mut command = Command::new("git");
    command.args([
        "-c",
        "credential.interactive=false",
        "-c",
        "core.askPass=",
        "credential",
        "fill",
    ]);
    command
        .env("GIT_TERMINAL_PROMPT", "0")
        .env_remove("GIT_ASKPASS")
        .env_remove("SSH_ASKPASS");
    let mut git = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let asked = writeln!(git.stdin.take()?, "url={home}\n{user}");
    let answer = String::from_utf8(
        git.wait_with_output()
            .ok()
            .filter(|_| asked.is_ok())?
            .stdout,
    )
    .ok()?;
    let field = |name| answer.lines().find_map(|line| line.strip_prefix(name));
    Some(login::basic(field("username=")?, field("password=")?))
}

impl<'a> Http for SmartHttp<'a> {
    type Headers = ResponsePart<'a>;
    type ResponseBody = ResponsePart<'a>;
    type PostBody = RequestBody<'a>;

    fn get(
        &mut self,
        url: &str,
        _: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> gix::Result<GetResponse<Self::Headers, Self::ResponseBody>> {
        let request = self.noted(self.request(url, headers))?;
        let response = self.noted(self.first_response(request.clone()))?;
        self.moved = response
            .url
            .as_str()
            .rsplit_once("/info/refs")
            .map(|(base, _)| base.to_owned());
        Ok(Exchange {
            remote: self.remote,
            http: self.http.clone(),
            request: request.into(),
            response: Some(response).into(),
        }
        .split()
        .into())
    }

    fn post(
        &mut self,
        url: &str,
        _: &str,
        headers: impl IntoIterator<Item = impl AsRef<str>>,
        _: PostBodyDataKind,
    ) -> gix::Result<PostResponse<Self::Headers, Self::ResponseBody, Self::PostBody>> {
        let request = Request {
            method: Method::POST,
            ..self.noted(self.request(url, headers))?
        };
        Ok(Exchange {
            remote: self.remote,
            http: self.http.clone(),
            request: request.into(),
            response: OnceCell::new(),
        }
        .split())
    }

    fn configure(&mut self, _: &dyn std::any::Any) -> gix::Result<()> {
        Ok(())
    }

    fn redirected_base_url(&self) -> Option<String> {
        self.moved.clone()
    }
}

impl<'a> Exchange<'a> {
    fn split(self) -> PostResponse<ResponsePart<'a>, ResponsePart<'a>, RequestBody<'a>> {
        let exchange = Rc::new(self);
        let part = |part| ResponsePart {
            exchange: exchange.clone(),
            part,
            content: None,
        };
        PostResponse {
            headers: part(|response| {
                format!("Content-Type: {}\n", response.header("content-type")).into()
            }),
            body: part(|response| response.body.clone()),
            post_body: RequestBody(exchange),
        }
    }

    fn response(&self) -> io::Result<&Response> {
        let send = || {
            let response = self
                .http
                .send(&self.request.borrow())
                .and_then(Response::ok);
            response
                .map_err(|error| self.remote.fault.replace(Some(error)))
                .ok()
        };
        self.response
            .get_or_init(send)
            .as_ref()
            .ok_or_else(|| io::Error::other("the request failed"))
    }
}

impl Write for RequestBody<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.request.borrow_mut().body.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ResponsePart<'_> {
    fn content(&mut self) -> io::Result<&mut Cursor<Bytes>> {
        let response = self.exchange.response()?;
        Ok(self
            .content
            .get_or_insert_with(|| Cursor::new((self.part)(response))))
    }
}

impl Read for ResponsePart<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content()?.read(buffer)
    }
}

impl BufRead for ResponsePart<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.content()?.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.content
            .iter_mut()
            .for_each(|content| content.consume(count));
    }
}
