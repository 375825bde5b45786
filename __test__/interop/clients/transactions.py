"""Takes librdkafka through one scenario of transactions, and prints what it saw as JSON.

Usage: transactions.py ADDRESS SCENARIO NAME, where NAME is a topic, a group and a transactional id.
"""

import json
import sys

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
    admin,
)

TIMEOUT_S = 30

address, scenario, name = sys.argv[1:]
shared = {"bootstrap.servers": address, "log_level": 0, "retry.backoff.ms": 10}


def start_producer(settings=None):
    producer = Producer({**shared, "transactional.id": name, "linger.ms": 0, **(settings or {})})
    producer.init_transactions(TIMEOUT_S)
    return producer


def begin(producer, *values):
    producer.begin_transaction()
    # Otherwise librdkafka learns of the topic only at its next scan, a second later.
    producer.list_topics(name, TIMEOUT_S)
    for value in values:
        producer.produce(name, value, partition=0)
    producer.flush(TIMEOUT_S)


def start_consumer():
    settings = {"enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
    return Consumer({**shared, **settings, "group.id": name, "auto.offset.reset": "earliest"})


def read_until(consumer, last):
    """librdkafka reads with read_committed by default."""
    values = []
    while last not in values:
        message = consumer.poll(TIMEOUT_S)
        if message is None:
            raise TimeoutError(f"Read only {values}")
        if message.error() is None:
            values.append(message.value().decode())
        elif message.error().code() != KafkaError._PARTITION_EOF:
            raise KafkaException(message.error())
    return values


def read_alone(last):
    consumer = start_consumer()
    consumer.assign([TopicPartition(name, 0, 0)])
    return read_until(consumer, last)


def failure_of(step):
    try:
        step()
    except KafkaException as exception:
        error = exception.args[0]
        return {"error": error.name(), "isFatal": error.fatal()}
    return None


def commits():
    producer = start_producer()
    for values, end in [
        (["one", "two"], producer.commit_transaction),
        (["aborted"], producer.abort_transaction),
        ([], producer.commit_transaction),
        (["three"], producer.commit_transaction),
    ]:
        begin(producer, *values)
        end(TIMEOUT_S)
    return read_alone("three")


def offsets():
    producer = start_producer()
    begin(producer, "one", "two")
    producer.commit_transaction(TIMEOUT_S)
    consumer = start_consumer()
    consumer.subscribe([name])
    read_until(consumer, "two")
    committed = []
    for offset, end in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        begin(producer)
        position = [TopicPartition(name, 0, offset)]
        producer.send_offsets_to_transaction(position, consumer.consumer_group_metadata(), TIMEOUT_S)
        end(TIMEOUT_S)
        committed.append(consumer.committed([TopicPartition(name, 0)], TIMEOUT_S)[0].offset)
    consumer.close()
    return committed


def fencing():
    older = start_producer()
    begin(older, "lost")
    newer = start_producer()
    failure = failure_of(lambda: older.commit_transaction(TIMEOUT_S))
    begin(newer, "kept")
    newer.commit_transaction(TIMEOUT_S)
    return {**failure, "values": read_alone("kept")}


def timeout():
    return failure_of(lambda: start_producer({"transaction.timeout.ms": 3_600_000}))


client = admin.AdminClient(shared)
client.create_topics([admin.NewTopic(name, 1, 1)])[name].result()
print(json.dumps(globals()[scenario]()))
