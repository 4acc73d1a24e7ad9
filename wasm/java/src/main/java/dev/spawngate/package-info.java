/** Spawngate's rules, decided in this JVM. Begin at {@link dev.spawngate.Spawngate}. */
package dev.spawngate;
