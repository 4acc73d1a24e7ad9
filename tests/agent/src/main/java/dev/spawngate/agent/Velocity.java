package dev.spawngate.agent;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import spawnery.agent.v1alpha1.BackendPlayers;
import spawnery.agent.v1alpha1.OperatorToProxy;
import spawnery.agent.v1alpha1.PlayerRoster;
import spawnery.agent.v1alpha1.RegisteredServer;
import spawnery.agent.v1alpha1.RosterEntry;

/** What the proxy around an agent does: it knows the registered servers, and moves players between them. */
final class Velocity {
    private final SortedMap<String, String> groupByServer = new TreeMap<>();
    private final Map<String, RosterEntry> playerByUuid = new LinkedHashMap<>();
    private final BiConsumer<RosterEntry, String> onMove;

    /** {@code onMove} gets the player as before the move, and the new server. */
    Velocity(BiConsumer<RosterEntry, String> onMove) {
        this.onMove = onMove;
    }

    void setRoster(List<RosterEntry> roster) {
        playerByUuid.clear();
        roster.forEach(player -> playerByUuid.put(player.getUuid(), player));
    }

    PlayerRoster roster() {
        return PlayerRoster.newBuilder().addAllPlayers(playerByUuid.values()).build();
    }

    BackendPlayers backendPlayers() {
        var counts = playerByUuid.values().stream().map(RosterEntry::getServer).filter(server -> !server.isEmpty())
            .collect(Collectors.toMap(server -> server, server -> 1, Integer::sum));
        return BackendPlayers.newBuilder().putAllPlayers(counts).build();
    }

    List<String> serversOf(String group) {
        return groupByServer.keySet().stream().filter(server -> groupByServer.get(server).equals(group)).toList();
    }

    void obey(OperatorToProxy order) {
        if (order.hasFullSync()) {
            groupByServer.clear();
            order.getFullSync().getServersList().forEach(this::register);
        } else if (order.hasRegisterServer()) {
            register(order.getRegisterServer().getServer());
        } else if (order.hasUnregisterServer()) {
            groupByServer.remove(order.getUnregisterServer().getName());
        } else if (order.hasMovePlayer()) {
            move(playerByUuid.get(order.getMovePlayer().getPlayerUuid()), order.getMovePlayer().getTargetServer());
        } else if (order.hasDrainPlayers()) {
            drain(order.getDrainPlayers().getFromServer(), order.getDrainPlayers().getToGroupsList());
        }
    }

    private void register(RegisteredServer server) {
        groupByServer.put(server.getName(), server.getGroup());
    }

    private void drain(String from, List<String> toGroups) {
        var leaving = playerByUuid.values().stream().filter(player -> player.getServer().equals(from)).toList();
        toGroups.stream().flatMap(group -> serversOf(group).stream()).filter(server -> !server.equals(from))
            .findFirst().ifPresent(to -> leaving.forEach(player -> move(player, to)));
    }

    private void move(RosterEntry player, String to) {
        if (player != null && groupByServer.containsKey(to) && !player.getServer().equals(to)) {
            playerByUuid.put(player.getUuid(), player.toBuilder().setServer(to).build());
            onMove.accept(player, to);
        }
    }
}
