import dev.spawngate.client.OperatorClient;
import dev.spawngate.client.ServerInfo;
import dev.spawngate.client.ServerListener;

/** Prints the client's callbacks for every group, one a line. */
public final class Feed implements ServerListener {
    public static void main(String[] arguments) throws InterruptedException {
        OperatorClient.builder().build().watch("", new Feed());
        Thread.currentThread().join();
    }

    @Override
    public void register(ServerInfo server) {
        print("register", server);
    }

    @Override
    public void drain(ServerInfo server) {
        print("drain", server);
    }

    @Override
    public void unregister(ServerInfo server) {
        print("unregister", server);
    }

    private static void print(String callback, ServerInfo server) {
        System.out.println(String.join(" ", callback, server.name(), server.group(), server.address().orElse("")));
    }
}
