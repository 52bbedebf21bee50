import type { Command } from '../spec.ts';

export const hostsCommands: readonly Command[] = [];
