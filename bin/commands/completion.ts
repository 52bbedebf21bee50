import { grammar } from '../parse.ts';
import type { Args } from '../spec.ts';
import type { completionSpec } from '../specs/core.ts';
import { commands } from '../specs/index.ts';

export async function run({ shell }: Args<typeof completionSpec>): Promise<void> {
  // yargs picks its script by these.
  if (shell) Object.assign(process.env, { SHELL: shell, ZSH_NAME: '' });
  grammar(commands).showCompletionScript();
}
