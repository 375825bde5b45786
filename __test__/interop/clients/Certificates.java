import java.io.*;
import java.nio.charset.StandardCharsets;
import java.security.cert.*;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;
import org.apache.kafka.common.serialization.*;

/**
 * Reads sets of properties, with blank lines between, and prints a line for each: the name that
 * Kafka gives to a `certificate` under `rules`, or how a round trip with these settings went.
 */
public class Certificates {
    public static void main(String[] args) throws Exception {
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String text : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n\n")) {
            Properties properties = new Properties();
            for (String line : text.split("\n")) properties.put(line.split("=", 2)[0], line.split("=", 2)[1]);
            try {
                out.println(properties.containsKey("rules") ? name(properties) : roundTrip(properties));
            } catch (Exception error) {
                out.println((error.getCause() == null ? error : error.getCause()).getClass().getSimpleName());
            }
        }
    }

    static String name(Properties properties) throws Exception {
        var file = new FileInputStream(properties.getProperty("certificate"));
        var certificate = (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(file);
        return SslPrincipalMapper.fromRules(properties.getProperty("rules"))
            .getName(certificate.getSubjectX500Principal().getName());
    }

    static String roundTrip(Properties properties) throws Exception {
        byte[] value = new byte[200_000];
        new Random(1).nextBytes(value);
        var partition = new TopicPartition("java", 0);
        long offset;
        try (var producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer())) {
            offset = producer.send(new ProducerRecord<>("java", value)).get().offset();
        }
        try (var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, offset);
            var record = consumer.poll(Duration.ofSeconds(60)).iterator().next();
            return Arrays.equals(record.value(), value) ? "read back" : "garbled";
        }
    }
}
