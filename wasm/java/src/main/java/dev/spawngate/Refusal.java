package dev.spawngate;

import java.util.Optional;
import java.util.OptionalInt;

/**
 * Why the answer was no.
 *
 * @param reason what to do about it
 * @param code the rule's stable name, such as {@code ABOVE_MAX}; a newer operator may have more
 * @param field the option or key to change, or with {@code spec.} in front, what only an admin can
 * @param message a sentence for people, with no control character
 * @param suggestion a value for {@code field}, ready to send
 * @param position for a round that waits for room, its place among the queues of its game, from 1
 */
public record Refusal(Reason reason, String code, Optional<String> field, String message, Optional<String> suggestion,
        OptionalInt position) { }
