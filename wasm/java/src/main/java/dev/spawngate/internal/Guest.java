package dev.spawngate.internal;

import dev.spawngate.ModuleException;
import dev.spawngate.RefusedException;
import run.endive.runtime.ExportFunction;
import run.endive.runtime.Instance;
import run.endive.runtime.Memory;
import run.endive.wasm.types.MemoryLimits;

/** One instance of the module, for one thread at a time. After any exception it must be dropped. */
final class Guest {
    /** Input up to this size goes into one buffer that serves every call. */
    private static final int KEPT_BYTES = 16 << 10;
    private static final int ABI_VERSION = 1;

    private final Memory memory;
    private final Instance instance;
    private final ExportFunction eval;
    private final int kept;
    private int handle;

    Guest(int maxPages) {
        int initialPages = Layout.MODULE.memorySection().orElseThrow().getMemory(0).limits().initialPages();
        instance = Instance.builder(Layout.MODULE)
                .withMachineFactory(Bytecode::create)
                .withMemoryFactory(FlatMemory::new)
                .withMemoryLimits(new MemoryLimits(initialPages, maxPages))
                .build();
        memory = instance.memory();
        long version = instance.export("spawngate_abi_version").apply()[0];
        if (version != ABI_VERSION) {
            throw new ModuleException("the module has ABI version " + version + ", not " + ABI_VERSION, null);
        }
        eval = instance.export("spawngate_eval");
        kept = allocate(KEPT_BYTES);
    }

    /** Makes these the objects of every later request. */
    void prepare(byte[] objects) {
        int address = write(objects);
        byte[] answer = read(instance.export("spawngate_prepare").apply(address, objects.length)[0]);
        free(address, objects.length);
        JsonObject json = JsonObject.parse(answer);
        if (!json.flag("ok")) {
            throw new RefusedException(Answers.refusal(json));
        }
        handle = (int) json.number("handle");
    }

    byte[] eval(byte[] request) {
        int address = write(request);
        byte[] answer = read(eval.apply(handle, address, request.length)[0]);
        free(address, request.length);
        return answer;
    }

    int pages() {
        return memory.pages();
    }

    private int write(byte[] input) {
        int address = input.length > KEPT_BYTES ? allocate(input.length) : kept;
        memory.write(address, input);
        return address;
    }

    private byte[] read(long located) {
        return memory.readBytes((int) (located >>> Integer.SIZE), (int) located);
    }

    private int allocate(int length) {
        int address = (int) instance.export("spawngate_alloc").apply(length)[0];
        if (address == 0) {
            throw new ModuleException("the module has no room for " + length + " bytes", null);
        }
        return address;
    }

    private void free(int address, int length) {
        if (address != kept) {
            instance.export("spawngate_free").apply(address, length);
        }
    }
}
