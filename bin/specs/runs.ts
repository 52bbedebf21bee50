import type { Command } from '../spec.ts';

export const runsCommands: readonly Command[] = [];
