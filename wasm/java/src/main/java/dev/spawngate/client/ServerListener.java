package dev.spawngate.client;

/** What a proxy does as servers come and go. One watch calls it from one thread, in order. */
public interface ServerListener {
    /** The server takes players. If this throws, it is called again at the next event or heartbeat. */
    void register(ServerInfo server);

    /** Move the players off a server that is registered, or was until it retired. It is tried again likewise. */
    void drain(ServerInfo server);

    /**
     * Send nobody else to a server, given as it was registered, and move nobody. It is called once for each
     * {@link #register}, and before a new run is registered.
     */
    void unregister(ServerInfo server);

    /** A callback threw, or the connection failed. The watch goes on. */
    default void error(Throwable error) {
        System.getLogger("dev.spawngate").log(System.Logger.Level.WARNING, "watching servers", error);
    }
}
