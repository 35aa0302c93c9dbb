//! Bodies that are too large to keep.

use std::io;

use super::{Connection, Site};

const MIB: u64 = 1 << 20;

/// Uploads that much and gets as much back, in one request.
pub fn send_and_fetch_mebibytes(site: &Site, count: u64) {
    let pour =
        move |connection: &mut Connection| (0..count).try_for_each(|_| connection.write(vec![b'x'; MIB as usize]));
    site.origin.take_over("/large", move |request, connection| {
        let received = connection.copy_body(&request.headers, &mut io::sink())?.unwrap();
        connection.write(format!("HTTP/1.1 200 OK\r\nContent-Length: {received}\r\n\r\n"))?;
        pour(connection)
    });
    let mut connection = site.get("/large").method("PUT").with("content-length", count * MIB).begin();
    pour(&mut connection).unwrap();
    let head = connection.read_response_head().unwrap();
    assert_eq!(connection.copy_body(&head.headers, &mut io::sink()).unwrap(), Some(count * MIB));
}
