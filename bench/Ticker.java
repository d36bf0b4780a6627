// A Java service that is never idle for long. It prints a line once it runs, and ends with its input.
public class Ticker {
    public static void main(String[] arguments) throws Exception {
        Thread worker = new Thread(() -> {
            try {
                for (;;) {
                    new java.io.File(".").list();
                    Thread.sleep(10);
                }
            } catch (InterruptedException unused) {
                return;
            }
        });
        worker.setDaemon(true);
        worker.start();
        System.out.println("ready");
        System.in.read();
    }
}
