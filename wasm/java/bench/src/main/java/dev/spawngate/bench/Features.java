package dev.spawngate.bench;

import dev.spawngate.Result;
import dev.spawngate.Rules;
import dev.spawngate.Spawngate;
import dev.spawngate.internal.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Times each feature on a warm JVM, and prints one JSON line a cell. Run it from the checkout's root. */
public final class Features {
    private static final List<String> REQUESTS =
            List.of("start", "refusal", "resolve", "bounds", "stop", "delete", "quantity");
    /** The JIT needs these seconds for the module's large methods. */
    private static final long WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(20);
    private static final long MEASURE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** Keeps the JIT from leaving out the making of an answer. */
    private static Result<?> latest;

    private record Cell(String feature, int scale, int calls, Runnable pass, List<Double> samples) {
        Cell(String feature, int scale, int calls, Runnable pass) {
            this(feature, scale, calls, pass, new ArrayList<>());
        }

        void round() {
            long began = System.nanoTime();
            long done = 0;
            do {
                pass.run();
                done += calls;
            } while (System.nanoTime() - began < ROUND_NANOS);
            samples.add((double) (System.nanoTime() - began) / done);
        }
    }

    private Features() { }

    public static void main(String[] arguments) throws IOException {
        List<Cell> cells = cells(1);
        cells.addAll(cells(10));
        takeTurns(cells, WARM_UP_NANOS);
        cells.forEach(cell -> cell.samples().clear());
        takeTurns(cells, MEASURE_NANOS);
        for (Cell cell : cells) {
            System.out.printf(Locale.ROOT,
                    "{\"kind\":\"cell\",\"interface\":\"JVM\",\"feature\":\"%s\",\"scale\":%d,\"ours\":%.0f}%n",
                    cell.feature(), cell.scale(), Targets.median(cell.samples()));
        }
    }

    private static List<Cell> cells(int scale) throws IOException {
        Path file = Path.of("target/fixtures/features-" + scale + ".json");
        JsonObject fixture = JsonObject.parse(Files.readAllBytes(file));
        String objects = fixture.text("objects");
        Rules rules = Spawngate.prepare(objects);
        List<Cell> cells = new ArrayList<>();
        cells.add(new Cell("prepare", scale, 1, () -> Spawngate.prepare(objects).close()));
        for (String feature : REQUESTS) {
            List<Supplier<Result<?>>> calls = fixture.object("requests").list(feature, JsonObject.class).stream()
                    .map(request -> Fixtures.call(rules, request)).toList();
            cells.add(new Cell(feature, scale, calls.size(), () -> pass(feature, calls)));
        }
        return cells;
    }

    private static void pass(String feature, List<Supplier<Result<?>>> calls) {
        boolean refuses = feature.equals("refusal");
        for (Supplier<Result<?>> call : calls) {
            latest = call.get();
            if (latest instanceof Result.Refused != refuses) {
                throw new IllegalStateException(feature + " gave " + latest);
            }
        }
    }

    /** In turns, so that all meet the same noise and the same compiled code. */
    private static void takeTurns(List<Cell> cells, long nanos) {
        long began = System.nanoTime();
        while (System.nanoTime() - began < nanos) {
            cells.forEach(Cell::round);
        }
    }
}
