package dev.spawngate.client;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Turns the servers that there are into the callbacks that a listener is still owed. */
final class Registry {
    private final ServerListener listener;
    private final Map<String, ServerInfo> registered = new HashMap<>();
    private final Set<String> drained = new HashSet<>();
    /** The uids of those that were unregistered with their players still on them, and may yet be drained. */
    private final Set<String> retired = new HashSet<>();

    Registry(ServerListener listener) {
        this.listener = listener;
    }

    void reconcile(Map<String, ServerInfo> servers) {
        // First, since a new server may have the name or the address of an old one.
        for (String id : List.copyOf(registered.keySet())) {
            if (!continues(id, servers.get(id))) {
                ServerInfo was = registered.remove(id);
                if (!drained.remove(id)) {
                    retired.add(was.uid());
                }
                tell(listener::unregister, was);
            }
        }
        if (!retired.isEmpty()) {
            retired.retainAll(servers.values().stream().filter(Registry::keepsPlayers).map(ServerInfo::uid)
                    .collect(Collectors.toSet()));
        }
        servers.forEach((id, server) -> {
            if (!registered.containsKey(id)) {
                if (server.takesPlayers() && tell(listener::register, server)) {
                    registered.put(id, server);
                } else if (isDraining(server) && retired.contains(server.uid()) && tell(listener::drain, server)) {
                    retired.remove(server.uid());
                }
            } else if (isDraining(server) && !drained.contains(id) && tell(listener::drain, server)) {
                drained.add(id);
            }
        });
    }

    void report(Throwable error) {
        try {
            listener.error(error);
        } catch (Throwable again) {
            System.getLogger("dev.spawngate").log(System.Logger.Level.WARNING, "the error callback threw", again);
        }
    }

    private boolean continues(String id, ServerInfo now) {
        ServerInfo was = registered.get(id);
        return now != null && now.uid().equals(was.uid()) && now.address().equals(was.address())
                && (isDraining(now) || now.takesPlayers() && !drained.contains(id));
    }

    private static boolean keepsPlayers(ServerInfo server) {
        return server.phase() == ServerInfo.Phase.RETIRING || isDraining(server);
    }

    private static boolean isDraining(ServerInfo server) {
        return server.phase() == ServerInfo.Phase.DRAINING;
    }

    private boolean tell(Consumer<ServerInfo> callback, ServerInfo server) {
        try {
            callback.accept(server);
            return true;
        } catch (Throwable error) {
            report(error);
            return false;
        }
    }
}
