import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Usage: java Work ROUNDS. Prints a hash of what threads, the collector and a file handled. */
public class Work {
    public static void main(String[] arguments) throws Exception {
        Path file = Path.of("numbers"), stop = Path.of("stop");

        for (int left = Integer.parseInt(arguments[0]); left-- > 0 && !Files.exists(stop);) {
            Files.writeString(file, IntStream.range(0, 20000).parallel()
                    .mapToObj(n -> Integer.toString(n * n, 36)).collect(Collectors.joining()));
            System.out.println(Files.readString(file).hashCode());
            Thread.sleep(100);
        }
    }
}
