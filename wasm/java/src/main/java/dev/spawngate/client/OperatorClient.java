package dev.spawngate.client;

import dev.spawngate.Deleted;
import dev.spawngate.Range;
import dev.spawngate.Resolved;
import dev.spawngate.Result;
import dev.spawngate.Rules;
import dev.spawngate.Sizes;
import dev.spawngate.StartOptions;
import dev.spawngate.Started;
import dev.spawngate.Stopped;
import dev.spawngate.internal.Answers;
import dev.spawngate.internal.JsonObject;
import dev.spawngate.internal.Request;
import dev.spawngate.internal.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Talks to an operator, from any thread and without blocking it.
 *
 * <p>A refusal completes a stage normally. A stage fails if no answer could be had by the deadline.
 */
public final class OperatorClient implements AutoCloseable {
    private final Transport transport;
    private final Snapshots snapshots;
    private final String namespace;
    private final Patience usual;
    private final Patience forHistory;
    private final Duration silence;
    private final Set<Future<?>> pending = ConcurrentHashMap.newKeySet();
    private final ExecutorService workers = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "spawngate-client");
        thread.setDaemon(true);
        return thread;
    });

    private OperatorClient(Builder settings) {
        transport = new Transport(settings.url, settings.ca, settings.token);
        namespace = settings.namespace;
        usual = new Patience(settings.deadline, Transport.ATTEMPT);
        forHistory = new Patience(settings.deadline, settings.historyAttempt);
        silence = settings.silence;
        snapshots = new Snapshots(transport, namespace, settings.fullSnapshot);
    }

    /** Begins with SPAWNGATE_URL, SPAWNGATE_CA, and SPAWNGATE_TOKEN_FILE or else SPAWNGATE_TOKEN. */
    public static Builder builder() {
        return new Builder();
    }

    /** Decides a start here, or by a dry run if the operator's snapshot is missing or of other rules. */
    public CompletionStage<Result<Started>> precheck(String group, String key, StartOptions options) {
        Request dryRun = Request.start(namespace, group, key, options).dryRun();
        return check(rules -> rules.start(group, key, options), dryRun, Answers::started);
    }

    /** The sizes that a start would get, decided as {@link #precheck} decides. */
    public CompletionStage<Result<Resolved>> resolve(String group, StartOptions options) {
        Request request = Request.resolve(namespace, group, options);
        return check(rules -> rules.resolve(group, options), request, Answers::resolved);
    }

    /** The range of each option, decided as {@link #precheck} decides. */
    public CompletionStage<Result<Sizes<Range>>> bounds(String group, StartOptions options) {
        Request request = Request.bounds(namespace, group, options);
        return check(rules -> rules.bounds(group, options), request, Answers::bounds);
    }

    /** Starts a key. It always asks the operator, so no snapshot can stand in its way. */
    public CompletionStage<Result<Started>> start(String group, String key, StartOptions options) {
        return ask(Request.start(namespace, group, key, options), Answers::started, usual);
    }

    /** Stops a server, and keeps its world. */
    public CompletionStage<Result<Stopped>> stop(String server) {
        return ask(Request.stop(namespace, server), Answers::stopped, usual);
    }

    /** Stops a key, and deletes its world for good. */
    public CompletionStage<Result<Deleted>> delete(String group, String key) {
        return ask(Request.delete(namespace, group, key), Answers::deleted, usual);
    }

    /** What a delete would remove. It always asks the operator, as no snapshot shows a world in the bucket. */
    public CompletionStage<Result<Deleted>> precheckDelete(String group, String key) {
        return ask(Request.delete(namespace, group, key).dryRun(), Answers::deleted, usual);
    }

    /** Starts a round of a minigame, under a new queue id that its retries share. */
    public CompletionStage<Result<StartedRound>> startRound(String game, List<UUID> players) {
        return startRound(game, players, RoundOptions.NONE);
    }

    /** Starts a round of a minigame. While there is no room, it waits in line until its deadline. */
    public CompletionStage<Result<StartedRound>> startRound(String game, List<UUID> players, RoundOptions options) {
        String queueId = Objects.requireNonNull(options, "options is null").queueIdOrNew();
        Request request = Request.round(namespace, game, queueId, players);
        return ask(request, json -> StartedRound.read(json, queueId), options.patience(usual));
    }

    /** The generations that a world in the bucket keeps, and whether a newer one may yet appear. */
    public CompletionStage<Result<RestorePoints>> restorePoints(String group, String key) {
        return ask(Request.restorePoints(namespace, group, key), RestorePoints::read, forHistory);
    }

    /** The points of {@link #restorePoints} alone, newest first. */
    public CompletionStage<Result<List<RestorePoint>>> listRestorePoints(String group, String key) {
        return ask(Request.restorePoints(namespace, group, key), json -> RestorePoints.read(json).points(), forHistory);
    }

    /** Puts a stopped world back to a generation. Until its server runs again, a repeat gives the same answer. */
    public CompletionStage<Result<RestoredWorld>> restoreWorld(String group, String key, long generation) {
        return ask(Request.restore(namespace, group, key, generation), RestoredWorld::read, forHistory);
    }

    /**
     * Waits until a server is Ready and has an address. It fails with TimeoutException, or with IllegalStateException
     * if the server ends first.
     */
    public CompletionStage<ServerInfo> awaitReady(String server, Duration timeout) {
        Objects.requireNonNull(timeout, "timeout is null");
        String query = Transport.query("namespace", namespace) + Transport.query("server", server);
        return submit(() -> {
            try (Watch watch = new Watch(transport, query, silence)) {
                return watch.untilReady(server, timeout);
            }
        });
    }

    /** Follows a group's servers, or with an empty name all, until the future is cancelled or the client closed. */
    public Future<Void> watch(String group, ServerListener listener) {
        Registry registry = new Registry(Objects.requireNonNull(listener, "listener is null"));
        String query = Transport.query("namespace", namespace) + Transport.query("group", group);
        AtomicBoolean ended = new AtomicBoolean();
        CompletableFuture<Void> running = submit(() -> {
            try (Watch watch = new Watch(transport, query, silence)) {
                // The interrupt alone would not do: a callback may swallow it.
                while (!ended.get()) {
                    if (watch.advance(registry::report)) {
                        registry.reconcile(watch.servers());
                    }
                }
                return null;
            }
        });
        running.whenComplete((nothing, error) -> ended.set(true));
        return running;
    }

    /** Cancels every call and watch. */
    @Override
    public void close() {
        workers.shutdown();
        pending.forEach(call -> call.cancel(true));
    }

    private <T> CompletionStage<Result<T>> ask(Request request, Function<JsonObject, T> read, Patience patience) {
        return submit(() -> transport.call(request, read, patience));
    }

    private <T> CompletionStage<Result<T>> check(
            Function<Rules, Result<T>> decision, Request request, Function<JsonObject, T> read) {
        return submit(() -> {
            Optional<Result<T>> local = snapshots.decide(decision);
            return local.isPresent() ? local.get() : transport.call(request, read, usual);
        });
    }

    private <T> CompletableFuture<T> submit(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        pending.add(result);
        try {
            Future<?> task = workers.submit(() -> {
                try {
                    result.complete(work.call());
                } catch (Throwable error) {
                    result.completeExceptionally(error);
                }
            });
            result.whenComplete((value, error) -> {
                pending.remove(result);
                task.cancel(result.isCancelled());
            });
            return result;
        } catch (RejectedExecutionException e) {
            pending.remove(result);
            throw new IllegalStateException("this client is closed", e);
        }
    }

    /** The client's settings. */
    public static final class Builder {
        private String url;
        private Path ca;
        private Callable<String> token;
        private String namespace = "";
        private Duration deadline = Duration.ofSeconds(30);
        private Duration historyAttempt = Duration.ofSeconds(75);
        private Duration silence = Duration.ofSeconds(25);
        private boolean fullSnapshot;

        private Builder() {
            variable("SPAWNGATE_URL").ifPresent(this::url);
            variable("SPAWNGATE_CA").map(Path::of).ifPresent(this::ca);
            variable("SPAWNGATE_TOKEN").ifPresent(this::token);
            variable("SPAWNGATE_TOKEN_FILE").map(Path::of).ifPresent(this::tokenFile);
        }

        /** The operator's address, which begins with {@code https://}. */
        public Builder url(String address) {
            url = Text.checked("url", address);
            return this;
        }

        /** A PEM file with the only authorities to trust. It is read for each call. */
        public Builder ca(Path file) {
            ca = Objects.requireNonNull(file, "ca is null");
            return this;
        }

        /** A fixed token. */
        public Builder token(String value) {
            Text.checked("token", value);
            token = () -> value;
            return this;
        }

        /** A file with the token. It is read for each attempt. */
        public Builder tokenFile(Path file) {
            Objects.requireNonNull(file, "tokenFile is null");
            token = () -> Files.readString(file);
            return this;
        }

        /** The namespace to act in. By default the operator tells from the token. */
        public Builder namespace(String name) {
            namespace = Text.checked("namespace", name);
            return this;
        }

        /** For how long a call is tried again. The default is 30 seconds. */
        public Builder deadline(Duration time) {
            deadline = Objects.requireNonNull(time, "deadline is null");
            return this;
        }

        /** How long one attempt at restore points or a restore may take. The default is 75 seconds. */
        public Builder historyAttempt(Duration time) {
            historyAttempt = Objects.requireNonNull(time, "historyAttempt is null");
            return this;
        }

        /** After how long without a heartbeat a watch reconnects. The default is 25 seconds. */
        public Builder silence(Duration time) {
            silence = Objects.requireNonNull(time, "silence is null");
            return this;
        }

        /** Pre-checks against the members and worlds too. It needs the verb {@code list}. */
        public Builder fullSnapshot() {
            fullSnapshot = true;
            return this;
        }

        /** The client. It connects at its first call. */
        public OperatorClient build() {
            if (url == null || !url.startsWith("https://")) {
                throw new IllegalStateException("set SPAWNGATE_URL, or call url(), with an https:// address");
            }
            if (token == null) {
                throw new IllegalStateException("set SPAWNGATE_TOKEN_FILE or SPAWNGATE_TOKEN, or call tokenFile()");
            }
            return new OperatorClient(this);
        }

        private static Optional<String> variable(String name) {
            return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
        }
    }
}
