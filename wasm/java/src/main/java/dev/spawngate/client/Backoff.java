package dev.spawngate.client;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Pauses that double, with jitter so that a network's plugins do not return all at once. */
final class Backoff {
    private long ceilingMillis = 100;

    long nextNanos() {
        long millis = ThreadLocalRandom.current().nextLong(ceilingMillis / 2, ceilingMillis);
        // A round that does not ask for 30 seconds loses its place in line.
        ceilingMillis = Math.min(2 * ceilingMillis, 3000);
        return TimeUnit.MILLISECONDS.toNanos(millis);
    }
}
