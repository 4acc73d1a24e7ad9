package dev.spawngate.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Turns away the strings that cannot cross into the module. */
public final class Text {
    /** The module would refuse more too, but only after several copies had filled a game server's heap. */
    private static final int MAX_LENGTH = 64 << 20;

    private Text() { }

    public static String checked(String name, String text) {
        if (text == null) {
            throw new NullPointerException(name + " is null");
        }
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    name + " has " + text.length() + " characters, and a request may have 64 MiB");
        }
        for (int index = 0; index < text.length(); index++) {
            if (Character.isSurrogate(text.charAt(index))) {
                // Java would encode it as a question mark, which is other text than was given.
                if (Character.isBmpCodePoint(text.codePointAt(index))) {
                    throw new IllegalArgumentException(name + " has a lone surrogate at index " + index);
                }
                index++;
            }
        }
        return text;
    }

    public static byte[] utf8(String name, String text) {
        return checked(name, text).getBytes(UTF_8);
    }
}
