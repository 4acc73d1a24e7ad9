package dev.spawngate;

import java.util.Optional;

/**
 * The values of one option that would be accepted: both ends, and all between.
 *
 * @param min the smallest, exactly
 * @param max the largest, exactly
 * @param steps the same for a slider; empty if the range holds no whole step
 */
public record Range(String min, String max, Optional<Steps> steps) {
    /** A range in whole numbers. Any of them, followed by {@code unit}, would be accepted. */
    public record Steps(String unit, long min, long max) { }
}
