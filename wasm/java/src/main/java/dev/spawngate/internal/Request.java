package dev.spawngate.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.spawngate.Sizes;
import dev.spawngate.StartOptions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/** Writes a request, in the form that both the module and the operator read. */
public final class Request {
    private final String op;
    private final StringBuilder json = new StringBuilder(256).append('{');

    /** An empty namespace is left out. */
    public Request(String op, String namespace) {
        this(op, namespace, true);
    }

    /** The endpoints that only the operator has refuse unknown keys, {@code op} among them. */
    private Request(String op, String namespace, boolean namesOp) {
        this.op = op;
        if (namesOp) {
            text("op", op);
        }
        if (!namespace.isEmpty()) {
            text("namespace", namespace);
        }
    }

    public static Request start(String namespace, String group, String key, StartOptions options) {
        return new Request("start", namespace).text("group", group).text("key", key).options(options);
    }

    public static Request stop(String namespace, String server) {
        return new Request("stop", namespace).text("server", server);
    }

    public static Request delete(String namespace, String group, String key) {
        return new Request("delete", namespace).text("group", group).text("key", key);
    }

    public static Request resolve(String namespace, String group, StartOptions options) {
        return new Request("resolve", namespace).text("group", group).options(options);
    }

    public static Request bounds(String namespace, String group, StartOptions options) {
        return new Request("bounds", namespace).text("group", group).options(options);
    }

    public static Request round(String namespace, String game, String queueId, List<UUID> players) {
        Request request = new Request("round", namespace, false).text("game", game).text("queueId", queueId);
        request.key("players").append('[');
        String separator = "\"";
        for (UUID player : Objects.requireNonNull(players, "players is null")) {
            request.json.append(separator).append(Objects.requireNonNull(player, "a player is null")).append('"');
            separator = ",\"";
        }
        request.json.append(']');
        return request;
    }

    public static Request restorePoints(String namespace, String group, String key) {
        return new Request("restore-points", namespace, false).text("group", group).text("key", key);
    }

    public static Request restore(String namespace, String group, String key, long generation) {
        Request request = new Request("restore", namespace, false).text("group", group).text("key", key);
        request.key("generation").append(generation);
        return request;
    }

    public String op() {
        return op;
    }

    public Request text(String name, String value) {
        Text.checked(name, value);
        key(name).append('"').append(JsonStringEncoder.getInstance().quoteAsString(value)).append('"');
        return this;
    }

    public Request caller(String group, String server) {
        key("caller").append('{');
        text("group", group).text("server", server).json.append('}');
        return this;
    }

    public Request dryRun() {
        key("dryRun").append(true);
        return this;
    }

    public byte[] toBytes() {
        String whole = json.append('}').toString();
        json.setLength(json.length() - 1);
        return whole.getBytes(UTF_8);
    }

    private Request options(StartOptions options) {
        Sizes<String> sizes = Objects.requireNonNull(options, "options is null").sizes();
        key("options").append('{');
        option("memoryRequest", sizes.memoryRequest());
        option("memoryLimit", sizes.memoryLimit());
        option("cpuRequest", sizes.cpuRequest());
        option("cpuLimit", sizes.cpuLimit());
        option("heap", sizes.heap());
        json.append('}');
        if (options.explain()) {
            key("explain").append(true);
        }
        return this;
    }

    private void option(String name, Optional<String> value) {
        if (value.isPresent()) {
            text(name, value.get());
        }
    }

    private StringBuilder key(String name) {
        return json.append(json.charAt(json.length() - 1) == '{' ? "\"" : ",\"").append(name).append("\":");
    }
}
