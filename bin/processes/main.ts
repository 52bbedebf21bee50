import { commands } from '../commands/index.ts';
import { execute } from '../io/output.ts';
import { parseQuickly } from '../parser/quick-parse.ts';

void execute(async () => {
  const words = process.argv.slice(2);
  return parseQuickly(commands, words) ?? (await import('../parser/parse.ts')).parse(commands, words);
});
