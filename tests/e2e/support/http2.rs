//! A blocking HTTP/2 client over TLS.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use crawlgate::loopback::Headers;
use h2::client::{ResponseFuture, SendRequest};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::{Authority, Call, HOST, PATIENCE, Response};

pub struct Http2 {
    sender: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
    runtime: Runtime,
}

impl Http2 {
    pub fn connect(authority: &Authority, address: SocketAddr) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let mut config = authority.client();
        config.alpn_protocols = vec![b"h2".to_vec()];
        let (sender, connection) = runtime.block_on(async {
            let stream = TcpStream::connect(address).await.unwrap();
            let stream = TlsConnector::from(Arc::new(config)).connect(HOST.try_into().unwrap(), stream).await.unwrap();
            h2::client::handshake(stream).await.unwrap()
        });
        Self { sender, connection: runtime.spawn(connection), runtime }
    }

    #[track_caller]
    pub fn send(&self, call: &Call) -> Response {
        self.finish(self.begin(call)).unwrap()
    }

    /// Opens a stream, with Host as its authority. Dropping the result resets the stream.
    pub fn begin(&self, call: &Call) -> ResponseFuture {
        self.open(call, true)
    }

    /// Sends the call's body, but never ends it.
    pub fn begin_unfinished(&self, call: &Call) -> ResponseFuture {
        self.open(call, false)
    }

    fn open(&self, call: &Call, ends: bool) -> ResponseFuture {
        let request = &call.request;
        let uri = format!("https://{}{}", request.header("host").unwrap(), request.target);
        let fields = request.headers.0.iter().filter(|(name, _)| name != "host");
        let head = http::Request::builder().method(request.method.as_str()).uri(uri);
        let head = fields.fold(head, |head, (name, value)| head.header(name, value)).body(()).unwrap();
        let mut sender = self.runtime.block_on(self.sender.clone().ready()).unwrap();
        let (response, mut body) = sender.send_request(head, request.body.is_empty()).unwrap();
        if !request.body.is_empty() {
            body.send_data(request.body.clone().into(), ends).unwrap();
        }
        response
    }

    pub fn finish(&self, stream: ResponseFuture) -> Result<Response, h2::Error> {
        let read = async {
            let (head, mut chunks) = stream.await?.into_parts();
            let mut body = Vec::new();
            while let Some(chunk) = chunks.data().await.transpose()? {
                chunks.flow_control().release_capacity(chunk.len())?;
                body.extend(chunk);
            }
            let fields = head.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
            Ok(Response { status: head.status.as_u16(), headers: Headers(fields.collect()), body })
        };
        self.runtime.block_on(async { timeout(PATIENCE, read).await }).expect("no answer")
    }

    /// How many streams the server allows at once.
    pub fn stream_limit(&self) -> usize {
        self.sender.current_max_send_streams()
    }

    pub fn is_closed(&self) -> bool {
        self.connection.is_finished()
    }
}
