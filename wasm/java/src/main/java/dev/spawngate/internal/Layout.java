package dev.spawngate.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import run.endive.wasm.Parser;
import run.endive.wasm.ParserListener;
import run.endive.wasm.WasmModule;
import run.endive.wasm.types.CodeSection;
import run.endive.wasm.types.DataCountSection;
import run.endive.wasm.types.DataSection;
import run.endive.wasm.types.ElementSection;
import run.endive.wasm.types.ExportSection;
import run.endive.wasm.types.FunctionBody;
import run.endive.wasm.types.FunctionSection;
import run.endive.wasm.types.GlobalSection;
import run.endive.wasm.types.MemorySection;
import run.endive.wasm.types.Section;
import run.endive.wasm.types.SectionId;
import run.endive.wasm.types.TableSection;
import run.endive.wasm.types.TypeSection;

/**
 * The module's types, tables, data and exports. The generated {@code Bytecode.load()} reads the same, but delays the
 * first answer to take a digest, decode function bodies that never run, and validate what the build has validated.
 */
final class Layout implements ParserListener {
    static final WasmModule MODULE = read();

    private final WasmModule.Builder module = WasmModule.builder().withValidation(false);

    private Layout() { }

    @Override
    public void onSection(Section section) {
        if (section instanceof TypeSection types) {
            module.setTypeSection(types);
        } else if (section instanceof FunctionSection functions) {
            module.setFunctionSection(functions).setCodeSection(emptyBodies(functions.functionCount()));
        } else if (section instanceof TableSection tables) {
            module.setTableSection(tables);
        } else if (section instanceof MemorySection memories) {
            module.setMemorySection(memories);
        } else if (section instanceof GlobalSection globals) {
            module.setGlobalSection(globals);
        } else if (section instanceof ExportSection exports) {
            module.setExportSection(exports);
        } else if (section instanceof ElementSection elements) {
            module.setElementSection(elements);
        } else if (section instanceof DataCountSection count) {
            module.setDataCountSection(count);
        } else if (section instanceof DataSection data) {
            module.setDataSection(data);
        } else {
            throw new IllegalStateException("the module has a section of the unexpected kind " + section.sectionId());
        }
    }

    private static WasmModule read() {
        Parser.Builder parser = Parser.builder().withCustomParsers(Map.of());
        for (int id = SectionId.TYPE; id <= SectionId.TAG; id++) {
            if (id != SectionId.CODE) {
                parser.includeSectionId(id);
            }
        }
        Layout layout = new Layout();
        try (InputStream meta = Layout.class.getResourceAsStream("Bytecode.meta")) {
            parser.build().parse(meta, layout);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return layout.module.build();
    }

    /** Every function runs as bytecode, but Endive insists on a body for each. */
    private static CodeSection emptyBodies(int count) {
        FunctionBody empty = new FunctionBody(List.of(), List.of());
        CodeSection.Builder code = CodeSection.builder();
        for (int index = 0; index < count; index++) {
            code.addFunctionBody(empty);
        }
        return code.build();
    }
}
