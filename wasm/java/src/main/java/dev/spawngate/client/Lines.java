package dev.spawngate.client;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** One streamed response, read a line at a time. */
final class Lines implements Flow.Subscriber<String>, AutoCloseable {
    /** Lines, and then the exception that ended them. */
    private final BlockingQueue<Object> arrivals = new LinkedBlockingQueue<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final Future<?> response;

    Lines(Transport transport, String path) throws Exception {
        var sent = transport.send(path, null, HttpResponse.BodyHandlers.fromLineSubscriber(this));
        sent.whenComplete((ended, error) -> {
            if (error != null) {
                onError(error);
            }
        });
        response = sent;
    }

    /** Null if none came in time. */
    String next(long nanos) throws IOException, InterruptedException {
        Object arrival = arrivals.poll(nanos, TimeUnit.NANOSECONDS);
        if (arrival instanceof IOException end) {
            throw end;
        }
        if (arrival != null) {
            subscription.thenAccept(open -> open.request(1));
        }
        return (String) arrival;
    }

    @Override
    public void onSubscribe(Flow.Subscription opened) {
        subscription.complete(opened);
        opened.request(1);
    }

    @Override
    public void onNext(String line) {
        arrivals.add(line);
    }

    @Override
    public void onError(Throwable error) {
        arrivals.add(new IOException("the watch failed", error));
    }

    @Override
    public void onComplete() {
        arrivals.add(new IOException("the operator ended the watch"));
    }

    @Override
    public void close() {
        subscription.thenAccept(Flow.Subscription::cancel);
        response.cancel(true);
    }
}
