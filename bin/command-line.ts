import type { CommandLine } from '../src/mux/client/actions/command-line.ts';
import { bind, usageFault } from './quick-parse.ts';
import { commands } from './specs/index.ts';

/** The table of commands, as the client's prompt uses it. */
export const commandLine: CommandLine = {
  has: (name) => commands.some(({ spec }) => spec.name.split(' ')[0] === name),
  bind(name, words) {
    const command = commands.find(({ spec }) => spec.name === name);
    if (!command) throw new Error(`the command line has no ${name}`);
    try {
      return bind(command, words).args;
    } catch (error) {
      throw usageFault(command, error);
    }
  },
};
