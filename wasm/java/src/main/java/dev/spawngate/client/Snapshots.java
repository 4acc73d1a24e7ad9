package dev.spawngate.client;

import dev.spawngate.Result;
import dev.spawngate.Rules;
import dev.spawngate.Spawngate;
import dev.spawngate.internal.JsonObject;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Decides on the operator's snapshot, where that can be trusted. */
final class Snapshots {
    private static final long ACCEPTS_FOR = TimeUnit.SECONDS.toNanos(30);
    /** A wrong yes is put right by the start. A wrong no is put right by nobody, so it needs fresher facts. */
    private static final long REFUSES_FOR = TimeUnit.SECONDS.toNanos(2);

    private final Transport transport;
    private final String namespace;
    private final String path;
    private volatile Snapshot latest;

    private record Snapshot(Optional<Rules> rules, long fetched) { }

    Snapshots(Transport transport, String namespace, boolean full) {
        this.transport = transport;
        this.namespace = namespace;
        this.path = "snapshot?" + Transport.query("namespace", namespace) + (full ? "full=true" : "");
    }

    /** Empty if only the operator can say. */
    <T> Optional<Result<T>> decide(Function<Rules, Result<T>> decision) throws InterruptedException {
        Optional<Result<T>> result = within(ACCEPTS_FOR).map(decision);
        return result.orElse(null) instanceof Result.Accepted ? result : within(REFUSES_FOR).map(decision);
    }

    private Optional<Rules> within(long age) throws InterruptedException {
        long oldest = System.nanoTime() - age;
        if (latest == null || latest.fetched() - oldest < 0) {
            synchronized (this) {
                if (latest == null || latest.fetched() - oldest < 0) {
                    latest = new Snapshot(fetch(), System.nanoTime());
                }
            }
        }
        return latest.rules();
    }

    private Optional<Rules> fetch() throws InterruptedException {
        try {
            byte[] body = transport.fetch(path, null, Transport.ATTEMPT);
            return JsonObject.extract(body, "rulesVersion").equals(Spawngate.rulesVersion())
                    ? Optional.of(Spawngate.prepare(JsonObject.extract(body, "objects")).inNamespace(namespace))
                    : Optional.empty();
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            // The operator is asked instead, and that call reports whatever is still wrong.
            return Optional.empty();
        }
    }
}
