import dev.spawngate.Result;
import dev.spawngate.StartOptions;
import dev.spawngate.Started;
import dev.spawngate.client.OperatorClient;
import dev.spawngate.client.RestorePoint;
import dev.spawngate.client.RestorePoints;
import dev.spawngate.client.RestoredWorld;
import dev.spawngate.client.RoundOptions;
import dev.spawngate.client.ServerInfo;
import dev.spawngate.client.ServerListener;
import dev.spawngate.client.StartedRound;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Drives the client against the operator that the environment names. Any failure is thrown. */
public final class OperatorCheck {
    private static final String GROUP = "private-servers";
    private static final String IN_BUCKET = "history";

    private OperatorCheck() { }

    /** Takes no arguments. */
    public static void main(String[] arguments) throws Exception {
        String key = "java-" + UUID.randomUUID().toString().substring(0, 8);
        checkPrivateServer(key);
        try (OperatorClient client = OperatorClient.builder().namespace("minecraft").build()) {
            checkRound(client);
            checkWhatHasNoHistory(client, key);
            importGenerations(key, "first", "the second");
            try {
                checkRestore(client, key);
            } finally {
                expect(true, get(client.delete(IN_BUCKET, key)).orElseThrow().world());
            }
            // The deletion may be over by now.
            String late = outcome(client.restoreWorld(IN_BUCKET, key, 2));
            expect("REFUSED RESTORE_OF_DELETED_WORLD".equals(late) ? late : "NOT_FOUND WORLD_NOT_FOUND", late);
            System.out.println("after the delete came " + late);
        }
    }

    private static void checkPrivateServer(String key) throws Exception {
        String name = GROUP + "-" + key;
        BlockingQueue<String> calls = new LinkedBlockingQueue<>();
        StartOptions options = StartOptions.builder().memoryLimit("7Gi").build();
        StartOptions tooLarge = StartOptions.builder().memoryLimit("20Gi").build();
        try (OperatorClient client = OperatorClient.builder().namespace("minecraft").build()) {
            client.watch(GROUP, recorder(name, calls));
            expect(get(client.start(GROUP, key, tooLarge)), get(client.precheck(GROUP, key, tooLarge)));
            Started expected = get(client.precheck(GROUP, key, options)).orElseThrow();
            expect(expected.resources(), get(client.resolve(GROUP, options)).orElseThrow().resources());
            expect("16Gi", get(client.bounds(GROUP, options)).orElseThrow().memoryLimit().orElseThrow().max());
            try {
                expect(expected, get(client.start(GROUP, key, options)).orElseThrow());
                expect(expected.resources(), get(client.awaitReady(name, Duration.ofSeconds(30))).resources());
                expect("register", calls.poll(30, TimeUnit.SECONDS));
                try (OperatorClient full = OperatorClient.builder().namespace("minecraft").fullSnapshot().build()) {
                    expect(true, get(full.precheck(GROUP, key, tooLarge)).orElseThrow().alreadyRunning());
                }
                expect(name, get(client.stop(name)).orElseThrow().name());
                String call = calls.poll(30, TimeUnit.SECONDS);
                // An empty server may pass Draining with no event.
                expect("unregister", "drain".equals(call) ? calls.poll(30, TimeUnit.SECONDS) : call);
                System.out.println("after the stop came " + call);
            } finally {
                System.out.println(get(client.delete(GROUP, key)).orElseThrow());
            }
        }
    }

    private static void checkRound(OperatorClient client) throws Exception {
        List<UUID> players = List.of(UUID.randomUUID(), UUID.randomUUID());
        StartedRound round = get(client.startRound("spleef", players)).orElseThrow();
        RoundOptions again = RoundOptions.builder().queueId(round.queueId()).build();
        expect(new StartedRound(round.name(), round.queueId(), true, false),
                get(client.startRound("spleef", players, again)).orElseThrow());
        ServerInfo server = get(client.awaitReady(round.name(), Duration.ofSeconds(50)));
        expect(Optional.of(round.queueId()), server.queueId());
        expect(true, server.address().isPresent());
        expect("REFUSED BAD_PLAYERS", outcome(client.startRound("spleef", List.of())));
    }

    private static void checkWhatHasNoHistory(OperatorClient client, String key) throws Exception {
        record Row(String group, String key, String outcome) { }
        for (Row row : List.of(
                new Row("nowhere", key, "NOT_FOUND GROUP_NOT_FOUND"),
                new Row(IN_BUCKET, key, "NOT_FOUND WORLD_NOT_FOUND"),
                new Row("lobby", key, "REFUSED NOT_ON_DEMAND"),
                new Row(GROUP, key, "REFUSED NO_HISTORY"),
                new Row(IN_BUCKET, "Not A Key", "REFUSED KEY_NOT_A_LABEL"))) {
            expect(row.outcome(), outcome(client.restorePoints(row.group(), row.key())));
            expect(row.outcome(), outcome(client.listRestorePoints(row.group(), row.key())));
            expect(row.outcome(), outcome(client.restoreWorld(row.group(), row.key(), 1)));
        }
        expect("NOT_FOUND WORLD_NOT_FOUND", outcome(client.precheckDelete(IN_BUCKET, key)));
    }

    private static void checkRestore(OperatorClient client, String key) throws Exception {
        expect(true, get(client.precheckDelete(IN_BUCKET, key)).orElseThrow().world());
        RestorePoints before = get(client.restorePoints(IN_BUCKET, key)).orElseThrow();
        expect(List.of("2 true", "1 false"), summary(before.points()));
        expect(false, before.settling());
        expect("NOT_FOUND GENERATION_NOT_FOUND", outcome(client.restoreWorld(IN_BUCKET, key, 9)));
        expect("REFUSED ALREADY_CURRENT", outcome(client.restoreWorld(IN_BUCKET, key, 2)));
        for (int repeat = 0; repeat < 2; repeat++) {
            expect(new RestoredWorld(3, 1), get(client.restoreWorld(IN_BUCKET, key, 1)).orElseThrow());
        }
        List<RestorePoint> after = get(client.listRestorePoints(IN_BUCKET, key)).orElseThrow();
        expect(List.of("3 true", "2 false", "1 false"), summary(after));

        Started expected = get(client.precheck(IN_BUCKET, key, StartOptions.NONE)).orElseThrow();
        expect(expected.name(), get(client.start(IN_BUCKET, key, StartOptions.NONE)).orElseThrow().name());
        expect("REFUSED MEMBER_RUNNING", outcome(client.restoreWorld(IN_BUCKET, key, 2)));
    }

    private static void importGenerations(String key, String... contents) throws Exception {
        // Without them, the command would turn to a real cloud.
        for (String name : List.of("SPAWNGATE_STORE", "AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID")) {
            Objects.requireNonNull(System.getenv(name), name + " is not set");
        }
        Path data = Files.createTempDirectory("spawngate-");
        Path level = Files.createDirectory(data.resolve("world")).resolve("level.dat");
        var command = List.of("spawngate", "world", "import", "minecraft/" + IN_BUCKET + "/" + key, data.toString());
        try {
            for (String content : contents) {
                Files.writeString(level, content);
                expect(0, new ProcessBuilder(command).inheritIO().start().waitFor());
            }
        } finally {
            for (Path made : List.of(level, level.getParent(), data)) {
                Files.deleteIfExists(made);
            }
        }
    }

    private static List<String> summary(List<RestorePoint> points) {
        return points.stream().map(point -> point.generation() + " " + point.current()).toList();
    }

    private static <T> String outcome(CompletionStage<Result<T>> stage) throws Exception {
        Result<T> result = get(stage);
        return result instanceof Result.Refused<T> no
                ? no.refusal().reason() + " " + no.refusal().code()
                : result.toString();
    }

    private static ServerListener recorder(String name, BlockingQueue<String> calls) {
        return new ServerListener() {
            @Override
            public void register(ServerInfo server) {
                note("register", server);
            }

            @Override
            public void drain(ServerInfo server) {
                note("drain", server);
            }

            @Override
            public void unregister(ServerInfo server) {
                note("unregister", server);
            }

            private void note(String call, ServerInfo server) {
                if (server.name().equals(name)) {
                    calls.add(call);
                }
            }
        };
    }

    private static <T> T get(CompletionStage<T> stage) throws Exception {
        return stage.toCompletableFuture().get(60, TimeUnit.SECONDS);
    }

    private static void expect(Object expected, Object actual) {
        if (!expected.equals(actual)) {
            throw new AssertionError("expected " + expected + ", and got " + actual);
        }
    }
}
