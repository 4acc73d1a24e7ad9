package dev.spawngate.bench;

/** What any JVM pays to start. */
public final class EmptyMain {
    private EmptyMain() { }

    public static void main(String[] arguments) { }
}
