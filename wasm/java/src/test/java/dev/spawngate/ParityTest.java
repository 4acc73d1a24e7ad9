package dev.spawngate;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class ParityTest {
    /** The later passes run on code that the JIT has compiled. */
    @Test
    void sixteenThreadsGiveTheNativeAnswersColdAndHot() throws Exception {
        List<String> cases = Files.readAllLines(Path.of(System.getProperty("spawngate.fixtures"), "parity.tsv"));
        assertFalse(cases.isEmpty());
        List<Callable<Void>> checks = cases.stream().<Callable<Void>>map(line -> () -> {
            int tab = line.lastIndexOf('\t');
            assertEquals(line.substring(tab + 1), Spawngate.eval(line.substring(0, tab)), line);
            return null;
        }).toList();
        ExecutorService threads = Executors.newFixedThreadPool(16);
        for (int pass = 0; pass < Math.max(2, 40_000 / cases.size()); pass++) {
            for (Future<Void> check : threads.invokeAll(checks)) {
                check.get();
            }
        }
        threads.shutdown();
    }
}
