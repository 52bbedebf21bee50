import type { Command } from '../spec.ts';

export const agentsCommands: readonly Command[] = [];
