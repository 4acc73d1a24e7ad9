package dev.spawngate;

import java.util.List;
import java.util.Optional;

/**
 * An accepted start.
 *
 * @param name the server's name
 * @param alreadyRunning whether the key is up, so that nothing starts
 * @param resources what it runs with, in canonical form; empty if its group has no {@code memberResources}
 * @param warnings what is legal but unwise
 * @param explanation where each value came from, if the options asked
 */
public record Started(
        String name,
        boolean alreadyRunning,
        Optional<Sizes<String>> resources,
        List<Warning> warnings,
        Optional<Sizes<Explanation>> explanation) { }
