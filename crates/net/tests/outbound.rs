//! The dialer against plain sockets.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use klamm_net::{Dialer, Frame, PeerEvent, PeerId};
use klamm_runtime::{Doorbell, Supervisor};

const PATIENCE: Duration = Duration::from_secs(60);

struct Rig {
    dialer: Dialer,
    doorbell: Arc<Doorbell>,
    wakes: mpsc::Receiver<()>,
    listener: TcpListener,
}

impl Rig {
    fn new() -> Self {
        let (wake, wakes) = mpsc::channel();
        let doorbell = Arc::new(Doorbell::new(move || _ = wake.send(())));
        let supervisor = Supervisor::new(|message| panic!("{message}"));
        let dialer = Dialer::new(32 << 20, Arc::clone(&doorbell), supervisor);
        Self { dialer, doorbell, wakes, listener: TcpListener::bind("127.0.0.1:0").unwrap() }
    }

    fn dial(&mut self) -> PeerId {
        self.dialer.connect("127.0.0.1".into(), self.listener.local_addr().unwrap().port())
    }

    fn open(&mut self) -> (PeerId, TcpStream) {
        let peer = self.dial();
        assert!(matches!(self.next(), (opened, PeerEvent::Opened) if opened == peer));
        let (remote, _) = self.listener.accept().unwrap();
        remote.set_read_timeout(Some(PATIENCE)).unwrap();
        (peer, remote)
    }

    fn next(&mut self) -> (PeerId, PeerEvent) {
        loop {
            self.doorbell.arm();
            match self.dialer.next_event() {
                Some(event) => return event,
                None => self.wakes.recv_timeout(PATIENCE).unwrap(),
            }
        }
    }

    fn response(&mut self) -> Frame {
        let (_, PeerEvent::Response { frame, .. }) = self.next() else { panic!("no response") };
        frame
    }

    fn close_message(&mut self) -> String {
        let (_, PeerEvent::Closed(closure)) = self.next() else { panic!("it did not close") };
        closure.message
    }
}

fn sized(header: &[u8], body_bytes: usize) -> Vec<u8> {
    let size = ((header.len() + body_bytes) as i32).to_be_bytes();
    let pattern: Vec<u8> = (0..251).collect();
    [&size, header, &pattern.repeat(body_bytes / pattern.len() + 1)[..body_bytes]].concat()
}

fn request(correlation_id: i32, body_bytes: usize) -> Vec<u8> {
    sized(&[[0, 3, 0, 0], correlation_id.to_be_bytes()].concat(), body_bytes)
}

fn response(correlation_id: i32, body_bytes: usize) -> Vec<u8> {
    sized(&correlation_id.to_be_bytes(), body_bytes)
}

#[test]
fn requests_that_outgrow_the_socket_arrive_whole_and_in_order() {
    let mut rig = Rig::new();
    let (peer, mut remote) = rig.open();
    let requests = [request(1, 10), request(2, 20 << 20), request(3, 10), request(4, 1 << 20)];
    requests.iter().for_each(|request| rig.dialer.send(peer, request));
    let sent = requests.concat();
    let mut received = vec![0; sent.len()];
    remote.read_exact(&mut received).unwrap();
    assert!(received == sent);
}

#[test]
fn responses_of_any_size_keep_their_bytes_and_come_before_the_close() {
    let mut rig = Rig::new();
    let (peer, mut remote) = rig.open();
    let sizes = [0, 1, 32 << 10, 5, 9 << 20, 0, 600, 200 << 10, 20 << 20, 3];
    let responses: Vec<_> = (0..).zip(sizes).map(|(id, bytes)| response(id, bytes)).collect();
    (0..sizes.len()).for_each(|id| rig.dialer.send(peer, &request(id as i32, 0)));
    remote.read_exact(&mut vec![0; sizes.len() * request(0, 0).len()]).unwrap();
    let stream = responses.concat();
    let writer = thread::spawn(move || remote.write_all(&stream).unwrap());
    responses.iter().for_each(|sent| assert!(*rig.response() == sent[4..]));
    assert_eq!(rig.close_message(), "it closed the connection");
    writer.join().unwrap();
}

#[test]
fn a_large_response_reuses_the_buffer_of_the_last() {
    let mut rig = Rig::new();
    let (peer, mut remote) = rig.open();
    let mut fetch = |id, bytes| {
        rig.dialer.send(peer, &request(id, 0));
        remote.write_all(&response(id, bytes)).unwrap();
        rig.response().as_ptr()
    };
    assert_eq!(fetch(1, 10 << 20), fetch(2, 9 << 20));
}

#[test]
fn a_peer_that_does_not_read_is_closed_and_holds_up_no_other() {
    let mut rig = Rig::new();
    let ((deaf, _unread), (good, mut remote)) = (rig.open(), rig.open());
    let large = request(1, 1 << 20);
    (0..20).for_each(|_| rig.dialer.send(deaf, &large));
    rig.dialer.send(good, &request(2, 0));
    remote.write_all(&response(2, 0)).unwrap();
    assert_eq!(*rig.response(), 2i32.to_be_bytes());
    (0..80).for_each(|_| rig.dialer.send(deaf, &large));
    assert!(rig.close_message().ends_with("bytes of requests unread"));
}

#[test]
fn a_peer_that_does_not_answer_is_closed() {
    let mut rig = Rig::new();
    let (peer, _remote) = rig.open();
    (0..5000).for_each(|id| rig.dialer.send(peer, &request(id, 0)));
    assert_eq!(rig.close_message(), "it has left 4096 requests unanswered");
}

#[test]
fn connections_are_limited_and_a_closed_one_frees_its_place() {
    let mut rig = Rig::new();
    // A failed dial keeps its place until its event is taken, and needs no descriptor.
    let failing: Vec<_> = (0..1024).map(|_| rig.dialer.connect("\0".into(), 1)).collect();
    rig.dial();
    failing.into_iter().for_each(|peer| rig.dialer.close(peer));
    assert_eq!(rig.close_message(), "this broker has 1024 connections to others already");
    rig.open();
}

#[test]
fn closing_and_dropping_end_the_connections() {
    let mut rig = Rig::new();
    let ((peer, mut closed), (_, mut dropped)) = (rig.open(), rig.open());
    rig.dialer.close(peer);
    assert_eq!(io::copy(&mut closed, &mut io::sink()).unwrap(), 0);
    assert!(rig.dialer.next_event().is_none());
    drop(rig);
    assert_eq!(io::copy(&mut dropped, &mut io::sink()).unwrap(), 0);
}
