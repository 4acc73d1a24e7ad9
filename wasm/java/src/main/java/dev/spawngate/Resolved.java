package dev.spawngate;

import java.util.List;
import java.util.Optional;

/** The sizes that a start would get. Each component is as in {@link Started}. */
public record Resolved(
        Optional<Sizes<String>> resources, List<Warning> warnings, Optional<Sizes<Explanation>> explanation) { }
