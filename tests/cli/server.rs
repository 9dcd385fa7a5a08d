//! An HTTP server on loopback that misbehaves as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use sha2::{Digest, Sha256};

pub struct Server {
    pub address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    /// The request line, the headers and the body.
    pub text: String,
    pub path: String,
    /// How often this path was asked for before.
    pub earlier: usize,
}

pub enum Reply {
    Body(Vec<u8>),
    /// With one more header.
    Labelled(Vec<u8>, String),
    /// With a link to the next.
    Page(Vec<u8>, &'static str),
    /// With one more header.
    Status(u16, String),
    /// Half of this body is sent, and the connection closed.
    Cut(Vec<u8>),
    /// Half of this body is sent, and then nothing.
    Stall(Vec<u8>),
}

pub type Script = fn(&Request) -> Reply;

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.text
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Reply {
    pub fn status(code: u16) -> Self {
        Self::Status(code, "server: test".into())
    }

    pub fn redirect(url: &str) -> Self {
        Self::Status(307, format!("location: {url}"))
    }
}

impl Server {
    pub fn start(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            requests: Arc::default(),
        };
        let (requests, reply) = (server.requests.clone(), Arc::new(reply));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, reply) = (requests.clone(), reply.clone());
                thread::spawn(move || serve(stream, &requests, &*reply));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count(&self, part_of_path: &str) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.path.contains(part_of_path))
            .count()
    }
}

fn serve(
    mut stream: TcpStream,
    requests: &Mutex<Vec<Request>>,
    reply: &dyn Fn(&Request) -> Reply,
) -> Option<()> {
    let (mut reader, mut text) = (BufReader::new(stream.try_clone().ok()?), String::new());
    while reader.read_line(&mut text).ok()? > 2 {}
    let mut request = Request {
        path: text.split(' ').nth(1)?.to_owned(),
        text,
        earlier: 0,
    };
    let length = request
        .header("content-length")
        .map_or(0, |length| length.parse().unwrap());
    reader
        .by_ref()
        .take(length)
        .read_to_string(&mut request.text)
        .ok()?;
    {
        let mut requests = requests.lock().unwrap();
        request.earlier = requests
            .iter()
            .filter(|earlier| earlier.path == request.path)
            .count();
        requests.push(request.clone());
    }
    let reply = reply(&request);
    let (status, header, body, sent) = match &reply {
        Reply::Status(status, header) => (*status, header.clone(), &[][..], 0),
        Reply::Page(body, next) => (
            200,
            format!("link: <{next}>; rel=next"),
            &body[..],
            body.len(),
        ),
        Reply::Labelled(body, header) => (200, header.clone(), &body[..], body.len()),
        Reply::Body(body) => (200, "server: test".into(), &body[..], body.len()),
        Reply::Cut(body) | Reply::Stall(body) => {
            (200, "server: test".into(), &body[..], body.len() / 2)
        }
    };
    let length = if header.starts_with("content-length") {
        String::new()
    } else {
        format!("content-length: {}\r\n", body.len())
    };
    write!(
        stream,
        "HTTP/1.1 {status} Test\r\nconnection: close\r\n{length}{header}\r\n\r\n"
    )
    .ok()?;
    if request.text.starts_with("HEAD ") {
        return Some(());
    }
    stream.write_all(&body[..sent]).ok()?;
    if matches!(reply, Reply::Stall(_)) {
        reader.read_to_end(&mut Vec::new()).ok()?;
    }
    Some(())
}

pub fn digest(bytes: &[u8]) -> String {
    format!(
        "sha256:{}",
        data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
    )
}
