/** Not part of the API: anything here may change in any release. */
package dev.spawngate.internal;
