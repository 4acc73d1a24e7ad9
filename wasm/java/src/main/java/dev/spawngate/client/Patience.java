package dev.spawngate.client;

import java.time.Duration;
import java.util.function.IntConsumer;

/**
 * How a call waits.
 *
 * @param deadline for how long it is tried again
 * @param attempt how long one try may take
 * @param onPosition hears each place in line
 */
record Patience(Duration deadline, Duration attempt, IntConsumer onPosition) {
    Patience(Duration deadline, Duration attempt) {
        this(deadline, attempt, position -> { });
    }
}
