package dev.spawngate.agent;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.grpc.Status;
import java.util.Objects;

/** An agent that sends only what it is told to, on one stream. */
class Agent {
    final Observer observer;
    Dialer dialer;
    /** The stream that messages are sent on, or null. */
    Session session;
    private boolean resumed;
    private int answeredStreams;

    Agent(Dialer dialer, Observer observer) {
        this.dialer = dialer;
        this.observer = observer;
    }

    void dial() {
        session = new Session(dialer, this);
        if (dialer.reads() || resumed) {
            session.read();
        }
    }

    void send(Message envelope, int times) {
        sendBytes(envelope.toByteString(), times);
    }

    final void sendBytes(ByteString message, int times) {
        if (session == null) {
            throw new IllegalStateException("no stream is open");
        }
        session.send(message, times);
    }

    final void resume() {
        resumed = true;
        if (session != null) {
            session.read();
        }
    }

    void close() {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    void answered(Session stream) {
        observer.opened(++answeredStreams);
    }

    void received(Session stream, Message envelope) {
        observer.received(envelope);
    }

    void ended(Session stream, Status status) {
        if (stream == session) {
            session = null;
        }
        String reason = Objects.requireNonNullElse(status.getDescription(), "");
        // grpc-java describes every refused connection and failed handshake as "io exception".
        observer.closed(status.getCode().name(),
            status.getCause() == null ? reason : reason + ": " + status.getCause().getMessage());
    }
}
