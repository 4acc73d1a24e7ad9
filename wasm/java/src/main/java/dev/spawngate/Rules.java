package dev.spawngate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spawngate.internal.Answers;
import dev.spawngate.internal.GuestPool;
import dev.spawngate.internal.Request;
import dev.spawngate.internal.Text;

/**
 * Decisions on prepared objects. They change nothing, and send nothing.
 *
 * <p>Threads may share one, and decide in parallel. A call throws {@link IllegalStateException} after
 * {@link #close()}, and {@link ModuleException} if the module fails.
 */
public final class Rules implements AutoCloseable {
    private final GuestPool pool;
    private final String namespace;
    /** Both are null unless a plugin asks. */
    private final String callerGroup;
    private final String callerServer;

    Rules(GuestPool pool) {
        this(pool, "", null, null);
    }

    private Rules(GuestPool pool, String namespace, String callerGroup, String callerServer) {
        this.pool = pool;
        this.namespace = namespace;
        this.callerGroup = callerGroup;
        this.callerServer = callerServer;
    }

    /** The same objects, for a name that stands in several namespaces. Closing either closes both. */
    public Rules inNamespace(String name) {
        return new Rules(pool, Text.checked("namespace", name), callerGroup, callerServer);
    }

    /**
     * The same objects, with each decision held to what a plugin may do. Closing either closes both.
     *
     * @param group the plugin's {@code SPAWNERY_GROUP}
     * @param server the plugin's {@code SPAWNERY_SERVER}
     */
    public Rules asPlugin(String group, String server) {
        return new Rules(pool, namespace, Text.checked("group", group), Text.checked("server", server));
    }

    /** Decides a start with the group's own sizes. */
    public Result<Started> start(String group, String key) {
        return start(group, key, StartOptions.NONE);
    }

    /** Decides a start. */
    public Result<Started> start(String group, String key, StartOptions options) {
        return Answers.read(ask(Request.start(namespace, group, key, options)), Answers::started);
    }

    /** Decides a stop, which keeps the world. */
    public Result<Stopped> stop(String server) {
        return Answers.read(ask(Request.stop(namespace, server)), Answers::stopped);
    }

    /** Decides a delete, which removes the world. Objects do not show a world in the bucket, so one is assumed. */
    public Result<Deleted> delete(String group, String key) {
        return Answers.read(ask(Request.delete(namespace, group, key)), Answers::deleted);
    }

    /** The sizes that a start would get, whatever its key and the fleet. */
    public Result<Resolved> resolve(String group, StartOptions options) {
        return Answers.read(ask(Request.resolve(namespace, group, options)), Answers::resolved);
    }

    /** The values of each option that would be accepted, with the other options as they are. */
    public Result<Sizes<Range>> bounds(String group, StartOptions options) {
        return Answers.read(ask(Request.bounds(namespace, group, options)), Answers::bounds);
    }

    /** Answers a JSON request, which names its own namespace and caller, and brings no objects. */
    public String eval(String request) {
        return new String(pool.eval(Text.utf8("request", request)), UTF_8);
    }

    /** Frees the objects. The garbage collector does the same for rules that are never closed. */
    @Override
    public void close() {
        pool.close();
    }

    private byte[] ask(Request request) {
        return pool.eval((callerGroup == null ? request : request.caller(callerGroup, callerServer)).toBytes());
    }
}
