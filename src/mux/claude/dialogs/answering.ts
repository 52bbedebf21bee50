import { isDeepStrictEqual } from 'node:util';
import type { ChatChange, ToolResult } from '../../../transcript/items.ts';
import { CockpitError } from '../../base/errors.ts';
import type { Answer, Dialog, Question } from '../../protocol/api/agents.ts';
import type { AgentChat } from '../conversation/chat.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import { answeredElsewhere, DialogDriver, unexpected } from '../terminal/dialog-driver.ts';
import { KEY_TIMEOUT_MS, type Snapshot, type TerminalDriver, takeSnapshot } from '../terminal/driver.ts';
import { returnToConversation } from '../terminal/navigate.ts';
import { allow, deny } from './approval-keys.ts';
import { isAbout, kindOfCall, type ToolCall } from './calls.ts';
import { checkAnswer, decisionFor, isWordingOf, type QuestionAnswer } from './decision.ts';
import { answerQuestions, exploreTabs } from './question-keys.ts';
import type { DialogTracker, OpenDialog } from './tracker.ts';

export interface Respondent {
  readonly hands: TerminalDriver;
  readonly chat: AgentChat;
  readonly dialogs: DialogTracker;
}

/** A result is written within about 100 ms, but an allowed call has none until it has run. */
const RESULT_MS = { allowed: 300, other: 3000 };

function openAs(id: string, { open }: Snapshot): OpenDialog {
  if (open?.dialog.id !== id) throw answeredElsewhere();
  return open;
}

export async function explore(hands: TerminalDriver, id: string): Promise<void> {
  const { dialog } = openAs(id, await takeSnapshot(hands));
  if (dialog.kind === 'question' && dialog.partial) await exploreTabs(await DialogDriver.of(hands, id));
}

/** Answers as data where a hook waits, and otherwise by keys; then checks the transcript for what came of it. */
export async function respond({ hands, chat, dialogs }: Respondent, id: string, given: Answer): Promise<void> {
  await explore(hands, id);
  await chat.catchUp();
  const sight = await takeSnapshot(hands);
  const open = openAs(id, sight);
  const { dialog, call, request } = open;
  const answer = checkAnswer(dialog, given);
  const cursor = chat.follower?.cursor;

  const resultNow = (): ToolResult | undefined => resultIn(chat.follower?.changesAfter(cursor) ?? [], open);
  if (call && request?.waits) {
    if (!dialogs.decide(request, decisionFor(dialog, call, answer))) throw answeredElsewhere();
    const stays = await stillOpen(hands, sight, call, resultNow);
    if (stays) await byKeys(hands, stays, answer);
  } else await byKeys(hands, dialog, answer);

  // Calls that were asked about together get their results together.
  await hands.waitFor(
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
async function stillOpen(
  hands: TerminalDriver,
  before: Snapshot,
  call: ToolCall,
  result: () => unknown,
): Promise<Dialog | null> {
  // Any later dialog of the same spell comes with a request of its own.
  const isClosed = ({ waitId, open }: Snapshot): boolean =>
    waitId !== before.waitId || Boolean(open?.request ?? result());
  const isSame = ({ open, shownId, view }: Snapshot): boolean =>
    open !== null && view.dialog !== null && (shownId === before.shownId || isAbout(view.dialog, call));
  const after = await hands.waitFor((now) => isClosed(now) || isSame(now), KEY_TIMEOUT_MS);
  if (isClosed(after)) return null;
  if (after.open && isSame(after)) return after.open.dialog;
  throw unexpected('Claude Code did not take the answer');
}

async function byKeys(hands: TerminalDriver, dialog: Dialog, answer: Answer): Promise<void> {
  await returnToConversation(hands);
  const driver = await DialogDriver.of(hands, dialog.id);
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
      kindOfCall(item) === dialog.kind &&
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
  const recorded = new Map(
    Object.entries(answers ?? {}).map(([question, text]) => [withoutWhitespace(question), text]),
  );
  return dialog.questions.every((question: Question, at) => {
    const text = recorded.get(withoutWhitespace(question.question));
    return text === undefined
      ? recorded.size === dialog.questions.length
      : isWordingOf(text, question, answer.choices[at] as QuestionAnswer);
  });
}
