package dev.spawngate.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Objects;

/** The Go baseline, kept running so that it can be timed between our own runs. */
final class GoPeer implements AutoCloseable {
    private final Process process;
    private final PrintStream commands;
    private final BufferedReader replies;

    GoPeer() throws IOException {
        process = new ProcessBuilder("target/tools/bin/baseline", "bench", Decisions.WORKLOAD.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        commands = new PrintStream(process.getOutputStream(), true, UTF_8);
        replies = process.inputReader();
    }

    /** Nanoseconds for one pass, in which it must accept as many starts as we do. */
    double pass(long accepted) throws IOException {
        commands.println("json 1");
        String[] reply = Objects.requireNonNull(replies.readLine(), "the Go peer has ended").split(" ");
        if (Long.parseLong(reply[1]) != accepted) {
            throw new IllegalStateException("Go accepted " + reply[1] + " starts, and Java " + accepted);
        }
        return Double.parseDouble(reply[0]);
    }

    @Override
    public void close() {
        process.destroy();
    }
}
