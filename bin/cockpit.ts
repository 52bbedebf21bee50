#!/usr/bin/env node
// Scripts run `ls` and `send` in loops, and finding and linking the program's many files would take longer than either.
// So this is built as one file that holds those two, and hands all else to the main program.
import { run as ls } from './commands/ls.ts';
import { run as send } from './commands/send.ts';
import { execute } from './execute.ts';
import { runMainProgram } from './load-program.ts';
import { parseQuickly } from './quick-parse.ts';
import type { Run } from './spec.ts';
import { commands } from './specs/index.ts';

const BUILT_IN: Readonly<Record<string, Run<never>>> = { ls, send };

const invocation = parseQuickly(commands, process.argv.slice(2));
const run = invocation && invocation.args.host === undefined && BUILT_IN[invocation.command.spec.name];
if (run) await execute(() => run(invocation.args as never));
else runMainProgram(import.meta.url);
