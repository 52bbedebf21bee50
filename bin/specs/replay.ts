import type { Command } from '../spec.ts';

export const replayCommands: readonly Command[] = [];
