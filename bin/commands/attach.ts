import { attach } from '../attach.ts';
import type { Args } from '../spec.ts';
import type { attachSpec } from '../specs/core.ts';

export async function run({ name, chat, host, 'read-only': readOnly }: Args<typeof attachSpec>): Promise<void> {
  const isFirstTry = process.env.npm_lifecycle_event === 'start' && name === undefined && host === undefined;
  if (isFirstTry && (await (await import('../offer-demo.ts')).wantsDemo())) return (await import('./demo.ts')).run();
  await attach({ session: name, chat, host, readOnly });
}
