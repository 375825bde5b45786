import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;

/**
 * Runs any number of consumers, and Kafka's group tool, in one JVM. Orders come on standard input
 * and events go to standard output, each a line of JSON. java-consumers.mjs is the other side.
 */
public class Consumers {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final PrintStream EVENTS = System.out;

  public record Order(String verb, int id, String topic, Map<String, Object> config, String[] args) {}

  public static void main(String[] args) throws Exception {
    Map<Integer, Member> members = new HashMap<>();
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Order order = JSON.readValue(line, Order.class);
      switch (order.verb()) {
        case "start" -> members.computeIfAbsent(order.id(), id -> new Member(order)).start();
        case "close" -> members.remove(order.id()).isClosing = true;
        case "tool" -> emit(order.id(), "printed", runTool(order.args()));
        default -> throw new IllegalArgumentException(line);
      }
    }
  }

  private static String runTool(String[] args) {
    var printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true));
    ConsumerGroupCommand.main(args);
    return printed.toString();
  }

  private static void emit(int id, String kind, Object data) {
    EVENTS.println(JSON.valueToTree(Map.of("id", id, "kind", kind, "data", data)));
  }

  /** Commits after each poll that brought records, and before it gives up a partition. */
  private static class Member extends Thread implements ConsumerRebalanceListener {
    volatile boolean isClosing;
    private final Order order;
    private final KafkaConsumer<String, String> consumer;
    private boolean hasUncommitted;

    Member(Order order) {
      this.order = order;
      consumer = new KafkaConsumer<>(order.config(), new StringDeserializer(), new StringDeserializer());
      setDaemon(true);
    }

    @Override
    public void run() {
      try (consumer) {
        consumer.subscribe(List.of(order.topic()), this);
        while (!isClosing) {
          List<String> values = new ArrayList<>();
          for (var record : consumer.poll(Duration.ofMillis(100))) values.add(record.value());
          if (!values.isEmpty()) {
            hasUncommitted = true;
            emit(order.id(), "read", values);
          }
          commit();
        }
      } catch (RuntimeException failure) {
        failure.printStackTrace();
        emit(order.id(), "failed", failure.toString());
      }
      emit(order.id(), "closed", true);
    }

    private void commit() {
      if (!hasUncommitted) return;
      try {
        consumer.commitSync();
        hasUncommitted = false;
      } catch (RebalanceInProgressException | CommitFailedException refusal) {
        // The next poll completes the rebalance. If a record is read twice, the test will see it.
      }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      report("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      commit();
      report("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      report("lost", partitions);
    }

    private void report(String kind, Collection<TopicPartition> partitions) {
      emit(order.id(), kind, partitions.stream().map(TopicPartition::partition).toList());
    }
  }
}
