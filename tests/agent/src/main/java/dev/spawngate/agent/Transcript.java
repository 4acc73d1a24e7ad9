package dev.spawngate.agent;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Prints what happens to the agent {@code id} as JSON lines, with messages in protobuf's JSON form. */
record Transcript(JsonElement id) implements Observer {
    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    private static final Gson GSON = new Gson();
    private static final JsonFormat.Printer PROTOBUF =
        JsonFormat.printer().alwaysPrintFieldsWithNoPresence().omittingInsignificantWhitespace();

    @Override
    public void opened(int streams) {
        print("opened", Integer.toString(streams));
    }

    @Override
    public void received(Message envelope) {
        try {
            print("message", PROTOBUF.print(envelope));
        } catch (InvalidProtocolBufferException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void moved(String playerUuid, String from, String to) {
        print("moved", GSON.toJson(Map.of("player", playerUuid, "from", from, "to", to)));
    }

    @Override
    public void closed(String code, String reason) {
        print("closed", GSON.toJson(Map.of("code", code, "message", reason)));
    }

    void error(String reason) {
        print("error", GSON.toJson(reason));
    }

    private void print(String kind, String json) {
        OUT.println("{\"agent\":" + id + ",\"" + kind + "\":" + json + "}");
    }
}
