package dev.spawngate;

/** What to do about a refusal. */
public enum Reason {
    /** Change the request or the group. */
    REFUSED,
    /** Ask again. */
    UNAVAILABLE,
    /** What the request names does not exist. */
    NOT_FOUND,
    /** The request, or an object that it needs, could not be read. */
    INVALID,
    /** The caller is too fast for the operator. Ask again. */
    RATE_LIMITED,
    /** A newer operator gave a reason that this library does not know. */
    UNKNOWN;

    /** Whether the same request may pass later. */
    public boolean isTemporary() {
        return this == UNAVAILABLE || this == RATE_LIMITED;
    }
}
