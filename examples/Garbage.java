import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;

/** Serves requests that leave garbage, and marks each as a span. See docs/marks.md. */
class Garbage {
    public static void main(String[] arguments) throws IOException {
        String path = System.getenv().getOrDefault("SPOOR_MARKER", "/dev/null");
        PrintStream marker = new PrintStream(new FileOutputStream(path), true);
        byte[][] cache = new byte[20000][];

        for (int request = 0; request < 100; request++) {
            marker.println("B|0|request");
            for (int i = 0; i < 2000; i++) {
                cache[(request * 2000 + i) % cache.length] = new byte[1000];
            }
            marker.println("E|0");
        }
    }
}
