package dev.spawngate;

/** A refusal, where a value was needed. Its message is {@code REASON: sentence}. */
public final class RefusedException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    private final transient Refusal refusal;

    /** Wraps a refusal. */
    public RefusedException(Refusal refusal) {
        super(refusal.reason() + ": " + refusal.message());
        this.refusal = refusal;
    }

    /** The refusal, with its code and suggestion. */
    public Refusal refusal() {
        return refusal;
    }
}
