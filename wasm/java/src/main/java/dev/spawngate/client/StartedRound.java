package dev.spawngate.client;

import dev.spawngate.internal.JsonObject;

/**
 * An accepted round.
 *
 * @param name the server's name
 * @param queueId the id that was given, or else the one that the client made
 * @param repeat whether an earlier request with that id started it, so that it may be over by now
 * @param warm whether it was running already, in the warm pool
 */
public record StartedRound(String name, String queueId, boolean repeat, boolean warm) {
    static StartedRound read(JsonObject json, String queueId) {
        return new StartedRound(json.text("name"), queueId, json.flag("repeat"), json.flag("warm"));
    }
}
