package dev.spawngate.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** A JSON object, read by key. Keys that nobody asks for do no harm; a bad one is an UncheckedIOException. */
public final class JsonObject {
    private final Map<String, Object> entries = new HashMap<>();

    private JsonObject(JsonParser parser) throws IOException {
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            entries.put(key, value(parser, parser.nextToken()));
        }
    }

    public static JsonObject parse(byte[] json) {
        try (JsonParser parser = open(json)) {
            return new JsonObject(parser);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One top-level value, with no tree built: a string's content, or the JSON of an array or an object. */
    public static String extract(byte[] json, String key) throws IOException {
        try (JsonParser parser = open(json)) {
            for (String found = parser.nextFieldName(); found != null; found = parser.nextFieldName()) {
                boolean scalar = parser.nextToken().isScalarValue();
                int start = (int) parser.currentTokenLocation().getByteOffset();
                parser.skipChildren();
                if (found.equals(key)) {
                    int end = (int) parser.currentLocation().getByteOffset();
                    return scalar ? parser.getText() : new String(json, start, end - start, UTF_8);
                }
            }
            throw new IOException("the answer has no " + key);
        }
    }

    public boolean has(String key) {
        return entries.get(key) != null;
    }

    public String text(String key) {
        return as(String.class, key, entries.get(key));
    }

    public Optional<String> optionalText(String key) {
        return has(key) ? Optional.of(text(key)) : Optional.empty();
    }

    public boolean flag(String key) {
        return as(Boolean.class, key, entries.get(key));
    }

    public long number(String key) {
        return as(Number.class, key, entries.get(key)).longValue();
    }

    public OptionalInt optionalInt(String key) {
        return has(key) ? OptionalInt.of((int) number(key)) : OptionalInt.empty();
    }

    public JsonObject object(String key) {
        return as(JsonObject.class, key, entries.get(key));
    }

    public Optional<JsonObject> optionalObject(String key) {
        return has(key) ? Optional.of(object(key)) : Optional.empty();
    }

    public <T> List<T> list(String key, Class<T> type) {
        List<T> items = new ArrayList<>();
        for (Object item : as(List.class, key, entries.get(key))) {
            items.add(as(type, key, item));
        }
        return items;
    }

    /** The constant of this name in any case, or for a name from a newer operator, {@code unknown}. */
    public <E extends Enum<E>> E constant(String key, E unknown) {
        String name = text(key).toUpperCase(Locale.ROOT);
        try {
            return Enum.valueOf(unknown.getDeclaringClass(), name);
        } catch (IllegalArgumentException e) {
            return unknown;
        }
    }

    private static JsonParser open(byte[] json) throws IOException {
        JsonParser parser = JsonParsers.ofUtf8(json);
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw new IOException("the answer is not a JSON object");
        }
        return parser;
    }

    private static Object value(JsonParser parser, JsonToken token) throws IOException {
        if (token == JsonToken.START_OBJECT) {
            return new JsonObject(parser);
        }
        if (token == JsonToken.START_ARRAY) {
            List<Object> items = new ArrayList<>();
            for (JsonToken next = parser.nextToken(); next != JsonToken.END_ARRAY; next = parser.nextToken()) {
                items.add(value(parser, next));
            }
            return items;
        }
        if (token.isBoolean()) {
            return parser.getBooleanValue();
        }
        return token.isNumeric() ? parser.getNumberValue() : parser.getValueAsString();
    }

    private static <T> T as(Class<T> type, String key, Object value) {
        if (!type.isInstance(value)) {
            throw new UncheckedIOException(new IOException("the answer's " + key + " is missing or of another type"));
        }
        return type.cast(value);
    }
}
