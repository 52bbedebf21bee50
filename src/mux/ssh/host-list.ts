import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type CockpitError, messageOf, usageError } from '../base/errors.ts';
import type { Paths } from '../base/paths.ts';
import { isNewer, VersionedFile } from '../base/versioned-file.ts';
import type { Destination } from './destination.ts';

const FORMAT = 1;
/** `added` is kept connected; `met` was only synced with; `removed` has its sessions left out of lists. */
const STANDINGS = ['added', 'met', 'removed'] as const;

export interface KnownHost extends Destination {
  readonly standing: (typeof STANDINGS)[number];
  /** Its id in the intent log, once it has been reached. */
  readonly id?: string | undefined;
}

function listFile(paths: Paths): string {
  return join(paths.state, 'hosts.json');
}

export function readHostList(paths: Paths): KnownHost[] {
  const file = listFile(paths);
  if (!existsSync(file)) return [];
  const refuse = (cause: string): CockpitError =>
    usageError('bad-host-list', `the list of hosts ${file} ${cause}; it is left as it is`);
  let stored: { format?: unknown; hosts?: unknown } | null;
  try {
    stored = JSON.parse(legacyHookDecode(readFileSync(file)));
  } catch (error) {
    throw refuse(`cannot be read (${messageOf(error)})`);
  }
  if (isNewer(stored, FORMAT)) throw refuse('is from a newer cockpit');
  if (stored?.format !== FORMAT || !Array.isArray(stored.hosts) || !stored.hosts.every(isKnownHost)) {
    throw refuse('is damaged');
  }
  return stored.hosts;
}

export function writeHostList(paths: Paths, hosts: readonly KnownHost[]): void {
  new VersionedFile(listFile(paths), FORMAT).write({ hosts }, { flush: true, indent: 2 });
}

function isKnownHost(value: Partial<KnownHost> | null): value is KnownHost {
  const texts = [value?.host, value?.path ?? '', value?.id ?? ''];
  return texts.every((text) => typeof text === 'string') && STANDINGS.some((known) => known === value?.standing);
}
