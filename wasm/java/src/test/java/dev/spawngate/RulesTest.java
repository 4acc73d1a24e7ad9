package dev.spawngate;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class RulesTest {
    private static final String GROUP = "private-servers";
    private final Rules rules = Spawngate.prepare(Files.readString(Path.of("src/it/objects.json")));

    RulesTest() throws IOException { }

    @Test
    void eachOpHasItsRecord() {
        StartOptions options = StartOptions.builder().memoryLimit("7168Mi").explain().build();
        var heap = rules.resolve(GROUP, options).orElseThrow().explanation().orElseThrow().heap();
        assertEquals("derived", heap.orElseThrow().from());
        assertEquals("16Gi", rules.bounds(GROUP, options).orElseThrow().memoryLimit().orElseThrow().max());
        assertEquals("7Gi", Spawngate.quantity("7168Mi").orElseThrow());
        assertEquals("SERVER_NOT_FOUND", code(rules.stop("x")));
        assertEquals("WORLD_NOT_FOUND", code(rules.delete(GROUP, "x")));
        assertEquals("KEY_NOT_A_LABEL", code(rules.start(GROUP, "\"\n\ud83d\ude00")));
    }

    @Test
    void aPluginOnAPrivateServerIsHeldToItsOwnKey() {
        Rules plugin = rules.asPlugin(GROUP, GROUP + "-a").inNamespace("minecraft");
        assertEquals("private-servers-a", plugin.start(GROUP, "a").orElseThrow().name());
        assertEquals("NOT_OWN_KEY", code(plugin.start(GROUP, "b")));
        assertEquals("NOT_OWN_KEY", code(plugin.stop(GROUP + "-b")));
        assertEquals("NOT_OWN_KEY", code(plugin.delete(GROUP, "b")));
        assertEquals("private-servers-b", rules.start(GROUP, "b").orElseThrow().name());
        assertThrows(NullPointerException.class, () -> rules.asPlugin(null, null));
    }

    @Test
    void misuseIsNamed() {
        assertEquals("key is null", assertThrows(NullPointerException.class, () -> rules.start("g", null))
                .getMessage());
        assertThrows(IllegalArgumentException.class, () -> rules.start(GROUP, "a\ud800"));
        assertThrows(IllegalArgumentException.class, () -> rules.start(GROUP, "a".repeat(100_000_000)));
        assertThrows(RefusedException.class, () -> Spawngate.prepare("["));
        rules.close();
        assertThrows(IllegalStateException.class, () -> rules.start(GROUP, "a"));
    }

    @Test
    void anInterruptedThreadGetsItsAnswerAndKeepsItsFlag() {
        Thread.currentThread().interrupt();
        assertEquals("private-servers-a", rules.start(GROUP, "a").orElseThrow().name());
        assertTrue(Thread.interrupted());
    }

    private static String code(Result<?> result) {
        return assertThrows(RefusedException.class, result::orElseThrow).refusal().code();
    }
}
