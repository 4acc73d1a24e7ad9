package dev.spawngate.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spawngate.Result;
import dev.spawngate.internal.Answers;
import dev.spawngate.internal.JsonObject;
import dev.spawngate.internal.Request;
import dev.spawngate.internal.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;

/** Authenticated HTTPS to one operator. */
final class Transport {
    static final Duration ATTEMPT = Duration.ofSeconds(10);

    private final String url;
    private final Path ca;
    private final Callable<String> token;
    private byte[] trusted;
    private HttpClient http;

    /** With a null {@code ca}, the JVM's own authorities are trusted. */
    Transport(String url, Path ca, Callable<String> token) {
        this.url = url.replaceAll("/+$", "");
        this.ca = ca;
        this.token = token;
    }

    /** Asks again while the answer is temporary or missing, and gives the last outcome. */
    <T> Result<T> call(Request request, Function<JsonObject, T> read, Patience patience) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.NANOSECONDS.convert(patience.deadline());
        Backoff backoff = new Backoff();
        while (true) {
            long pause = backoff.nextNanos();
            Result<T> result = null;
            try {
                result = Answers.read(fetch(request.op(), request.toBytes(), patience.attempt()), read);
            } catch (IOException | UncheckedIOException e) {
                boolean untrusted = e instanceof SSLHandshakeException && e.getCause() instanceof CertificateException;
                if (untrusted || deadline - System.nanoTime() < pause) {
                    throw e;
                }
            }
            if (result instanceof Result.Refused<T> no && no.refusal().reason().isTemporary()) {
                no.refusal().position().ifPresent(patience.onPosition());
                if (deadline - System.nanoTime() < pause) {
                    return result;
                }
            } else if (result != null) {
                return result;
            }
            TimeUnit.NANOSECONDS.sleep(pause);
        }
    }

    /** One attempt: a POST, or with a null body, a GET. */
    byte[] fetch(String path, byte[] body, Duration limit) throws Exception {
        var response = send(path, body, HttpResponse.BodyHandlers.ofByteArray());
        try {
            return response.get(TimeUnit.MILLISECONDS.convert(limit), TimeUnit.MILLISECONDS).body();
        } catch (TimeoutException e) {
            throw new HttpTimeoutException(url + " gave no answer in " + limit.toSeconds() + " seconds");
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : e;
        } finally {
            response.cancel(true);
        }
    }

    <T> CompletableFuture<HttpResponse<T>> send(String path, byte[] body, HttpResponse.BodyHandler<T> handler)
            throws Exception {
        String bearer = token.call().strip();
        // The JDK's own complaint would quote the token.
        if (!bearer.matches("\\p{Graph}+")) {
            throw new IOException("the token is empty, or has a character that no token has");
        }
        var request = HttpRequest.newBuilder(URI.create(url + "/v1/" + path));
        if (body != null) {
            request.header("Content-Type", "application/json").POST(HttpRequest.BodyPublishers.ofByteArray(body));
        }
        return http().sendAsync(request.header("Authorization", "Bearer " + bearer).build(), handler);
    }

    static String query(String name, String value) {
        return Text.checked(name, value).isEmpty() ? "" : name + "=" + URLEncoder.encode(value, UTF_8) + "&";
    }

    private synchronized HttpClient http() throws IOException, GeneralSecurityException {
        byte[] pem = ca == null ? null : Files.readAllBytes(ca);
        if (http == null || !Arrays.equals(pem, trusted)) {
            // With HTTP/2, a watch would reconnect over the very connection that fell silent.
            http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(ATTEMPT)
                    .sslContext(pem == null ? SSLContext.getDefault() : trusting(pem)).build();
            trusted = pem;
        }
        return http;
    }

    private static SSLContext trusting(byte[] pem) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        for (var root : CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem))) {
            store.setCertificateEntry("ca" + store.size(), root);
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
