// GET /N gives the sum of the squares up to N, and /served how many such requests there have been.
// Each of them calls JVM_FreeMemory once. They keep the collector and the compilers at work.
import java.io.*;
import java.net.*;
import java.nio.channels.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import java.util.zip.*;

public class Server {
    public static class Square implements LongUnaryOperator {
        public long applyAsLong(long number) { return number * number; }
    }

    static final AtomicLong served = new AtomicLong();
    static final byte[][] garbage = new byte[64][];
    static LongUnaryOperator square;

    // A class that is loaded afresh has to be compiled afresh, and the old one is unloaded.
    static LongUnaryOperator loadSquare() throws Exception {
        var loader = new URLClassLoader(new URL[] {new File(".").toURI().toURL()}, null);
        return (LongUnaryOperator) loader.loadClass("Server$Square").getConstructor().newInstance();
    }

    static long answer(int question) throws Exception {
        if (served.getAndIncrement() % 100 == 0)
            square = loadSquare();
        Runtime.getRuntime().freeMemory();
        garbage[question % garbage.length] = new byte[100_000];
        var packed = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(new GZIPOutputStream(packed))) {
            out.writeObject(LongStream.rangeClosed(1, question).parallel().map(square).toArray());
        }
        var bytes = new ByteArrayInputStream(packed.toByteArray());
        try (var in = new ObjectInputStream(new GZIPInputStream(bytes))) {
            return Arrays.stream((long[]) in.readObject()).sum();
        }
    }

    static void serve(SocketChannel connection) {
        try (connection) {
            var in = new BufferedReader(Channels.newReader(connection, "UTF-8"));
            var out = Channels.newOutputStream(connection);
            for (String request; (request = in.readLine()) != null;) {
                while (!in.readLine().isEmpty())
                    continue;
                String path = request.split(" ")[1].substring(1);
                long number = path.equals("served") ? served.get() : answer(Integer.parseInt(path));
                String body = number + "\n";
                out.write("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s"
                              .formatted(body.length(), body).getBytes());
            }
        } catch (Exception exception) {
            exception.printStackTrace();
        }
    }

    public static void main(String[] arguments) throws IOException {
        var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        listener.bind(UnixDomainSocketAddress.of("socket"));
        while (true) {
            SocketChannel connection = listener.accept();
            new Thread(() -> serve(connection)).start();
        }
    }
}
