import type { Sandbox } from '../support/sandbox.ts';

/** A real session, which only a person can close. */
export async function start(box: Sandbox, name: string, script = 'exec cat'): Promise<void> {
  await box.ok('new', name, '--detach', '--', 'sh', '-c', script);
}

/** Runs a command on a terminal and says yes to it. Resolves to what the terminal then shows, unwrapped. */
export async function confirm(box: Sandbox, ...args: string[]): Promise<string> {
  const terminal = box.open(args, { cols: 400 });
  await terminal.sees('[y/N]');
  terminal.type('y\r');
  if ((await terminal.exited) !== 0) throw new Error(`cockpit ${args.join(' ')} failed:\n${terminal.text()}`);
  return terminal.text();
}

/** What is wanted of each session, by name. */
export async function desired(box: Sandbox): Promise<Record<string, string>> {
  return Object.fromEntries((await box.sessions()).map(({ name, desired }) => [name, desired]));
}
