package dev.spawngate.agent;

import com.google.protobuf.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import spawnery.agent.v1alpha1.CloudRequest;
import spawnery.agent.v1alpha1.CloudResponse;
import spawnery.agent.v1alpha1.NetworkState;
import spawnery.agent.v1alpha1.RosterEntry;
import spawnery.agent.v1alpha1.ServerState;

/** What a proxy's plugin sees of its agent, as calls that block. They throw once its time is up. */
final class Plugin implements Observer {
    private static final int POLL_MILLIS = 20;

    private final Map<Long, CloudResponse> responses = new HashMap<>();
    private final AutoAgent agent;
    private final Instant deadline;
    private NetworkState picture = NetworkState.getDefaultInstance();
    private boolean everOpened;
    /** Why the last stream ended, until another is answered. */
    private String outage;
    private long lastId;

    Plugin(Dialer dialer, Duration patience) {
        agent = new AutoAgent(dialer, this);
        deadline = Instant.now().plus(patience);
    }

    void connect() throws InterruptedException {
        Loop.soon(agent::dial);
        await("the operator", () -> Optional.ofNullable(agent.session).filter(session -> everOpened));
    }

    /** Only inside {@link #await}. */
    Velocity velocity() {
        return agent.velocity;
    }

    /** Only inside {@link #await}. */
    Optional<ServerState> pictured(String name) {
        return picture.getServersList().stream().filter(server -> server.getName().equals(name)).findFirst();
    }

    void admit(RosterEntry player) {
        Loop.soon(() -> {
            agent.setRoster(List.of(player));
            agent.report();
        });
    }

    CloudResponse call(CloudRequest.Builder request) throws InterruptedException {
        long id = ++lastId;
        String verb = request.getRequestCase().name().toLowerCase(Locale.ROOT);
        await("a stream for " + verb, () -> Optional.ofNullable(agent.session).map(session -> {
            agent.send(Role.PROXY.wrap(request.setId(id).build()), 1);
            return id;
        }));
        return await("the answer to " + verb, () -> Optional.ofNullable(responses.remove(id)));
    }

    <T> T await(String what, Supplier<Optional<T>> look) throws InterruptedException {
        while (true) {
            Optional<T> found = Loop.ask(() -> {
                if (outage != null && !everOpened) {
                    throw new IllegalStateException("no session with the operator: " + outage);
                }
                if (Instant.now().isAfter(deadline)) {
                    throw new IllegalStateException(
                        "gave up waiting for " + what + (outage == null ? "" : "; a stream ended with " + outage));
                }
                return look.get();
            });
            if (found.isPresent()) {
                return found.get();
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    @Override
    public void opened(int streams) {
        everOpened = true;
        outage = null;
    }

    @Override
    public void received(Message envelope) {
        Object content = Role.unwrap(envelope);
        if (content instanceof NetworkState state) {
            picture = state;
        } else if (content instanceof CloudResponse response) {
            responses.put(response.getId(), response);
        }
    }

    /** No player is as quick as the tour, whose next step would overtake the periodic report. */
    @Override
    public void moved(String playerUuid, String from, String to) {
        agent.report();
    }

    @Override
    public void closed(String code, String reason) {
        outage = code + ": " + reason;
    }
}
