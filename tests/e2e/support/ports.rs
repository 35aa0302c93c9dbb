//! Ports for servers that must be told theirs in advance.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use socket2::{Domain, Socket, Type};

/// A loopback address that nothing else will take.
///
/// It lies below the ephemeral range, so no client socket gets it. The UDP port of the same number stays bound
/// until this process ends, which keeps away every other test, in this process or another.
pub fn free_address() -> SocketAddr {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    loop {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, fastrand::u16(20_000..32_000)));
        let probe = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        probe.set_reuse_address(true).unwrap();
        if let (Ok(claim), Ok(())) = (UdpSocket::bind(address), probe.bind(&address.into())) {
            std::mem::forget(claim);
            return address;
        }
    }
}
