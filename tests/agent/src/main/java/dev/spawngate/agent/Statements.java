package dev.spawngate.agent;

import com.google.protobuf.Message;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;
import spawnery.agent.v1alpha1.CloudRequest;
import spawnery.agent.v1alpha1.EventInterest;

/** The last event interest, announcement and door of an agent, which it repeats on each new stream. */
final class Statements {
    private final Map<CloudRequest.RequestCase, CloudRequest> requests = new EnumMap<>(CloudRequest.RequestCase.class);
    private EventInterest interest;
    /** Far from the ids that a test picks, so that it does not take the answers for its own. */
    private long nextId = 1_000_000_000;

    void remember(Object content) {
        if (content instanceof EventInterest stated) {
            interest = stated;
        } else if (content instanceof CloudRequest request && (request.hasAnnounce() || request.hasAcceptJoins())) {
            requests.put(request.getRequestCase(), request);
        }
    }

    void restate(Consumer<Message> say) {
        if (interest != null) {
            say.accept(interest);
        }
        requests.values().forEach(request -> say.accept(request.toBuilder().setId(nextId++).build()));
    }
}
