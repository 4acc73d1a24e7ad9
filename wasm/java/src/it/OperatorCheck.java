import dev.spawngate.StartOptions;
import dev.spawngate.Started;
import dev.spawngate.client.OperatorClient;
import dev.spawngate.client.ServerInfo;
import dev.spawngate.client.ServerListener;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Drives the client against the operator that the environment names. Any failure is thrown. */
public final class OperatorCheck {
    private static final String GROUP = "private-servers";

    private OperatorCheck() { }

    /** Takes no arguments. */
    public static void main(String[] arguments) throws Exception {
        String key = "java-" + UUID.randomUUID().toString().substring(0, 8);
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
