package dev.spawngate.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.spawngate.Reason;
import dev.spawngate.Refusal;
import dev.spawngate.RefusedException;
import dev.spawngate.Result;
import dev.spawngate.Spawngate;
import dev.spawngate.StartOptions;
import dev.spawngate.Stopped;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.http.HttpTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against an HTTPS server on loopback that gives scripted replies. */
class OperatorClientTest implements ServerListener {
    private static final String STARTED = "{'ok':true,'name':'far','alreadyRunning':true,'warnings':[],'new':[{}]}";
    private static final String BUSY = "{'ok':false,'reason':'UNAVAILABLE','code':'NEW','message':'m'}";
    private static final String ROUND = "{'ok':true,'name':'spleef-abcd','repeat':false,'warm':true}";
    private static final String NO_ANSWER = "";
    private static final List<UUID> PLAYERS = List.of(new UUID(0, 1), new UUID(0, 2));

    private final Queue<String> replies = new ConcurrentLinkedQueue<>();
    private final BlockingQueue<String> seen = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> calls = new LinkedBlockingQueue<>();
    private final AtomicBoolean throwOnce = new AtomicBoolean(true);
    private HttpsServer operator;
    private OperatorClient client;
    private Path token;
    private Path ca;

    @BeforeEach
    void serve(@TempDir Path folder) throws Exception {
        String keytool = System.getProperty("java.home") + "/bin/keytool";
        String flags = " -genkeypair -alias a -keyalg EC -dname CN=a -ext san=ip:127.0.0.1"
                + " -keystore k -storepass secret";
        assertEquals(0, new ProcessBuilder((keytool + flags).split(" ")).directory(folder.toFile()).start().waitFor());
        KeyStore store = KeyStore.getInstance(folder.resolve("k").toFile(), "secret".toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, "secret".toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        operator = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        operator.setHttpsConfigurator(new HttpsConfigurator(tls));
        operator.createContext("/", this::reply);
        operator.start();
        token = Files.writeString(folder.resolve("token"), "old\n");
        ca = Files.write(folder.resolve("ca"), store.getCertificate("a").getEncoded());
        client = caller().deadline(Duration.ofSeconds(8)).silence(Duration.ofSeconds(3)).build();
    }

    private OperatorClient.Builder caller() {
        String url = "https://127.0.0.1:" + operator.getAddress().getPort();
        return OperatorClient.builder().url(url).tokenFile(token).ca(ca);
    }

    @AfterEach
    void stop() {
        client.close();
        operator.stop(0);
    }

    @Test
    void retriesWithTheNewTokenAndPassesOverWhatIsUnknown() {
        replies.addAll(List.of(BUSY, "<html>", STARTED, BUSY.replace("UNAVAILABLE", "NEWER")));
        assertEquals("far", join(client.start("g", "k", StartOptions.NONE)).orElseThrow().name());
        assertEquals(List.of("Bearer old", "Bearer new", "Bearer new"),
                seen.stream().map(call -> call.substring(0, 10)).toList());
        assertEquals(Reason.UNKNOWN, ((Result.Refused<Stopped>) join(client.stop("s"))).refusal().reason());
        client.close();
        assertThrows(IllegalStateException.class, () -> client.stop("s"));
    }

    @Test
    void theLastRefusalComesBackAtTheDeadline() {
        replies.addAll(Collections.nCopies(100, BUSY));
        try (OperatorClient hasty = caller().deadline(Duration.ofSeconds(2)).build()) {
            assertEquals(Reason.UNAVAILABLE, ((Result.Refused<Stopped>) join(hasty.stop("s"))).refusal().reason());
        }
        assertTrue(seen.size() > 1 && seen.size() < 100);
    }

    @Test
    void theTokenGoesOnlyToAServerThatTheCurrentCaSigned() throws IOException {
        byte[] trusted = Files.readAllBytes(ca);
        Files.write(ca, new byte[0]);
        assertThrows(CompletionException.class, () -> {
            try (OperatorClient wary = caller().deadline(Duration.ofSeconds(1)).build()) {
                join(wary.stop("s"));
            }
        });
        assertTrue(seen.isEmpty());
        Files.write(ca, trusted);
        replies.add(STARTED);
        assertEquals("far", join(client.stop("s")).orElseThrow().name());
    }

    @Test
    void aStaleNoIsRefreshedAndOtherRulesGetADryRun() throws InterruptedException {
        replies.addAll(List.of("{'objects':[],'rulesVersion':'" + Spawngate.rulesVersion() + "'}",
                "{'objects':[],'rulesVersion':'other'}", STARTED));
        assertInstanceOf(Result.Refused.class, join(client.precheck("g", "k", StartOptions.NONE)));
        Thread.sleep(2100);
        assertEquals("far", join(client.precheck("g", "k", StartOptions.NONE)).orElseThrow().name());
        assertTrue(List.copyOf(seen).get(2).contains("\"dryRun\":true"));
    }

    @Test
    void aWatchOutlivesAThrowSilenceAndANewRun() throws InterruptedException {
        replies.add(sync("1", "Ready") + "{'type':'NEWER'}\n");
        replies.add(sync("1", "Ready") + sync("2", "Ready") + sync("2", "Draining") + "{'type':'SYNC','servers':[]}\n");
        client.watch("", this);
        for (String expected : List.of("register 1", "unregister 1", "register 2", "drain 2", "unregister 2")) {
            assertEquals(expected, calls.poll(20, TimeUnit.SECONDS));
        }
    }

    @Test
    void waitingPassesOverTheLastRunAndEndsWithThisOne() {
        replies.add(sync("1", "Failed") + sync("2", "Ready"));
        replies.add(sync("3", "Pending") + sync("3", "Failed"));
        assertEquals("2", join(client.awaitReady("s", Duration.ofSeconds(20))).uid());
        var failure = assertThrows(CompletionException.class, () -> join(client.awaitReady("s", Duration.ofDays(1))));
        assertEquals("s will not be Ready; FAILED: m", failure.getCause().getMessage());
    }

    @Test
    void aWaitMayBeEndless() {
        Duration forever = ChronoUnit.FOREVER.getDuration();
        replies.addAll(List.of(BUSY, "{'ok':true,'generation':3,'restoredFrom':1}", sync("1", "Ready")));
        try (OperatorClient patient = caller().deadline(forever).historyAttempt(forever).silence(forever).build()) {
            assertEquals(3, join(patient.restoreWorld("g", "k", 1)).orElseThrow().generation());
            assertEquals("1", join(patient.awaitReady("s", forever)).uid());
        }
    }

    @Test
    void aRoundWaitsInLineUnderOneQueueId() {
        replies.addAll(List.of(inLine("NO_ROOM", 2), "<html>", BUSY, inLine("ROUNDS_AT_CEILING", 1), ROUND, ROUND));
        List<Integer> heard = new ArrayList<>();
        RoundOptions options = RoundOptions.builder().deadline(Duration.ofMinutes(1)).onPosition(heard::add).build();
        StartedRound round = join(client.startRound("spleef", PLAYERS, options)).orElseThrow();
        assertEquals(new StartedRound("spleef-abcd", round.queueId(), false, true), round);
        assertEquals(List.of(2, 1), heard);
        String sent = "{'game':'spleef','queueId':'%s','players':['%s','%s']}";
        assertEquals(Collections.nCopies(5, sent.formatted(round.queueId(), PLAYERS.get(0), PLAYERS.get(1))), bodies());
        assertNotEquals(round.queueId(), join(client.startRound("spleef", PLAYERS, options)).orElseThrow().queueId());
    }

    @Test
    void aRoundLeavesTheLineAtItsDeadlineOrIfItsListenerThrows() {
        replies.addAll(Collections.nCopies(2, inLine("NO_ROOM", 3)));
        RoundOptions hasty = RoundOptions.builder().queueId("mine").deadline(Duration.ZERO).build();
        assertEquals(OptionalInt.of(3), refusal(client.startRound("spleef", PLAYERS, hasty)).position());
        assertTrue(bodies().get(0).contains("'queueId':'mine'"));
        RuntimeException bug = new UncheckedIOException(new IOException("a plugin's bug"));
        RoundOptions failing = RoundOptions.builder().onPosition(position -> {
            throw bug;
        }).build();
        assertEquals(bug, failure(client.startRound("spleef", PLAYERS, failing)));
        assertEquals(2, seen.size());
    }

    @Test
    void historyIsAskedAgainWhileTheBucketIsDownOrTheMemberStops() {
        String bucketDown = BUSY.replace("NEW", "BUCKET_UNAVAILABLE");
        String points = "'points':[{'generation':1,'takenUnixMillis':1800000000001,'current':true}]";
        replies.addAll(List.of(bucketDown, "{'ok':true,'settling':true," + points + "}",
                bucketDown, BUSY.replace("NEW", "MEMBER_STOPPING"), "{'ok':true,'generation':3,'restoredFrom':1}"));
        var point = new RestorePoint(1, Instant.parse("2027-01-15T08:00:00.001Z"), true);
        assertEquals(new RestorePoints(List.of(point), true), join(client.restorePoints("g", "k")).orElseThrow());
        assertEquals(new RestoredWorld(3, 1), join(client.restoreWorld("g", "k", 1)).orElseThrow());
        assertEquals("{'group':'g','key':'k','generation':1}", bodies().get(4));
    }

    @Test
    void anOperatorWithoutABucketIsAskedOnce() {
        replies.addAll(Collections.nCopies(2, BUSY.replace("UNAVAILABLE", "REFUSED").replace("NEW", "NO_WORLD_SYNC")));
        assertEquals("NO_WORLD_SYNC", refusal(client.listRestorePoints("g", "k")).code());
        assertEquals("NO_WORLD_SYNC", refusal(client.restoreWorld("g", "k", 1)).code());
        assertEquals(2, seen.size());
    }

    @Test
    void aRestoreTimesOutAtItsOwnLimit() {
        replies.add(NO_ANSWER);
        try (OperatorClient hasty = caller().deadline(Duration.ZERO).historyAttempt(Duration.ofSeconds(2)).build()) {
            var timeout = assertInstanceOf(HttpTimeoutException.class, failure(hasty.restoreWorld("g", "k", 1)));
            assertTrue(timeout.getMessage().endsWith("no answer in 2 seconds"));
        }
    }

    @Test
    void aRetiringServerIsUnregisteredAndDrainedOnlyOnceItIsDraining() throws InterruptedException {
        throwOnce.set(false);
        replies.add(warm("0") + sync("1", "Ready") + sync("1", "Retiring") + sync("1", "Ready") + sync("1", "Retiring")
                + sync("1", "Draining") + sync("1", "Draining") + sync("1", "Terminating")
                + sync("2", "Ready") + sync("2", "Retiring") + sync("3", "Draining") + warm("4") + sync("4", "Ready"));
        client.watch("", this);
        for (String expected : List.of("register 1", "unregister 1", "register 1", "unregister 1", "drain 1",
                "register 2", "unregister 2", "register 4")) {
            assertEquals(expected, calls.poll(20, TimeUnit.SECONDS));
        }
    }

    @Test
    void waitingOutlastsRetiringAndEndsOnlyWithAnAddress() {
        replies.add(warm("1") + sync("1", "Retiring") + sync("1", "Ready").replace("'uid'", "'queueId':'q','uid'"));
        ServerInfo server = join(client.awaitReady("s", Duration.ofSeconds(20)));
        assertEquals(List.of(Optional.of("a:1"), Optional.of("q")), List.of(server.address(), server.queueId()));
    }

    @Override
    public void register(ServerInfo server) {
        if (throwOnce.getAndSet(false)) {
            throw new IllegalStateException("a plugin's bug");
        }
        calls.add("register " + server.uid());
    }

    @Override
    public void drain(ServerInfo server) {
        calls.add("drain " + server.uid());
    }

    @Override
    public void unregister(ServerInfo server) {
        calls.add("unregister " + server.uid());
    }

    /** A watch is left open and silent after its reply. */
    private void reply(HttpExchange exchange) throws IOException {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        seen.add(exchange.getRequestHeaders().getFirst("Authorization") + body);
        Files.writeString(token, "new");
        String reply = replies.remove();
        if (reply.equals(NO_ANSWER)) {
            return;
        }
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(reply.replace('\'', '"').getBytes(UTF_8));
        exchange.getResponseBody().flush();
        if (!exchange.getRequestURI().getPath().equals("/v1/watch")) {
            exchange.close();
        }
    }

    private static String sync(String uid, String phase) {
        return "{'type':'SYNC','servers':[{'namespace':'n','name':'s','group':'g','reason':'r','message':'m',"
                + "'address':'a:1','uid':'" + uid + "','phase':'" + phase + "'}]}\n";
    }

    private static String warm(String uid) {
        return sync(uid, "Ready").replace("'address':'a:1'", "'warm':true");
    }

    private static String inLine(String code, int position) {
        return BUSY.replace("'NEW'", "'" + code + "','position':" + position);
    }

    private List<String> bodies() {
        return seen.stream().map(call -> call.substring(call.indexOf('{')).replace('"', '\'')).toList();
    }

    private static Refusal refusal(CompletionStage<? extends Result<?>> stage) {
        return assertThrows(RefusedException.class, join(stage)::orElseThrow).refusal();
    }

    private static Throwable failure(CompletionStage<?> stage) {
        return assertThrows(CompletionException.class, () -> join(stage)).getCause();
    }

    private static <T> T join(CompletionStage<T> stage) {
        return stage.toCompletableFuture().join();
    }
}
