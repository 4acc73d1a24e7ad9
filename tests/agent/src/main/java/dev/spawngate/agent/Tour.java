package dev.spawngate.agent;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import spawnery.agent.v1alpha1.CloudRequest;
import spawnery.agent.v1alpha1.CloudResponse;
import spawnery.agent.v1alpha1.ConnectRequest;
import spawnery.agent.v1alpha1.RequestError;
import spawnery.agent.v1alpha1.RosterEntry;
import spawnery.agent.v1alpha1.StartResources;
import spawnery.agent.v1alpha1.StartServerRequest;
import spawnery.agent.v1alpha1.StopServerRequest;

/** Plays a proxy's plugin that starts a private server, sends a player there and stops it. */
final class Tour {
    private static final String LOBBY = "lobby";
    private static final String PLAYER = "Alex";
    private static final String PLAYER_UUID = UUID.randomUUID().toString();
    private static final Duration PATIENCE = Duration.ofSeconds(120);
    private static final int CONNECT_TRIES = 20;
    private static final int CONNECT_PAUSE_MILLIS = 250;

    private final Plugin plugin;

    Tour() throws IOException {
        URI operator = URI.create(variable("SPAWNGATE_URL"));
        if (!"https".equals(operator.getScheme())) {
            throw new IllegalArgumentException("SPAWNGATE_URL must be https://HOST:PORT");
        }
        Path authority = Path.of(variable("SPAWNGATE_CA"));
        if (!Files.isRegularFile(authority)) {
            throw new IllegalArgumentException("SPAWNGATE_CA names no file: " + authority);
        }
        var tls = Dialer.trusting(Files.readString(authority));
        var dialer = new Dialer(Role.PROXY, operator.getAuthority(), tls, variable("SPAWNERY_TOKEN"), true);
        plugin = new Plugin(dialer, PATIENCE);
    }

    void run(String group, String key) throws InterruptedException {
        plugin.connect();
        String lobby = plugin.await("a registered server of the group " + LOBBY,
            () -> plugin.velocity().serversOf(LOBBY).stream().findFirst());
        plugin.admit(RosterEntry.newBuilder().setUuid(PLAYER_UUID).setName(PLAYER).setServer(lobby).build());
        System.out.println(PLAYER + " is on " + lobby);

        String server = start(group, key);
        awaitReady(group, server);
        System.out.println(server + " is Ready and registered");

        connect(server);
        System.out.println("connect: " + PLAYER + " is sent to " + server);
        plugin.await(PLAYER + " to arrive", () -> whereabouts().filter(server::equals));
        System.out.println(PLAYER + " arrived on " + server);

        var stop = CloudRequest.newBuilder().setStopServer(StopServerRequest.newBuilder().setServer(server));
        granted("stop_server", plugin.call(stop));
        System.out.println("stop_server: " + server + " is stopping");
        String refuge = plugin.await(PLAYER + " to be moved to the lobby",
            () -> whereabouts().filter(plugin.velocity().serversOf(LOBBY)::contains));
        System.out.println(PLAYER + " was moved to " + refuge);

        plugin.await(server + " to leave the picture",
            () -> Optional.of(server).filter(name -> plugin.pictured(name).isEmpty()));
        System.out.println(server + " is gone");
    }

    private String start(String group, String key) throws InterruptedException {
        var request = StartServerRequest.newBuilder().setGroup(group).setKey(key)
            .setResources(StartResources.newBuilder().setMemoryLimit("7Gi"));
        var started = granted("start_server", plugin.call(CloudRequest.newBuilder().setStartServer(request)))
            .getStartServer();
        if (!started.getResourcesUnderstood()) {
            throw new IllegalStateException("start_server did not understand the resources");
        }
        System.out.printf("start_server: %s %s with a memory limit of %s%n", started.getServer(),
            started.getAlreadyRunning() ? "runs already" : "starts", started.getResources().getMemoryLimit());
        return started.getServer();
    }

    private void awaitReady(String group, String server) throws InterruptedException {
        plugin.await(server + " to be Ready and registered", () -> plugin.pictured(server)
            .filter(state -> state.getPhase().equals("Ready") && state.getRegistered())
            .filter(state -> plugin.velocity().serversOf(group).contains(server)));
    }

    /** The operator does not find a player whose roster it has not taken in yet. */
    private void connect(String server) throws InterruptedException {
        var request = CloudRequest.newBuilder()
            .setConnect(ConnectRequest.newBuilder().setPlayerUuid(PLAYER_UUID).setServer(server));
        CloudResponse response = plugin.call(request);
        for (int tries = 1; tries < CONNECT_TRIES
                && response.getError().getReason() == RequestError.Reason.NOT_FOUND; tries++) {
            Thread.sleep(CONNECT_PAUSE_MILLIS);
            response = plugin.call(request);
        }
        granted("connect", response);
    }

    private Optional<String> whereabouts() {
        return plugin.velocity().roster().getPlayersList().stream().map(RosterEntry::getServer).findFirst();
    }

    private static CloudResponse granted(String verb, CloudResponse response) {
        if (response.hasError()) {
            RequestError error = response.getError();
            throw new IllegalStateException(verb + " got " + error.getReason() + ": " + error.getMessage());
        }
        return response;
    }

    private static String variable(String name) {
        return Optional.ofNullable(System.getenv(name)).map(String::strip)
            .orElseThrow(() -> new IllegalArgumentException(name + " is not set"));
    }
}
