"""librdkafka beside Clients.java: an idempotent producer, first-generation transactions and a group.

Usage: clients.py SERVERS SEED PARTITIONS. It prints the events that history.mjs describes. A line of
input ends the writing, and the end of the input ends the program.
"""

import itertools
import json
import os
import random
import sys
import threading
import time

from confluent_kafka import Consumer, KafkaException, Producer

PACE_S = 0.25
PADDING = "x" * 100

servers, seed, partitions = sys.argv[1], sys.argv[2], int(sys.argv[3])
shared = {
    "bootstrap.servers": servers,
    "client.id": "librdkafka",
    "log_level": 0,
    "socket.timeout.ms": 2000,
    "socket.connection.setup.timeout.ms": 2000,
    "reconnect.backoff.max.ms": 1000,
    "topic.metadata.refresh.interval.ms": 3000,
    "metadata.max.age.ms": 900_000,
}
# Odd, since the even ones are Java's.
values = itertools.count(1, 2)
output = threading.Lock()
is_ending = threading.Event()


def emit(kind, **fields):
    with output:
        print(json.dumps({"type": kind, **fields}), flush=True)


def send(producer, name, topic, chance, **transaction):
    value, partition = next(values), chance.randrange(partitions)

    def on_delivery(error, message):
        if error is None:
            # A batch that a later one's answer vouches for has no offset.
            emit("ack", value=value, offset=-1 if message.offset() is None else message.offset())
        elif not transaction:
            emit("crash", client=name, error=str(error))

    emit("send", client=name, partition=f"{topic}-{partition}", value=value, **transaction)
    producer.produce(topic, PADDING, value.to_bytes(8, "big"), partition, on_delivery)


def write(name, chance):
    settings = {"enable.idempotence": True, "message.timeout.ms": 0, "request.timeout.ms": 2000}
    producer = Producer({**shared, **settings, "compression.type": "lz4"})
    while not is_ending.wait(PACE_S):
        for _ in range(4):
            send(producer, name, "plain", chance)
        producer.poll(0)
    producer.flush()


def repeat_while_retriable(call):
    while True:
        try:
            return call(10)
        except KafkaException as failure:
            if not failure.args[0].retriable():
                raise


def end(producer, name, transaction, commits):
    producer.flush(10)
    if commits:
        emit("commit", client=name, transaction=transaction)
        try:
            repeat_while_retriable(producer.commit_transaction)
            return emit("committed", client=name, transaction=transaction)
        except KafkaException as failure:
            if not failure.args[0].txn_requires_abort():
                raise
            emit("error", client=name, error=str(failure))
    repeat_while_retriable(producer.abort_transaction)
    return emit("aborted", client=name, transaction=transaction)


def transact(name, chance):
    while True:
        producer = Producer({**shared, "transactional.id": name, "transaction.timeout.ms": 5000})
        try:
            # Also ends whatever the last instance left open.
            repeat_while_retriable(producer.init_transactions)
            while not is_ending.wait(chance.random() * 4 * PACE_S):
                producer.begin_transaction()
                transaction = next(values)
                for _ in range(chance.randint(1, 5)):
                    send(producer, name, "ledger", chance, transaction=transaction)
                end(producer, name, transaction, chance.randrange(5) > 0)
            return
        # The binding raises the latter when a fatal error meets a delivery report.
        except (KafkaException, SystemError) as failure:
            emit("error", client=name, error=str(failure.__cause__ or failure))
            time.sleep(PACE_S)


def consume(name, _chance):
    member = {"client": name, "group": "librdkafka"}
    settings = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 500, "fetch.min.bytes": 100_000}
    commits = {"auto.offset.reset": "earliest", "auto.commit.interval.ms": 500}
    consumer = Consumer({**shared, **settings, **commits, "group.id": "librdkafka"})

    def on_assign(_, assigned):
        emit("assign", **member, partitions=[f"{each.topic}-{each.partition}" for each in assigned])

    consumer.subscribe(["plain", "ledger"], on_assign=on_assign)
    while True:
        # One at a time: a batch could hold records from both sides of a rebalance.
        message = consumer.poll(1)
        if message is None:
            continue
        if message.error() is not None:
            emit("error", client=name, error=str(message.error()))
            continue
        record = {"offsets": [message.offset()], "values": [int.from_bytes(message.key(), "big")]}
        emit("poll", **member, partition=f"{message.topic()}-{message.partition()}", **record)


def start(name, job):
    def run():
        try:
            job(name, random.Random(seed + name))
        except Exception as failure:
            emit("crash", client=name, error=repr(failure))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def finish(_name, _chance):
    is_ending.set()
    for writer in writers:
        writer.join()
    emit("finished")


writers = [start("librdkafka-writer", write), start("librdkafka-transactor", transact)]
start("librdkafka-member", consume)
sys.stdin.readline()
start("librdkafka", finish)
sys.stdin.read()
# A client's destructor would wait for brokers that are gone.
os._exit(0)
