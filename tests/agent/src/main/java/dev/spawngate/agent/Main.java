package dev.spawngate.agent;

import java.io.IOException;

final class Main {
    private Main() {
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length == 0) {
            new Host().serve();
            System.exit(0);
        }
        if (arguments.length != 3 || !arguments[0].equals("tour")) {
            System.err.println("usage: java -jar agent.jar [tour GROUP KEY]");
            System.exit(2);
        }
        try {
            new Tour().run(arguments[1], arguments[2]);
            System.exit(0);
        } catch (IOException | IllegalArgumentException | IllegalStateException failure) {
            System.err.println("The tour failed: " + failure.getMessage());
            System.exit(1);
        }
    }
}
