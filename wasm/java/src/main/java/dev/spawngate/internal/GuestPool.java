package dev.spawngate.internal;

import dev.spawngate.ModuleException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import run.endive.runtime.WasmInterruptedException;
import run.endive.wasm.WasmEngineException;

/** Instances that hold the same objects: at most one for each core, each made when a thread first needs it. */
public final class GuestPool {
    /** 1 GiB, which holds any input that the module reads. */
    private static final int MAX_PAGES = 1 << 14;
    /** A memory never shrinks, so an instance that one request grew by over 16 MiB is not kept. */
    private static final int MOST_GROWTH_PAGES = 1 << 8;

    private final Slot[] slots = new Slot[Runtime.getRuntime().availableProcessors()];
    private final int maxPages;
    /** Null if each request brings its own. */
    private volatile byte[] objects;
    private volatile boolean closed;

    GuestPool(byte[] objects, int maxPages) {
        this.objects = objects;
        this.maxPages = maxPages;
        for (int index = 0; index < slots.length; index++) {
            slots[index] = new Slot();
        }
    }

    public static GuestPool withoutObjects() {
        return new GuestPool(null, MAX_PAGES);
    }

    /** Prepares the first instance now, so that unreadable objects are refused now. */
    public static GuestPool prepared(byte[] objects) {
        GuestPool pool = new GuestPool(objects, MAX_PAGES);
        pool.eval(new Request("version", "").toBytes());
        return pool;
    }

    public byte[] eval(byte[] request) {
        Slot slot = acquire();
        // Compiled code gives up in an interrupted thread. A decision is short, so the interrupt waits for it.
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return evalIn(slot, request);
                } catch (WasmInterruptedException e) {
                    interrupted |= Thread.interrupted();
                } catch (WasmEngineException | IndexOutOfBoundsException e) {
                    throw new ModuleException("the module failed, as it does when out of memory: " + e.getMessage(), e);
                }
            }
        } finally {
            slot.lock.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public void close() {
        closed = true;
        for (Slot slot : slots) {
            slot.lock.lock();
            slot.guest = null;
            slot.lock.unlock();
        }
        objects = null;
    }

    /** The size of all the instances' memories. */
    int pages() {
        return Arrays.stream(slots).map(slot -> slot.guest).filter(Objects::nonNull).mapToInt(Guest::pages).sum();
    }

    private byte[] evalIn(Slot slot, byte[] request) {
        if (closed) {
            throw new IllegalStateException("these rules are closed");
        }
        Guest guest = slot.guest;
        boolean keep = false;
        try {
            if (guest == null) {
                guest = new Guest(maxPages);
                if (objects != null) {
                    guest.prepare(objects);
                }
                slot.guest = guest;
            }
            int pagesBefore = guest.pages();
            byte[] answer = guest.eval(request);
            keep = guest.pages() - pagesBefore <= MOST_GROWTH_PAGES;
            return answer;
        } finally {
            if (!keep) {
                slot.guest = null;
            }
        }
    }

    /** Takes an idle instance before it makes one. Each thread looks first in its own place, to keep caches warm. */
    private Slot acquire() {
        int home = (int) (Thread.currentThread().getId() % slots.length);
        for (int step = 0; step < 2 * slots.length; step++) {
            Slot slot = slots[(home + step) % slots.length];
            if ((slot.guest != null || step >= slots.length) && slot.lock.tryLock()) {
                return slot;
            }
        }
        slots[home].lock.lock();
        return slots[home];
    }

    private static final class Slot {
        private final ReentrantLock lock = new ReentrantLock();
        private volatile Guest guest;
    }
}
