import { isDeepStrictEqual } from 'node:util';
import type { ChatChange, ToolResult } from '../../../transcript/items.ts';
import { CockpitError } from '../../base/errors.ts';
import type { Answer, Dialog, Question } from '../../protocol/api/agents.ts';
import type { AgentChat } from '../chat.ts';
import { type Hands, KEY_PATIENCE_MS, look, type Sight } from '../hands.ts';
import { returnToConversation } from '../navigate.ts';
import { squash } from '../screen/lines.ts';
import { allow, deny } from './approval-keys.ts';
import { type Call, isAbout, kindOf } from './calls.ts';
import { type Choice, checked, decisionFor, isWordingOf } from './decision.ts';
import { answeredElsewhere, Driver, unexpected } from './driver.ts';
import { answerQuestions, exploreTabs } from './question-keys.ts';
import type { DialogTracker, OpenDialog } from './tracker.ts';

export interface Respondent {
  readonly hands: Hands;
  readonly chat: AgentChat;
  readonly dialogs: DialogTracker;
}

/** A result is written within about 100 ms, but an allowed call has none until it has run. */
const RESULT_MS = { allowed: 300, other: 3000 };

function openAs(id: string, { open }: Sight): OpenDialog {
  if (open?.dialog.id !== id) throw answeredElsewhere();
  return open;
}

export async function explore(hands: Hands, id: string): Promise<void> {
  const { dialog } = openAs(id, await look(hands));
  if (dialog.kind === 'question' && dialog.partial) await exploreTabs(await Driver.of(hands, id));
}

/** Answers as data where a hook waits, and otherwise by keys; then checks the transcript for what came of it. */
export async function respond({ hands, chat, dialogs }: Respondent, id: string, given: Answer): Promise<void> {
  await explore(hands, id);
  await chat.catchUp();
  const sight = await look(hands);
  const open = openAs(id, sight);
  const { dialog, call, request } = open;
  const answer = checked(dialog, given);
  const cursor = chat.follower?.cursor;

  const resultNow = (): ToolResult | undefined => resultIn(chat.follower?.changesAfter(cursor) ?? [], open);
  if (call && request?.waits) {
    if (!dialogs.decide(request, decisionFor(dialog, call, answer))) throw answeredElsewhere();
    const stays = await stillOpen(hands, sight, call, resultNow);
    if (stays) await byKeys(hands, stays, answer);
  } else await byKeys(hands, dialog, answer);

  // Calls that were asked about together get their results together.
  await hands.watch(
    (now) => resultNow() ?? now.open,
    answer.kind === 'allow' && dialog.kind !== 'plan' ? RESULT_MS.allowed : RESULT_MS.other,
  );
  const result = resultNow();
  if (result && !bearsOut(result, dialog, answer)) {
    throw new CockpitError('answered-otherwise', 'another answer came first, as the transcript shows');
  }
}

/**
 * Claude Code ignores a hook's decision on some calls. Resolves to the dialog if it is still there, under the id that
 * it has by the screen, and throws if one stays that cannot be told to be the same.
 */
async function stillOpen(hands: Hands, before: Sight, call: Call, result: () => unknown): Promise<Dialog | null> {
  // Any later dialog of the same spell comes with a request of its own.
  const isClosed = ({ waitId, open }: Sight): boolean => waitId !== before.waitId || Boolean(open?.request ?? result());
  const isSame = ({ open, shownId, view }: Sight): boolean =>
    open !== null && view.dialog !== null && (shownId === before.shownId || isAbout(view.dialog, call));
  const after = await hands.watch((now) => isClosed(now) || isSame(now), KEY_PATIENCE_MS);
  if (isClosed(after)) return null;
  if (after.open && isSame(after)) return after.open.dialog;
  throw unexpected('Claude Code did not take the answer');
}

async function byKeys(hands: Hands, dialog: Dialog, answer: Answer): Promise<void> {
  await returnToConversation(hands);
  const driver = await Driver.of(hands, dialog.id);
  await driver.untilHeard();
  if (answer.kind === 'choices') return answerQuestions(driver, answer.choices);
  if (answer.kind === 'allow') return allow(driver, answer);
  if (dialog.kind === 'question' && answer.message) throw unexpected('the terminal takes no reason for declining');
  return deny(driver, answer.message);
}

/** A permission that only the screen had cannot be told from another call, so it is not looked for. */
function resultIn(changes: readonly ChatChange[], open: OpenDialog): ToolResult | undefined {
  const { dialog, call } = open;
  for (const item of changes.toReversed()) {
    if (item.kind !== 'tool') continue;
    const isIt =
      kindOf(item) === dialog.kind &&
      (dialog.kind !== 'permission' || (item.name === call?.name && isDeepStrictEqual(item.input, call.input)));
    if (isIt) return item.result ?? undefined;
    const nested = dialog.kind === 'permission' ? resultIn(item.items?.slice(-1) ?? [], open) : undefined;
    if (nested) return nested;
  }
  return undefined;
}

function bearsOut({ denied, isError, answers }: ToolResult, dialog: Dialog, answer: Answer): boolean {
  if (answer.kind === 'deny') return isError || denied === true;
  if (denied) return false;
  if (answer.kind === 'allow' || dialog.kind !== 'question') return true;
  const recorded = new Map(Object.entries(answers ?? {}).map(([question, text]) => [squash(question), text]));
  return dialog.questions.every((question: Question, at) => {
    const text = recorded.get(squash(question.question));
    return text === undefined
      ? recorded.size === dialog.questions.length
      : isWordingOf(text, question, answer.choices[at] as Choice);
  });
}
