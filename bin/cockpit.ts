#!/usr/bin/env node
import { run as ls } from './commands/ls.ts';
import { run as search } from './commands/search.ts';
import { run as send } from './commands/send.ts';
import { execute } from './io/output.ts';
import { runMainProgram } from './load-program.ts';
import { parseQuickly } from './parser/quick-parse.ts';
// Scripts run `ls`, `send` and `search` in loops, and finding and linking the program's many files would take longer than any.
// So this is built as one file that holds those three, and hands all else to the main program.
import { searchSpec, sendSpec } from './specs/agents.ts';
import { lsSpec } from './specs/sessions.ts';
import { command } from './specs/spec.ts';

const BUILT_IN = [
  command(lsSpec, async () => ({ run: ls })),
  command(sendSpec, async () => ({ run: send })),
  command(searchSpec, async () => ({ run: search })),
];

const invocation = parseQuickly(BUILT_IN, process.argv.slice(2));
const drawsHits = invocation?.command.spec === searchSpec && process.stdout.isTTY;
if (invocation && invocation.args.host === undefined && !drawsHits) void execute(async () => invocation);
else runMainProgram(import.meta.url);
