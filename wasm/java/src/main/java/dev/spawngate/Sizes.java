package dev.spawngate;

import java.util.Optional;

/**
 * Something for each of the five sizes that has it.
 *
 * @param <T> a quantity's text, a {@link Range} or an {@link Explanation}
 */
public record Sizes<T>(
        Optional<T> memoryRequest,
        Optional<T> memoryLimit,
        Optional<T> cpuRequest,
        Optional<T> cpuLimit,
        Optional<T> heap) { }
