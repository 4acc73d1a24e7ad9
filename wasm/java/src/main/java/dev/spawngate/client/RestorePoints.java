package dev.spawngate.client;

import dev.spawngate.internal.JsonObject;
import java.util.List;

/**
 * A world's history.
 *
 * @param points newest first
 * @param settling whether the world is still being written, so that a newer point may yet appear
 */
public record RestorePoints(List<RestorePoint> points, boolean settling) {
    static RestorePoints read(JsonObject json) {
        return new RestorePoints(
                json.list("points", JsonObject.class).stream().map(RestorePoint::read).toList(), json.flag("settling"));
    }
}
