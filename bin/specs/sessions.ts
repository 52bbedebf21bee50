import type { Command } from '../spec.ts';

export const sessionsCommands: readonly Command[] = [];
