export interface ClientOptions {
  /** The operator, such as `https://spawngate:8443`. In Node, the default is `SPAWNGATE_URL`. */
  url?: string | undefined;
  /** The token, or a function that is asked for it before each request. In Node, the default is `SPAWNGATE_TOKEN`. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** Node only: a file with the token, read before each request. The default is `SPAWNGATE_TOKEN_FILE`. */
  tokenFile?: string | undefined;
  /** Node only: a PEM file with the CA to trust. The default is `SPAWNGATE_CA`, and else Node's own roots. */
  caFile?: string | undefined;
  /** The namespace of every call that names none. */
  namespace?: string | undefined;
  /** How long a call may take with its retries. The default is 30 seconds. */
  timeoutMs?: number | undefined;
  /** How long a snapshot is used. The default is 30 seconds. */
  snapshotMaxAgeMs?: number | undefined;
  /** Whether the snapshot has the members and claims too, which needs the verb `list`. */
  fullSnapshot?: boolean | undefined;
}
