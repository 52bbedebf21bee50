import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import type { ChatItem } from '../../src/transcript/items.ts';
import { linkFrom } from '../../test/ssh/screens.ts';
import { ClaudeSandbox } from '../../test/support/claude.ts';
import type { Network } from '../../test/support/network.ts';
import { until } from '../../test/support/wait.ts';
import type { Measurement } from '../report.ts';

const CUTS = 100;
/** Keeps requests and replies on the wire for long enough to be caught there. */
const DELAY_MS = 20;
const LIFETIMES_MS = fc.sample(fc.noBias(fc.integer({ min: 0, max: 400 })), { numRuns: CUTS, seed: 7 });

/** The real Claude Code is prompted, and its permission dialogs answered, over a link that is cut again and again. */
export async function cuts(net: Network): Promise<Measurement[]> {
  const [desk, laptop] = [await net.join('desk', await ClaudeSandbox.start()), await net.host('laptop')];
  const session = 'api';
  await desk.claude(session);
  const link = await linkFrom(laptop, 'desk');
  desk.wire.delayMs = DELAY_MS;

  const chat = new Map<string, ChatItem>();
  let after: string | undefined;
  let resets = 0;
  link.follow(
    'agent.chat',
    () => ({ session, after, follow: true }),
    ({ changes }) => {
      for (const change of changes) {
        if (change.kind === 'reset') resets += chat.size > 0 ? 1 : 0;
        if (change.kind === 'reset') chat.clear();
        else if (change.kind === 'remove') chat.delete(change.id);
        else chat.set(change.id, change);
        after = change.cursor;
      }
    },
  );
  const answers = new Map<string, Promise<unknown>>();
  link.follow(
    'agent.state',
    () => ({ session }),
    ({ dialog }) => {
      if (!dialog || answers.has(dialog.id)) return;
      const answering = link.callUntilAnswered('agent.answer', {
        session,
        dialog: dialog.id,
        answer: { kind: 'allow' },
      });
      answers.set(
        dialog.id,
        answering.catch((error) => error),
      );
    },
  );

  let isCutting = true;
  const cutting = (async (): Promise<void> => {
    for (const lifetime of LIFETIMES_MS) {
      await until(() => link.error === null);
      await sleep(lifetime);
      desk.wire.cut();
      await until(() => link.error !== null);
    }
    isCutting = false;
  })();
  const count = (kind: string): number => [...chat.values()].filter((item) => item.kind === kind).length;
  const prompts: string[] = [];
  while (isCutting) {
    const text = `Message ${prompts.length + 1} ${prompts.length % 2 ? '[bash]' : '[echo]'}`;
    const replies = count('assistant') + (prompts.length % 2 ? 2 : 1);
    prompts.push(text);
    await link.callUntilAnswered('agent.send', { session, id: text, text });
    await until(() => count('assistant') >= replies, `the reply to "${text}"`);
  }
  await cutting;
  await desk.reaches(session, 'idle');

  const truth = await desk.chat(session);
  await until(() => chat.size >= truth.length);
  const typed = truth.filter(({ kind }) => kind === 'user').map(({ text }) => text);
  const lost = prompts.filter((text) => !typed.includes(text)).length;
  const doubled = typed.length - new Set(typed).size;
  const failedAnswers = (await Promise.all(answers.values())).filter((outcome) => outcome instanceof Error).length;
  const plain = (items: ChatItem[]): unknown =>
    items.map(({ cursor: _cursor, ...item }) => JSON.parse(JSON.stringify(item)));
  const isSame = isDeepStrictEqual(plain([...chat.values()]), plain(truth));
  return [
    {
      work: `${CUTS} cuts of the link in a conversation`,
      cockpit: `${prompts.length} messages, ${answers.size} answers, ${truth.length} chat items, ${resets} reloads`,
      target: 'none lost or doubled',
      result: `${lost} lost, ${doubled} doubled, ${failedAnswers} answers failed; the chat ${isSame ? 'equals' : 'differs from'} the desk's`,
      met: lost + doubled + failedAnswers === 0 && isSame,
    },
  ];
}
