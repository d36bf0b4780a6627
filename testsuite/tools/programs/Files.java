// Two threads, one after the other, write a file each, read it back and remove it.
import java.nio.file.Path;
import static java.nio.file.Files.*;

public class Files {
    static void work(Path path) {
        try {
            for (int size = 1; size <= 20; size++) {
                writeString(path, "x".repeat(100 * size));
                System.out.println(readString(path).length());
            }
            delete(path);
        } catch (java.io.IOException exception) {
            throw new IllegalStateException(exception);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        work(Path.of("first"));
        var second = new Thread(() -> work(Path.of("second")));
        second.start();
        second.join();
    }
}
