import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.server.config.AbstractKafkaConfig;
import org.apache.kafka.server.config.ServerTopicConfigSynonyms;
import org.apache.kafka.storage.internals.log.LogConfig;

/** Prints Kafka's settings as JSON, each with those of the arguments that it takes as a value. */
public class DescribeSettings {
    public static void main(String[] probes) throws Exception {
        Map<String, Object> synonyms = new HashMap<>();
        ServerTopicConfigSynonyms.ALL_TOPIC_CONFIG_SYNONYMS.forEach(
            (name, all) -> synonyms.put(name, all.stream().map(each -> each.name()).toList()));
        System.out.println(new ObjectMapper().writeValueAsString(Map.of(
            "topic", describe(LogConfig.configKeys(), probes),
            "broker", describe(AbstractKafkaConfig.CONFIG_DEF.configKeys(), probes),
            "synonyms", synonyms)));
    }

    static Map<String, Object> describe(Map<String, ConfigDef.ConfigKey> keys, String[] probes) {
        Map<String, Object> settings = new HashMap<>();
        for (ConfigDef.ConfigKey key : keys.values()) {
            if (key.internalConfig) continue;
            boolean hasDefault = key.hasDefault() && key.defaultValue != null;
            String text = hasDefault ? ConfigDef.convertToString(key.defaultValue, key.type) : "";
            List<String> accepted = Arrays.stream(probes).filter(probe -> accepts(key, probe)).toList();
            String kind = key.type.name().toLowerCase(Locale.ROOT);
            settings.put(key.name, Map.of("default", text, "kind", kind, "accepted", accepted));
        }
        return settings;
    }

    static boolean accepts(ConfigDef.ConfigKey key, String text) {
        try {
            Object value = ConfigDef.parseType(key.name, text, key.type);
            if (key.validator != null) key.validator.ensureValid(key.name, value);
            return true;
        } catch (ConfigException refused) {
            return false;
        }
    }
}
