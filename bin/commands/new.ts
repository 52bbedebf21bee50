import { resolve } from 'node:path';
import { usageError } from '../../src/mux/base/errors.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import { print, printJson } from '../io/output.ts';
import type { newSpec } from '../specs/sessions.ts';
import type { Args } from '../specs/spec.ts';

export async function run(args: Args<typeof newSpec>): Promise<void> {
  const { name, host, disposable, worktree, rest, cwd = '.' } = args;
  const attaches = !args.detach && !args.json;
  if (attaches && !(process.stdin.isTTY && process.stdout.isTTY)) {
    throw usageError('no-terminal', 'there is no terminal to attach to; add --detach');
  }
  const command = rest.length > 0 ? rest : ['claude'];
  const client = attaches ? await import('./attach.ts') : undefined;
  const size = await client?.roomFor(command);
  const session = await withServer({ host }, (server) =>
    server.call('sessions.create', {
      ...(name !== undefined && { name }),
      cwd: host === undefined ? resolve(cwd) : cwd,
      command,
      size,
      disposable,
      worktree,
    }),
  );
  if (client) await client.attach({ session: session.id, host });
  else if (args.json) printJson(session);
  else print(printableLine(session.name));
}
