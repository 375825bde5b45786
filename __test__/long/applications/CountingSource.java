import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/**
 * For each name in the setting "keys", a task that writes 1, 2, 3 and so on under that key to the
 * topic "numbers". Only the offset that Connect has stored tells a task where to go on.
 */
public class CountingSource extends SourceConnector {
  private String[] keys;

  @Override
  public void start(Map<String, String> config) {
    keys = config.get("keys").split(",");
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(keys).stream().map(key -> Map.of("key", key)).toList();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return Counter.class;
  }

  @Override
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> config) {
    return ExactlyOnceSupport.SUPPORTED;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef().define("keys", ConfigDef.Type.LIST, ConfigDef.Importance.HIGH, "Keys");
  }

  @Override
  public String version() {
    return "1";
  }

  @Override
  public void stop() {}

  public static class Counter extends SourceTask {
    private static final long PAUSE_MS = 20;
    private String key;
    private long last;

    @Override
    public void start(Map<String, String> config) {
      key = config.get("key");
      var offset = context.offsetStorageReader().offset(Map.of("key", key));
      last = offset == null ? 0 : (Long) offset.get("last");
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(PAUSE_MS);
      return List.of(next(), next(), next());
    }

    private SourceRecord next() {
      var offset = Map.of("last", ++last);
      return new SourceRecord(
          Map.of("key", key), offset, "numbers", Schema.STRING_SCHEMA, key, Schema.INT64_SCHEMA, last);
    }

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void stop() {}
  }
}
