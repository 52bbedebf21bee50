import { execute } from '../execute.ts';
import { parseQuickly } from '../quick-parse.ts';
import { commands } from '../specs/index.ts';

void execute(async () => {
  const words = process.argv.slice(2);
  const invocation = parseQuickly(commands, words) ?? (await (await import('../parse.ts')).parse(commands, words));
  return invocation && (await invocation.command.load()).run(invocation.args as never);
});
