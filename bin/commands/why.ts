import type { HistoryEvent } from '../../src/mux/protocol/api/intent.ts';
import { fullName } from '../../src/mux/protocol/decisions.ts';
import { printableLine } from '../../src/transcript/text/printable.ts';
import { withServer } from '../io/connect.ts';
import { localTime, print, printJson, printTable } from '../io/output.ts';
import type { whySpec } from '../specs/sessions.ts';
import type { Args } from '../specs/spec.ts';

const ACTORS = new Map([
  ['pane-control', 'a pane control'],
  ['task-done', 'confirming the task done'],
]);
const PROOFS = new Map([
  ['key', 'a person pressed its key'],
  ['confirmation', 'a person answered y'],
  ['typed-name', 'a person typed it out, under the brake'],
  ['submitted-text', 'a person submitted text'],
  ['disposable', 'none needed, as it is disposable'],
]);

export async function run({ name, json, host }: Args<typeof whySpec>): Promise<void> {
  const history = await withServer({ host, readOnly: true }, (server) => server.call('intent.why', { session: name }));
  if (json) return printJson(history);
  const { session, events, now } = history;
  const mark = session.disposable ? ', disposable' : '';
  print(`${printableLine(`${fullName(session)} (${session.id}${mark}) in ${session.cwd}`)}\n`);
  await printTable(events.map((event) => [localTime(event.at), event.action, `from ${event.device}`, describe(event)]));
  print(`\n${printableLine(now)}`);
}

function describe({ actor, proof, refused, detail }: HistoryEvent): string {
  if (refused !== null) return `refused: ${refused}${detail ? ` (${detail})` : ''}`;
  const parts = [actor && `by ${ACTORS.get(actor) ?? actor}`, proof && `proof: ${PROOFS.get(proof) ?? proof}`, detail];
  return parts.filter(Boolean).join('; ');
}
