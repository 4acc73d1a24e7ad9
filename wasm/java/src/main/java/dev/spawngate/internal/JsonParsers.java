package dev.spawngate.internal;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.UTF8StreamJsonParser;
import com.fasterxml.jackson.core.sym.ByteQuadsCanonicalizer;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;

/** Makes parsers as a default JsonFactory does. That class loads every parser and generator that Jackson has. */
final class JsonParsers {
    private static final int FACTORY_FEATURES = JsonFactory.Feature.collectDefaults();
    private static final int PARSER_FEATURES = JsonParser.Feature.collectDefaults();
    private static final ByteQuadsCanonicalizer KEYS = ByteQuadsCanonicalizer.createRoot();

    private JsonParsers() { }

    static JsonParser ofUtf8(byte[] json) {
        IOContext context = new IOContext(StreamReadConstraints.defaults(), StreamWriteConstraints.defaults(),
                ErrorReportConfiguration.defaults(), JsonRecyclerPools.defaultPool().acquireAndLinkPooled(),
                ContentReference.redacted(), true);
        return new UTF8StreamJsonParser(
                context, PARSER_FEATURES, null, null, KEYS.makeChild(FACTORY_FEATURES), json, 0, json.length, 0, false);
    }
}
