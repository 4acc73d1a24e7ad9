package dev.spawngate;

import java.util.Optional;

/**
 * Why the answer was no.
 *
 * @param reason what to do about it
 * @param code the rule's stable name, such as {@code ABOVE_MAX}; a newer operator may have more
 * @param field the option or key to change, or with {@code spec.} in front, what only an admin can
 * @param message a sentence for people, with no control character
 * @param suggestion a value for {@code field}, ready to send
 */
public record Refusal(
        Reason reason, String code, Optional<String> field, String message, Optional<String> suggestion) { }
