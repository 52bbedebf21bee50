#!/usr/bin/env node
// Scripts run `ls` and `send` in loops, and finding and linking the program's many files would take longer than either.
// So this is built as one file that holds those two, and hands all else to the main program.
import { run as ls } from './commands/ls.ts';
import { run as send } from './commands/send.ts';
import { execute } from './io/output.ts';
import { runMainProgram } from './load-program.ts';
import { parseQuickly } from './parser/quick-parse.ts';
import { sendSpec } from './specs/agents.ts';
import { lsSpec } from './specs/sessions.ts';
import { command } from './specs/spec.ts';

const BUILT_IN = [command(lsSpec, async () => ({ run: ls })), command(sendSpec, async () => ({ run: send }))];

const invocation = parseQuickly(BUILT_IN, process.argv.slice(2));
if (invocation && invocation.args.host === undefined) await execute(async () => invocation);
else runMainProgram(import.meta.url);
