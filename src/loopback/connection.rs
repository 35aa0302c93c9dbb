//! One HTTP/1 connection, from either end.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use super::{Headers, Request, Response};

const MAX_HEAD_BYTES: u64 = 1 << 20;
const MAX_FIELDS: usize = 256;

pub trait Stream: Read + Write + Send {}
impl<S: Read + Write + Send> Stream for S {}

pub struct Connection {
    /// The bytes themselves, for tunnels and for bodies that are too large to keep.
    pub wire: BufReader<Box<dyn Stream>>,
}

impl Connection {
    pub fn over(stream: impl Stream + 'static) -> Self {
        Self { wire: BufReader::new(Box::new(stream)) }
    }

    /// Connects. Any one read or write fails once it has taken `patience`.
    pub fn open(address: SocketAddr, patience: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(&address, patience)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(patience))?;
        stream.set_write_timeout(Some(patience))?;
        Ok(Self::over(stream))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.wire.get_mut().write_all(bytes.as_ref())?;
        self.wire.get_mut().flush()
    }

    pub fn exchange(&mut self, request: &Request) -> io::Result<Response> {
        self.write(request.to_bytes())?;
        if request.method == "HEAD" { self.read_response_head() } else { self.read_response() }
    }

    pub fn respond(&mut self, request: &Request, response: &Response) -> io::Result<()> {
        self.write(response.to_bytes(request.method != "HEAD"))
    }

    pub fn read_request_head(&mut self) -> io::Result<Request> {
        let head = self.read_head()?;
        let mut fields = [httparse::EMPTY_HEADER; MAX_FIELDS];
        let mut parsed = httparse::Request::new(&mut fields);
        parsed.parse(&head).map_err(io::Error::other)?;
        Ok(Request {
            method: parsed.method.unwrap_or_default().to_owned(),
            target: parsed.path.unwrap_or_default().to_owned(),
            headers: owned(parsed.headers),
            body: Vec::new(),
        })
    }

    pub fn read_response_head(&mut self) -> io::Result<Response> {
        let head = self.read_head()?;
        let mut fields = [httparse::EMPTY_HEADER; MAX_FIELDS];
        let mut parsed = httparse::Response::new(&mut fields);
        parsed.parse(&head).map_err(io::Error::other)?;
        Ok(Response { status: parsed.code.unwrap_or_default(), headers: owned(parsed.headers), body: Vec::new() })
    }

    pub fn read_response(&mut self) -> io::Result<Response> {
        let mut response = self.read_response_head()?;
        let has_body = !matches!(response.status, ..200 | 204 | 304);
        if has_body && self.copy_body(&response.headers, &mut response.body)?.is_none() {
            self.wire.read_to_end(&mut response.body)?;
        }
        Ok(response)
    }

    /// Copies the body that `headers` announce and returns its length, or `None` where they announce none.
    pub fn copy_body(&mut self, headers: &Headers, sink: &mut impl Write) -> io::Result<Option<u64>> {
        if headers.get("transfer-encoding").is_some() {
            return self.copy_chunks(sink).map(Some);
        }
        let length = headers.get("content-length").map(str::parse).transpose().map_err(io::Error::other)?;
        length.map(|length| self.copy_exactly(length, sink)).transpose()
    }

    fn copy_chunks(&mut self, sink: &mut impl Write) -> io::Result<u64> {
        let mut total = 0;
        loop {
            let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&self.read_line()?) else {
                return Err(io::Error::other("bad chunk size"));
            };
            if size == 0 {
                return self.read_head().map(|_trailers| total);
            }
            total += self.copy_exactly(size, sink)?;
            self.read_line()?;
        }
    }

    fn copy_exactly(&mut self, length: u64, sink: &mut impl Write) -> io::Result<u64> {
        let copied = io::copy(&mut self.wire.by_ref().take(length), sink)?;
        if copied == length { Ok(length) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    /// Reads up to and including the next empty line.
    fn read_head(&mut self) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        while (head.len() as u64) < MAX_HEAD_BYTES {
            let line = self.read_line()?;
            head.extend(&line);
            if line.trim_ascii().is_empty() {
                return Ok(head);
            }
        }
        Err(io::Error::other("header too large"))
    }

    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.wire.by_ref().take(MAX_HEAD_BYTES).read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") { Ok(line) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

fn owned(fields: &[httparse::Header]) -> Headers {
    Headers(fields.iter().map(|field| (field.name.to_owned(), String::from_utf8_lossy(field.value).into())).collect())
}
