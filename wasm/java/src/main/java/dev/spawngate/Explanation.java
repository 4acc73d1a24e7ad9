package dev.spawngate;

/**
 * Why a size is what it is.
 *
 * @param from {@code start}, {@code group}, {@code network}, {@code derived} or {@code running}
 * @param message the same in words, with the numbers
 */
public record Explanation(String from, String message) { }
