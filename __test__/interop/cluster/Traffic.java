import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Writes, consumes and commits until its input ends, and reports what the brokers answer as lines
 * of JSON. traffic.mjs judges them. Arguments: bootstrap servers, topic, count of partitions.
 */
public class Traffic {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String PADDING = "x".repeat(200);
  private static final int WRITE_INTERVAL_MS = 10;
  private static final int MARK_INTERVAL_MS = 100;

  private static String servers;
  private static String topic;
  private static int partitions;
  private static volatile boolean isEnding;

  private interface Job {
    void run() throws Exception;
  }

  public static void main(String[] args) throws Exception {
    servers = args[0];
    topic = args[1];
    partitions = Integer.parseInt(args[2]);
    start(Traffic::write);
    start(Traffic::mark);
    start(() -> consume("classic"));
    start(() -> consume("consumer"));
    System.in.read();
    isEnding = true;
    System.in.readAllBytes();
  }

  private static void start(Job job) {
    var thread = new Thread(() -> {
      try {
        job.run();
      } catch (Exception failure) {
        emit("failed", failure.toString());
      }
    });
    thread.setDaemon(true);
    thread.start();
  }

  private static void emit(String kind, Object... data) {
    System.out.println(JSON.valueToTree(Map.of("id", 0, "kind", kind, "data", data)));
  }

  private static Map<String, Object> config(Map<String, Object> own) {
    var config = new HashMap<>(own);
    config.put("bootstrap.servers", servers);
    // By default a client waits half a minute for a frozen broker.
    config.put("request.timeout.ms", 2000);
    config.put("socket.connection.setup.timeout.ms", 1000);
    config.put("socket.connection.setup.timeout.max.ms", 2000);
    return config;
  }

  /** The key of a partition's nth record is n, so every key must equal its offset. */
  private static void write() throws Exception {
    // Small batches, so that a backlog has several of a partition in flight.
    var config = config(Map.of(
        "enable.idempotence", true, "acks", "all", "batch.size", 4096, "delivery.timeout.ms", 600_000));
    long count = 0;
    try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      for (; !isEnding; count++) {
        long key = count;
        for (int partition = 0; partition < partitions; partition++) {
          producer.send(new ProducerRecord<>(topic, partition, "" + key, PADDING), (stored, failure) -> {
            if (failure != null) emit("failed", failure.toString());
            else emit("acknowledged", stored.partition(), key, stored.offset());
          });
        }
        emit("sent", count + 1);
        Thread.sleep(WRITE_INTERVAL_MS);
      }
    }
    emit("ended");
  }

  /** The only member of the group that is named for its protocol. It commits after each poll. */
  private static void consume(String protocol) {
    var config = config(Map.of(
        "group.id", protocol, "group.protocol", protocol, "enable.auto.commit", false,
        "auto.offset.reset", "earliest"));
    var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(topic));
    Map<TopicPartition, OffsetAndMetadata> uncommitted = new HashMap<>();
    for (;;) {
      var records = consumer.poll(Duration.ofMillis(100));
      for (var partition : records.partitions()) {
        var read = records.records(partition).stream()
            .map(record -> List.of(Long.parseLong(record.key()), record.offset()));
        emit("read", protocol, partition.partition(), read.toList());
      }
      uncommitted.putAll(records.nextOffsets());
      if (uncommitted.isEmpty()) continue;
      try {
        consumer.commitSync(uncommitted);
        uncommitted.forEach((partition, next) -> emit("committed", protocol, partition.partition(), next.offset()));
        uncommitted.clear();
      } catch (RebalanceInProgressException | CommitFailedException | RetriableException refusal) {
        // The next poll joins the group again.
      }
    }
  }

  /** A group's next commit would hide a lost one, so each of these has a group of its own. */
  private static void mark() throws Exception {
    try (var admin = Admin.create(config(Map.of()))) {
      for (long mark = 0; !isEnding; mark++) {
        var offsets = Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(mark));
        long sent = mark;
        admin.alterConsumerGroupOffsets("mark-" + mark, offsets).all().thenApply(done -> {
          emit("marked", sent);
          return done;
        });
        Thread.sleep(MARK_INTERVAL_MS);
      }
    }
  }
}
