use futures::future::{LocalBoxFuture, ready};
use futures::{FutureExt, TryFutureExt};
use zookeeper_client::{Acls, Client, CreateMode, Error, MultiWriteError, MultiWriter};

pub enum Request {
    Get(String),
    List(String),
    /// Answered when the node is next created, changed or deleted.
    WatchNode(String),
    /// Answered when the node next gains or loses a child.
    WatchChildren(String),
    /// Holds later requests back until the server has caught up with its leader.
    Sync,
    /// Closes the node to all but the user who has logged in, unless that is so already.
    Protect(String),
    /// All of the operations, or none.
    Write(Vec<Operation>),
}

/// A version of `None` matches any. Only the user who has logged in may touch a private node.
pub enum Operation {
    Check { path: String, version: Option<i32> },
    Create { path: String, data: Vec<u8>, ephemeral: bool, private: bool },
    Set { path: String, data: Vec<u8>, version: Option<i32> },
    Delete { path: String, version: Option<i32> },
}

pub enum Answer {
    Done,
    /// `owner` is the session of an ephemeral node, and 0 for any other.
    Node {
        data: Vec<u8>,
        version: i32,
        owner: i64,
    },
    Children(Vec<String>),
    /// Nothing was changed. `index` tells which operation of a write was refused.
    Refused {
        refusal: Refusal,
        index: usize,
    },
}

pub enum Refusal {
    NoNode,
    NodeExists,
    BadVersion,
}

/// Queues the request before it returns. An error means that the session is of no more use.
pub(super) fn send(client: &Client, request: Request) -> LocalBoxFuture<'_, Result<Answer, Error>> {
    let answer = match request {
        Request::Get(path) => client
            .get_data(&path)
            .map_ok(|(data, stat)| Answer::Node {
                data,
                version: stat.version,
                owner: stat.ephemeral_owner,
            })
            .boxed_local(),
        Request::List(path) => client.list_children(&path).map_ok(Answer::Children).boxed_local(),
        Request::WatchNode(path) => client
            .check_and_watch_stat(&path)
            .and_then(|(_, watcher)| watcher.changed().map(|_| Ok(Answer::Done)))
            .boxed_local(),
        Request::WatchChildren(path) => client
            .list_and_watch_children(&path)
            .and_then(|(_, watcher)| watcher.changed().map(|_| Ok(Answer::Done)))
            .boxed_local(),
        Request::Sync => client.sync("/").map_ok(|()| Answer::Done).boxed_local(),
        Request::Protect(path) => protect(client, path),
        Request::Write(operations) => write(client, &operations),
    };
    answer.map(|answer| answer.or_else(|error| refused(error, 0))).boxed_local()
}

/// Reads first, since a write costs the ensemble a sync, and most nodes need none.
fn protect(client: &Client, path: String) -> LocalBoxFuture<'_, Result<Answer, Error>> {
    let answer = client.get_acl(&path).and_then(move |(acls, _)| async move {
        if !matches!(acls.as_slice(), [only] if only.scheme() == "sasl") {
            client.set_acl(&path, &Acls::creator_all(), None).await?;
        }
        Ok(Answer::Done)
    });
    answer.boxed_local()
}

fn write<'a>(
    client: &'a Client,
    operations: &[Operation],
) -> LocalBoxFuture<'a, Result<Answer, Error>> {
    let mut writer = client.new_multi_writer();
    if let Err(error) = operations.iter().try_for_each(|operation| add(&mut writer, operation)) {
        return ready(Err(error)).boxed_local();
    }
    let answer = writer.commit().map(|outcome| match outcome {
        Ok(_) => Ok(Answer::Done),
        Err(MultiWriteError::OperationFailed { index, source }) => refused(source, index),
        Err(MultiWriteError::RequestFailed { source }) => Err(source),
    });
    answer.boxed_local()
}

fn add(writer: &mut MultiWriter, operation: &Operation) -> Result<(), Error> {
    match operation {
        Operation::Check { path, version } => writer.add_check_version(path, version.unwrap_or(-1)),
        Operation::Create { path, data, ephemeral, private } => {
            let mode = if *ephemeral { CreateMode::Ephemeral } else { CreateMode::Persistent };
            let acls = if *private { Acls::creator_all() } else { Acls::anyone_all() };
            writer.add_create(path, data, &mode.with_acls(acls))
        }
        Operation::Set { path, data, version } => writer.add_set_data(path, data, *version),
        Operation::Delete { path, version } => writer.add_delete(path, *version),
    }
}

fn refused(error: Error, index: usize) -> Result<Answer, Error> {
    let refusal = match error {
        Error::NoNode => Refusal::NoNode,
        Error::NodeExists => Refusal::NodeExists,
        Error::BadVersion => Refusal::BadVersion,
        _ => return Err(error),
    };
    Ok(Answer::Refused { refusal, index })
}
