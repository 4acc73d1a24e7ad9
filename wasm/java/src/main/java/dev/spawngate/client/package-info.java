/** A client for the operator's HTTP API. Begin at {@link dev.spawngate.client.OperatorClient}. */
package dev.spawngate.client;
