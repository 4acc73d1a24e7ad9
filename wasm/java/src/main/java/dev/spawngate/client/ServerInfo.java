package dev.spawngate.client;

import dev.spawngate.Sizes;
import dev.spawngate.internal.Answers;
import dev.spawngate.internal.JsonObject;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A server, as the operator reports it.
 *
 * @param uid tells this run from others of the same name
 * @param queueId the queue whose round it runs, if it is a minigame
 * @param warm whether it waits in a game's warm pool, where it has no address
 * @param address {@code ip:port} or {@code [ip]:port}, while it is Ready, Retiring or Draining
 * @param unschedulableSince since when no node has had room for it, in RFC 3339
 */
public record ServerInfo(String namespace, String name, String uid, String group, Optional<String> key,
        Optional<String> queueId, boolean warm, Phase phase, String reason, String message, Optional<String> address,
        Optional<String> node, Optional<String> unschedulableSince, OptionalInt players,
        Optional<Sizes<String>> resources) {
    /** Where a server is in its life. {@code UNKNOWN} is a phase of a newer operator. */
    public enum Phase { PENDING, STARTING, READY, RETIRING, DRAINING, TERMINATING, FINISHED, FAILED, UNKNOWN }

    static ServerInfo read(JsonObject json) {
        return new ServerInfo(json.text("namespace"), json.text("name"), json.text("uid"), json.text("group"),
                json.optionalText("key"), json.optionalText("queueId"), json.has("warm") && json.flag("warm"),
                json.constant("phase", Phase.UNKNOWN), json.text("reason"), json.text("message"),
                json.optionalText("address"), json.optionalText("node"), json.optionalText("unschedulableSince"),
                json.optionalInt("players"), Answers.resources(json));
    }

    /** A warm server is Ready with no address, and so is a round for a moment after it is taken. */
    boolean takesPlayers() {
        return phase == Phase.READY && address.isPresent();
    }
}
