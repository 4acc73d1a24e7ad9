package dev.spawngate.agent;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Iterator;
import java.util.Queue;

/** One stream, on a connection of its own. */
final class Session {
    /** A flood yields to the other agents after so many messages. */
    private static final int SENDS_PER_TURN = 16;
    /** More than is sent in a turn, or an agent that floods would also look like one that does not read. */
    private static final int READ_AHEAD = 256;
    private static final int CLOSE_GRACE_SECONDS = 1;

    private final ManagedChannel channel;
    private final ClientCall<ByteString, ? extends Message> call;
    private final Queue<Iterator<ByteString>> outbox = new ArrayDeque<>();
    private boolean reading;
    private boolean answered;
    private boolean turnBooked;
    private boolean closing;
    private boolean doneSending;

    Session(Dialer dialer, Agent agent) {
        channel = dialer.connect();
        call = channel.newCall(dialer.role().method, CallOptions.DEFAULT);
        start(call, dialer.headers(), agent);
    }

    void read() {
        if (!reading) {
            reading = true;
            call.request(READ_AHEAD);
        }
    }

    void send(ByteString message, int times) {
        outbox.add(Collections.nCopies(times, message).iterator());
        bookTurn();
    }

    /** Sends what is waiting and lets the operator end the stream, but does not wait long for either. */
    void close() {
        closing = true;
        bookTurn();
        Loop.after(CLOSE_GRACE_SECONDS, () -> {
            doneSending = true;
            call.cancel("closed by the agent", null);
        });
    }

    private <T extends Message> void start(ClientCall<ByteString, T> typedCall, Metadata headers, Agent agent) {
        typedCall.start(new ClientCall.Listener<T>() {
            @Override
            public void onReady() {
                bookTurn();
            }

            @Override
            public void onMessage(T envelope) {
                if (!answered) {
                    answered = true;
                    agent.answered(Session.this);
                }
                agent.received(Session.this, envelope);
                call.request(1);
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                doneSending = true;
                channel.shutdownNow();
                agent.ended(Session.this, status);
            }
        }, headers);
    }

    private void bookTurn() {
        if (!turnBooked) {
            turnBooked = true;
            Loop.soon(this::takeTurn);
        }
    }

    private void takeTurn() {
        turnBooked = false;
        if (doneSending) {
            return;
        }
        for (int sent = 0; sent < SENDS_PER_TURN && !outbox.isEmpty() && call.isReady(); sent++) {
            call.sendMessage(outbox.element().next());
            if (!outbox.element().hasNext()) {
                outbox.remove();
            }
        }
        if (outbox.isEmpty() && closing) {
            doneSending = true;
            call.halfClose();
        } else if (!outbox.isEmpty() && call.isReady()) {
            bookTurn();
        }
    }
}
