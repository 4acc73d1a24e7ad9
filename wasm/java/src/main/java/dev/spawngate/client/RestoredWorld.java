package dev.spawngate.client;

import dev.spawngate.internal.JsonObject;

/**
 * An accepted restore.
 *
 * @param generation the new current generation
 * @param restoredFrom the one that it is a copy of
 */
public record RestoredWorld(long generation, long restoredFrom) {
    static RestoredWorld read(JsonObject json) {
        return new RestoredWorld(json.number("generation"), json.number("restoredFrom"));
    }
}
