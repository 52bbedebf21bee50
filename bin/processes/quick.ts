// Scripts run `ls`, `send` and `search` in loops, and linking the main program's many chunks would take longer than any.
// So those three are also built as one file.
import { run as ls } from '../commands/ls.ts';
import { run as search } from '../commands/search.ts';
import { run as send } from '../commands/send.ts';
import { execute } from '../io/output.ts';
import { parseQuickly } from '../parser/quick-parse.ts';
import { searchSpec, sendSpec } from '../specs/agents.ts';
import { lsSpec } from '../specs/sessions.ts';
import { command } from '../specs/spec.ts';

const BUILT_IN = [
  command(lsSpec, async () => ({ run: ls })),
  command(sendSpec, async () => ({ run: send })),
  command(searchSpec, async () => ({ run: search })),
];

/** False if the command line is one for the main program. */
export function runQuickly(): boolean {
  const invocation = parseQuickly(BUILT_IN, process.argv.slice(2));
  const drawsHits = invocation?.command.spec === searchSpec && process.stdout.isTTY;
  if (!invocation || invocation.args.host !== undefined || drawsHits) return false;
  void execute(async () => invocation);
  return true;
}
