import { EventEmitter } from 'node:events';
import pg from 'pg';
import { PULSE_MS } from './store.ts';

/** A payload is small, so it holds the run's id and no more. */
export const CHANNEL = 'cockpit_runs';

/** One LISTEN connection, held while anyone listens, and made again whenever it breaks. */
export class PostgresListener {
  private readonly changes = new EventEmitter<{ change: [string] }>().setMaxListeners(0);
  private client: pg.Client | undefined;
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly config: pg.ClientConfig) {}

  add(listener: (id: string) => void): () => void {
    this.changes.on('change', listener);
    if (!this.client) this.connect();
    return () => {
      if (this.changes.off('change', listener).listenerCount('change') === 0) void this.close();
    };
  }

  async close(): Promise<void> {
    clearTimeout(this.retry);
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private connect(): void {
    clearTimeout(this.retry);
    const client = new pg.Client(this.config);
    const broke = (): void => {
      if (this.client !== client) return;
      void this.close();
      this.retry = setTimeout(() => this.connect(), PULSE_MS).unref();
    };
    this.client = client;
    client.on('error', broke);
    client.on('notification', ({ payload = '' }) => this.changes.emit('change', payload));
    client
      .connect()
      .then(() => client.query(`listen ${CHANNEL}`))
      .catch(broke);
  }
}
