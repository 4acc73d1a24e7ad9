package dev.spawngate.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.spawngate.Sizes;
import dev.spawngate.StartOptions;
import java.util.Objects;
import java.util.Optional;

/** Writes a request, in the form that both the module and the operator read. */
public final class Request {
    private final String op;
    private final StringBuilder json = new StringBuilder(256).append('{');

    /** An empty namespace is left out. */
    public Request(String op, String namespace) {
        this.op = op;
        text("op", op);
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

    public String op() {
        return op;
    }

    public Request text(String name, String value) {
        Text.checked(name, value);
        key(name).append('"').append(JsonStringEncoder.getInstance().quoteAsString(value)).append('"');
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
