package dev.spawngate;

/**
 * An accepted stop.
 *
 * @param name the server that goes; its world stays
 */
public record Stopped(String name) { }
