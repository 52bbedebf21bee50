import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Paths } from './paths.ts';
import { machineId } from './process-table.ts';

export interface HostIdentity {
  readonly id: string;
  readonly name: string;
}

/**
 * The id comes from where the state folder is, never from anything in it. So a copy is another host, which runs none
 * of the original's sessions, and a backup put back in its place is the same one.
 */
export function thisHost(paths: Paths): HostIdentity {
  // A host name changes with the network, so it stands in only where the system has no id.
  const place = JSON.stringify([machineId() || hostname(), realpathSync(paths.state)]);
  return { id: createHash('sha256').update(place).digest('hex').slice(0, 32), name: hostname().split('.')[0] ?? '' };
}
