import { type Paths, pathsFor } from '../src/mux/host/paths.ts';
import { type Connection, type ConnectOptions, connectToServer } from '../src/mux/protocol/connect.ts';

export interface Destination extends ConnectOptions {
  /** An SSH destination; without it, this host. */
  readonly host?: string | undefined;
  readonly paths?: Paths;
}

export async function connect({ host, paths, ...options }: Destination): Promise<Connection> {
  return connectToServer(paths ?? pathsFor(), options);
}

export async function withServer<T>(destination: Destination, use: (server: Connection) => Promise<T>): Promise<T> {
  const server = await connect(destination);
  try {
    return await use(server);
  } finally {
    server.close();
  }
}
