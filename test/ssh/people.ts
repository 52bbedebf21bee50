import { answering } from '../sessions/support.ts';
import type { Sandbox } from '../support/sandbox.ts';

/** A real session, which only a person can close. */
export async function start(box: Sandbox, name: string, script = 'exec cat'): Promise<void> {
  await box.ok('new', name, '--detach', '--', 'sh', '-c', script);
}

/** Runs a command on a terminal and says yes to it. Resolves to what the terminal then shows. */
export async function confirm(box: Sandbox, ...args: string[]): Promise<string> {
  const { code, screen } = await answering(box, args, 'y');
  if (code !== 0) throw new Error(`cockpit ${args.join(' ')} failed:\n${screen}`);
  return screen;
}

/** What is wanted of each session, by name. */
export async function desired(box: Sandbox): Promise<Record<string, string>> {
  return Object.fromEntries((await box.sessions()).map(({ name, desired }) => [name, desired]));
}
