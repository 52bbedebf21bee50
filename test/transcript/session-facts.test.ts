import t from 'tap';
import { ChatModel } from '../../src/transcript/model/chat-model.ts';

const AT = Date.parse('2026-01-01T00:00:00Z');

function read(...records) {
  const model = new ChatModel();
  for (const [at, record] of records.entries()) {
    const node = { uuid: `u${at}`, parentUuid: at ? `u${at - 1}` : null, sessionId: 's' };
    model.push({ ...node, timestamp: new Date(AT).toISOString(), ...record });
  }
  return model;
}
const said = (content) => ({ type: 'user', message: { role: 'user', content } });
const reply = (block, more = {}) => ({ type: 'assistant', message: { role: 'assistant', content: [block] }, ...more });
const scheduled = (details) => ({
  ...said([{ type: 'tool_result', tool_use_id: 'call', content: 'Scheduled' }]),
  toolUseResult: { id: 'job', humanSchedule: 'Every minute', ...details },
});

t.test('a scheduled task that fires is a marker, and not a reply to nothing', async (t) => {
  const fired = { type: 'system', subtype: 'scheduled_task_fire', content: 'Running scheduled task', prompt: 'Check' };
  const model = read(fired, { ...said('Check'), isMeta: true }, reply({ type: 'text', text: 'All well.' }));
  t.same(
    model.items().map(({ kind, text }) => `${kind}: ${text}`),
    ['marker: Scheduled task: Check', 'assistant: All well.'],
  );
});

t.test('a schedule lasts until it expires, has fired for the only time, or is deleted', async (t) => {
  const until = (...records) => read(...records).live.session.scheduledUntil;
  t.equal(until(scheduled({ recurring: true, maxAgeMs: 5000 })), AT + 5000);
  t.equal(until(scheduled({ recurring: false, nextFireAt: AT + 60 })), AT + 60);
  t.equal(
    until(
      scheduled({ recurring: true }),
      reply({ type: 'tool_use', id: 'd', name: 'CronDelete', input: { id: 'job' } }),
    ),
    0,
  );
});

t.test('a failed turn stays failed until another ends', async (t) => {
  const failure = reply({ type: 'text', text: 'Usage limit\nreached' }, { isApiErrorMessage: true });
  const end = { type: 'system', subtype: 'turn_duration' };
  const lastTurn = (...records) => read(...records).live.session.lastTurn;
  t.equal(lastTurn(said('Go')), null);
  t.same(lastTurn(said('Go'), failure, end, said('Again')), { ok: false, error: 'Usage limit reached' });
  t.same(lastTurn(said('Go'), failure, said('Again'), reply({ type: 'text', text: 'Done' }), end), {
    ok: true,
    error: null,
  });
});
