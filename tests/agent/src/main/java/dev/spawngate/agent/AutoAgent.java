package dev.spawngate.agent;

import com.google.protobuf.Message;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import spawnery.agent.v1alpha1.Hello;
import spawnery.agent.v1alpha1.OperatorToProxy;
import spawnery.agent.v1alpha1.PlayerCount;
import spawnery.agent.v1alpha1.PlayerJoinedServer;
import spawnery.agent.v1alpha1.Ready;
import spawnery.agent.v1alpha1.ReportInterval;
import spawnery.agent.v1alpha1.RosterEntry;
import spawnery.agent.v1alpha1.SessionDeadline;

/** An agent that greets, reports, renews its stream and reconnects by itself, as the real one does. */
final class AutoAgent extends Agent {
    private static final int FIRST_BACKOFF_SECONDS = 1;
    private static final int LAST_BACKOFF_SECONDS = 30;
    private static final int VELOCITY_READ_TIMEOUT_MILLIS = 30_000;
    private static final int DEFAULT_SLOTS = 20;

    final PlayerCount.Builder count = PlayerCount.newBuilder().setSlots(DEFAULT_SLOTS);
    final Velocity velocity = new Velocity(this::moved);
    private final Statements statements = new Statements();
    /** Stays open until its successor has been answered. */
    private Session replaced;
    private Future<?> nextDial = new CompletableFuture<>();
    private Future<?> reports = new CompletableFuture<>();
    private int backoffSeconds = FIRST_BACKOFF_SECONDS;
    private boolean ready;

    AutoAgent(Dialer dialer, Observer observer) {
        super(dialer, observer);
    }

    void setReady(boolean nowReady) {
        if (nowReady && !ready && dialer.role() == Role.SERVER) {
            say(Ready.getDefaultInstance());
        }
        ready = nowReady;
    }

    void setRoster(List<RosterEntry> roster) {
        velocity.setRoster(roster);
        count.setPlayers(roster.size());
    }

    void report() {
        say(count.build());
        if (dialer.role() == Role.PROXY) {
            say(velocity.backendPlayers());
            say(velocity.roster());
        }
    }

    @Override
    void dial() {
        replaced = session;
        super.dial();
        say(Hello.newBuilder().setVersion("spawngate-test-agent").setReady(ready)
            .setReadTimeoutMillis(dialer.role() == Role.PROXY ? VELOCITY_READ_TIMEOUT_MILLIS : 0).build());
        statements.restate(this::say);
    }

    @Override
    void send(Message envelope, int times) {
        super.send(envelope, times);
        statements.remember(Role.unwrap(envelope));
    }

    @Override
    void close() {
        nextDial.cancel(false);
        reports.cancel(false);
        closeReplaced();
        super.close();
    }

    @Override
    void answered(Session stream) {
        super.answered(stream);
        backoffSeconds = FIRST_BACKOFF_SECONDS;
        closeReplaced();
    }

    @Override
    void received(Session stream, Message envelope) {
        super.received(stream, envelope);
        if (stream != session && stream != replaced) {
            // Its orders may be older than what the successor has brought.
            return;
        }
        Object content = Role.unwrap(envelope);
        if (content instanceof ReportInterval interval) {
            reports.cancel(false);
            reports = Loop.every(Math.max(1, interval.getSeconds()), this::report);
        } else if (content instanceof SessionDeadline deadline && stream == session) {
            dialAfter(Math.max(1, deadline.getRenewAfterSeconds()));
        } else if (envelope instanceof OperatorToProxy order) {
            velocity.obey(order);
        }
    }

    @Override
    void ended(Session stream, Status status) {
        if (stream == session) {
            // A renewal that fails leaves the old stream in use.
            session = replaced;
            replaced = null;
            dialAfter(backoffSeconds);
            backoffSeconds = Math.min(2 * backoffSeconds, LAST_BACKOFF_SECONDS);
        } else if (stream == replaced) {
            replaced = null;
        }
        super.ended(stream, status);
    }

    private void dialAfter(int seconds) {
        nextDial.cancel(false);
        nextDial = Loop.after(seconds, this::dial);
    }

    private void closeReplaced() {
        if (replaced != null) {
            replaced.close();
            replaced = null;
        }
    }

    private void moved(RosterEntry player, String to) {
        observer.moved(player.getUuid(), player.getServer(), to);
        say(PlayerJoinedServer.newBuilder().setPlayer(player.getName()).setServer(to).build());
    }

    /** Between streams nothing is kept: the next one starts with the whole state. */
    private void say(Message content) {
        if (session != null) {
            super.send(dialer.role().wrap(content), 1);
        }
    }
}
