package dev.spawngate.agent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The one thread on which all agents live, so that none of their state needs a lock. */
final class Loop {
    private static final ScheduledExecutorService THREAD = Executors.newSingleThreadScheduledExecutor();

    private Loop() {
    }

    static void soon(Runnable task) {
        after(0, task);
    }

    static Future<?> after(int seconds, Runnable task) {
        return THREAD.schedule(() -> runOrDie(task), seconds, TimeUnit.SECONDS);
    }

    static Future<?> every(int seconds, Runnable task) {
        return THREAD.scheduleWithFixedDelay(() -> runOrDie(task), 0, seconds, TimeUnit.SECONDS);
    }

    /** For other threads: waits for the answer, and throws what the question throws. */
    static <T> T ask(Supplier<T> question) {
        try {
            return CompletableFuture.supplyAsync(question, THREAD).join();
        } catch (CompletionException wrapped) {
            throw wrapped.getCause() instanceof RuntimeException cause ? cause : wrapped;
        }
    }

    /** The executor would swallow the failure, and a test would blame the operator for the silence. */
    private static void runOrDie(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }
}
