package dev.spawngate;

import dev.spawngate.internal.Text;
import java.util.Objects;
import java.util.Optional;

/**
 * The size that a start asks for, in Kubernetes quantities. What is left out, or empty, comes from the group.
 *
 * @param sizes what was set
 * @param explain whether the answer should say where each value came from
 */
public record StartOptions(Sizes<String> sizes, boolean explain) {
    /** Leaves everything to the group. */
    public static final StartOptions NONE = builder().build();

    /** Prefer {@link #builder()}. */
    public StartOptions {
        Objects.requireNonNull(sizes, "sizes is null");
    }

    /** A builder with nothing set. */
    public static Builder builder() {
        return new Builder();
    }

    /** Collects options. The rules judge them, when they are used. */
    public static final class Builder {
        private Optional<String> memoryRequest = Optional.empty();
        private Optional<String> memoryLimit = Optional.empty();
        private Optional<String> cpuRequest = Optional.empty();
        private Optional<String> cpuLimit = Optional.empty();
        private Optional<String> heap = Optional.empty();
        private boolean explain;

        private Builder() { }

        /** The memory to reserve on a node, such as {@code 2Gi}. */
        public Builder memoryRequest(String quantity) {
            memoryRequest = Optional.of(Text.checked("memoryRequest", quantity));
            return this;
        }

        /** The most memory, such as {@code 7Gi}. */
        public Builder memoryLimit(String quantity) {
            memoryLimit = Optional.of(Text.checked("memoryLimit", quantity));
            return this;
        }

        /** The CPU to reserve on a node, such as {@code 500m}. */
        public Builder cpuRequest(String quantity) {
            cpuRequest = Optional.of(Text.checked("cpuRequest", quantity));
            return this;
        }

        /** The most CPU, such as {@code 4}. */
        public Builder cpuLimit(String quantity) {
            cpuLimit = Optional.of(Text.checked("cpuLimit", quantity));
            return this;
        }

        /** The JVM's heap, such as {@code 5500Mi}. */
        public Builder heap(String quantity) {
            heap = Optional.of(Text.checked("heap", quantity));
            return this;
        }

        /** Asks where each value came from. */
        public Builder explain() {
            explain = true;
            return this;
        }

        /** The options as they are now. */
        public StartOptions build() {
            return new StartOptions(new Sizes<>(memoryRequest, memoryLimit, cpuRequest, cpuLimit, heap), explain);
        }
    }
}
