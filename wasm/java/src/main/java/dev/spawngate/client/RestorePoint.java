package dev.spawngate.client;

import dev.spawngate.internal.JsonObject;
import java.time.Instant;

/**
 * A generation that a world keeps.
 *
 * @param generation what a restore names it by
 * @param taken when it was committed
 * @param current whether the next start gets this one
 */
public record RestorePoint(long generation, Instant taken, boolean current) {
    static RestorePoint read(JsonObject json) {
        return new RestorePoint(
                json.number("generation"), Instant.ofEpochMilli(json.number("takenUnixMillis")), json.flag("current"));
    }
}
