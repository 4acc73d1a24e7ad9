package dev.spawngate.client;

import dev.spawngate.internal.Text;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntConsumer;

/** What a round is known by, and how its start waits for room. */
public final class RoundOptions {
    /** A new queue id for each call, and the client's deadline. */
    public static final RoundOptions NONE = builder().build();

    private final Optional<String> queueId;
    private final Optional<Duration> deadline;
    private final IntConsumer onPosition;

    private RoundOptions(Builder settings) {
        queueId = settings.queueId;
        deadline = settings.deadline;
        onPosition = settings.onPosition;
    }

    /** Begins as {@link #NONE}. */
    public static Builder builder() {
        return new Builder();
    }

    String queueIdOrNew() {
        return queueId.orElseGet(() -> UUID.randomUUID().toString());
    }

    Patience patience(Patience usual) {
        return new Patience(deadline.orElse(usual.deadline()), usual.attempt(), onPosition);
    }

    /** A round's settings. */
    public static final class Builder {
        private Optional<String> queueId = Optional.empty();
        private Optional<Duration> deadline = Optional.empty();
        private IntConsumer onPosition = position -> { };

        private Builder() { }

        /** What you know this round by. Sent again, it keeps its place in line, or gets the same server. */
        public Builder queueId(String id) {
            queueId = Optional.of(Text.checked("queueId", id));
            return this;
        }

        /** For how long to wait in line. */
        public Builder deadline(Duration time) {
            deadline = Optional.of(Objects.requireNonNull(time, "deadline is null"));
            return this;
        }

        /** Hears the place in line, from 1, each time there is no room yet. If it throws, the stage fails. */
        public Builder onPosition(IntConsumer listener) {
            onPosition = Objects.requireNonNull(listener, "onPosition is null");
            return this;
        }

        /** The options. */
        public RoundOptions build() {
            return new RoundOptions(this);
        }
    }
}
