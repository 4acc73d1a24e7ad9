package dev.spawngate;

/**
 * An answer: accepted or refused. A refusal is a value, not an exception.
 *
 * @param <T> what an accepted answer holds
 */
public sealed interface Result<T> {
    /**
     * What was accepted.
     *
     * @throws RefusedException if it was not
     */
    T orElseThrow();

    /** The answer was yes. */
    record Accepted<T>(T value) implements Result<T> {
        @Override
        public T orElseThrow() {
            return value;
        }
    }

    /** The answer was no, for any {@link Reason}. */
    record Refused<T>(Refusal refusal) implements Result<T> {
        @Override
        public T orElseThrow() {
            throw new RefusedException(refusal);
        }
    }
}
