package dev.spawngate.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spawngate.Result;
import dev.spawngate.Rules;
import dev.spawngate.Spawngate;
import dev.spawngate.StartOptions;
import dev.spawngate.Started;
import dev.spawngate.internal.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One start on prepared objects through the public call, over the requests that the Go peer gets. */
@State(Scope.Benchmark)
public class Decisions {
    static final Path WORKLOAD = Path.of("target/fixtures/workload.json");

    private Rules rules;
    private Start[] starts;

    private record Start(String group, String key, StartOptions options) { }

    /** Where one thread is in the requests. */
    @State(Scope.Thread)
    public static class Cursor {
        private int next;
    }

    @Setup
    public void readWorkload() throws IOException {
        byte[] workload = Files.readAllBytes(WORKLOAD);
        rules = Spawngate.prepare(JsonObject.extract(workload, "objects"));
        starts = JsonObject.parse(workload).list("requests", String.class).stream()
                .map(Decisions::read).toArray(Start[]::new);
    }

    @Benchmark
    public Result<Started> start(Cursor cursor) {
        Start start = starts[cursor.next];
        cursor.next = (cursor.next + 1) % starts.length;
        return rules.start(start.group(), start.key(), start.options());
    }

    int requests() {
        return starts.length;
    }

    long acceptedInOnePass() {
        Cursor cursor = new Cursor();
        return Stream.generate(() -> start(cursor)).limit(starts.length)
                .filter(Result.Accepted.class::isInstance).count();
    }

    private static Start read(String text) {
        JsonObject request = JsonObject.parse(text.getBytes(UTF_8));
        return new Start(request.text("group"), request.text("key"), Fixtures.options(request));
    }
}
