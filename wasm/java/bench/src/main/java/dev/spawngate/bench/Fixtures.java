package dev.spawngate.bench;

import dev.spawngate.Result;
import dev.spawngate.Rules;
import dev.spawngate.Sizes;
import dev.spawngate.Spawngate;
import dev.spawngate.StartOptions;
import dev.spawngate.internal.JsonObject;
import java.util.function.Supplier;

/** Turns the fixtures' JSON requests into typed calls, so that reading them is not timed. */
final class Fixtures {
    private Fixtures() { }

    static Supplier<Result<?>> call(Rules prepared, JsonObject request) {
        Rules scoped = request.optionalText("namespace").map(prepared::inNamespace).orElse(prepared);
        Rules rules = request.optionalObject("caller")
                .map(caller -> scoped.asPlugin(caller.text("group"), caller.text("server"))).orElse(scoped);
        String group = request.optionalText("group").orElse("");
        String key = request.optionalText("key").orElse("");
        String server = request.optionalText("server").orElse("");
        String input = request.optionalText("input").orElse("");
        StartOptions options = options(request);
        return switch (request.text("op")) {
            case "start" -> () -> rules.start(group, key, options);
            case "resolve" -> () -> rules.resolve(group, options);
            case "bounds" -> () -> rules.bounds(group, options);
            case "stop" -> () -> rules.stop(server);
            case "delete" -> () -> rules.delete(group, key);
            case "quantity" -> () -> Spawngate.quantity(input);
            default -> throw new IllegalArgumentException("there is no call for " + request.text("op"));
        };
    }

    static StartOptions options(JsonObject request) {
        Sizes<String> sizes = request.optionalObject("options").map(Fixtures::sizes).orElse(StartOptions.NONE.sizes());
        return new StartOptions(sizes, request.has("explain") && request.flag("explain"));
    }

    private static Sizes<String> sizes(JsonObject options) {
        return new Sizes<>(options.optionalText("memoryRequest"), options.optionalText("memoryLimit"),
                options.optionalText("cpuRequest"), options.optionalText("cpuLimit"), options.optionalText("heap"));
    }
}
