package dev.spawngate.agent;

import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.shaded.io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContext;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;

/** How to reach the operator. Without a {@code token}, no authorization is sent. */
record Dialer(Role role, String endpoint, SslContext tls, String token, boolean reads) {
    private static final int PING_SECONDS = 15;
    private static final int SMALLEST_WINDOW = 1;

    static SslContext trusting(String authorityPem) throws SSLException {
        var authority = new ByteArrayInputStream(authorityPem.getBytes(StandardCharsets.UTF_8));
        return GrpcSslContexts.forClient().trustManager(authority).protocols("TLSv1.3").build();
    }

    Dialer {
        // Refused now, as a later dial has no command to answer.
        if (URI.create("//" + endpoint).getPort() < 0) {
            throw new IllegalArgumentException("the endpoint must be HOST:PORT, not " + endpoint);
        }
    }

    Dialer at(String newEndpoint) {
        return new Dialer(role, newEndpoint, tls, token, reads);
    }

    ManagedChannel connect() {
        var channel = NettyChannelBuilder.forTarget("dns:///" + endpoint).sslContext(tls).executor(Loop::soon)
            .keepAliveTime(PING_SECONDS, TimeUnit.SECONDS).disableRetry();
        return (reads ? channel : channel.flowControlWindow(SMALLEST_WINDOW)).build();
    }

    Metadata headers() {
        var headers = new Metadata();
        if (token != null) {
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
        }
        return headers;
    }
}
