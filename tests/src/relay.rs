//! A relay between engines and PostgreSQL, at which a test can watch or stop what they send.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// Gives a URL that leads to the same database, unencrypted. `passes` sees each message of a client before the server
/// does. Once it says no, the server hears no more on that connection, not even that the client has gone.
pub fn relay(url: &str, passes: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> String {
    let server = url.split_once('@').unwrap().1.split('/').next().unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let relayed = url.replace(&server, &listener.local_addr().unwrap().to_string());
    let passes = Arc::new(passes);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (Ok(server), passes) = (TcpStream::connect(&server), Arc::clone(&passes)) else { continue };
            thread::spawn(move || serve(&client, &server, &*passes));
        }
    });
    format!("{relayed}{}sslmode=disable", if url.contains('?') { '&' } else { '?' })
}

/// Whether a message holds this SQL.
pub fn says(message: &[u8], sql: &str) -> bool {
    String::from_utf8_lossy(message).contains(sql)
}

fn serve(client: &TcpStream, server: &TcpStream, passes: &dyn Fn(&[u8]) -> bool) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*server, &mut &*client);
            let _ = client.shutdown(Shutdown::Both);
        });
        forward(client, server, passes).or_else(|_| server.shutdown(Shutdown::Both))
    })
}

fn forward(mut client: &TcpStream, mut server: &TcpStream, passes: &dyn Fn(&[u8]) -> bool) -> io::Result<()> {
    // A message is a letter for its kind, its length and the rest. The first has no letter.
    let mut header = 4;
    loop {
        let mut message = vec![0; header];
        client.read_exact(&mut message)?;
        let length = u32::from_be_bytes(*message.last_chunk().unwrap()) as usize;
        message.resize(header + length - 4, 0);
        client.read_exact(&mut message[header..])?;
        if !passes(&message) {
            return Ok(());
        }
        server.write_all(&message)?;
        header = 5;
    }
}
