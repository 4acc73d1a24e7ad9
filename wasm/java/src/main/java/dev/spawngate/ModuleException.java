package dev.spawngate;

/** The module gave no answer, as when it runs out of memory. The next call gets a new instance. */
public final class ModuleException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Says what went wrong. The cause may be null. */
    public ModuleException(String message, Throwable cause) {
        super(message, cause);
    }
}
