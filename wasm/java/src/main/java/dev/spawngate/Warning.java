package dev.spawngate;

/**
 * Something legal but unwise.
 *
 * @param code the rule's stable name, such as {@code SMALL_HEAP}
 * @param field the size that it concerns
 * @param message a sentence with the numbers
 */
public record Warning(String code, String field, String message) { }
