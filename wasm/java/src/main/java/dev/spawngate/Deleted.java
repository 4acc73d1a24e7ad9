package dev.spawngate;

/**
 * An accepted delete.
 *
 * @param name the server's name
 * @param server whether there is a server to stop
 * @param world whether there is a world to delete
 */
public record Deleted(String name, boolean server, boolean world) { }
