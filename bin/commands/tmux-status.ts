import { claudePanes } from '../../src/mux/tmux/find-claude.ts';
import { Tmux } from '../../src/mux/tmux/tmux.ts';
import { glyphOf } from '../../src/mux/ui/status.ts';
import { print, printJson } from '../io/output.ts';
import type { Args } from '../specs/spec.ts';
import type { tmuxStatusSpec } from '../specs/tmux.ts';

const COUNTED = ['waiting', 'working'] as const;

export async function run({ json }: Args<typeof tmuxStatusSpec>): Promise<void> {
  const found = await claudePanes(Tmux.fromEnvironment(process.env));
  const count = (status: string): number => found.filter(({ claude }) => claude.file.status === status).length;
  if (json) return printJson({ waiting: count('waiting'), working: count('working'), idle: count('idle') });
  const parts = COUNTED.filter(count).map((status) => `${glyphOf(status)} ${count(status)} ${status}`);
  print(parts.join('  '));
}
