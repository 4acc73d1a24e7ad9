package dev.spawngate.bench;

import dev.spawngate.Spawngate;
import dev.spawngate.StartOptions;

/** Loads the library and decides one start, on the objects in its argument. */
public final class FirstAnswer {
    private FirstAnswer() { }

    public static void main(String[] arguments) {
        StartOptions options = StartOptions.builder().memoryLimit("7Gi").build();
        Spawngate.prepare(arguments[0]).start("private-servers", "steve", options).orElseThrow();
    }
}
