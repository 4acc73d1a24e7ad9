package dev.spawngate.internal;

import dev.spawngate.Deleted;
import dev.spawngate.Explanation;
import dev.spawngate.Range;
import dev.spawngate.Reason;
import dev.spawngate.Refusal;
import dev.spawngate.Resolved;
import dev.spawngate.Result;
import dev.spawngate.Sizes;
import dev.spawngate.Started;
import dev.spawngate.Stopped;
import dev.spawngate.Warning;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Reads answers into records, whether the module or the operator gave them. */
public final class Answers {
    private Answers() { }

    public static <T> Result<T> read(byte[] answer, Function<JsonObject, T> accepted) {
        JsonObject json = JsonObject.parse(answer);
        return json.flag("ok") ? new Result.Accepted<>(accepted.apply(json)) : new Result.Refused<>(refusal(json));
    }

    public static Refusal refusal(JsonObject json) {
        return new Refusal(json.constant("reason", Reason.UNKNOWN), json.text("code"), json.optionalText("field"),
                json.text("message"), json.optionalText("suggestion"), json.optionalInt("position"));
    }

    public static Started started(JsonObject json) {
        return new Started(
                json.text("name"), json.flag("alreadyRunning"), resources(json), warnings(json), explanation(json));
    }

    public static Resolved resolved(JsonObject json) {
        return new Resolved(resources(json), warnings(json), explanation(json));
    }

    public static Stopped stopped(JsonObject json) {
        return new Stopped(json.text("name"));
    }

    public static Deleted deleted(JsonObject json) {
        return new Deleted(json.text("name"), json.flag("server"), json.flag("world"));
    }

    public static Sizes<Range> bounds(JsonObject json) {
        return sizes(json.object("bounds"), (bounds, key) -> bounds.optionalObject(key).map(Answers::range));
    }

    public static Optional<Sizes<String>> resources(JsonObject json) {
        return json.has("resources")
                ? Optional.of(sizes(json.object("resources"), JsonObject::optionalText))
                : Optional.empty();
    }

    private static List<Warning> warnings(JsonObject json) {
        List<Warning> warnings = new ArrayList<>();
        for (JsonObject warning : json.list("warnings", JsonObject.class)) {
            warnings.add(new Warning(warning.text("code"), warning.text("field"), warning.text("message")));
        }
        return List.copyOf(warnings);
    }

    private static Optional<Sizes<Explanation>> explanation(JsonObject json) {
        if (!json.has("explanation")) {
            return Optional.empty();
        }
        return Optional.of(sizes(json.object("explanation"), (all, key) ->
                all.optionalObject(key).map(one -> new Explanation(one.text("from"), one.text("message")))));
    }

    private static Range range(JsonObject json) {
        return new Range(json.text("min"), json.text("max"), json.optionalObject("steps")
                .map(steps -> new Range.Steps(steps.text("unit"), steps.number("min"), steps.number("max"))));
    }

    private static <T> Sizes<T> sizes(JsonObject json, BiFunction<JsonObject, String, Optional<T>> read) {
        return new Sizes<>(read.apply(json, "memoryRequest"), read.apply(json, "memoryLimit"),
                read.apply(json, "cpuRequest"), read.apply(json, "cpuLimit"), read.apply(json, "heap"));
    }
}
