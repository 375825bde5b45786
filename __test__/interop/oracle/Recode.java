import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Scanner;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/**
 * Reads lines of "apiKey Request|Response version 0xBYTES", decodes each with Kafka's own codec,
 * and prints what that codec makes of the message again.
 */
public class Recode {
  public static void main(String[] args) {
    HexFormat hex = HexFormat.of();
    for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
      ApiMessageType api = ApiMessageType.fromApiKey(input.nextShort());
      ApiMessage message = input.next().equals("Request") ? api.newRequest() : api.newResponse();
      short version = input.nextShort();
      byte[] bytes = hex.parseHex(input.next().substring(2));
      message.read(new ByteBufferAccessor(ByteBuffer.wrap(bytes)), version);

      // Kafka would carry a tag that it does not know through unchanged.
      message.unknownTaggedFields().clear();
      ObjectSerializationCache cache = new ObjectSerializationCache();
      ByteBuffer output = ByteBuffer.allocate(message.size(cache, version));
      message.write(new ByteBufferAccessor(output), cache, version);
      System.out.println("0x" + hex.formatHex(output.array()));
    }
  }
}
