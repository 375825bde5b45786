import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.*;
import org.apache.kafka.common.serialization.*;

/**
 * Writes, reads and commits at a steady pace, and prints what it asked and was told as the events
 * that history.mjs describes. A line of input ends the writing, and begins the final read.
 *
 * <p>Arguments: bootstrap servers, seed, partitions of each topic, whether to use transactions, and
 * any groups of other programs that the final read must wait for.
 */
public class Clients {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String PLAIN = "plain", LEDGER = "ledger", COPIES = "copies";
  private static final List<String> PROTOCOLS = List.of("classic", "consumer");
  private static final String PADDING = "x".repeat(100);
  private static final int REQUEST_TIMEOUT_MS = 2000;
  private static final int GROUPS_PER_REQUEST = 200;
  private static final int PACE_MS = 250;
  private static final Duration POLL_TIME = Duration.ofMillis(PACE_MS);
  private static final CloseOptions QUICKLY = CloseOptions.timeout(Duration.ofSeconds(1));

  /** Values are even, and rise. Odd ones are librdkafka's. */
  private static final AtomicLong lastValue = new AtomicLong();
  private static final Set<String> markGroups = Collections.synchronizedSet(new HashSet<>());
  private static String servers;
  private static int partitions;
  private static long seed;
  private static volatile boolean isWriting = true, isCopying = true;

  private interface Job {
    void run(String name, Random random) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    servers = args[0];
    seed = Long.parseLong(args[1]);
    partitions = Integer.parseInt(args[2]);
    boolean hasTransactions = Boolean.parseBoolean(args[3]);
    var inputs = hasTransactions ? List.of(PLAIN, LEDGER) : List.of(PLAIN);
    var groups = new HashMap<String, List<String>>();
    for (var group : List.of(args).subList(4, args.length)) groups.put(group, inputs);

    var writers = new ArrayList<>(List.of(start("writer", Clients::write), start("marker", Clients::mark)));
    var copiers = new ArrayList<Thread>();
    start("follower", (name, random) -> follow(name, inputs));
    for (var protocol : PROTOCOLS) groups.put(protocol, inputs);
    for (var twin : List.of("-a", "-b")) {
      for (var protocol : PROTOCOLS) start(protocol + twin, (name, random) -> consume(name, random, protocol, inputs));
      if (!hasTransactions) continue;
      writers.add(start("transactor" + twin, Clients::transact));
      copiers.add(start("copier" + twin, Clients::copy));
      groups.put("copier", List.of(LEDGER));
    }

    var input = new BufferedReader(new InputStreamReader(System.in));
    if (input.readLine() == null) return;
    start("final", (name, random) -> {
      isWriting = false;
      for (var writer : writers) writer.join();
      var ends = readAll(name, inputs);
      try (var admin = Admin.create(config(name))) {
        for (var group : groups.entrySet()) awaitCommits(admin, group.getKey(), group.getValue(), ends);
        isCopying = false;
        for (var copier : copiers) copier.join();
        if (hasTransactions) readAll(name, List.of(COPIES));
        readMarks(admin);
      }
      emit("finished");
    });
    // The input ends with the parent, however that comes about.
    while (input.readLine() != null) {}
  }

  private static Thread start(String name, Job job) {
    var thread = new Thread(() -> {
      try {
        job.run(name, new Random(new SplittableRandom(seed * 31 + name.hashCode()).nextLong()));
      } catch (Throwable failure) {
        emit("crash", "client", name, "error", causesOf(failure));
      }
    });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** An idempotent producer. Its batches are small, so that a backlog has several in flight. */
  private static void write(String name, Random random) throws Exception {
    try (var producer = producer(name, "batch.size", 1024, "delivery.timeout.ms", 600_000, "max.block.ms", 600_000)) {
      while (isWriting) {
        for (int count = 0; count < 4; count++) send(producer, name, null, PLAIN, random.nextInt(partitions), null);
        Thread.sleep(PACE_MS / 3);
      }
    }
  }

  /** Transactions that read the topic which they write, so that they can depend on each other. */
  private static void transact(String name, Random random) throws Exception {
    var consumer = consumer(name);
    consumer.assign(partitionsOf(List.of(LEDGER)));
    while (isWriting) {
      var producer = transactionalProducer(name);
      try {
        while (isWriting) {
          var transaction = begin(producer);
          for (int steps = 1 + random.nextInt(5); steps > 0; steps--) {
            send(producer, name, transaction, LEDGER, random.nextInt(partitions), null);
            if (random.nextInt(3) > 0) continue;
            producer.flush();
            report(consumer.poll(Duration.ofMillis(50)), "client", name, "transaction", transaction);
          }
          // A new instance takes over, and this one goes on as a zombie.
          if (random.nextInt(40) == 0) transactionalProducer(name).close(Duration.ZERO);
          end(producer, name, transaction, random.nextInt(5) > 0);
          Thread.sleep(random.nextInt(3 * PACE_MS));
        }
      } catch (KafkaException | IllegalStateException failure) {
        emit("error", "client", name, "error", causesOf(failure));
      } finally {
        producer.close(Duration.ZERO);
      }
    }
    // Ends whatever the last instance left open.
    transactionalProducer(name).close(Duration.ZERO);
  }

  /** Consume, transform, produce. Each instance picks its protocol, so the group also migrates. */
  private static void copy(String name, Random random) throws Exception {
    while (isCopying) {
      var producer = transactionalProducer(name);
      var consumer = member(name, "copier", PROTOCOLS.get(random.nextInt(2)), List.of(LEDGER));
      try {
        for (int polls = lifetime(random); isCopying && polls-- > 0; Thread.sleep(PACE_MS)) {
          var records = consumer.poll(POLL_TIME);
          if (records.isEmpty()) continue;
          var transaction = begin(producer);
          report(records, "client", name, "group", "copier", "transaction", transaction);
          for (var record : records) send(producer, name, transaction, COPIES, random.nextInt(partitions), record.key());
          producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
          if (end(producer, name, transaction, random.nextInt(8) > 0)) continue;
          // The broker's offsets, not ours: those of the aborted transaction must not count.
          var committed = consumer.committed(records.partitions());
          for (var partition : records.partitions()) {
            consumer.seek(partition, committed.get(partition) == null ? 0 : committed.get(partition).offset());
          }
          reportAssigned(name, "copier", records.partitions());
        }
      } catch (KafkaException | IllegalStateException failure) {
        emit("error", "client", name, "error", causesOf(failure));
      } finally {
        producer.close(Duration.ZERO);
        leave(consumer, name);
      }
    }
    transactionalProducer(name).close(Duration.ZERO);
  }

  /** A member of the group that is named for its protocol. It commits after each poll. */
  private static void consume(String name, Random random, String group, List<String> topics) throws Exception {
    for (;;) {
      var consumer = member(name, group, group, topics);
      try {
        for (int polls = lifetime(random); polls-- > 0; Thread.sleep(PACE_MS)) {
          var records = consumer.poll(POLL_TIME);
          report(records, "client", name, "group", group);
          if (!records.isEmpty()) commit(consumer, group, records.nextOffsets());
        }
      } catch (RebalanceInProgressException | CommitFailedException | UnknownMemberIdException
          | StaleMemberEpochException | FencedMemberEpochException | RetriableException failure) {
        // It has lost its place. The next instance reads again what this one could not commit.
        emit("error", "client", name, "error", causesOf(failure));
      }
      leave(consumer, name);
    }
  }

  private static void commit(Consumer<Long, String> consumer, String group, Map<TopicPartition, OffsetAndMetadata> next) {
    var offsets = new HashMap<String, Long>();
    next.forEach((partition, offset) -> offsets.put(partition.toString(), offset.offset()));
    long startNs = System.nanoTime();
    boolean isAcknowledged = false;
    try {
      consumer.commitSync(next);
      isAcknowledged = true;
    } finally {
      boolean mayLandLate = !isAcknowledged || (System.nanoTime() - startNs) / 1_000_000 >= REQUEST_TIMEOUT_MS / 2;
      emit("offsets", "group", group, "offsets", offsets, "isAcknowledged", isAcknowledged, "mayLandLate", mayLandLate);
    }
  }

  /** Reads up to the high watermark, so it sees any record that is shown and then taken back. */
  private static void follow(String name, List<String> topics) throws Exception {
    var consumer = consumer(name, "isolation.level", "read_uncommitted");
    consumer.assign(partitionsOf(topics));
    for (;; Thread.sleep(PACE_MS / 2)) report(consumer.poll(POLL_TIME), "client", name, "isUncommitted", true);
  }

  /** A group's next commit would hide a lost one, so each of these has a group of its own. */
  private static void mark(String name, Random random) throws Exception {
    try (var admin = Admin.create(config(name))) {
      for (long count = 0; isWriting; count++, Thread.sleep(PACE_MS)) {
        long offset = count;
        var group = "mark-" + offset;
        var offsets = Map.of(new TopicPartition(PLAIN, 0), new OffsetAndMetadata(offset));
        admin.alterConsumerGroupOffsets(group, offsets).all().whenComplete((done, failure) -> {
          if (failure != null) return;
          markGroups.add(group);
          emit("mark", "group", group, "offset", offset);
        });
      }
    }
  }

  private static void readMarks(Admin admin) throws Exception {
    var found = new HashMap<String, Long>();
    for (var rest = markGroups.iterator(); rest.hasNext(); ) {
      var groups = new HashMap<String, ListConsumerGroupOffsetsSpec>();
      while (rest.hasNext() && groups.size() < GROUPS_PER_REQUEST) groups.put(rest.next(), new ListConsumerGroupOffsetsSpec());
      admin.listConsumerGroupOffsets(groups).all().get()
          .forEach((group, offsets) -> offsets.values().forEach(offset -> found.put(group, offset.offset())));
    }
    emit("marks", "offsets", found);
  }

  /**
   * Reads committed records from the start to the high watermark, which a hanging transaction would
   * prevent. Gives the offset after each partition's last record.
   */
  private static Map<TopicPartition, Long> readAll(String name, List<String> topics) {
    var all = partitionsOf(topics);
    var next = new HashMap<TopicPartition, Long>();
    try (var consumer = consumer(name, "max.poll.records", 5000, "fetch.max.wait.ms", 50);
        var uncommitted = consumer(name, "isolation.level", "read_uncommitted")) {
      var ends = uncommitted.endOffsets(all);
      consumer.assign(all);
      while (all.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        var records = consumer.poll(POLL_TIME);
        report(records, "client", name);
        for (var record : records) next.put(new TopicPartition(record.topic(), record.partition()), record.offset() + 1);
      }
    }
    return next;
  }

  private static void awaitCommits(Admin admin, String group, List<String> topics, Map<TopicPartition, Long> ends)
      throws InterruptedException, ExecutionException {
    for (;; Thread.sleep(PACE_MS)) {
      var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
      var none = new OffsetAndMetadata(0);
      if (partitionsOf(topics).stream().allMatch(p -> committed.getOrDefault(p, none).offset() >= ends.getOrDefault(p, 0L))) return;
    }
  }

  private static void send(Producer<Long, String> producer, String name, Long transaction, String topic, int partition, Long source) {
    long value = lastValue.addAndGet(2);
    emit("send", "client", name, "transaction", transaction, "partition", topic + "-" + partition, "value", value, "source", source);
    producer.send(new ProducerRecord<>(topic, partition, value, PADDING), (stored, failure) -> {
      if (failure == null) emit("ack", "value", value, "offset", stored.offset());
      // A transaction's failure shows at its end.
      else if (transaction == null) emit("crash", "client", name, "error", causesOf(failure));
    });
  }

  private static long begin(Producer<Long, String> producer) {
    producer.beginTransaction();
    return lastValue.addAndGet(2);
  }

  /** Gives whether it has committed. */
  private static boolean end(Producer<Long, String> producer, String name, long transaction, boolean commits) {
    // So that an abort has records to hide.
    producer.flush();
    if (commits) {
      emit("commit", "client", name, "transaction", transaction);
      try {
        repeatAfterTimeouts(producer::commitTransaction);
        emit("committed", "client", name, "transaction", transaction);
        return true;
      } catch (KafkaException failure) {
        // If the abort succeeds, the client has been told that the commit did not.
        emit("error", "client", name, "error", causesOf(failure));
      }
    }
    repeatAfterTimeouts(producer::abortTransaction);
    emit("aborted", "client", name, "transaction", transaction);
    return false;
  }

  private static void repeatAfterTimeouts(Runnable call) {
    for (;;) {
      try {
        call.run();
        return;
      } catch (TimeoutException unknown) {
        // The client allows nothing but the same call.
      }
    }
  }

  private static Producer<Long, String> transactionalProducer(String name) {
    var producer = producer(name, "transactional.id", name, "transaction.timeout.ms", 5000);
    repeatAfterTimeouts(producer::initTransactions);
    return producer;
  }

  private static Producer<Long, String> producer(String name, Object... own) {
    var config = config(name, own);
    config.put("enable.idempotence", true);
    return new KafkaProducer<>(config, new LongSerializer(), new StringSerializer());
  }

  private static Consumer<Long, String> consumer(String name, Object... own) {
    var config = config(name, own);
    config.putIfAbsent("isolation.level", "read_committed");
    config.putAll(Map.of("enable.auto.commit", false, "auto.offset.reset", "earliest"));
    return new KafkaConsumer<>(config, new LongDeserializer(), new StringDeserializer());
  }

  private static Consumer<Long, String> member(String name, String group, String protocol, List<String> topics) {
    var consumer = protocol.equals("classic")
        ? consumer(name, "group.id", group, "max.poll.interval.ms", 15_000, "session.timeout.ms", 4000, "heartbeat.interval.ms", 500)
        : consumer(name, "group.id", group, "max.poll.interval.ms", 15_000, "group.protocol", protocol);
    consumer.subscribe(topics, new ConsumerRebalanceListener() {
      public void onPartitionsRevoked(Collection<TopicPartition> revoked) {}

      public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
        reportAssigned(name, group, assigned);
      }
    });
    return consumer;
  }

  private static void leave(Consumer<Long, String> consumer, String name) {
    try {
      consumer.close(QUICKLY);
    } catch (KafkaException failure) {
      emit("error", "client", name, "error", causesOf(failure));
    }
  }

  /** In polls. Members come and go, so that groups rebalance during the faults too. */
  private static int lifetime(Random random) {
    return 20 + random.nextInt(120);
  }

  private static Map<String, Object> config(String name, Object... own) {
    // By default a client waits half a minute for a frozen broker, and five minutes for fresh metadata.
    var config = mapOf(
        "bootstrap.servers", servers, "client.id", name, "request.timeout.ms", REQUEST_TIMEOUT_MS,
        "socket.connection.setup.timeout.ms", 1000, "socket.connection.setup.timeout.max.ms", 2000,
        "metadata.max.age.ms", 5000, "metric.reporters", "", "enable.metrics.push", false);
    config.putAll(mapOf(own));
    return config;
  }

  private static List<TopicPartition> partitionsOf(List<String> topics) {
    var all = new ArrayList<TopicPartition>();
    for (var topic : topics) for (int index = 0; index < partitions; index++) all.add(new TopicPartition(topic, index));
    return all;
  }

  private static void report(ConsumerRecords<Long, String> records, Object... reader) {
    for (var partition : records.partitions()) {
      var event = mapOf("type", "poll", "partition", partition.toString());
      event.putAll(mapOf(reader));
      event.put("offsets", records.records(partition).stream().map(ConsumerRecord::offset).toList());
      event.put("values", records.records(partition).stream().map(ConsumerRecord::key).toList());
      System.out.println(JSON.valueToTree(event));
    }
  }

  private static void reportAssigned(String name, String group, Collection<TopicPartition> assigned) {
    emit("assign", "client", name, "group", group, "partitions", assigned.stream().map(String::valueOf).toList());
  }

  private static void emit(String type, Object... fields) {
    var event = mapOf("type", type);
    event.putAll(mapOf(fields));
    System.out.println(JSON.valueToTree(event));
  }

  private static String causesOf(Throwable failure) {
    return failure + (failure.getCause() == null ? "" : " <- " + causesOf(failure.getCause()));
  }

  /** Takes names and values in turn, and leaves out nulls. */
  private static Map<String, Object> mapOf(Object... pairs) {
    var map = new LinkedHashMap<String, Object>();
    for (int at = 0; at < pairs.length; at += 2) if (pairs[at + 1] != null) map.put((String) pairs[at], pairs[at + 1]);
    return map;
  }
}
