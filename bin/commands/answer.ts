import { answerFrom } from '../../src/mux/claude/dialogs/words.ts';
import type { AgentState, Dialog } from '../../src/mux/protocol/api/agents.ts';
import type { Connection } from '../../src/mux/protocol/connect.ts';
import { CockpitError } from '../../src/mux/protocol/errors.ts';
import { withServer } from '../connect.ts';
import type { Args } from '../spec.ts';
import type { answerSpec } from '../specs/agents.ts';

export async function run({ name, choice, host, message, ...flags }: Args<typeof answerSpec>): Promise<void> {
  await withServer({ host }, async (server) => {
    let dialog = await openDialog(server, name);
    const { id } = dialog;
    if (dialog.kind === 'question' && dialog.partial) {
      await server.call('agent.explore', { session: name, dialog: id });
      dialog = await openDialog(server, name);
    }
    const answer = answerFrom(dialog, choice, { message, acceptEdits: flags['accept-edits'] });
    await server.call('agent.answer', { session: name, dialog: id, answer });
  });
}

async function openDialog(server: Connection, session: string): Promise<Dialog> {
  const { status, dialog } = await new Promise<AgentState>((resolve, reject) => {
    const subscription = server.subscribe('agent.state', { session }, (state) => {
      resolve(state);
      subscription.cancel();
    });
    subscription.done.catch(reject);
  });
  if (dialog?.kind === 'terminal') {
    throw new CockpitError('needs-terminal', `${session} needs you in its terminal: cockpit attach ${session}`);
  }
  if (dialog) return dialog;
  throw new CockpitError(
    'no-dialog',
    `${session} has no dialog open (it is ${status}); one takes allow, deny, or an answer for each question`,
  );
}
