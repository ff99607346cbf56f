// Reads IPC with Arrow's Java library, and prints its rows as JSON or writes it again.
//
//     java Relay stream|file INPUT [OUTPUT none|lz4|zstd]
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.compression.CompressionCodec;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.compression.NoCompressionCodec;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.ipc.message.IpcOption;

public class Relay {
  static final CompressionCodec.Factory FACTORY = CommonsCompressionFactory.INSTANCE;
  static final Map<String, CodecType> CODECS =
      Map.of("none", CodecType.NO_COMPRESSION, "lz4", CodecType.LZ4_FRAME, "zstd", CodecType.ZSTD);

  static ArrowReader openReader(boolean isFile, String path, BufferAllocator allocator)
      throws IOException {
    var input = new FileInputStream(path).getChannel();
    return isFile
        ? new ArrowFileReader(input, allocator, FACTORY)
        : new ArrowStreamReader(input, allocator, FACTORY);
  }

  /** The writer shares the reader's vectors and dictionaries. */
  static ArrowWriter openWriter(boolean isFile, String path, ArrowReader reader, CodecType codec)
      throws IOException {
    var output = new FileOutputStream(path).getChannel();
    var root = reader.getVectorSchemaRoot();
    var factory = codec == CodecType.NO_COMPRESSION ? NoCompressionCodec.Factory.INSTANCE : FACTORY;
    return isFile
        ? new ArrowFileWriter(root, reader, output, Map.of(), IpcOption.DEFAULT, factory, codec)
        : new ArrowStreamWriter(root, reader, output, IpcOption.DEFAULT, factory, codec);
  }

  static Object valueAt(ArrowReader reader, FieldVector column, int row) {
    var encoding = column.getField().getDictionary();
    if (encoding == null || column.isNull(row)) {
      return column.getObject(row);
    }
    int index = (int) ((BaseIntVector) column).getValueAsLong(row);
    return reader.lookup(encoding.getId()).getVector().getObject(index);
  }

  static void print(ArrowReader reader) throws IOException {
    var json = new ObjectMapper();
    var root = reader.getVectorSchemaRoot();
    while (reader.loadNextBatch()) {
      for (int row = 0; row < root.getRowCount(); row++) {
        var values = new LinkedHashMap<String, Object>();
        for (FieldVector column : root.getFieldVectors()) {
          values.put(column.getName(), valueAt(reader, column, row));
        }
        System.out.writeBytes(json.writeValueAsBytes(values));
        System.out.println();
      }
    }
  }

  public static void main(String[] args) throws IOException {
    boolean isFile = args[0].equals("file");
    try (var allocator = new RootAllocator();
        var reader = openReader(isFile, args[1], allocator)) {
      if (args.length == 2) {
        print(reader);
        return;
      }
      try (var writer = openWriter(isFile, args[2], reader, CODECS.get(args[3]))) {
        while (reader.loadNextBatch()) {
          writer.writeBatch();
        }
      }
    }
  }
}
