#!/usr/bin/env node
import { fail, quietOnClosedPipe } from './output.ts';
import { parseQuickly } from './quick-parse.ts';
import { commands } from './specs/index.ts';

quietOnClosedPipe();
try {
  const words = process.argv.slice(2);
  const invocation = parseQuickly(commands, words) ?? (await (await import('./parse.ts')).parse(commands, words));
  if (invocation) {
    const { run } = await invocation.command.load();
    process.exitCode = (await run(invocation.args as never)) ?? process.exitCode;
  }
} catch (error) {
  fail(error);
}
