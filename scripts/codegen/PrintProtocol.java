import java.io.IOException;
import java.io.InputStream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Prints Kafka's error codes, the definitions of its APIs and those of the data formats that the
 * arguments name, as JSON with comments.
 */
public class PrintProtocol {
  public static void main(String[] args) throws IOException {
    System.out.println("{ \"errors\": {");
    for (Errors error : Errors.values()) {
      System.out.printf("\"%s\": %d,%n", error.name(), error.code());
    }
    System.out.println("}, \"apis\": {");
    for (ApiKeys api : ApiKeys.values()) {
      System.out.printf("\"%s\": { \"request\":%n", api.name);
      printDefinition(api.name + "Request");
      System.out.printf("%n, \"response\":%n");
      printDefinition(api.name + "Response");
      System.out.printf("%n},%n");
    }
    System.out.println("}, \"formats\": {");
    for (String format : args) {
      System.out.printf("\"%s\":%n", format);
      printDefinition(format);
      System.out.printf("%n,%n");
    }
    System.out.println("} }");
  }

  private static void printDefinition(String message) throws IOException {
    String path = "/common/message/" + message + ".json";
    try (InputStream definition = ApiKeys.class.getResourceAsStream(path)) {
      definition.transferTo(System.out);
    }
  }
}
