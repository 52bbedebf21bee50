import { attach } from '../attach.ts';
import type { Args } from '../spec.ts';
import type { attachSpec } from '../specs/core.ts';

export async function run({ name, chat, host, 'read-only': readOnly }: Args<typeof attachSpec>): Promise<void> {
  await attach({ session: name, chat, host, readOnly });
}
