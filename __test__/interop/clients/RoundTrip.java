import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Arguments: a broker, then codecs. For each codec, creates a topic of that name, produces the
 * records on standard input to it, and prints what a consumer reads back, after topic and offset.
 * A record is a line: timestamp, key, value, then each header's key and value. Bytes are "0x" and
 * hexadecimal digits, or "null".
 */
public class RoundTrip {
  public static void main(String[] args) throws Exception {
    String broker = args[0];
    List<String> lines = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker))) {
      for (String codec : List.of(args).subList(1, args.length)) {
        admin.createTopics(List.of(new NewTopic(codec, 1, (short) 1))).all().get();
        produce(broker, codec, lines);
        consume(broker, new TopicPartition(codec, 0));
      }
    }
  }

  private static void produce(String broker, String codec, List<String> lines) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", broker, "compression.type", codec);
    var serializer = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(config, serializer, serializer)) {
      List<Future<?>> acknowledgements = new ArrayList<>();
      for (String line : lines) acknowledgements.add(producer.send(parse(codec, line.split(" "))));
      for (Future<?> acknowledgement : acknowledgements) acknowledgement.get();
    }
  }

  private static void consume(String broker, TopicPartition partition) {
    // Small fetches, so that the consumer needs many and its fetch session is used.
    Map<String, Object> config =
        Map.of("bootstrap.servers", broker, "max.partition.fetch.bytes", 20_000, "fetch.max.wait.ms", 50);
    var deserializer = new ByteArrayDeserializer();
    try (var consumer = new KafkaConsumer<>(config, deserializer, deserializer)) {
      consumer.assign(List.of(partition));
      consumer.seekToBeginning(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) System.out.println(format(record));
      }
    }
  }

  private static ProducerRecord<byte[], byte[]> parse(String topic, String[] words) {
    var record = new ProducerRecord<>(topic, 0, Long.valueOf(words[0]), bytes(words[1]), bytes(words[2]));
    for (int at = 3; at < words.length; at += 2) record.headers().add(words[at], bytes(words[at + 1]));
    return record;
  }

  private static String format(ConsumerRecord<byte[], byte[]> record) {
    List<String> words = new ArrayList<>();
    words.addAll(List.of(record.topic(), "" + record.offset(), "" + record.timestamp()));
    words.addAll(List.of(word(record.key()), word(record.value())));
    for (Header header : record.headers()) words.addAll(List.of(header.key(), word(header.value())));
    return String.join(" ", words);
  }

  private static byte[] bytes(String word) {
    return word.equals("null") ? null : HexFormat.of().parseHex(word.substring(2));
  }

  private static String word(byte[] bytes) {
    return bytes == null ? "null" : "0x" + HexFormat.of().formatHex(bytes);
  }
}
