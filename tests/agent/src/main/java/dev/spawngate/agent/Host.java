package dev.spawngate.agent;

import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.JsonFormat;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import spawnery.agent.v1alpha1.PlayerRoster;

/** Hosts any number of agents for a test, which drives them by JSON lines on standard input. */
final class Host {
    private static final Set<String> SETTINGS =
        Set.of("ready", "players", "slots", "heapMaxBytes", "endpoint", "roster");

    private final Map<JsonElement, Agent> agents = new HashMap<>();

    void serve() {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
            .filter(line -> !line.isBlank()).forEach(line -> Loop.soon(() -> answer(line)));
        // The last commands still get their answers.
        Loop.ask(agents::size);
    }

    private void answer(String line) {
        JsonElement id = JsonNull.INSTANCE;
        try {
            JsonObject command = JsonParser.parseString(line).getAsJsonObject();
            id = required(command, "agent");
            if (command.has("open")) {
                open(id, command.getAsJsonObject("open"));
            } else {
                obey(id, command);
            }
        } catch (IOException | RuntimeException failure) {
            new Transcript(id).error(failure.toString());
        }
    }

    private void open(JsonElement id, JsonObject options) throws IOException {
        Agent earlier = agents.get(id);
        if (earlier instanceof AutoAgent || earlier != null && earlier.session != null) {
            throw new IllegalStateException("the agent is open already");
        }
        var dialer = new Dialer(
            Role.valueOf(required(options, "role").getAsString().toUpperCase(Locale.ROOT)),
            required(options, "endpoint").getAsString(),
            Dialer.trusting(required(options, "ca").getAsString()),
            optional(options, "token").map(JsonElement::getAsString).orElse(null),
            optional(options, "read").map(JsonElement::getAsBoolean).orElse(true));
        var transcript = new Transcript(id);
        boolean auto = required(options, "auto").getAsBoolean();
        Agent agent = auto ? new AutoAgent(dialer, transcript) : new Agent(dialer, transcript);
        agent.dial();
        agents.put(id, agent);
    }

    private void obey(JsonElement id, JsonObject command) throws IOException {
        Agent agent = agents.get(id);
        if (agent == null) {
            throw new IllegalArgumentException("no such agent is open");
        }
        int times = optional(command, "times").map(JsonElement::getAsInt).orElse(1);
        if (times < 1) {
            throw new IllegalArgumentException("times must be at least 1");
        }
        if (command.has("send")) {
            var envelope = agent.dialer.role().emptyEnvelope.toBuilder();
            JsonFormat.parser().merge(command.get("send").toString(), envelope);
            agent.send(envelope.build(), times);
        } else if (command.has("sendBytes")) {
            var bytes = ByteString.newOutput();
            command.getAsJsonArray("sendBytes").forEach(number -> bytes.write(number.getAsInt()));
            agent.sendBytes(bytes.toByteString(), times);
        } else if (command.has("set") && agent instanceof AutoAgent auto) {
            set(auto, command.getAsJsonObject("set"));
        } else if (command.has("resume")) {
            agent.resume();
        } else if (command.has("close")) {
            agents.remove(id).close();
        } else {
            throw new IllegalArgumentException("expected open, send, sendBytes, resume, close, or set if it is auto");
        }
    }

    private static void set(AutoAgent agent, JsonObject settings) throws IOException {
        if (!SETTINGS.containsAll(settings.keySet())) {
            throw new IllegalArgumentException("only these can be set: " + SETTINGS);
        }
        if (settings.has("roster")) {
            var roster = PlayerRoster.newBuilder();
            JsonFormat.parser().merge("{\"players\":" + settings.get("roster") + "}", roster);
            agent.setRoster(roster.getPlayersList());
        }
        optional(settings, "players").map(JsonElement::getAsInt).ifPresent(agent.count::setPlayers);
        optional(settings, "slots").map(JsonElement::getAsInt).ifPresent(agent.count::setSlots);
        optional(settings, "heapMaxBytes").map(JsonElement::getAsLong).ifPresent(agent.count::setHeapMaxBytes);
        optional(settings, "ready").map(JsonElement::getAsBoolean).ifPresent(agent::setReady);
        agent.dialer = optional(settings, "endpoint").map(JsonElement::getAsString).map(agent.dialer::at)
            .orElse(agent.dialer);
        agent.report();
    }

    private static Optional<JsonElement> optional(JsonObject object, String key) {
        return Optional.ofNullable(object.get(key)).filter(value -> !value.isJsonNull());
    }

    private static JsonElement required(JsonObject object, String key) {
        return optional(object, key).orElseThrow(() -> new IllegalArgumentException(key + " is missing"));
    }
}
