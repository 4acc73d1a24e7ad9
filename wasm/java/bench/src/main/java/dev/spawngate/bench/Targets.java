package dev.spawngate.bench;

import dev.spawngate.Spawngate;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Measures each JVM target beside its peer, and prints one JSON line a row. Run it from the checkout's root. */
public final class Targets {
    private static final Path JAR = Path.of("dist/spawngate-0.1.0.jar");
    private static final int ROUNDS = 9;
    /** Each JVM compiles a little differently, and the machine's speed drifts from one to the next. */
    private static final int FORKS = 3;

    private Targets() { }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length != 1) {
            System.err.println("usage: java -jar benchmarks.jar WASMTIME_PREPARE_NS");
            System.exit(2);
        }
        double wasmtime = Double.parseDouble(arguments[0]);
        loading();
        decisions();
        row("JVM: prepare 10,000 members, against wasmtime", "within", preparing(), wasmtime, 10);
        System.out.printf(Locale.ROOT,
                "{\"what\":\"the jar\",\"kind\":\"atMost\",\"ours\":%.1f,\"target\":1500,\"unit\":\" KB\"}%n",
                Files.size(JAR) / 1000.0);
    }

    private static void loading() throws IOException, InterruptedException {
        String objects = Files.readString(Path.of("wasm/java/src/it/objects.json"));
        List<Double> empty = new ArrayList<>();
        List<Double> answering = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            empty.add(launch(EmptyMain.class, objects));
            answering.add(launch(FirstAnswer.class, objects));
        }
        row("JVM: loading to first answer, on top of an empty main", "within",
                median(answering) - median(empty), median(empty), 5);
    }

    private static double launch(Class<?> main, String argument) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        // Not this jar: opening it would slow the empty main, and flatter the ratio.
        String classPath = "wasm/java/bench/target/classes" + File.pathSeparator + JAR;
        long began = System.nanoTime();
        if (new ProcessBuilder(java, "-cp", classPath, main.getName(), argument).inheritIO().start().waitFor() != 0) {
            throw new IllegalStateException(main.getSimpleName() + " failed");
        }
        return System.nanoTime() - began;
    }

    private static void decisions() throws IOException, RunnerException {
        Decisions workload = new Decisions();
        workload.readWorkload();
        long accepted = workload.acceptedInOnePass();
        List<Double> go = new ArrayList<>();
        List<Double> oneThread = new ArrayList<>();
        List<Double> twoThreads = new ArrayList<>();
        try (GoPeer peer = new GoPeer()) {
            for (int fork = 0; fork < FORKS; fork++) {
                oneThread.add(jmh(1));
                twoThreads.add(jmh(2));
                for (int round = 0; round < ROUNDS; round++) {
                    go.add(peer.pass(accepted) / workload.requests());
                }
            }
        }
        row("JVM: a start, warm, against Go with JSON", "within", median(oneThread), median(go), 3);
        row("JVM: two threads, against one", "faster", median(twoThreads), median(oneThread), 1.7);
    }

    /** Nanoseconds from one decision to the next, over all threads. */
    private static double jmh(int threads) throws RunnerException {
        TimeValue second = TimeValue.seconds(1);
        var options = new OptionsBuilder().include(Decisions.class.getName()).forks(1).threads(threads)
                .warmupIterations(6 + 3 * threads).warmupTime(second).measurementIterations(5).measurementTime(second)
                .timeUnit(TimeUnit.NANOSECONDS).shouldFailOnError(true).verbosity(VerboseMode.SILENT).build();
        return 1 / new Runner(options).runSingle().getPrimaryResult().getStatistics().getPercentile(50);
    }

    private static double preparing() throws IOException {
        String snapshot = Files.readString(Path.of("target/fixtures/snapshot.json"));
        List<Double> samples = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            long began = System.nanoTime();
            Spawngate.prepare(snapshot).close();
            samples.add((double) (System.nanoTime() - began));
        }
        return median(samples);
    }

    static double median(List<Double> samples) {
        return samples.stream().sorted().toList().get(samples.size() / 2);
    }

    private static void row(String what, String kind, double ours, double peer, double target) {
        System.out.printf(Locale.ROOT, "{\"what\":\"%s\",\"kind\":\"%s\",\"ours\":%.1f,\"peer\":%.1f,\"target\":%s}%n",
                what, kind, ours, peer, target);
    }
}
