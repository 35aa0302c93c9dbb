//! HTTP/1 messages that keep their header fields exactly as they were written.

/// Header fields in wire order, repeats included. Names compare in any letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headers(pub Vec<(String, String)>);

impl Headers {
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    /// Replaces every field of that name. An empty value only removes them.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.retain(|(key, _)| !key.eq_ignore_ascii_case(name));
        let value = value.to_string();
        if !value.is_empty() {
            self.0.push((name.to_owned(), value));
        }
    }

    fn encode(&self, first_line: String, body: &[u8]) -> Vec<u8> {
        let fields: String = self.0.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        [format!("{first_line}\r\n{fields}\r\n").as_bytes(), body].concat()
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Request {
    pub fn get(target: &str) -> Self {
        Self { method: "GET".into(), target: target.into(), headers: Headers::default(), body: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.headers.encode(format!("{} {} HTTP/1.1", self.method, self.target), &self.body)
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Response {
    /// An HTML response with its Content-Length.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        let length = body.len();
        Self { status, headers: Headers::default(), body }
            .with("content-type", "text/html")
            .with("content-length", length)
    }

    /// A 200 response of plain text.
    pub fn plain(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, body).with("content-type", "text/plain")
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub(super) fn to_bytes(&self, with_body: bool) -> Vec<u8> {
        let reason = http::StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        let first_line = format!("HTTP/1.1 {} {}", self.status, reason.unwrap_or("Unknown"));
        self.headers.encode(first_line, if with_body { &self.body } else { &[] })
    }
}
