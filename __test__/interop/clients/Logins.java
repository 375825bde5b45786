import java.io.StringReader;
import java.util.*;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Reads sets of client properties, with blank lines between. With each, it produces until the login
 * has been renewed, and prints that, or why it failed.
 */
public class Logins {
    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (String text : new String(System.in.readAllBytes()).split("\n\n")) {
            Properties properties = new Properties();
            properties.load(new StringReader(text));
            threads.add(new Thread(() -> System.out.println(properties.get("client.id") + ": " + run(properties))));
        }
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
    }

    static String run(Properties properties) {
        try (var producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
            while (metric(producer, "successful-reauthentication-total") == 0) {
                producer.send(new ProducerRecord<>("java", "hello")).get();
                Thread.sleep(100);
            }
            return "renewed";
        } catch (ExecutionException | InterruptedException error) {
            return String.valueOf(error.getCause());
        }
    }

    static double metric(Producer<?, ?> producer, String name) {
        return producer.metrics().entrySet().stream()
            .filter(entry -> entry.getKey().name().equals(name))
            .mapToDouble(entry -> (Double) entry.getValue().metricValue())
            .sum();
    }
}
