package dev.spawngate.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.spawngate.ModuleException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GuestPoolTest {
    private static final byte[] STOP = Request.stop("", "x").toBytes();
    private final GuestPool pool = new GuestPool("[]".getBytes(UTF_8), 64);

    @Test
    void aTrapReplacesTheInstanceAndItsObjects() {
        String before = new String(pool.eval(STOP), UTF_8);
        byte[] manyValues = ("[" + "0,".repeat(700_000) + "0]").getBytes(UTF_8);
        assertNotNull(assertThrows(ModuleException.class, () -> pool.eval(manyValues)).getCause());
        assertEquals(0, pool.pages());
        assertEquals(before, new String(pool.eval(STOP), UTF_8));
    }

    @Test
    void aMillionCallsLeaveMemoryFlat() {
        pool.eval(STOP);
        int pages = pool.pages();
        IntStream.range(0, 1_000_000).forEach(call -> pool.eval(STOP));
        assertEquals(pages, pool.pages());
    }
}
