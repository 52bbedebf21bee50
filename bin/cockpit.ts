#!/usr/bin/env node
import { createRequire } from 'node:module';
import { runMainProgram } from './load-program.ts';

const QUICK_COMMANDS = ['ls', 'send', 'search'];

const quick = QUICK_COMMANDS.includes(process.argv[2] ?? '') ? createRequire(import.meta.url)('./quick.js') : undefined;
if (!quick?.runQuickly()) runMainProgram(import.meta.url);
