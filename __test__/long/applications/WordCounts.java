import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Materialized;

/**
 * Counts the words of the topic "sentences", and writes every new count to "counts". Arguments: the
 * brokers, and a folder for the state.
 */
public class WordCounts {
  public static void main(String[] args) {
    var builder = new StreamsBuilder();
    builder.<String, String>stream("sentences")
        .flatMapValues(sentence -> List.of(sentence.split(" ")))
        .groupBy((key, word) -> word)
        .count(Materialized.as("counts"))
        .toStream()
        .mapValues(count -> count.toString())
        .to("counts");

    var config =
        Map.of(
            "application.id", "words",
            "bootstrap.servers", args[0],
            "state.dir", args[1],
            "processing.guarantee", "exactly_once_v2",
            "default.key.serde", Serdes.StringSerde.class,
            "default.value.serde", Serdes.StringSerde.class,
            "num.stream.threads", 2,
            "replication.factor", 3,
            // A cache would merge counts, and could hide a repeated one.
            "statestore.cache.max.bytes", 0,
            "consumer.session.timeout.ms", 10_000);
    var streams = new KafkaStreams(builder.build(), new StreamsConfig(config));
    streams.setStateListener(
        (state, before) -> {
          if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
        });
    streams.start();
  }
}
