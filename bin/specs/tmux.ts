import type { Command } from '../spec.ts';

export const tmuxCommands: readonly Command[] = [];
