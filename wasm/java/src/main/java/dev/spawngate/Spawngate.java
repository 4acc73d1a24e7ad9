package dev.spawngate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spawngate.internal.Answers;
import dev.spawngate.internal.GuestPool;
import dev.spawngate.internal.Request;
import dev.spawngate.internal.Text;

/**
 * The way in to the rules. Every method may be called from any thread.
 *
 * <p>Throughout this library, a null argument gets a {@link NullPointerException} that names it. Text with a lone
 * surrogate, or too long for any request, gets an {@link IllegalArgumentException}.
 */
public final class Spawngate {
    private static final GuestPool WITHOUT_OBJECTS = GuestPool.withoutObjects();

    private Spawngate() { }

    /**
     * Reads objects once, for any number of decisions.
     *
     * @param objects Networks, ServerGroups, Servers and claims: a JSON array, or what {@code kubectl get -o json}
     *     prints
     * @throws RefusedException if the text cannot be read
     */
    public static Rules prepare(String objects) {
        return new Rules(GuestPool.prepared(Text.checked("objects", objects).getBytes(UTF_8)));
    }

    /** Gives a quantity as Kubernetes would write it back: {@code 7168Mi} is {@code 7Gi}. */
    public static Result<String> quantity(String input) {
        byte[] answer = WITHOUT_OBJECTS.eval(new Request("quantity", "").text("input", input).toBytes());
        return Answers.read(answer, json -> json.text("canonical"));
    }

    /** Two builds with the same value give the same answers. */
    public static String rulesVersion() {
        byte[] answer = WITHOUT_OBJECTS.eval(new Request("version", "").toBytes());
        return Answers.read(answer, json -> json.text("rulesVersion")).orElseThrow();
    }

    /** Answers a JSON request that brings its own objects, with the same JSON as {@code spawngate eval}. */
    public static String eval(String request) {
        return new String(WITHOUT_OBJECTS.eval(Text.utf8("request", request)), UTF_8);
    }
}
