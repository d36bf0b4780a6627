import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** With "marks", prints its own stack wherever it calls maxMemory(). It can also "read", or "work". */
public class Frames {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.SHOW_HIDDEN_FRAMES);
    static long sink;

    static long print(long result) {
        WALKER.forEach(frame -> {
            if (!frame.getMethodName().equals("print"))
                System.out.println(frame.getClassName() + "." + frame.getMethodName()
                    + (frame.getFileName() == null ? "" : " " + frame.getFileName())
                    + (frame.getLineNumber() <= 0 ? "" : ":" + frame.getLineNumber()));
        });
        System.out.println();
        return result;
    }

    static long mark(int round) {
        if (round % 4000 != 0)
            return round;
        return print(Runtime.getRuntime().maxMemory());
    }

    static class Shape {
        long área(int round) {
            return mark(round) + 1;
        }
    }

    /** Loading this class deoptimizes the frames that took Shape to have no subclass. */
    static class Square extends Shape {
        long área(int round) {
            return 0;
        }
    }

    static Shape shape = new Shape();

    static long recurse(int depth, int round, long a, long b, long c, long d, long e) {
        if (depth > 0)
            return recurse(depth - 1, round, b, c, d, e, a) + a;
        return load(round) + shape.área(round);
    }

    static long load(int round) {
        return round % 4000 == 0 ? loadAndMark(round) : 0;
    }

    static long loadAndMark(int round) {
        try {
            if (round == 32000)
                Class.forName("Frames$Square");
        } catch (ClassNotFoundException missing) {
            throw new AssertionError(missing);
        }
        return mark(round);
    }

    static synchronized long locked(int round) {
        java.util.function.IntToLongFunction call = number -> recurse(number % 3, number, 1, 2, 3, 4, 5);
        return call.applyAsLong(round);
    }

    /** The virtual machine calls an initializer, so native frames lie between the Java ones. */
    static class Late {
        static long value = mark(0);
    }

    static void marks() {
        for (int round = 1; round <= 40000; round++)
            sink += locked(round);
        sink += Late.value;
    }

    static int fibonacci(int number) {
        return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
    }

    static void churn() {
        Map<String, List<Object>> lists = new HashMap<>();
        for (int index = 0; index < 3000; index++)
            lists.computeIfAbsent("key" + index % 500, key -> new ArrayList<>()).add(new int[index % 90].clone());
        sink += lists.entrySet().stream().map(Map.Entry::getKey).sorted().mapToInt(String::hashCode).sum();
    }

    static void work() {
        for (;;) {
            sink += fibonacci(23);
            churn();
        }
    }

    public static void main(String[] arguments) {
        if (arguments[0].equals("marks"))
            marks();
        else if (arguments[0].equals("read"))
            new java.io.BufferedReader(new java.io.InputStreamReader(System.in)).lines().forEach(line -> sink++);
        else
            work();
    }
}
